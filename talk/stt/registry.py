"""The table of recognizers, and which of them the settings choose. None is imported until it is used."""

from collections.abc import Callable
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from talk.errors import TalkError
from talk.models.engine import Where
from talk.paths import user_path
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.stt.recognizer import RecognizerEngine

# How a recognizer is asked during a turn: again and again, through a stream, or only at pauses as each upload costs.
Schedule = Literal["often", "streaming", "pauses"]


class RecognizerEntry(NamedTuple):
    """What is known of a recognizer without importing it, and the function that does import it."""

    engine: Callable[[], RecognizerEngine[Any]]
    where: Where
    schedule: Schedule = "often"


def _whisper() -> RecognizerEngine[Any]:
    from talk.stt import whisper

    return whisper.ENGINE


def _parakeet() -> RecognizerEngine[Any]:
    from talk.stt import parakeet

    return parakeet.ENGINE


def _own_server() -> RecognizerEngine[Any]:
    from talk.stt import openai

    return openai.OWN_SERVER


def _remote() -> RecognizerEngine[Any]:
    from talk.stt import openai

    return openai.REMOTE


def _xai() -> RecognizerEngine[Any]:
    from talk.stt import xai

    return xai.ENGINE


def _deepgram() -> RecognizerEngine[Any]:
    from talk.stt import deepgram

    return deepgram.ENGINE


RECOGNIZERS = {
    "whisper": RecognizerEntry(_whisper, "in process"),
    "parakeet": RecognizerEntry(_parakeet, "in process"),
    "server": RecognizerEntry(_own_server, "own server"),
    "remote": RecognizerEntry(_remote, "cloud", "pauses"),
    "xai": RecognizerEntry(_xai, "cloud", "pauses"),
    "deepgram": RecognizerEntry(_deepgram, "cloud", "streaming"),
}


class RecognizerChoice(NamedTuple):
    """One of the recognizers that the user has listed."""

    name: str
    settings: Settings  # with `stt_model` only if that is meant for this one

    @property
    def entry(self) -> RecognizerEntry:
        return RECOGNIZERS[self.name]


def chosen_recognizers(settings: Settings) -> list[RecognizerChoice]:
    """Returns the recognizers that the settings list, in the order in which they are tried."""
    choices = []
    for name in dict.fromkeys(settings.stt or ["local"]):
        # Where `remote` is listed, `stt_model` names its model and not this one's.
        model_is_for_remote = "remote" in settings.stt and name != "remote"
        own_settings = replace(settings, stt_model="") if model_is_for_remote else settings
        if name == "local":
            name = _local_recognizer(own_settings)
        if name not in RECOGNIZERS:
            remedy = f"Set STT_ENGINE or --stt to one of: local, {', '.join(RECOGNIZERS)}."
            raise TalkError(f"there is no engine `{name}`", remedy)
        choices.append(RecognizerChoice(name, own_settings))
    return choices


def _local_recognizer(settings: Settings) -> str:
    """Returns the name of the recognizer that `local` stands for."""
    if settings.stt_url:
        return "server"
    model = settings.stt_model
    if "parakeet" in Path(model).name.lower():
        return "parakeet"
    if model and (user_path(model) / "vocab.txt").is_file():  # a folder as onnx-asr exports it
        return "parakeet"
    return "whisper"


def recognition_schedule(settings: Settings) -> Schedule:
    """Returns the first recognizer's schedule, unless a later one that charges for each upload might stand in."""
    schedules = [choice.entry.schedule for choice in chosen_recognizers(settings)]
    if schedules[0] == "often" and set(schedules) != {"often"}:
        return "pauses"
    return schedules[0]


def recognizes_in_process(settings: Settings) -> bool:
    return all(choice.entry.where == "in process" for choice in chosen_recognizers(settings))
