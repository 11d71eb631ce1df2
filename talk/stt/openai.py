"""Recognition by an OpenAI-compatible server: `remote`, and `local` where STT_URL names one."""

import re
from collections.abc import Sequence

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.net.http import HttpClient
from talk.net.provider import Provider
from talk.settings.providers import OpenAIRecognizerSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs, Transcript
from talk.stt.upload import UploadRecognizer, with_names
from talk.text.language_detection import language_of
from talk.text.languages import listed_languages, only_language

ROUTE = "/audio/transcriptions"
MOST_TERMS = 50
SHORT_S = 2.5  # of audio, with the quiet around it: too little to tell a language by


class OpenAIRecognizer(UploadRecognizer):
    """Uploads to a server's transcription route. Short audio is taken to be in the last transcript's language."""

    def __init__(self, client: HttpClient, route: str, model: str, languages: Sequence[str], terms: Sequence[str]):
        super().__init__(client, route)
        self._model = model
        self._languages = languages
        self._terms = terms
        self._last_language = ""

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = super().transcribe(audio, draft, cancel)
        self._last_language = language_of(heard.text, self._languages) or self._last_language
        return heard

    def _fields(self, duration_s: float, names: tuple[str, ...]) -> dict[str, object]:
        terms = with_names(self._terms, names, MOST_TERMS)
        language = only_language(self._languages)
        if not language and duration_s < SHORT_S:
            language = self._last_language
        fields: dict[str, object] = {"model": self._model, "response_format": "json"}
        if not self._model.startswith("gpt-transcribe"):
            return fields | {"language": language, "prompt": ", ".join(terms)}
        return fields | {
            "languages[]": [language] if language else listed_languages(self._languages),
            # An angle bracket would fail the request.
            "keywords[]": [term for term in terms if "<" not in term and ">" not in term],
        }


def _create_remote(settings: OpenAIRecognizerSettings, inputs: RecognizerInputs) -> Recognizer:
    url = settings.stt_remote_url
    provider = Provider(settings, "the recognizer", url, "STT_REMOTE_URL", settings.stt_api_key, "STT_API_KEY")
    route = _route(provider)
    client = HttpClient(provider, probe=f"{route.removesuffix(ROUTE)}/models")
    return OpenAIRecognizer(client, route, settings.stt_model or "gpt-transcribe", settings.languages, inputs.terms)


def _create_own_server(settings: OpenAIRecognizerSettings, inputs: RecognizerInputs) -> Recognizer:
    provider = Provider(settings, "the recognizer", settings.stt_url, "STT_URL")
    client = HttpClient(provider, probe="/healthz")
    model = settings.stt_model or "parakeet-tdt-0.6b-v3"
    return OpenAIRecognizer(client, _route(provider), model, settings.languages, inputs.terms)


def _route(provider: Provider) -> str:
    """Returns the path to post to. The user may give the server alone, its base such as `/v1`, or the whole route."""
    path = provider.url.path
    if not path:
        return f"/v1{ROUTE}"
    is_base = re.fullmatch(r".*/v\d+", path)
    return f"{path}{ROUTE}" if is_base else path


REMOTE = RecognizerEngine(OpenAIRecognizerSettings, _create_remote)
OWN_SERVER = RecognizerEngine(OpenAIRecognizerSettings, _create_own_server)
