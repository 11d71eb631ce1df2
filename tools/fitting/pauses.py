"""Finds the pauses in recorded turns, and what the real detector and recognizer know early in each one."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from talk.audio.capture.pipeline import AudioFrame, CapturePipeline
from talk.audio.device.duplex import AudioBlock
from talk.audio.files import read_audio
from talk.audio.samples import FRAME_S, RATE, Samples, rms, silence
from talk.cancel import NEVER
from talk.diagnostics.sim.room import NOISE_RMS, VOICE_RMS
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.stt.incremental import IncrementalTranscript
from talk.stt.segmenter import LEAD_FRAMES
from talk.stt.smart_turn import turn_detector_loader
from talk.turn.events import Words

SHORTEST_PAUSE_S = 0.2  # no wait is shorter
MARGIN_S = 2  # of room noise before and after each recording
BLOCK = RATE // 100
LOUD_PERCENTILE = 95
SOUND_SHARE = 0.08  # of a recording's loud level, from which a block counts as sound


class Pause(NamedTuple):
    """A stretch of quiet within a turn, or the quiet after it."""

    recording: str
    seconds: float  # by the voice activity detector, and infinite at the end of the turn
    talked_s: float
    words: Words
    tone: float | None

    @property
    def is_end(self) -> bool:
        return self.seconds == np.inf


class PauseFinder:
    """Plays recordings to the engines that the settings name, with room noise."""

    def __init__(self, settings: Settings) -> None:
        cache = EngineCache()
        load_detector = turn_detector_loader(settings, cache)
        self._settings = settings
        self._recognizer = recognizer_loader(settings, cache)()
        self._detector = load_detector() if load_detector else None

    def pauses(self, path: Path, transcribe_s: float) -> Iterator[Pause]:
        """Yields each pause of a recording that holds one turn, as it is known after `transcribe_s` of quiet."""
        audio = read_audio(path, RATE)
        frames = self._frames(_trimmed(audio)) if audio.any() else []
        voiced = [index for index, frame in enumerate(frames) if frame.voiced]
        if not voiced:
            raise click.ClickException(f"{path} holds no speech. Take it out of the folder.")
        transcript = IncrementalTranscript([])
        added = max(voiced[0] - LEAD_FRAMES, 0)
        for last, following in pairwise([*voiced, np.inf]):
            seconds = (following - last - 1) * FRAME_S
            if seconds < max(SHORTEST_PAUSE_S, transcribe_s):
                continue
            known = int(last + np.ceil(transcribe_s / FRAME_S)) + 1
            for frame in frames[added:known]:
                transcript.add(frame)
            added = known
            words = transcript.transcribe(self._recognizer, NEVER)
            tone = self._detector.completeness(transcript.audio()) if self._detector else None
            yield Pause(path.name, seconds, (last - voiced[0]) * FRAME_S, words, tone)
        transcript.close()

    def _frames(self, speech: Samples) -> list[AudioFrame]:
        heard = np.pad(speech * (VOICE_RMS / rms(speech)), MARGIN_S * RATE)
        heard += np.random.default_rng(0).normal(0, NOISE_RMS, len(heard))
        pipeline = CapturePipeline(RATE, RATE, self._settings)
        blocks = [AudioBlock(block, silence(BLOCK), is_speech=False) for block in _blocks(heard)]
        return [frame for block in blocks for frame in pipeline.frames(block)]


def _blocks(audio: Samples) -> Samples:
    return audio[: len(audio) // BLOCK * BLOCK].reshape(-1, BLOCK)


def _trimmed(audio: Samples) -> Samples:
    """Cuts the recording off after its last sound, as tests/support/room.py does."""
    block_levels = np.array([rms(block) for block in _blocks(audio)])
    sounding = np.flatnonzero(block_levels > SOUND_SHARE * np.percentile(block_levels, LOUD_PERCENTILE))
    return audio[: (sounding[-1] + 1) * BLOCK]
