"""Brings two features into the endurance runs: the hooks that hold a tool call, and sleep."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from talk.session.controls import asleep_since
from talk.settings import Settings
from talk.tts.sample import spoken
from talk.tts.synthesizer import Synthesizer
from tests.support import engines
from tests.support.hooks import TOOL, event
from tests.support.room import RATE, Room
from tests.support.transcripts import Transcript

HOST = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc"}
SECRET = "password"
MOST_TRIES = 4  # of a control, as a person repeats one that was not heard


@cache
def _synthesizer() -> Synthesizer:
    return engines.synthesizer(Settings(voice="en_US-kristin-medium", seed=1, threads=1))()


def users_voice(text: str) -> np.ndarray:
    sound = spoken(_synthesizer(), text, RATE)
    return sound * 0.06 / sound.std()


def start_hook(room: Room, **call: object) -> subprocess.Popen[str]:
    """Runs the hook that a host runs before a tool call."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen(["talk", "hook", "claude"], env=os.environ | HOST | room.env, text=True, **pipes)
    process.stdin.write(event("PreToolUse", **call))
    process.stdin.close()
    process.stdin = None
    return process


def announce_listening(room: Room) -> None:
    """Runs the hook before a `listen`, from which that command learns that its host has the hooks."""
    start_hook(room, tool_name="Bash", tool_input={"command": "talk listen"}).communicate()


@cache
def _transcript() -> Transcript:
    return Transcript(Path("transcript.jsonl").absolute())


def start_change(room: Room) -> subprocess.Popen[str]:
    """The model has read all that it was told, and calls a tool that changes something."""
    transcript = _transcript()
    transcript.ask()
    return start_hook(room, **TOOL, **transcript.call())


def denial(hook: subprocess.Popen[str]) -> str:
    """Waits for the hook, and returns why it denied the call, or "" if it did not."""
    printed, _ = hook.communicate()
    answer = json.loads(printed)["hookSpecificOutput"] if printed else {}
    return answer.get("permissionDecisionReason", "")


def talk_in_private(room: Room) -> None:
    """The user puts talk to sleep, says the `SECRET`, and wakes it."""
    _give_control(room, "Go to sleep.", is_asleep=True)
    room.say(users_voice(f"My {SECRET} is written on the yellow card."))
    room.wait(1.5)
    _give_control(room, "Wake up.", is_asleep=False)


def _give_control(room: Room, phrase: str, is_asleep: bool) -> None:
    for _ in range(MOST_TRIES):
        room.say(users_voice(phrase))
        deadline = room.now + 5
        while room.now < deadline:
            room.wait(0.1)
            if (asleep_since() is not None) == is_asleep:
                room.wait(1)  # for its cue
                return
    raise AssertionError(f"{phrase!r} was never heard")
