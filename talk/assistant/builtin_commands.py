"""Requests that are carried out without the chat model."""

import re
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from functools import partial

from talk.assistant.fact_requests import (
    EVERY_FACT,
    FIGURE_OF_SPEECH,
    LAST_FACT,
    fact_to_remember,
    opens_with_fact_request,
    topic_to_forget,
)
from talk.assistant.memory.facts import Facts
from talk.assistant.timer_requests import (
    CORRECTION,
    cancels_timer,
    corrected_duration,
    is_only_filler,
    is_plain_timer_request,
    timer_label,
)
from talk.assistant.timers import Timers
from talk.assistant.tools import Tools
from talk.assistant.undo import UndoLog
from talk.text.words import words
from talk.turn.intents import SENTENCE_END, STATEMENT, Intents

_HESITATION = r"(no|wait|oh|sorry|actually|stop|hold on|hang on|please)"
_CALLS_OFF = re.compile(
    rf"({_HESITATION} )*((don't|do not)( do (it|that))?|undo( it| that)?|never mind|no wait|wait no)( {_HESITATION})*"
)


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
        ends_in_new_request = beginning and self._is_request(last_sentence) and not CORRECTION.match(last_sentence)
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
        return is_question or intent not in (STATEMENT, "chit-chat") or opens_with_fact_request(text)

    def _running_timer_command(self, text: str) -> BuiltinCommand | None:
        """Finds a request to cancel or check a running timer. These never wait on a model, or depend on one."""
        if not self._timers.running:
            return None
        if cancels_timer(text):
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
        wants_timer = intent == "timer" and is_plain_timer_request(text)
        if duration := corrected_duration(text):
            seconds, other_words = duration
            was_asked = last is not None and last.name == "ask_length"
            is_answer = was_asked and is_only_filler(other_words)
            if wants_timer or is_answer:
                return BuiltinCommand("set_timer", partial(self._tools.set_timer, seconds, timer_label(other_words)))
        if wants_timer:
            return BuiltinCommand("ask_length", lambda: "For how long?")
        return None

    def _facts_command(self, text: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        """Finds a request to remember or to forget something."""
        if fact := fact_to_remember(text):
            return BuiltinCommand("remember", partial(self._remember, fact), fact)
        topic = topic_to_forget(text)
        if not topic or self._intents.intent_of(text) == "cancel-timer":
            return None
        return self._forget_command(text, topic, last)

    def _forget_command(self, text: str, topic: str, last: BuiltinCommand | None) -> BuiltinCommand | None:
        """Returns the command for "forget `topic`", or None if the text does not mean any stored fact."""
        if EVERY_FACT.fullmatch(topic):
            return BuiltinCommand("forget", partial(self._forget, None), forgets=self._facts.listed())
        if topic in LAST_FACT:
            return self._forgetting([last.fact]) if last and last.fact else None
        found = self._facts.about(topic)
        if not found and FIGURE_OF_SPEECH.search(text):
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
