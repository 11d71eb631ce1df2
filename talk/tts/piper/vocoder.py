"""Turns Piper's planned frames into samples, in chunks that grow, with its flow and its vocoder."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from talk.audio.samples import Samples, silence
from talk.tts.shaping import crossfaded

# With this much context on each side, a chunk is equal to that part of the whole.
VOCODER_CONTEXT_FRAMES = 12
FLOW_CONTEXT_FRAMES = 32
LARGEST_CHUNK_FRAMES = 160
HELD_FRAMES = 3  # before a clause break: they wait for the next plan, since what follows them shapes their sound


class Stages(NamedTuple):
    """The sessions of the two graphs that can run on a part of a clause."""

    flow: Any
    vocoder: Any


class ClauseVocoder:
    """Makes the audio of one clause, a chunk at a time.

    The frames may come from several plans: both stages are convolutions, and smooth the places where two plans meet.
    Arrays of frames have the shape (1, channels, frames).
    """

    def __init__(self, stages: Stages, speaker: list[Samples], frame_samples: int, first_chunk_frames: int) -> None:
        self._stages = stages
        self._speaker = speaker
        self._frame_samples = frame_samples
        self._chunk_frames = first_chunk_frames
        self._prior = np.zeros((1, 0, 0), np.float32)  # the planner's frames
        self._latent = np.zeros((1, 0, 0), np.float32)  # those that have been through the flow
        self._next_frame_audio = silence()  # of the frame after the last chunk, which was made as its context
        self._crossfade_from = silence()  # that audio as the earlier plan had it, just after a clause break
        self.voiced_frames = 0

    @property
    def planned_frames(self) -> int:
        return int(self._prior.shape[2])

    def extend(self, prior: Samples) -> None:
        """Appends the frames of a plan."""
        if self.planned_frames:
            self._prior = np.concatenate([self._prior, prior], axis=2)
        else:
            self._prior = prior
            self._latent = prior[:, :, :0]

    def to_end(self) -> Iterator[Samples]:
        """Yields the audio of all the frames that have not been voiced."""
        return self._chunks(self.planned_frames)

    def to_break(self, break_frame: int) -> Iterator[Samples]:
        """Yields the audio up to a clause break. The frames from there on are only context, and are forgotten."""
        yield from self._chunks(break_frame - HELD_FRAMES)
        self._prior = self._prior[:, :, :break_frame]
        self._latent = self._latent[:, :, :break_frame]
        self._crossfade_from = self._next_frame_audio

    def _chunks(self, end_frame: int) -> Iterator[Samples]:
        """Yields the audio up to that frame. Each chunk is twice as long as the last, up to a limit."""
        while self.voiced_frames < end_frame:
            chunk_end = min(self.voiced_frames + self._chunk_frames, end_frame)
            samples, self._next_frame_audio = self._vocode(self.voiced_frames, chunk_end)
            samples = crossfaded(self._crossfade_from, samples)
            self._crossfade_from = silence()
            self.voiced_frames = chunk_end
            self._chunk_frames = min(2 * self._chunk_frames, LARGEST_CHUNK_FRAMES)
            yield samples

    def _vocode(self, start: int, end: int) -> tuple[Samples, Samples]:
        """Returns the audio of the frames from `start` to `end`, and that of the one frame after them."""
        frames_before = min(start, VOCODER_CONTEXT_FRAMES)
        context_end = end + VOCODER_CONTEXT_FRAMES
        self._run_flow(context_end)
        latent = self._latent[:, :, start - frames_before : context_end]
        with_context = _run(self._stages.vocoder, latent, *self._speaker).reshape(-1)
        audio = with_context[frames_before * self._frame_samples :]
        chunk_samples = (end - start) * self._frame_samples
        return audio[:chunk_samples], audio[chunk_samples : chunk_samples + self._frame_samples]

    def _run_flow(self, end_frame: int) -> None:
        """Extends the latent frames at least as far as that frame, or to the end of the plan."""
        done_frames = self._latent.shape[2]
        if done_frames >= min(end_frame, self.planned_frames):
            return
        context_start = max(done_frames - FLOW_CONTEXT_FRAMES, 0)
        context_end = end_frame + FLOW_CONTEXT_FRAMES
        prior = self._prior[:, :, context_start:context_end]
        mask = np.ones_like(prior[:, :1])
        latent = _run(self._stages.flow, prior, mask, *self._speaker)
        new_frames = latent[:, :, done_frames - context_start :]
        if context_end < self.planned_frames:  # the last frames lacked their own context, so they are not exact
            new_frames = new_frames[:, :, :-FLOW_CONTEXT_FRAMES]
        self._latent = np.concatenate([self._latent, new_frames], axis=2)


def _run(graph: Any, *inputs: Samples) -> Samples:
    """Runs the graph on inputs that are given in its own order, and returns its first output."""
    names = (each.name for each in graph.get_inputs())
    feed = dict(zip(names, inputs, strict=True))
    result: Samples = graph.run(None, feed)[0]
    return result
