"""Finds where to cut a segment so that a sentence which the recognizer has skipped is heard.

Whisper may skip a sentence that is like its neighbours, or in another voice. Its attention shows where it has done so,
and at the start of a window it cannot: so the segment is cut there, and each side is transcribed by itself.
"""

from itertools import pairwise

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S
from talk.stt.segmenter import quietest_cut, voice_s

SENTENCE_GAP_FRAMES = round(0.3 / FRAME_S)
SHORTEST_SENTENCE_S = 0.4  # of voice
SLOWEST_TOKENS_PER_S = 0.7  # speech has about four
LONGEST_WORDLESS_S = 1.6  # of voice
WORD_FRAMES = round(0.8 / FRAME_S)  # the end of a word is sought so far from where it was heard


def cut_at_skip(frames: list[AudioFrame], token_times: tuple[float, ...]) -> int:
    """Returns the index of a frame next to the first stretch of speech that has next to no words, or 0."""
    if not token_times:
        return 0
    return _cut_at_wordless_sentence(frames, token_times) or _cut_at_wordless_voice(frames, token_times)


def _cut_at_wordless_sentence(frames: list[AudioFrame], token_times: tuple[float, ...]) -> int:
    pauses = _sentence_pauses(frames)
    if not pauses:
        return 0
    for start, end in pairwise([0, *pauses, len(frames)]):
        sentence_s = voice_s(frames[start:end])
        token_count = sum(start <= at / FRAME_S < end for at in token_times)
        if sentence_s >= SHORTEST_SENTENCE_S and token_count < SLOWEST_TOKENS_PER_S * sentence_s:
            return start if start > 0 else end  # the first sentence has a pause only after it
    return 0


def _cut_at_wordless_voice(frames: list[AudioFrame], token_times: tuple[float, ...]) -> int:
    """Finds a skip that no pause sets off, as when one speaker follows close on another."""
    heard_at = sorted(min(round(at / FRAME_S), len(frames)) for at in token_times)
    for start, end in pairwise([0, *heard_at, len(frames)]):
        if voice_s(frames[start:end]) >= LONGEST_WORDLESS_S:
            first = start if start > 0 else end - WORD_FRAMES
            return quietest_cut(frames, first, first + WORD_FRAMES)
    return 0


def _sentence_pauses(frames: list[AudioFrame]) -> list[int]:
    """Returns the index of the middle frame of each pause that is long enough to lie between two sentences."""
    voiced = [index for index, frame in enumerate(frames) if frame.voiced]
    return [(before + after) // 2 for before, after in pairwise(voiced) if after - before > SENTENCE_GAP_FRAMES]
