"""The names in the agent's last reply, which the user may well say next."""

import re
from collections.abc import Iterator
from itertools import islice

from talk.stt.terms.dictionary import SMALL_WORD_COUNT, Dictionary
from talk.stt.terms.term import Term
from talk.text.language_detection import language_of
from talk.text.names import name_parts

MOST_CHARACTERS = 3000  # that are read at each end of a long reply
MOST_NAMES = 40

_ADDRESS = re.compile(r"\b[a-z]{2,5}://\S+")
_NAME = re.compile(r"(?<![\w.-])-{0,2}([^\W\d_][\w.-]{1,38}[^\W_])(?![\w'’])")
_CODE_STYLE = re.compile(r"_|[a-z][A-Z]|\w\w\.[a-z]")
_HASH_OR_DATE = re.compile(r"\d{4}|\d[a-z]+\d")


def excerpt(reply: str) -> str:
    """Returns the start and the end of the reply, without its blocks of code and its addresses."""
    prose = "\n".join(reply.split("```")[::2])
    if len(prose) > 2 * MOST_CHARACTERS:
        prose = f"{prose[:MOST_CHARACTERS]}\n{prose[-MOST_CHARACTERS:]}"
    return _ADDRESS.sub(" ", prose)


def reply_terms(prose: str, dictionary: Dictionary, language: str) -> list[Term]:
    """Returns the names in an excerpt as terms, the last first. The dictionary is that of the `language`."""
    knows_its_words = language_of(prose) in (language, "") and not dictionary.is_empty
    names = dict.fromkeys(reversed(list(_names(prose, knows_its_words))))
    unknown = (name for name in names if not dictionary.count(name.lower()))
    terms = []
    for name in islice(unknown, MOST_NAMES):
        # These read as ordinary prose, so they are held to the stricter rules for a repository's names: "it is valid"
        # is not `is_valid`, nor is "the policy" `policy.py`.
        has_small_word = any(dictionary.count(part.lower()) > SMALL_WORD_COUNT for part in name_parts(name))
        terms.append(Term(name, from_repository=has_small_word or "." in name))
        stem, dot, _ = name.partition(".")
        if dot and len(stem) > 2:
            terms.append(Term(stem, from_repository=True))
    return terms


def _names(prose: str, with_proper_names: bool) -> Iterator[str]:
    """Yields what is in backticks or is written as in code, and perhaps the words that have a capital."""
    for line in prose.splitlines():
        for index, stretch in enumerate(line.split("`")):
            is_code = index % 2 == 1
            for name in _NAME.findall(stretch):
                is_proper_name = with_proper_names and name.isalpha() and not name.islower()
                if (is_code or is_proper_name or _CODE_STYLE.search(name)) and not _HASH_OR_DATE.search(name):
                    yield name
