"""Declares the settings of single engines: each one's address, key, model and voice."""

from click import BOOL, Choice, FloatRange, IntRange

from talk.settings.engines import LocalVoiceSettings, NetworkSettings, RemoteRecognizerSettings, RemoteVoiceSettings
from talk.settings.spec import NAME_OR_PATH, PATH, secret_key, setting, text, url


# fmt: off
class OpenAIRecognizerSettings(RemoteRecognizerSettings):
    """Recognizers that follow OpenAI's transcription route."""

    stt_url: str = url("", "STT_URL", "A transcription server of your own, which the `local` recognizer then uses.")
    stt_remote_url: str = url("", "STT_REMOTE_URL", "The OpenAI-compatible endpoint of the `remote` recognizer.")
    stt_api_key: str = secret_key("STT_API_KEY", "Key for that endpoint.")


class XaiSettings(NetworkSettings):
    """What xAI's recognizer and voices share."""

    xai_api_key: str = secret_key("XAI_API_KEY", "Key for xAI.")


class XaiRecognizerSettings(RemoteRecognizerSettings, XaiSettings):
    """xAI's recognizer."""

    xai_stt_url: str = url("https://api.x.ai/v1/stt", "XAI_STT_URL", "xAI's recognition endpoint.")
    xai_stt_model: str = text("", "XAI_STT_MODEL", "Its model. Unset: xAI's choice.")
    xai_stt_language: str = text("", "XAI_STT_LANGUAGE", "Its language, which also turns numbers into digits.")
    xai_stt_filler_words: bool = setting(False, BOOL, "XAI_STT_FILLER_WORDS", None,
        "Keep `um` and `uh` in its transcripts.")
    xai_stt_vad_threshold: float | None = setting(None, FloatRange(0, 1), "XAI_STT_VAD_THRESHOLD", None,
        "Its own speech gate. 0 turns that off. Unset: xAI's choice.")


class XaiVoiceSettings(RemoteVoiceSettings, XaiSettings):
    """xAI's voices, and the chat model that adds speech tags."""

    xai_tts_url: str = url("https://api.x.ai/v1/tts", "XAI_TTS_URL", "xAI's synthesis endpoint.")
    xai_tts_voice: str = text("eve", "XAI_TTS_VOICE", "Its voice.")
    xai_tag: bool = setting(True, BOOL, "XAI_TAG", None,
        "Have xAI's chat model add speech directions to each sentence. "
        "If it fails, is slow or changes a word, the plain sentence is said.")
    xai_tag_model: str = text("grok-4.20-non-reasoning", "XAI_TAG_MODEL", "That chat model.")
    xai_tag_coverage: str = setting("natural", Choice(["natural", "all"], False), "XAI_TAG_COVERAGE", None,
        "A direction or two to a sentence, or as many as fit.")
    xai_tag_language: str = text("auto", "XAI_TAG_LANGUAGE", "The language that it is told the sentences are in.")
    xai_tag_timeout: float = setting(20, FloatRange(0, 600), "XAI_TAG_TIMEOUT", None,
        "Seconds after which a sentence goes untagged. It does so sooner when the speaker would have to wait.")


class GeminiSettings(RemoteVoiceSettings):
    """Google's Gemini voices."""

    gemini_api_key: str = secret_key("GEMINI_API_KEY GOOGLE_API_KEY", "Key for Gemini.")
    gemini_url: str = url("https://generativelanguage.googleapis.com/v1beta", "GEMINI_TTS_URL", "Its base URL.")
    gemini_tts_model: str = text("gemini-3.8-flash-lite-tts", "GEMINI_TTS_MODEL", "Its model.")
    gemini_tts_voice: str = text("Kore", "GEMINI_TTS_VOICE", "Its voice.")
    gemini_tts_style: str = text("", "GEMINI_TTS_STYLE", "How it delivers everything, in English words.")


class DeepgramSettings(RemoteRecognizerSettings):
    """Deepgram's recognizer."""

    deepgram_api_key: str = secret_key("DEEPGRAM_API_KEY", "Key for Deepgram.")
    deepgram_url: str = url("wss://api.deepgram.com/v1/listen", "DEEPGRAM_URL", "Its streaming endpoint.")
    deepgram_model: str = text("nova-3", "DEEPGRAM_MODEL", "Its model.")


class ElevenLabsSettings(RemoteVoiceSettings):
    """ElevenLabs' voices."""

    elevenlabs_api_key: str = secret_key("ELEVENLABS_API_KEY", "Key for ElevenLabs.")
    elevenlabs_url: str = url("wss://api.elevenlabs.io/v1", "ELEVENLABS_URL", "Its base URL.")
    elevenlabs_model: str = text("eleven_flash_v2_5", "ELEVENLABS_MODEL", "Its model.")
    elevenlabs_voice: str = text("", "ELEVENLABS_VOICE_ID",
        "Its voice: an id, or a name in your account. Unset: the account's first. "
        "Voices from the Voice Library need a paid plan, and are never the default.")


class KokoroSettings(LocalVoiceSettings):
    """Kokoro's voices."""

    kokoro_voice: str = setting("", NAME_OR_PATH, "KOKORO_VOICE", None,
        "Kokoro's voice: a name or a .bin file. Unset: one for the language.")


class PocketSettings(LocalVoiceSettings):
    """Pocket TTS in this process."""

    pocket_voice: str = setting("", NAME_OR_PATH, "POCKET_TTS_VOICE", None,
        "Its voice: a name, or a recording to imitate. Unset: one for the language.")


class PocketServerSettings(RemoteVoiceSettings):
    """Pocket TTS on a server."""

    pocket_url: str = url("", "POCKET_TTS_URL", "A Pocket TTS server. Unset: Pocket runs inside talk.")


class SpeechServerSettings(RemoteVoiceSettings):
    """The servers that follow OpenAI's speech route."""

    openai_tts_url: str = url("https://api.openai.com/v1", "OPENAI_TTS_URL", "Base URL of the `openai` synthesizer.")
    openai_tts_key: str = secret_key("OPENAI_TTS_KEY", "Key for that server.")
    openai_api_key: str = secret_key("OPENAI_API_KEY", "Used in its place. One that starts `sk-` goes to OpenAI alone.")
    openai_tts_model: str = text("", "OPENAI_TTS_MODEL",
        "Its model. Unset: gpt-realtime-2.1-mini at OpenAI, and tts-1, which other servers take for their own. "
        "A model with `realtime` in its name goes through the Realtime API. As such a model may say something else, "
        "talk compares its transcript with any text that has no digits, and reports a difference.")
    openai_tts_voice: str = text("alloy", "OPENAI_TTS_VOICE", "Its voice.")
    qwen_tts_quality: str = setting("hq", Choice(["fast", "hq", "lazy"], False), "QWEN_TTS_QUALITY", None,
        "Which Qwen3-TTS server: on port 18881, 18882 or 18883.")
    qwen_tts_url: str = url("", "QWEN_TTS_URL", "Its address, if it is none of those.")
    qwen_tts_starter: str = setting("", PATH, "QWEN_TTS_LAZY_ENSURE_SH", None,
        "A program that starts the lazy server, run when that does not answer.")
    qwen_tts_voice: str = text("vivian", "QWEN_TTS_VOICE", "Its speaker.")
    qwen_tts_language: str = text("", "QWEN_TTS_LANGUAGE", "Its language. Unset: that of each sentence.")
    qwen3_mlx_url: str = url("http://127.0.0.1:8000", "QWEN3_MLX_URL", "The mlx-audio server for `qwen3-mlx`.")
    qwen3_mlx_model: str = setting("", NAME_OR_PATH, "QWEN3_MLX_MODEL", None,
        "Its model: a hub name or a folder. Unset: CustomVoice, or Base with a reference recording.")
    qwen3_mlx_ref_audio_en: str = setting("", PATH, "QWEN3_MLX_REF_AUDIO_EN", None,
        "A recording for it to imitate, with its words in a .txt file of the same name.")
    qwen3_mlx_ref_audio_es: str = setting("", PATH, "QWEN3_MLX_REF_AUDIO_ES", None,
        "The same, for Spanish.")
    qwen3_mlx_chunk_words: int = setting(25, IntRange(20, 30, clamp=True), "QWEN3_MLX_CHUNK_WORDS", None,
        "Most words in one request to it, from 20 to 30.")
    supertonic_url: str = url("http://127.0.0.1:8766", "SUPERTONIC_URL", "The Supertonic server.")
    supertonic_voice: str = text("F4", "SUPERTONIC_VOICE", "Its voice.")
    tts_quality: str = setting("normal", Choice(["normal", "high"], False), "TTS_QUALITY", None,
        "Its quality: 8 steps or 20.")
    supertonic_steps: int | None = setting(None, IntRange(1, 20), "SUPERTONIC_STEPS", None,
        "Its steps, in place of the quality.")
    chatterbox_url: str = url("http://127.0.0.1:8765", "CHATTERBOX_URL", "The mlx-audio server for `chatterbox`.")
    chatterbox_model: str = text("theoracleguy/Chatterbox-Multilingual-MLX-v2-Q8", "CHATTERBOX_MODEL", "Its model.")
    neutts_url: str = url("http://127.0.0.1:8020", "NEUTTS_URL", "The NeuTTS server.")
    vibevoice_url: str = url("http://127.0.0.1:8000", "VIBEVOICE_URL", "The VibeVoice server.")
    inflect_url: str = url("http://127.0.0.1:8030", "INFLECT_URL", "The Inflect Nano server.")
# fmt: on
