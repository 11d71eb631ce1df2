"""Piper's planned frames turned into samples, in chunks that grow, by its flow and its vocoder."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from talk.audio.samples import Samples, faded, silence

OVERLAP = 12  # frames of context on each side, which make a chunk equal to that part of the whole
FLOW_REACH = 32  # the same for the flow
LARGEST_CHUNK = 160
HELD = 3  # frames before a joint that wait for the next plan, since what follows them shapes their sound


class Stages(NamedTuple):
    flow: Any
    vocoder: Any


class Sound:
    """One clause. Its frames may come from several plans: both stages are convolutions, and smooth the joints."""

    def __init__(self, stages: Stages, speaker: list[Samples], hop: int, first_chunk: int) -> None:
        self._stages, self._speaker, self._hop, self._size = stages, speaker, hop, first_chunk
        self._prior = self._latent = np.zeros((1, 0, 0), np.float32)
        self._beyond = self._seam = silence()  # the frame after those given: as last made, and as made for a joint
        self.given = 0  # frames

    @property
    def length(self) -> int:
        return int(self._prior.shape[2])

    def extend(self, prior: Samples) -> None:
        self._latent = self._latent if self.length else prior[:, :, :0]
        self._prior = np.concatenate([self._prior, prior], axis=2) if self.length else prior

    def to_end(self) -> Iterator[Samples]:
        return self._chunks(self.length)

    def until(self, joint: int) -> Iterator[Samples]:
        """The frames from the joint on are only context, and are forgotten."""
        yield from self._chunks(joint - HELD)
        self._prior, self._latent, self._seam = self._prior[:, :, :joint], self._latent[:, :, :joint], self._beyond

    def _chunks(self, last: int) -> Iterator[Samples]:
        while (at := self.given) < last:
            end, before = min(at + self._size, last), min(at, OVERLAP)
            self._flow_to(end + OVERLAP)
            audio = _run(self._stages.vocoder, self._latent[:, :, at - before : end + OVERLAP], *self._speaker)
            samples, self._beyond, _ = np.split(audio.reshape(-1)[before * self._hop :], self._edges(end - at))
            if seam := len(self._seam):
                samples = faded(samples, rise=seam)
                samples[:seam] += faded(self._seam, fall=seam)
            self.given, self._size, self._seam = end, min(2 * self._size, LARGEST_CHUNK), silence()
            yield samples

    def _edges(self, frames: int) -> list[int]:
        return [frames * self._hop, (frames + 1) * self._hop]

    def _flow_to(self, wanted: int) -> None:
        if (done := self._latent.shape[2]) < min(wanted, self.length):
            start, end = max(done - FLOW_REACH, 0), wanted + FLOW_REACH
            prior = self._prior[:, :, start:end]
            flowed = _run(self._stages.flow, prior, np.ones_like(prior[:, :1]), *self._speaker)
            exact = flowed[:, :, done - start : None if end >= self.length else -FLOW_REACH]
            self._latent = np.concatenate([self._latent, exact], axis=2)


def _run(graph: Any, *inputs: Samples) -> Samples:
    names = (each.name for each in graph.get_inputs())
    result: Samples = graph.run(None, dict(zip(names, inputs, strict=True)))[0]
    return result
