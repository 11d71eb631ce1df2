"""The official clients of MCP, talking with a user in the virtual room."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from talk.agents import persona, store
from tests.support.commands import TALK

ROOT = Path(__file__).parents[2]
PYTHON = [sys.executable, "-m", "tests.support.mcp_driver"]
TYPESCRIPT = ["node", ROOT / "tests/support/mcp_driver.cjs"]
on_request = pytest.mark.skipif(not os.environ.get("TALK_TEST_HOSTS"), reason="opt in with tests/hosts/run.sh")
LONG = (
    "The release went out on Tuesday and most people upgraded within a day, although two of them reported slow starts."
)


class Driver:
    def __init__(self, room, command, project, **variables):
        env = os.environ | room.env | {"PYTHONPATH": str(ROOT), "ROOT": str(project), **variables}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*command, *TALK, "mcp"], env=env, text=True, **pipes)
        room.processes.append(self.process)

    def send(self, order):
        print(json.dumps(order), file=self.process.stdin, flush=True)

    def result(self):
        return json.loads(self.process.stdout.readline())


@pytest.mark.parametrize("client", [PYTHON, pytest.param(TYPESCRIPT, marks=on_request)], ids=["python", "typescript"])
def test_a_conversation_survives_an_interruption_a_cancellation_and_a_kill(room, service, tmp_path, client):
    project = tmp_path / "billing"
    project.mkdir()
    first, second, third = map(room.voice, ("Run the tests again.", "What time is it?", "Please open the file."))
    driver = Driver(room, client, project)

    driver.send(["speak", {"text": LONG}])
    room.sound(room.now)
    room.wait(1)
    room.say(first)
    result = driver.result()
    fields = result["structuredContent"]
    assert fields["outcome"] == "turn" and "again" in fields["text"]
    (agent,) = service().listening
    assert persona.load(agent).folder == str(project)  # the client's root, where its terms come from
    assert fields["notices"][0].startswith('[talk] interrupted after "The release')
    assert result["content"][0]["text"].splitlines() == [*fields["notices"], fields["text"]]
    assert result["progress"]

    since = room.now
    driver.send(["speak", {"text": LONG}])
    room.until(lambda: service().speaking and len(room.sounding(since)) > 30)
    driver.send("cancel")
    room.until(lambda: not service().speaking)
    assert not store.load(agent).reply.is_said
    room.say(second)
    driver.send(["listen", {}])
    fields = driver.result()["structuredContent"]
    assert "time" in fields["text"] and fields["interrupted_after"] is None

    driver.send(["speak", {"text": LONG}])
    room.until(lambda: service().speaking)
    driver.process.kill()
    room.until(lambda: not service().speaking)
    driver = Driver(room, client, project)
    room.say(third)
    room.until(lambda: not room.microphone_open())
    driver.send(["listen", {"stay": False}])
    kept = driver.result()["structuredContent"]["text"]
    assert "open" in kept and "time" not in kept
