"""`talk loop` in a pseudo-terminal: every key, and every state of the rail."""

import re
import signal
import sys
import threading

import pytest

from tests.support.commands import TALK

if sys.platform == "win32":
    pytest.skip("no pseudo-terminals", allow_module_level=True)
from tests.support.terminal import Terminal

RIGHT, END, LEFT, UP = "\x1b[C", "\x1b[F", "\x1b[D", "\x1b[A"
CTRL = {letter: chr(ord(letter) - 96) for letter in "cdeotuw"}
LONG = "The release went out on Tuesday and most people upgraded within a day. " * 6 + "That is all."
SMALL = ("--chat-model", "tiny-135m")


class Slow(threading.Event):
    """A reply that does not start until it is let."""

    def __iter__(self):
        self.wait(60)
        yield {"content": LONG}


class Session(Terminal):
    def __init__(self, chat, *arguments, **options):
        super().__init__([*TALK, "loop", "--chat-url", chat.url, *arguments], **options)
        self.rails = []

    def read(self, wait_s=0.05):
        """Keeps each rail that was drawn, though several may come in one read."""
        before = len(self.raw)
        feed, self._stream.feed = self._stream.feed, lambda data: None
        ready = super().read(wait_s)
        self._stream.feed = feed
        for drawing in re.split(rb"(?<=\x1b\[\?7h)", self.raw[before:]) if ready else ():
            feed(drawing)
            self.rails += self.rows[-1:]
        return ready

    def rail(self, pattern):
        """Waits for it, from the last one that was waited for."""
        found = self.until(lambda: [n for n, rail in enumerate(self.rails) if re.match(pattern, rail)])
        rail, self.rails = self.rails[found[0]], self.rails[found[0] + 1 :]
        return rail

    def prompt(self, pattern):
        """Waits for the row above the rail."""
        return self.until(lambda: self.rows[1:] and re.fullmatch(pattern, self.rows[-2]))[0]

    def shows(self, text):
        self.until(lambda: text in " ".join(self.rows))


def test_typing_timers_and_the_transcript(chat, no_audio):
    chat.queued = [[{"content": "Is it \x1b[2J\x1b]0;title\x07 **four**?"}], "out of memory"]
    with Session(chat, *SMALL, "--prompt-color", "38;5;208") as talk:
        assert re.fullmatch(r"IDLE +\[─{49}\]", talk.rail(r"IDLE.*\]$"))
        assert talk.screen.buffer[talk.screen.cursor.y][0][:2] == ("❯", "ff8700")
        assert b"38;2;128;136;144" in talk.raw

        talk.type(f"rubbish{CTRL['u']}one two three{CTRL['w']}\x1b[99~\x1b[15~\x1b[1;9Q世界e\u0301👩‍👩‍👧\x7f\x7f\x7f")
        talk.prompt("❯ one two 世")
        assert talk.screen.cursor.x == len("❯ one two ") + 2
        talk.rail("IDLE.*TYPING")
        talk.type(f"{LEFT}\x1b[200~a\r\nb\x1b[31m \x1b[201~\r")
        talk.rail("CAPTURED")
        talk.rail("COMPLETE")
        talk.rail("NEEDS INPUT.*INPUT")
        assert chat.heard == ["one two a b 世"]
        assert b"title\x07" not in talk.raw
        assert b"[2J" not in talk.raw

        talk.type(f"{UP}!\r")
        talk.rail("ERROR.*FAILED")
        talk.shows("out of memory")
        assert chat.heard[-1] == "one two a b 世!"

        talk.type("Set a timer for 100 seconds\r")
        talk.rail(r"ACTING +\[■*▐─+\]  0\d[1-9]%  \d:\d\d left")
        talk.type("What time is it?\r")
        talk.rail(r"ACTING.*get_time")
        for columns, rail in ((40, r"ACTING 0\d\d% +\[.{25}\]$"), (200, r"ACTING +\[.{61}\]"), (80, r".*\[.{49}\]")):
            talk.resize(columns)
            talk.rail(rail)
        talk.type("\r")
        talk.rail("INTERRUPTED.*CUT")
        talk.type("a one second timer please\r")
        talk.shows("Your timer for 1 second is done.")

        talk.type(CTRL["d"])
        assert (talk.wait(), talk.restored) == (0, True)
        assert b"\a" in talk.raw
        assert [row[:14] for row in talk.rows[-9:]] == [
            "❯ Set a timer ",
            "Timer set for ",
            "❯ What time is",
            talk.rows[-6][:14],
            "[talk] cancell",
            "❯ a one second",
            "Timer set for ",
            "Your timer for",
            "[talk] ended (",
        ]
        assert not any("─" in row or row == "❯" for row in talk.rows)


def test_the_suggestion_the_reveal_and_the_keys_that_act_on_speech(chat, clip):
    """With an end phrase that is never said, each spoken turn stays open until a key deals with it."""
    hello = clip("Good morning.")
    script = ("--sim", hello, "--sim-barge", clip("No, sorry."), *("--sim-again", hello) * 3)
    chat.reply, heard = LONG, r"❯ Good morning\W*"
    with Session(chat, *script, "--end-phrase", "zebra", "--rail-ascii", NO_COLOR="1") as talk:
        talk.rail(r"LISTENING +\[-*\.+=")
        talk.prompt(f"{heard}⏎ send → edit")
        assert "Good morning" in talk.dim
        talk.type("\r")
        for rail in ("CAPTURED", r"SPEAKING +\[-{35}.*>", r"WAITING.*\|.*HOLD", "INTERRUPTED.*CUT"):
            talk.rail(rail)
        talk.shows("[interrupted]")
        written = re.search(r"(The release.*) \[interrupted\]", " ".join(talk.rows))[1]
        unspoken = re.search(r"Ctrl-C quits (.*) \[interrupted\]", talk.dim)[1]
        assert LONG.startswith(written)
        assert written.endswith(unspoken)
        assert 0 < len(unspoken) < len(written)

        talk.prompt(r"(?i)❯ .*sorry\W*⏎ send → edit")
        chat.queued = [slow := Slow()] * 9
        talk.type(f"{RIGHT} Go on\r")
        talk.rail(r"THINKING.*T\+\d\d\.\d")
        slow.set()
        talk.rail("SPEAKING")
        assert re.search(r"sorry\W* Go on$", chat.heard[-1], re.IGNORECASE)
        talk.type("n")
        talk.rail("INTERRUPTED")
        talk.prompt("❯ n")
        talk.type("\x7f")

        for take in (END, CTRL["e"]):
            talk.until(lambda: talk.dim.count("Good morning") == 1)
            talk.prompt(r"❯ Good morning[.!]?")
            talk.type(f"{take}?")
            talk.prompt(rf"{heard}\?")
            assert "Good morning" not in talk.dim
            talk.type(CTRL["u"])
            talk.prompt("❯( .*[^?])?")
        talk.until(lambda: "Good morning" in talk.dim)
        talk.type(CTRL["t"])
        talk.rail("LISTENING.*TALK")
        talk.type(f"x{CTRL['o']}")
        talk.prompt("❯ x")
        talk.rail("IDLE.*MUTED")
        talk.type(CTRL["o"])
        talk.rail("IDLE.*TYPING")

        talk.type(CTRL["c"])
        assert (talk.wait(), talk.restored) == (130, True)
        assert not re.search(rb"\x1b\[[0-9;]*(3[0-8]|9[0-7])(;[0-9;]*)?m", talk.raw)


def test_a_fatal_error_leaves_the_fracture(chat, no_audio):
    with Terminal([*TALK, "loop", "--chat-url", "http://127.0.0.1:1/v1"]) as talk:
        assert (talk.wait(), talk.restored) == (1, True)
        assert re.search(r"ERROR +\[.* ╳ .*\]  FATAL\n\[talk\] error: cannot reach", "\n".join(talk.rows))
        assert ("█" * 49).encode() in talk.raw


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal(number, chat, no_audio):
    with Session(chat) as talk:
        talk.rail("IDLE")
        talk.process.send_signal(number)
        assert (talk.wait(), talk.restored) == (128 + number, True)
