"""Whisper, biased towards the project's terms.

A prompt that held them all would slow every transcript and put terms where none was said. So speech is transcribed
as usual, and only where that sounds like a term is the decoder prompted with that one term and asked to choose.
Each such question is a trial.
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

# These two bound the time that is added to a transcript.
TRIALS_PER_TRANSCRIPT = 3
NEW_TOKENS_PER_EXTRA_TRIAL = 5
SPANS_PER_TRIAL = 2  # where a term begins and ends is in doubt too
_NEXT_WORDS = re.compile(r"\S*(?:\s+\S+){0,2}")  # the rest of a word, and two more

TrialScores = dict[tuple[str, ...], list[float]]  # for each trial's readings, their log probabilities


class BiasedWhisper(Recognizer):
    """Transcribes with Whisper, then puts in the terms that the audio supports."""

    def __init__(self, whisper: Whisper, terms: Sequence[Term], real_words: Container[str] = ()) -> None:
        self._whisper = whisper
        self._vocabulary = Vocabulary(terms, whisper.has_word, real_words)
        self._trial_scores: TrialScores = {}

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        # Within one utterance, what the partial transcripts settled is not asked again.
        # A file's segments come on several threads at once, so each call holds on to its own dictionary.
        trial_scores = self._trial_scores if draft.tokens else {}
        self._trial_scores = trial_scores

        decoding = self._whisper.decode(audio, draft, cancel)
        heard = decoding.transcript
        new_tokens = max(len(heard.tokens) - len(draft.tokens), 0)
        new_trials = TRIALS_PER_TRANSCRIPT + new_tokens // NEW_TOKENS_PER_EXTRA_TRIAL
        accepted = self._accepted_guesses(decoding, trial_scores, new_trials)
        return replace(heard, text=_respelled(heard.text, accepted))

    def _accepted_guesses(self, decoding: Decoding, trial_scores: TrialScores, new_trials: int) -> list[Guess]:
        """Tries the guesses, likeliest first, and returns those that pass. No two of them overlap."""
        accepted: list[Guess] = []
        waiting = self._vocabulary.guesses(decoding.transcript.text, decoding.scores)
        most_trials = len(trial_scores) + new_trials
        while waiting:
            first = waiting[0]
            spans = [guess for guess in waiting if guess.spelling == first.spelling and _overlap(guess, first)]
            best: Guess | None = first
            if first.needs != NO_EVIDENCE:
                may_decode = len(trial_scores) < most_trials
                best = _trial(decoding, spans[:SPANS_PER_TRIAL], trial_scores, may_decode)
            waiting = [guess for guess in waiting if guess not in spans]
            if best:
                accepted.append(best)
                waiting = [guess for guess in waiting if not _overlap(guess, best)]
        return accepted


def _trial(decoding: Decoding, spans: list[Guess], trial_scores: TrialScores, may_decode: bool) -> Guess | None:
    """Returns the span, if any, in whose place the recognizer would rather have the term.

    Unless it `may_decode`, only the scores of an earlier trial can answer.
    """
    text = decoding.transcript.text
    end = max(span.end for span in spans)
    as_heard = text[:end] + _NEXT_WORDS.findall(text[end:])[0]
    readings = (as_heard, *(_respelled(as_heard, [span]) for span in spans))
    if readings not in trial_scores:
        if not may_decode:
            return None
        hint = f"{spans[0].spelling}."
        trial_scores[readings] = decoding.score_readings(hint, readings, as_heard == text)
    heard_score, *term_scores = trial_scores[readings]
    margins = [score - heard_score - span.needs for score, span in zip(term_scores, spans, strict=True)]
    margin, best = max(zip(margins, spans, strict=True))
    return best if margin > 0 else None


def _overlap(one: Guess, other: Guess) -> bool:
    return one.start < other.end and other.start < one.end


def _respelled(text: str, guesses: list[Guess]) -> str:
    """Returns the text with each guess's term in the place of what was heard."""
    for guess in sorted(guesses, reverse=True):  # from the end, so that the earlier places stay valid
        text = text[: guess.start] + guess.spelling + text[guess.end :]
    return text
