"""How each server that follows OpenAI's speech route differs from it. Adding such a server takes only a preset."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import urlsplit

from talk.errors import TalkError
from talk.net.urls import OPENAI_HOST
from talk.settings.providers import SpeechServerSettings
from talk.text.languages import language_code, language_name
from talk.tts.voices import VoiceInfo, parse_voices

Fields = Mapping[str, object]

QWEN_PORTS = {"fast": 18881, "hq": 18882, "lazy": 18883}
QWEN_LANGUAGES = ("zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it")
QWEN_VOICES = parse_voices(
    "vivian bright, serena gentle, uncle_fu mellow, ryan dynamic, aiden sunny, ono_anna playful, sohee warm, "
    "eric lively, dylan youthful"
)
SUPERTONIC_VOICES = parse_voices(
    "F1 female, F2 female, F3 female, F4 female, F5 female, M1 male, M2 male, M3 male, M4 male, M5 male"
)
SUPERTONIC_STEPS = {"normal": 8, "high": 20}  # by quality
MLX_STREAMING = {"response_format": "pcm", "stream": True, "streaming_interval": 0.32}


class Preset(NamedTuple):
    """What one kind of server needs in a request, and what it can do."""

    title: str  # for messages
    url: Callable[[SpeechServerSettings], str]
    url_name: str  # its variable
    voices: Sequence[VoiceInfo]
    # The request. Empty fields are left out.
    text_field: str = "input"
    fields: Fields = MappingProxyType({})  # those that never change
    more_fields: Callable[[SpeechServerSettings, str, str], Fields] = lambda settings, language, style: {}
    # The server.
    key: Callable[[SpeechServerSettings], str] = lambda settings: ""
    key_name: str = ""  # its variable
    probe: str = "/health"  # a path that shows cheaply whether the server is up
    rate: int = 24_000
    speeds: tuple[float, float] = (1, 1)  # the least and most that it offers
    lookahead: int = 0  # further requests that it takes while it works on one
    only_language: str = ""
    most_words: Callable[[SpeechServerSettings], int | None] = lambda settings: None  # in one request
    starter: Callable[[SpeechServerSettings], str] = lambda settings: ""  # a program to run when it does not answer


def _openai_key(settings: SpeechServerSettings) -> str:
    """Returns the key to send.

    Many programs set OPENAI_API_KEY, and a key that OpenAI issued is not for whichever server is named here.
    """
    if settings.openai_tts_key:
        return settings.openai_tts_key
    was_issued_by_openai = settings.openai_api_key.startswith("sk-")
    return "" if was_issued_by_openai and not _is_openai(settings) else settings.openai_api_key


def _is_openai(settings: SpeechServerSettings) -> bool:
    try:
        return urlsplit(settings.openai_tts_url).hostname == OPENAI_HOST
    except ValueError:
        return False


def openai_model(settings: SpeechServerSettings) -> str:
    """Returns the model to ask for. OpenAI has retired its speech route; other servers still go by its old names."""
    return settings.openai_tts_model or ("gpt-realtime-2.1-mini" if _is_openai(settings) else "tts-1")


def _qwen_language(language: str) -> str:
    """Returns the language's name if Qwen3-TTS knows it, and otherwise `auto`."""
    return language_name(language) if language_code(language) in QWEN_LANGUAGES else "auto"


def _qwen3_mlx_fields(settings: SpeechServerSettings, language: str, style: str) -> Fields:
    """Returns the fields of a request to Qwen3-TTS in mlx-audio.

    With a recording to imitate, another model is needed, and it takes neither a voice nor a style.
    """
    english = settings.qwen3_mlx_ref_audio_en
    spanish = settings.qwen3_mlx_ref_audio_es
    recording = (spanish or english) if language == "es" else (english or spanish)
    kind = "1.7B-Base" if recording else "0.6B-CustomVoice"
    model = settings.qwen3_mlx_model or f"mlx-community/Qwen3-TTS-12Hz-{kind}-8bit"
    fields = {"model": model, "lang_code": _qwen_language(language)}
    if recording:
        return fields | {"ref_audio": recording, "ref_text": _transcript_of(Path(recording))}
    return fields | {"voice": settings.voice or "vivian", "instruct": style}


def _transcript_of(recording: Path) -> str:
    """Returns the words in the .txt file beside the recording. Without them, the server transcribes it first."""
    file = recording.with_suffix(".txt")
    try:
        return file.read_text("utf-8-sig").strip() if file.exists() else ""
    except OSError, UnicodeDecodeError:
        raise TalkError(f"cannot read {file}", "Save the recording's words there as UTF-8.") from None


def _neutts_model(language: str) -> str:
    variant = f"{language_name(language)}-" if language in ("es", "de", "fr") else ""
    return f"neuphonic/neutts-nano-{variant}q8-gguf"


PRESETS = {
    "openai": Preset(
        "the speech server",
        url=lambda settings: settings.openai_tts_url,
        url_name="OPENAI_TTS_URL",
        voices=parse_voices(
            "alloy neutral, ash clear, ballad melodic, cedar natural, coral warm, echo resonant, "
            "marin natural, sage calm, shimmer light, verse versatile"
        ),
        fields={"response_format": "pcm"},
        more_fields=lambda settings, language, style: {
            "model": openai_model(settings),
            "voice": settings.voice,
            "instructions": style if settings.openai_tts_model.startswith("gpt-") else "",
        },
        key=_openai_key,
        key_name="OPENAI_TTS_KEY",
        probe="/v1/models",
        speeds=(0.25, 4),
        lookahead=1,
    ),
    "qwen": Preset(
        "Qwen3-TTS",
        url=lambda settings: settings.qwen_tts_url or f"http://127.0.0.1:{QWEN_PORTS[settings.qwen_tts_quality]}",
        url_name="QWEN_TTS_URL",
        voices=QWEN_VOICES,
        fields={"model": "qwen3-tts", "response_format": "pcm", "stream": True},
        more_fields=lambda settings, language, style: {
            "voice": settings.voice,
            "language": _qwen_language(settings.qwen_tts_language or language).capitalize(),
            "instruct": style,
        },
        starter=lambda settings: settings.qwen_tts_starter if settings.qwen_tts_quality == "lazy" else "",
    ),
    "qwen3-mlx": Preset(
        "mlx-audio",
        url=lambda settings: settings.qwen3_mlx_url,
        url_name="QWEN3_MLX_URL",
        voices=QWEN_VOICES,
        fields=MLX_STREAMING,
        more_fields=_qwen3_mlx_fields,
        probe="/v1/models",
        most_words=lambda settings: settings.qwen3_mlx_chunk_words,  # it drops the end of a long text
    ),
    "supertonic": Preset(
        "Supertonic",
        url=lambda settings: settings.supertonic_url,
        url_name="SUPERTONIC_URL",
        voices=SUPERTONIC_VOICES,
        fields={"model": "supertonic", "response_format": "pcm"},
        more_fields=lambda settings, language, style: {
            "voice": settings.voice.upper(),
            "lang_code": language,
            "total_steps": settings.supertonic_steps or SUPERTONIC_STEPS[settings.tts_quality],
        },
        rate=44_100,
    ),
    "chatterbox": Preset(
        "Chatterbox",
        url=lambda settings: settings.chatterbox_url,
        url_name="CHATTERBOX_URL",
        voices=[VoiceInfo("default", "")],
        fields=MLX_STREAMING,
        more_fields=lambda settings, language, style: {"model": settings.chatterbox_model, "lang_code": language},
        probe="/v1/models",
    ),
    "neutts": Preset(
        "NeuTTS",
        url=lambda settings: settings.neutts_url,
        url_name="NEUTTS_URL",
        voices=[VoiceInfo("jo", "female", "en es de fr")],
        text_field="text",
        more_fields=lambda settings, language, style: {
            "model": _neutts_model(language),
            "language": language,
            "voice": settings.voice,
        },
    ),
    "vibevoice": Preset(
        "VibeVoice",
        url=lambda settings: settings.vibevoice_url,
        url_name="VIBEVOICE_URL",
        voices=parse_voices("Carter male, Emma female", "en"),
        fields={"response_format": "wav"},
        more_fields=lambda settings, language, style: {"voice": settings.voice},
        probe="/v1/audio/voices",
    ),
    "inflect": Preset(
        "Inflect Nano",
        url=lambda settings: settings.inflect_url,
        url_name="INFLECT_URL",
        voices=[VoiceInfo("mark", "male", "en")],
        text_field="text",
        only_language="en",
    ),
}
