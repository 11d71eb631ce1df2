"""Parakeet as a recognizer."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.models.onnx_runtime import stoppable
from talk.stt.logits import scores_by_character
from talk.stt.parakeet.model import ENCODED_FRAME_S, ParakeetModel
from talk.stt.parakeet.rescoring import score_readings
from talk.stt.parakeet.search import DecodedToken, greedy_search
from talk.stt.recognizer import Decoding, Recognizer, Transcript

RETRY_PADDING = RATE // 2


class Parakeet(Recognizer):
    """Transcribes in whichever of its languages it hears, and does not say which. It has no use for a draft."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._model = ParakeetModel(folder, threads)

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.decode(audio, draft, cancel).transcript

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        # Now and then the model gives nothing at all for plain speech, and the least change to the audio mends that.
        for attempt in (audio, np.pad(audio, (0, RETRY_PADDING))):
            encoded = self._model.encode_audio(attempt, stoppable(cancel))
            decoded = list(greedy_search(self._model, encoded))
            if decoded:
                break
        transcript = self._transcript(decoded)

        def score(hint: str, readings: Sequence[str], are_whole: bool) -> list[float]:
            if cancel.requested:  # nobody waits for the answer
                return [0.0] + [-math.inf] * (len(readings) - 1)
            return score_readings(self._model, encoded, decoded, readings, are_whole)

        scores = scores_by_character(list(transcript.tokens), [each.score for each in decoded], self._model.text_of)
        return Decoding(transcript, scores, score, takes_hints=False)

    def _transcript(self, decoded: list[DecodedToken]) -> Transcript:
        tokens = [each.token for each in decoded]
        confidence = math.exp(fmean([each.score for each in decoded] or [0]))
        times = tuple(each.frame * ENCODED_FRAME_S for each in decoded if self._model.is_spoken(each.token))
        return Transcript(self._model.text_of(tokens).strip(), confidence, tuple(tokens), token_times=times)
