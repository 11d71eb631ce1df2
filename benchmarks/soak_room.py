"""The soak in the virtual room. In each episode the user says one new sentence, and something may go wrong.

An episode is a function in one of the two tables at the end. The user waits for what talk does rather than for a set
time, and a sentence counts as delivered however it was misheard, so that a busy machine is only slower.
"""

import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from threading import Thread

import numpy as np
from gauges import Holdings, holdings
from hold_and_sleep import HOST, SECRET, announce_listening, denial, start_change, talk_in_private, users_voice
from ledger import Ledger
from long_turn import THINGS
from sharing import PLACES, run, start

from talk.service.reach import service_status
from talk.settings import SPECS
from talk.text.words import words
from tests.support.chat import REPLIES, Chat
from tests.support.providers import Provider
from tests.support.room import Room

ALLOWED_GROWTH = Holdings(megabytes=50, threads=2, files=3)
HANG_S = 90
KILLS_UNTIL = 0.25  # of the run; what the last service holds is watched for the rest
VERBS = ("Send", "Take", "Bring", "Move", "Carry")
LONG = "The release went out on Tuesday, and most people upgraded within a day. Two of them reported a slow start. " * 3
FAULTY = Path(__file__).resolve().parents[1] / "tests/support/faulty"

Process = subprocess.Popen[str]


class Side:
    """The user, and what talk has made of the sentence of this episode."""

    def __init__(self, room: Room, ledger: Ledger) -> None:
        self.room, self.dice, self._ledger = room, ledger.dice, ledger
        self.sentence, self._sound = "", np.zeros(0)
        self.lines: list[str] = []
        self.told = ""
        self._user = Thread()

    def until(self, condition: Callable[[], object], timeout_s: float = HANG_S) -> bool:
        deadline = time.monotonic() + timeout_s
        while not condition() and time.monotonic() < deadline:
            self.room.wait(0.1)
        return time.monotonic() < deadline

    def begin_saying(self, after_s: float = 0.0) -> None:
        self._user = Thread(target=self.room.say, args=[self._sound])
        self._user.start()
        self.room.wait(after_s)

    def say(self) -> None:
        self.begin_saying()
        self._user.join()

    @contextmanager
    def suspended(self, pid: int) -> Iterator[None]:
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    @contextmanager
    def unplugged(self) -> Iterator[None]:
        _set_faults(self.room, unplugged=True)
        assert self.until(lambda: not self.room.microphone_open()), "the microphone stayed open"
        yield
        _set_faults(self.room)

    def play(self, episodes: Sequence[Callable[..., None]], seconds: float, last_kill: Callable | None = None) -> None:
        began, everything = time.monotonic(), Counter[str]()
        for n in count():
            if (done := (time.monotonic() - began) / seconds) >= 1:
                break
            verb, thing, place = VERBS[n // 70 % len(VERBS)], THINGS[n % len(THINGS)], PLACES[n % len(PLACES)]
            self.sentence, self.lines, self.told = f"{verb} the {thing} to our office in {place}.", [], ""
            self._sound = users_voice(self.sentence)
            allowed = [each for each in episodes if each is not last_kill or done < KILLS_UNTIL]
            episode = self._ledger.draw([last_kill] if last_kill and not n else allowed)
            episode(self)
            self._user.join()
            self.settle()
            self._account(everything)
            self._ledger.held = [] if episode is last_kill else [*self._ledger.held, holdings(self.pid())]

    def _account(self, everything: Counter[str]) -> None:
        """A pause, or a fault, may split a sentence into turns. None may come more often than it was recognized."""
        ours = [line for line in self.lines if _shared(line, self.sentence) >= 2]
        self._ledger.strays += [line for line in self.lines if line not in ours]
        everything.update(self.lines)
        recognized = "".join(path.read_text() for path in Path("archive").glob("*/transcript.txt"))
        if SECRET in "".join([recognized, *self.lines]).lower():
            self._ledger.fail("what was said in sleep was kept")
        again = any(everything[line] > max(recognized.count(f" user: {line}\n"), 1) for line in self.lines)
        named = re.findall(r"--file (\S+?)`", self.told)
        is_kept = any(Path(each).is_file() for each in named)
        self._ledger.settle(f"{self.sentence} {self.lines} {self.told}", bool(ours) + again, is_kept)

    def has_heard(self) -> bool:
        return "--file" in self.told or sum(_shared(line, self.sentence) for line in self.lines) >= 4

    def settle(self) -> None:
        raise NotImplementedError

    def pid(self) -> int:
        raise NotImplementedError


def _shared(line: str, sentence: str) -> int:
    return sum(block.size for block in SequenceMatcher(None, words(line), words(sentence)).get_matching_blocks())


class Agents(Side):
    def pid(self) -> int:
        return service_status().pid

    def command(self, *arguments: str, **variables: str) -> Process:
        announce_listening(self.room)
        return start(*arguments, "--wait", "40", **self.room.env, **variables)

    def listening(self, *arguments: str, **variables: str) -> Process:
        process = self.command("listen", *arguments, **variables)
        assert self.until(lambda: process.poll() is not None or self.room.microphone_open()), "it never listened"
        self.room.wait(0.8)
        return process

    def collect(self, process: Process) -> None:
        out, err = process.communicate(timeout=HANG_S)
        assert "unexpected" not in err, err
        self.lines += out.splitlines()
        self.told += err

    def settle(self) -> None:
        """Takes whatever else there is, which a doubled turn would be among, and closes the microphone."""
        for _ in range(4):
            before = len(self.lines)
            self.collect(start("listen", "--wait", "0.3" if self.has_heard() else "10", **self.room.env))
            if len(self.lines) == before and "still talking" not in self.told[-150:]:
                break
        run("stop")
        assert self.until(lambda: not self.room.microphone_open()), "the microphone stayed open"
        # After a stop, the agent's next reply would not listen.
        self.collect(start("speak", "Bye.", "--wait", "0.1", TALK_SILENT="1", **self.room.env))

    def listened_to(self) -> None:
        process = self.listening()
        self.say()
        self.collect(process)

    def answers_a_reply(self) -> None:
        asked, process = self.room.now, self.command("speak", self.dice.choice(REPLIES))
        self.room.last_sound(self.room.first_sound(asked, HANG_S))
        self.say()
        self.collect(process)

    def interrupts(self) -> None:
        asked, process = self.room.now, self.command("speak", LONG)
        self.room.first_sound(asked, HANG_S)
        self.room.wait(self.dice.uniform(1.5, 3))
        self.say()
        self.collect(process)

    def said_while_it_works(self) -> None:
        self.collect(start("listen", "--stay", "--wait", "1", **self.room.env))
        assert self.until(self.room.microphone_open), "it never listened"
        self.room.wait(0.5)
        self.say()

    def goes_on_while_a_call_is_held(self) -> None:
        process = self.listening()
        self.room.say(users_voice("Please delete the old table."))
        process.communicate(timeout=HANG_S)
        hook = start_change(self.room)
        self.say()
        reason = denial(hook)
        assert reason, "the call ran on half a thought"
        self.lines.append(reason)

    def sleeps_meanwhile(self) -> None:
        process = self.listening()
        talk_in_private(self.room)
        self.say()
        self.collect(process)

    def client_killed(self) -> None:
        process = self.listening("--stay")
        self.begin_saying(self.dice.uniform(0.5, 4))
        process.kill()
        self.collect(process)

    def client_suspended(self) -> None:
        process = self.listening(TALK_DEBUG="1")
        with self.suspended(process.pid):
            self.say()
            self.room.wait(3)
        self.collect(process)

    def service_suspended(self) -> None:
        process = self.listening()
        with self.suspended(self.pid()):
            self.room.wait(self.dice.uniform(0.5, 4))
        self.room.wait(1.5)
        self.say()
        self.collect(process)

    def service_killed(self) -> None:
        process, pid = self.listening(), self.pid()
        self.say()
        os.kill(pid, signal.SIGKILL)
        self.collect(process)
        run("service", "start", **self.room.env)

    def recognizer_fails(self) -> None:
        (gone := Provider("remote")).close()
        process = self.listening(**{SPECS[name].env[0]: value for name, value in gone.settings.items()})
        self.say()
        self.collect(process)

    def muted_meanwhile(self) -> None:
        process = self.listening()
        _mute_a_while(self)
        self.say()
        self.collect(process)

    def devices_vanish_meanwhile(self) -> None:
        process = self.listening()
        _unplug_a_while(self)
        self.say()
        self.collect(process)

    def devices_vanish_before_the_turn_ends(self) -> None:
        process = self.listening()
        self.say()
        with self.unplugged():
            self.collect(process)


class Assistant(Side):
    def __init__(self, room: Room, ledger: Ledger, chat: Chat) -> None:
        super().__init__(room, ledger)
        self._chat, self._is_answering = chat, False
        self.process = start("loop", "--chat-url", chat.url, TALK_IDLE_TIMEOUT_S="0", **room.env)
        Thread(target=self._read_turns, daemon=True).start()
        Thread(target=self._read_notices, daemon=True).start()

    def _read_turns(self) -> None:
        for line in self.process.stdout:
            if line.startswith("❯ "):
                self._is_answering = True
                self.lines.append(line[2:].strip())
            else:
                self._is_answering = False

    def _read_notices(self) -> None:
        for line in self.process.stderr:
            self.told += line

    def pid(self) -> int:
        return self.process.pid

    def settle(self) -> None:
        self.until(lambda: self.has_heard() and not self._is_answering, HANG_S / 2)
        self.room.last_sound(self.room.now, quiet=1.5)
        assert self.process.poll() is None, f"the loop ended: {self.told}"

    def asks(self) -> None:
        self.say()

    def interrupts(self) -> None:
        self._chat.queued = [[{"content": LONG}]]
        print(typed := "Tell me more.", file=self.process.stdin, flush=True)
        assert self.until(lambda: typed in self.lines), "a typed line was not answered"
        self.lines.remove(typed)
        self.room.first_sound(self.room.now, HANG_S)
        self.room.wait(self.dice.uniform(2, 3))
        self.say()

    def sleeps_meanwhile(self) -> None:
        talk_in_private(self.room)
        self.say()

    def chat_fails(self) -> None:
        self._chat.queued = ["out of memory"] * 9
        self.say()
        self.settle()
        self._chat.queued = []

    def suspended_meanwhile(self) -> None:
        with self.suspended(self.pid()):
            self.room.wait(self.dice.uniform(0.5, 4))
        self.room.wait(1.5)
        self.say()

    def muted_meanwhile(self) -> None:
        _mute_a_while(self)
        self.say()

    def devices_vanish_meanwhile(self) -> None:
        _unplug_a_while(self)
        self.say()

    def devices_vanish_before_the_turn_ends(self) -> None:
        self.say()
        _unplug_a_while(self)


def _set_faults(room: Room, **faults: bool) -> None:
    """For every command that is started in the room from the first call on."""
    path = os.pathsep.join(filter(None, [str(FAULTY), os.environ.get("PYTHONPATH")]))
    room.env |= {"FAULTS": str(Path("faults.json").absolute()), "PYTHONPATH": path}
    Path("faults.new").write_text(json.dumps(faults))
    Path("faults.new").replace("faults.json")


def _unplug_a_while(side: Side) -> None:
    with side.unplugged():
        side.room.wait(side.dice.uniform(0.5, 4))
    assert side.until(side.room.microphone_open), "the microphone did not come back"
    side.room.last_sound(side.room.now, quiet=2.5)  # talk says that it is back


def _mute_a_while(side: Side) -> None:
    run("mute")
    assert side.until(lambda: not side.room.microphone_open()), "the microphone stayed open"
    run("unmute")
    assert side.until(side.room.microphone_open), "the microphone stayed closed"
    side.room.wait(1)


AGENTS_EPISODES = (
    Agents.listened_to, Agents.answers_a_reply, Agents.interrupts, Agents.said_while_it_works, Agents.client_killed,
    Agents.client_suspended, Agents.service_suspended, Agents.service_killed, Agents.recognizer_fails,
    Agents.muted_meanwhile, Agents.devices_vanish_meanwhile, Agents.devices_vanish_before_the_turn_ends,
    Agents.goes_on_while_a_call_is_held, Agents.sleeps_meanwhile,
)  # fmt: skip
LOOP_EPISODES = (
    Assistant.asks, Assistant.interrupts, Assistant.chat_fails, Assistant.suspended_meanwhile,
    Assistant.muted_meanwhile, Assistant.devices_vanish_meanwhile, Assistant.devices_vanish_before_the_turn_ends,
    Assistant.sleeps_meanwhile,
)  # fmt: skip


def agents(ledger: Ledger, seconds: float) -> None:
    with Room(0.35) as room:
        _set_faults(room)
        room.env |= HOST
        run("service", "start", **room.env)
        Agents(room, ledger).play(AGENTS_EPISODES, seconds, last_kill=Agents.service_killed)


def loop(ledger: Ledger, seconds: float) -> None:
    with Room(0.35) as room:
        _set_faults(room)
        side = Assistant(room, ledger, Chat())
        try:
            assert side.until(lambda: "ready" in side.told), side.told
            room.wait(2)
            side.play(LOOP_EPISODES, seconds)
        finally:
            side.process.kill()
