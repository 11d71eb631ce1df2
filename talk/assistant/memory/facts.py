"""What the user asked to have remembered: a text file with one fact to a line, read anew for each turn."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from talk.assistant.memory.storage import write_private
from talk.errors import TalkError
from talk.fs import read_text
from talk.notices import printable
from talk.text.words import words

MOST_CHARACTERS = 4000  # all of them go into every prompt
MOST_FILE_BYTES = 1_000_000
HEADING = "# What `talk loop` remembers: one fact to a line, as a sentence or as `name = value`."

_NAMED = re.compile(r"([^=]+)=")
_STATED = re.compile(r"(?:my|our|the) (.+?) (?:is|are) ")
# Things of which there is one at a time. "My sister is a doctor" must not replace "my sister is called Ann".
_SINGLE_VALUED = re.compile(
    r"\bfavorite\b|\b(name|nickname|age|birthday|address|email|number|code|password|city|job|zone|language|size)$"
)
_WORD_ENDING = re.compile(r"(?<=\w\w\w)('s|s|ing|ed|es|e)$")
_FILLER = frozenset(
    words(
        "a about all am an and anything are at called do does everything fact facts for have i i'm in is it know me my "
        "of on our said say that the thing things this to told was we what when where which who you your"
    )
)


class Facts:
    """The user's facts file. The user may edit it at any time, so nothing is cached."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def all(self) -> list[str]:
        """Returns the facts for a prompt, and raises if they are too long for one."""
        return self._checked_facts(self.lines(), f"Take some out of {self.path}.")

    def listed(self) -> list[str]:
        """Returns the facts however long they are, so that too many can still be forgotten."""
        return _facts(self.lines())

    def remember(self, *facts: str) -> None:
        """Adds the facts. A new value takes the place of the old."""
        lines = self.lines()
        for fact in facts:
            fact = _tidy(fact).lstrip("# ")
            lines = [line for line in lines if not (_is_fact(line) and _replaces(fact, line))]
            lines.append(fact)
        self._checked_facts(lines, "Have some forgotten first, or put the text in a file for --knowledge.")
        self.write(lines)

    def about(self, topic: str) -> list[str]:
        """Returns the facts whose subject is just that topic, or else all that have each of its keywords."""
        wanted = _keywords(topic)
        found = [fact for fact in _facts(self.lines()) if wanted and wanted <= _keywords(fact)]
        on_subject = [fact for fact in found if _keywords(_subject(fact)) == wanted]
        return on_subject or found

    def forget(self, facts: Sequence[str] | None = None) -> None:
        """Removes those facts, or with None all of them. The user's comments stay."""
        unwanted = _facts(self.lines()) if facts is None else facts
        self.write([line for line in self.lines() if _tidy(line) not in unwanted])

    def lines(self) -> list[str]:
        """Returns the file's lines, comments included."""
        if not self.path.exists():
            return [HEADING]
        return read_text(self.path, MOST_FILE_BYTES).rstrip("\n").split("\n")

    def write(self, lines: list[str]) -> None:
        write_private(self.path, "".join(f"{line}\n" for line in lines))

    def _checked_facts(self, lines: list[str], remedy: str) -> list[str]:
        facts = _facts(lines)
        if sum(map(len, facts)) > MOST_CHARACTERS:
            raise TalkError(f"the facts come to more than {MOST_CHARACTERS:,} characters", remedy)
        return facts


def gives_away(text: str, fact: str) -> bool:
    """Returns whether the text has most of the fact's value: "Rex", for "my dog is called Rex"."""
    value = _keywords(fact) - _keywords(_subject(fact))
    if not value:
        value = _keywords(fact)
    found = value & _keywords(text)
    return bool(found) and 2 * len(found) >= len(value)


def _tidy(line: str) -> str:
    return " ".join(printable(unicodedata.normalize("NFC", line)).split())


def _is_fact(line: str) -> bool:
    return bool(words(line)) and not _tidy(line).startswith("#")


def _facts(lines: list[str]) -> list[str]:
    return [_tidy(line) for line in lines if _is_fact(line)]


def _normalized(text: str) -> str:
    """Returns the words in one spelling, as a recognizer may write "colour" one day and "color" the next."""
    return re.sub(r"(?<=\w\w\w)our", "or", " ".join(words(text)))


def _subject(fact: str) -> str:
    """Returns what the fact is about, such as "name" for "My name is Ann" or "name = Ann". It may be empty."""
    if named := _NAMED.match(fact):
        return _normalized(named[1]).removeprefix("my ")
    stated = _STATED.match(_normalized(fact))
    return stated[1] if stated else ""


def _replaces(new: str, old: str) -> bool:
    """Returns whether the new fact repeats the old one, or gives another value to something that has only one."""
    if words(new) == words(old):
        return True
    subject = _subject(new)
    if not subject or subject != _subject(old):
        return False
    return bool(_NAMED.match(new) or _NAMED.match(old) or _SINGLE_VALUED.search(subject))


def _keywords(text: str) -> set[str]:
    """Returns the stems of the text's words, without those that say nothing about its topic."""
    return {_WORD_ENDING.sub("", word) for word in _normalized(text).split() if word not in _FILLER}
