"""Tells whether an agent's final reply is the one that it has just spoken."""

from difflib import SequenceMatcher

from talk.text.words import words

COMPARED_WORDS = 400
SAME_SHARE = 0.8  # of one reply's words, that must be in the other
# What was spoken stands for a longer final reply only within these bounds.
FEWEST_SUMMARY_WORDS = 6
MOST_TIMES_LONGER = 3


def is_same_reply(final: str, spoken: str) -> bool:
    """Whether one is in the other, give or take a few words: agents often add detail on the screen."""
    final_words = words(final)[:COMPARED_WORDS]
    spoken_words = words(spoken)[:COMPARED_WORDS]
    matcher = SequenceMatcher(None, final_words, spoken_words, autojunk=False)
    shared = sum(run.size for run in matcher.get_matching_blocks())
    if shared >= SAME_SHARE * len(final_words):
        return True
    spoken_is_in_final = shared >= SAME_SHARE * len(spoken_words)
    is_long_enough = len(spoken_words) >= FEWEST_SUMMARY_WORDS
    final_adds_little = len(final_words) < MOST_TIMES_LONGER * len(spoken_words)
    return spoken_is_in_final and is_long_enough and final_adds_little
