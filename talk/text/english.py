"""Rewrites the English that eSpeak would misread, as "and slash or", "R A M" or "dollar five point five zero"."""

import re
import unicodedata

from talk.text.english_numbers import with_numbers_as_read, with_rates_as_read

# eSpeak spells out most words of up to three capitals. These are said as words, as acronyms or for emphasis.
_SAID_AS_WORDS = frozenset(
    "RAM ROM DOM LAN WAN PIN ZIP BOM SHA MAC NAT RAG ARM SAN SIM TAR GIF JAR LOC WIP "  # noqa: SIM905
    "ADD AGE ALL AND ANY ARE BAD BAR BIG BIN BIT BOX BUG BUT CAN DAY DEV DID DIR DRY END ENV FAR FEW FIX FOO FOR GET "
    "GO HAS HOT HOW INT ITS JOB KEY LET LOG LOW MAP MAX MAY MID MIN NEW NIL NOR NOT NOW NUM ODD OFF OLD ONE OUR OUT "
    "OWN PER PUT RAW RED ROW RUN SET SUM TAB TAG THE TOO TOP TRY TWO USE VAR WAS WAY WEB WHY YES YET YOU APP".split()
)
_OPERATOR = r"(?:plus|minus|times|divided|modulo|equals|double|triple|strictly|not|less|greater|at|or|and|pipe|is)\b"
_WEAK_NEGATION = r"(?<=\w )(?<![Ww]hy )(is|are|was|were)n['’]t\b(?! (?:it|you|they|we|he|she|I|that|this|there)\b)"
# Each is something that the text must have, a pattern and its replacement.
_READINGS = (
    ("/", r"\bN/A\b|\bn/a\b", "not applicable"),
    ("/", r"\bw/o\b", "without"),
    ("/", r"\bw/(?!\w)", "with"),
    ("/", r"\bI/O\b", "I O"),
    # Between numbers it may be a date, and between single letters a division, so there it is said.
    ("/", r"(?<=[^\W\d]{2})/(?=\w)|(?<=\w)/(?=[^\W\d]{2})", " "),
    # The voice swallows the end of these, so that "weren't copied" is heard as "were copied". A question keeps it.
    ("n't", _WEAK_NEGATION, r"\1 not"),
    ("n’t", _WEAK_NEGATION, r"\1 not"),
    ("vs", r"\bvs\b\.?", "versus"),
    (".e.", r"\b[iI]\.e\.", "that is"),
    (".g.", r"\b[eE]\.g\.", "for example"),
    ("#", r"\b([CF])#", r"\1 sharp"),
    ("NaN", r"\bNaN\b", "nan"),
    ("ETA", r"\bETA\b", "E T A"),
    ("CI", r"\bCI\b", "C I"),
    ("CLI", r"\bCLI\b", "C L I"),
    ("IDs", r"\bIDs\b", "I D's"),
    ("i", r"\b(?:vi|xi)\b", lambda found: " ".join(found[0].upper())),  # not "roman six"
    ("", r"\b[A-Z]{2,3}\b", lambda found: found[0].lower() if found[0] in _SAID_AS_WORDS else found[0]),
    # The letter, and not the article.
    ("A", rf"(?<=[\w,] )A\b(?![-'’])|\bA(?= [A-Z\d] [A-Z\d]\b| {_OPERATOR})", "A-"),
)


def as_read(text: str) -> str:
    """Returns the text with its numbers, units and abbreviations written as they are read aloud."""
    text = with_numbers_as_read(text)
    if "/" in text:
        text = with_rates_as_read(text)
    for needed, written, read in _READINGS:
        if needed in text:
            text = re.sub(written, read, text)
    return text if text.isascii() else re.sub("[\u1e00-\u1eff]", _base_letter, text)


def _base_letter(found: re.Match[str]) -> str:
    """Takes the marks off a letter such as "ế", which eSpeak would read out as its code."""
    return unicodedata.normalize("NFD", found[0])[0]
