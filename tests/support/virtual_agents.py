"""Agents' commands at the real desk, on a virtual clock. The detector and canceller are real, the engines scripted."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from talk.agents.audio_loop import AudioLoop
from talk.agents.dispatcher import Dispatcher
from talk.agents.outcome import Outcome
from talk.agents.receipts import note_printed
from talk.agents.request import Request
from talk.agents.session import Call
from talk.archive.recorder import Recorder
from talk.audio.samples import RATE
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.resources import SessionResources
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.tts.synthesizer import Speech

LAGS_S = {"ear": 0.1, "voice": 0.05}
HANG_S = 30


class Command:
    """Unless it `confirms`, it is killed before it has printed anything."""

    def __init__(self, agents: VirtualAgents, request: Request, confirms: bool) -> None:
        self._office, self._dispatcher, self._confirms = agents, agents.dispatcher, confirms
        self.outcome: Outcome | None = None
        self.error, self.notices, self.posts = "", [], []
        self.call = Call(request, self._receive)

    def _receive(self, message: dict[str, Any]) -> None:
        self.notices += [message["notice"]] if "notice" in message else []
        self.posts += [message["lang"]] if "sounding" in message else []
        if "error" in message:
            self.error = ". ".join(message["error"])
            self.kill()
        if "outcome" in message:
            self.outcome = Outcome(**message["outcome"])
            if self._confirms:
                self._office.printed += self.outcome.text.splitlines()
                if message["turns"]:
                    note_printed(self.call.request.settings.agent, message["turns"])
                if self._office.dies_on_answering:
                    self._office.kill_service()
                else:
                    self._dispatcher.jobs.post(lambda: self._dispatcher.take_receipt(self.call, "all"))
                    self.kill()

    def kill(self) -> None:
        self._dispatcher.jobs.post(lambda: self._dispatcher.hang_up(self.call))

    def __iter__(self) -> Generator[None, None, Outcome | None]:
        """Until it exits."""
        deadline = self._office.room.now + HANG_S
        while not (self.outcome or self.error):
            assert self._office.room.now < deadline, "the command never returned"
            yield
        yield from self._office.room.wait(0.1)
        return self.outcome


class VirtualAgents:
    """Also the recognizer, which hears what the story says, and the voice, which hums each piece for a second."""

    rate = RATE

    def __init__(self, sound: np.ndarray, settings: Settings, echo: float = 0) -> None:
        self.room, self.settings = Room(echo=echo, rate=RATE, paced=False), settings
        self.jobs = VirtualJobs(self.room, LAGS_S)
        self.dispatcher = Dispatcher(self.jobs)
        self.wait, self.synthesized, self.printed = self.room.wait, [], []
        self.sound, self.words, self.opening = sound, "", None
        self.ear_fault: Exception | None = None
        self.voice_fault: Exception | None = None
        self.dies_on_answering = self._is_dying = False

    def transcribe(self, audio: np.ndarray, draft: Transcript, cancel: object) -> Transcript:
        if self.ear_fault:
            raise self.ear_fault
        return Transcript(self.words)

    def synthesize(self, text: str, how: object) -> Iterator[Speech]:
        if self.voice_fault:
            raise self.voice_fault
        self.synthesized.append(text)
        yield Speech(0.05 * np.sin(np.arange(RATE, dtype="f") / 9), (0.0,) * len(text.split()))

    @property
    def hears(self) -> bool:
        return bool(self.dispatcher.wake and self.opening._session.hears)

    def command(
        self, text: str = "", wants: str = "turn", confirms: bool = True, recognizer: Any = None, **settings: Any
    ) -> Command:
        chosen = replace(self.settings, **{"agent": "agent", "endpoint_ms": 400} | settings)
        command = Command(self, Request(chosen, text, wants, f"{chosen.agent}'s conversation"), confirms)
        resources = SessionResources(chosen, self.room, recognizer or (lambda: self), lambda: self, jobs=self.jobs)
        self.jobs.post(lambda: self.dispatcher.arrive(command.call, None if wants == "kept" else resources))
        return command

    def begin_saying(self, words: str) -> None:
        self.words = words
        next(self.room.say(self.sound))

    def say(self, words: str) -> Iterator[None]:
        self.begin_saying(words)
        yield from self.wait(len(self.sound) / RATE + 1.2)

    def kill_service(self) -> None:
        """All that is not in a file is forgotten."""
        self._is_dying, self.dies_on_answering = True, False

    def play(self, story: Iterator[None]) -> None:
        self.room.script = story
        self.room._deliver = lambda block: self.jobs.post(lambda: None)
        with Recorder(self.settings) as recorder:
            while not self.room.finished:
                if self._is_dying:
                    self.jobs = VirtualJobs(self.room, LAGS_S)
                    self.dispatcher, self._is_dying = Dispatcher(self.jobs), False
                    self.room._deliver = lambda block: self.jobs.post(lambda: None)
                elif resources := self.dispatcher.wanted_stage():
                    self.opening = AudioLoop(self.dispatcher, resources, recorder)
                    self.opening.run(leave=lambda: self.room.finished or self._is_dying)
                else:
                    self.jobs.run_next()
                    self.dispatcher.step()


def story(tell):
    def test(agents):
        agents.play(tell(agents))

    return test
