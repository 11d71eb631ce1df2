"""Languages by code and by name."""

import locale
from collections.abc import Sequence

# fmt: off
NAMES = {
    "arabic": "ar", "catalan": "ca", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "polish": "pl", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}
# fmt: on
_WITHOUT_LOCALE = {"ba", "haw", "jv", "jw", "la", "sn"}  # Whisper knows these, and no locale has them


def language_code(language: str) -> str:
    """Returns the bare code of a language: `en` for "English", "en-US" or "en_GB.UTF-8"."""
    language = language.strip().lower()
    return NAMES.get(language, language.replace("_", "-").partition("-")[0])


def is_language(word: str) -> bool:
    """Returns whether the word is the name or the code of a language. "pt-BR" is one, and "ok" is not."""
    of_locales = {language_code(name) for name in locale.locale_alias} - {"c", "posix"}
    return language_code(word) in of_locales | _WITHOUT_LOCALE


def language_name(language: str) -> str:
    """Returns the language's English name in lower case, or its code if it has none here."""
    code = language_code(language)
    return next((name for name, each in NAMES.items() if each == code), code)


def listed_languages(languages: Sequence[str]) -> list[str]:
    """Returns the codes in the `languages` setting. An empty list stands for any language."""
    codes = [language_code(each) for each in languages]
    return [] if "auto" in codes else list(dict.fromkeys(codes))


def only_language(languages: Sequence[str]) -> str:
    """Returns the code of the one language that the setting allows, or "" if it allows more."""
    listed = listed_languages(languages)
    return listed[0] if len(listed) == 1 else ""
