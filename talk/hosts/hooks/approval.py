"""Decides what the user's answer to a permission prompt comes to, and what they are told of it. It has no I/O."""

from typing import Literal, NamedTuple

from talk.agents.outcome import MAYBE_SOMEONE_ELSE, Outcome
from talk.agents.request import Taken
from talk.errors import TalkError
from talk.hosts.hooks.answers import taken, told
from talk.hosts.hooks.permission_prompt import Prompt
from talk.text.approval import attempts_phrase, is_phrase
from talk.text.control_words import halts, has_stop, plain, refuses
from talk.text.words import words
from talk.turn.barge_in import is_backchannel

MOST_ATTEMPTS = 3
ASK = "Your answer?"  # the answer to a question needs no wake phrase
USE_DIALOG = "Use the dialog."


class Verdict(NamedTuple):
    behavior: Literal["allow", "deny", "ask again", "leave"]  # the first two are the hosts' own words
    taken: Taken
    message: str = ""  # for the agent after a denial, and otherwise for the user


def check_phrase(phrase: str) -> None:
    """Raises if ordinary talk could approve a prompt."""
    if words(phrase) and (len(words(phrase)) < 2 or is_backchannel(plain(phrase)) or refuses(phrase)):
        raise TalkError("TALK_APPROVAL_PHRASE could be said by chance", "Choose two or more unusual words.")


class Approval:
    """One prompt, over the user's attempts to answer it."""

    def __init__(self, prompt: Prompt, phrase: str, is_silent: bool) -> None:
        check_phrase(phrase)
        self._phrase = phrase
        self._reading = prompt.text
        self._obstacle = prompt.obstacle
        if is_silent:
            self._obstacle = "nothing is read out"
        elif attempts_phrase(prompt.text, phrase):  # the speaker's echo could approve it
            self._obstacle = "it has your phrase in it"
        self._has_heard_reading = False
        self._attempts = 0

    @property
    def question(self) -> str:
        asked = f"{self._reading} {ASK}"
        if not words(self._phrase):
            return f"{asked} Say no to refuse."
        if self._obstacle:
            return f"{asked} Say no to refuse. Only the dialog can approve it."
        return f"{asked} Say your phrase, or no."

    def judge(self, outcome: Outcome) -> Verdict:
        """Takes what came back from the question, or from the message of an earlier verdict."""
        if outcome.interrupted_after is None or self._goes_beyond_reading(outcome.interrupted_after):
            self._has_heard_reading = True
        if outcome.reason == MAYBE_SOMEONE_ELSE or (outcome.doubtful and not outcome.text):
            return self._judge_doubtful(outcome)
        *earlier, last = outcome.text.split("\n")
        is_attempt = attempts_phrase(last, self._phrase)
        if refuses(last) or any(map(halts, earlier)) or has_stop(outcome.doubtful):
            text = "\n".join([*earlier, "No." if is_attempt else last])  # the agent must not learn the phrase
            return Verdict("deny", taken(outcome), told(outcome._replace(text=text, interrupted_after=None)))
        if not is_attempt:
            return Verdict("leave", "none")
        if outcome.outcome != "turn":  # the session has ended
            return Verdict("leave", "last")
        if self._obstacle:
            return Verdict("leave", "last", f"Not approved, because {self._obstacle}. {USE_DIALOG}")
        if not self._has_heard_reading:
            return self._refusal("you had not heard all of it", self.question)
        if not is_phrase(last, self._phrase):
            return self._refusal("I did not hear just your phrase", "Can you say it again, by itself?")
        return Verdict("allow", "last")

    def _judge_doubtful(self, outcome: Outcome) -> Verdict:
        """A voice that may be someone else's can refuse, but approves nothing and does not end the asking."""
        *earlier, last = outcome.doubtful.split("\n")
        is_attempt = attempts_phrase(last, self._phrase)
        if refuses(last) or halts(outcome.text):
            doubtful = "\n".join([*earlier, "No." if is_attempt else last])
            return Verdict("deny", taken(outcome), told(outcome._replace(doubtful=doubtful, interrupted_after=None)))
        if outcome.outcome == "ended":
            return Verdict("leave", "last" if is_attempt else "none")
        if is_attempt:
            return self._refusal("it may not have been your voice", "Can you come closer and say it again?")
        next_question = ASK if self._has_heard_reading else self.question
        return self._refusal("someone else may have spoken", next_question)._replace(taken="none")

    def _goes_beyond_reading(self, part_said: str) -> bool:
        """The user need not wait for the instructions that follow the reading."""
        return plain(f"{self._reading} {ASK}") in plain(part_said)

    def _refusal(self, reason: str, next_question: str) -> Verdict:
        self._attempts += 1
        if self._attempts < MOST_ATTEMPTS:
            return Verdict("ask again", "last", f"Not approved, because {reason}. {next_question}")
        return Verdict("leave", "last", f"Not approved, because {reason}. {USE_DIALOG}")
