"""A reply's timing and an answer's tools, on a virtual clock with made-up engines."""

import numpy as np
import pytest

from talk.assistant.answer import Answer
from talk.assistant.assistant import Assistant
from talk.assistant.chat.protocol import ToolCall
from talk.assistant.memory.history import Exchange
from talk.jobs import Jobs
from talk.session.intents_file import load_intents
from talk.settings import Settings
from talk.tts.reply import Reply, Voice
from talk.tts.synthesizer import Speech, Synthesizer

RATE, STEP_S = 1000, 0.01
SENTENCE = "Several lengthy phrases arrived quietly."


class Clock(Jobs):
    """A job's results arrive when the time that it says it has spent has passed."""

    def __init__(self):
        super().__init__()
        self.at, self.spent, self._due = 0.0, 0.0, []

    def now(self):
        return self.at + self.spent

    def post(self, call):
        self._due.append((self.now(), call))

    def _dispatch(self, lane, job):
        job()
        self.spent = 0.0

    def step(self):
        self.at += STEP_S
        while due := next((each for each in self._due if each[0] <= self.at), None):
            self._due.remove(due)
            due[1]()


class Hum(Synthesizer):
    """Half a second for each word, between stretches of silence. It gives no word times."""

    rate = RATE

    def __init__(self, clock, speed):
        self._clock, self._speed = clock, speed

    def synthesize(self, text, how):
        for level in [0, *[0.1] * 2 * len(text.split()), 0]:
            self._clock.spent += 0.25 / self._speed
            yield Speech(np.full(RATE // 4, level, np.float32))


def played(text, speed, hold=(0, 0)):
    """The reply, and for each word how much of it had been played when the word was given."""
    clock, times = Clock(), []
    reply = Reply(clock, Voice(lambda: Hum(clock, speed), RATE, 0))
    reply.write(text)
    reply.finish()
    while not reply.track.finished:
        clock.step()
        reply.track.held = hold[0] < clock.at < hold[1]
        reply.track.read(round(RATE * STEP_S))
        reply.advance()
        times += [reply.track.played / RATE for _ in reply.newly_said()]
        assert f"{' '.join(reply.said)} {reply.unsaid}".strip() == text
    return reply, times


def test_words_without_times_are_spread_over_the_voiced_part_and_stand_still_in_a_hold():
    _, times = played(SENTENCE, speed=10, hold=(0.5, 3))
    assert times == pytest.approx([0.25, 0.75, 1.25, 1.75, 2.25], abs=0.1)


def test_the_cushion_fits_the_engines_speed():
    quick, slow, hopeless = (played(" ".join([SENTENCE] * 4), speed)[0] for speed in (5, 0.8, 0.5))
    assert (quick.track.gaps, slow.track.gaps) == (0, 0)
    assert quick.audible_at < 0.2
    assert hopeless.track.gaps <= 1


class Caller:
    model, calls_tools = "scripted", True

    def __init__(self, rounds=1):
        self._rounds = rounds

    def reply(self, messages, cancel):
        raise AssertionError("it is to be shown the tools")

    def act(self, messages, tools, cancel):
        done = sum(message["role"] == "tool" for message in messages) >= self._rounds
        yield "Done." if done else ToolCall("set_timer", '{"seconds": 60}')


def speculated(text, chat):
    clock, settings = Clock(), Settings()
    assistant = Assistant(settings, lambda: chat, load_intents(settings), clock.now, stores=True)
    answer = Answer(text, Reply(clock, None), clock, assistant, lambda _: None)
    clock.step()
    return clock, assistant, answer


@pytest.mark.parametrize("text", ["Time my egg.", "Remember that I like eggs."])
def test_nothing_is_done_before_the_turn_closes_and_all_is_undone_if_it_goes_on(text):
    clock, assistant, answer = speculated(text, Caller())
    assert not (assistant.timers.running or assistant.facts.all() or answer.reply.text.strip())
    answer.release()
    clock.step()
    assert (len(assistant.timers.running) + len(assistant.facts.all()), answer.reply.track.closed) == (1, True)
    answer.take_back()
    assert not (assistant.timers.running or assistant.facts.all())


@pytest.mark.parametrize("text", ["Time my egg.", "Forget everything."])
def test_an_abandoned_speculation_does_nothing(text):
    clock, assistant, answer = speculated(text, Caller())
    assistant.facts.remember("I like eggs.")
    answer.reply.cancel()
    clock.step()
    assert (assistant.timers.running, assistant.facts.all()) == ([], ["I like eggs."])


def test_a_turn_that_got_no_reply_comes_back_with_its_fact():
    clock, assistant, _ = speculated("Hello.", Caller())
    assistant.facts.remember("My dog is called Rex.")
    assistant.record(Exchange("Where is Rex?"))
    answer = Answer("Forget my dog.", Reply(clock, None), clock, assistant, lambda _: None)
    answer.release()
    clock.step()
    assert assistant.history.messages("Well?")[0]["content"] == "Well?"
    answer.take_back()
    assert assistant.history.messages("Well?")[0]["content"] == "Where is Rex? Well?"


@pytest.mark.parametrize(("said", "can_be_called_off"), [("Done.", True), ("Done. Shall I set another?", False)])
def test_a_no_that_answers_a_question_calls_nothing_off(said, can_be_called_off):
    clock, assistant, answer = speculated("Time my egg.", Caller())
    answer.release()
    clock.step()
    answer.reply.said = said.split()
    answer.record(is_talked_over=True)
    assert bool(assistant.talked_over) == can_be_called_off


def test_a_model_that_only_ever_calls_is_stopped():
    clock, _, answer = speculated("Time my egg.", Caller(rounds=99))
    answer.release()
    clock.step()
    assert "keeps calling" in str(answer.reply.error)


def written_slowly(text, word_s):
    """The reply, and how many words had been written when it began to sound."""
    clock, tokens, begun_at = Clock(), [f" {word}" for word in text.split()], None
    reply = Reply(clock, Voice(lambda: Hum(clock, 50), RATE, 0, begins_early=True), eager=True)
    while not reply.track.finished:
        while tokens and clock.at >= word_s * (len(text.split()) - len(tokens)):
            reply.write(tokens.pop(0))
            tokens or reply.finish()
        clock.step()
        reply.track.read(round(RATE * STEP_S))
        reply.advance()
        list(reply.newly_said())
        begun_at = begun_at or (reply.track.played and len(reply.text.split()))
    return reply, begun_at


def test_a_clause_that_is_written_quickly_begins_before_its_end_and_never_runs_dry():
    text = "Several of the lengthy phrases " + "arrived very quietly " * 12 + "today."
    reply, begun_at = written_slowly(text, word_s=0.08)
    assert (begun_at, reply.track.gaps, " ".join(reply.said)) == (3, 0, text)


@pytest.mark.parametrize(
    ("text", "word_s"),
    [("Several lengthy phrases arrived quietly.", 0.5), ("Version 2.4 of `talk` arrived quietly.", 0.02)],
)
def test_a_clause_waits_for_its_end_if_it_comes_slowly_or_is_not_plain_words(text, word_s):
    assert written_slowly(text, word_s)[0].chunks == [text]
