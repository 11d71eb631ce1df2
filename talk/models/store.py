"""The folder of prepared models. A model is there whole or not at all."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from talk.errors import ModelMissing, ModelRefused, TalkError
from talk.notices import notice
from talk.paths import user_folder, user_path
from talk.settings.engines import ModelSettings

# The version of each role's folders, which is 1 unless it is listed.
# Raise a role's when the code can no longer run the old folders, so that they are passed over.
LAYOUTS = {"voice": 3, "recognition": 2, "speaker": 2}
CHECKSUMS = "checksums.json"
CHECKSUM_BLOCK_BYTES = 4 << 20
PUT_OFF_S = 900  # before an optional model that could not be got is tried again


@dataclass(frozen=True)
class Model:
    """Says where a model is stored and how it is built, and prepares it on request."""

    role: str
    name: str  # a hub name, a voice's name or a path
    root: Path
    build: Callable[[Path, bool], None]  # fills a folder; with True it distrusts earlier downloads
    local_file: Path | None = None  # the file that identifies a model of the user's own
    optional: bool = False  # talk goes on without it if it cannot be got

    @property
    def folder(self) -> Path:
        name = self.name
        if self.local_file:  # so that another file by the same name, or a new version, is prepared anew
            identity = f"{self.local_file.resolve()} {self.local_file.stat().st_mtime_ns}"
            digest = hashlib.sha256(identity.encode()).hexdigest()
            name = f"{Path(name).name}-{digest[:8]}"
        safe_name = re.sub(r"[^A-Za-z0-9_.-]+", "--", name)
        version = LAYOUTS.get(self.role, 1)
        return self.root / f"{safe_name}.{self.role}.v{version}"

    def _beside(self, suffix: str) -> Path:
        """Returns the path next to the model's folder that has the same name with this suffix."""
        return self.folder.with_name(f"{self.folder.name}.{suffix}")

    @property
    def ready(self) -> bool:
        return (self.folder / CHECKSUMS).exists()

    @property
    def refused(self) -> bool:
        """Tells whether the model is missing because the hub has refused it."""
        return not self.ready and self._beside("refused").exists()

    @property
    def failed_recently(self) -> bool:
        """Tells whether getting the model failed too recently to try again."""
        try:
            if self.ready:
                return False
            failed_at = self._beside("failed").stat().st_mtime
        except OSError:
            return False
        return abs(time.time() - failed_at) < PUT_OFF_S

    def mark(self, outcome: Literal["refused", "failed"]) -> None:
        """Records, for later runs, why the model could not be got."""
        with suppress(OSError):  # in a read-only folder it is merely asked for again
            self._beside(outcome).touch()

    def state(self) -> str:
        """Returns "ready", "damaged", "refused" or "missing". It reads the whole model to tell."""
        if not self.ready:
            return "refused" if self.refused else "missing"
        try:
            recorded = json.loads((self.folder / CHECKSUMS).read_bytes())
        except ValueError:
            return "damaged"
        return "ready" if recorded == _checksums(self.folder) else "damaged"

    def size(self) -> int:
        """Returns the bytes that the model takes on the disk."""
        return sum(file.stat().st_size for file in self.folder.glob("*") if file.is_file())

    def prepare(self, afresh: bool = False, may_download: bool = True) -> Path:
        """Builds the model unless it is ready, or in any case if `afresh`. Returns its folder."""
        if self.ready and not afresh:
            return self.folder
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self._beside("lock").touch()  # where this fails, the service's command could do no better
            if not may_download:
                raise ModelMissing(f"the {self.role} model {self.name} is missing", "Run `talk models pull`.")
            with self._locked():
                if afresh or not self.ready:  # another first run may have done it meanwhile
                    self._build(afresh)
        except ModelRefused:
            self.mark("refused")
            raise
        except OSError as error:
            remedy = "Free some space, or set TALK_MODELS_DIR and HF_HOME to folders that you can write to."
            raise TalkError(f"cannot store the {self.role} model: {error}", remedy) from None
        return self.folder

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Holds the model's lock, and says so if it must wait for another process first."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._beside("lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            notice(f"waiting for another talk, which is getting the {self.role} model {self.name} (once)")
            held = lock.acquire()
        with held:
            yield

    def _build(self, afresh: bool) -> None:
        """Builds the model in a temporary folder, which then takes the place of the real one."""
        notice(f"getting the {self.role} model {self.name} (once)")
        partial = self._beside("partial")
        shutil.rmtree(partial, ignore_errors=True)  # left by a run that was killed
        try:
            partial.mkdir()
            self._fill(partial, afresh)
            (self.folder / CHECKSUMS).unlink(missing_ok=True)
            shutil.rmtree(self.folder, ignore_errors=True)
            partial.rename(self.folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)  # it may be what has filled the disk
        for outcome in ("refused", "failed"):
            self._beside(outcome).unlink(missing_ok=True)

    def _fill(self, partial: Path, afresh: bool) -> None:
        """Has the engine fill the folder, adds the checksums, and waits until the disk has it all."""
        try:
            self.build(partial, afresh)
        except TalkError, OSError:
            raise
        except Exception as error:  # each file format's library has errors of its own
            remedy = "Check the model's name or file; `talk models pull --force` downloads it again."
            raise TalkError(f"cannot use {self.name} as the {self.role} model: {error!s:.200}", remedy) from error
        (partial / CHECKSUMS).write_text(json.dumps(_checksums(partial)))
        for path in filter(Path.is_file, partial.iterdir()):  # or a power cut could leave the names without the bytes
            with path.open("ab") as file:
                os.fsync(file.fileno())


@contextmanager
def loading(model: Model) -> Iterator[None]:
    """Turns whatever a library raises while it loads the model into a `TalkError`."""
    try:
        yield
    except TalkError:
        raise
    except Exception as error:
        cause = f"the {model.role} model in {model.folder} does not load: {error!s:.200}"
        raise TalkError(cause, "Run `talk models pull` to repair it.") from error


def models_root(settings: ModelSettings) -> Path:
    return user_path(settings.models_dir) if settings.models_dir else user_folder("cache") / "models"


def _checksums(folder: Path) -> dict[str, str]:
    sums = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name != CHECKSUMS:
            sums[path.name] = _checksum(path)
    return sums


def _checksum(path: Path) -> str:
    """Reads larger blocks than `hashlib.file_digest`, since each block waits twice for the GIL."""
    digest = hashlib.sha256()
    block = memoryview(bytearray(CHECKSUM_BLOCK_BYTES))
    with path.open("rb") as file:
        while size := file.readinto(block):
            digest.update(block[:size])
    return digest.hexdigest()
