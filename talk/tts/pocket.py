"""Kyutai's Pocket TTS in this process. It needs PyTorch, and fetches its own weights."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event, Lock

import numpy as np

from talk.errors import TalkError
from talk.text.languages import language_name
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech
from talk.tts.voices import VoiceInfo

ENGLISH = "alba anna azelma charles cosette eponine eve fantine george jane javert jean marius mary michael paul vera"
VOICES = {"es": "lola", "fr": "estelle", "de": "juergen", "it": "giovanni", "pt": "rafael", "nl": "daan"}


class Pocket:
    def __init__(self, language: str, voice: str, speed: float) -> None:
        from pocket_tts import TTSModel

        self._model = TTSModel.load_model(language_name(language))
        self.rate: int = self._model.sample_rate
        self.language, self.speed = language, speed
        voice = voice or VOICES.get(language, "alba")
        try:
            self._state = self._model.get_state_for_audio_prompt(Path(voice) if Path(voice).is_absolute() else voice)
        except Exception as error:  # its own, the hub's or an audio library's
            remedy = "See `talk voices`. Imitating a recording needs Kyutai's gated weights."
            raise TalkError(f"Pocket TTS cannot use the voice `{voice}`: {error!s:.200}", remedy) from None
        self._in_use = Lock()  # the model is not thread-safe

    @staticmethod
    def voices(engine: str) -> list[VoiceInfo]:
        english = [VoiceInfo(name, "", "en") for name in ENGLISH.split()]
        return english + [VoiceInfo(name, "", language) for language, name in VOICES.items()]

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._spoken(text, how), self.rate, self.speed)

    def _spoken(self, text: str, how: Delivery) -> Iterator[Speech]:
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
