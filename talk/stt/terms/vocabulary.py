"""Finds the places where a transcript may have missed a term, and says how much evidence each would need."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from talk.stt.terms.guess import NO_EVIDENCE, Guess
from talk.stt.terms.spans import spans
from talk.stt.terms.term import Term
from talk.text.names import name_parts
from talk.text.phonetics import readings, says_shorthand, sound
from talk.text.words import WORD, words

MOST_CANDIDATES = 3  # terms that are weighed for one span
CACHED_SPANS = 2000
SHORTEST_SOUND = 8  # four sounds; a shorter term is like too many things
SHORTEST_REPOSITORY_NAME = 4  # in characters, for it to be matched by sound
SHORTEST_NAME_PART = 5  # in letters, for a part of a repository's name to be a term itself
SHORTEST_STEM = 4  # in letters

# How alike a span and a term must sound, from 0 to 1.
LEAST_LIKENESS = 0.7
EXTRA_LIKENESS_FOR_REAL_WORDS = 0.1
EXTRA_LIKENESS_FOR_REPOSITORY = 0.05
MOST_LIKENESS_BY_SOUND = 0.99  # so that a match by letters, at 1, goes first
CHARACTERS_PER_LIKENESS = 50  # in ranking, so many characters of a term's length count as a likeness of 1
MANY_NAMES = 2000  # among so many names one is always somewhat like; with fewer, they are doubted less

# Words with a higher log probability than these were heard well, and stay.
SURE = -0.35
SURE_OF_REAL_WORDS = -0.6
SURE_OF_SPELLING = -0.15

# The log odds by which the recognizer must prefer the term to what it wrote. It needs none where that was no real
# word in the term's own letters ("Pydantic"), or a file's whole name. Otherwise, where it was:
AS_DESCRIBED = -14.0  # the sound given for it; some evidence, or a project file could put any words in one's mouth
AS_A_NAME = -8.0  # its letters, with capitals ("PG Vector")
ODD_WORDS = -4.0  # no real word ("uvacorn")
SAME_LETTERS = -2.5  # the term's own words ("claim next")
PLAIN_WORDS = 2.0  # other real words ("super base")
FOR_UNLIKENESS = 8.0  # added in proportion as the two sound different
FOR_REPOSITORY = 1.0  # added for a term from the repository, which nobody chose

_ENDING = re.compile(r"(?:e?s|ed|ing|l?ers?|ors?|ions?|ly)$")
_SPOKEN_PUNCTUATION = re.compile(r"(?i)\b(?:dot|underscore|dash|hyphen)\b|[._](?=\w)")
_SPOKEN_DOT = re.compile(r"(?i)\bdot\b|\w\.\w")


class _Match(NamedTuple):
    spelling: str
    likeness: float
    needed_odds: float
    sound: str = ""


class Vocabulary:
    """A set of terms, indexed by their letters and by their sound.

    A *plain* word is an everyday one, which the recognizer has in its own vocabulary. A *real* word may be rare.
    """

    def __init__(self, terms: Sequence[Term], has_word: Callable[[str], bool], real_words: Container[str]) -> None:
        """`has_word` tells the plain words."""
        self._real_words = real_words
        self._has_word = cache(has_word)
        self._by_letters: dict[str, Term] = {}
        self._by_sound: dict[str, Term] = {}
        self._spellings = {term.spelling for term in terms}
        self._listed = {term.spelling for term in terms if not term.from_repository}
        for term in self._useful_terms(terms):
            self._index(term, term.spelling)
            if "." in term.spelling:
                self._by_letters.setdefault(_letters(_with_spoken_dots(term.spelling)), term)
            if term.sound:
                self._index(term, term.sound)
        repository_names = sum(term.from_repository for term in terms)
        self._repository_doubt = min(repository_names / MANY_NAMES, 1)
        self._sounds = list(self._by_sound)
        # Each partial transcript repeats most of the last.
        self._similar_terms = lru_cache(CACHED_SPANS)(self._find_similar_terms)

    def _useful_terms(self, terms: Sequence[Term]) -> Iterator[Term]:
        """Yields the terms but for the repository's plain words, then the rare words inside the repository's names."""
        for term in terms:
            if not (term.from_repository and self._is_plain_word(term.spelling)):
                yield term
        for term in terms:
            if not term.from_repository:
                continue
            for part in name_parts(term.spelling):
                if len(part) >= SHORTEST_NAME_PART and part.isalpha() and not self._is_plain_word(part):
                    yield term._replace(spelling=part)

    def _index(self, term: Term, written: str) -> None:
        """Lists the term under the letters and the sounds of one way to write it. An earlier term keeps its place."""
        self._by_letters.setdefault(_letters(written), term)
        if term.from_repository and len(written) < SHORTEST_REPOSITORY_NAME:
            return
        for reading in readings(written):
            if len(reading) >= SHORTEST_SOUND:
                self._by_sound.setdefault(reading, term)

    def guesses(self, text: str, scores: Sequence[float]) -> list[Guess]:
        """Returns the places where the text may have missed a term, the likeliest first.

        `scores` are the recognizer's log probabilities, by where in the text they start.
        """
        found = []
        for start, end, *_ in spans(text):
            said = text[start:end]
            # A comma shows that the words are apart, except in a file's name, where recognizers put one at random.
            has_comma = ", " in said
            if has_comma and not _SPOKEN_DOT.search(said):
                continue
            for match in self._matches(said, scores[start:end], _starts_sentence(text, start)):
                if "." in match.spelling or not has_comma:
                    found.append((match.likeness, Guess(start, end, match.spelling, match.needed_odds, match.sound)))
        return [guess for _, guess in sorted(found, key=lambda pair: _rank(*pair))]

    def _matches(self, said: str, scores: Sequence[float], starts_sentence: bool) -> Iterator[_Match]:
        """Yields the terms that one span may stand for: the one with its letters, or else those that sound like it."""
        if said in self._spellings and not self._is_plain(said):
            yield _Match(said, 1.0, NO_EVIDENCE)  # so that no other term takes its place
            return
        if said in self._listed:
            yield _Match(said, 0.0, NO_EVIDENCE)  # any other of these terms may, but not the lexicon's
        term = self._by_letters.get(_letters(said))
        if term is None:
            yield from self._matches_by_sound(said, scores)
        elif said.lower() == term.spelling.lower():
            if self._should_take_case(said, term, starts_sentence):
                yield _Match(term.spelling, 1.0, NO_EVIDENCE)
        else:
            needed_odds = self._odds_to_respell(said, term, starts_sentence, is_sure=sum(scores) > SURE_OF_SPELLING)
            if needed_odds is not None:
                yield _Match(term.spelling, 1.0, needed_odds, term.sound)

    def _matches_by_sound(self, said: str, scores: Sequence[float]) -> Iterator[_Match]:
        """Yields the terms that sound like the span, unless the recognizer heard it well or it is one real word."""
        said_words = WORD.findall(said)
        is_real = all(word.lower() in self._real_words or self._is_plain_word(word) for word in said_words)
        if len(said_words) == 1:
            # A recognizer that knows a word may doubt how it starts, but not how it goes on.
            is_known = said[1:].islower() and sum(scores[1:]) > SURE_OF_SPELLING
            if is_real or is_known:
                return
        if sum(scores) > (SURE_OF_REAL_WORDS if is_real else SURE):
            return
        least_likeness = LEAST_LIKENESS
        if is_real:
            least_likeness += EXTRA_LIKENESS_FOR_REAL_WORDS
        for term, likeness in self._similar_terms(said).items():
            if term.from_repository and is_real and not _hints_at(said, term):
                continue  # "night mode" stays: audio cannot tell it from `nitemode`, so the prompt would decide
            doubt = self._repository_doubt if term.from_repository else 0
            is_alike = likeness >= least_likeness + EXTRA_LIKENESS_FOR_REPOSITORY * doubt
            if is_alike and self._may_replace(said, term):
                needed_odds = (
                    _odds_by_sound(said, term, is_real) + FOR_UNLIKENESS * (1 - likeness) + FOR_REPOSITORY * doubt
                )
                spoken = _with_spoken_dots(term.spelling) if "." in term.spelling else term.sound
                yield _Match(term.spelling, min(likeness, MOST_LIKENESS_BY_SOUND), needed_odds, spoken)

    def _should_take_case(self, said: str, term: Term, starts_sentence: bool) -> bool:
        """Tells whether a span that differs from the term only in case should be written as the term is."""
        if term.from_repository:  # where a file's name is often in capitals for no reason
            is_capitalized = term.spelling.istitle() or term.spelling.isupper()
            return not (starts_sentence or is_capitalized or self._is_plain(said))
        if _is_written_as_name(said, starts_sentence):
            return True
        return not all(self._is_plain_word(word, count_names=False) for word in words(said))

    def _odds_to_respell(self, said: str, term: Term, starts_sentence: bool, is_sure: bool) -> float | None:
        """Returns the log odds needed to give a span with the right letters the term's case and punctuation.

        Returns None if no evidence would do.
        """
        if not self._may_replace(said, term):
            return None
        is_whole_name = _letters(said) in (_letters(term.spelling), _letters(_with_spoken_dots(term.spelling)))
        if "." in term.spelling and _SPOKEN_DOT.search(said) and is_whole_name:
            return NO_EVIDENCE
        if _letters(said) != _letters(term.spelling):
            return AS_DESCRIBED
        is_plain = self._is_plain(said)
        if is_plain and len(WORD.findall(said)) == 1:
            return None
        is_name = _is_written_as_name(said, starts_sentence)
        if not is_plain and (is_name or not term.from_repository):
            return NO_EVIDENCE
        if is_name:
            needed_odds = AS_A_NAME
        elif is_sure or (is_plain and term.from_repository):  # it reads as ordinary prose
            needed_odds = PLAIN_WORDS
        else:
            needed_odds = SAME_LETTERS
        if term.from_repository:
            needed_odds += FOR_REPOSITORY
        return needed_odds

    def _may_replace(self, said: str, term: Term) -> bool:
        """Tells whether the term could take the span's place without changing what the speaker meant."""
        said_words = words(said)
        letters = _letters(term.spelling)
        if any(word != letters and _ENDING.sub("", word) == letters for word in [*said_words, _letters(said)]):
            return False  # its plural, say
        parts = [part.lower() for part in name_parts(_symbols_as_words(term.spelling))]
        bare_words = words(_SPOKEN_PUNCTUATION.sub(" ", said))
        if len(bare_words) > len(parts) and set(parts) <= set(bare_words):
            return False  # its words with others among them, as in "claim the next"
        if term.from_repository and self._needs_spoken_punctuation(said, term, parts):
            return len(said_words) > 1 and bool(_SPOKEN_PUNCTUATION.search(said))
        return True

    def _needs_spoken_punctuation(self, said: str, term: Term, parts: list[str]) -> bool:
        """Tells whether only a spoken "dot" or its like would show that the term is meant.

        "The test files" are not `test_files`, nor is "the policy" `policy.py`.
        """
        if "." in term.spelling or self._is_plain(" ".join(parts)):
            return True
        is_joined = "_" in term.spelling or "-" in term.spelling
        return is_joined and self._is_plain(said)

    def _find_similar_terms(self, said: str) -> dict[Term, float]:
        """Returns the few terms that sound most like the span, each with the likeness of its best reading."""
        nearest = process.extract(
            sound(said),
            self._sounds,
            scorer=Indel.normalized_similarity,
            score_cutoff=LEAST_LIKENESS,
            limit=MOST_CANDIDATES,
        )
        return {self._by_sound[reading]: likeness for reading, likeness, _ in reversed(nearest)}

    def _is_plain(self, said: str) -> bool:
        return all(map(self._is_plain_word, WORD.findall(said)))

    def _is_plain_word(self, word: str, count_names: bool = True) -> bool:
        """Tells whether the recognizer has the word or its stem. With `count_names`, a capitalized form counts too."""
        lower = word.lower().partition("'")[0]
        forms = [lower]
        stem = _ENDING.sub("", lower)
        if len(stem) >= SHORTEST_STEM and stem != lower:
            forms += [stem, f"{stem}e"]
        if count_names:
            forms += [word, lower.title()]
        return any(map(self._has_word, forms))


def _rank(likeness: float, guess: Guess) -> tuple[float, int]:
    """Sorts the most alike first. A longer term goes before the shorter one inside it, and then the longer span."""
    merit = likeness + len(guess.spelling) / CHARACTERS_PER_LIKENESS
    return -merit, guess.start - guess.end


def _odds_by_sound(said: str, term: Term, is_real: bool) -> float:
    """Returns the log odds needed to replace a span that sounds exactly like the term."""
    if not is_real:
        return ODD_WORDS
    if says_shorthand(said, term.spelling):
        return SAME_LETTERS
    return PLAIN_WORDS


def _hints_at(said: str, term: Term) -> bool:
    """Tells whether the span shows that a name in code is meant, by spoken punctuation or by saying its shorthand."""
    return bool(_SPOKEN_PUNCTUATION.search(said)) or says_shorthand(said, term.spelling)


def _is_written_as_name(said: str, starts_sentence: bool) -> bool:
    """Tells whether the span has a capital other than that of "I" or of a sentence's first letter."""
    rest = said[1:] if starts_sentence else said
    return any(letter.isupper() for letter in re.sub(r"\bI\b", "", rest))


def _letters(text: str) -> str:
    """Returns the text in lower case, without spaces or punctuation."""
    return "".join(words(_symbols_as_words(text))).replace("'", "")


def _symbols_as_words(text: str) -> str:
    return text.replace("+", " plus ").replace("#", " sharp ")


def _with_spoken_dots(name: str) -> str:
    return name.replace(".", " dot ").strip()


def _starts_sentence(text: str, start: int) -> bool:
    before = text[:start].rstrip()
    return not before or before[-1] in ".!?"
