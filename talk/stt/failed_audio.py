"""Speech whose recognition failed is kept, whether or not the archive is on, so that nobody has to say it again."""

import shlex
from pathlib import Path

from talk.audio.files import audio_writer
from talk.audio.samples import RATE, Samples
from talk.errors import TalkError
from talk.fs import private_folder
from talk.paths import stamp, user_folder
from talk.settings import Settings

MOST_FILES = 20


def keep_failed_audio(audio: Samples, error: TalkError, settings: Settings) -> TalkError:
    """Saves the audio, and returns the error with the command that transcribes it again."""
    try:
        path = _save(audio)
    except (OSError, TalkError) as failure:
        return TalkError(error.cause, f"{error.remedy} What was said could not be kept: {failure}")
    command = ["talk", "listen", "--file", str(path)]
    if settings.languages:
        command += ["--lang", ",".join(settings.languages)]
    is_local = settings.stt == ("local",) and not settings.stt_url
    local_option = "" if is_local else " (or add --stt whisper --stt-model base)"
    advice = f"The audio is kept: transcribe it with `{shlex.join(command)}`{local_option}."
    return TalkError(error.cause, f"{error.remedy} {advice}")


def _save(audio: Samples) -> Path:
    """Writes the audio to a new private file, and deletes the oldest files beyond the limit."""
    folder = private_folder(user_folder("state") / "unheard")
    path = folder / f"{stamp()}.flac"
    with audio_writer(path, RATE, private=True) as write:
        write(audio.clip(-1, 1))
    for old in sorted(folder.glob("*.flac"))[:-MOST_FILES]:
        old.unlink(missing_ok=True)
    return path
