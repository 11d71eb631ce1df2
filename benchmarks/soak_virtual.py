"""The soak on the virtual clock. In each episode the user says one numbered sentence, and something may go wrong."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from pathlib import Path

from gauges import Holdings, holdings
from ledger import Ledger

from talk.archive.recorder import Recorder
from talk.assistant.loop import Loop
from talk.assistant.ui.screen import PlainScreen
from talk.audio.samples import RATE
from talk.errors import TalkError
from talk.session.resources import SessionResources
from talk.settings import Settings
from talk.settings.load import load_settings
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.virtual_agents import HANG_S, VirtualAgents

ALLOWED_GROWTH = Holdings(megabytes=5, threads=0, files=1)
LONG = "This is the first. This is the second. This is the third."

Story = Iterator[None]


def _down() -> TalkError:
    return TalkError("the server is down", "Start it.")


def _virtual_agents() -> VirtualAgents:
    voice = engines.synthesizer(Settings(voice="en_US-kristin-medium", seed=1))()
    return VirtualAgents(spoken(voice, "Run the tests.", RATE), replace(load_settings({}), idle_timeout_s=0), echo=0.2)


def _until(agents: VirtualAgents, condition: Callable[[], object]) -> Story:
    deadline = agents.room.now + HANG_S
    while not condition():
        assert agents.room.now < deadline, "it never happened"
        yield


def _tell(side: Agents | Assistant, episodes: Sequence[Callable[..., Story]], ledger: Ledger, turns: int) -> Story:
    agents, delivered, kept = side.agents, Counter(), set()
    for number in range(turns):
        side.errors.clear()
        yield from ledger.draw(episodes)(side, f"Wait, run test number {number}.")
        delivered.update(int(each) for each in re.findall(r"\d+", " ".join(agents.printed)))
        named = re.findall(r"--file (\S+?)`", " ".join(side.errors))
        kept |= {number} if named and Path(named[0]).is_file() else set()
        agents.words, agents.printed, agents.synthesized = "", [], []
        ledger.held.append(holdings(os.getpid()))
    for number in range(turns):
        ledger.settle(f"number {number}", delivered[number], number in kept)


class Agents:
    def __init__(self, ledger: Ledger) -> None:
        self.agents, self._dice, self.errors = _virtual_agents(), ledger.dice, []

    def _answer(self, words: str, text: str = "", after_s: float = 0.2, **settings: object) -> Story:
        command = self.agents.command(text, **settings)
        yield from self.agents.wait(after_s)
        self.agents.begin_saying(words)
        yield from command
        self.errors.append(command.error)

    def _leave_uncollected(self, words: str) -> Story:
        yield from self.agents.command(stay=True, wait_s=0.1)
        yield from self.agents.say(words)

    def listened_to(self, words: str) -> Story:
        yield from self._answer(words, stay=self._dice.random() < 0.5)

    def answers_a_reply(self, words: str) -> Story:
        yield from self._answer(words, "They pass.", after_s=1.4)

    def interrupts(self, words: str) -> Story:
        yield from self._answer(words, LONG, after_s=self._dice.uniform(0.2, 2.5))

    def said_while_it_works(self, words: str) -> Story:
        yield from self._leave_uncollected(words)
        yield from self.agents.command()

    def another_agent_speaks(self, words: str) -> Story:
        other = self.agents.command("A note.", wants="nothing", agent="other")
        yield from self._answer(words, after_s=self._dice.uniform(0.2, 1.5))
        yield from other

    def wait_runs_out(self, words: str) -> Story:
        yield from self._answer(words, wait_s=self._dice.uniform(0.6, 2))
        if not self.agents.printed:
            yield from self.agents.command()

    def client_killed(self, words: str) -> Story:
        command = self.agents.command(confirms=False)
        yield from self.agents.wait(0.2)
        self.agents.begin_saying(words)
        yield from self.agents.wait(self._dice.uniform(0.1, 2.5))
        command.kill()
        yield from self.agents.wait(self._dice.uniform(0, 1))
        yield from self.agents.command()

    def client_suspended(self, words: str) -> Story:
        stuck = self.agents.command(confirms=False)
        yield from self.agents.wait(0.2)
        yield from self.agents.say(words)
        yield from self.agents.command()
        stuck.kill()

    def service_killed_with_a_turn_in_hand(self, words: str) -> Story:
        yield from self._leave_uncollected(words)
        self.agents.kill_service()
        yield from self.agents.wait(0.2)
        yield from self.agents.command()

    def service_killed_before_the_receipt(self, words: str) -> Story:
        self.agents.dies_on_answering = True
        yield from self._answer(words)
        yield from self.agents.command(wait_s=0.1)

    def recognizer_fails(self, words: str) -> Story:
        self.agents.recognizer_fault = self._dice.choice([_down(), MemoryError()])
        yield from self._answer(words)
        self.agents.recognizer_fault = None

    def voice_fails(self, words: str) -> Story:
        self.agents.voice_fault = _down()
        yield from self.agents.command("Done.")
        self.agents.voice_fault = None
        yield from self._answer(words)

    def muted_in_mid_sentence(self, words: str) -> Story:
        command = self.agents.command(stay=True)
        yield from self.agents.wait(0.2)
        self.agents.begin_saying(words)
        yield from self.agents.wait(0.6)
        self.agents.loop._audio._session.set_muted(True)
        yield from command
        self.agents.words = ""  # or the script would give them for any sound as the microphone opens
        self.agents.loop._audio._session.set_muted(False)
        yield from self.agents.wait(0.5)


class Assistant(PlainScreen):
    """Also the loop's screen and its chat model."""

    model = "scripted"

    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        agents = self.agents = _virtual_agents()
        self._dice, self.errors, self._reply = ledger.dice, [], "Done."
        self.recorder = Recorder(agents.settings)
        resources = SessionResources(agents.settings, agents.room, lambda: agents, lambda: agents, jobs=agents.jobs)
        self.loop = Loop(resources, lambda: self, self, [self.recorder])

    def reply(self, messages: object, cancel: object) -> Iterator[str]:
        if not self._reply:
            raise _down()
        yield self._reply

    def user(self, text: str) -> None:
        self.agents.printed.append(text)

    def turn(self, report: object) -> None:
        pass

    def notice(self, message: str) -> None:
        self.errors.append(message)

    def _rest(self) -> Story:
        yield from _until(self.agents, lambda: self.loop.is_at_rest)
        yield from self.agents.wait(0.1)

    def asks(self, words: str, reply: str = "Done.") -> Story:
        self._reply, self.agents.words = reply, words
        yield from self.agents.room.say(self.agents.sound)
        yield from self._rest()

    def types(self, words: str) -> Story:
        self._reply = "Done."
        self.loop.post_key(words)
        yield from self.agents.wait(0.1)
        yield from self._rest()

    def interrupts(self, words: str) -> Story:
        self._reply = LONG
        self.loop.post_key("Tell me more.")
        yield from self.agents.wait(self._dice.uniform(0.3, 2.5))
        yield from self.asks(words)

    def chat_fails(self, words: str) -> Story:
        yield from self.asks(words, reply="")

    def recognizer_fails(self, words: str) -> Story:
        self.agents.recognizer_fault = self._dice.choice([_down(), MemoryError()])
        yield from self.asks(words)
        self.agents.recognizer_fault = None

    def voice_fails(self, words: str) -> Story:
        self.agents.voice_fault = _down()
        yield from self.asks(words)
        self.agents.voice_fault = None

    def muted_in_mid_sentence(self, words: str) -> Story:
        self.agents.begin_saying(words)
        yield from self.agents.wait(0.6)
        self.loop.session.set_muted(True)
        yield from self.agents.wait(0.6)
        yield from self._rest()
        self.agents.words = ""
        self.loop.session.set_muted(False)
        yield from self.agents.wait(0.5)


AGENTS_EPISODES = (
    Agents.listened_to, Agents.answers_a_reply, Agents.interrupts, Agents.said_while_it_works,
    Agents.another_agent_speaks, Agents.wait_runs_out, Agents.client_killed, Agents.client_suspended,
    Agents.service_killed_with_a_turn_in_hand, Agents.service_killed_before_the_receipt, Agents.recognizer_fails,
    Agents.voice_fails, Agents.muted_in_mid_sentence,
)  # fmt: skip
LOOP_EPISODES = (
    Assistant.asks, Assistant.types, Assistant.interrupts, Assistant.chat_fails, Assistant.recognizer_fails,
    Assistant.voice_fails, Assistant.muted_in_mid_sentence,
)  # fmt: skip


def agents(ledger: Ledger, turns: int) -> None:
    side = Agents(ledger)
    side.agents.play(_tell(side, AGENTS_EPISODES, ledger, turns))


def loop(ledger: Ledger, turns: int) -> None:
    side = Assistant(ledger)
    room = side.agents.room
    room.script = _tell(side, LOOP_EPISODES, ledger, turns)
    with side.recorder:
        side.loop.run(keyboard=False, done=lambda: room.finished)
    assert room.finished, "the loop ended by itself"
