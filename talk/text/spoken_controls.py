"""Finds the spoken control that an utterance is. Words that only contain one are an instruction."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from talk.text.control_words import ANSWERS, CLAIM, CONTROL_TAIL, CONTROLS, LEAD_IN, SILENCE, any_of, plain
from talk.text.phonetics import sound
from talk.text.stop_phrases import SENTENCE_START

MOST_CHARACTERS = 120  # of a control, with its lead-in
_OPENERS = tuple(map(plain, (*LEAD_IN, *SILENCE, "no", "yes", "yeah", "so", "now", "and", "right", "alright")))
_LEAD_INS = re.compile(rf"(?:{any_of(_OPENERS)}) ")
_TAILS = re.compile(rf"(?: (?:{any_of(CONTROL_TAIL)}))+$")
_LAST_CLAUSE = re.compile(r"[,;—，] *([^,;—，]+)$")


class SpokenControls:
    """The built-in phrases of the controls, and the user's own."""

    def __init__(self, own_phrases: Iterable[tuple[str, str]] = ()) -> None:
        """`own_phrases` are pairs of a control's name and one more phrase for it."""
        built_in = [(name, phrase) for name, phrases in CONTROLS.items() for phrase in phrases]
        self._by_phrase = {plain(phrase): name for name, phrase in [*built_in, *own_phrases]}
        # A recognizer may spell the same sounds otherwise. A lone word has too many neighbours for that.
        self._by_sound = {sound(phrase): phrase for phrase in self._by_phrase if " " in phrase}

    def find(self, text: str, question: str = "") -> str | None:
        """Returns the name of the control that the whole text is. `question` is one that awaits its answer."""
        phrase = self._phrase(text)
        if not phrase:
            return None
        name = self._by_phrase[phrase]
        is_answer = bool(question) and (phrase in ANSWERS or f" {phrase} " in f" {plain(question)} ")
        return None if is_answer and name != CLAIM else name

    def may_become_one(self, text: str) -> bool:
        """Returns whether a control could begin with these words, of which the last may be cut off."""
        whole_words, _, _ = plain(text[:MOST_CHARACTERS]).rpartition(" ")
        starts = list(_without_lead_ins(f"{whole_words} ".lstrip()))
        return any(f"{phrase} ".startswith(start) for phrase in (*self._by_phrase, *_OPENERS) for start in starts)

    def without_scratched(self, text: str) -> str:
        """Returns the text without each sentence that "scratch that" follows, and without those words.

        Where no sentence comes before them they stay, since they are about an earlier turn.
        """
        kept: list[str] = []
        has_scratched = False
        for sentence in SENTENCE_START.split(text):
            last_clause = _LAST_CLAUSE.search(sentence)
            if self.find(sentence) == "scratch":
                if not kept:
                    return text
                kept.pop()
                has_scratched = True
            elif last_clause and self.find(last_clause[1]) == "scratch":
                has_scratched = True
            else:
                kept.append(sentence)
        return " ".join(kept) if has_scratched else text

    def _phrase(self, text: str) -> str | None:
        if len(text) > MOST_CHARACTERS:
            return None
        for said in _without_lead_ins(plain(text)):
            for bare in (said, _TAILS.sub("", said)):
                if bare in self._by_phrase:
                    return bare
                if phrase := self._by_sound.get(sound(bare)):
                    return phrase
        return None


@lru_cache(maxsize=8)
def spoken_controls(own_phrases: tuple[tuple[str, str], ...]) -> SpokenControls:
    """Returns the controls with those phrases. Every live transcript asks, so the table is built only once."""
    return SpokenControls(own_phrases)


def _without_lead_ins(said: str) -> Iterator[str]:
    """Yields the words, and then what is left as each lead-in is taken off. "Stop" may be one, or begin a phrase."""
    yield said
    while lead_in := _LEAD_INS.match(said):
        said = said[lead_in.end() :]
        yield said
