"""xAI's voices. Several sentences are tagged and synthesized at a time."""

from collections.abc import Sequence
from contextlib import aclosing
from copy import replace
from pathlib import Path

from talk.net.faults import Fault
from talk.net.xai import xai_client
from talk.settings.providers import XaiVoiceSettings
from talk.tts.remote import HttpSynthesizer, Sound
from talk.tts.synthesizer import Delivery, VoiceEngine
from talk.tts.voices import parse_voices
from talk.tts.xai_tags import Tagger, with_tags

LANGUAGES = {"ar": "ar-SA", "es": "es-MX", "pt": "pt-BR"} | {
    code: code for code in ("en", "bn", "zh", "fr", "de", "hi", "id", "it", "ja", "ko", "ru", "tr", "vi")
}
REGIONS = ("ar-EG", "ar-AE", "es-ES", "pt-PT")

VOICES = parse_voices(
    "eve energetic, ara warm, leo authoritative, rex confident, sal smooth, iris friendly and upbeat, "
    "altair elegant, atlas commanding, carina soft, castor easygoing, celeste compassionate, cosmo curious, "
    "helios upbeat, helix bold, kepler inventive, lumen articulate, luna gentle, lux calm, naksh thoughtful, "
    "orion cinematic, perseus strong, rigel precise, sirius playful, ursa friendly, zagan dramatic, "
    "zenith focused, aurora serene, liora grounded"
)


class XaiSynthesizer(HttpSynthesizer):
    def __init__(self, settings: XaiVoiceSettings, folders: Sequence[Path]) -> None:
        super().__init__(settings, xai_client(settings, settings.xai_tts_url, "XAI_TTS_URL"), speeds=(0.7, 1.5))
        self._tagger = Tagger(settings, self._http) if settings.xai_tag else None
        asked = settings.lang.replace("_", "-").lower()
        self._languages = LANGUAGES | {region[:2]: region for region in REGIONS if region.lower() == asked}

    def lookahead(self) -> int:
        return 3

    async def _speak(self, text: str, how: Delivery) -> Sound:
        if self._tagger and not how.tags:
            how = replace(how, tags=await self._tagger.tags(text, how.due_s))
        async with aclosing(super()._speak(text, how)) as sound:
            async for speech in sound:
                yield speech

    async def _attempt(self, text: str, how: Delivery) -> Sound:
        request = {
            "text": with_tags(text, how.tags),
            "voice_id": self._voice,
            "language": self._languages.get(how.language, "auto"),
            "output_format": {"codec": "pcm", "sample_rate": self.rate},
            "optimize_streaming_latency": 0 if how.due_s else 1,
        }
        speed = {"speed": self._asked_speed} if self._asked_speed != 1 else {}
        try:
            async with aclosing(self._audio(json=request | speed)) as sound:
                async for speech in sound:
                    yield speech
        except Fault as fault:
            if fault.status == 404:  # which is how it answers an unknown voice
                fault.said = fault.said if fault.kind == "voice" else "no such voice, or a wrong XAI_TTS_URL"
            raise


ENGINE = VoiceEngine(XaiVoiceSettings, XaiSynthesizer, VOICES)
