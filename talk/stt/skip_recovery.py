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
FEWEST_SKIPPED_WORDS = 2


def transcribe_without_skips(
    frames: list[AudioFrame], recognizer: Recognizer, draft: Transcript, cancel: Cancel
) -> Transcript:
    """Transcribes the frames. Where a sentence seems skipped, it also transcribes what lies on each side of a cut."""
    whole = recognizer.transcribe(joined_audio(frames), draft, cancel)
    cut = _cut_at_skip(frames, whole.token_times)
    if not cut:
        return whole
    side_draft = Transcript(language=whole.language, is_language_fixed=draft.is_language_fixed)
    sides = []
    for side in (frames[:cut], frames[cut:]):
        heard = transcribe_without_skips(side, recognizer, side_draft, cancel)
        if not is_only_noise(heard, side):
            sides.append(heard)
    text = " ".join(side.text for side in sides)
    recovered_words = len(words(text)) - len(words(whole.text))
    # Short of a missing sentence the whole is better, since each side has the other for context.
    if recovered_words < FEWEST_SKIPPED_WORDS:
        return whole
    return replace(whole, text=text, sentence_end=sides[-1].sentence_end)


def is_only_noise(heard: Transcript, frames: list[AudioFrame]) -> bool:
    """Tells whether the transcript is what a recognizer makes of a noise, rather than of speech."""
    return is_noise(heard.text, heard.confidence, max(frame.probability for frame in frames))


def joined_audio(frames: list[AudioFrame]) -> Samples:
    """Joins the frames' audio, and turns a faint source up to the ordinary level that recognizers expect."""
    gain = next((frame.gain for frame in reversed(frames) if frame.voiced), 1.0)
    return np.concatenate([silence(), *(frame.audio for frame in frames)]) * np.float32(gain)


def _cut_at_skip(frames: list[AudioFrame], token_times: tuple[float, ...]) -> int:
    """Returns the index of a frame in the pause next to the first sentence that has next to no words, or 0."""
    pauses = _sentence_pauses(frames)
    if not pauses or not token_times:
        return 0
    for start, end in pairwise([0, *pauses, len(frames)]):
        voice_s = FRAME_S * sum(frame.voiced for frame in frames[start:end])
        token_count = sum(start <= at / FRAME_S < end for at in token_times)
        if voice_s >= SHORTEST_SENTENCE_S and token_count < SLOWEST_TOKENS_PER_S * voice_s:
            return start if start > 0 else end  # the first sentence has a pause only after it
    return 0


def _sentence_pauses(frames: list[AudioFrame]) -> list[int]:
    """Returns the index of the middle frame of each pause that is long enough to lie between two sentences."""
    voiced = [index for index, frame in enumerate(frames) if frame.voiced]
    return [(before + after) // 2 for before, after in pairwise(voiced) if after - before > SENTENCE_GAP_FRAMES]
