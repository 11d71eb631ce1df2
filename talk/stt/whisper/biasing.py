"""Whisper, leaning towards the project's terms.

A prompt that held them all would slow every transcript and put terms where none was said. So speech is transcribed
as usual, and only where that sounds like a term is the decoder prompted with that one term and asked to choose.
"""

import re
from collections.abc import Container, Sequence
from copy import replace

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.terms.term import Term
from talk.stt.terms.vocabulary import NO_EVIDENCE, Guess, Vocabulary
from talk.stt.whisper.decoding import Decoding, Whisper

TRIALS, TOKENS_FOR_ANOTHER = 3, 5  # for each transcript, and by how much it is new: they bound the time that is added
SPANS_TRIED = 2  # where a term begins and ends is in doubt too
_NEXT_WORDS = re.compile(r"\S*(?:\s+\S+){0,2}")

Tried = dict[tuple[str, ...], list[float]]  # the odds of each set of readings


class BiasedWhisper(Recognizer):
    def __init__(self, whisper: Whisper, terms: Sequence[Term], real_words: Container[str] = ()) -> None:
        self._whisper = whisper
        self._vocabulary = Vocabulary(terms, whisper.has_word, real_words)
        self._tried: Tried = {}

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        # Within one utterance, what the partial transcripts settled is not asked again. A file's pieces come at once.
        tried = self._tried = self._tried if draft.tokens else {}
        hearing = self._whisper.hear(audio, draft, cancel)
        heard = hearing.result
        trials = TRIALS + max(len(heard.tokens) - len(draft.tokens), 0) // TOKENS_FOR_ANOTHER
        chosen = self._chosen(hearing, tried, trials)
        end = max((guess.end for guess in chosen), default=0)
        alternatives = [
            (_spelled(text, chosen), odds) for text, odds in heard.alternatives if text[:end] == heard.text[:end]
        ]
        return replace(heard, text=_spelled(heard.text, chosen), alternatives=tuple(alternatives))

    def _chosen(self, hearing: Decoding, tried: Tried, trials: int) -> list[Guess]:
        chosen: list[Guess] = []
        waiting = self._vocabulary.guesses(hearing.result.text, hearing.scores)
        most = len(tried) + trials
        while waiting:
            first = waiting[0]
            spans = [each for each in waiting if each.spelling == first.spelling and _overlap(each, first)]
            best = (
                first if first.needs == NO_EVIDENCE else _trial(hearing, spans[:SPANS_TRIED], tried, len(tried) < most)
            )
            chosen += [best] if best else []
            waiting = [each for each in waiting if each not in spans and not (best and _overlap(each, best))]
        return chosen


def _trial(hearing: Decoding, spans: list[Guess], tried: Tried, has_time: bool) -> Guess | None:
    """The span, if any, in whose place the recognizer would rather have the term."""
    text, end = hearing.result.text, max(each.end for each in spans)
    upto = text[:end] + _NEXT_WORDS.findall(text[end:])[0]
    readings = (upto, *(_spelled(upto, [each]) for each in spans))
    if readings not in tried:
        if not has_time:
            return None
        tried[readings] = hearing.odds(f"{spans[0].spelling}.", readings, upto == text)
    as_heard, *with_term = tried[readings]
    margin, best = max((odds - as_heard - each.needs, each) for odds, each in zip(with_term, spans, strict=True))
    return best if margin > 0 else None


def _overlap(one: Guess, other: Guess) -> bool:
    return one.start < other.end and other.start < one.end


def _spelled(text: str, guesses: list[Guess]) -> str:
    for guess in sorted(guesses, reverse=True):
        text = text[: guess.start] + guess.spelling + text[guess.end :]
    return text
