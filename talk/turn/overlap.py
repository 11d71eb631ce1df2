"""Judges what a sound was: an interruption, a murmur of agreement, the reply's own echo, or no speech at all."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from talk.text.words import WORD, words


def _any_of(phrases: str) -> str:
    """As `words` gives them: without accents, and Chinese and Japanese a sign at a time."""
    return "|".join(sorted((" ".join(words(each)) for each in phrases.split(",")), key=len, reverse=True))


_HUSHES = _any_of(
    "basta, espera, cállate, silencio, détente, arrête, attends, stopp, warte, aspetta, chega, стоп, подожди, "
    "停, 停一下, 等等, 等一下, 别说了, 待って, ちょっと待って, ストップ, やめて, 잠깐, 잠깐만요, 그만, 멈춰"
)
_REFUSALS = _any_of("para, alto, halt, nein, non, não, нет, 不对, 不是, 不要, いいえ, 違う, 아니, 아니요")
_MURMURS = _any_of(
    "sí, vale, claro, ajá, bueno, de acuerdo, entiendo, ja, genau, oui, ouais, d'accord, sim, tá, certo, да, ага, "
    "угу, 嗯, 哦, 啊, 对, 對, 好, 好的, 是, 是的, 明白, はい, うん, ええ, そう, そうですね, なるほど, 네, 응, 예, 그래"
)
COMMANDS = re.compile(
    r"\b(stop|wait|no|nope|cancel|quiet|enough|pause|actually|hold on|hang on|shut up|never mind|don't|wrong|sorry"
    rf"|{_HUSHES}|{_REFUSALS})(?!\w)"
)
BACKCHANNELS = re.compile(
    r"(?>(ok|okay|kay|o k|yeah|yea|yah|ya|yep|yup|yes|right|write|alright|all right|sure|cool|nice|good|great|fine|true"
    r"|wow|i see|got it|gotcha|makes sense|exactly|interesting|thanks|thank you|[aou]+h*|[aeou]*h+[aeu]*h*|[hmu]+|aha"
    rf"|ahem|ugh|achoo|{_MURMURS})(?!\w) ?)+"
)
SILENCERS = re.compile(
    rf"((ok|okay|please) ){{0,2}}((stop( it)?|wait|(be )?quiet|enough|hold on|hang on|shut up|{_HUSHES}) )+(please )?"
)
UNSURE_DETECTOR, SURE_DETECTOR, SURE_RECOGNIZER = 0.87, 0.97, 0.5


def opens_with_command(text: str) -> bool:
    said = words(text)
    return bool(COMMANDS.search(" ".join(said[:2])) or COMMANDS.match(" ".join(said)))


def turns_away(text: str) -> bool:
    """Whether these words drop the request before them, where "but don't push it" would only add to it."""
    return bool(COMMANDS.match(" ".join(words(text)))) or only_silences(text)


def only_silences(text: str) -> bool:
    """Whether the user wants quiet and nothing more."""
    return bool(SILENCERS.fullmatch(" ".join(words(text)) + " "))


def is_noise(text: str, confidence: float, peak: float) -> bool:
    """A sneeze lasts as long as "yes" does, but neither the detector at its `peak` nor the recognizer is sure of it.

    The surer the detector, the less is asked of the recognizer, which may only be torn between "4" and "four".
    """
    doubt = min((SURE_DETECTOR - peak) / (SURE_DETECTOR - UNSURE_DETECTOR), 1)
    return not WORD.search(text) or confidence < doubt * SURE_RECOGNIZER


def is_backchannel(text: str) -> bool:
    return bool(BACKCHANNELS.fullmatch(" ".join(words(text))))


def interrupts(text: str, confidence: float, voice_s: float) -> float:
    """The probability that these words are meant to take the floor."""
    if not WORD.search(text) or is_backchannel(text):
        return 0.05
    if opens_with_command(text):
        return 0.99
    # A cough, or a misheard "uh huh", is short and leaves the recognizer unsure.
    return min(0.95, confidence + 0.6 * voice_s)


def echo_share(text: str, spoken: Sequence[str]) -> float:
    """How much of the text repeats the words just spoken. Only a long word may match inexactly: "no" is near "to"."""
    heard = words(text)
    echoed = [
        word in spoken or (len(word) > 4 and any(SequenceMatcher(None, word, each).ratio() >= 0.75 for each in spoken))
        for word in heard
    ]
    return sum(echoed) / len(heard) if heard else 0.0
