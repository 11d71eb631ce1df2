"""Turns text into a Piper voice's phonemes, and finds where each word is among them."""

from difflib import SequenceMatcher
from itertools import accumulate

from piper_tts import PhonemeType, PiperVoice

from talk.text.readable import for_alphabet, for_espeak

SNAP_PHONEMES = 2  # a word's estimated start moves to a space that is no further off than this
DRIFT_PHONEMES = 3  # the most by which the same words are taken to grow or shrink once more words follow them


def phonemes_of(text: str, voice: PiperVoice) -> list[str]:
    """Returns those of the text's phonemes that the voice knows, with a space between sentences."""
    known = voice.config.phoneme_id_map
    if voice.config.phoneme_type == PhonemeType.TEXT:
        text = for_alphabet(text, voice.config.espeak_voice, known)
    else:
        text = for_espeak(text, voice.config.espeak_voice)
    # A voice pauses longer at a colon than after a sentence, which would part "failed:" from what has failed.
    sentences = voice.phonemize(text.replace(": ", ", "))
    phonemes: list[str] = []
    for sentence in sentences:
        if sentence:
            phonemes += [phoneme for phoneme in (" ", *sentence) if phoneme in known]
    return phonemes[1:]  # without the space before the first sentence


def first_phonemes(words: list[str], phonemes: list[str], voice: PiperVoice) -> list[int]:
    """Returns the index in `phonemes` at which each word begins.

    eSpeak joins some words and splits others, so its spaces alone do not tell. Each index is estimated from the
    lengths of the words when they are said alone.
    """
    lengths_alone = [len(phonemes_of(word, voice)) + 1 for word in words]
    *starts_alone, total_alone = accumulate(lengths_alone, initial=0)
    after_spaces = [0] + [index + 1 for index, phoneme in enumerate(phonemes[:-1]) if phoneme == " "]
    firsts = []
    for start in starts_alone:
        estimate = start * len(phonemes) // total_alone
        nearest = min(after_spaces, key=lambda index: abs(index - estimate))
        firsts.append(nearest if abs(nearest - estimate) <= SNAP_PHONEMES else estimate)
    return firsts


def end_of_prefix(prefix: list[str], phonemes: list[str]) -> int:
    """Returns the index in `phonemes` at which `prefix` ends.

    The match may be inexact, as eSpeak may say a word otherwise once it knows what follows.
    """

    def similarity(end: int) -> float:
        return SequenceMatcher(None, prefix, phonemes[:end], autojunk=False).ratio()

    earliest = max(len(prefix) - DRIFT_PHONEMES, 0)
    latest = min(len(prefix) + DRIFT_PHONEMES, len(phonemes) - 1)
    return max(range(earliest, latest + 1), key=similarity, default=0)
