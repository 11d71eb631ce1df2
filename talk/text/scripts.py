"""Which scripts each language is written in, so that a transcript can be held to its language."""

from collections.abc import Callable, Sequence
from functools import cache

import regex

from talk.text.language_detection import rules_out
from talk.text.languages import language_code

# Each language's scripts, by their names in Unicode. A language that is not listed has the Latin script alone.
# fmt: off
_LANGUAGES_BY_SCRIPT = {
    "Arabic": "ar fa ps sd ur", "Armenian": "hy", "Bengali": "as bn", "Cyrillic": "ba be bg kk mk mn ru sr tg tt uk uz",
    "Devanagari": "hi mr ne sa", "Ethiopic": "am", "Georgian": "ka", "Greek": "el", "Gujarati": "gu", "Gurmukhi": "pa",
    "Han": "ja ko yue zh", "Hangul": "ko", "Hebrew": "he yi", "Hiragana": "ja", "Kannada": "kn", "Katakana": "ja",
    "Khmer": "km", "Lao": "lo", "Malayalam": "ml", "Myanmar": "my", "Sinhala": "si", "Tamil": "ta", "Telugu": "te",
    "Thai": "th", "Tibetan": "bo",
}
# fmt: on
ALSO_IN_LATIN = ("sr", "uz")  # whole texts are written in either script
BROKEN_CHARACTER = "\N{REPLACEMENT CHARACTER}"
# OpenCC's conversion for each script or region that may follow `zh-`.
_CHINESE_CONVERSIONS = {
    "hans": "t2s", "cn": "t2s", "sg": "t2s", "my": "t2s", "hant": "s2t", "tw": "s2tw", "hk": "s2hk", "mo": "s2hk",
}  # fmt: skip
MOST_BORROWED_WORDS = 2  # such as "git status", which anybody may say by themselves


def scripts_of(language: str) -> list[str]:
    """Returns the language's scripts other than the Latin one, which every language borrows for names."""
    code = language_code(language)
    return [script for script, codes in _LANGUAGES_BY_SCRIPT.items() if code in codes.split()]


def foreign_letter_pattern(language: str) -> str:
    """Returns a pattern, for the `regex` library, for one character of a script that the language does not use."""
    allowed = "".join(rf"\p{{Script={script}}}" for script in ("Latin", "Common", "Inherited", *scripts_of(language)))
    return f"[^{allowed}]"


@cache
def _foreign_character(language: str) -> regex.Pattern[str]:
    return regex.compile(f"{foreign_letter_pattern(language)}|{BROKEN_CHARACTER}")


def has_foreign_script(text: str, language: str) -> bool:
    """Tells whether the text has a character of a script that the language does not use, or a broken one."""
    return not text.isascii() and bool(_foreign_character(language).search(text))


def without_foreign_script(text: str, language: str) -> str:
    return _foreign_character(language).sub("", text) if has_foreign_script(text, language) else text


def in_regional_script(text: str, language: str, languages: Sequence[str]) -> str:
    """Puts a Chinese text into the script of the region in the `languages` setting: `zh-CN` has simplified characters.

    Any other text is returned as it is, and so is Chinese if no region is named.
    """
    if language != "zh":
        return text
    tags = [each.lower() for each in languages if language_code(each) == "zh"]
    subtags = [subtag for tag in tags for subtag in regex.split("[-_.]", tag) if subtag in _CHINESE_CONVERSIONS]
    return _converter(_CHINESE_CONVERSIONS[subtags[0]])(text) if subtags else text


@cache
def _converter(conversion: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(conversion).convert
    return convert


def fits_language(text: str, language: str) -> bool:
    """Tells whether the text could be in the language, by its script and its commonest words.

    Any text fits where the language is not known.
    """
    if not language:
        return True
    if has_foreign_script(text, language):
        return False
    code = language_code(language)
    is_all_latin = not has_foreign_script(text, "en")
    if is_all_latin and scripts_of(code) and code not in ALSO_IN_LATIN:
        return len(regex.findall(r"\p{L}+", text)) <= MOST_BORROWED_WORDS
    return not rules_out(text, code)
