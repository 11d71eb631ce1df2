"""Which language a sentence is in, by its script or its commonest words. It would rather not know than guess."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from talk.text.languages import listed_languages

LOOKED_AT = 600  # characters
LEAD = 2  # telling words more than any other language has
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
    """Its code, or nothing where the text does not tell. `among` is a list of languages; empty allows any."""
    allowed, text = listed_languages(among), text[:LOOKED_AT]
    if script := _by_script(text.lower()):
        script = "ja" if script == "zh" and "ja" in allowed and "zh" not in allowed else script
        return script if script in (allowed or [script]) else ""
    # Names in code, such as `de_dup` or la.py, are no words of any language.
    words = re.findall(r"(?<![\w./\\`-])[^\W\d_]+(?![\w/\\`-]|\.\w)", text)
    words = [word.lower() for n, word in enumerate(words) if word.islower() or not n]  # nor is Las Vegas
    scores: Counter[str] = Counter()
    for sign in {*words, *(letter for letter in "¿¡ñßãõłąężığş" if letter in text)}:
        scores.update(each for each in _languages_by_word().get(sign, ()) if each in (allowed or _COMMON))
    if not scores:
        return ""
    (best, most), (_, next_most) = [*scores.most_common(2), ("", 0)][:2]
    is_clear = most - next_most >= LEAD or (most > next_most and (best == "en" or bool(allowed)))
    # Related languages share so many words that a small lead counts, once English is ruled out.
    return best if is_clear or (most > next_most and most - scores["en"] > LEAD) else ""


def languages_in(text: str, among: Sequence[str] = ()) -> set[str]:
    """Of each sentence in the first few pages."""
    return {language_of(each, among) for each in re.split(r"(?<=[.!?])\s|[\n。！？]", text[: 5 * LOOKED_AT])} - {""}


def _by_script(text: str) -> str:
    if text.isascii():
        return ""
    counts = {language: len(re.findall(f"[{letters}]", text)) for language, letters in _SCRIPTS.items()}
    if counts["ja"]:
        counts["ja"] += counts.pop("zh")
    best = max(counts, key=counts.__getitem__)
    weight = 4 if best in ("ja", "zh", "ko") else 1  # one of their signs does the work of several letters
    if counts[best] < 2 or counts[best] * weight <= len(re.findall("[a-z]", text)):
        return ""
    return "uk" if best == "ru" and re.search("[іїєґ]", text) else best
