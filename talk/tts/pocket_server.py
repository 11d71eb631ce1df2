"""Pocket TTS as `pocket-tts serve` offers it."""

from collections.abc import Sequence
from pathlib import Path

from talk.errors import TalkError
from talk.net.http import HttpClient
from talk.net.provider import Provider
from talk.settings.providers import PocketServerSettings
from talk.tts.remote import HttpSynthesizer, SpeechStream
from talk.tts.synthesizer import Delivery, VoiceEngine


class PocketServer(HttpSynthesizer):
    """Speaks in a named voice or, if the voice is an absolute path, in imitation of that recording."""

    def __init__(self, settings: PocketServerSettings, folders: Sequence[Path]) -> None:
        provider = Provider(settings, "Pocket TTS", settings.pocket_url, "POCKET_TTS_URL")
        self._root = provider.url.path.removesuffix("/tts")
        super().__init__(settings, HttpClient(provider, probe=f"{self._root}/health"))
        recording = Path(self._voice)
        self._files = _voice_upload(recording) if recording.is_absolute() else None

    def lookahead(self) -> int:
        return 0

    def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        form = {"text": text}
        if self._voice and not self._files:
            form["voice_url"] = self._voice
        return self._request_audio(f"{self._root}/tts", data=form, files=self._files)


def _voice_upload(recording: Path) -> dict[str, tuple[str, bytes]]:
    """Returns the `files` of a form that uploads the recording."""
    try:
        return {"voice_wav": (recording.name, recording.read_bytes())}
    except OSError as error:
        raise TalkError(f"cannot read {recording}: {error.strerror}", "Check POCKET_TTS_VOICE.") from None


ENGINE = VoiceEngine(PocketServerSettings, PocketServer)
