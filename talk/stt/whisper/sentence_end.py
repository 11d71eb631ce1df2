"""Reads from Whisper's own scores how likely it is that the last word ended a sentence.

Whisper puts a full stop after nearly anything. But it has heard the intonation and knows the grammar, so the
probability behind that full stop tells far more than the mark does.
"""

import re
from collections.abc import Sequence

import numpy as np

from talk.stt.recognizer import Transcript
from talk.stt.whisper.model import TOKEN_SPACE, WhisperModel
from talk.stt.whisper.search import DecodedToken
from talk.text.scripts import BROKEN_CHARACTER
from talk.text.words import words

GARBLED_CONFIDENCE = 0.5
_STOP_MARK = re.compile(rf"""{TOKEN_SPACE}?["')]*(\.|[?!]+)["')]*""")  # an ellipsis is none
# Where Whisper leaves out the mark, it may still expect the next sentence. "I" has a capital anywhere.
_CAPITAL = re.compile(rf"{TOKEN_SPACE}(?!I$)[A-Z].*")


def can_judge_sentence_end(transcript: Transcript) -> bool:
    """Returns whether Whisper's doubt of the sentence's end would say anything about the speaker.

    It doubts everything about a lone word, or a language that it hardly knows. Garbled English has often broken off.
    """
    if transcript.confidence >= GARBLED_CONFIDENCE:
        return True
    return transcript.language == "en" and len(words(transcript.text)) > 1


def sentence_end(model: WhisperModel, decoded: Sequence[DecodedToken], language: str) -> float | None:
    """Returns the probability that the last word ended a sentence, or None if the search has not kept it."""
    spoken = (index for index in reversed(range(len(decoded))) if model.is_spoken(decoded[index].token))
    last_word = next(spoken, len(decoded))
    if last_word + 1 >= len(decoded):
        return None
    following = decoded[last_word + 1]
    candidates = following.candidates
    is_part_of_character = BROKEN_CHARACTER in model.text_of([following.token])  # of a letter or of a mark
    if candidates is None or is_part_of_character:
        return None
    ends = [_ends_sentence(model, int(token), language) for token in candidates.tokens]
    probabilities = np.exp(candidates.scores, dtype=np.float64)
    return float(probabilities[ends].sum() / probabilities.sum())


def _ends_sentence(model: WhisperModel, token: int, language: str) -> bool:
    if token == model.end_token or token in model.other_stop_marks:
        return True
    spelling = model.spelling_of(token)
    if _STOP_MARK.fullmatch(spelling):
        return True
    return language == "en" and bool(_CAPITAL.fullmatch(spelling))  # German, for one, gives every noun a capital
