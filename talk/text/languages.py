"""Languages by code and by name."""

# fmt: off
NAMES = {
    "arabic": "ar", "catalan": "ca", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "polish": "pl", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}
# fmt: on


def language_code(language: str) -> str:
    """`en` for "English", "en-US" or "en_GB.UTF-8"."""
    language = language.strip().lower()
    return NAMES.get(language, language.replace("_", "-").partition("-")[0])
