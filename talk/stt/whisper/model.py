"""Whisper's two graphs, its tokenizer and its special tokens, loaded from a prepared folder."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from tokenizers import Tokenizer

from talk.audio.mel import log_mel
from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph
from talk.stt.logits import log_softmax
from talk.stt.recognizer import TimeSpan
from talk.text.scripts import BROKEN_CHARACTER, has_foreign_script, scripts_of

ENCODED_FRAME_S = 0.02
BASE_HEAD_COUNT = 8  # in each layer of the `base` model
TOKEN_SPACE = "Ġ"  # how the tokenizer's vocabulary writes a leading space
OTHER_STOP_MARKS = "。？！।؟"  # of scripts other than Latin

Feed = dict[str, Samples]  # the inputs of a graph, by name


@dataclass
class Run:
    """What all the passes share that decode one segment in one language."""

    options: Any  # onnxruntime's, through which a pass is cancelled
    prompt: list[int]
    language_logits: Samples | None = None  # those after the first token, which say what language this is
    banned: npt.NDArray[np.intp] | None = None  # tokens that may not be written


class DecoderOutput(NamedTuple):
    """What one pass of the decoder gives."""

    logits: Samples  # by beam, new token and vocabulary
    attended_frames: npt.NDArray[np.int64]  # by beam and new token, the encoder's frame that was attended to most
    cache: Feed  # the keys and values of all the tokens so far, named as the next pass takes them


class WhisperModel:
    """Runs single passes of the encoder and the decoder, and turns text into tokens and back."""

    def __init__(self, folder: Path, config: dict[str, Any], prompt_length: int, threads: int) -> None:
        """`config` is the content of the model's `generation_config.json`."""
        self.hint_token: int = config.get("prev_sot_token_id", config["no_timestamps_token_id"] - 2)
        self.end_token: int = config["eos_token_id"]  # the tokens above it are all special
        self.most_tokens: int = config["max_length"] - prompt_length
        self._suppressed = [token for token in config["suppress_tokens"] if token < self.end_token]
        only_at_start = [token for token in config["begin_suppress_tokens"] if token < self.end_token]
        self._suppressed_at_start = self._suppressed + only_at_start
        with ThreadPoolExecutor() as pool:
            decoder = pool.submit(open_graph, folder / "decoder.onnx", threads)  # it takes longer than all the rest
            self._encoder = open_graph(folder / "encoder.onnx", threads)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._decoder = decoder.result()
        marks = [self._tokenizer.encode(mark, add_special_tokens=False).ids for mark in OTHER_STOP_MARKS]
        self.other_stop_marks = {tokens[0] for tokens in marks if len(tokens) == 1}
        self._foreign_tokens: dict[str, npt.NDArray[np.intp]] = {}  # by language
        self._mel_bands: int = self._encoder.get_inputs()[0].shape[1]
        self._encoder_outputs = [output.name for output in self._encoder.get_outputs()]
        self._empty_cache = {
            tensor.name: np.zeros((1, tensor.shape[1], 0, tensor.shape[3]), np.float32)
            for tensor in self._decoder.get_inputs()
            if tensor.name.startswith("past")
        }
        head_count = self._empty_cache["past_k0"].shape[1]
        self.is_large: bool = head_count > BASE_HEAD_COUNT

    def encode_audio(self, audio: Samples, window_frames: int, run: Run) -> Feed:
        """Runs the encoder. Returns the feed for the decoder's first pass: the encoded audio and an empty cache."""
        spectrogram = log_mel(audio, window_frames, self._mel_bands)
        encoded = self._encoder.run(None, {"mel": spectrogram}, run.options)
        return dict(zip(self._encoder_outputs, encoded, strict=True)) | self._empty_cache

    def run_decoder(self, feed: Feed, tokens: list[list[int]], cached: int, run: Run) -> DecoderOutput:
        """Runs one pass on each beam's new tokens. `cached` tokens come before them, and are in the feed's cache."""
        new_inputs = {
            "tokens": np.array(tokens, np.int64),
            "positions": cached + np.arange(len(tokens[0]), dtype=np.int64),
        }
        logits, attended_frames, *cache = self._decoder.run(None, feed | new_inputs, run.options)
        if run.language_logits is None:
            run.language_logits = logits[0, 0].copy()
        return DecoderOutput(
            logits[:, :, : self.end_token + 1],
            attended_frames.reshape(len(tokens), -1),
            dict(zip(self._empty_cache, cache, strict=True)),
        )

    def language_logits_in(self, span: TimeSpan, feed: Feed, window_frames: int, run: Run) -> Samples:
        """Returns the logits that say what language a stretch of the encoded audio is in.

        The decoder is shown that stretch and the silence that follows the window, which it needs in order to judge.
        """
        start, end = (round(seconds / ENCODED_FRAME_S) for seconds in span)
        silence_start = window_frames // 2
        shown = {
            name: np.concatenate([tensor[:, :, start:end], tensor[:, :, silence_start:]], axis=2)
            for name, tensor in feed.items()
            if name in self._encoder_outputs
        }
        own_run = Run(run.options, run.prompt)  # whose first pass notes the logits
        self.run_decoder(feed | shown, [run.prompt[:1]], 0, own_run)
        assert own_run.language_logits is not None
        return own_run.language_logits

    def foreign_tokens(self, language: str) -> npt.NDArray[np.intp]:
        """Returns the tokens that are in a script which the language does not use."""
        if language not in self._foreign_tokens:
            texts = self._texts_of_all_tokens()
            if scripts_of(language):  # many of its own characters take several tokens
                texts = (text.replace(BROKEN_CHARACTER, "") for text in texts)
            self._foreign_tokens[language] = np.flatnonzero([has_foreign_script(text, language) for text in texts])
        return self._foreign_tokens[language]

    @cached_property
    def numeral_tokens(self) -> npt.NDArray[np.intp]:
        """The tokens that have a digit, or could be one in another script."""
        texts = self._texts_of_all_tokens()
        return np.flatnonzero([not text.isascii() or any(map(str.isdigit, text)) for text in texts])

    def _texts_of_all_tokens(self) -> Iterator[str]:
        return (self.text_of([token]) for token in range(self.end_token))

    def allowed_scores(self, logits: Samples, is_first_token: bool, run: Run) -> Samples:
        """Turns logits, in place, into log probabilities among the tokens that may be said."""
        suppressed = self._suppressed_at_start if is_first_token else self._suppressed
        logits[..., suppressed] = -np.inf
        if run.banned is not None:
            logits[..., run.banned] = -np.inf
        return log_softmax(logits)

    def tokenize(self, text: str) -> list[int]:
        """Returns the tokens of the text after a space. Text that spells a special token is not obeyed."""
        encoding = self._tokenizer.encode(f" {text}", add_special_tokens=False)
        return [token for token in encoding.ids if token < self.end_token]

    def text_of(self, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(tokens)
        return text

    def spelling_of(self, token: int) -> str:
        """Returns the token as the vocabulary writes it, which for ASCII is its text."""
        return self._tokenizer.id_to_token(token) or ""

    def is_spoken(self, token: int) -> bool:
        """Tells whether the token has a letter or a digit, and so is more than punctuation."""
        return token != self.end_token and any(map(str.isalnum, self.text_of([token])))

    def has_word(self, word: str) -> bool:
        """Tells whether the word is common enough to have a token to itself."""
        if word.isascii():  # each encoding lets go of the GIL for a moment, and a run of those starves the speaker
            return self._tokenizer.token_to_id(f"{TOKEN_SPACE}{word}") is not None
        return len(self.tokenize(word)) == 1


def with_cache(feed: Feed, cache: Feed, token_count: int) -> Feed:
    """Returns the feed with the cache of only the first so many tokens."""
    return feed | {name: layer[:, :, :token_count] for name, layer in cache.items()}
