"""Judges by its words whether a turn is finished. It gives a probability; the policy decides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Protocol

from talk.text.control_words import plain
from talk.text.words import words
from talk.turn import grammar

# Probabilities that a turn is complete.
UNFINISHED = 0.1
UNSURE = 0.5
LIKELY = 0.8
FINISHED = 0.9

DOUBT_WEIGHT = 8  # how many times over an alternative's probability counts against the turn being complete
LEAST_DOUBT = 0.02  # nearly every last word has alternatives that add up to less
GARBLED_CONFIDENCE = 0.6
TAIL_CHARACTERS = 600  # the end of a long turn is all that matters
COMPARED_WORDS = 3  # at the end of an alternative

SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.\.)\s+(?=[A-Z])")
_TRAILING_OFF = ("...", "…", ",", "-", "—", ":", "，", "、")


class Pattern(Protocol):
    """The part of `re.Pattern` that an intent needs."""

    def search(self, string: str, /) -> object: ...

    def finditer(self, string: str, /) -> Iterable[re.Match[str]]: ...


@dataclass(frozen=True)
class Intent:
    """A kind of request: the patterns that recognize it, and those that find each detail that it needs."""

    name: str
    when: Sequence[Pattern]
    needs: Mapping[str, Sequence[Pattern]]


@dataclass(frozen=True)
class Verdict:
    """The probability that a turn is complete, and what it asks for."""

    complete: float = UNSURE
    intent: str = "statement"
    detail: str = ""  # the one that is missing, or else the last one needed
    candidates: tuple[str, ...] = ()  # the words that may be that detail


_INCOMPLETE = Verdict(UNFINISHED, "incomplete")


class WordJudge:
    """Gives a verdict on a transcript. Only English has rules; other languages go by their punctuation."""

    def __init__(self, intents: Sequence[Intent], language: str = "en") -> None:
        self._intents = intents
        self.has_rules = language == "en"

    def __call__(self, text: str, alternatives: Sequence[tuple[str, float]] = (), confidence: float = 1) -> Verdict:
        """Judges the text. `alternatives` are other readings of its last word, with their probabilities.

        A recognizer favours whole sentences, and turns "open the" into "open this" or "open the door". So even a weak
        alternative counts, if it leads on or lacks the last word.
        """
        verdict = self._judge_sentence(_last_sentence(text))
        if not self.has_rules:
            return verdict
        # Where the words are garbled, the recognizer's leaving off the full stop is all that there is to go by.
        is_garbled = confidence < GARBLED_CONFIDENCE and verdict == Verdict()
        if is_garbled and grammar.BROKEN_OFF.search(text[-TAIL_CHARACTERS:]):
            return _INCOMPLETE
        doubt = sum(probability for alternative, probability in alternatives if _casts_doubt(alternative, text))
        if doubt < LEAST_DOUBT:
            return verdict
        lowest = min(verdict.complete, UNFINISHED)
        return replace(verdict, complete=max(verdict.complete - DOUBT_WEIGHT * doubt, lowest))

    def intent_of(self, text: str) -> str:
        """Returns what a whole turn asks for, wherever the recognizer has put its full stops, or "" if not known."""
        if not self.has_rules:
            return ""
        verdict = self._match_intent(without_preamble(text[:TAIL_CHARACTERS]))
        return verdict.intent if verdict else ""

    def _judge_sentence(self, sentence: str) -> Verdict:
        if sentence.endswith(_TRAILING_OFF):
            return _INCOMPLETE
        if not self.has_rules:
            return Verdict()
        if _leads_on(sentence):
            return _INCOMPLETE
        if condition := grammar.ADDED_CONDITION.search(sentence):
            return self._judge_added_condition(words(condition[1]))
        return self._match_any_clause(sentence) or _judge_by_shape(sentence)

    def _judge_added_condition(self, condition: list[str]) -> Verdict:
        """Judges a sentence that ends in a condition, such as "and if it complains"."""
        # With no comma, a request after its subject and verb may be its consequence, or may be more of it.
        endings = (" ".join(condition[start:]) for start in range(1, len(condition)))
        has_request = any(self._match_intent(ending) for ending in endings)
        return Verdict() if has_request else _INCOMPLETE

    def _match_any_clause(self, sentence: str) -> Verdict | None:
        """Looks for an intent from each clause on, since a request may follow its reason or its condition."""
        later_starts = [found.end() for found in grammar.CLAUSE_BREAK.finditer(sentence)]
        for start in (0, *later_starts):
            clause = plain(sentence[start:])
            verdict = self._match_intent(grammar.PREAMBLE.sub("", clause)) or self._match_intent(clause)
            if verdict:
                return verdict
        return None

    def _match_intent(self, clause: str) -> Verdict | None:
        """Judges the clause by the first intent that it matches, if there is one."""
        for intent in self._intents:
            if any(pattern.search(clause) for pattern in intent.when):
                return _judge_details(intent, clause)
        return None


def without_preamble(text: str) -> str:
    """Returns the plain words of a request, from its verb on."""
    return grammar.PREAMBLE.sub("", plain(text))


def _judge_details(intent: Intent, clause: str) -> Verdict:
    """Judges a request as finished only if it has every detail that its intent needs."""
    verdict = Verdict(FINISHED, intent.name)
    for detail, patterns in intent.needs.items():
        found = [_candidate(match) for pattern in patterns for match in pattern.finditer(clause)]
        if not found:
            return Verdict(UNFINISHED, intent.name, detail)
        verdict = Verdict(FINISHED, intent.name, detail, tuple(dict.fromkeys(found)))
    return verdict


def _candidate(match: re.Match[str]) -> str:
    """Returns the first group that holds any text, or else the whole match."""
    return next((group for group in match.groups() if group), match[0])


def _judge_by_shape(sentence: str) -> Verdict:
    """Judges a sentence that matches no intent, as a question, a condition, an imperative or none of these."""
    if sentence.endswith("?") and " " in plain(sentence):
        return Verdict(FINISHED, "question")
    if "," in sentence:
        return Verdict()
    request = without_preamble(sentence)
    if grammar.CONDITION.search(request):
        return _INCOMPLETE
    if grammar.IMPERATIVE.search(request):
        return Verdict(LIKELY, "task")
    return Verdict()


def _last_sentence(text: str) -> str:
    return SENTENCE_END.split(text[-TAIL_CHARACTERS:].strip())[-1]


def _leads_on(text: str) -> bool:
    """Returns whether the text ends on words that call for more, such as "the" or "send it to"."""
    said = plain(_last_sentence(text))
    if grammar.LEADING.search(said) and not grammar.STRANDED.search(said):
        return True
    return bool(grammar.DANGLING.search(said)) and not grammar.ASKS_ABOUT_THAT.search(said)


def _casts_doubt(alternative: str, text: str) -> bool:
    """Returns whether this other reading of the text suggests that the user has not finished."""
    last_two = " ".join(_last_words(alternative)[-2:])
    if _leads_on(alternative) and not grammar.PARTIAL_WORD.search(last_two):
        return True
    return _stops_short(alternative, text)


def _stops_short(alternative: str, text: str) -> bool:
    """Returns whether the alternative is the text without its last word. It may lack the text's beginning too."""
    ending = _last_words(alternative)[-COMPARED_WORDS:]
    if not ending or alternative.endswith((",", "-")):
        return False
    all_but_last = _last_words(text)[:-1]
    return all_but_last[-len(ending) :] == ending


def _last_words(text: str) -> list[str]:
    return words(text[-TAIL_CHARACTERS:])
