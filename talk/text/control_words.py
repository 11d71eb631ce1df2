"""The one table of control words. Interrupting a reply, blocking a tool call and the spoken controls all go by it."""

import re
from collections.abc import Iterable

from talk.text.words import words


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


# They ask for quiet, and are no request by themselves.
SILENCE = _listed(
    "stop, stop it, wait, quiet, be quiet, enough, hold on, hang on, hold it, shut up, "
    "basta, espera, espere, cállate, silencio, détente, arrête, arrêtez, attends, attendez, stopp, warte, warten Sie, "
    "aspetta, fermati, chega, стоп, стой, подожди, "
    "停, 停一下, 等等, 等一下, 别说了, 待って, ちょっと待って, ストップ, やめて, 잠깐, 잠깐만요, 그만, 멈춰"
)
# They call off what is under way.
CANCEL = _listed("cancel, abort, never mind, pause, halt, para, alto, abbrechen, annule, cancela, annulla, отмена")
# They say no to it.
OBJECT = _listed("no, nope, don't, do not, wrong, nein, non, não, нет, 不对, 不是, 不要, いいえ, 違う, 아니, 아니요")
# They open a correction, which interrupts a reply but need not hold the agent back.
CORRECT = _listed("actually, sorry")
# They refuse a permission prompt, as do all of the first three lists.
DENY = _listed("deny, denied, refuse, refused, reject, rejected, decline, nah, negative, not now, never")
# The spoken controls, which talk carries out itself. The first phrase of each is the one that it tells the user.
CONTROLS = {
    "sleep": _listed("go to sleep, go back to sleep, stop listening"),
    "wake": _listed("wake up, start listening"),
    # The last two are what a recognizer makes of the word alone. It also writes "moot" and "viewed", which are answers.
    "mute": _listed(
        "mute, mute yourself, mute the microphone, mute microphone, mute the mic, mute mic, mute the mike, mewt, nute"
    ),
    "scratch": _listed("scratch that, strike that"),
    "repeat": _listed("say that again, say it again, say again, repeat that, what did you say, come again"),
    "readback": _listed("what did you hear, what did I say, what did I just say, read that back"),
    "faster": _listed("faster, speak faster, talk faster, a bit faster, a little faster, speed up"),
    "slower": _listed("slower, speak slower, talk slower, speak more slowly, a bit slower, a little slower, slow down"),
    "louder": _listed("louder, speak louder, talk louder, a bit louder, a little louder, speak up, volume up"),
    "quieter": _listed("quieter, speak quieter, talk quieter, a bit quieter, a little quieter, softer, volume down"),
    "skip": _listed("skip, skip that, skip ahead, next sentence"),
    "me": _listed("that was me, it was me, that's me, it's me"),
    "help": _listed("what can I say"),
    "who": _listed("who is there, who's there, who is listening, who's listening"),
}
MUTE = CONTROLS["mute"]
PLAYBACK_CONTROLS = ("faster", "slower", "louder", "quieter", "skip")
CLAIM = "me"  # the control by which the user says that speech taken for another person's was theirs
# After any question these are its answer. So is a control's phrase that the question has named.
ANSWERS = _listed(
    "skip, skip that, skip ahead, faster, a bit faster, a little faster, speed up, "
    "slower, a bit slower, a little slower, slow down"
)
# They may follow a control.
CONTROL_TAIL = _listed("please, now, for now, thanks, thank you, por favor, bitte")
# They ask for time to think.
THINK = _listed(
    "let me think, lemme think, hold on, hang on, bear with me, "
    "just a moment, just a second, just a sec, just a minute, one moment, one sec, "
    "give me a moment, give me a second, give me a sec, give me a minute, give me one second, give me one minute, "
    "un momento, déjame pensar, déjame ver, einen Moment, Moment mal, lass mich überlegen, lass mich nachdenken, "
    "un instant, laisse-moi réfléchir, un attimo, fammi pensare, um momento, deixa eu pensar, минутку, дай подумать, "
    "让我想想, 我想一下, 稍等, ちょっと待って, 考えさせて, 잠깐만요, 잠시만요"
)
# So do these, but only as a clause of their own: "sleep for one second" is an instruction.
THINK_ALONE = _listed(
    "one second, wait a moment, wait a second, wait a sec, wait a minute, I'm thinking, "
    "let's see, let me see, let me check, let me look, let me have a look, let me take a look"
)
# They may follow a request for time.
THINK_TAIL = _listed(
    "please, here, um, uh, hmm, first, again, about it, about that, about this, it over, a bit, a little, "
    "a moment, a second, a sec, a minute, for a moment, for a second, for a sec, for a minute, for a bit, "
    "por favor, bitte"
)
# They only show that the user is following. The English ones vary too much in spelling for a list.
MURMUR = _listed(
    "sí, vale, claro, ajá, bueno, de acuerdo, entiendo, ja, genau, oui, ouais, d'accord, sim, tá, certo, да, ага, "
    "угу, 嗯, 哦, 啊, 对, 對, 好, 好的, 是, 是的, 明白, はい, うん, ええ, そう, そうですね, なるほど, 네, 응, 예, 그래"
)
# They may come before a word that holds the agent back.
LEAD_IN = _listed(
    "oh, ok, okay, hey, please, actually, um, uh, whoa, sorry, but, just, let's, I said, can you, could you, "
    "would you, will you, you need to, you have to, you should, I want you to, I need you to, "
    "por favor, bitte, s'il te plaît, s'il vous plaît, per favore, пожалуйста, 请"
)


def any_of(phrases: Iterable[str]) -> str:
    """Returns a pattern that matches any of the phrases in `plain` text, and tries the longest first."""
    return "|".join(sorted(map(plain, phrases), key=len, reverse=True))


def plain(text: str) -> str:
    """Returns the words alone: in lower case, without accents, and Chinese and Japanese a character at a time."""
    return " ".join(words(text))


_CLAUSE_END = re.compile(r"[.!?,;:…—\n。！？，；：、]")
_LEAD_INS = rf"(?:(?:{any_of(LEAD_IN)}) )*"
_NAME = rf"(?:\w+ (?=(?:{any_of(SILENCE)})$))?"  # as in "Claude wait"
_HARMLESS = r" (?:problem|worries|rush|hurry|forget|worry)\b"  # as in "no problem"
_HALTS = re.compile(rf"{_LEAD_INS}{_NAME}(?:{any_of(SILENCE + CANCEL + OBJECT)})(?!\w)(?!{_HARMLESS})")
_STOPS = re.compile(rf"{_LEAD_INS}{_NAME}(?:{any_of(SILENCE + CANCEL)})(?!\w)")
_NO_THEN_STOPS = re.compile(rf"(?:{_LEAD_INS}(?:no |nope )+)?{_STOPS.pattern}")
_DENIES = re.compile(rf"{_LEAD_INS}(?:i )?(?:{any_of(DENY)})(?!\w)")
# After these words the phrase is part of an instruction, as in "tell it to hold on".
_NO_LINK_BEFORE = r"(?<!\bto )(?<!\bfor )(?<!\bafter )(?<!\bin )(?<!n't )(?<!\bnot )"
_TAIL = rf"(?: (?:{any_of(THINK_TAIL)}))*"
_THINK_AS_CLAUSE = rf"{_LEAD_INS}(?:{any_of(THINK_ALONE)})"
_THINK_AT_END = rf"(?:.* )?{_NO_LINK_BEFORE}(?:{any_of(THINK)})"
_ENDS_ON_THINK = re.compile(rf"(?:{_THINK_AS_CLAUSE}|{_THINK_AT_END}){_TAIL}")
_LAST_CHARACTERS = 200  # which hold any request for time that ends a text


def halts(text: str) -> bool:
    """Returns whether any sentence or clause tells the agent to hold off.

    It errs towards yes, as a call that is blocked by mistake is merely tried again.
    """
    return any(_HALTS.match(plain(clause)) for clause in _CLAUSE_END.split(text))


def opens_with_stop(text: str) -> bool:
    """Returns whether the text begins with "stop", "cancel" or the like. A plain "no" is too common to count."""
    first_clause = next(filter(None, map(plain, _CLAUSE_END.split(text))), "")
    return bool(_STOPS.match(first_clause) or _STOPS.match(plain(text)))


def has_stop(text: str) -> bool:
    """Returns whether a clause begins with "stop", "no cancel" or the like, or an objection ends on "stop"."""
    if any(_NO_THEN_STOPS.match(plain(clause)) for clause in _CLAUSE_END.split(text)):
        return True
    return plain(text).endswith(" stop") and halts(text)


def refuses(text: str) -> bool:
    """Returns whether the text turns down a permission prompt."""
    return halts(text) or bool(_DENIES.match(plain(text)))


def asks_for_time(text: str) -> bool:
    """Returns whether the text ends on "let me think", "hold on" or the like."""
    clauses = map(plain, _CLAUSE_END.split(text[-_LAST_CHARACTERS:]))
    spoken = [clause for clause in clauses if clause and not re.fullmatch(_TAIL, f" {clause}")]  # not a mere "um"
    return bool(spoken and _ENDS_ON_THINK.fullmatch(spoken[-1]))
