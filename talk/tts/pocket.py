"""Kyutai's Pocket TTS in this process. It needs PyTorch, and fetches its own weights."""

from collections.abc import Iterator, Sequence
from copy import replace
from pathlib import Path
from threading import Event, Lock

import numpy as np

from talk.errors import TalkError
from talk.models.sources import require_extra
from talk.models.store import Model, models_root
from talk.settings.providers import PocketSettings
from talk.text.languages import language_code, language_name
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer, VoiceEngine
from talk.tts.voices import VoiceInfo

ENGLISH_VOICES = (
    "alba anna azelma charles cosette eponine eve fantine george jane javert jean marius mary michael paul vera"
)
DEFAULT_VOICES = {"es": "lola", "fr": "estelle", "de": "juergen", "it": "giovanni", "pt": "rafael", "nl": "daan"}


def models(settings: PocketSettings) -> list[Model]:
    """Returns the model for the language. Building it loads Pocket TTS once, which then downloads its weights."""
    require_extra("pocket_tts", "pocket")
    language = language_code(settings.lang)
    if language not in ("en", *DEFAULT_VOICES):
        raise TalkError(f"Pocket TTS has no model for the language `{settings.lang}`", "Use --tts local.")

    def build(into: Path, afresh: bool) -> None:
        # It keeps its weights in the hub's cache, so the folder only says that they are here.
        Pocket(replace(settings, voice=""), [into])

    return [Model("voice", f"pocket-tts-{language}", models_root(settings), build)]


class Pocket(Synthesizer):
    """Speaks in a named voice or, if the voice is an absolute path, in imitation of that recording."""

    def __init__(self, settings: PocketSettings, folders: Sequence[Path]) -> None:
        from pocket_tts import TTSModel

        self.language = language_code(settings.lang)
        self.speed = settings.speed
        self._model = TTSModel.load_model(language_name(self.language))
        self.rate = self._model.sample_rate
        voice = settings.voice or DEFAULT_VOICES.get(self.language, "alba")
        prompt = Path(voice) if Path(voice).is_absolute() else voice
        try:
            self._state = self._model.get_state_for_audio_prompt(prompt)
        except Exception as error:  # its own, the hub's or an audio library's
            remedy = "See `talk voices`. Imitating a recording needs Kyutai's gated weights."
            raise TalkError(f"Pocket TTS cannot use the voice `{voice}`: {error!s:.200}", remedy) from None
        self._in_use = Lock()  # the model is not thread-safe

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._generate(text, how), self.rate, self.speed)

    def _generate(self, text: str, how: Delivery) -> Iterator[Speech]:
        stop = Event()
        how.cancel.on_request(stop.set)
        with self._in_use:
            chunks = self._model.generate_audio_stream(self._state, text, stop=stop)
            try:
                for chunk in chunks:
                    yield Speech(np.asarray(chunk, np.float32).reshape(-1))
            finally:
                stop.set()
                for _ in chunks:  # its threads must be done before the next text
                    pass


VOICES = [VoiceInfo(name, "", "en") for name in ENGLISH_VOICES.split()]
VOICES += [VoiceInfo(name, "", language) for language, name in DEFAULT_VOICES.items()]
ENGINE = VoiceEngine(PocketSettings, Pocket, VOICES, models)
