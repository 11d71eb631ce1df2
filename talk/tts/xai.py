"""xAI's voices. Several sentences are tagged and synthesized at a time."""

from collections.abc import Sequence
from contextlib import aclosing
from copy import replace
from http import HTTPStatus
from pathlib import Path

from talk.net.faults import Fault
from talk.net.xai import xai_client
from talk.settings.providers import XaiVoiceSettings
from talk.tts.remote import HttpSynthesizer, SpeechStream
from talk.tts.synthesizer import Delivery, VoiceEngine
from talk.tts.voices import parse_voices
from talk.tts.xai_tags import Tagger, with_tags

# xAI's name for each language. For some it wants a region, which is one of the others only if the user asks for that.
LANGUAGES = {code: code for code in ("en", "bn", "zh", "fr", "de", "hi", "id", "it", "ja", "ko", "ru", "tr", "vi")}
LANGUAGES |= {"ar": "ar-SA", "es": "es-MX", "pt": "pt-BR"}
OTHER_REGIONS = ("ar-EG", "ar-AE", "es-ES", "pt-PT")

VOICES = parse_voices(
    "eve energetic, ara warm, leo authoritative, rex confident, sal smooth, iris friendly and upbeat, "
    "altair elegant, atlas commanding, carina soft, castor easygoing, celeste compassionate, cosmo curious, "
    "helios upbeat, helix bold, kepler inventive, lumen articulate, luna gentle, lux calm, naksh thoughtful, "
    "orion cinematic, perseus strong, rigel precise, sirius playful, ursa friendly, zagan dramatic, "
    "zenith focused, aurora serene, liora grounded"
)


class XaiSynthesizer(HttpSynthesizer):
    """Speaks with xAI's voices. If the settings ask for it, a text with no speech tags is given some first."""

    def __init__(self, settings: XaiVoiceSettings, folders: Sequence[Path]) -> None:
        client = xai_client(settings, settings.xai_tts_url, "XAI_TTS_URL")
        super().__init__(settings, client, speeds=(0.7, 1.5))
        self._tagger = Tagger(settings, self._http) if settings.xai_tag else None
        asked = settings.lang.replace("_", "-").lower()
        self._languages = LANGUAGES | {region[:2]: region for region in OTHER_REGIONS if region.lower() == asked}

    def lookahead(self) -> int:
        return 3

    async def _speak(self, text: str, how: Delivery) -> SpeechStream:
        if self._tagger and not how.tags:
            how = replace(how, tags=await self._tagger.tags(text, how.due_s))
        async with aclosing(super()._speak(text, how)) as speeches:
            async for speech in speeches:
                yield speech

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        request: dict[str, object] = {
            "text": with_tags(text, how.tags),
            "voice_id": self._voice,
            "language": self._languages.get(how.language, "auto"),
            "output_format": {"codec": "pcm", "sample_rate": self.rate},
            "optimize_streaming_latency": 0 if how.due_s else 1,
        }
        if self._provider_speed != 1:
            request["speed"] = self._provider_speed
        try:
            async with aclosing(self._request_audio(json=request)) as speeches:
                async for speech in speeches:
                    yield speech
        except Fault as fault:
            # It answers an unknown voice with a 404, and may not say what is missing.
            if fault.status == HTTPStatus.NOT_FOUND and fault.kind != "voice":
                fault.message = "no such voice, or a wrong XAI_TTS_URL"
            raise


ENGINE = VoiceEngine(XaiVoiceSettings, XaiSynthesizer, VOICES)
