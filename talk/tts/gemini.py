"""Google's Gemini voices."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2

from talk.net.event_loop import awaited
from talk.net.faults import Empty, Fault
from talk.net.http import HttpClient
from talk.net.keys import required_key
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.settings.providers import GeminiSettings
from talk.text.speech_tags import runs, style_instruction
from talk.tts.remote import HttpSynthesizer, SpeechStream
from talk.tts.synthesizer import Delivery, Speech, VoiceEngine
from talk.tts.voices import parse_voices

# Gemini's name for each speech tag that is a sound.
SOUNDS = {name: name for name in ("laugh", "chuckle", "sigh", "breath", "gasp", "cough", "long pause")}
SOUNDS |= {"pause": "short pause", "giggle": "chuckle", "inhale": "breath", "exhale": "breath"}

VOICES = parse_voices(
    "Kore firm, Orus firm, Alnilam firm, Zephyr bright, Autonoe bright, Puck upbeat, Laomedeia upbeat, "
    "Charon informative, Rasalgethi informative, Callirrhoe easy-going, Umbriel easy-going, Iapetus clear, "
    "Erinome clear, Algieba smooth, Despina smooth, Fenrir excitable, Leda youthful, Aoede breezy, "
    "Enceladus breathy, Algenib gravelly, Achernar soft, Schedar even, Gacrux mature, Pulcherrima forward, "
    "Achird friendly, Zubenelgenubi casual, Vindemiatrix gentle, Sadachbia lively, Sadaltager knowledgeable, "
    "Sulafat warm"
)


class Gemini(HttpSynthesizer):
    """Asks a Gemini model for audio, which comes as server-sent events."""

    gathers_characters = 800  # its quotas count requests

    def __init__(self, settings: GeminiSettings, folders: Sequence[Path]) -> None:
        key = required_key(settings.gemini_api_key, "GEMINI_API_KEY")
        provider = Provider(settings, "Gemini", settings.gemini_url, "GEMINI_TTS_URL", key, "GEMINI_API_KEY")
        model = settings.gemini_tts_model.removeprefix("models/")
        base = provider.url.path or "/v1beta"
        self._model_path = f"{base}/models/{quote(model, safe='')}"
        self._standing_style = settings.gemini_tts_style
        # The newer models would read a style in the text aloud, and the older refuse it anywhere else.
        self._takes_metadata = not re.match(r"gemini-(2\.|3\.1-)", model)
        super().__init__(settings, HttpClient(provider, self._model_path, {"x-goog-api-key": key}, has_probe=True))
        spellings = {voice.name.lower(): voice.name for voice in VOICES}
        self._voice = spellings.get(self._voice.lower(), self._voice)

    def check(self) -> str:
        """Speaks only to try a voice that is not a well-known one, as a free quota is a few requests a day."""
        if self._voice not in (voice.name for voice in VOICES):
            return super().check()
        awaited(self._provider.result(self._http.touch))  # which looks up the model
        return self._provider.place

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        path = f"{self._model_path}:streamGenerateContent"
        decoder = None  # until the first audio tells its rate
        stop_reason = ""
        async with self._http.request(path, {"alt": "sse"}, json=self._request(text, how)) as response:
            async for event in httpx2.EventSource(response, max_event_size=None):
                if not event.data.strip() or event.data == "[DONE]":
                    continue
                message = json.loads(event.data)
                if "error" in message:
                    raise Fault(int(message["error"].get("code", 500)), event.data)
                stop_reason = _stop_reason(message) or stop_reason
                for audio in _audio_in(message):
                    if decoder is None:
                        decoder = Decoder(self.rate, bare_rate=_stated_rate(audio))
                    yield Speech(decoder.feed(base64.b64decode(audio["data"])))
        if decoder is None:
            raise Empty(stop_reason)
        yield Speech(decoder.finish())

    def _request(self, text: str, how: Delivery) -> dict[str, Any]:
        part = self._part_with_metadata(text, how) if self._takes_metadata else self._part_with_inline_styles(text, how)
        speech_config = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": self._voice}}}
        return {
            "contents": [{"role": "user", "parts": [part]}],
            "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": speech_config},
        }

    def _part_with_metadata(self, text: str, how: Delivery) -> dict[str, Any]:
        """Returns the content for a newer model, which has the sounds in the text and the styles beside it."""
        marked_up = []
        for sounds, _, words in runs(text, how.tags):
            marked_up += [f"<{SOUNDS[name]}>" for name in sounds if name in SOUNDS]
            if words:
                marked_up.append(words)
        part: dict[str, Any] = {"text": " ".join(marked_up)}
        styles = [style for style in (self._standing_style, style_instruction(how.tags)) if style]
        if styles:
            part["speechMetadata"] = {"style": ", ".join(styles)}
        return part

    def _part_with_inline_styles(self, text: str, how: Delivery) -> dict[str, Any]:
        """Returns the content for an older model, which has both sounds and styles in the text, in square brackets."""
        marked_up = []
        for sounds, styles, words in runs(text, how.tags):
            marked_up += [f"[{name}]" for name in (*sounds, *styles)]
            if words:
                marked_up.append(words)
        text = " ".join(marked_up)
        if self._standing_style:
            text = f"[{self._standing_style}] {text}"
        return {"text": text}


def _audio_in(message: dict[str, Any]) -> Iterator[dict[str, str]]:
    """Yields each chunk of audio in the message's first candidate, as its MIME type and its data in base64."""
    for candidate in message.get("candidates", [])[:1]:
        for part in candidate.get("content", {}).get("parts", []):
            if "inlineData" in part:
                yield part["inlineData"]


def _stated_rate(audio: dict[str, str]) -> int:
    """Returns the sample rate in the audio's MIME type, or 0 if that has none."""
    found = re.search(r"rate=(\d{4,6})", audio.get("mimeType", ""))
    return int(found[1]) if found else 0


def _stop_reason(message: dict[str, Any]) -> str:
    """Returns why the model stopped or why the text was blocked, if the message says."""
    first_candidate: dict[str, Any] = next(iter(message.get("candidates", [])), {})
    reason = first_candidate.get("finishReason") or message.get("promptFeedback", {}).get("blockReason", "")
    return str(reason)


ENGINE = VoiceEngine(GeminiSettings, Gemini, VOICES)
