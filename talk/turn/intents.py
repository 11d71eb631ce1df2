"""Finds what a turn asks for, and whether it has the details that such a request needs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from talk.text.control_words import plain

STATEMENT = "statement"  # the intent of a sentence that matches none
MOST_CHARACTERS = 600  # of a long turn that are searched
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.\.)\s+(?=[A-Z])")
_CLAUSE_BREAK = re.compile(r"[,;]|\b(?:and|so|then)\b")
_PREAMBLE = re.compile(  # what may come before the verb of a request
    r"^((ok|okay|so|now|and|but|then|well|actually|also|just|please|alright|no|wait|hey|um|uh|oh"
    r"|(can|could|would|will) you|let's|i (want|need|would like) (you )?to|i'd like (you )?to|go ahead and) )+(?=\S)"
)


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
    is_general: bool = False  # it names only a kind of sentence, such as a question


@dataclass(frozen=True)
class IntentMatch:
    """What a sentence asks for."""

    intent: str = STATEMENT
    detail: str = ""  # the one that is missing, or else the last one needed
    candidates: tuple[str, ...] = ()  # the words that may be that detail
    is_general: bool = True

    @property
    def lacks_detail(self) -> bool:
        return bool(self.detail) and not self.candidates


class Intents:
    """Matches a text against the intents in their order."""

    def __init__(self, intents: Sequence[Intent]) -> None:
        self._intents = intents

    def in_last_sentence(self, text: str) -> IntentMatch:
        """Looks for a request from each clause on, since one may follow its reason or its condition."""
        sentence = SENTENCE_END.split(text[-MOST_CHARACTERS:].strip())[-1]
        later_starts = [found.end() for found in _CLAUSE_BREAK.finditer(sentence)]
        for start in (0, *later_starts):
            clause = sentence[start:]
            if request := self._match(without_preamble(clause)) or self._match(plain(clause)):
                return request
        return IntentMatch()

    def intent_of(self, text: str) -> str:
        """Returns what a whole turn asks for, wherever the recognizer has put its full stops, or "" if not known."""
        request = self._match(without_preamble(text[:MOST_CHARACTERS]))
        return request.intent if request else ""

    def _match(self, clause: str) -> IntentMatch | None:
        for intent in self._intents:
            if any(pattern.search(clause) for pattern in intent.when):
                return _with_details(intent, clause)
        return None


def without_preamble(text: str) -> str:
    """Returns the plain words of a request, from its verb on."""
    return _PREAMBLE.sub("", plain(text))


def _with_details(intent: Intent, clause: str) -> IntentMatch:
    """Looks for each detail that the intent needs, and stops at the first that is missing."""
    request = IntentMatch(intent.name, is_general=intent.is_general)
    for detail, patterns in intent.needs.items():
        found = [_candidate(match) for pattern in patterns for match in pattern.finditer(clause)]
        request = IntentMatch(intent.name, detail, tuple(dict.fromkeys(found)), intent.is_general)
        if request.lacks_detail:
            break
    return request


def _candidate(match: re.Match[str]) -> str:
    """Returns the first group that holds any text, or else the whole match."""
    return next((group for group in match.groups() if group), match[0])
