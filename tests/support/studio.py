"""The virtual room, with talk running in it."""

import os
import subprocess

import numpy as np

from talk.service.reach import service_status
from tests.support.commands import TALK, run
from tests.support.room import RATE, SPEAKER, Room, load

BEEP_HZ = 880


class Studio(Room):
    """The virtual room, with talk running in it on PortAudio."""

    def __init__(self, clip):
        super().__init__(echo=0.35)
        self._clip, self.processes = clip, []

    def start(self, *arguments, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = os.environ | self.env | variables
        self.processes.append(subprocess.Popen([*TALK, *arguments], env=env, text=True, **pipes))
        return self.processes[-1]

    def run(self, *arguments, stdin="", **variables):
        return run(*arguments, stdin=stdin, **self.env | variables)

    def until(self, condition, timeout=60):
        deadline = self.now + timeout
        while not condition():
            assert self.now < deadline, "it never happened"
            self.wait(0.02)

    def sound(self, since):
        began = self.first_sound(since, timeout=60)
        assert began is not None, "the speaker stayed silent"
        return began

    def await_beep(self, since):
        """Searches all that has sounded since then, as a busy machine may let no poll fall within the beep."""
        span = RATE // 20

        def has_beeped():
            sound = self.tape(since)[:, SPEAKER]
            spans = sound[: len(sound) // span * span].reshape(-1, span)
            is_beep = np.abs(np.fft.rfft(spans)).argmax(axis=1) == BEEP_HZ * span // RATE
            return (is_beep[1:] & is_beep[:-1]).any()

        while not has_beeped():
            assert self.now < since + 60, "there was no beep"
            self.wait(0.2)
        self.wait(0.3)

    def await_reply(self, since, quiet):
        """Waits out the service's reply. Silence alone is no proof of its end, as a busy machine leaves gaps in it."""
        self.until(lambda: len(self.sounding(since)) > 60)
        self.until(lambda: not service_status().speaking)
        self.last_sound(since, quiet)

    def voice(self, text):
        return load(self._clip(text))
