"""Smart Turn: judges by its intonation whether speech has come to an end."""

from pathlib import Path

import numpy as np

from talk.audio.mel import log_mel
from talk.audio.samples import RATE, Samples
from talk.models.onnx_runtime import open_graph

WINDOW_S = 8


class SmartTurn:
    def __init__(self, folder: Path, threads: int) -> None:
        self._model = open_graph(folder / "model.onnx", threads)

    def completeness(self, audio: Samples) -> float:
        audio = audio[-WINDOW_S * RATE :]
        audio = np.pad(audio, (WINDOW_S * RATE - len(audio), 0))
        audio = (audio - audio.mean()) / np.sqrt(audio.var() + 1e-7)
        return float(self._model.run(None, {"input_features": log_mel(audio, WINDOW_S * 100)})[0].item())
