"""Finds the places where an English transcript may have missed a term of the lexicon."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from talk.stt.terms import plausibility
from talk.stt.terms.dictionary import SMALL_WORD_COUNT
from talk.stt.terms.entries import letters_of
from talk.stt.terms.guess import NO_EVIDENCE, Guess
from talk.stt.terms.lexicon import Lexicon, Reading, Word, forms_of
from talk.stt.terms.plausibility import SpanClues, TermClues
from talk.stt.terms.spans import Span, spans
from talk.text.names import name_parts

LEAST_LIKENESS = 0.68
MOST_WORDS_BY_SOUND = 4  # besides single letters
ALL_WORDS = 1.6e9  # the sum of the English dictionary's counts
LEAST_COUNT = 50  # the lowest count in that dictionary, which an unknown word gets too
LEAST_DOUBT = 0.02  # as a log probability: no recognizer is surer than this

# The log odds of a guess, from the text alone.
LEAST_ODDS = -2.5  # for the audio to be asked, which takes time
RULE_ODDS = 0.5  # the rank of a certain guess, so that only a likely guess is tried before it
CERTAIN_ODDS = 2.0  # with which the audio need not be asked
EVIDENCE_PER_ODDS = 2.5  # how much of the recognizer's log odds it takes to make up for one of these

SHORTEST_NOUN = 6  # in letters, for a term that is matched by sound to be put in the plural
_HISSING_ENDS = ("s", "x", "ce", "se", "ze", "sh", "ch", "y")
_DOT_IN_NAME = re.compile(r"[a-z]\.\w")
_TITLE = re.compile(r"[A-Z][a-z]{1,2}\.? [A-Z][a-z]")
_PLURAL_END = re.compile(r"[a-z]{2}[^su'’]s$")


class Candidate(NamedTuple):
    """A term that a span may stand for, with what speaks for and against that."""

    span: Span
    reading: Reading
    span_clues: SpanClues
    term_clues: TermClues


class LexiconSearch:
    """The search of one transcript."""

    def __init__(self, lexicon: Lexicon, text: str, scores: Sequence[float], mentioned: Container[str]) -> None:
        """`scores` are as in a `Decoding`. `mentioned` has the words of the agent's last reply, in lower case."""
        self._lexicon = lexicon
        self._text = text
        self._scores = scores
        self._mentioned = mentioned
        self.certain: list[Guess] = []
        self.candidates: list[Candidate] = []
        spoken = (span for span in spans(text) if not _is_part_of_name(text, span))
        unsettled = [span for span in spoken if not self._settle_by_letters(span)]
        self.candidates += self._candidates_by_sound(unsettled)

    def guesses(self) -> list[Guess]:
        """Returns the guesses, the likeliest first."""
        ranked = [(RULE_ODDS, guess) for guess in self.certain]
        for span, (entry, sound, _), span_clues, term_clues in self.candidates:
            odds = plausibility.span_odds(span_clues) + plausibility.term_odds(term_clues)
            if entry.spelling.lower() in self._mentioned and not term_clues.is_common_word:
                odds += plausibility.ODDS_FOR_MENTION
            if odds >= LEAST_ODDS:
                needed_odds = NO_EVIDENCE if odds >= CERTAIN_ODDS else -odds * EVIDENCE_PER_ODDS
                ranked.append((odds, Guess(span.start, span.end, entry.spelling, needed_odds, sound)))
        ranked.sort(key=lambda pair: (-pair[0], pair[1].start - pair[1].end))
        return [guess for _, guess in ranked]

    def _settle_by_letters(self, span: Span) -> bool:
        """Deals with a span whose letters are those of a term or of a rule. Returns False for any other."""
        lexicon = self._lexicon
        said = self._text[span.start : span.end]
        words = self._words(span)
        letters = "".join([word.letters for word in words])
        if entry := lexicon.by_spelling.get(said.lower()):
            if self._should_take_case(span, entry.spelling):
                self.certain.append(Guess(span.start, span.end, entry.spelling))
        elif letters in lexicon.homophones and len(letters) > len(words):  # "L S O F" is not "ls of"
            spelling = lexicon.homophones.term_for(letters, span, self._is_code_talk(span), self._mentioned)
            if spelling and "," not in said:
                self.certain.append(Guess(span.start, span.end, spelling))
        elif reading := lexicon.by_letters.get(letters) or self._plural(letters, words):
            self.candidates += self._candidate(span, self._span_clues(span), reading, likeness=1)
        else:
            return len(words) == 1 and bool(words[0].term)  # "rebases", say
        return True

    def _should_take_case(self, span: Span, spelling: str) -> bool:
        """Tells whether a span that differs from the term at most in case should be written as the term is."""
        if _TITLE.match(self._text, span.start):  # "Mr. Hale" is no merge request
            return False
        words = self._words(span)
        is_real = all(word.is_real for word in words)
        if spelling.islower():  # capitals may be right for the first word, or for a short one such as "UV"
            return not is_real and span.first > 0 and len(spelling) > 2
        is_rare = not any(self._lexicon.is_common_word(word.letters) for word in words)
        return not is_real or (is_rare and self._is_code_talk(span))  # as "docker" is

    def _plural(self, letters: str, words: list[Word]) -> Reading | None:
        """Returns the plural of the term with these letters: "Dockerfiles" for "docker files"."""
        is_plural = len(words) > 1 and len(words[-1].letters) > 3 and letters.endswith("s")
        singular = self._lexicon.by_letters.get(letters[:-1]) if is_plural else None
        if not singular or letters[:-1] in self._lexicon.homophones or not singular.entry.spelling.isalpha():
            return None
        return _in_plural(singular)

    def _candidates_by_sound(self, unsettled: list[Span]) -> Iterator[Candidate]:
        """Yields the terms that sound enough like each span. The less in doubt it is, the more alike they must be."""
        asked: list[tuple[Span, SpanClues]] = []
        sounds = []
        least_likenesses = []
        for span in unsettled:
            if not self._may_be_misheard(span):
                continue
            clues = self._span_clues(span)
            least_likeness = plausibility.least_likeness(plausibility.span_odds(clues), LEAST_ODDS)
            if least_likeness > 1:  # no term could sound like enough
                continue
            ways = zip(*(word.sounds for word in self._words(span)), strict=True)
            for sound in dict.fromkeys(map("".join, ways)):
                asked.append((span, clues))
                sounds.append(sound)
                least_likenesses.append(max(least_likeness, LEAST_LIKENESS))

        found = sorted(self._lexicon.sounding_like(sounds, least_likenesses), key=lambda match: -match[-1])
        seen = set()
        for index, reading, likeness in found:
            span, clues = asked[index]
            pair = (span.start, span.end, reading.entry.spelling)
            if pair not in seen and self._may_replace(span, reading.entry.spelling):
                is_plural = _may_be_plural(span, reading)
                yield from self._candidate(span, clues, _in_plural(reading) if is_plural else reading, likeness)
            seen.add(pair)

    def _may_be_misheard(self, span: Span) -> bool:
        """Tells whether the span is worth comparing by sound. One letter is not, nor a name such as `commitHash`."""
        if len(span.words) > 1:
            return sum(len(word) > 1 for word in span.words) <= MOST_WORDS_BY_SOUND
        parts = name_parts(span.words[0])
        is_identifier = len(parts) > 1 and all(self._lexicon.word(part).is_real for part in parts)
        return len(span.words[0]) > 1 and not is_identifier

    def _may_replace(self, span: Span, spelling: str) -> bool:
        """Tells whether a term that only sounds like the span could take its place with nothing lost."""
        letters = letters_of(spelling)
        words = self._words(span)
        for word in words:
            if letters in forms_of(word.letters) or (word.is_real and word.letters in forms_of(letters)):
                return False  # the term is there already, or it is the same word with another ending
            if word.term and word.is_about_code and letters_of(word.term) not in letters:
                return False  # another term would be lost
        heard = [word.letters for word in words]
        if letters in (*forms_of("".join(heard)), "".join(heard[1:]), "".join(heard[:-1])):
            return False  # it would swallow an ending or a word
        # Only a rule may take the "get" of "get pushed" for that of `git push`.
        first_word, _, rest = spelling.partition(" ")
        return not (rest and self._lexicon.homophones.has_rule(words[0].letters, first_word))

    def _candidate(self, span: Span, clues: SpanClues, reading: Reading, likeness: float) -> Iterator[Candidate]:
        """Yields the candidate, unless the span is too ordinary for its letters to tell anything."""
        words = self._words(span)
        heard = "".join([word.letters for word in words])
        spelling = reading.entry.spelling
        letters = letters_of(spelling)
        long_words = [word for word in words if len(word.letters) > 1]
        are_all_small = long_words and all(word.frequency > SMALL_WORD_COUNT for word in long_words)
        is_as_described = reading.sound and heard == reading.letters
        if (are_all_small and not is_as_described) or (heard == letters and clues.is_one_real_word):  # "to X", `tox`
            return
        written = reading.letters
        starts_small = words[0].frequency > SMALL_WORD_COUNT and not written.startswith(words[0].letters)
        ends_small = words[-1].frequency > SMALL_WORD_COUNT and not written.endswith(words[-1].letters)
        term_clues = TermClues(
            unlikeness=1 - likeness,
            shared_letters=max(Indel.normalized_similarity(heard, each) for each in (letters, written)),
            has_same_letters=heard in (letters, written),
            length=math.log(len(written)),
            is_everyday=reading.entry.is_everyday,
            is_common_word=all(map(self._lexicon.is_common_word, spelling.split())),
            takes_in_small_word=starts_small or ends_small,
        )
        yield Candidate(span, reading, clues, term_clues)

    def _span_clues(self, span: Span) -> SpanClues:
        words = self._words(span)
        highest_count = max([word.frequency for word in words])
        is_outside_code_talk = not self._is_code_talk(span)
        return SpanClues(
            doubt=math.log(LEAST_DOUBT - sum(self._scores[span.start : span.end])),
            rarity=math.log(ALL_WORDS / max(highest_count, LEAST_COUNT)),
            extra_words=sum([len(word.letters) > 1 for word in words[1:]]),
            is_one_real_word=len(words) == 1 and words[0].is_real,
            is_outside_code_talk=is_outside_code_talk,
            reads_as_prose=is_outside_code_talk and all(word.is_real for word in words),
            follows_article=span.follows_article,
        )

    def _is_code_talk(self, span: Span) -> bool:
        """Tells whether any word near the span is about programming."""
        describe = self._lexicon.word
        return any(describe(word).is_about_code for word in span.words_before + span.words_after)

    def _words(self, span: Span) -> list[Word]:
        return list(map(self._lexicon.word, span.words))


def _is_part_of_name(text: str, span: Span) -> bool:
    """Tells whether the span touches a name or a path that is written as one, or is a part of a spelled-out word."""
    surroundings = text[max(span.start - 1, 0) : span.end + 1]
    if "_" in surroundings or "/" in surroundings or _DOT_IN_NAME.match(text, max(span.start - 2, 0)):
        return True
    neighbours = (*span.words_before[-1:], *span.words_after[:1])
    is_spelled_out = all(len(word) == 1 for word in span.words)
    return is_spelled_out and any(len(word) == 1 and word not in "ai" for word in neighbours)


def _may_be_plural(span: Span, reading: Reading) -> bool:
    """Tells whether the span ends in an "s" that the term, an ordinary noun, does not account for."""
    spelling = reading.entry.spelling
    is_noun = spelling.isalpha() and spelling.islower() and len(spelling) >= SHORTEST_NOUN
    return is_noun and not spelling.endswith(_HISSING_ENDS) and bool(_PLURAL_END.search(span.words[-1]))


def _in_plural(reading: Reading) -> Reading:
    entry = reading.entry._replace(spelling=f"{reading.entry.spelling}s")
    return Reading(entry, "", f"{reading.letters}s")
