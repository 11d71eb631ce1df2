"""One agent's session, as stories: events in, and the actions and states that follow."""

from copy import replace
from itertools import count

import pytest

from talk.agents import events as e
from talk.agents.outcome import Outcome, advice
from talk.agents.record import STOP_PHRASE, SessionRecord, State, Turn
from talk.agents.request import Request
from talk.agents.session import AgentSession
from talk.settings import Settings

NO_STOP = e.Stopped(0, "")


class Story:
    def __init__(self, record=None, outlives_commands=True):
        self.session = AgentSession(record or SessionRecord("iris"), outlives_commands)
        self.now = 1000.0
        self.outcomes = {}
        self.actions = []
        self._numbers = count(1)

    @property
    def state(self):
        return self.session.state

    def tell(self, *events):
        for event in events:
            for action in self.session.handle(event, self.now):
                self.actions.append(action)
                if isinstance(action, e.Respond):
                    self.outcomes[action.command] = action.outcome

    def wait(self, seconds=0.0, **tick):
        self.now += seconds
        self.tell(e.Tick(**tick))

    def run(self, text="", wants="turn", tool_started="", **settings):
        number = next(self._numbers)
        request = Request(replace(Settings(), **settings), text, wants, "chat", tool_started=tool_started)
        self.tell(e.CatchUp(NO_STOP), e.CommandArrived(number, request), e.Tick())
        return number

    def exit(self, command):
        """It prints its outcome and leaves."""
        self.tell(e.Printed(command, "all"), e.CommandLeft(command))
        return self.outcomes[command]

    def say(self, reply):
        self.tell(e.ReplyStarted(reply))
        self.now += 1
        self.tell(e.ReplyFinished(reply), e.Tick())

    def hear(self, text):
        self.now += 1
        self.tell(e.TurnHeard(Turn(self.now, text)), e.Tick())

    def stay(self, **settings):
        command = self.run(stay=True, wait_s=1, **settings)
        self.wait(1)
        assert (self.exit(command).outcome, self.state) == ("waiting", State.STAYING)


@pytest.fixture
def story():
    return Story()


def test_a_plain_conversation(story):
    listen = story.run()
    assert (story.state, story.session.wants_cue) == (State.WAITING, True)
    story.hear("Run the tests.")
    assert (story.exit(listen).text, story.state) == ("Run the tests.", State.WORKING)
    speak = story.run("They pass.")
    assert story.actions[-1] == e.Speak(speak, skip_chunks=0, is_posted=False)
    story.say(speak)
    story.tell(e.TurnHeard(Turn(story.now, "Commit it.")), e.EndRequested(STOP_PHRASE), e.Tick())
    assert (story.exit(speak)[:3], story.state) == (("ended", "Commit it.", STOP_PHRASE), State.LAST_REPLY)
    last = story.run("Committed.")
    assert not story.session.wants_microphone
    story.say(last)
    assert (story.exit(last)[:2], story.state) == (("ended", ""), State.IDLE)


def test_a_turn_is_kept_until_it_has_been_printed(story):
    killed = story.run()
    story.hear("Do not deploy.")
    story.tell(e.CommandLeft(killed))
    assert story.exit(story.run()).text == "Do not deploy."
    assert story.session.record.turns == ()


def test_a_killed_command_leaves_a_moment_to_begin_and_a_turn_is_then_heard_out(story):
    story.tell(e.CommandLeft(story.run()))
    assert story.state is State.LINGERING
    story.wait(0.2, user_talks=True, is_addressee=True)
    story.wait(60, user_talks=True, is_addressee=True)
    assert story.state is State.LINGERING
    story.hear("Wait.")
    assert story.state is State.WORKING


def test_ctrl_c_ends_the_session_at_once(story):
    command = story.run(stay=True)
    story.wait(1, user_talks=True, is_addressee=True)
    story.tell(e.CommandLeft(command, cancelled=True))
    story.wait(user_talks=True, is_addressee=True)
    assert story.state is State.IDLE


def test_an_end_that_comes_while_a_turn_is_being_printed_is_still_told(story):
    first = story.run(stay=True)
    story.hear("Run the tests.")
    story.tell(e.EndRequested(STOP_PHRASE))
    assert (story.exit(first).outcome, story.state) == ("turn", State.ENDED)
    assert story.exit(story.run()).outcome == "ended"


def test_staying_is_suspended_when_no_agent_is_there_and_a_hook_resumes_it_with_a_cue(story):
    story.stay()
    story.tell(e.CuePlayed())
    story.wait(601, unattended_s=601)
    assert (story.state, "words may be missing" in story.actions[-1].message) == (State.SUSPENDED, True)
    story.tell(e.StayResumed(Settings()))
    assert (story.state, story.session.wants_cue) == (State.STAYING, True)


def test_a_running_tool_call_shows_that_the_agent_is_there(story):
    story.stay()
    story.exit(story.run(wants="kept", wait_s=1, tool_started="build"))
    assert (story.session.is_attended(story.now + 3600), story.session.is_attended(story.now + 9000)) == (True, False)
    story.stay()
    assert not story.session.is_attended(story.now)


@pytest.mark.parametrize(
    ("later_s", "text", "listens"), [(60, "", False), (180, "", True), (180, "Done.", False)], ids=str
)
def test_after_a_stop_only_a_late_listen_starts_a_new_session(later_s, text, listens, story):
    story.stay()
    story.tell(e.Stopped(story.now, ""))
    story.wait(later_s)
    story.run(text, stay=True)
    assert story.session.wants_microphone == listens


def test_a_stored_record_never_opens_the_microphone(story):
    story.stay()
    assert Story(story.session.record).state is State.SUSPENDED
    assert Story(SessionRecord("iris", state=State.WAITING)).state is State.WORKING


def test_without_the_service_a_command_outlasts_its_wait_for_a_turn_under_way():
    story = Story(outlives_commands=False)
    command = story.run(wait_s=1, stay=True)
    story.wait(5, user_talks=True, is_addressee=True)
    story.hear("A long thought.")
    assert (story.exit(command).text, story.state) == ("A long thought.", State.WORKING)


def test_a_wait_on_nothing_but_zeros_is_a_failure_and_not_silence(story):
    command = story.run(idle_timeout_s=10)
    story.wait(10, zeros_s=9.5)
    assert (story.actions[-1], story.state) == (e.ReportSilentMicrophone(command), State.WORKING)


def test_speaking_just_as_a_reply_starts_gives_one_instruction(story):
    command = story.run("Shall I commit?")
    began = story.now
    story.now += 0.1
    story.tell(e.ReplyStarted(command), e.ReplyFinished(command, interrupted_after="Shall"))
    story.tell(e.TurnHeard(Turn(began, "And the docs.")), e.Tick())
    (line,) = advice(story.exit(command))
    assert (line.startswith('interrupted after "Shall"'), "answer" in line) == (True, False)
    assert len(list(advice(Outcome("turn", "Hi.", said_before=True, age_s=600)))) == 1
