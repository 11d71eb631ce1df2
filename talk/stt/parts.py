"""Transcribes a segment as parts, each in one language, with nothing left out.

The segment is transcribed whole. It is cut up and transcribed again only where that transcript gives cause: around a
stretch that sounds like another language, or next to a sentence that has no words.
"""

import re
from collections.abc import Iterable
from copy import replace
from itertools import groupby
from typing import NamedTuple

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S
from talk.cancel import Cancel
from talk.stt.recognizer import Recognizer, TimeSpan, Transcript
from talk.stt.segmenter import joined_audio, quietest_cut, voice_s
from talk.stt.skip_recovery import cut_at_skip
from talk.text.clock_times import with_colons
from talk.text.language_detection import language_of
from talk.text.words import words
from talk.turn.barge_in import is_noise

CUT_REACH_FRAMES = round(0.8 / FRAME_S)  # how far from the edge of a foreign span its pause is sought
SHORTEST_PART_S = 0.4  # of voice
MOST_TRIED_SPANS = 2  # a strong accent can give many
FEWEST_SKIPPED_WORDS = 2


class Part(NamedTuple):
    """A stretch of speech in one language."""

    frames: list[AudioFrame]
    transcript: Transcript  # its `token_times` count from the first of these frames


def transcribe_parts(frames: list[AudioFrame], recognizer: Recognizer, draft: Transcript, cancel: Cancel) -> list[Part]:
    """Returns at least one part. In order, the parts hold all of the frames.

    A part's language is empty only if neither the recognizer, the words nor the draft tell it. If the draft's language
    is fixed, there is one part.
    """
    draft = replace(draft, seeks_foreign_spans=not draft.is_language_fixed)
    heard = recognizer.transcribe(joined_audio(frames), draft, cancel)
    language = draft.language
    if not draft.is_language_fixed:
        language = heard.language or language_of(heard.text) or language
    whole = Part(frames, replace(heard, text=with_colons(heard.text), language=language))
    piece_draft = Transcript(language=language, is_language_fixed=draft.is_language_fixed)

    def transcribe(piece: list[AudioFrame]) -> list[Part]:
        return transcribe_parts(piece, recognizer, piece_draft, cancel) if piece else []

    for span in heard.foreign_spans[:MOST_TRIED_SPANS]:
        start, end = _cuts_around(span, frames)
        if not 0 < end - start < len(frames):
            continue
        inside = transcribe(frames[start:end])
        if _has_other_language(inside, whole):
            return _merged([*transcribe(frames[:start]), *inside, *transcribe(frames[end:])])

    if cut := cut_at_skip(frames, heard.token_times):
        sides = [*transcribe(frames[:cut]), *transcribe(frames[cut:])]
        recovered_words = _word_count(joined_text(without_noise(sides))) - _word_count(heard.text)
        # Short of a missing sentence the whole is better, since each side has the other for context.
        if recovered_words >= FEWEST_SKIPPED_WORDS or _has_other_language(sides, whole):
            return _merged(sides)
    return [whole]


def transcribe_again(part: Part, recognizer: Recognizer, cancel: Cancel) -> Transcript:
    """Has another recognizer transcribe the part, in the part's language and with its transcript as the draft."""
    (again,) = transcribe_parts(part.frames, recognizer, replace(part.transcript, is_language_fixed=True), cancel)
    return again.transcript


def without_noise(parts: Iterable[Part]) -> list[Part]:
    """Leaves out the parts whose text is what a recognizer makes of a noise."""
    return [part for part in parts if not _is_noise(part)]


def joined_text(parts: Iterable[Part]) -> str:
    return " ".join(part.transcript.text for part in parts if part.transcript.text)


def _is_noise(part: Part) -> bool:
    heard = part.transcript
    return is_noise(heard.text, heard.confidence, max(frame.probability for frame in part.frames))


def _word_count(text: str) -> int:
    """Counts each digit as a word, so that "7777" and "seven seven 7 7" are equal."""
    return len(words(re.sub(r"\d", r" \g<0> ", text)))


def _has_other_language(parts: list[Part], whole: Part) -> bool:
    return any(part.transcript.language != whole.transcript.language for part in without_noise(parts))


def _cuts_around(span: TimeSpan, frames: list[AudioFrame]) -> tuple[int, int]:
    """Returns the indexes of the pauses nearest to the span's edges. A scrap of voice beyond one goes with the span."""
    start, end = (_cut_near(seconds, frames) for seconds in span)
    if voice_s(frames[:start]) < SHORTEST_PART_S:
        start = 0
    if voice_s(frames[end:]) < SHORTEST_PART_S:
        end = len(frames)
    return start, end


def _cut_near(seconds: float, frames: list[AudioFrame]) -> int:
    index = round(seconds / FRAME_S)
    if not 0 < index < len(frames):
        return min(index, len(frames))
    return quietest_cut(frames, max(index - CUT_REACH_FRAMES, 0), index + CUT_REACH_FRAMES)


def _merged(parts: list[Part]) -> list[Part]:
    """Makes one part of each run of neighbours that are in the same language."""
    return [_as_one(list(run)) for _, run in groupby(parts, key=lambda part: part.transcript.language)]


def _as_one(parts: list[Part]) -> Part:
    """Joins parts of one language. A noise among them adds its frames, but no text."""
    spoken = without_noise(parts)
    frames: list[AudioFrame] = []
    token_times: list[float] = []
    for part in parts:
        if not _is_noise(part):
            token_times += [len(frames) * FRAME_S + at for at in part.transcript.token_times]
        frames += part.frames
    transcript = Transcript(
        joined_text(spoken),
        confidence=max(part.transcript.confidence for part in parts),
        tokens=tuple(token for part in spoken for token in part.transcript.tokens),
        sentence_end=spoken[-1].transcript.sentence_end if spoken else None,
        language=parts[0].transcript.language,
        token_times=tuple(token_times),
    )
    return Part(frames, transcript)
