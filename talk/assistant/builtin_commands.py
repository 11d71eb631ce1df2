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
from talk.assistant.undo import UndoLog
from talk.text.words import WORD, words
from talk.turn.intents import SENTENCE_END, STATEMENT, Intents, without_preamble

MOST_TIMER_REQUEST_WORDS = 24
# Talk about timers, as against asking for one.
_ABOUT_TIMERS = re.compile(
    r"^(how|why|what|where|when|who|which|is|are|was|did|does|do i|should)\b"
    r"|^(explain|write|show|tell me (how|about|why))\b"
    r"|^(\S+ ){0,3}(don't|not|never|didn't|if|yesterday)\b"
    r"|\b(code|function|script|python|javascript|java)\b"
    r"|^(he|she|they|it|my|i have|(i|we)('ve| have| already| just)* (set|started|made|had))\b"
)
_CANCELS = re.compile(
    r"(cancel|stop|abort)( (it|that|this|them|all|both))*( please)?|never mind|forget (about )?it"
    r"|(cancel|stop|abort) (the|my|that) (timer|alarm|countdown) (for|called|named)( \S+){1,4}"
)
_HESITATION = r"(no|wait|oh|sorry|actually|stop|hold on|hang on|please)"
_CALLS_OFF = re.compile(
    rf"({_HESITATION} )*((don't|do not)( do (it|that))?|undo( it| that)?|never mind|no wait|wait no)( {_HESITATION})*"
)
_LABEL = re.compile(
    r"\b(?:timer|alarm|countdown|me)\b.*?\b(?:called|named|for (?:the|my)|to(?! go off)) "
    r"(?P<after_noun>.+?)( (for|in|after|please))*$"
    r"|\b(?:an?|the|my) (?!(?:new|quick|second|another|short|kitchen) )(?P<before_noun>\w+) timer\b"
)
_FILLER_WORDS = frozenset(words("for make it about just please thanks say let's um uh oh okay ok maybe set a timer"))
_REMEMBER = re.compile(r"(remember|(don't|do not) forget|make a note(?= that))( that| this)? ")
_REMEMBER_THAT = re.compile(r"(\W*\w.*[.!,]) +(?:so |please )*remember (?:that|this|it)(?:,? please)?\W*", re.I)
_CORRECTION = re.compile(r"\b(?:no|actually|sorry|i mean|make (?:it|that))\b", re.IGNORECASE)
_RECALLS = re.compile(r"(when|what|how|who|where|why|which|if|whether|me|the time|time|anything|it|that|this)\b")
_FORGET = re.compile(r"forget( about| that)? ")
_EVERYTHING = re.compile(
    r"(everything|it all|all( of)?( the| my| your)?( facts)?|the facts|what you know|me)"
    r"( (that )?(you know|you remember|i('ve| have)? (ever )?told you))?( about me)?( please)?"
)
_LAST_FACT = ("it", "all about it", "that", "this", "please", "what i just said", "what i just told you")
# "Forget the tests, let's deploy" is a figure of speech.
_FIGURE_OF_SPEECH = re.compile(r"^(?>.*?forget).*\w[,;.!?] +(?!please)\w|\b(and|for now)\b", re.IGNORECASE)
_POLITE_REQUEST = re.compile(r"\W*(\w+\W+){0,2}(can|could|will|would) you", re.IGNORECASE)
_LEADING_SYMBOLS = "\"'“‘$€£(/~@"  # these belong to the word that follows them


@dataclass(frozen=True)
class BuiltinCommand:
    """A request that has been recognized. Nothing happens until `run` is called."""

    name: str
    run: Callable[[], str]  # returns what to say
    fact: str = ""  # the one that it stores
    forgets: Sequence[str] = ()  # the facts that it drops
    rest: str = ""  # a further request in the same turn

    @property
    def is_private(self) -> bool:
        """Tells whether it stays out of the history, where a forgotten fact or an undone turn would live on."""
        return self.name in ("remember", "forget", "undo")


class BuiltinCommands:
    """Recognizes the built-in commands. Finding one changes nothing, so it is safe on a turn that may yet go on."""

    def __init__(self, intents: Intents, facts: Facts, timers: Timers) -> None:
        self._intents = intents
        self._facts = facts
        self._timers = timers
        self._tools = Tools(timers)

    def find(self, text: str, last: BuiltinCommand | None, as_tool: bool) -> BuiltinCommand | None:
        """Returns the command that the turn asks for, or None if the turn is for the chat model.

        `last` is the previous turn's command. With `as_tool`, commands also stand in for the tools of a chat model
        that cannot call them. The turn's last sentence may be a request of its own.
        """

        def find_in(part: str) -> BuiltinCommand | None:
            command = self._running_timer_command(part) or self._facts_command(part, last)
            if command is None and as_tool:
                return self._tool_command(part, last)
            return command

        *earlier, last_sentence = SENTENCE_END.split(text)
        beginning = " ".join(earlier)
        ends_in_new_request = beginning and self._is_request(last_sentence) and not _CORRECTION.match(last_sentence)
        if not ends_in_new_request:
            return find_in(text)
        if command := find_in(beginning):
            if command.name == "ask_length":  # the length may be in the last sentence
                return find_in(text)
            return replace(command, rest=last_sentence)
        if self._is_request(beginning):
            return None
        return find_in(last_sentence)

    def _is_request(self, text: str) -> bool:
        intent = self._intents.in_last_sentence(text).intent
        is_question = text.endswith("?") and len(words(text)) > 1
        if is_question or intent not in (STATEMENT, "chit-chat"):
            return True
        said = without_preamble(text)
        if _FORGET.match(said):
            return True
        return bool(_REMEMBER.match(said)) and len(said.split()) > 2

    def _running_timer_command(self, text: str) -> BuiltinCommand | None:
        """Finds a request to cancel or check a running timer. These never wait on a model, or depend on one."""
        if not self._timers.running:
            return None
        if _CANCELS.fullmatch(without_preamble(text)):
            return BuiltinCommand("cancel_timer", partial(self._tools.cancel_timer, text))
        if self._intents.intent_of(text) in ("cancel-timer", "time-left"):
            return self._tool_command(text, None)
        return None

    def _tool_command(self, text: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        """Finds a request that a chat model would answer by calling a tool."""
        intent = self._intents.intent_of(text)
        if intent == "cancel-timer":
            return BuiltinCommand("cancel_timer", partial(self._tools.cancel_timer, text))
        if intent == "time-left":
            return BuiltinCommand("check_timers", self._tools.check_timers)
        if intent == "time":
            return BuiltinCommand("get_time", self._tools.get_time)
        wants_timer = intent == "timer" and _is_plain_timer_request(text)
        if duration := _corrected_duration(text):
            seconds, other_words = duration
            was_asked = last is not None and last.name == "ask_length"
            is_answer = was_asked and set(words(other_words)) <= _FILLER_WORDS
            if wants_timer or is_answer:
                return BuiltinCommand("set_timer", partial(self._tools.set_timer, seconds, _timer_label(other_words)))
        if wants_timer:
            return BuiltinCommand("ask_length", lambda: "For how long?")
        return None

    def _facts_command(self, text: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        """Finds a request to remember or to forget something."""
        if fact_first := _REMEMBER_THAT.fullmatch(text):  # "I like tea. Remember that."
            text = f"Remember that {fact_first[1].rstrip(',')}"
        said = without_preamble(text)
        if opening := _REMEMBER.match(said):
            fact = _stated_fact(text, opening[0], said[opening.end() :])
            if fact:
                return BuiltinCommand("remember", partial(self._remember, fact), fact)
        opening = _FORGET.match(said)
        if not opening or self._intents.intent_of(text) == "cancel-timer":
            return None
        topic = said[opening.end() :].removesuffix(" please")
        return self._forget_command(text, topic, last)

    def _forget_command(self, text: str, topic: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        """Returns the command for "forget `topic`", or None if the text does not mean any stored fact."""
        if _EVERYTHING.fullmatch(topic):
            return BuiltinCommand("forget", partial(self._forget, None), forgets=self._facts.listed())
        if topic in _LAST_FACT:
            return self._forgetting([last.fact]) if last and last.fact else None
        found = self._facts.about(topic)
        if not found and _FIGURE_OF_SPEECH.search(text):
            return None
        return self._forgetting(found)

    def _forgetting(self, facts: list[str]) -> BuiltinCommand:
        return BuiltinCommand("forget", partial(self._forget, facts), forgets=facts)

    def _remember(self, fact: str) -> str:
        self._facts.remember(fact)
        return "I will remember that."

    def _forget(self, facts: list[str] | None) -> str:
        """Forgets those facts, or with None all of them, and returns what to say."""
        if facts == []:
            return "I have no fact like that to forget."
        self._facts.forget(facts)
        if facts is None:
            return "I have forgotten every fact."
        return f"I have forgotten {len(facts)} facts." if len(facts) > 1 else "I have forgotten that."


def undo_command(text: str, last_turn: UndoLog | None) -> BuiltinCommand | None:
    """Returns the command that undoes the last turn, if the text only calls that off, as "no wait, don't" does."""
    if not last_turn or not _CALLS_OFF.fullmatch(" ".join(words(text))):
        return None

    def undo() -> str:
        last_turn.undo()
        return "I have undone that."

    return BuiltinCommand("undo", undo)


def _is_plain_timer_request(text: str) -> bool:
    """Returns whether a text about a timer is short, and asks for one rather than talks about one."""
    said = without_preamble(text)
    return len(said.split()) <= MOST_TIMER_REQUEST_WORDS and not _ABOUT_TIMERS.search(said)


def _timer_label(text: str) -> str:
    label = _LABEL.search(text)
    if not label:
        return ""
    return label["after_noun"] or label["before_noun"]


def _corrected_duration(text: str) -> tuple[float, str] | None:
    """Does what `find_duration` does, but follows a correction such as "five minutes, no, ten"."""
    first, *corrections = _CORRECTION.split(text)
    duration = find_duration(first)
    if not duration:
        return find_duration(text)
    seconds, other_words = duration
    if corrections:
        unit = in_words(seconds).split()[1]  # a correction may leave it out
        if corrected := find_duration(f"{corrections[-1]} {unit}"):
            seconds, _ = corrected
    return seconds, other_words


def _stated_fact(text: str, opening: str, rest: str) -> str:
    """Returns the fact as it is written in `text`, or "" if there is none, as in "Remember when we met?".

    `opening` is the text's "remember that" or its like, and `rest` is the normalized words after it.
    """
    is_question = text.rstrip().endswith("?") and not _POLITE_REQUEST.match(text)
    asks_to_recall = not opening.endswith(("that ", "this ")) and _RECALLS.match(rest)
    if is_question or asks_to_recall or " " not in rest:
        return ""
    written_words = list(WORD.finditer(text))
    first_word = written_words[-len(rest.split())]
    start = len(text[: first_word.start()].rstrip(_LEADING_SYMBOLS))
    sentence = re.sub(r"(, please[.?!]*|\?)$", ".", text[start:].strip(), flags=re.IGNORECASE)
    fact = " ".join(sentence.split())
    if rest.startswith("to "):
        return f"Remember {fact}"
    return fact[0].upper() + fact[1:]
