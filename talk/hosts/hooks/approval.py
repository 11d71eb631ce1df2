"""Decides what the user's answer to a permission prompt comes to, and what they are told of it. It has no I/O."""

from typing import Literal, NamedTuple

from talk.agents.outcome import MAYBE_SOMEONE_ELSE, Outcome
from talk.agents.request import Taken
from talk.errors import TalkError
from talk.hosts.hooks.answers import message_for_model, turns_taken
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
        is_doubtful = outcome.reason == MAYBE_SOMEONE_ELSE or bool(outcome.doubtful and not outcome.text)
        answer = (outcome.doubtful if is_doubtful else outcome.text).rpartition("\n")[2]
        if refuses(answer) or halts(outcome.text) or has_stop(outcome.heard):  # any voice can refuse
            return self._denial(outcome)
        # The answer is not a finished turn if the session has ended, or the user is still speaking.
        is_turn = outcome.outcome == "turn" or (is_doubtful and outcome.outcome != "ended")
        if attempts_phrase(answer, self._phrase):
            return self._judge_attempt(answer, is_doubtful) if is_turn else Verdict("leave", "last")
        if is_doubtful and is_turn:
            next_question = ASK if self._has_heard_reading else self.question
            return self._not_approved("someone else may have spoken", next_question, taken="none")
        return Verdict("leave", "none")

    def _denial(self, outcome: Outcome) -> Verdict:
        """The agent gets the user's words with the denial, but must not learn the phrase from them."""
        quoted = outcome._replace(
            text=self._without_phrase(outcome.text),
            doubtful=self._without_phrase(outcome.doubtful),
            interrupted_after=None,
        )
        return Verdict("deny", turns_taken(outcome), message_for_model(quoted))

    def _without_phrase(self, turns: str) -> str:
        return "\n".join("No." if attempts_phrase(turn, self._phrase) else turn for turn in turns.split("\n"))

    def _judge_attempt(self, answer: str, is_doubtful: bool) -> Verdict:
        """Judges an answer that is or resembles the phrase. It is always taken, so that the agent never gets it."""
        if self._obstacle:
            return Verdict("leave", "last", f"Not approved, because {self._obstacle}. {USE_DIALOG}")
        if is_doubtful:
            return self._not_approved("it may not have been your voice", "Can you come closer and say it again?")
        if not self._has_heard_reading:
            return self._not_approved("you had not heard all of it", self.question)
        if not is_phrase(answer, self._phrase):
            return self._not_approved("I did not hear just your phrase", "Can you say it again, by itself?")
        return Verdict("allow", "last")

    def _goes_beyond_reading(self, part_said: str) -> bool:
        """The user need not wait for the instructions that follow the reading."""
        return plain(f"{self._reading} {ASK}") in plain(part_said)

    def _not_approved(self, reason: str, next_question: str, taken: Taken = "last") -> Verdict:
        self._attempts += 1
        if self._attempts < MOST_ATTEMPTS:
            return Verdict("ask again", taken, f"Not approved, because {reason}. {next_question}")
        return Verdict("leave", taken, f"Not approved, because {reason}. {USE_DIALOG}")
