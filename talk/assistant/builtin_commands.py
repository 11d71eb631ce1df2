"""Requests that are carried out without the chat model."""

import re
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from functools import partial

from talk.assistant.durations import find_duration, in_words
from talk.assistant.memory.facts import Facts
from talk.assistant.timers import Timers
from talk.assistant.tools import Tools
from talk.text.words import WORD, words
from talk.turn.end_of_turn import SENTENCE_END, WordJudge, without_preamble

MOST_PLAIN_WORDS = 24
# Talk about timers, as against asking for one.
_NOT_PLAIN = re.compile(
    r"^(how|why|what|where|when|who|which|is|are|was|did|does|do i|should)\b"
    r"|^(explain|write|show|tell me (how|about|why))\b"
    r"|^(\S+ ){0,3}(don't|not|never|didn't|if|yesterday)\b"
    r"|\b(code|function|script|python|javascript|java)\b"
    r"|^(he|she|they|it|my|i have|(i|we)('ve| have| already| just)* (set|started|made|had))\b"
)
_CALLS_OFF = re.compile(r"(cancel|stop|abort)( (it|that|this|them|all|both))*( please)?|never mind|forget (about )?it")
_LABEL = re.compile(
    r"\b(?:timer|alarm|countdown|me)\b.*?\b(?:called|named|for (?:the|my)|to(?! go off)) "
    r"(.+?)( (for|in|after|please))*$"
    r"|\b(?:an?|the|my) (?!(?:new|quick|second|another|short|kitchen) )(\w+) timer\b"
)
_FILLS_A_PAUSE = frozenset(words("for make it about just please thanks say let's um uh oh okay ok maybe set a timer"))
_REMEMBER = re.compile(r"(remember|(don't|do not) forget|make a note(?= that))( that| this)? ")
_REMEMBER_THAT = re.compile(r"(\W*\w.*[.!,]) +(?:so |please )*remember (?:that|this|it)(?:,? please)?\W*", re.I)
_CORRECTION = re.compile(r"\b(?:no|actually|sorry|i mean|make (?:it|that))\b", re.IGNORECASE)
_RECALLS = re.compile(r"(when|what|how|who|where|why|which|if|whether|me|the time|time|anything|it|that|this)\b")
_FORGET = re.compile(r"forget( about| that)? ")
_EVERYTHING = re.compile(
    r"(everything|it all|all( of)?( the| my| your)?( facts)?|the facts|what you know|me)"
    r"( (that )?(you know|you remember|i('ve| have)? (ever )?told you))?( about me)?( please)?"
)


@dataclass(frozen=True)
class BuiltinCommand:
    name: str
    run: Callable[[], str]  # returns what to say
    fact: str = ""  # the one that it stores
    forgets: Sequence[str] = ()  # the facts that it drops
    rest: str = ""  # a further request in the same turn

    @property
    def is_private(self) -> bool:
        """Whether it stays out of the history, where a forgotten fact would live on."""
        return self.name in ("remember", "forget")


class BuiltinCommands:
    """Finding an errand changes nothing, so it is safe on a turn that may yet go on. `last` is the turn before's."""

    def __init__(self, judge: WordJudge, facts: Facts, timers: Timers) -> None:
        self._judge, self._facts, self._timers, self._tools = judge, facts, timers, Tools(timers)

    def find(self, text: str, last: BuiltinCommand | None, as_tool: bool) -> BuiltinCommand | None:
        """`as_tool`: stand in for a chat model that cannot call tools."""

        def within(part: str) -> BuiltinCommand | None:
            errand = self._on_running_timer(part) or self._on_facts(part, last)
            return errand or (self._as_tool(part, last) if as_tool else None)

        *earlier, tail = SENTENCE_END.split(text)
        head = " ".join(earlier)
        if not (head and self._is_request(tail)) or _CORRECTION.match(tail):
            return within(text)
        if errand := within(head):
            return within(text) if errand.name == "ask_length" else replace(errand, rest=tail)
        return None if self._is_request(head) else within(tail)

    def _is_request(self, text: str) -> bool:
        said = without_preamble(text)
        asks = self._judge(text).intent not in ("statement", "incomplete", "chit-chat")
        return asks or bool(_FORGET.match(said) or (_REMEMBER.match(said) and said.split()[2:]))

    def _on_running_timer(self, text: str) -> BuiltinCommand | None:
        """These never wait on a model, or depend on one."""
        if not self._timers.running:
            return None
        if _CALLS_OFF.fullmatch(without_preamble(text)):
            return BuiltinCommand("cancel_timer", partial(self._tools.cancel_timer, text))
        return self._as_tool(text, None) if self._judge.intent_of(text) in ("cancel-timer", "time-left") else None

    def _as_tool(self, text: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        intent, said, length = self._judge.intent_of(text), without_preamble(text), _length(text)
        if intent == "cancel-timer":
            return BuiltinCommand("cancel_timer", partial(self._tools.cancel_timer, text))
        if intent == "time-left":
            return BuiltinCommand("check_timers", self._tools.check_timers)
        if intent == "time":
            return BuiltinCommand("get_time", self._tools.get_time)
        answers = last and last.name == "ask_length" and length and set(words(length[1])) <= _FILLS_A_PAUSE
        plain = intent == "timer" and len(said.split()) <= MOST_PLAIN_WORDS and not _NOT_PLAIN.search(said)
        if length and (answers or plain):
            label = _LABEL.search(length[1])
            return BuiltinCommand(
                "set_timer", partial(self._tools.set_timer, length[0], label[1] or label[4] if label else "")
            )
        return BuiltinCommand("ask_length", lambda: "For how long?") if plain else None

    def _on_facts(self, text: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        if afterwards := _REMEMBER_THAT.fullmatch(text):
            text = f"Remember that {afterwards[1].rstrip(',')}"
        said = without_preamble(text)
        if (opening := _REMEMBER.match(said)) and (fact := _stated(text, said[opening.end() :], opening[0])):
            return BuiltinCommand("remember", partial(self._remember, fact), fact)
        if not (opening := _FORGET.match(said)) or self._judge.intent_of(text) == "cancel-timer":
            return None
        topic = said[opening.end() :].removesuffix(" please")
        if _EVERYTHING.fullmatch(topic):
            return BuiltinCommand("forget", partial(self._forget, None), forgets=self._facts.listed())
        if topic in ("it", "all about it", "that", "this", "please", "what i just said", "what i just told you"):
            return self._forgetting([last.fact]) if last and last.fact else None
        found = self._facts.about(topic)
        # "Forget the tests, let's deploy" is a figure of speech.
        is_figure = re.search(r"^(?>.*?forget).*\w[,;.!?] +(?!please)\w|\b(and|for now)\b", text, re.IGNORECASE)
        return self._forgetting(found) if found or not is_figure else None

    def _forgetting(self, facts: list[str]) -> BuiltinCommand:
        return BuiltinCommand("forget", partial(self._forget, facts), forgets=facts)

    def _remember(self, fact: str) -> str:
        self._facts.remember(fact)
        return "I will remember that."

    def _forget(self, facts: list[str] | None) -> str:
        if facts == []:
            return "I have no fact like that to forget."
        self._facts.forget(facts)
        if facts is None:
            return "I have forgotten every fact."
        return f"I have forgotten {len(facts)} facts." if facts[1:] else "I have forgotten that."


def _length(text: str) -> tuple[float, str] | None:
    """A correction counts: "five minutes, no, ten"."""
    first, *corrections = _CORRECTION.split(text)
    if not (length := find_duration(first)):
        return find_duration(text)
    unit = in_words(length[0]).split()[1]
    corrected = corrections and find_duration(f"{corrections[-1]} {unit}")
    return (corrected[0], length[1]) if corrected else length


def _stated(text: str, rest: str, opening: str) -> str:
    """The fact as it was written, if `rest` is one. "Remember when we met?" is a question."""
    asks = text.rstrip().endswith("?") and not re.match(r"\W*(\w+\W+){0,2}(can|could|will|would) you", text, re.I)
    if asks or " " not in rest or (not opening.endswith(("that ", "this ")) and _RECALLS.match(rest)):
        return ""
    first = list(WORD.finditer(text))[-len(rest.split())]
    start = len(text[: first.start()].rstrip("\"'“‘$€£(/~@"))
    fact = " ".join(re.sub(r"(, please[.?!]*|\?)$", ".", text[start:].strip(), flags=re.IGNORECASE).split())
    return f"Remember {fact}" if rest.startswith("to ") else fact[0].upper() + fact[1:]
