"""Cuts a part's text into sentences, and finds when each was said.

Recognizers tell at most when their tokens were heard, and a token is not a word. So a place in the text is first
estimated from the share of the text before it, and then moved to the best pause nearby.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S, rms
from talk.stt.parts import Part
from talk.text.sentences import ends_sentence, is_abbreviation

_WORD = re.compile(r"[^\s。！？，、]+[。！？，、]*\s*|.", re.DOTALL)  # in Chinese or Japanese, a clause
WORD_WEIGHT = 2  # in letters, which a word takes besides its own
NUMERAL_OR_CJK_WEIGHT = 3  # in letters, of one such character
QUIET_SHARE = 0.1  # of the voice's median level, under which a frame is a pause even to the slow detector
REACH_S = 1.5  # how far a sentence's end may be from its estimate
DISTANCE_WEIGHT = 0.8  # of a second away from the estimate, against a second of pause
LONG_PAUSE_S = 2.0  # which ends a stretch of text whatever its punctuation
ONSET_S = 0.1  # by which the detector is late


class TimedText(NamedTuple):
    """About one sentence of a recording."""

    start: float  # in seconds from the start of the recording
    end: float
    text: str
    language: str


class _Pause(NamedTuple):
    """Some frames without voice, by their indexes."""

    start: int
    end: int
    length_s: float  # in the recording, so with any silence that was left out


def timed_sentences(part: Part) -> Iterator[TimedText]:
    """Yields the part's sentences in order. No two overlap."""
    frames = part.frames
    words = _WORD.findall(part.transcript.text)
    cuts = _cuts(part, words)
    for (first_word, first_frame), (last_word, last_frame) in pairwise([(0, 0), *cuts, (len(words), len(frames))]):
        own = frames[first_frame:last_frame]
        voiced = [frame for frame in own if frame.voiced] or own
        start = max(voiced[0].at - ONSET_S, own[0].at) - FRAME_S  # a frame's time is that of its end
        text = "".join(words[first_word:last_word]).strip()
        yield TimedText(round(start, 2), round(voiced[-1].at, 2), text, part.transcript.language)


def _cuts(part: Part, words: list[str]) -> list[tuple[int, int]]:
    """Returns the index of each word that begins a new stretch of text, with the index of its first frame."""
    if len(words) < 2:
        return []
    estimates = _estimated_starts(part, words)
    pauses = _pauses(part.frames)
    frame_by_word = {
        index: _best_cut(estimate, pauses)
        for index, estimate in estimates.items()
        if _is_sentence_break(words[index - 1].strip(), words[index])
    }
    for pause in pauses:
        middle = (pause.start + pause.end) // 2
        if pause.length_s >= LONG_PAUSE_S and middle not in frame_by_word.values():
            frame_by_word.setdefault(_word_after(pause, estimates, words), middle)

    cuts = [(0, 0)]
    for word, frame in sorted(frame_by_word.items()):
        if cuts[-1][1] < frame < len(part.frames):
            cuts.append((word, frame))
    return cuts[1:]


def _is_sentence_break(word: str, next_word: str) -> bool:
    return ends_sentence(word) and not is_abbreviation(word) and not next_word[0].islower()


def _estimated_starts(part: Part, words: list[str]) -> dict[int, float]:
    """Returns about which frame lies just before each word but the first, by the word's index.

    The text is spread evenly over the tokens' times or, where there are none, over the voice.
    """
    duration_s = len(part.frames) * FRAME_S
    marks = sorted(at / FRAME_S for at in part.transcript.token_times if at <= duration_s)
    marks = marks or [index for index, frame in enumerate(part.frames) if frame.voiced] or [0]
    *weights_before, total = accumulate(map(_weight, words))
    places = np.array(weights_before) / total * len(marks) - 0.5  # between two marks
    return dict(enumerate(np.interp(places, range(len(marks)), marks).tolist(), start=1))


def _weight(word: str) -> int:
    """Returns about how long the word takes to say, in letters."""
    long_characters = len(re.findall(r"[\d\u3040-\u9fff]", word))
    return WORD_WEIGHT + sum(map(str.isalnum, word)) + (NUMERAL_OR_CJK_WEIGHT - 1) * long_characters


def _pauses(frames: list[AudioFrame]) -> list[_Pause]:
    """Returns every pause that has voice on both sides."""
    levels = [rms(frame.audio) if frame.voiced else 0.0 for frame in frames]
    quiet_level = QUIET_SHARE * np.median([level for level in levels if level] or [0])
    loud = [index for index, level in enumerate(levels) if level > quiet_level]
    return [
        _Pause(before + 1, after, frames[after].at - frames[before].at - FRAME_S)
        for before, after in pairwise(loud)
        if after - before > 1
    ]


def _distance_s(estimate: float, pause: _Pause) -> float:
    return FRAME_S * max(pause.start - estimate, estimate - pause.end, 0)


def _best_cut(estimate: float, pauses: list[_Pause]) -> int:
    """Returns the middle of the longest and nearest pause, or the estimate itself if there is none in reach."""
    near = [pause for pause in pauses if _distance_s(estimate, pause) <= REACH_S]
    if not near:
        return round(estimate)
    best = max(near, key=lambda pause: min(pause.length_s, 1) - DISTANCE_WEIGHT * _distance_s(estimate, pause))
    return (best.start + best.end) // 2


def _word_after(pause: _Pause, estimates: dict[int, float], words: list[str]) -> int:
    """Returns the index of the word that most likely follows the pause. One that follows a comma is likelier."""
    middle = (pause.start + pause.end) / 2
    nearest = min(estimates, key=lambda index: abs(estimates[index] - middle))
    neighbours = [index for index in (nearest, nearest - 1, nearest + 1) if index in estimates]
    return next((index for index in neighbours if not words[index - 1].strip()[-1:].isalnum()), nearest)
