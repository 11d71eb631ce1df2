"""What becomes of a session when the service is replaced, or the machine sleeps."""

import time

import pytest

from talk.agents.session import FORGOTTEN_S
from talk.session.resources import SessionResources
from tests.support.engines import configured
from tests.support.virtual_agents import story


@pytest.fixture
def agents(agents, monkeypatch):
    def jump(seconds):
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + seconds)
        yield from agents.wait(0.3)

    agents.jump = jump
    return agents


def replace_service(agents):
    agents.kill_service()
    yield from agents.wait(0.2)


def resume_stay(agents):
    settings = configured(agents.settings, agent="agent", stay=True)
    resources = SessionResources(settings, agents.room, lambda: agents, lambda: agents, jobs=agents.jobs)
    agents.dispatcher.resume_stay(resources)
    yield from agents.wait(0.5)


@story
def test_an_agent_stays_though_its_command_reaches_the_new_service_first(agents):
    yield from agents.command(stay=True, wait_s=0.5)
    yield from replace_service(agents)
    command = agents.command()
    yield from agents.wait(0.2)
    yield from resume_stay(agents)
    yield from agents.say("Go on.")
    assert (command.outcome.text, agents.staying, agents.hears) == ("Go on.", ["agent"], True)


@story
def test_an_agent_stays_through_a_long_tool_call_and_an_upgrade(agents):
    yield from agents.command(stay=True, wait_s=0.5, idle_timeout_s=0)
    yield from agents.call(tool_started="build")
    for _ in range(FORGOTTEN_S // 50 + 1):
        yield from agents.jump(50)
    yield from replace_service(agents)
    yield from resume_stay(agents)
    assert (agents.staying, agents.hears) == (["agent"], True)


@story
def test_sleep_in_mid_turn_closes_the_devices_and_the_agent_is_told_the_words(agents):
    yield from agents.command(stay=True, wait_s=0.5, end_phrase="over")
    yield from agents.say("Delete the files and")
    yield from agents.jump(600)
    yield from agents.wait(2)
    assert not agents.loop.devices_are_open
    command = agents.command("Anything else?", stay=True)
    assert (yield from command)[:2] == ("ended", "")
    assert command.notices[0].endswith("do not act on this: Delete the files and")


@story
def test_after_sleep_no_hook_opens_the_microphone_again(agents):
    yield from agents.command(stay=True, wait_s=0.5, stay_timeout_s=1)
    yield from agents.wait(2)
    assert agents.dispatcher.is_suspended("agent")
    yield from agents.jump(600)
    assert not agents.dispatcher.is_suspended("agent")
