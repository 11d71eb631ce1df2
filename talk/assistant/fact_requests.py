"""Reads a request to remember or to forget something."""

import re

from talk.text.words import WORD
from talk.turn.intents import without_preamble

_REMEMBER = re.compile(r"(remember|(don't|do not) forget|make a note(?= that))( that| this)? ")
_REMEMBER_THAT = re.compile(r"(\W*\w.*[.!,]) +(?:so |please )*remember (?:that|this|it)(?:,? please)?\W*", re.I)
_RECALLS = re.compile(r"(when|what|how|who|where|why|which|if|whether|me|the time|time|anything|it|that|this)\b")
_FORGET = re.compile(r"forget( about| that)? ")
EVERY_FACT = re.compile(
    r"(everything|it all|all( of)?( the| my| your)?( facts)?|the facts|what you know|me)"
    r"( (that )?(you know|you remember|i('ve| have)? (ever )?told you))?( about me)?( please)?"
)
LAST_FACT = ("it", "all about it", "that", "this", "please", "what i just said", "what i just told you")
# "Forget the tests, let's deploy" is a figure of speech.
FIGURE_OF_SPEECH = re.compile(r"^(?>.*?forget).*\w[,;.!?] +(?!please)\w|\b(and|for now)\b", re.IGNORECASE)
_POLITE_REQUEST = re.compile(r"\W*(\w+\W+){0,2}(can|could|will|would) you", re.IGNORECASE)
_LEADING_SYMBOLS = "\"'“‘$€£(/~@"  # these belong to the word that follows them


def opens_with_fact_request(text: str) -> bool:
    """Returns whether the text begins with "forget", or with "remember" and more than a bare "that"."""
    said = without_preamble(text)
    return bool(_FORGET.match(said) or (_REMEMBER.match(said) and len(said.split()) > 2))


def fact_to_remember(text: str) -> str:
    """Returns the fact that the text asks to have remembered, or ""."""
    if fact_first := _REMEMBER_THAT.fullmatch(text):  # "I like tea. Remember that."
        text = f"Remember that {fact_first[1].rstrip(',')}"
    said = without_preamble(text)
    opening = _REMEMBER.match(said)
    return _stated_fact(text, opening[0], said[opening.end() :]) if opening else ""


def topic_to_forget(text: str) -> str:
    """Returns the plain words after the "forget" that opens the text, or ""."""
    said = without_preamble(text)
    opening = _FORGET.match(said)
    return said[opening.end() :].removesuffix(" please") if opening else ""


def _stated_fact(text: str, opening: str, rest: str) -> str:
    """Returns the fact as it is written in `text`, or "" if there is none, as in "Remember when we met?".

    `opening` is the text's "remember that" or its like, and `rest` is the normalized words after it.
    """
    is_question = text.rstrip().endswith("?") and not _POLITE_REQUEST.match(text)
    asks_to_recall = not opening.endswith(("that ", "this ")) and _RECALLS.match(rest)
    if is_question or asks_to_recall or " " not in rest:
        return ""
    written_words = list(WORD.finditer(text))
    first_word = written_words[-len(rest.split())]
    start = len(text[: first_word.start()].rstrip(_LEADING_SYMBOLS))
    sentence = re.sub(r"(, please[.?!]*|\?)$", ".", text[start:].strip(), flags=re.IGNORECASE)
    fact = " ".join(sentence.split())
    if rest.startswith("to "):
        return f"Remember {fact}"
    return fact[0].upper() + fact[1:]
