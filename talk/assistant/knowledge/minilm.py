"""Sentence embeddings by MiniLM."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph
from talk.models.sources import published_graph
from talk.models.store import Model
from talk.settings.engines import ModelSettings

REPO = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256  # as many as it was trained on


def model(settings: ModelSettings) -> Model:
    """Describes the model's files, for the store to fetch."""
    return published_graph("knowledge", REPO, "onnx/model_quantized.onnx", settings)


class MiniLM:
    """An embedder that runs MiniLM and averages the vectors of a text's tokens."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._graph = open_graph(folder / "model.onnx", threads)

    def embed(self, text: str) -> Samples:
        """Embeds one text. In a batch, the 8-bit scales would make each vector depend on the other texts."""
        *tokens, end_token = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*tokens[: MOST_TOKENS - 1], end_token]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        token_vectors = self._graph.run(None, feed)[0][0]
        mean = token_vectors.mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
