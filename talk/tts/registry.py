"""The table of voice engines, and which of them the settings choose. None is imported until it is used."""

import re
from collections.abc import Callable
from copy import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from talk.errors import TalkError
from talk.models.engine import Where
from talk.settings import Settings
from talk.text.languages import language_code
from talk.tts.voices import KOKORO_VOICE, PIPER_VOICE

if TYPE_CHECKING:
    from talk.tts.synthesizer import VoiceEngine

ALIASES = {"gemini": "google", "google-ai-studio": "google", "chatterbox-turbo-mlx": "chatterbox"}
PIPER_FASTEST_PLAN = 1.4  # the speed beyond which Piper swallows sounds; the rest is taken out of its audio
_PLAIN_NAME = re.compile(r"\w[\w +,()-]*(\.\d[\w +,()-]*)*")  # no slash or colon, and a dot only before a digit


class VoiceEntry(NamedTuple):
    """What is known of a voice engine before its module is imported."""

    engine: Callable[[], VoiceEngine[Any]]  # imports it
    where: Where
    own_voice: Callable[[Settings], str] = lambda settings: ""  # from the setting that names one for this engine alone
    begins_early_up_to: float = 0  # the highest speed at which it can begin a clause that is still being written


def _piper() -> VoiceEngine[Any]:
    from talk.tts import piper

    return piper.ENGINE


def _kokoro() -> VoiceEngine[Any]:
    from talk.tts import kokoro

    return kokoro.ENGINE


def _pocket() -> VoiceEngine[Any]:
    from talk.tts import pocket

    return pocket.ENGINE


def _pocket_server() -> VoiceEngine[Any]:
    from talk.tts import pocket_server

    return pocket_server.ENGINE


def _xai() -> VoiceEngine[Any]:
    from talk.tts import xai

    return xai.ENGINE


def _gemini() -> VoiceEngine[Any]:
    from talk.tts import gemini

    return gemini.ENGINE


def _elevenlabs() -> VoiceEngine[Any]:
    from talk.tts import elevenlabs

    return elevenlabs.ENGINE


def _openai() -> VoiceEngine[Any]:
    from talk.tts import openai_realtime

    return openai_realtime.ENGINE


def _vibevoice() -> VoiceEngine[Any]:
    from talk.tts import vibevoice

    return vibevoice.ENGINE


def _preset(name: str) -> VoiceEngine[Any]:
    from talk.tts import openai

    return openai.engine(name)


VOICE_ENGINES = {
    "piper": VoiceEntry(_piper, "in process", begins_early_up_to=PIPER_FASTEST_PLAN),
    "kokoro": VoiceEntry(_kokoro, "in process", lambda settings: settings.kokoro_voice),
    "pocket": VoiceEntry(_pocket, "in process", lambda settings: settings.pocket_voice),
    "pocket-server": VoiceEntry(_pocket_server, "own server", lambda settings: settings.pocket_voice),
    "xai": VoiceEntry(_xai, "cloud", lambda settings: settings.xai_tts_voice),
    "google": VoiceEntry(_gemini, "cloud", lambda settings: settings.gemini_tts_voice),
    "elevenlabs": VoiceEntry(_elevenlabs, "cloud", lambda settings: settings.elevenlabs_voice),
    "openai": VoiceEntry(_openai, "cloud", lambda settings: settings.openai_tts_voice),
    "qwen": VoiceEntry(partial(_preset, "qwen"), "own server", lambda settings: settings.qwen_tts_voice),
    "qwen3-mlx": VoiceEntry(partial(_preset, "qwen3-mlx"), "own server"),
    "supertonic": VoiceEntry(partial(_preset, "supertonic"), "own server", lambda settings: settings.supertonic_voice),
    "chatterbox": VoiceEntry(partial(_preset, "chatterbox"), "own server"),
    "neutts": VoiceEntry(partial(_preset, "neutts"), "own server"),
    "inflect": VoiceEntry(partial(_preset, "inflect"), "own server"),
    "vibevoice": VoiceEntry(_vibevoice, "own server"),
}


class VoiceChoice(NamedTuple):
    """One of the voice engines that the user has listed."""

    name: str
    settings: Settings  # with `voice` as this engine's own

    @property
    def entry(self) -> VoiceEntry:
        return VOICE_ENGINES[self.name]

    def in_language(self, language: str) -> VoiceChoice:
        """Returns the engine and voice that take its place for a sentence in another language."""
        voices = {language_code(code): voice for code, voice in self.settings.language_voices}
        voice = voices.get(language, "")
        name = self.name
        if voice:
            name = "piper" if PIPER_VOICE.fullmatch(voice) else "kokoro"
        return VoiceChoice(name, replace(self.settings, lang=language, voice=voice))


def canonical(name: str) -> str:
    """Returns the engine's own name, if this is an alias for it."""
    return ALIASES.get(name, name)


def chosen_voices(settings: Settings) -> list[VoiceChoice]:
    """Returns the listed engines, each with its voice, in the order in which they are tried."""
    choices: list[VoiceChoice] = []
    for name in _chosen_names(settings):
        voice = _given_voice(settings, name, is_first=not choices) or VOICE_ENGINES[name].own_voice(settings)
        choices.append(VoiceChoice(name, replace(settings, voice=voice)))
    return choices


def speaks_in_process(settings: Settings) -> bool:
    """Returns whether all the listed engines run in this process."""
    return all(VOICE_ENGINES[name].where == "in process" for name in _chosen_names(settings))


def _chosen_names(settings: Settings) -> list[str]:
    """Returns the listed engines' keys in `VOICE_ENGINES`, and raises if one is unknown."""
    listed = [canonical(name) for name in settings.tts or ["local"]]
    names = []
    for name in dict.fromkeys(listed):
        if name == "local":
            name = "kokoro" if KOKORO_VOICE.fullmatch(settings.voice) else "piper"
        if name == "pocket" and settings.pocket_url:
            name = "pocket-server"
        if name not in VOICE_ENGINES:
            remedy = f"Set TTS_ENGINE or --tts to one of: local, {', '.join(VOICE_ENGINES)}."
            raise TalkError(f"there is no engine `{name}`", remedy)
        names.append(name)
    return names


def _given_voice(settings: Settings, name: str, is_first: bool) -> str:
    """Returns the `voice` setting if it is meant for this engine, and otherwise an empty text.

    It is meant for the first engine, unless it is plainly Piper's or Kokoro's.
    """
    voice = settings.voice
    if PIPER_VOICE.fullmatch(voice):
        return voice if name == "piper" else ""
    if name == "kokoro" and KOKORO_VOICE.fullmatch(voice):
        return voice
    if not voice or not is_first:
        return ""
    if str(Path(voice).parent) == settings.folder:  # a file there happens to have the voice's name
        voice = Path(voice).name
    # An agent may give --voice, and a server would take a URL or a path in it as something to fetch.
    if name != "piper" and not _PLAIN_NAME.fullmatch(voice):
        raise TalkError(f"`{voice}` is not the name of a voice", "See `talk voices`.")
    return voice
