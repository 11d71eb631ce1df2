"""Runs a command in a pseudo-terminal, and keeps what a terminal would show."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable

import pyte

from talk.assistant.ui.terminal import REWRAPS

# Makes the terminal the child's own, as a shell would.
ADOPT = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execvp(sys.argv[1], sys.argv[1:])"


class _Screen(pyte.HistoryScreen):
    def select_graphic_rendition(self, *codes: int, **_: object) -> None:
        """pyte knows no dim, so here it is italics, which talk does not use."""
        colour = 5 if codes[1:3] == (38, 2) else 0
        super().select_graphic_rendition(*(3 if code == 2 and n > colour else code for n, code in enumerate(codes)))


class Terminal:
    def __init__(self, command: list[str], columns: int = 80, rows: int = 24, **variables: str) -> None:
        self._master, self._slave = pty.openpty()
        self.screen = _Screen(columns, rows, history=10_000)
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(columns)
        self._modes = termios.tcgetattr(self._slave)
        env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", *REWRAPS)}
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", ADOPT, *map(str, command)],
            env=env | {"TERM": "xterm-256color"} | variables,
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._slave),
        )

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    def resize(self, columns: int) -> None:
        self.screen.resize(self.screen.lines, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", self.screen.lines, columns, 0, 0))

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def read(self, wait_s: float = 0.05) -> bool:
        if ready := bool(select.select([self._master], [], [], wait_s)[0]):
            self.raw += (data := os.read(self._master, 65536))
            self._stream.feed(data)
        return ready

    def until[T](self, condition: Callable[[], T], timeout_s: float = 60) -> T:
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            while not self.read() and not (result := self.process.poll() is not None or time.monotonic() > deadline):
                pass
            assert not result or condition(), "it never happened:\n" + "\n".join(self.rows)
        return result

    def wait(self) -> int:
        """For the end of the command, and the last of its output."""
        self.until(lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        return self.process.returncode

    @property
    def restored(self) -> bool:
        pastes = self.raw.rfind(b"\x1b[?2004h") > self.raw.rfind(b"\x1b[?2004l")
        wraps = pyte.modes.DECAWM in self.screen.mode
        return termios.tcgetattr(self._slave) == self._modes and wraps and not (self.screen.cursor.hidden or pastes)

    @property
    def rows(self) -> list[str]:
        """The scrollback and the screen, without empty rows."""
        return [text for line in self._lines() if (text := _text(line))]

    @property
    def dim(self) -> str:
        return " ".join(text for line in self._lines() if (text := _text(line, only_dim=True).strip()))

    def _lines(self) -> list[dict]:
        return [*self.screen.history.top, *(self.screen.buffer[row] for row in range(self.screen.lines))]


def _text(line: dict, only_dim: bool = False) -> str:
    cells = (line[column] for column in range(max(line, default=-1) + 1))
    return "".join(cell.data if cell.italics or not only_dim else " " for cell in cells).rstrip()
