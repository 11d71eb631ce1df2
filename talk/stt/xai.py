"""xAI's recognizer, on whole utterances. Its route is not OpenAI's."""

from talk.net.xai import xai_client
from talk.settings.providers import XaiRecognizerSettings
from talk.stt.recognizer import RecognizerEngine, RecognizerInputs
from talk.stt.upload import UploadRecognizer, with_names
from talk.text.languages import only_language

MOST_TERMS = 100
LONGEST_TERM_CHARACTERS = 50


class XaiRecognizer(UploadRecognizer):
    """Uploads to xAI."""

    def __init__(self, settings: XaiRecognizerSettings, inputs: RecognizerInputs) -> None:
        super().__init__(xai_client(settings, settings.xai_stt_url, "XAI_STT_URL"))
        language = settings.xai_stt_language or only_language(settings.languages)
        vad_threshold = settings.xai_stt_vad_threshold
        self._form: dict[str, object] = {
            "model": settings.xai_stt_model,
            "language": language,
            "format": "true" if language else "",  # without a language it is refused
            "filler_words": str(settings.xai_stt_filler_words).lower(),
            "vad_threshold": "" if vad_threshold is None else f"{vad_threshold:g}",
        }
        self._terms = [term for term in inputs.terms if len(term) <= LONGEST_TERM_CHARACTERS]

    def _fields(self, duration_s: float, names: tuple[str, ...]) -> dict[str, object]:
        return self._form | {"keyterm": with_names(self._terms, names, MOST_TERMS)}


ENGINE = RecognizerEngine(XaiRecognizerSettings, XaiRecognizer)
