"""Pocket TTS as `pocket-tts serve` offers it."""

from collections.abc import Sequence
from pathlib import Path

from talk.errors import TalkError
from talk.net.http import HttpClient
from talk.net.provider import Provider
from talk.settings.providers import PocketServerSettings
from talk.tts.remote import HttpSynthesizer, Sound
from talk.tts.synthesizer import Delivery, VoiceEngine


class PocketServer(HttpSynthesizer):
    def __init__(self, settings: PocketServerSettings, folders: Sequence[Path]) -> None:
        provider = Provider(settings, "Pocket TTS", settings.pocket_url, "POCKET_TTS_URL")
        self._root = provider.url.path.removesuffix("/tts")
        super().__init__(settings, HttpClient(provider, f"{self._root}/health"))
        recording = Path(self._voice)
        try:
            self._files = {"voice_wav": (recording.name, recording.read_bytes())} if recording.is_absolute() else None
        except OSError as error:
            raise TalkError(f"cannot read {recording}: {error.strerror}", "Check POCKET_TTS_VOICE.") from None

    def lookahead(self) -> int:
        return 0

    def _attempt(self, text: str, how: Delivery) -> Sound:
        named = {"voice_url": self._voice} if self._voice and not self._files else {}
        return self._audio(f"{self._root}/tts", data={"text": text} | named, files=self._files)


ENGINE = VoiceEngine(PocketServerSettings, PocketServer)
