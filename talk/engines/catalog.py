"""The table of engines, and which of them the settings name. None is imported until it is used."""

import re
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from talk.errors import TalkError
from talk.settings import SPECS, Settings

if TYPE_CHECKING:
    from talk.models.store import Model

Role = Literal["stt", "tts"]
Pace = Literal["often", "live", "pauses"]

FASTEST_PLAN = 1.4  # speed, beyond which Piper swallows sounds: the rest is taken out of its audio, piece by piece


class Engine(NamedTuple):
    """Without `models`, it is made from the settings, and a recognizer from the terms too.

    With them it is made from the last one's folder, then a voice's speed, the threads, and a voice's seed.
    """

    code: str  # its module and class
    where: Literal["in process", "own server", "cloud"]
    voice: str = ""  # the setting that names it
    pace: Pace = "often"  # how a recognizer may be asked: `pauses` is for one that charges for each upload
    joins_up_to: float = 0  # the speed at which a synthesizer can still begin a clause before all of it is written
    models: tuple[str, ...] = ()  # functions that each give, for the settings, a model that it needs on the disk

    def imported(self) -> Any:
        return _imported(self.code)

    def needs(self, settings: Settings) -> list[Model]:
        return [_imported(function)(settings) for function in self.models]


def _imported(code: str) -> Any:
    module, _, name = code.rpartition(".")
    return getattr(import_module(f"talk.{module}"), name)


RECOGNIZERS = {
    "whisper": Engine("stt.whisper.decoding.Whisper", "in process", models=("engines.models.recognizer_model",)),
    "parakeet": Engine("stt.parakeet.Parakeet", "in process", models=("engines.models.parakeet_model",)),
    "server": Engine("stt.openai.OpenAIRecognizer", "own server"),
    "remote": Engine("stt.openai.OpenAIRecognizer", "cloud", pace="pauses"),
    "xai": Engine("stt.xai.XaiRecognizer", "cloud", pace="pauses"),
    "deepgram": Engine("stt.deepgram.Deepgram", "cloud", pace="live"),
}
SYNTHESIZERS = {
    "piper": Engine(
        "tts.piper.synthesis.Piper", "in process", joins_up_to=FASTEST_PLAN, models=("engines.models.voice_model",)
    ),
    "kokoro": Engine(
        "tts.kokoro.Kokoro",
        "in process",
        "kokoro_voice",
        models=("engines.models.kokoro_style", "engines.models.kokoro_model"),
    ),
    "pocket": Engine("tts.pocket.Pocket", "in process", "pocket_voice", models=("engines.models.pocket_model",)),
    "pocket-server": Engine("tts.pocket_server.PocketServer", "own server", "pocket_voice"),
    "xai": Engine("tts.xai.XaiSynthesizer", "cloud", "xai_tts_voice"),
    "google": Engine("tts.gemini.Gemini", "cloud", "gemini_tts_voice"),
    "elevenlabs": Engine("tts.elevenlabs.ElevenLabs", "cloud", "elevenlabs_voice"),
    "openai": Engine("tts.openai.SpeechServer", "cloud", "openai_tts_voice"),
    "qwen": Engine("tts.openai.SpeechServer", "own server", "qwen_tts_voice"),
    "qwen3-mlx": Engine("tts.openai.SpeechServer", "own server"),
    "supertonic": Engine("tts.openai.SpeechServer", "own server", "supertonic_voice"),
    "chatterbox": Engine("tts.openai.SpeechServer", "own server"),
    "neutts": Engine("tts.openai.SpeechServer", "own server"),
    "inflect": Engine("tts.openai.SpeechServer", "own server"),
    "vibevoice": Engine("tts.vibevoice.VibeVoice", "own server"),
}
TABLES: Mapping[Role, Mapping[str, Engine]] = {"stt": RECOGNIZERS, "tts": SYNTHESIZERS}
ALIASES = {"gemini": "google", "google-ai-studio": "google", "chatterbox-turbo-mlx": "chatterbox"}
PIPER_VOICE, KOKORO_VOICE = r"[a-z]{2,3}_[A-Z]{2}-\w+-\w+|.*\.onnx", r"[a-z][fm]_[a-z]+|.*\.bin"


def names(listed: str) -> list[str]:
    return list(dict.fromkeys(ALIASES.get(name, name) for name in re.findall(r"[^\s,|]+", listed.lower())))


def _chosen(settings: Settings, role: Role) -> list[str]:
    chosen = names(getattr(settings, role)) or ["local"]
    for name in chosen:
        if name != "local" and name not in TABLES[role]:
            remedy = f"Set {SPECS[role].env[0]} or --{role} to one of: local, {', '.join(TABLES[role])}."
            raise TalkError(f"there is no engine `{name}`", remedy)
    return chosen


def recognizers(settings: Settings) -> list[Settings]:
    """For each that the user lists, the settings with `stt` as its key in the table."""
    chosen, narrowed = _chosen(settings, "stt"), []
    for name in chosen:
        model = "" if "remote" in chosen and name != "remote" else settings.stt_model  # it names one of theirs
        if name == "local":
            is_parakeet = "parakeet" in Path(model).name.lower() or (model and Path(model, "vocab.txt").is_file())
            name = "server" if settings.stt_url else "parakeet" if is_parakeet else "whisper"
        narrowed.append(replace(settings, stt=name, stt_model=model))
    return narrowed


def synthesizers(settings: Settings) -> list[Settings]:
    """The same with `tts`, and with `voice` as that engine's own."""
    narrowed: list[Settings] = []
    for name in _chosen(settings, "tts"):
        if name == "local":
            name = "kokoro" if re.fullmatch(KOKORO_VOICE, settings.voice) else "piper"
        if name == "pocket" and settings.pocket_url:
            name = "pocket-server"
        narrowed.append(replace(settings, tts=name, voice=_voice(settings, name, is_first=not narrowed)))
    return narrowed


def _voice(settings: Settings, name: str, is_first: bool) -> str:
    """`voice` is meant for the first engine, unless it is plainly Piper's or Kokoro's."""
    given, own = settings.voice, str(getattr(settings, SYNTHESIZERS[name].voice, ""))
    if re.fullmatch(PIPER_VOICE, given):
        return given if name == "piper" else own
    if name == "kokoro" and re.fullmatch(KOKORO_VOICE, given):
        return given
    if not (given and is_first):
        return own
    # An agent may give --voice, and a server would take a URL or a path in it as something to fetch.
    is_own_folder = str(Path(given).parent) == settings.folder  # where a file happens to have the voice's name
    given = Path(given).name if is_own_folder else given
    if name != "piper" and not re.fullmatch(r"\w[\w +,()-]*(\.\d[\w +,()-]*)*", given):
        raise TalkError(f"`{given}` is not the name of a voice", "See `talk voices`.")
    return given


def pace(settings: Settings) -> Pace:
    paces = [RECOGNIZERS[each.stt].pace for each in recognizers(settings)]
    return "pauses" if paces[0] != "live" and set(paces) != {"often"} else paces[0]


def has_remote(settings: Settings) -> bool:
    engines = [RECOGNIZERS[each.stt] for each in recognizers(settings)]
    engines += [SYNTHESIZERS[each.tts] for each in synthesizers(replace(settings, voice=""))]
    return any(engine.where != "in process" for engine in engines)


def refuse_unnamed(role: Role, flag: str, standing: str, settings: Settings) -> None:
    """For commands that agents run unasked: a flag cannot reach further than the user's `standing` choices do."""
    for name in names(flag):
        is_cloud = name in TABLES[role] and TABLES[role][name].where == "cloud"
        runs_program = name == "qwen" and settings.qwen_tts_starter
        if (is_cloud or runs_program) and name not in names(f"{standing} {settings.cloud_engines}"):
            does = f"send {'audio' if role == 'stt' else 'text'} away" if is_cloud else "run a program"
            raise TalkError(
                f"--{role} {name} would {does}, and the settings do not name that engine",
                f"The user can set {SPECS[role].env[0]}={name}, or add it to TALK_CLOUD_ENGINES.",
            )
