"""What the user asked to have remembered: a text file with one fact to a line, read anew for each turn."""

import re
import unicodedata
from collections.abc import Callable, Sequence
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
_SINGLE = re.compile(
    r"\bfavorite\b|\b(name|nickname|age|birthday|address|email|number|code|password|city|job|zone|language|size)$"
)
_FILLER = frozenset(
    words(
        "a about all am an and anything are at called do does everything fact facts for have i i'm in is it know me my "
        "of on our said say that the thing things this to told was we what when where which who you your"
    )
)


class Facts:
    def __init__(self, path: Path) -> None:
        self.path = path

    def all(self) -> list[str]:
        return self._checked(self._lines(), f"Take some out of {self.path}.")

    def listed(self) -> list[str]:
        """However many there are, so that too many can still be forgotten."""
        return _facts(self._lines())

    def remember(self, *facts: str) -> None:
        """A new value takes the place of the old."""
        lines = self._lines()
        for fact in facts:
            fact = _tidy(fact).lstrip("# ")
            lines = [line for line in lines if not (_is_fact(line) and _replaces(fact, line))] + [fact]
        self._checked(lines, "Have some forgotten first, or put the text in a file for --knowledge.")
        self._write(lines)

    def about(self, topic: str) -> list[str]:
        """The facts on just that subject, or else all that have each of its telling words."""
        wanted = _telling(topic)
        found = [fact for fact in _facts(self._lines()) if wanted and wanted <= _telling(fact)]
        return [fact for fact in found if _telling(_subject(fact)) == wanted] or found

    def forget(self, facts: Sequence[str] | None = None) -> None:
        """Those, or all. The user's comments stay."""
        unwanted = _facts(self._lines()) if facts is None else facts
        self._write([line for line in self._lines() if _tidy(line) not in unwanted])

    def checkpoint(self) -> Callable[[], None]:
        lines = self._lines()
        return lambda: None if self._lines() == lines else self._write(lines)

    def _lines(self) -> list[str]:
        if not self.path.exists():
            return [HEADING]
        return read_text(self.path, MOST_FILE_BYTES).rstrip("\n").split("\n")

    def _checked(self, lines: list[str], remedy: str) -> list[str]:
        facts = _facts(lines)
        if sum(map(len, facts)) > MOST_CHARACTERS:
            raise TalkError(f"the facts come to more than {MOST_CHARACTERS:,} characters", remedy)
        return facts

    def _write(self, lines: list[str]) -> None:
        write_private(self.path, "".join(f"{line}\n" for line in lines))


def gives_away(text: str, fact: str) -> bool:
    """Whether the text has most of the fact's value: "Rex", for "my dog is called Rex"."""
    value = _telling(fact) - _telling(_subject(fact)) or _telling(fact)
    found = value & _telling(text)
    return bool(found) and 2 * len(found) >= len(value)


def _tidy(line: str) -> str:
    return " ".join(printable(unicodedata.normalize("NFC", line)).split())


def _is_fact(line: str) -> bool:
    return bool(words(line)) and not _tidy(line).startswith("#")


def _facts(lines: list[str]) -> list[str]:
    return [_tidy(line) for line in lines if _is_fact(line)]


def _plain(text: str) -> str:
    """A recognizer may write "favourite colour" one day and "favorite color" the next."""
    return re.sub(r"(?<=\w\w\w)our", "or", " ".join(words(text)))


def _subject(fact: str) -> str:
    if named := _NAMED.match(fact):
        return _plain(named[1]).removeprefix("my ")
    stated = _STATED.match(_plain(fact))
    return stated[1] if stated else ""


def _replaces(new: str, old: str) -> bool:
    subject = _subject(new)
    single = _NAMED.match(new) or _NAMED.match(old) or _SINGLE.search(subject)
    return words(new) == words(old) or bool(subject and single and subject == _subject(old))


def _telling(text: str) -> set[str]:
    return {re.sub(r"(?<=\w\w\w)('s|s|ing|ed|es|e)$", "", word) for word in _plain(text).split() if word not in _FILLER}
