"""Whatever several agents, their user and the machine do, in whatever order, the sessions keep their promises."""

import math
import re
import shutil
from copy import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from talk.agents import store
from talk.agents.commands import Command
from talk.agents.dispatcher import Dispatcher, MicrophoneStatus
from talk.agents.messages import Failure, Result
from talk.agents.outcome import LOST_TURN, OPEN_TURN
from talk.agents.record import OPEN_STATES, State
from talk.agents.request import Request
from talk.agents.turn_router import Remark
from talk.errors import TalkError
from talk.paths import runtime_path
from talk.session import controls
from talk.settings import Settings
from talk.turn.events import EndTurn

AGENTS = ("iris", "bob", "max")
WITH_HOOKS = ("iris", "bob")
STAY_TIMEOUT_S = 40
IDLE_TIMEOUT_S = 150
HOLD_S = Settings.hold_s
agents = st.sampled_from(AGENTS)
effects = st.sampled_from(["changes", "reads"])
choices = st.integers(0, 9)


class InstantJobs:
    def load(self, lane, engine, on_end, on_error):
        on_end()


class Process:
    """A running command, as its agent sees it."""

    def __init__(self, request, check_call):
        self.request = request
        self._check_call = check_call
        self.last_message = None
        self.command = Command(request, self._receive)

    def _receive(self, message):
        assert self.last_message is None, "it was answered twice"
        if isinstance(message, Result | Failure):
            self.last_message = message
        if isinstance(message, Result) and self.request.effect:
            self._check_call(self.request, message.outcome)


class World(RuleBasedStateMachine):
    """It plays the part of the audio loop, the commands and the clock around a real dispatcher and its store."""

    def __init__(self):
        super().__init__()
        shutil.rmtree(runtime_path(), ignore_errors=True)
        self.now = 2e9
        self.clock = patch("time.time", lambda: self.now)
        self.clock.start()
        self.numbers = count()
        self.heard = {}  # each turn, with the agent that it was routed to
        self.printed = []
        self.is_muted = False
        self.last_word_at = dict.fromkeys(AGENTS, 0.0)
        self.printed_at = {}
        self.asked_at = dict.fromkeys(AGENTS, 0.0)  # when each one's model last was
        self.denied_at = dict.fromkeys(AGENTS, -1.0)
        self.addressee = None  # of the utterance under way
        self.start_service()

    def start_service(self):
        self.dispatcher = Dispatcher(lambda: self.now, outlives_commands=True)
        self.processes = []
        self.may_stay = set()
        self.attended_at = self.now
        self.listened_at = -1.0  # when a listening command, or its reply, was last under way

    def teardown(self):
        try:
            self.drain()
        finally:
            self.clock.stop()

    def tick(self, seconds=0.01):
        self.now += seconds
        self.dispatcher.tick(MicrophoneStatus(self.is_muted))

    def start(self, agent, text="", wants="turn", effect="", **chosen):
        base = Settings(agent=agent, stay_timeout_s=STAY_TIMEOUT_S, idle_timeout_s=IDLE_TIMEOUT_S)
        request = Request(replace(base, **chosen), text, wants, f"{agent}'s conversation", began=self.now)
        request = request._replace(effect=effect, asked_at=self.asked_at[agent], has_hooks=agent in WITH_HOOKS)
        reply = SimpleNamespace(chunks_played=0, cancel=lambda: None)
        resources = SimpleNamespace(
            settings=request.settings, jobs=InstantJobs(), synthesizer=object, speech=lambda *_: reply
        )
        process = Process(request, self.check_call)
        self.processes.append(process)
        if wants == "kept" and self.dispatcher.is_suspended(agent):
            self.dispatcher.resume_stay(resources)
            self.may_stay.add(agent)
        if request.settings.stay:
            self.may_stay.add(agent)
        self.dispatcher.arrive(process.command, None if wants == "kept" else resources)
        if wants != "nothing":
            self.attended_at = self.now
        self.tick()
        return process

    def check_call(self, call, outcome):
        """At the moment when a tool call is let through or denied."""
        agent = call.settings.agent
        unread = [
            text
            for text, recipient in self.heard.items()
            if recipient == agent and self.printed_at.get(text, math.inf) > call.asked_at
        ]
        if outcome.denial:
            has_reason = unread or self.denied_at[agent] > call.asked_at or outcome.denial in (OPEN_TURN, LOST_TURN)
            assert has_reason, "a call of the model's next answer was denied"
            self.denied_at[agent] = self.now
        elif call.effect == "changes":
            assert not unread
            assert not (self.dispatcher.user_talks and self.addressee == agent)
            (session,) = [each for each in self.dispatcher.sessions if each.agent == agent]
            can_be_heard = session.wants_microphone and not self.is_muted
            assert not (can_be_heard and self.now < self.last_word_at[agent] + HOLD_S)

    def note_printed(self, process):
        outcome, times = process.last_message
        if times:
            self.printed += [(process.command.agent, text) for text in outcome.text.splitlines()]
            self.printed_at |= dict.fromkeys(outcome.text.splitlines(), self.now)
            store.note_printed(process.command.agent, times)

    def print_and_exit(self, process, reaches_service=True):
        """`reaches_service` is false for one that is killed after it has noted what it printed."""
        if isinstance(process.last_message, Result):
            self.note_printed(process)
            if reaches_service:
                self.dispatcher.confirm(process.command, "all")
        self.exit(process)

    def exit(self, process, cancelled=False):
        self.processes.remove(process)
        self.dispatcher.hang_up(process.command, cancelled)
        if process.request.wants != "nothing":
            self.attended_at = self.now

    def answered(self):
        return [process for process in self.processes if process.last_message]

    def let_answered_commands_exit(self):
        while answered := self.answered():
            self.print_and_exit(answered[0])
            self.tick()

    @rule(
        agent=agents,
        text=st.sampled_from(["", "Done.", "Shall I?"]),
        stay=st.booleans(),
        wait_s=st.sampled_from([0, 2, 30]),
    )
    def listen_or_speak(self, agent, text, stay, wait_s):
        self.start(agent, text, stay=stay, wait_s=wait_s)

    @rule(agent=agents)
    def read_aloud(self, agent):
        self.start(agent, "A note.", "nothing", wait_s=2)

    @rule(agent=agents)
    def hook(self, agent):
        self.start(agent, wants="kept", wait_s=1)

    @rule(agent=st.sampled_from(WITH_HOOKS), effect=effects, is_new=st.booleans())
    def tool_call(self, agent, effect, is_new):
        """`is_new`: it is the first of an answer, for which the model has read all that has been printed."""
        if is_new:
            self.let_answered_commands_exit()
            self.now += 0.01
            self.asked_at[agent] = self.now
        process = self.start(agent, wants="kept", effect=effect, wait_s=20)
        assert process.last_message or effect == "changes"

    @rule(agent=st.sampled_from(WITH_HOOKS), pause_s=st.sampled_from([0.5, 2, 5]), effect=effects)
    def an_agent_acts_at_once_and_the_user_goes_on(self, agent, pause_s, effect):
        """Chance alone would seldom put these steps in a row."""
        self.start(agent, wait_s=30)
        if not self.dispatcher.wants_microphone():
            return
        self.the_user_says_a_turn(agent, stops=False)
        self.tool_call(agent, effect, is_new=True)
        self.time_passes(pause_s)
        if self.dispatcher.wants_microphone():
            self.the_user_says_a_turn(agent, stops=False)
            self.tool_call(agent, effect, is_new=False)
            self.let_answered_commands_exit()
            self.tool_call(agent, "changes", is_new=False)

    @precondition(answered)
    @rule(choice=choices, reaches_service=st.booleans())
    def a_command_prints(self, choice, reaches_service):
        answered = self.answered()
        self.print_and_exit(answered[choice % len(answered)], reaches_service)

    @precondition(lambda self: self.processes)
    @rule(choice=choices, cancelled=st.booleans())
    def a_command_is_killed(self, choice, cancelled):
        self.exit(self.processes[choice % len(self.processes)], cancelled)
        self.tick()

    @precondition(lambda self: self.dispatcher.next_speech and not self.dispatcher.user_talks)
    @rule(ending=st.sampled_from(["goes on", "whole", "interrupted", "fails"]))
    def speech_goes_on(self, ending):
        speech = self.dispatcher.next_speech
        if not speech.has_started:
            self.dispatcher.speech_started(speech)
            self.dispatcher.speech_sounded(speech)
        if ending == "fails":
            self.dispatcher.speech_failed(speech, TalkError("the voice failed", ""))
        elif ending != "goes on":
            self.dispatcher.speech_finished(speech, "Shall" if ending == "interrupted" else None, 0, 0.1)
        self.tick()

    @precondition(lambda self: self.dispatcher.wants_microphone() and not (self.is_muted or self.dispatcher.user_talks))
    @rule()
    def the_user_begins(self):
        self.addressee = self.dispatcher.user.begin().settings.agent
        self.tick()

    @precondition(lambda self: self.dispatcher.wants_microphone() or self.dispatcher.user_talks)
    @rule(name=st.none() | agents, stops=st.sampled_from([False, False, False, True]))
    def the_user_says_a_turn(self, name, stops):
        if not self.dispatcher.user_talks:
            self.dispatcher.user.begin()
        text = f"{name + ', r' if name else 'R'}un test {next(self.numbers)}."
        has_left = any(each.agent == name and each.state not in OPEN_STATES for each in self.dispatcher.sessions)
        recipient = self.dispatcher.user.end_turn(EndTurn(text, "pause", ends_session=stops))
        if isinstance(recipient, Remark):  # it asks, rather than give another agent the turn
            assert has_left
            assert self.dispatcher.user.withdraw_last_turn()
        elif not (has_left and recipient.agent != name and self.dispatcher.resources_of(name)):
            self.heard[text] = recipient.agent
            self.last_word_at[recipient.agent] = self.now
        self.tick()
        assert not (stops and self.dispatcher.wants_microphone())

    @rule(seconds=st.sampled_from([0.5, 2, 5, 45]))
    def time_passes(self, seconds):
        self.let_answered_commands_exit()  # printing takes no command that long
        for _ in range(3):
            self.tick(seconds / 3)
            if any(process.request.wants != "nothing" for process in self.processes):
                self.attended_at = self.now
            self.let_answered_commands_exit()

    @precondition(lambda self: self.dispatcher.wants_microphone() and not self.dispatcher.user_talks)
    @rule()
    def every_agent_goes_away(self):
        self.let_answered_commands_exit()
        for process in list(self.processes):
            self.exit(process)
        while self.dispatcher.next_speech:
            self.speech_goes_on("whole")
        self.time_passes(5)
        assert self.may_stay or not self.dispatcher.wants_microphone()
        self.time_passes(STAY_TIMEOUT_S)
        assert not self.dispatcher.wants_microphone()

    @rule()
    def mute_or_unmute(self):
        self.is_muted = not self.is_muted
        self.tick()

    @rule()
    def talk_stop(self):
        self.now += 0.01
        controls.give("stop")
        self.tick()
        assert not (self.dispatcher.wants_microphone() or self.dispatcher.next_speech)
        self.may_stay.clear()

    @precondition(lambda self: self.now < 2e9 + 3000)  # a turn is not kept for over two hours
    @rule()
    def the_machine_sleeps(self):
        self.let_answered_commands_exit()
        self.tick(900)
        assert not self.dispatcher.wants_microphone()

    @rule()
    def the_devices_fail(self):
        self.dispatcher.devices_lost(TalkError("the microphone has stopped", ""))
        assert not (self.dispatcher.wants_microphone() or self.dispatcher.is_busy)

    @rule()
    def the_service_is_killed(self):
        for process in self.answered():
            if isinstance(process.last_message, Result):
                self.note_printed(process)
        self.start_service()

    @invariant()
    def no_turn_is_printed_twice_or_by_another_agent(self):
        assert len(self.printed) == len(set(self.printed))
        assert all(self.heard[text] == agent for agent, text in self.printed)

    @invariant()
    def no_turn_is_lost(self):
        kept = {turn.text for record in store.load_all() for turn in record.turns}
        assert self.heard.keys() == kept | {text for _, text in self.printed}

    @invariant()
    def the_microphone_is_open_only_for_a_reason(self):
        dispatcher = self.dispatcher
        has_command = any(process.request.listens for process in self.processes)
        if has_command or dispatcher.next_speech:
            self.listened_at = self.now
        stays = bool(self.may_stay) and self.now - self.attended_at <= STAY_TIMEOUT_S + 1
        lingers = self.now - self.listened_at <= 2.6 or self.just_listened()
        lingers = lingers or any(self.now - self.last_word_at[agent] <= HOLD_S for agent in WITH_HOOKS)
        assert stays or lingers or dispatcher.user_talks or not dispatcher.wants_microphone()

    def just_listened(self):
        """A command or a reply may have come and gone within one step."""
        records = [session.record for session in self.dispatcher.sessions]
        return any(self.now - max(record.active_at, record.asked_at) <= 2.6 for record in records)

    @invariant()
    def a_command_that_waits_for_a_turn_has_the_microphone_or_an_ended_session(self):
        for session in self.dispatcher.sessions:
            waiting = [
                each for each in self.dispatcher.commands if each.agent == session.agent and each.request.listens
            ]
            assert len(waiting) <= 1
            assert not waiting or session.state in (State.WAITING, State.ENDED, State.LAST_REPLY)

    def drain(self):
        """Every agent comes back for what is kept, and between them they then have every turn, each in order."""
        self.dispatcher.devices_lost(TalkError("the test is over", ""))
        self.let_answered_commands_exit()
        for agent in AGENTS:
            self.start(agent, wants="kept", wait_s=1)
        self.time_passes(5)
        assert sorted(text for _, text in self.printed) == sorted(self.heard)
        for agent in AGENTS:
            in_order = [text for text, recipient in self.heard.items() if recipient == agent]
            assert [text for each, text in self.printed if each == agent] == in_order


def test_every_turn_reaches_one_agent_once_no_change_runs_early_and_the_microphone_is_open_only_while_wanted():
    run_state_machine_as_test(World, settings=settings(max_examples=100, stateful_step_count=60))


def test_the_architecture_page_has_every_state():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", page, re.MULTILINE)) == {state.name for state in State}
