"""Runs Smart Turn's graph."""

from pathlib import Path

import numpy as np

from talk.audio.comfort_noise import with_comfort_noise
from talk.audio.mel import HOP, log_mel
from talk.audio.samples import RATE, Samples
from talk.models.onnx_runtime import open_graph

WINDOW_SAMPLES = 8 * RATE
VARIANCE_FLOOR = 1e-7  # so that silence can be normalized


class SmartTurn:
    """Runs the model on the last 8 s of the speech."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._model = open_graph(folder / "model.onnx", threads)

    def completeness(self, audio: Samples) -> float:
        tail = with_comfort_noise(audio)[-WINDOW_SAMPLES:]  # it was trained on speech with a pause after it
        window = np.pad(tail, (WINDOW_SAMPLES - len(tail), 0))
        normalized = (window - window.mean()) / np.sqrt(window.var() + VARIANCE_FLOOR)
        outputs = self._model.run(None, {"input_features": log_mel(normalized, WINDOW_SAMPLES // HOP)})
        return float(outputs[0].item())
