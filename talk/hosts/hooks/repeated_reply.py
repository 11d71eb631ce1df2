"""Whether an agent's final reply is the one that it has just spoken."""

from difflib import SequenceMatcher

from talk.text.words import words

COMPARED_WORDS, SAME = 400, 0.8


def is_same_reply(final: str, spoken: str) -> bool:
    """Whether one is in the other, give or take a few words: agents often add detail on the screen."""
    one, other = words(final)[:COMPARED_WORDS], words(spoken)[:COMPARED_WORDS]
    shared = sum(block.size for block in SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks())
    return shared >= SAME * len(one) or (len(other) >= 6 and shared >= SAME * len(other) and len(one) < 3 * len(other))
