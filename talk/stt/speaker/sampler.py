"""Cuts an utterance into stretches at its pauses, and measures the level and the voice of each."""

from collections import deque

import numpy as np

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S, rms
from talk.stt.recognizer import SpeakerEncoder
from talk.turn.voice_profile import Stretch

PAUSE_S = 0.3  # at which another person may take over
# Seconds of voice in a stretch. A shorter one says little about its speaker, so it goes on over a pause.
SHORTEST_STRETCH_S = 1.0
LONGEST_STRETCH_S = 4.0
GROWTH_TO_EMBED_AGAIN = 1.4  # so that the encoder seldom runs at the pause, when the turn is waiting for it


class VoiceSampler:
    """Measures one utterance. The session's thread calls `add`, and the recognizer's thread `measure`."""

    def __init__(self, frames: list[AudioFrame]) -> None:
        self.stretches: tuple[Stretch, ...] = ()  # as last measured
        self._arrived = deque(frame for frame in frames if frame.voiced)
        self._closed: list[Stretch] = []
        self._open_frames: list[AudioFrame] = []
        self._open: Stretch | None = None

    def add(self, frame: AudioFrame) -> None:
        if frame.voiced:
            self._arrived.append(frame)

    def measure(self, encoder: SpeakerEncoder | None) -> tuple[Stretch, ...]:
        """Returns all the stretches so far. Only the last one's audio is kept."""
        while self._arrived:
            frame = self._arrived.popleft()
            if self._starts_stretch(frame):
                self._closed.append(self._measure_open(encoder))
                self._open_frames = []
                self._open = None
            self._open_frames.append(frame)
        if self._open_frames:
            self._open = self._measure_open(encoder)
            self.stretches = (*self._closed, self._open)
        return self.stretches

    def _starts_stretch(self, frame: AudioFrame) -> bool:
        voice_s = len(self._open_frames) * FRAME_S
        if voice_s < SHORTEST_STRETCH_S:
            return False
        return voice_s >= LONGEST_STRETCH_S or frame.at - self._open_frames[-1].at >= PAUSE_S

    def _measure_open(self, encoder: SpeakerEncoder | None) -> Stretch:
        frames = self._open_frames
        clear_powers = [rms(frame.audio) ** 2 for frame in frames if not frame.echo_due]
        power = sum(clear_powers) / max(len(clear_powers), 1)
        stretch = Stretch(frames[0].at, frames[-1].at, len(clear_powers) * FRAME_S, power)
        voice_s = len(frames) * FRAME_S
        if not encoder or voice_s < SHORTEST_STRETCH_S:
            return stretch
        if self._open and voice_s < GROWTH_TO_EMBED_AGAIN * self._open.embedded_s:
            return stretch._replace(embedding=self._open.embedding, embedded_s=self._open.embedded_s)
        embedding = encoder.embed(np.concatenate([frame.audio for frame in frames]))
        return stretch._replace(embedding=embedding, embedded_s=voice_s)
