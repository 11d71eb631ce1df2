"""xAI's recognizer, on whole utterances. Its route is not OpenAI's."""

from collections.abc import Sequence

from talk.net.http import HttpClient
from talk.net.keys import required_key
from talk.net.provider import Provider
from talk.settings import Settings
from talk.stt.upload import UploadRecognizer
from talk.text.languages import only_language

MOST_TERMS, LONGEST_TERM = 100, 50


def xai(settings: Settings, url_setting: str) -> HttpClient:
    key = required_key(settings.xai_api_key, "XAI_API_KEY")
    provider = Provider(settings, "xAI", url_setting, key, "XAI_API_KEY")
    return HttpClient(provider, f"{provider.url.path.rpartition('/')[0]}/tts/voices")


class XaiRecognizer(UploadRecognizer):
    def __init__(self, settings: Settings, terms: Sequence[str]) -> None:
        super().__init__(xai(settings, "xai_stt_url"))
        language, gate = settings.xai_stt_language or only_language(settings.languages), settings.xai_stt_vad_threshold
        self._form: dict[str, object] = {
            "model": settings.xai_stt_model,
            "language": language,
            "format": "true" if language else "",  # without a language it is refused
            "filler_words": str(settings.xai_stt_filler_words).lower(),
            "vad_threshold": "" if gate is None else f"{gate:g}",
            "keyterm": [term for term in terms if len(term) <= LONGEST_TERM][:MOST_TERMS],
        }

    def _fields(self, seconds: float) -> dict[str, object]:
        return self._form
