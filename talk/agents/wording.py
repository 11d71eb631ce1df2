"""What the user's words mean for an agent that is at work.

The tables of words take a while to compile, so they are imported only once there are words: a hook seldom has any.
"""

import re

_HESITATION = r"e+r+m*|e+h*m+|a+h*m+|euh|so|well"  # besides "um" and "uh", which pass for murmurs


def is_filler(text: str) -> bool:
    """Returns whether the text asks for nothing: it has no words, or only the likes of "um" and "okay"."""
    from talk.text.words import words
    from talk.turn.barge_in import is_backchannel

    rest = " ".join(word for word in words(text) if not re.fullmatch(_HESITATION, word))
    return not rest or is_backchannel(rest)


def halts(text: str) -> bool:
    """Returns whether the text tells the agent to hold off."""
    if not text:
        return False
    from talk.text import control_words

    return control_words.halts(text)


def has_stop(text: str) -> bool:
    """Returns whether the text calls the work off. A plain "no" does not, as it may only answer a question."""
    from talk.text import control_words

    return control_words.has_stop(text)


def refuses(text: str) -> bool:
    """Returns whether the text turns down a permission prompt."""
    if not text:
        return False
    from talk.text import control_words

    return control_words.refuses(text)
