"""Changes the settings file for `talk config`, and tells the running service."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from talk.cli.config_checks import conflict
from talk.cli.settings_document import SettingsDocument
from talk.errors import TalkError
from talk.fs import PRIVATE, read_limited
from talk.hosts.install import disk
from talk.notices import notice
from talk.paths import runtime_folder, settings_file
from talk.service.reach import tell_settings_changed
from talk.settings.load import refuse_misnamed_file, settings_in
from talk.settings.yaml_file import MOST_BYTES


@contextmanager
def editing_settings(may_conflict: bool = False) -> Iterator[SettingsDocument]:
    """Gives the file to edit, and then writes it, unless the edit has brought a new fault.

    A fault that was there before is only mentioned, so that several can be mended one at a time.
    """
    path = settings_file()
    with _locked():
        if not path.exists():
            refuse_misnamed_file(path)
        old_content = read_limited(path, MOST_BYTES) if path.exists() else b""
        document = SettingsDocument(path, old_content)
        old_faults: list[TalkError] = []
        before = settings_in(document.value, old_faults)
        yield document
        faults: list[TalkError] = []
        after = settings_in(document.value, faults)
        _refuse_new(faults, old_faults)
        if fault := conflict(after):
            if not (may_conflict or conflict(before)):
                raise _not_changed(fault)
            faults.append(fault)
        if len(document.data) > MOST_BYTES:
            raise TalkError(f"{path} would be too large to read", "Nothing was changed; give a shorter value.")
        if document.data != old_content:
            content = document.data if old_content else document.data + b"\n"
            disk.write(path, content, PRIVATE)
    for fault in faults:
        notice(f"the settings still have a fault: {fault}")
    if after != before:
        tell_settings_changed(before, after)


def _refuse_new(faults: list[TalkError], old_faults: list[TalkError]) -> None:
    known = set(map(str, old_faults))
    for fault in faults:
        if str(fault) not in known:
            raise _not_changed(fault)


def _not_changed(fault: TalkError) -> TalkError:
    return TalkError(fault.cause, f"Nothing was changed. {fault.remedy}")


@contextmanager
def _locked() -> Iterator[None]:
    """Keeps two commands from each writing over the other's change."""
    try:
        lock = FileLock(runtime_folder() / "settings.lock")
        held = lock.acquire()
    except OSError as error:
        remedy = "In an agent's sandbox, ask the user to run this command."
        raise TalkError(f"cannot lock the settings: {error.strerror}", remedy) from None
    with held:
        yield
