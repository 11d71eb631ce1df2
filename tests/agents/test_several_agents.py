"""Several agents: their names and voices, and what happens when it is doubtful which is meant."""

import time
from copy import replace

import pytest

from talk.agents import store, turn_router
from talk.agents.identity import spoken_name
from talk.agents.outcome import advice
from talk.agents.record import SessionRecord, State
from talk.agents.roster import with_persona
from talk.hosts.hooks.approval import Approval
from talk.hosts.hooks.permission_prompt import Prompt
from talk.settings import Settings
from talk.tts import spare_voices
from tests.support.virtual_agents import story

BILLING, SHOP, OTHER = "claude-00000001", "claude-00000002", "claude-00000003"


def join(agent, folder="", state=State.STAYING, **settings):
    """Returns the voice that the agent's command gets."""
    chosen = with_persona(Settings(agent=agent, folder=folder, models_dir="models", **settings))
    store.save(SessionRecord(agent, state=state, active_at=time.time()))
    return chosen.voice


@pytest.fixture
def fetched(monkeypatch, tmp_path):
    """The voices whose download has been started. None is on the disk."""
    (tmp_path / "models").mkdir()
    names = []
    monkeypatch.setattr(spare_voices, "start_detached", lambda command: names.append(command[3]))
    return names


def put_on_disk(tmp_path, voice):
    (tmp_path / f"models/{voice}.voice.v3").mkdir()
    (tmp_path / f"models/{voice}.voice.v3/checksums.json").touch()


def test_a_second_agent_gets_a_voice_once_that_has_come_and_keeps_it(fetched, tmp_path):
    assert (join("iris"), fetched) == ("", [])
    assert (join("bob"), join("bob"), fetched) == ("", "", ["en_US-john-medium"])
    put_on_disk(tmp_path, "en_US-john-medium")
    assert (join("bob"), join("iris", state=State.IDLE)) == ("en_US-john-medium", "")
    assert join("bob", state=State.IDLE) == "en_US-john-medium"
    assert join("bob") == ""  # alone, in a new session


def test_a_voice_that_the_user_has_set_stands_and_goes_to_no_other(fetched, tmp_path):
    for voice in spare_voices.SPARE_VOICES:
        put_on_disk(tmp_path, voice)
    join("iris")
    assert join("bob", voice="en_US-ljspeech-medium") == "en_US-ljspeech-medium"
    assert join("iris") == "en_US-john-medium"
    assert join("carl", agent_voices=(("dana", "en_US-kristin-medium"),)) == "en_US-bryce-medium"
    assert join("eve", tts=("xai",)) == join("fay", lang="es") == ""


def test_an_unnamed_agent_is_called_by_its_host_and_repository(fetched, tmp_path):
    (tmp_path / "billing-api/.git").mkdir(parents=True)
    for agent, folder in ((BILLING, "billing-api/src"), (OTHER, "billing-api"), ("code_reviewer", "billing-api")):
        join(agent, str(tmp_path / folder))
    join(BILLING, "/elsewhere")
    names = [spoken_name(agent) for agent in (BILLING, OTHER, "code_reviewer")]
    assert names == ["Claude in billing api", "Second Claude in billing api", "Code reviewer"]


def staying(agents, **folders):
    for agent, folder in folders.items():
        with_persona(replace(agents.settings, agent=agent, folder=folder, voice="any"))
        yield from agents.command(agent=agent, stay=True, wait_s=0.2)


def kept(agents):
    return {
        each.agent: [turn.text for turn in each.record.turns]
        for each in agents.dispatcher.sessions
        if each.record.turns
    }


def say(agents, words):
    """Also waits for whatever talk says to it."""
    yield from agents.say(words)
    yield from agents.wait(2.5)


@story
def test_an_agent_gives_its_name_when_the_speaker_changes(agents):
    yield from staying(agents, iris="")
    yield from agents.command("One.", "nothing", agent="iris")
    yield from staying(agents, bob="")
    for agent, text in (("bob", "Two."), ("bob", "Three."), ("iris", "Four.")):
        yield from agents.command(text, "nothing", agent=agent)
    assert agents.synthesized == ["One.", "Bob.", "Two.", "Three.", "Iris.", "Four."]


@story
def test_a_name_that_two_share_is_asked_about_and_holds_their_changes(agents):
    yield from staying(agents, **{BILLING: "/billing", SHOP: "/shop"})
    yield from say(agents, "Claude, drop the table.")
    call = agents.call(agent=BILLING)
    yield from agents.wait(1)
    assert " ".join(agents.synthesized) == "Is that for Claude in billing, or for Claude in shop?"
    assert (kept(agents), call.outcome) == ({}, None)
    yield from say(agents, "The one in shop.")
    assert (kept(agents), call.outcome.denial) == ({SHOP: ["Claude, drop the table."]}, None)
    yield from say(agents, "Clawed in Billing, commit.")
    assert kept(agents)[BILLING] == ["Clawed in Billing, commit."]


@story
def test_a_doubtful_stop_stops_each_agent_that_it_may_be_for(agents):
    yield from staying(agents, **{BILLING: "/billing", SHOP: "/shop"})
    yield from say(agents, "Claude, stop.")
    for agent in (BILLING, SHOP):
        assert (yield from agents.call("reads", agent=agent)).denial


@story
def test_a_name_that_was_nearly_heard_never_goes_to_another_agent(agents):
    yield from staying(agents, iris="", bob="")
    yield from say(agents, "Irish, drop the table.")
    yield from say(agents, "Neither.")
    yield from say(agents, "Irish, run the tests.")
    yield from say(agents, "And then run the linter too.")
    assert kept(agents) == {}
    yield from say(agents, "Iris.")
    assert kept(agents) == {"iris": ["Irish, run the tests. And then run the linter too."]}


@story
def test_a_turn_for_an_agent_that_has_left_goes_to_another_only_on_request(agents):
    yield from staying(agents, iris="", bob="")
    yield from say(agents, "Iris, stop talking.")
    yield from say(agents, "Iris, push it.")
    assert (kept(agents), agents.synthesized) == ({}, ["Iris is not listening.", "Is that for Bob?"])
    yield from say(agents, "Yes.")
    assert kept(agents) == {"bob": ["Iris, push it."]}
    yield from say(agents, "Iris, merge it.")
    yield from say(agents, "Yes, but not to main.")
    assert kept(agents)["bob"][-1].endswith("Iris, merge it. Yes, but not to main.")


@story
def test_a_turn_whose_question_goes_unanswered_reaches_one_agent_which_must_ask_first(agents):
    yield from staying(agents, iris="", bob="")
    yield from say(agents, "Irish, drop the table.")
    yield from agents.wait(turn_router.ANSWER_S - 10)
    outcome = yield from agents.command(agent="bob", stay=True)
    assert (outcome.outcome, outcome.text, outcome.unaddressed) == ("waiting", "", "Irish, drop the table.")
    (line,) = advice(outcome)
    assert line.startswith('maybe for another agent: the user said "Irish, drop the table." Do not act on that')
    assert kept(agents) == {}


@story
def test_a_held_turn_is_not_lost_to_a_new_turn_or_a_stop_phrase_unless_it_is_said_again(agents):
    yield from staying(agents, iris="", bob="")
    yield from say(agents, "Irish, drop the table.")
    yield from say(agents, "Bob, drop the table.")
    assert (yield from agents.command(agent="bob", stay=True)).heard == "Bob, drop the table."
    yield from say(agents, "Irish, run the tests.")
    yield from say(agents, "Bob, commit what you have.")
    outcome = yield from agents.command(agent="bob", stay=True)
    assert (outcome.text, outcome.unaddressed) == ("Bob, commit what you have.", "Irish, run the tests.")
    yield from say(agents, "Irish, push it. Stop talking.")
    outcome = yield from agents.command(agent="bob")
    assert (outcome.outcome, outcome.text, outcome.unaddressed) == ("ended", "", "Irish, push it.")


@story
def test_the_approval_phrase_reaches_a_prompt_and_nothing_else(agents):
    settings = {"approval_phrase": "purple elephant", "stay": True}
    yield from agents.command(wait_s=0.2, **settings)
    yield from say(agents, "Purple elephant.")
    assert (kept(agents), agents.synthesized[0].startswith("Nothing was approved")) == ({}, True)
    prompt = agents.command("Run it?", "fresh", wait_s=8, **settings)
    yield from agents.wait(3)
    yield from agents.say("Purple elephant.")
    assert (yield from prompt)[:4] == ("turn", "Purple elephant.", None, None)
    yield from agents.say("Scratch that.")
    assert (yield from agents.command(**settings)).withdrawn == "the approval phrase"


@story
def test_a_prompt_that_was_skipped_through_counts_as_unheard(agents):
    prompt = agents.command("It asks to run a command. " * 6, "fresh", wait_s=8, approval_phrase="purple elephant")
    yield from agents.wait(0.5)
    yield from agents.say("Skip.")
    yield from agents.wait(6)
    yield from agents.say("Purple elephant.")
    assert (yield from prompt).interrupted_after == ""


@story
def test_the_answer_to_a_prompt_needs_no_wake_phrase(agents):
    question = Approval(Prompt("Run make.", obstacle="it is odd"), "purple elephant", is_silent=False).question
    prompt = agents.command(question, "fresh", wait_s=8, wake_phrase="hey computer")
    yield from agents.wait(5)
    yield from agents.say("Not now.")
    assert (yield from prompt).text == "Not now."
