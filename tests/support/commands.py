"""Running talk's commands as a user would."""

import os
import subprocess
import sys
import time

from talk.assistant.chat.factory import CHAT_MODELS
from talk.models.store import models_root
from talk.settings import Settings

MODELS = str(models_root(Settings(models_dir=os.environ.get("TALK_MODELS_DIR", ""))))
# The small chat model and no optional ones, so that the tests are the same whatever the hub offers.
# The second pass has tests of its own: with it, three tests at a time would not keep up with the sound.
BASE = Settings(
    models_dir=MODELS,
    smart_turn=False,
    speaker_encoder=False,
    second_pass=False,
    chat=CHAT_MODELS[-1],
    seed=1,
    threads=1,
)
USER_VOICE = "en_US-kristin-medium"
TALK = [sys.executable, "-m", "talk"]


def run(*arguments, stdin="", **variables):
    command = [*TALK, *map(str, arguments)]
    given = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | variables, timeout=120)
    return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), done.stderr.decode())


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def assert_fails(result, *mentions):
    """A failure is one `[talk]` line, besides any about models being fetched, and nothing on stdout."""
    lines = [line for line in result.stderr.splitlines() if "(once)" not in line]
    assert (result.returncode != 0, result.stdout, len(lines)) == (True, "", 1), result
    assert lines[0].startswith("[talk] error: ")
    assert "unexpected" not in lines[0]
    for mention in mentions:
        assert mention in lines[0]


def is_alive(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout.strip()[:1] not in b"Z"
