"""Keeps the flags of `listen` and `speak` within what the user's own settings allow, as agents run those unasked."""

from talk.errors import TalkError
from talk.settings import Settings
from talk.settings.load import standing_items
from talk.stt.registry import RECOGNIZERS
from talk.tts.registry import VOICE_ENGINES, canonical


def refuse_unchosen_engines(settings: Settings) -> None:
    """Raises if a flag alone picks an engine that sends data away or runs a program."""
    for name in _unchosen("stt", settings.stt, settings):
        if name in RECOGNIZERS and RECOGNIZERS[name].where == "cloud":
            raise _refusal("stt", name, "send audio away")
    for name in _unchosen("tts", settings.tts, settings):
        if name in VOICE_ENGINES and VOICE_ENGINES[name].where == "cloud":
            raise _refusal("tts", name, "send text away")
        if name == "qwen" and settings.qwen_tts_starter:
            raise _refusal("tts", name, "run a program")


def _unchosen(setting: str, names: tuple[str, ...], settings: Settings) -> list[str]:
    """Returns those of the engines' names that only a flag has given."""
    chosen = set(map(canonical, [*standing_items(setting), *settings.cloud_engines]))
    return [name for name in map(canonical, names) if name not in chosen]


def _refusal(flag: str, name: str, effect: str) -> TalkError:
    return TalkError(
        f"--{flag} {name} would {effect}, and the settings do not name that engine",
        f"The user can set {flag.upper()}_ENGINE={name}, or add it to TALK_CLOUD_ENGINES.",
    )
