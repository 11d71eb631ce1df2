"""Recognition by an OpenAI-compatible server: `remote`, and `local` where STT_URL names one."""

import re
from collections.abc import Sequence

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.net.http import HttpClient
from talk.net.provider import Provider
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.stt.upload import UploadRecognizer
from talk.text.language_detection import language_of
from talk.text.languages import listed_languages, only_language

ROUTE = "/audio/transcriptions"
MOST_TERMS = 50
SHORT_S = 2.5  # of audio, with the quiet around it: too little to tell a language by


class OpenAIRecognizer(UploadRecognizer):
    def __init__(self, settings: Settings, terms: Sequence[str]) -> None:
        is_remote = settings.stt == "remote"
        if is_remote:
            provider = Provider(settings, "the recognizer", "stt_remote_url", settings.stt_api_key, "STT_API_KEY")
        else:
            provider = Provider(settings, "the recognizer", "stt_url")
        path = provider.url.path
        route = f"{path or '/v1'}{ROUTE}" if re.fullmatch(r"|.*/v\d+", path) else path
        super().__init__(
            HttpClient(provider, f"{route.removesuffix(ROUTE)}/models" if is_remote else "/healthz"), route
        )
        self._model = settings.stt_model or ("gpt-transcribe" if is_remote else "parakeet-tdt-0.6b-v3")
        self._languages, self._terms = settings.languages, list(terms[:MOST_TERMS])
        self._last_language = ""

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = super().transcribe(audio, draft, cancel)
        self._last_language = language_of(heard.text, self._languages) or self._last_language
        return heard

    def _fields(self, seconds: float) -> dict[str, object]:
        language = only_language(self._languages) or (self._last_language if seconds < SHORT_S else "")
        fields: dict[str, object] = {"model": self._model, "response_format": "json"}
        if not self._model.startswith("gpt-transcribe"):
            return fields | {"language": language, "prompt": ", ".join(self._terms)}
        return fields | {
            "languages[]": [language] if language else listed_languages(self._languages),
            "keywords[]": [term for term in self._terms if not {"<", ">"} & set(term)],  # those fail the request
        }
