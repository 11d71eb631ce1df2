"""Finds the places where a transcript may have missed a term, and says how much evidence each would need."""

import math
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from talk.stt.terms.term import Term
from talk.text.names import name_parts
from talk.text.phonetics import readings, says_shorthand, sound
from talk.text.words import WORD, words

MOST_WORDS = 7  # in which one term may have been written
LEAST_LIKENESS = 0.7
LIKER_IF_PLAIN = 0.1
LIKER_IF_UNCHOSEN = 0.05
CROWD = 2000  # among so many names one is always somewhat like; with fewer, they are doubted less
SHORTEST_SOUND = 8  # four sounds; a shorter term is like too many things
SURE, SURE_OF_PLAIN = -0.35, -0.6  # words with a higher log probability were heard well, and stay
SURE_OF_SPELLING = -0.15

# The log odds by which the recognizer must prefer the term to what it wrote, where that was:
NO_EVIDENCE = -math.inf  # no real word, in the term's own letters ("Pydantic")
AS_DESCRIBED = -14.0  # the sound given for it; some evidence, or a project file could put any words in one's mouth
AS_A_NAME = -8.0  # its letters, with capitals ("PG Vector")
ODD_WORDS = -4.0  # no real word ("uvacorn")
SAME_LETTERS = -2.5  # the term's own words ("claim next")
PLAIN_WORDS = 2.0  # other real words ("super base")
FOR_UNLIKENESS = 8.0  # added in proportion as the two sound different
FOR_UNCHOSEN = 1.0  # added for a term from the repository

_ENDING = re.compile(r"(?:e?s|ed|ing|l?ers?|ors?|ions?|ly)$")
_SAID_MARK = re.compile(r"(?i)\b(?:dot|underscore|dash|hyphen)\b|[._](?=\w)")
_PAUSE = re.compile(r"(?<!\b[A-Z])[.,]\s|[!?;:\"“”()。，]")


class Guess(NamedTuple):
    start: int
    end: int
    spelling: str
    likeness: float
    needs: float


class Vocabulary:
    def __init__(self, terms: Sequence[Term], has_word: Callable[[str], bool], real_words: Container[str]) -> None:
        """`has_word` tells the recognizer's everyday words, called plain here."""
        self._real_words = real_words
        self._has_word = cache(has_word)
        self._by_letters: dict[str, Term] = {}
        self._by_sound: dict[str, Term] = {}
        self._spellings = {term.spelling for term in terms}
        for term in self._useful(terms):
            for written in filter(None, (term.spelling, term.sound)):
                self._by_letters.setdefault(_letters(written), term)
                for reading in readings(written):
                    if len(reading) >= SHORTEST_SOUND and (len(written) > 3 or not term.from_repository):
                        self._by_sound.setdefault(reading, term)
        self._crowding = min(sum(term.from_repository for term in terms) / CROWD, 1)
        self._sounds = list(self._by_sound)
        self._like = lru_cache(2000)(self._nearest)  # each partial transcript repeats most of the last

    def guesses(self, text: str, scores: Sequence[float]) -> list[Guess]:
        """The likeliest first. `scores` are the recognizer's log probabilities, by where in the text they start."""
        found = [
            Guess(start, end, term.spelling, likeness, needs)
            for start, end in _spans(text)
            for term, likeness, needs in self._matches(text[start:end], scores[start:end], _opens(text, start))
        ]
        # A longer term goes before the shorter one inside it.
        return sorted(found, key=lambda each: (-each.likeness - len(each.spelling) / 50, each.start - each.end))

    def _matches(self, said: str, scores: Sequence[float], opens: bool) -> Iterator[tuple[Term, float, float]]:
        if said in self._spellings and not self._is_plain(said):
            yield Term(said), 1.0, NO_EVIDENCE  # so that no other term takes its place
            return
        term = self._by_letters.get(_letters(said))
        if term and (needs := self._to_respell(said, term, opens, sum(scores) > SURE_OF_SPELLING)) is not None:
            yield term, 1.0, needs
        is_one_word = len(WORD.findall(said)) == 1
        is_known = all(word.lower() in self._real_words or self._is_plain_word(word) for word in WORD.findall(said))
        # A recognizer that knows a word may doubt how it starts, but not how it goes on.
        is_known |= is_one_word and said[1:].islower() and sum(scores[1:]) > SURE_OF_SPELLING
        if term or sum(scores) > (SURE_OF_PLAIN if is_known else SURE) or (is_one_word and is_known):
            return
        for term, likeness in self._like(said).items():
            if term.from_repository and is_known and not _hints_at(said, term):
                continue  # "night mode" stays: audio cannot tell it from `nitemode`, so the prompt would decide
            doubt = self._crowding * term.from_repository
            least = LEAST_LIKENESS + LIKER_IF_PLAIN * is_known + LIKER_IF_UNCHOSEN * doubt
            if likeness >= least and self._may_replace(said, term):
                needs = SAME_LETTERS if says_shorthand(said, term.spelling) else PLAIN_WORDS
                needs = (needs if is_known else ODD_WORDS) + FOR_UNLIKENESS * (1 - likeness)
                yield term, min(likeness, 0.99), needs + FOR_UNCHOSEN * doubt

    def _to_respell(self, said: str, term: Term, opens: bool, is_sure: bool) -> float | None:
        """What it takes to give words with the right letters the term's case and joints. None if nothing would do."""
        is_named = any(letter.isupper() for letter in re.sub(r"\bI\b", "", said[opens:]))
        if said.lower() == term.spelling.lower():
            if term.from_repository:  # where a file's name is often in capitals for no reason
                is_due = not (opens or term.spelling.istitle() or term.spelling.isupper() or self._is_plain(said))
            else:
                is_due = is_named or not all(self._is_plain_word(word, names=False) for word in words(said))
            return NO_EVIDENCE if is_due else None
        if not self._may_replace(said, term):
            return None
        if _letters(said) != _letters(term.spelling):
            return AS_DESCRIBED
        is_plain = self._is_plain(said)
        if is_plain and len(WORD.findall(said)) == 1:
            return None
        if not is_plain and (is_named or not term.from_repository):
            return NO_EVIDENCE
        is_prose = is_sure or (is_plain and term.from_repository)
        needs = AS_A_NAME if is_named else PLAIN_WORDS if is_prose else SAME_LETTERS
        return needs + FOR_UNCHOSEN * term.from_repository

    def _may_replace(self, said: str, term: Term) -> bool:
        heard, parts = words(said), [part.lower() for part in name_parts(_in_words(term.spelling))]
        letters, unmarked = _letters(term.spelling), words(_SAID_MARK.sub(" ", said))
        if any(_ENDING.sub("", word) == letters != word for word in [*heard, _letters(said)]):
            return False  # its plural, say
        if len(unmarked) > len(parts) and set(parts) <= set(unmarked):
            return False  # its words with others among them, as in "claim the next"
        # "The test files" are not `test_files`, nor is "the policy" `policy.py`.
        is_joined = bool(re.search("[_-]", term.spelling))
        needs_mark = "." in term.spelling or self._is_plain(" ".join(parts)) or (is_joined and self._is_plain(said))
        return not (term.from_repository and needs_mark) or (len(heard) > 1 and bool(_SAID_MARK.search(said)))

    def _nearest(self, said: str) -> dict[Term, float]:
        scorer = Indel.normalized_similarity
        near = process.extract(sound(said), self._sounds, scorer=scorer, score_cutoff=LEAST_LIKENESS, limit=3)
        return {self._by_sound[reading]: likeness for reading, likeness, _ in reversed(near)}

    def _useful(self, terms: Sequence[Term]) -> Iterator[Term]:
        """With the rare words inside longer names, and without the repository's everyday words."""
        yield from (term for term in terms if not (term.from_repository and self._is_plain_word(term.spelling)))
        for term in terms:
            for part in name_parts(term.spelling) if term.from_repository else ():
                if len(part) > 4 and part.isalpha() and not self._is_plain_word(part):
                    yield term._replace(spelling=part)

    def _is_plain(self, said: str) -> bool:
        return all(map(self._is_plain_word, WORD.findall(said)))

    def _is_plain_word(self, word: str, names: bool = True) -> bool:
        lower = word.lower().partition("'")[0]
        stem = _ENDING.sub("", lower)
        stems = [stem, f"{stem}e"] if len(stem) > 3 and stem != lower else []
        return any(map(self._has_word, [lower, *stems, *([word, lower.title()] if names else [])]))


def _hints_at(said: str, term: Term) -> bool:
    return bool(_SAID_MARK.search(said)) or says_shorthand(said, term.spelling)


def _letters(text: str) -> str:
    return "".join(words(_in_words(text))).replace("'", "")


def _in_words(text: str) -> str:
    return text.replace("+", " plus ").replace("#", " sharp ")


def _opens(text: str, start: int) -> bool:
    return text[:start].rstrip()[-1:] in ".!?"


def _spans(text: str) -> Iterator[tuple[int, int]]:
    found = list(WORD.finditer(text))
    for n, first in enumerate(found):
        for last in found[n : n + MOST_WORDS]:
            if _PAUSE.search(text, first.start(), last.end()):
                break
            yield first.start(), last.end()
            if last[0].endswith(("'s", "’s")):
                yield first.start(), last.end() - 2
