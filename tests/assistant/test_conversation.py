"""The whole engine, with a scripted chat model, in the simulated room on a virtual clock."""

from copy import replace

import numpy as np
import pytest

from talk.agents.in_process import run_in_process
from talk.agents.request import Request
from talk.assistant.loop import Loop
from talk.assistant.ui.screen import PlainScreen
from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.diagnostics.sim.user import User
from talk.errors import TalkError
from talk.session.resources import SessionResources
from talk.text.words import words
from talk.tts.synthesizer import Speech, Synthesizer
from tests.support.commands import BASE
from tests.support.engines import configured

LONG = "The release went out on Tuesday. Most people upgraded within a day. Two of them reported slow start times."
QUESTION, INTERRUPTION = "What is the capital of France?", "Wait, I meant the other country."


class ScriptedChat:
    model = "scripted"

    def __init__(self, *replies):
        self.replies, self.asked = replies, []

    def reply(self, messages, cancel):
        self.asked.append([message["content"] for message in messages[1:]])
        reply = self.replies[min(len(messages) // 2, len(self.replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        yield from (f"{word} " for word in reply.split())


def exchange(resources, text=""):
    """`speak`, or with no text `listen`."""
    received = []
    request = Request(
        replace(resources.settings, agent="agent"), text, "turn" if resources.audio.mic_rate else "nothing"
    )
    run_in_process(request, resources, received.append)
    return received[-1].outcome


@pytest.fixture
def staged(loaders):
    def make(chat_s=0.2, **settings):
        room = Room(rate=RATE, paced=False)
        jobs = VirtualJobs(room, {"stt": 0.15, "tts": 0.06, None: chat_s})
        return room, SessionResources(configured(BASE, **settings), room, *loaders, jobs=jobs)

    return make


@pytest.fixture
def voice(clip):
    return lambda text: read_audio(clip(text), RATE)


@pytest.fixture
def converse(staged):
    def run(chat, user, screen=PlainScreen, **settings):
        room, resources = staged(**settings)
        loop = Loop(resources, lambda: chat, screen())
        room.script = user.script(room, lambda: room.now > 0.5, lambda: loop.session.is_idle)
        return loop, loop.run(keyboard=False, done=lambda: room.finished)

    return run


def test_the_history_holds_only_what_was_heard(converse, voice):
    chat = ScriptedChat(LONG, "Fine.")
    loop, _ = converse(chat, User(voice(QUESTION), voice(INTERRUPTION), barge_after_s=1.5))
    question, heard, interruption = chat.asked[-1]
    assert (words(question), words(interruption)) == (words(QUESTION), words(INTERRUPTION))
    assert LONG.startswith(heard)
    assert 4 <= len(heard.split()) <= 9
    assert [report.interrupts for report in loop.reports] == [1, 0]


def test_going_on_before_the_reply_sounds_makes_one_turn(converse, voice):
    chat = ScriptedChat("Fine.")
    both = np.concatenate([voice("Run the tests again."), np.zeros(RATE // 2, "f"), voice("Then show me the report.")])
    loop, _ = converse(chat, User(both), chat_s=1.0)
    assert [words(text) for text in chat.asked[-1]] == [words("Run the tests again. Then show me the report.")]
    assert [report.reply for report in loop.reports] == ["", "Fine."]


def test_a_backchannel_costs_a_hold_and_no_word(converse, voice):
    (report,) = converse(ScriptedChat(LONG), User(voice(QUESTION), voice("Okay.")))[0].reports
    assert (report.reply, report.holds, report.false_holds, report.gaps) == (LONG, 1, 1, 0)


def test_a_bare_stop_gets_silence_and_no_reply(converse, voice):
    (report,) = converse(ScriptedChat(LONG), User(voice(QUESTION), voice("Hold on, please.")))[0].reports
    assert report.interrupts == 1


def test_speculation_hides_the_chat_model_in_the_pause(converse, voice):
    statement = voice("The weather was lovely because")  # so that the pause is a long one
    loops = [converse(ScriptedChat("Good."), User(statement), speculate_ms=ms)[0] for ms in (100, 0)]
    ahead, behind = (loop.reports[0] for loop in loops)
    assert (ahead.speculation, ahead.first_audio["chat"], ahead.first_audio["tts"]) == ("adopted", 0, 0)
    assert (behind.speculation, behind.first_audio["chat"]) == ("none", pytest.approx(0.2, abs=0.02))


def test_a_failed_reply_is_told_and_the_loop_goes_on(converse, voice, capsys):
    chat = ScriptedChat(TalkError("the server is down", "Start it."))
    loop, _ = converse(chat, User(voice(QUESTION), again=[voice(QUESTION)]))
    assert capsys.readouterr().err.count("[talk] the server is down. Start it.") == 2
    assert loop.failed


def test_a_stop_phrase_ends_the_loop(converse, voice):
    loop, reason = converse(ScriptedChat("Paris."), User(voice("Please stop talking now.")))
    assert (reason, list(loop.reports)) == ("stop phrase", [])


def test_the_chat_judge_is_asked_to_pick_a_candidate(converse, voice):
    class Judge(ScriptedChat):
        def reply(self, messages, cancel):
            yield "0" if "0. None of them" in messages[-1]["content"] else "Done."

    (report,) = converse(Judge(), User(voice("Set a timer for ten minutes.")), chat_judge=True)[0].reports
    assert report.closed_by == "long pause"


def test_speak_says_after_which_words_it_was_interrupted(staged, voice):
    room, resources = staged()

    def script():
        yield from room.wait(3)
        yield from room.say(voice(INTERRUPTION))

    room.script = script()
    result = exchange(resources, LONG)
    assert words(result.text) == words(INTERRUPTION)
    assert LONG.startswith(result.interrupted_after)
    assert 6 <= len(result.interrupted_after.split()) <= 11


@pytest.mark.parametrize(("echo", "after_s"), [(0, 0.2), (0.35, 0.05), (1, 0.5)])
def test_words_over_the_very_start_of_a_first_reply_are_all_kept(echo, after_s, staged, voice):
    room, resources = staged(idle_timeout_s=1)
    room.echo = echo

    def script():
        while not room.sounded_s:
            yield
        yield from room.wait(after_s)
        yield from room.say(voice(QUESTION))

    room.script = script()
    assert words(exchange(resources, LONG).text) == words(QUESTION)


@pytest.mark.parametrize("beep_freq", [300, 880, 2000])
def test_a_loud_echo_of_the_cue_is_no_word(beep_freq, staged):
    room, resources = staged(idle_timeout_s=4, beep_freq=beep_freq, beep_ms=400)
    room.echo = 1.5
    assert exchange(resources).reason == "silence"


def test_speech_over_the_cue_keeps_its_first_word(staged, voice):
    room, resources = staged()
    room.script = room.say(np.pad(voice("Do not delete the branch."), (RATE // 10, 0)))
    assert words(exchange(resources).text) == words("Do not delete the branch.")


def test_the_ready_delay_ignores_the_microphone(staged, voice):
    room, resources = staged(ready_delay_ms=3000, idle_timeout_s=5)
    room.script = room.say(voice(QUESTION))
    assert exchange(resources).reason == "silence"


def test_a_long_text_is_synthesized_only_a_little_ahead(staged):
    class Hum(Synthesizer):
        rate, chunks = RATE, 0

        def synthesize(self, text, how):
            assert self.chunks < room.now + 8
            self.chunks += 1
            yield Speech(np.full(RATE, 0.1, np.float32))

    room, resources = staged()
    room.mic_rate, hum = 0, Hum()
    result = exchange(replace(resources, synthesizer=lambda: hum), "Another sentence. " * 60)
    assert (result.outcome, result.gaps, hum.chunks) == ("spoken", 0, 60)
