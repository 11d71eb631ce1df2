"""Where no hook guards an agent, a turn that sounds unfinished is kept back for longer, and marked."""

from talk.agents.outcome import advice
from tests.support.virtual_agents import story

HALF = "Drop the table in the"
AGENT = {"agent": "iris", "endpoint_ms": None}


def trail_off(agents, words=HALF, **settings):
    """Until 2.9 s after the last word, when any turn has ended."""
    command = agents.command(**AGENT | settings)
    yield from agents.wait(0.5)
    yield from agents.say(words)
    yield from agents.wait(1.5)
    return command


@story
def test_the_rest_comes_with_the_first_half(agents):
    command = yield from trail_off(agents)
    assert (command.outcome, agents.hears) == (None, True)
    agents.begin_saying("Use the test database, and then run the tests.")
    outcome = yield from command
    assert (len(outcome.text.splitlines()), outcome.unfinished, outcome.continues) == (2, False, False)


@story
def test_if_no_more_comes_the_result_says_so(agents):
    outcome = yield from (yield from trail_off(agents))
    assert (outcome.text, outcome.unfinished) == (HALF, True)
    assert [line.partition(":")[0] for line in advice(outcome)] == ["may be unfinished"]


@story
def test_a_whole_turn_a_guarded_agent_and_a_script_do_not_wait(agents):
    for settings in ({"words": "Run the tests again."}, {"has_hooks": True}, {"agent": "agent"}):
        command = yield from trail_off(agents, **settings)
        assert command.outcome.unfinished is False, settings
        yield from agents.wait(2)  # or the next turn would pass for the rest of this one


@story
def test_the_command_still_returns_in_time_and_nothing_is_lost(agents):
    outcome = yield from (yield from trail_off(agents, wait_s=6, hold_s=15))
    assert (outcome.outcome, outcome.text) == ("waiting", "")
    assert (yield from agents.command(**AGENT)).text == HALF
