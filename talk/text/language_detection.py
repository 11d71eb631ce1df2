"""Finds a sentence's language by its script or its commonest words. It would rather not know than guess."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from talk.text.languages import listed_languages

SAMPLE_CHARACTERS = 600  # of one sentence
DOCUMENT_SAMPLE_CHARACTERS = 5 * SAMPLE_CHARACTERS
CLEAR_LEAD_WORDS = 2  # more common words than any other language has
LEAST_SCRIPT_CHARACTERS = 2
CJK_WEIGHT = 4  # one of their characters does the work of several letters

_TELLING_LETTERS = "¿¡ñßãõłąężığş"
# Names in code, such as `de_dup` or la.py, are no words of any language.
_PROSE_WORD = r"(?<![\w./\\`-])[^\W\d_]+(?![\w/\\`-]|\.\w)"
_SENTENCE_END = r"(?<=[.!?])\s|[\n。！？]"
# fmt: off
_SCRIPTS = {
    "ja": "\u3040-\u30ff", "zh": "\u4e00-\u9fff", "ko": "\uac00-\ud7af", "ru": "\u0400-\u04ff", "el": "\u0370-\u03ff",
    "ar": "\u0600-\u06ff", "hi": "\u0900-\u097f",
}
_COMMON = {
    "en": "the a an and or but of to in on at for with from is are was were be been it its this that these you your i "
          "we they he she not no do does did have has had will would can could should what which there all as by if so "
          "me my now here how yes hello please thanks done than then when may up out just s t ll",
    "es": "el la los las un una y o pero de del a al en con por para es son está están fue ser que qué se su sus lo le "
          "no sí yo tu tú me mi te ya muy más como cómo este esta esto eso todo todas todos hay he ha han hola gracias "
          "ahora bien puedo quieres cuando dónde también sin estoy estás tengo tiene listo buenos días ¿ ¡ ñ",
    "fr": "le la les un une des et ou mais de du à au aux en dans avec pour par sur est sont été être que qui ce cette "
          "ces se ne pas je tu il elle nous vous on me mon votre tout tous très plus oui bonjour merci ai j l d c qu s",
    "de": "der die das den dem ein eine einen und oder aber von zu im in an auf mit für ist sind war wird nicht ich du "
          "er sie es wir dass was wie alle auch noch jetzt habe hat kann so ja nein hallo danke bitte sich dir ß",
    "it": "il lo la i gli le un una e o ma di del della a al in con per da è sono che non io tu si mi ti ho ha questo "
          "questa tutto tutti come più anche adesso ciao grazie sì nel stato l",
    "pt": "o a os as um uma e ou mas de do da dos das em no na com por para é são está estão foi que não sim eu você "
          "se seu sua me este esta isso todos como mais muito agora olá obrigado também já ã õ",
    "nl": "de het een en of maar van te in op met voor is zijn was niet ik je we dat dit wat er ook nog nu heb heeft "
          "kan alle hallo bedankt ja nee naar",
    "pl": "i w z na do nie się jest są to że jak co ale tak już czy dla wszystkie dziękuję cześć ł ą ę ż",
    "sv": "och att det är en ett på i av för med inte jag du vi som har till alla tack hej",
    "tr": "ve bir bu için ile de da değil ben sen çok evet hayır merhaba tüm ı ğ ş",
}
# fmt: on


@cache
def _languages_by_word() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for language, words in _COMMON.items():
        for word in words.split():
            found.setdefault(word, []).append(language)
    return found


def language_of(text: str, among: Sequence[str] = ()) -> str:
    """Returns the language's code, or "" where the text does not tell. An empty `among` allows any language."""
    allowed = listed_languages(among)
    sample = text[:SAMPLE_CHARACTERS]
    language = _by_script(sample.lower())
    if not language:
        return _clear_leader(_score_words(sample, allowed), is_restricted=bool(allowed))
    if not allowed or language in allowed:
        return language
    if language == "zh" and "ja" in allowed:  # Japanese is written with those characters too
        return "ja"
    return ""


def languages_in(text: str, among: Sequence[str] = ()) -> set[str]:
    """Returns the languages of the sentences in the text's first few pages."""
    sentences = re.split(_SENTENCE_END, text[:DOCUMENT_SAMPLE_CHARACTERS])
    return {language_of(sentence, among) for sentence in sentences} - {""}


def rules_out(text: str, language: str) -> bool:
    """Tells whether the text's commonest words are clearly another language's. Of some languages it cannot tell."""
    if language not in _COMMON:
        return False
    scores = _score_words(text[:SAMPLE_CHARACTERS], allowed=())
    best_score = max(scores.values(), default=0)
    return best_score >= max(scores[language] + CLEAR_LEAD_WORDS, 2 * scores[language])


def _score_words(text: str, allowed: Sequence[str]) -> Counter[str]:
    """Counts, for each allowed language, how many of its common words and telling letters the text has."""
    found = re.findall(_PROSE_WORD, text)
    # A capital after the first word marks a name, such as Las Vegas.
    clues = {word.lower() for n, word in enumerate(found) if n == 0 or word.islower()}
    clues.update(letter for letter in _TELLING_LETTERS if letter in text)
    scores: Counter[str] = Counter()
    for clue in clues:
        for language in _languages_by_word().get(clue, ()):
            if not allowed or language in allowed:
                scores[language] += 1
    return scores


def _clear_leader(scores: Counter[str], is_restricted: bool) -> str:
    """Returns the language with the best score if its lead is enough, and otherwise ""."""
    if not scores:
        return ""
    (best, best_score), *others = scores.most_common(2)
    next_score = others[0][1] if others else 0
    lead = best_score - next_score
    if lead == 0:
        return ""
    # Related languages share so many words that a small lead counts, once English is ruled out.
    is_not_english = best_score - scores["en"] > CLEAR_LEAD_WORDS
    if lead >= CLEAR_LEAD_WORDS or best == "en" or is_restricted or is_not_english:
        return best
    return ""


def _by_script(text: str) -> str:
    """Returns the language of the script that most of this lower-case text is in, or "" for the Latin one."""
    if text.isascii():
        return ""
    counts = {language: len(re.findall(f"[{letters}]", text)) for language, letters in _SCRIPTS.items()}
    if counts["ja"]:
        counts["ja"] += counts.pop("zh")
    best = max(counts, key=counts.__getitem__)
    weight = CJK_WEIGHT if best in ("ja", "zh", "ko") else 1
    latin_count = len(re.findall("[a-z]", text))
    if counts[best] < LEAST_SCRIPT_CHARACTERS or counts[best] * weight <= latin_count:
        return ""
    if best == "ru" and re.search("[іїєґ]", text):
        return "uk"
    return best
