"""Fits a text to what a local voice can read. The rest is mentioned, and not dropped or named letter by letter."""

import re
from collections.abc import Container

from talk.text.added_words import added_words
from talk.text.english import as_read
from talk.text.languages import language_code

LONGEST_WORD_CHARACTERS = {"Han": 4, "Katakana": 8, "Hiragana": 6, "Thai": 10}  # in scripts that have no spaces

# fmt: off
_SCRIPT_NAMES = {
    "Hiragana": "Japanese", "Katakana": "Japanese", "Han": "Chinese characters", "Hangul": "Korean",
    "Cyrillic": "Cyrillic", "Greek": "Greek", "Arabic": "Arabic script", "Hebrew": "Hebrew",
    "Devanagari": "Devanagari", "Thai": "Thai",
}
# For the one default voice that reads letters, and has neither digits nor Latin ones.
_UKRAINIAN_DIGITS = ("нуль", "один", "два", "три", "чотири", "п'ять", "шість", "сім", "вісім", "дев'ять")
_IN_UKRAINIAN = {
    **dict(zip("abcdefghiklmnopqrstuvwyz", "абкдефгхіклмнопкрстуввиз", strict=True)), "j": "дж", "x": "кс",
    **{str(digit): f" {name} " for digit, name in enumerate(_UKRAINIAN_DIGITS)}, "%": " відсотків ", "’": "'", "ʼ": "'",
}
# fmt: on


def for_espeak(text: str, language: str) -> str:
    """Returns the text that eSpeak is to be given, for a voice of this language."""
    code = "zh" if language.startswith("cmn") else language_code(language)  # eSpeak's name for Mandarin
    if any(letter >= "\u0370" and letter.isalpha() for letter in text):
        text = _with_other_scripts_mentioned(text, code)
    if code == "en":
        text = as_read(text)
    return re.sub(r"\[(?=\[)", "[ ", text)  # Piper reads [[...]] as raw phonemes


def for_alphabet(text: str, language: str, alphabet: Container[str]) -> str:
    """Returns the text for a voice whose phonemes are the letters of this alphabet, which may have no capitals."""
    code = language_code(language)
    text = _with_other_scripts_mentioned(text, code)
    text = "".join(letter if letter in alphabet else letter.lower() for letter in text)
    if code == "uk":
        text = re.sub(r"(?<=\d)[.,](?=\d)", " кома ", text)
        text = "".join(letter if letter in alphabet else _IN_UKRAINIAN.get(letter, letter) for letter in text)
    return " ".join(text.split())


def _with_other_scripts_mentioned(text: str, language: str) -> str:
    import regex

    from talk.text.scripts import foreign_letter_pattern

    letter = rf"{foreign_letter_pattern(language)}[\p{{M}}\p{{Lm}}\u200c\u200d]*"
    run = rf"{letter}(?:[\s,、。，・]{{0,3}}{letter})*"

    def mention(found: regex.Match[str]) -> str:
        words: str = found[0]
        scripts = [each for each in _SCRIPT_NAMES if regex.search(rf"\p{{Script={each}}}", words)]
        script = scripts[0] if scripts else ""
        if script == "Greek" and len(words) == 1:  # a symbol such as λ, which eSpeak names
            return words
        if language != "en" or not script:
            return f" {added_words(language)['text in another script']} "
        is_word = " " not in words and len(words) <= LONGEST_WORD_CHARACTERS.get(script, len(words))
        return f" {'a word' if is_word else 'some text'} in {_SCRIPT_NAMES[script]} "

    spaced = " ".join(regex.sub(run, mention, text).split())
    return re.sub(r" (?=[.,;:?!](?: |$))", "", spaced)
