"""How each server that follows OpenAI's speech route differs from it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from talk.errors import TalkError
from talk.settings import Settings
from talk.text.languages import language_code, language_name
from talk.text.speech_tags import manner
from talk.tts.synthesizer import Delivery
from talk.tts.voices import VoiceInfo, by_tone

Fields = dict[str, object]

QWEN_PORTS = {"fast": 18881, "hq": 18882, "lazy": 18883}
QWEN_LANGUAGES = ("zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it")
QWEN_VOICES = by_tone(
    "vivian bright, serena gentle, uncle_fu mellow, ryan dynamic, aiden sunny, ono_anna playful, sohee warm, "
    "eric lively, dylan youthful"
)
MLX_STREAMING = {"response_format": "pcm", "stream": True, "streaming_interval": 0.32}


class Preset(NamedTuple):
    title: str
    url_setting: str
    fields: Callable[[Settings, str, Delivery], Fields]  # of the request for a text; empty ones are left out
    voices: list[VoiceInfo]
    speeds: tuple[float, float] = (1, 1)
    rate: int = 24_000
    probe: str = "/health"
    ahead: int = 0  # a server of one's own works on one request at a time


def _openai(settings: Settings, text: str, how: Delivery) -> Fields:
    model = settings.openai_tts_model
    style = manner(how.tags) if model.startswith("gpt-") else ""
    return {"model": model, "input": text, "voice": settings.voice, "response_format": "pcm", "instructions": style}


def _qwen_language(language: str) -> str:
    return language_name(language) if language_code(language) in QWEN_LANGUAGES else "auto"


def _qwen(settings: Settings, text: str, how: Delivery) -> Fields:
    language = _qwen_language(settings.qwen_tts_language or how.language).capitalize()
    spoken = {"input": text, "voice": settings.voice, "language": language, "instruct": manner(how.tags)}
    return {"model": "qwen3-tts", "response_format": "pcm", "stream": True, **spoken}


def _qwen3_mlx(settings: Settings, text: str, how: Delivery) -> Fields:
    english, spanish = settings.qwen3_mlx_ref_audio_en, settings.qwen3_mlx_ref_audio_es
    reference = (spanish or english) if how.language == "es" else (english or spanish)
    kind = "1.7B-Base" if reference else "0.6B-CustomVoice"
    model = settings.qwen3_mlx_model or f"mlx-community/Qwen3-TTS-12Hz-{kind}-8bit"
    fields = {"model": model, "input": text, "lang_code": _qwen_language(how.language), **MLX_STREAMING}
    if not reference:
        return fields | {"voice": settings.voice or "vivian", "instruct": manner(how.tags)}
    words = Path(reference).with_suffix(".txt")
    try:  # without its words, the server transcribes the recording first
        return fields | {"ref_audio": reference, "ref_text": words.exists() and words.read_text("utf-8-sig").strip()}
    except OSError, UnicodeDecodeError:
        raise TalkError(f"cannot read {words}", "Save the recording's words there as UTF-8.") from None


def _supertonic(settings: Settings, text: str, how: Delivery) -> Fields:
    steps = settings.supertonic_steps or {"normal": 8, "high": 20}[settings.tts_quality]
    spoken = {"input": text, "voice": settings.voice.upper(), "lang_code": how.language}
    return {"model": "supertonic", "response_format": "pcm", "total_steps": steps, **spoken}


def _chatterbox(settings: Settings, text: str, how: Delivery) -> Fields:
    return {"model": settings.chatterbox_model, "input": text, "lang_code": how.language, **MLX_STREAMING}


def _neutts(settings: Settings, text: str, how: Delivery) -> Fields:
    variant = f"{language_name(how.language)}-" if how.language in ("es", "de", "fr") else ""
    model = f"neuphonic/neutts-nano-{variant}q8-gguf"
    return {"model": model, "text": text, "language": how.language, "voice": settings.voice}


def _vibevoice(settings: Settings, text: str, how: Delivery) -> Fields:
    return {"input": text, "voice": settings.voice, "response_format": "wav"}


PRESETS = {
    "openai": Preset(
        "the speech server",
        "openai_tts_url",
        _openai,
        by_tone(
            "alloy neutral, ash clear, ballad melodic, cedar natural, coral warm, echo resonant, fable expressive, "
            "marin natural, nova bright, onyx deep, sage calm, shimmer light, verse versatile"
        ),
        speeds=(0.25, 4),
        probe="/v1/models",
        ahead=1,
    ),
    "qwen": Preset("Qwen3-TTS", "qwen_tts_url", _qwen, QWEN_VOICES),
    "qwen3-mlx": Preset("mlx-audio", "qwen3_mlx_url", _qwen3_mlx, QWEN_VOICES, probe="/v1/models"),
    "supertonic": Preset(
        "Supertonic",
        "supertonic_url",
        _supertonic,
        [VoiceInfo(f"{sex[0].upper()}{n}", sex) for sex in ("female", "male") for n in range(1, 6)],
        rate=44_100,
    ),
    "chatterbox": Preset("Chatterbox", "chatterbox_url", _chatterbox, [VoiceInfo("default", "")], probe="/v1/models"),
    "neutts": Preset("NeuTTS", "neutts_url", _neutts, [VoiceInfo("jo", "female", "en es de fr")]),
    "vibevoice": Preset(
        "VibeVoice", "vibevoice_url", _vibevoice, by_tone("Carter male, Emma female", "en"), probe="/v1/audio/voices"
    ),
    "inflect": Preset(
        "Inflect Nano", "inflect_url", lambda _, text, how: {"text": text}, [VoiceInfo("mark", "male", "en")]
    ),
}
