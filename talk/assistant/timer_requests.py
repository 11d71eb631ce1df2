"""Reads what a turn asks of a timer."""

import re

from talk.assistant.durations import find_duration, first_unit
from talk.text.words import words
from talk.turn.intents import without_preamble

MOST_REQUEST_WORDS = 24

# Talk about timers, as against asking for one.
_ABOUT_TIMERS = re.compile(
    r"^(how|why|what|where|when|who|which|is|are|was|did|does|do i|should)\b"
    r"|^(explain|write|show|tell me (how|about|why))\b"
    r"|^(\S+ ){0,3}(don't|not|never|didn't|if|yesterday)\b"
    r"|\b(code|function|script|python|javascript|java)\b"
    r"|^(he|she|they|it|my|i have|(i|we)('ve| have| already| just)* (set|started|made|had))\b"
)
_CANCELS = re.compile(
    r"(cancel|stop|abort)( (it|that|this|them|all|both))*( please)?|never mind|forget (about )?it"
    r"|(cancel|stop|abort) (the|my|that) (timer|alarm|countdown) (for|called|named)( \S+){1,4}"
)
_LABEL = re.compile(
    r"\b(?:timer|alarm|countdown|me)\b.*?\b(?:called|named|for (?:the|my)|to(?! go off)) "
    r"(?P<after_noun>.+?)( (for|in|after|please))*$"
    r"|\b(?:an?|the|my) (?!(?:new|quick|second|another|short|kitchen) )(?P<before_noun>\w+) timer\b"
)
_FILLER_WORDS = frozenset(words("for make it about just please thanks say let's um uh oh okay ok maybe set a timer"))
# These words would stand between a corrected number and the unit that is added to it.
_AFTER_AMOUNT = re.compile(r"\b(?:please|thanks|thank you|instead)\b", re.IGNORECASE)
CORRECTION = re.compile(r"\b(?:no|actually|sorry|i mean|make (?:it|that))\b", re.IGNORECASE)


def cancels_timer(text: str) -> bool:
    """Returns whether the text calls off a timer, given that one is running."""
    return bool(_CANCELS.fullmatch(without_preamble(text)))


def is_only_filler(text: str) -> bool:
    """Returns whether the words around a length of time add nothing, as those of "make it five minutes" do."""
    return set(words(text)) <= _FILLER_WORDS


def is_plain_timer_request(text: str) -> bool:
    """Returns whether a text about a timer is short, and asks for one rather than talks about one."""
    said = without_preamble(text)
    return len(said.split()) <= MOST_REQUEST_WORDS and not _ABOUT_TIMERS.search(said)


def timer_label(text: str) -> str:
    label = _LABEL.search(text)
    if not label:
        return ""
    return label["after_noun"] or label["before_noun"]


def corrected_duration(text: str) -> tuple[float, str] | None:
    """Does what `find_duration` does, but follows a correction such as "five minutes, no, ten"."""
    first, *corrections = CORRECTION.split(text)
    duration = find_duration(first)
    if not duration:
        return find_duration(text)
    seconds, other_words = duration
    for correction in corrections:
        amount = _AFTER_AMOUNT.sub("", correction)
        # A correction may leave the unit out.
        if corrected := find_duration(amount) or find_duration(f"{amount} {first_unit(first)}"):
            seconds, _ = corrected
    return seconds, other_words
