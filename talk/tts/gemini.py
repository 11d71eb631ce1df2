"""Google's Gemini voices."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2

from talk.net.faults import Empty, Fault
from talk.net.http import HttpClient
from talk.net.keys import required_key
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.settings.providers import GeminiSettings
from talk.text.speech_tags import manner, runs
from talk.tts.remote import HttpSynthesizer, Sound
from talk.tts.synthesizer import Delivery, Speech, VoiceEngine
from talk.tts.voices import parse_voices

# fmt: off
SOUNDS = {name: name for name in ("laugh", "chuckle", "sigh", "breath", "gasp", "cough", "long pause")} | {
    "pause": "short pause", "giggle": "chuckle", "inhale": "breath", "exhale": "breath",
}
# fmt: on

VOICES = parse_voices(
    "Kore firm, Orus firm, Alnilam firm, Zephyr bright, Autonoe bright, Puck upbeat, Laomedeia upbeat, "
    "Charon informative, Rasalgethi informative, Callirrhoe easy-going, Umbriel easy-going, Iapetus clear, "
    "Erinome clear, Algieba smooth, Despina smooth, Fenrir excitable, Leda youthful, Aoede breezy, "
    "Enceladus breathy, Algenib gravelly, Achernar soft, Schedar even, Gacrux mature, Pulcherrima forward, "
    "Achird friendly, Zubenelgenubi casual, Vindemiatrix gentle, Sadachbia lively, Sadaltager knowledgeable, "
    "Sulafat warm"
)


class Gemini(HttpSynthesizer):
    def __init__(self, settings: GeminiSettings, folders: Sequence[Path]) -> None:
        key = required_key(settings.gemini_api_key, "GEMINI_API_KEY")
        provider = Provider(settings, "Gemini", settings.gemini_url, "GEMINI_TTS_URL", key, "GEMINI_API_KEY")
        model = settings.gemini_tts_model.removeprefix("models/")
        self._model = f"{provider.url.path or '/v1beta'}/models/{quote(model, safe='')}"
        self._standing_style = settings.gemini_tts_style
        self._takes_metadata = not re.match(r"gemini-(2\.|3\.1-)", model)
        super().__init__(settings, HttpClient(provider, self._model, {"x-goog-api-key": key}, has_probe=True))
        self._voice = next((it.name for it in VOICES if it.name.lower() == self._voice.lower()), self._voice)

    def _part(self, text: str, how: Delivery) -> dict[str, Any]:
        """The newer models would read a style in the text aloud, and the older refuse it anywhere else."""
        standing, parts = self._standing_style, []
        for sounds, styles, said in runs(text, how.tags):
            if self._takes_metadata:
                parts += [*(f"<{SOUNDS[name]}>" for name in sounds if name in SOUNDS), said]
            else:
                parts += [*(f"[{name}]" for name in (*sounds, *styles)), said]
        text = " ".join(filter(None, parts))
        if not self._takes_metadata:
            return {"text": f"[{standing}] {text}" if standing else text}
        style = ", ".join(filter(None, [standing, manner(how.tags)]))
        return {"text": text} | ({"speechMetadata": {"style": style}} if style else {})

    async def _attempt(self, text: str, how: Delivery) -> Sound:
        voice = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": self._voice}}}
        request = {
            "contents": [{"role": "user", "parts": [self._part(text, how)]}],
            "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": voice},
        }
        decoder, reason = None, ""
        async with self._http.request(f"{self._model}:streamGenerateContent", {"alt": "sse"}, json=request) as response:
            async for event in httpx2.EventSource(response, max_event_size=None):
                if not event.data.strip() or event.data == "[DONE]":
                    continue
                message = json.loads(event.data)
                if "error" in message:
                    raise Fault(int(message["error"].get("code", 500)), event.data)
                reason = _reason(message) or reason
                for audio in _audio_in(message):
                    rate = re.search(r"rate=(\d{4,6})", audio.get("mimeType", ""))
                    decoder = decoder or Decoder(self.rate, int(rate[1]) if rate else 0)
                    yield Speech(decoder.feed(base64.b64decode(audio["data"])))
        if not decoder:
            raise Empty(reason)
        yield Speech(decoder.finish())


def _audio_in(message: dict[str, Any]) -> Iterator[dict[str, str]]:
    for candidate in message.get("candidates", [])[:1]:
        yield from (
            part["inlineData"] for part in candidate.get("content", {}).get("parts", []) if "inlineData" in part
        )


def _reason(message: dict[str, Any]) -> str:
    finish = next((each.get("finishReason") for each in message.get("candidates", [])), "")
    return str(finish or message.get("promptFeedback", {}).get("blockReason", ""))


ENGINE = VoiceEngine(GeminiSettings, Gemini, VOICES)
