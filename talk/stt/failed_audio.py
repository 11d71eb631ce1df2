"""Speech whose recognition failed is kept, whether or not the archive is on, so that nobody has to say it again."""

import shlex

from talk.audio.files import audio_writer
from talk.audio.samples import RATE, Samples
from talk.errors import TalkError
from talk.fs import private_folder
from talk.paths import stamp, user_folder
from talk.settings import Settings

KEPT = 20


def keep_failed_audio(audio: Samples, error: TalkError, settings: Settings) -> TalkError:
    """The error, with the command that transcribes the audio again."""
    try:
        folder = private_folder(user_folder("state") / "unheard")
        path = folder / f"{stamp()}.flac"
        with audio_writer(path, RATE, private=True) as write:
            write(audio.clip(-1, 1))
        for old in sorted(folder.glob("*.flac"))[:-KEPT]:
            old.unlink(missing_ok=True)
    except (OSError, TalkError) as failure:
        return TalkError(error.cause, f"{error.remedy} What was said could not be kept: {failure}")
    command = [
        "talk",
        "listen",
        "--file",
        str(path),
        *(("--lang", ",".join(settings.languages)) if settings.languages else ()),
    ]
    here = "" if settings.stt == ("local",) and not settings.stt_url else " (or add --stt whisper --stt-model base)"
    return TalkError(
        error.cause, f"{error.remedy} The audio is kept: transcribe it with `{shlex.join(command)}`{here}."
    )
