"""The virtual room, with talk running in it."""

import os
import subprocess

from tests.support.commands import TALK, run
from tests.support.room import Room, load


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

    def voice(self, text):
        return load(self._clip(text))
