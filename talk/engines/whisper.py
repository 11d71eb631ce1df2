"""Whisper on a window cut to the utterance, with an earlier transcript as the decoder's draft."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from talk.audio.samples import RATE, Samples
from talk.engines.mel import log_mel
from talk.engines.protocols import Cancel, Recognized
from talk.engines.runtime import open_graph
from talk.errors import TalkError
from talk.log import trace

FULL_WINDOW_S = 30
SHORTEST_WINDOW_S = 10  # on less, the decoder often falls into repeating itself
TRAILING_SILENCE_S = 2
DRAFT_TOKENS = 24  # checked in one pass; more would be wasted on every mismatch
STUCK_TOKENS = 48  # nobody really repeats a phrase for this long


class Whisper:
    def __init__(self, folder: Path, language: str, threads: int) -> None:
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._prompt = _prompt(config, language)
        self._end: int = config["eos_token_id"]
        self._most_tokens: int = config["max_length"] - len(self._prompt)
        self._suppressed = [token for token in config["suppress_tokens"] if token < self._end]
        self._suppressed_first = [token for token in config["begin_suppress_tokens"] if token < self._end]
        self._encoder = open_graph(folder / "encoder.onnx", threads)
        self._decoder = open_graph(folder / "decoder.onnx", threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._bands: int = self._encoder.get_inputs()[0].shape[1]
        self._audio_names = [each.name for each in self._encoder.get_outputs()]
        self._no_past = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past")
        }

    def transcribe(self, audio: Samples, draft: Recognized, cancel: Cancel) -> Recognized:
        run = onnxruntime.RunOptions()
        run.log_severity_level = 4  # a cancelled run is not an error
        cancel.on_request(lambda: setattr(run, "terminate", True))
        window_s = max(SHORTEST_WINDOW_S, math.ceil(len(audio) / RATE) + TRAILING_SILENCE_S)
        if window_s < FULL_WINDOW_S:
            tokens, scores = [], []
            for token, score in self._decode(audio, window_s, draft.tokens, run):
                tokens.append(token)
                scores.append(score)
                if repeated_tail(tokens, shortest=4):
                    trace("whisper repeats itself on %d s; trying the full window", window_s)
                    break
            else:
                return self._result(tokens, scores)
        tokens, scores = [], []
        for token, score in self._decode(audio, FULL_WINDOW_S, draft.tokens, run):
            tokens.append(token)
            scores.append(score)
            if surplus := repeated_tail(tokens, shortest=STUCK_TOKENS, times=4):
                del tokens[-surplus:], scores[-surplus:]
                break
        return self._result(tokens, scores)

    def _result(self, tokens: list[int], scores: list[float]) -> Recognized:
        confidence = math.exp(sum(scores) / max(len(scores), 1))
        return Recognized(self._tokenizer.decode(tokens).strip(), confidence, tuple(tokens))

    def _decode(self, audio: Samples, window_s: int, draft: Sequence[int], run: Any) -> Iterator[tuple[int, float]]:
        """Greedy decoding: each token with its log probability."""
        heard = self._encoder.run(None, {"mel": log_mel(audio, window_s * 100, self._bands)}, run)
        feed = dict(zip(self._audio_names, heard, strict=True)) | self._no_past
        tokens: list[int] = []
        unfed, cached = self._prompt, 0
        while len(tokens) < self._most_tokens:
            guesses = continuation(draft, tokens)[: min(DRAFT_TOKENS, self._most_tokens - len(tokens) - 1)]
            feed["tokens"] = np.array([[*unfed, *guesses]], np.int64)
            feed["positions"] = cached + np.arange(len(unfed) + len(guesses), dtype=np.int64)
            logits, *present = self._decoder.run(None, feed, run)
            cached += len(unfed)
            for row, guess in zip(logits[0, len(unfed) - 1 :, : self._end + 1], [*guesses, None], strict=True):
                row[self._suppressed if tokens else self._suppressed + self._suppressed_first] = -np.inf
                token = int(row.argmax())
                if token == self._end:
                    return
                tokens.append(token)
                yield token, -math.log(np.exp(row - row[token]).sum())
                if token != guess:
                    break
                cached += 1
            unfed = tokens[-1:]
            feed |= {name: cache[:, :, :cached] for name, cache in zip(self._no_past, present, strict=True)}


def _prompt(config: dict[str, Any], language: str) -> list[int]:
    languages = config.get("lang_to_id", {"<|en|>": None})
    if f"<|{language}|>" not in languages:
        known = ", ".join(sorted(name.strip("<|>") for name in languages))
        raise TalkError(
            f"this Whisper model does not know the language `{language}`", f"Set --lang to one of: {known}."
        )
    task = [languages[f"<|{language}|>"], config["task_to_id"]["transcribe"]] if "lang_to_id" in config else []
    return [config["decoder_start_token_id"], *task, config["no_timestamps_token_id"]]


def continuation(draft: Sequence[int], tokens: list[int]) -> Sequence[int]:
    """What the draft says next, from the nearest place where it agrees with the last token."""
    if not tokens:
        return draft
    places = [n + 1 for n, token in enumerate(draft) if token == tokens[-1] and abs(n + 1 - len(tokens)) <= 4]
    return draft[min(places, key=lambda place: abs(place - len(tokens))) :] if places else ()


def repeated_tail(tokens: list[int], shortest: int, times: int = 2) -> int:
    """How many final tokens only repeat a phrase said `times` times over `shortest` tokens or more; else 0."""
    for period in range(1, len(tokens) // times + 1):
        count = max(times, math.ceil(shortest / period))
        if tokens[-1] == tokens[-1 - period] and tokens[-period * count :] == tokens[-period:] * count:
            return period * (count - 1)
    return 0
