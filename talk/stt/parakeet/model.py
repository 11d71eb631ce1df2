"""Parakeet's three graphs and its tokenizer, loaded from a prepared folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph
from talk.stt.logits import log_softmax
from talk.stt.parakeet.features import spectrogram

ENCODED_FRAME_S = 0.08


class Prediction(NamedTuple):
    """What the predictor makes of the tokens so far."""

    vectors: Samples  # one after each of the tokens that it was last given
    state: dict[str, Samples]  # the LSTM's, named as the next pass takes it


class JointScores(NamedTuple):
    """Log probabilities, with a row for each pair of an encoded and a predicted vector."""

    tokens: Samples  # the blank is the last
    durations: Samples  # of each of the model's `durations`


class ParakeetModel:
    """Runs single passes of the three graphs, and turns text into tokens and back."""

    def __init__(self, folder: Path, threads: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.blank: int = config["blank_token_id"]
        self.durations: list[int] = config["durations"]  # the numbers of frames by which it may move on
        self.most_tokens_per_frame: int = config["max_symbols_per_step"]
        self._mel_bands: int = config["encoder_config"]["num_mel_bins"]
        self._encoder = open_graph(folder / "encoder.onnx", threads)
        # A pass of these two is over before a second thread would have woken.
        self._predictor = open_graph(folder / "predictor.onnx", threads=1)
        self._joint = open_graph(folder / "joint.onnx", threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        _, *state_inputs = self._predictor.get_inputs()
        zeros = np.zeros((1, 1, config["decoder_hidden_size"]), np.float32)
        self.start = self.predict([self.blank], {tensor.name: zeros for tensor in state_inputs})

    def encode_audio(self, audio: Samples, options: Any) -> Samples:
        """Returns a vector for each frame. `options` are onnxruntime's, through which the pass is cancelled."""
        mel = spectrogram(audio, self._mel_bands)
        encoded: Samples = self._encoder.run(None, {"mel": mel[None, None]}, options)[0][0]
        return encoded

    def predict(self, tokens: Sequence[int], state: dict[str, Samples]) -> Prediction:
        """Runs the predictor over more tokens, from the state that the earlier ones left."""
        feed = {"tokens": np.array(tokens, np.int64)[:, None], **state}
        vectors, *next_state = self._predictor.run(None, feed)
        return Prediction(vectors[:, 0], dict(zip(state, next_state, strict=True)))

    def join(self, encoded: Samples, predicted: Samples) -> JointScores:
        """Scores the next step from each pair of vectors. Either argument may be a single vector."""
        (logits,) = self._joint.run(None, {"sums": np.atleast_2d(encoded + predicted)})
        return JointScores(log_softmax(logits[:, : self.blank + 1]), log_softmax(logits[:, self.blank + 1 :]))

    def tokenize(self, text: str) -> list[int]:
        """Returns the tokens of the text, which starts a word."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def text_of(self, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(tokens)
        return text

    def is_spoken(self, token: int) -> bool:
        """Tells whether the token has a letter or a digit, and so is more than punctuation."""
        return any(map(str.isalnum, self.text_of([token])))
