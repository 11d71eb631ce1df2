"""Every setting, declared once. A flag beats the environment, which beats the YAML file."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import click
from click import BOOL, STRING, Choice, FloatRange, IntRange

from talk.errors import TalkError

T = TypeVar("T")

SYSTEM_PROMPT = (
    "You are a voice assistant. Your words are read aloud, so answer in one to three short, plain sentences, "
    "without lists or formatting."
)
MILLISECONDS = IntRange(0, 60_000)


@dataclass(frozen=True)
class Spec:
    type: click.ParamType[Any]
    help: str
    env: tuple[str, ...]
    flag: str | None
    secret: bool


def setting(default: T, kind: click.ParamType[Any], env: str, flag: str | None, help: str, secret: bool = False) -> T:
    return field(
        default=default, repr=not secret, metadata={"spec": Spec(kind, help, tuple(env.split()), flag, secret)}
    )


# fmt: off
@dataclass(frozen=True)
class Settings:
    mic_device: str = setting("", STRING, "TALK_MIC_DEVICE MIC_QUERY", "--mic-device",
        "Microphone, by its number in `talk devices` or part of its name. Unset: the system's default.")
    speaker_device: str = setting("", STRING, "TALK_SPEAKER_DEVICE", "--speaker-device",
        "Speaker, by its number in `talk devices` or part of its name. Unset: the system's default.")

    lang: str = setting("en", STRING, "TALK_LANG", "--lang",
        "Language heard and spoken, as a code (es) or an English name (spanish).")
    stt_model: str = setting("base", STRING, "STT_MODEL", "--stt-model",
        "Whisper model: a size (tiny, base, small), a hub name or a folder.")
    voice: str = setting("", STRING, "TALK_VOICE", "--voice",
        "Piper voice: a name (en_US-john-medium) or an .onnx file. Unset: a voice for the language.")
    speed: float = setting(1.0, FloatRange(0.5, 3), "TALK_SPEED", "--speed",
        "Speaking speed.")
    threads: int = setting(0, IntRange(0, 256), "TALK_THREADS", "--threads",
        "Threads for each model. 0 chooses by the number of cores.")
    models_dir: str = setting("", STRING, "TALK_MODELS_DIR", None,
        "Folder of prepared models. Unset: `talk/models` in the user's cache folder.")

    vad_threshold: float = setting(0.5, FloatRange(0.01, 0.99), "VAD_THRESHOLD", "--vad-threshold",
        "How sure the detector must be that a sound is speech. Raise it to ignore voices in the background.")
    endpoint_ms: int | None = setting(None, MILLISECONDS, "VAD_MIN_SILENCE_MS", "--endpoint-ms",
        "Quiet that ends a turn whose words settle nothing. 0 leaves it to the judges. Unset: 800 in loop, else 1200.")
    speculate_ms: int = setting(100, MILLISECONDS, "TALK_SPECULATE_MS", "--speculate-ms",
        "Quiet after which loop starts on a reply, unheard until the turn ends. 0 turns that off.")
    pace: str = setting("normal", Choice(["quick", "normal", "patient"]), "TALK_PACE", "--pace",
        "Shortens or lengthens every wait for the end of a turn.")
    end_phrase: str = setting("", STRING, "TALK_END_PHRASE", "--end-phrase",
        "A turn stays open until it ends on these words, such as `over`.")
    push_to_talk: bool = setting(False, BOOL, "TALK_PUSH_TO_TALK", "--push-to-talk/--no-push-to-talk",
        "Enter starts a turn and Enter ends it; nothing else does.")
    intents: str = setting("", STRING, "TALK_INTENTS", "--intents",
        "YAML file of your own intents. Unset: `intents.yaml` beside the settings file, if it is there.")
    smart_turn: bool = setting(True, BOOL, "TALK_SMART_TURN", None,
        "Judge the end of a turn by its intonation too, where the Smart Turn model can be had.")
    smart_turn_model: str = setting("", STRING, "TALK_SMART_TURN_MODEL", None,
        "Smart Turn v3 as an .onnx file. Unset: the hub's.")
    chat_judge: bool = setting(False, BOOL, "TALK_CHAT_JUDGE", "--chat-judge/--no-chat-judge",
        "In loop, ask the chat model too whether a request has the detail it needs.")
    idle_timeout_s: float = setting(1440, FloatRange(0), "TALK_IDLE_TIMEOUT_S", "--idle-timeout",
        "Seconds without speech that end the session. 0 waits for ever.")
    stop_phrases: str = setting("stop talk", STRING, "TALK_STOP_PHRASES", "--stop-phrases",
        "Phrases that end the session, separated by `|`.")
    auto_listen: bool = setting(True, BOOL, "TALK_AUTO_LISTEN", "--listen/--no-listen",
        "After speaking, listen for the answer. Off, speak never opens the microphone.")

    barge_in: bool = setting(True, BOOL, "TALK_BARGE_IN", "--barge-in/--no-barge-in",
        "Let speech interrupt a reply. Off is half duplex: the microphone is ignored while a reply plays.")
    aec: bool = setting(True, BOOL, "TALK_AEC", "--aec/--no-aec",
        "Cancel the speaker's echo. Off is half duplex too.")
    barge_floor: float = setting(0.003, FloatRange(0, 1), "TALK_BARGE_FLOOR", "--barge-floor",
        "RMS level, after echo cancellation, below which nothing over a reply counts as speech.")

    ready_cue: bool = setting(True, BOOL, "TALK_READY_CUE", None,
        "Play a cue when it is the user's turn.")
    beep: bool = setting(True, BOOL, "TALK_BEEP", None,
        "The cue is a beep. Off, it is the ready sound, or else the terminal's bell.")
    beep_ms: int = setting(150, IntRange(10, 2000), "TALK_BEEP_MS", None,
        "Length of the beep.")
    beep_freq: float = setting(880, FloatRange(100, 4000), "TALK_BEEP_FREQ", None,
        "Pitch of the beep in Hz.")
    ready_sound: str = setting("", STRING, "TALK_READY_SOUND", None,
        "Audio file for the cue when the beep is off. On macOS also a system sound; unset, Tink.aiff.")
    ready_delay_ms: int = setting(0, MILLISECONDS, "TALK_READY_DELAY_MS", None,
        "How long listen ignores the microphone after starting its cue.")
    fade_ms: float = setting(6, FloatRange(0, 100), "TTS_FADE_MS", None,
        "Fade at each edge of synthesized speech. 0 turns it off.")

    chat: str = setting("", STRING, "TALK_CHAT", "--chat",
        "Chat model to host: a GGUF file or a hub name (owner/repo, or owner/repo:Q8_0). Unset: Qwen3-1.7B.")
    chat_port: int = setting(0, IntRange(0, 65535), "TALK_CHAT_PORT", "--chat-port",
        "Loopback port of the hosted model. 0 takes the first free one from 8137 to 8168.")
    chat_url: str = setting("", STRING, "TALK_CHAT_URL", "--chat-url",
        "An OpenAI-compatible server to use instead, such as http://127.0.0.1:8080/v1.", secret=True)
    chat_model: str = setting("", STRING, "TALK_CHAT_MODEL", "--chat-model",
        "Model to ask that server for. Unset: the first one that it lists.")
    chat_api_key: str = setting("", STRING, "TALK_CHAT_API_KEY", "--chat-api-key",
        "Key for that server. The variable keeps it out of process listings.", secret=True)
    system: str = setting(SYSTEM_PROMPT, STRING, "TALK_SYSTEM", "--system",
        "System prompt. Unset: one that asks for short, plain, spoken sentences.")
    max_reply: int = setting(400, IntRange(1, 100_000), "TALK_MAX_REPLY", "--max-reply",
        "Most tokens in a reply.")
    seed: int | None = setting(None, IntRange(0, 2**31 - 1), "TALK_SEED", "--seed",
        "Seed for the chat model and the voice, to repeat a run.")

    debug: bool = setting(False, BOOL, "TALK_DEBUG", None,
        "Trace every stage to stderr, and let the libraries write there too.")
    aec_debug: bool = setting(False, BOOL, "TALK_AEC_DEBUG", "--aec-debug",
        "Print the levels behind each hold, and what came of it.")
    eou_probe: bool = setting(False, BOOL, "TALK_EOU_PROBE", "--eou-probe",
        "When a turn ends, print the evidence for ending it, over time.")
    timeline: str = setting("", STRING, "TALK_TIMELINE", "--timeline",
        "Write an HTML page that plots each turn.")
# fmt: on


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Settings)}


def settings_file() -> Path:
    import platformdirs

    named = os.environ.get("TALK_CONFIG")
    return user_path(named) if named else platformdirs.user_config_path("talk", False) / "settings.yaml"


def load_settings(flags: Mapping[str, object]) -> Settings:
    path = settings_file()
    in_file = {name: (value, f"{name} in {path}") for name, value in _read_file(path).items()}
    in_environment = {
        name: (value, variable)
        for name, spec in SPECS.items()
        for variable in reversed(spec.env)
        if (value := os.environ.get(variable, "").strip())
    }
    in_flags = {name: (value, str(SPECS[name].flag)) for name, value in flags.items() if value is not None}
    given: dict[str, tuple[object, str]] = {}
    for layer in (in_file, in_environment, in_flags):
        if "chat" in layer:  # choosing a hosted model overrides a weaker choice of a server
            given.pop("chat_url", None)
        given.update(layer)
    return Settings(**{name: _convert(name, value, source) for name, (value, source) in given.items()})


def user_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on an unknown ~name)


def _convert(name: str, value: object, source: str) -> Any:
    remedy = "Correct it, or leave it out to get the default."
    try:
        converted = SPECS[name].type.convert(value, None, None)
    except click.BadParameter as error:
        raise TalkError(f"{source}: {error.message}", remedy) from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise TalkError(f"{source}: {value} is not a finite number", remedy)
    return converted


def _read_file(path: Path) -> dict[str, object]:
    if not path.exists() and not os.environ.get("TALK_CONFIG"):
        return {}
    from talk.yaml_file import read_mapping, unknown_key

    values: dict[str, object] = {}
    for key, value in read_mapping(path).items():
        name = key.lower().replace("-", "_")
        if name not in SPECS:
            raise unknown_key(key, SPECS, path, {env: name for name, spec in SPECS.items() for env in spec.env})
        if name == "stop_phrases" and isinstance(value, list):
            value = "|".join(map(str, value))
        if not isinstance(value, str):
            raise TalkError(f"{key} in {path} takes a single value", f"Write it as `{key}: value`.")
        if value.strip() not in ("", "~", "null"):
            values[name] = value.strip()
    return values
