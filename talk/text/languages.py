"""Languages by code and by name, and the few words that talk itself adds to a text in each."""

from collections.abc import Sequence

# fmt: off
NAMES = {
    "arabic": "ar", "catalan": "ca", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en",
    "finnish": "fi", "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "polish": "pl", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}
# Each language lists the same words in the same order.
_ADDED = {
    "en": "a code block|a table|a link to|dot|point|slash|dash|at|in|line|port|version|number|a long string|to|star"
          "|the rest is left out",
    "es": "un bloque de código|una tabla|un enlace a|punto|punto|barra|guion|arroba|en|línea|puerto|versión|número"
          "|una cadena larga|a|asterisco|se omite el resto",
    "de": "ein Codeblock|eine Tabelle|ein Link zu|Punkt|Punkt|Schrägstrich|minus|at|in|Zeile|Port|Version|Nummer"
          "|eine lange Zeichenkette|zu|Stern|der Rest wird ausgelassen",
    "fr": "un bloc de code|un tableau|un lien vers|point|point|slash|tiret|arobase|dans|ligne|port|version|numéro"
          "|une longue chaîne|vers|étoile|le reste est omis",
    "it": "un blocco di codice|una tabella|un link a|punto|punto|barra|trattino|chiocciola|in|riga|porta|versione"
          "|numero|una stringa lunga|a|asterisco|il resto è omesso",
    "pt": "um bloco de código|uma tabela|um link para|ponto|ponto|barra|traço|arroba|em|linha|porta|versão|número"
          "|uma sequência longa|para|asterisco|o resto foi omitido",
}
# fmt: on


def language_code(language: str) -> str:
    """Returns the bare code of a language: `en` for "English", "en-US" or "en_GB.UTF-8"."""
    language = language.strip().lower()
    return NAMES.get(language, language.replace("_", "-").partition("-")[0])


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


def added_words(language: str) -> dict[str, str]:
    """Returns the words that talk adds in this language, keyed by their English. English is also the fallback."""
    own = _ADDED.get(language_code(language), _ADDED["en"])
    return dict(zip(_ADDED["en"].split("|"), own.split("|"), strict=True))
