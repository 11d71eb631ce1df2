"""Sentence embeddings by MiniLM."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph

MOST_TOKENS = 256  # as many as it was trained on


class MiniLM:
    def __init__(self, folder: Path, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._graph = open_graph(folder / "model.onnx", threads)

    def embed(self, text: str) -> Samples:
        """One text at a time: in a batch, the 8-bit scales would make each vector depend on the other texts."""
        *tokens, end = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*tokens[: MOST_TOKENS - 1], end]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._graph.run(None, feed)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
