"""Asks the recognizer which of the guesses the audio supports.

A prompt that held every term would slow each transcript and put terms where none was said. So speech is transcribed as
usual, and only where that sounds like a term is the recognizer asked to choose between the two. Each such question is
a trial. Whisper is prompted with that one term for it.
"""

import re

from talk.stt.recognizer import Decoding
from talk.stt.terms.guess import NO_EVIDENCE, Guess, respelled

SPANS_PER_TRIAL = 2  # where a term begins and ends is in doubt too
# Both are log odds of a term against what was heard.
ODDS_OF_A_HINT = 7.0  # what a prompt adds for a term; a recognizer that takes no prompt gets it as a bonus
ASSUMED_ODDS = -2.3  # where the recognizer cannot be asked
_NEXT_WORDS = re.compile(r"\S*(?:\s+\S+){0,2}")  # the rest of a word, and two more

TrialScores = dict[tuple[str, ...], list[float]]  # for each trial's readings, their log probabilities


def accepted_guesses(guesses: list[Guess], decoding: Decoding, known: TrialScores, new_trials: int) -> list[Guess]:
    """Tries the guesses in their order, and returns those that pass. No two of them overlap.

    `known` has the scores of earlier trials on the same speech, and gets those of the new ones.
    """
    accepted: list[Guess] = []
    waiting = guesses
    most_trials = len(known) + new_trials
    while waiting:
        first = waiting[0]
        spans = [guess for guess in waiting if guess.spelling == first.spelling and guess.overlaps(first)]
        best: Guess | None = first
        if first.needed_odds != NO_EVIDENCE:
            best = _trial(decoding, spans[:SPANS_PER_TRIAL], known, may_decode=len(known) < most_trials)
        waiting = [guess for guess in waiting if guess not in spans]
        if best:
            accepted.append(best)
            waiting = [guess for guess in waiting if not guess.overlaps(best)]
    return accepted


def _trial(decoding: Decoding, spans: list[Guess], known: TrialScores, may_decode: bool) -> Guess | None:
    """Returns the span, if any, in whose place the recognizer would rather have the term.

    Unless it `may_decode`, only the scores of an earlier trial can answer.
    """
    if not decoding.score_readings:
        return next((span for span in spans if span.needed_odds < ASSUMED_ODDS), None)
    # With no prompt to teach it the spelling, a recognizer may sooner know the term by the words that sound like it.
    options = [(span, span.spelling) for span in spans]
    if not decoding.takes_hints:
        options += [(span, span.sound) for span in spans if span.sound]

    text = decoding.transcript.text
    end = max(span.end for span in spans)
    as_heard = text[:end] + _NEXT_WORDS.findall(text[end:])[0]
    readings = (as_heard, *(respelled(as_heard, [span._replace(spelling=form)]) for span, form in options))
    if readings not in known:
        if not may_decode:
            return None
        known[readings] = decoding.weigh(spans[0].spelling, readings)
    heard_score, *term_scores = known[readings]
    bonus = 0 if decoding.takes_hints else ODDS_OF_A_HINT
    margin, best = max(
        (score + bonus - heard_score - span.needed_odds, span)
        for score, (span, _) in zip(term_scores, options, strict=True)
    )
    return best if margin > 0 else None
