"""A stop phrase ends the session when it is what the user said, and not when it is part of an instruction."""

import re
from collections.abc import Iterable

from talk.text.control_words import plain
from talk.text.words import words

# fmt: off
POLITE = frozenset({
    "i", "i'd", "we", "you", "want", "wanna", "would", "like", "to", "let's", "lets", "can", "could", "please", "now",
    "for", "ok", "okay", "alright", "all", "right", "well", "so", "and", "just", "then", "thanks", "thank", "hey",
    "um", "uh", "bye", "goodbye", "por", "favor", "ya", "ahora", "gracias", "quiero", "vale", "bueno", "bitte", "danke",
    "jetzt", "merci", "s'il", "te", "vous", "plait", "maintenant", "grazie", "per", "favore", "obrigado", "agora",
    *words("请 吧 了 好 的 谢 现 在 ください もう ね よ пожалуйста 이제 주세요"),
})
# fmt: on
MOST_EXTRA_WORDS = 6  # polite ones, around a phrase
SENTENCE_START = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])")


def split_stop(text: str, phrases: Iterable[str]) -> tuple[str, bool]:
    """Returns the text without its closing stop phrase, and whether it had one.

    The last word of each phrase may also end in -ing: "stop talking".
    """
    forms = []
    for phrase in map(plain, phrases):
        if phrase:
            forms += [phrase, f"{phrase.removesuffix('e')}ing", f"{phrase}{phrase[-1]}ing"]
    return split_phrase(text, forms)


def split_phrase(text: str, phrases: Iterable[str]) -> tuple[str, bool]:
    """Returns the text without a last sentence that is one of the phrases, and whether it had one.

    The phrase may have polite words around it.
    """
    starts = [0, *(boundary.end() for boundary in SENTENCE_START.finditer(text))]
    wanted = [words(phrase) for phrase in phrases]
    # From the end, since an "Okay." before the phrase may be the answer to a question.
    for start in reversed(starts[-MOST_EXTRA_WORDS:]):
        said = words(text[start:])
        if any(_is_phrase(said, phrase) for phrase in wanted):
            return text[:start].rstrip(), True
    return text, False


def _is_phrase(said: list[str], phrase: list[str]) -> bool:
    """Returns whether the words are the phrase, with nothing but polite words around it."""
    if len(said) > len(phrase) + MOST_EXTRA_WORDS:
        return False
    for start in range(len(said) - len(phrase) + 1):
        end = start + len(phrase)
        if said[start:end] == phrase and POLITE.issuperset(said[:start] + said[end:]):
            return True
    return False
