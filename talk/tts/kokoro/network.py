"""Runs Kokoro's two graphs. The planner settles a clause's timing and intonation, and the vocoder makes its sound."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talk.audio.samples import Samples
from talk.cancel import NEVER, Cancel
from talk.models.onnx_runtime import open_graph, stoppable

RATE = 24_000
FRAME_SAMPLES = 300
FRAMES_PER_DURATION_STEP = 2
STYLE_SIZE = 256
PAD_ID = 0
# The vocoder takes statistics as stored0, stored1 and so on, and gives its own as measured0, measured1 and so on.
# The input use_stored chooses between the two.
STORED = "stored"
MEASURED = "measured"
USE_STORED = "use_stored"

# The vocoder's inputs that hold for a whole clause, by name: the style, and each normalization's mean and variance.
type Statistics = dict[str, Samples]


class Plan(NamedTuple):
    """What the planner makes of a clause's phonemes."""

    frames: dict[str, Samples]  # the vocoder's inputs by name, each of the shape (1, channels, frames)
    frame_count: int
    pause_frames: int  # before the first phoneme


def read_styles(path: Path) -> Samples:
    """Reads a voice's file, which has a style for each length of text, in phonemes."""
    styles = np.fromfile(path, "<f4").reshape(-1, 1, STYLE_SIZE)
    if len(styles) < 2:
        raise ValueError("it is too short for a Kokoro voice")
    return styles


class Network:
    """The model that all of Kokoro's voices share."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.planner = open_graph(folder / "planner.onnx", threads)
        self._vocoder = open_graph(folder / "vocoder.onnx", threads)
        self._stored_names = [each.name for each in self._vocoder.get_inputs() if each.name.startswith(STORED)]
        tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
        self._vocabulary: dict[str, int] = tokenizer["model"]["vocab"]

    def ids(self, phonemes: str) -> list[int]:
        """Returns the ids of those of the phonemes that the model knows."""
        return [self._vocabulary[phoneme] for phoneme in phonemes if phoneme in self._vocabulary]

    def plan(self, ids: list[int], style: Samples, speed: float = 1.0, cancel: Cancel = NEVER) -> Plan:
        feed = {
            "input_ids": np.array([[PAD_ID, *ids, PAD_ID]], np.int64),
            "style": style,
            "speed": np.array([speed], np.float32),
        }
        durations, features, pitch, phases = self.planner.run(None, feed, stoppable(cancel))
        frames = {"features": features, "pitch": pitch, "phases": phases}
        return Plan(frames, features.shape[2], FRAMES_PER_DURATION_STEP * int(durations[0, 0]))

    def vocode_whole(self, plan: Plan, style: Samples, cancel: Cancel = NEVER) -> tuple[Samples, Statistics]:
        """Returns the audio that the published graph gives for the clause, and the statistics that it measured."""
        unused = dict.fromkeys(self._stored_names, np.zeros((1, 1, 1), np.float32))
        feed = {**plan.frames, **unused, "style": style, USE_STORED: np.array(False)}
        waveform, *measured = self._vocoder.run(None, feed, stoppable(cancel))
        return waveform.ravel(), dict(zip(self._stored_names, measured, strict=True), style=style)

    def vocode_part(self, plan: Plan, start: int, end: int, statistics: Statistics, cancel: Cancel = NEVER) -> Samples:
        """Returns the audio of the frames from `start` to `end`. It is wrong near an edge that cuts the clause."""
        frames = {name: values[:, :, start:end] for name, values in plan.frames.items()}
        feed = {**frames, **statistics, USE_STORED: np.array(True)}
        waveform: Samples = self._vocoder.run(["waveform"], feed, stoppable(cancel))[0]
        return waveform.ravel()
