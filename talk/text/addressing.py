"""Whether the user is talking to someone by name, and not about them."""

import re

from talk.text.words import WORD, words

GREETINGS = frozenset({"hey", "hi", "hello", "ok", "okay", "and", "now", "so", "oye", "hola"})
# After a name these make it the sentence's subject: "Iris said that it works".
ABOUT = frozenset({"is", "was", "has", "had", "said", "says", "thinks", "wrote", "told", "wants", "needs", "and"})
LONG_NAME = 3  # consonants, from which on the vowels may be misheard


def without_address(text: str, name: str) -> str | None:
    """The text without the name that opens it, or that closes it after a comma. None if it has neither."""
    found, said, wanted = list(WORD.finditer(text)), words(text), words(name.replace("_", " "))
    sound, start = _sound(wanted), int(bool(said) and said[0] in GREETINGS)
    for count in range(1, len(wanted) + 2) if sound else ():  # a recognizer may write one word as two
        if len(said) >= start + count:
            rest, heard = text[found[start + count - 1].end() :], _sound(said[start : start + count])
            if _resembles(heard, sound) if rest[:1] in (",", ":") else heard == sound and not _is_about(rest):
                return rest.lstrip(" ,.:!?")
        if len(said) > count and _resembles(_sound(said[-count:]), sound):
            before = text[: found[-count].start()].rstrip()
            if before.endswith(","):
                return before[:-1]
    return None


def _is_about(rest: str) -> bool:
    return rest[:1] == " " and bool(ABOUT.intersection(words(rest)[:1]))


def _resembles(heard: str, sound: str) -> bool:
    one, other = (re.sub("[aeiou]+", "_", each) for each in (heard, sound))
    return heard == sound or (one == other and len(other.replace("_", "")) >= LONG_NAME)


def _sound(name: list[str]) -> str:
    """Evens out the spellings that a recognizer picks among: Claude, Clawed and Cloud; Codex and Codecs."""
    spelt = "".join(name)
    for written, said in (("x", "ks"), ("ph", "f"), ("ck|c|q", "k"), ("z", "s"), ("y", "i"), ("(au|aw|ou)e?", "o")):
        spelt = re.sub(written, said, spelt)
    return re.sub(r"(.)\1|(?<=...)e$", r"\1", spelt)
