"""Decides when the second pass's model is fetched in the background, and tells the user of it."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from talk import fs
from talk.detach import start_detached
from talk.models.store import CHECKSUMS, PUT_OFF_S, models_root
from talk.notices import notice
from talk.settings import Settings
from talk.stt.second_pass.candidates import Candidate, machine_folder, next_to_try

# These two files lie among the models.
WANTED = "second-pass.wanted"  # the install is a new one, or its user has run `talk models pull`
OFFERED = "second-pass.offered"  # the user of an older install has been told

FETCHER = "talk.session.second_model"
BACKOFF = 4  # each attempt that comes to nothing makes the wait for the next so many times longer


def is_new_install(settings: Settings) -> bool:
    """Tells whether no recognizer has been prepared yet, by this version of talk or an earlier one."""
    return not any(models_root(settings).glob(f"*.recognition.v*/{CHECKSUMS}"))


def note_wanted(settings: Settings) -> None:
    with suppress(OSError):  # where nothing can be stored, the first download says so
        models_root(settings).mkdir(parents=True, exist_ok=True)
        (models_root(settings) / WANTED).touch()


def is_wanted(settings: Settings) -> bool:
    return (models_root(settings) / WANTED).exists()


def fetch_lock() -> FileLock:
    """Returns the lock that a process holds while it fetches or checks a model."""
    return FileLock(fs.private_folder(machine_folder()) / "fetch.lock", blocking=False)


def is_under_way() -> bool:
    try:
        with fetch_lock():
            return False
    except Timeout:
        return True


def forget_attempts() -> None:
    _attempts_file().unlink(missing_ok=True)


def fetch_if_due(settings: Settings, listed: Sequence[Candidate], languages: Sequence[str]) -> None:
    """Starts a process that fetches and checks a better model than the one in use, if there is one. Returns at once."""
    candidate = next_to_try(listed)
    if not candidate:
        return
    with suppress(OSError):  # with no place for its files there is no second pass, and `talk status` says so
        may_download = is_wanted(settings)
        if candidate.state == "missing" and not may_download:
            _offer_once(settings, candidate)
        has_work = may_download or any(each.state == "unchecked" for each in listed)
        if has_work and _is_time_to_try() and not is_under_way():
            if may_download and candidate.state == "missing" and not _attempts_file().exists():
                _announce(candidate)
            fs.append(_attempts_file(), ".")
            root = models_root(settings).absolute()
            start_detached([sys.executable, "-m", FETCHER, str(root), settings.lang, *languages])


def _is_time_to_try() -> bool:
    try:
        attempts = _attempts_file().stat()
    except FileNotFoundError:
        return True
    waited_s = abs(time.time() - attempts.st_mtime)
    return bool(waited_s >= PUT_OFF_S * BACKOFF ** (attempts.st_size - 1))


def _attempts_file() -> Path:
    """Returns the file that has a byte for each attempt since the last one that finished."""
    return machine_folder() / "attempts"


def _announce(candidate: Candidate) -> None:
    notice(
        f"getting a more accurate recognizer, {candidate.model.name} ({candidate.download}), in the background. "
        "Carry on meanwhile. TALK_SECOND_PASS=0 does without it."
    )


def _offer_once(settings: Settings, candidate: Candidate) -> None:
    offered = models_root(settings) / OFFERED
    if not offered.exists():
        offered.touch()
        notice(
            f"talk can now hear more accurately, with {candidate.model.name}. If the user wants that, "
            f"`talk models pull` downloads it ({candidate.download}). Carry on meanwhile."
        )
