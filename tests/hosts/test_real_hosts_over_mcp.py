"""Claude Code and Codex, with a scripted model, talking with a user through `talk mcp`. Start them with run.sh."""

import json
import os
import signal

from tests.hosts import test_real_hosts
from tests.hosts.test_real_hosts import BUSY, FAREWELL, FIRST, SETTLE_S, THIRD, answer_after_speech, busy, on, times
from tests.support.real_hosts import Claude, Codex
from tests.support.scripted_model import Call

pytestmark = test_real_hosts.pytestmark
agent = test_real_hosts.agent


class ClaudeOverMcp(Claude):
    def configure(self, url):
        self.put(".claude.json", {"mcpServers": {"talk": {"command": "talk", "args": ["mcp"]}}})
        self.put(".claude/settings.json", {"permissions": {"allow": ["mcp__talk"]}})
        return super().configure(url)

    def call(self, tool, **arguments):
        self.answer(Call(f"mcp__talk__{tool}", arguments))


class CodexOverMcp(Codex):
    def configure(self, url):
        command = super().configure(url)
        passed_on = [name for name in self.env if name.startswith(("TALK_", "PULSE_", "PYTHON"))]
        server = f'command = "talk"\nargs = ["mcp"]\nenv_vars = {json.dumps(passed_on)}\nrequired = true'
        with (self.home / ".codex/config.toml").open("a") as settings:
            print(f'[mcp_servers.talk]\n{server}\ndefault_tools_approval_mode = "approve"', file=settings)
        return command

    def call(self, tool, **arguments):
        self.answer(Call(tool, arguments, namespace="mcp__talk"))


in_both = on(ClaudeOverMcp, CodexOverMcp)


def listen(agent, room, said):
    voice = room.voice(said)
    agent.call("listen")
    room.until(room.microphone_open, timeout=120)
    room.wait(3)
    room.say(voice)
    return agent.result()


def speak(agent, room, reply, said):
    since = room.now
    agent.call("speak", text=reply)
    answer_after_speech(room, said, since)
    return agent.result()


@in_both
def test_a_conversation(agent, room):
    agent.start()
    assert times(FIRST, listen(agent, room, FIRST))
    with busy(agent, room):
        room.say(room.voice(BUSY))
    agent.result()
    since = room.now
    agent.call("speak", text="All twelve tests pass, and it's done.")
    earlier = agent.result()
    assert times(BUSY, earlier) and "[talk] said earlier" in earlier
    room.last_sound(since, quiet=1.5)

    since, interruption = room.now, room.voice(THIRD)
    agent.call("speak", text="The release went out on Tuesday, and most people upgraded within a day of its arrival.")
    room.until(lambda: len(room.sounding(since)) > 80)
    room.say(interruption)
    interrupted = agent.result()
    assert times(THIRD, interrupted) and "[talk] interrupted after" in interrupted

    assert "[talk] ended" in speak(agent, room, "The meeting is at three in the afternoon.", FAREWELL)
    agent.finish("Goodbye.")
    room.until(lambda: not room.microphone_open())


@in_both
def test_the_microphone_closes_when_the_host_is_killed(agent, room):
    agent.start()
    agent.call("listen")
    room.until(room.microphone_open, timeout=120)
    os.killpg(agent.process.pid, signal.SIGKILL)
    room.until(lambda: not room.microphone_open(), timeout=30)


@in_both
def test_a_spoken_stop_and_half_a_thought_each_block_a_call(agent, room):
    (agent.project / "notes").write_text("the notes were read")
    rest = room.voice(BUSY)
    agent.allow_changes()
    agent.start("--hooks")
    listen(agent, room, FIRST)
    agent.run("touch made")
    room.say(rest)
    denied = agent.result()
    assert times(BUSY, denied) and "not run" in denied and not (agent.project / "made").exists()
    agent.run("touch made")
    agent.result()
    assert (agent.project / "made").exists()

    room.say(room.voice("Wait, stop."))
    room.wait(SETTLE_S)
    agent.run("cat notes")
    blocked = agent.result()
    assert times("wait stop", blocked) and "the notes were read" not in blocked
    assert times(THIRD, speak(agent, room, "I have stopped. What would you like me to do instead?", THIRD))


@in_both
def test_with_two_chats_a_stop_blocks_only_the_one_that_it_is_for(agent, room):
    folder = agent.home.parent / "other"
    folder.mkdir()
    shared = {name: value for name, value in agent.env.items() if name.startswith(("TALK_", "PULSE_", "PYTHON"))}
    other = type(agent)(folder, shared)
    other.project = agent.project
    (agent.project / "notes").write_text("the notes were read")
    try:
        for each, said in ((agent, FIRST), (other, THIRD)):
            each.start("--hooks")
            assert times(said, listen(each, room, said))
        room.say(room.voice("Wait, stop."))
        room.wait(SETTLE_S)
        for each in (agent, other):
            each.run("cat notes")
        assert "the notes were read" in agent.result()
        blocked = other.result()
        assert times("wait stop", blocked) and "the notes were read" not in blocked
    finally:
        other.close()
