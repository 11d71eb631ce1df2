"""Agents' commands in the real main loop, on a virtual clock. The audio pipeline is real, and the engines scripted."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from talk.agents import commands
from talk.agents.main_loop import MainLoop
from talk.agents.messages import CommandMessage, Failure, Notice, Result, Sounding
from talk.agents.outcome import Outcome
from talk.agents.request import Request
from talk.agents.store import note_printed
from talk.archive.recorder import Recorder
from talk.audio.samples import RATE
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.resources import SessionResources
from talk.settings import Settings
from talk.stt.recognizer import Recognizer, Transcript
from talk.tts.synthesizer import Speech, Synthesizer
from tests.support.engines import configured

LAGS_S = {"stt": 0.1, "tts": 0.05}
HANG_S = 30


class Command:
    """Unless it `confirms`, it is killed before it has printed anything."""

    def __init__(self, agents: VirtualAgents, request: Request, confirms: bool) -> None:
        self._agents = agents
        self._jobs = agents.jobs
        self._dispatcher = agents.dispatcher
        self._confirms = confirms
        self.outcome: Outcome | None = None
        self.error = ""
        self.notices = []
        self.posts = []
        self.running = commands.Command(request, self._receive)

    def _receive(self, message: CommandMessage) -> None:
        match message:
            case Notice(text):
                self.notices.append(text)
            case Sounding(lang=lang):
                self.posts.append(lang)
            case Failure(error):
                self.error = ". ".join(error)
                self.kill()
            case Result(outcome, turns):
                self.outcome = outcome
                if self._confirms:
                    self._print(outcome, turns)

    def _print(self, outcome: Outcome, turns: list[float]) -> None:
        self._agents.printed += outcome.text.splitlines()
        if turns:
            note_printed(self.running.agent, turns)
        if self._agents.dies_on_answering:
            self._agents.kill_service()
        else:
            self._jobs.post(lambda: self._dispatcher.confirm(self.running, "all"))
            self.kill()

    def kill(self, cancelled: bool = False) -> None:
        self._jobs.post(lambda: self._dispatcher.hang_up(self.running, cancelled))

    def __iter__(self) -> Generator[None, None, Outcome | None]:
        """Until it exits."""
        deadline = self._agents.room.now + HANG_S
        while not (self.outcome or self.error):
            assert self._agents.room.now < deadline, "the command never returned"
            yield
        yield from self._agents.room.wait(0.1)
        return self.outcome


class VirtualAgents(Recognizer, Synthesizer):
    """Also the recognizer, which hears what the story says, and the voice, which hums each chunk for a second."""

    rate = RATE

    def __init__(self, sound: np.ndarray, settings: Settings, echo: float = 0) -> None:
        self.room = Room(echo=echo, rate=RATE, paced=False)
        self.wait = self.room.wait
        self.settings = settings
        self.sound = sound
        self.words = ""
        self.synthesized = []
        self.printed = []
        self.recognizer_fault: Exception | None = None
        self.voice_fault: Exception | None = None
        self.dies_on_answering = False
        self._recorder = Recorder(settings)
        self._start_service()

    def _start_service(self) -> None:
        self.jobs = VirtualJobs(self.room, LAGS_S)
        self.loop = MainLoop(self.jobs, self._recorder, outlives_commands=True)
        self.dispatcher = self.loop.dispatcher
        self.room._deliver = lambda block: self.jobs.post(lambda: None)
        self._is_dying = False

    def transcribe(self, audio: np.ndarray, draft: Transcript, cancel: object) -> Transcript:
        if self.recognizer_fault:
            raise self.recognizer_fault
        return Transcript(self.words)

    def synthesize(self, text: str, how: object) -> Iterator[Speech]:
        if self.voice_fault:
            raise self.voice_fault
        self.synthesized.append(text)
        yield Speech(0.05 * np.sin(np.arange(RATE, dtype="f") / 9), (0.0,) * len(text.split()))

    @property
    def hears(self) -> bool:
        return self.loop.hears

    @property
    def staying(self) -> list[str]:
        return [session.agent for session in self.dispatcher.staying]

    def command(
        self, text: str = "", wants: str = "turn", confirms: bool = True, recognizer: Any = None, **settings: Any
    ) -> Command:
        of_request = {name: settings.pop(name) for name in Request._fields if name in settings}
        chosen = configured(self.settings, **{"agent": "agent", "endpoint_ms": 400} | settings)
        command = Command(self, Request(chosen, text, wants, f"{chosen.agent}'s conversation", **of_request), confirms)
        resources = SessionResources(chosen, self.room, recognizer or (lambda: self), lambda: self, jobs=self.jobs)
        self.jobs.post(lambda: self.dispatcher.arrive(command.running, None if wants == "kept" else resources))
        return command

    def call(self, effect: str = "changes", asked_at: float | None = None, **more: Any) -> Command:
        """The hook before a tool call. By default the model has just been asked, and so has read all it was told."""
        asked_at = self.dispatcher.now() if asked_at is None else asked_at
        return self.command(wants="kept", wait_s=20, effect=effect, asked_at=asked_at, has_hooks=True, **more)

    def begin_saying(self, words: str, down_db: float = 0) -> None:
        self.words = words
        next(self.room.say(self.sound, down_db))

    def say(self, words: str, down_db: float = 0) -> Iterator[None]:
        self.begin_saying(words, down_db)
        yield from self.wait(len(self.sound) / RATE + 1.2)

    def kill_service(self) -> None:
        """All that is not in a file is forgotten."""
        self._is_dying = True
        self.dies_on_answering = False

    def play(self, story: Iterator[None]) -> None:
        self.room.script = story
        with self._recorder:
            while not self.room.finished:
                if self._is_dying:
                    self.loop.close_devices()
                    self._start_service()
                self.loop.run_once()
            self.loop.close_devices()


def story(tell):
    """Makes a test of a generator, each of whose steps lets the virtual clock run on."""

    def test(agents):
        agents.play(tell(agents))

    return test
