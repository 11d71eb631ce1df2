"""Transcribes a stretch of speech with nothing left out.

Whisper may skip a sentence that is like its neighbours, or in another voice. Its attention shows where it has done so,
and at the start of a window it cannot: so the stretch is cut there, and each side is transcribed by itself.
"""

from copy import replace
from itertools import pairwise

import numpy as np

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S, Samples, silence
from talk.cancel import Cancel
from talk.stt.recognizer import Recognizer, Transcript
from talk.text.words import words
from talk.turn.barge_in import is_noise

SENTENCE_GAP_FRAMES = round(0.3 / FRAME_S)
SHORTEST_SENTENCE_S = 0.4  # of voice
SLOWEST_TOKENS_PER_S = 0.7  # speech has about four
FEWEST_SKIPPED = 2  # words


def transcribe_without_skips(
    frames: list[AudioFrame], recognizer: Recognizer, draft: Transcript, cancel: Cancel
) -> Transcript:
    whole = recognizer.transcribe(joined(frames), draft, cancel)
    if not (cut := _cut_at_skip(frames, whole.token_times)):
        return whole
    sides = [frames[:cut], frames[cut:]]
    heard = [transcribe_without_skips(side, recognizer, Transcript(language=whole.language), cancel) for side in sides]
    kept = [each for each, side in zip(heard, sides, strict=True) if not is_only_noise(each, side)]
    text = " ".join(each.text for each in kept)
    # Short of a missing sentence the whole is better, since each side has the other for context.
    if len(words(text)) - len(words(whole.text)) < FEWEST_SKIPPED:
        return whole
    return replace(whole, text=text, alternatives=kept[-1].alternatives)


def transcribe_segment(
    frames: list[AudioFrame], recognizer: Recognizer, draft: Transcript, cancel: Cancel
) -> Transcript:
    """With no text if it is only a noise."""
    heard = transcribe_without_skips(frames, recognizer, draft, cancel)
    return replace(heard, text="") if is_only_noise(heard, frames) else heard


def is_only_noise(heard: Transcript, frames: list[AudioFrame]) -> bool:
    return is_noise(heard.text, heard.confidence, max(frame.probability for frame in frames))


def joined(frames: list[AudioFrame]) -> Samples:
    """A faint source is turned up to the level of ordinary speech, which recognizers expect."""
    gain = next((frame.gain for frame in reversed(frames) if frame.voiced), 1.0)
    return np.concatenate([silence(), *(frame.audio for frame in frames)]) * np.float32(gain)


def _cut_at_skip(frames: list[AudioFrame], token_times: tuple[float, ...]) -> int:
    """The pause next to the first sentence that has next to no words, or 0."""
    voiced = [n for n, frame in enumerate(frames) if frame.voiced]
    pauses = [(last + first) // 2 for last, first in pairwise(voiced) if first - last > SENTENCE_GAP_FRAMES]
    for start, end in pairwise([0, *pauses, len(frames)]) if pauses and token_times else ():
        voice_s = FRAME_S * sum(frame.voiced for frame in frames[start:end])
        tokens = sum(start <= at / FRAME_S < end for at in token_times)
        if voice_s >= SHORTEST_SENTENCE_S and tokens < SLOWEST_TOKENS_PER_S * voice_s:
            return start or end
    return 0
