"""Parakeet as a recognizer."""

import math
from pathlib import Path
from statistics import fmean

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.models.onnx_runtime import stoppable
from talk.stt.parakeet.model import ENCODED_FRAME_S, ParakeetModel
from talk.stt.parakeet.search import DecodedToken, greedy_search
from talk.stt.recognizer import Recognizer, Transcript


class Parakeet(Recognizer):
    """Transcribes in whichever of its languages it hears, and does not say which. It has no use for a draft."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._model = ParakeetModel(folder, threads)

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        encoded = self._model.encode_audio(audio, stoppable(cancel))
        return self._transcript(list(greedy_search(self._model, encoded)))

    def _transcript(self, decoded: list[DecodedToken]) -> Transcript:
        tokens = [each.token for each in decoded]
        confidence = math.exp(fmean([each.score for each in decoded] or [0]))
        times = tuple(each.frame * ENCODED_FRAME_S for each in decoded if self._model.is_spoken(each.token))
        return Transcript(self._model.text_of(tokens).strip(), confidence, tuple(tokens), token_times=times)
