"""`screen.py`: how far a word on the screen is from its sound, and what the screen costs. Linux only.

The real `talk loop` runs in a pseudo-terminal and the virtual room. Each word of the first reply is a sentence, so that
its start can be found in the speaker's sound. The cost is the CPU time of the thread that draws and reads the keys.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import STORY

from tests.support.chat import Chat
from tests.support.room import Room
from tests.support.terminal import Terminal

WORDS = ("One.", "Nine.", "Red.", "Yellow.", "Moon.", "River.", "Lemon.", "Owl.", "Noon.", "Wall.", "Iron.", "Navy.")
SHORTEST_SILENCE_S = 0.1
# talk itself, besides a thread that tells which of its threads is the screen's.
TELLING = """
import sys, threading, time, talk.cli
def tell(path):
    while not (found := [each.native_id for each in threading.enumerate() if each.name == "screen" and each.native_id]):
        time.sleep(0.1)
    open(path, "w").write(str(found[0]))
threading.Thread(target=tell, args=[sys.argv.pop(1)], daemon=True).start()
talk.cli.main()
"""


def main() -> None:
    chat = Chat(" ".join(WORDS))
    with Room() as room, tempfile.TemporaryDirectory() as folder:
        own = dict.fromkeys(("XDG_STATE_HOME", "XDG_DATA_HOME", "TALK_RUNTIME_DIR", "TALK_AUDIO_DIR"), folder)
        command = [sys.executable, "-c", TELLING, f"{folder}/thread", "loop", "--chat-url", chat.url]
        with Terminal(command, columns=120, rows=10, **room.env, **own) as talk:

            def shows(text: str) -> float:
                talk.until(lambda: any(text in row for row in talk.rows))
                return room.now

            def percent(during: Callable[[], object]) -> float:
                stat = Path(f"/proc/{talk.process.pid}/task/{Path(folder, 'thread').read_text()}/schedstat")
                began, used_ns = time.monotonic(), int(stat.read_text().split()[0])
                during()
                return round((int(stat.read_text().split()[0]) - used_ns) / 1e7 / (time.monotonic() - began), 2)

            def wait(seconds: float) -> None:
                until = time.monotonic() + seconds
                while time.monotonic() < until:
                    talk.read()

            shows("ready")
            wait(2)
            idle, asked = percent(lambda: wait(3)), room.now
            talk.type("Count.\r")
            shown = np.array([shows(word) for word in WORDS])
            wait(2)
            sounding = room.sounding(asked)
            starts = sounding[np.diff(sounding, prepend=-1) > SHORTEST_SILENCE_S]
            if len(starts) != len(WORDS):
                sys.exit(f"found {len(starts)} sounds for {len(WORDS)} words; is the machine busy?")
            chat.reply = STORY
            talk.type("Go on.\r")
            shows("The release")
            speaking = percent(lambda: wait(10))
    late_ms = 1000 * (shown - starts)
    print("each word after its sound, in ms:", *late_ms.round().astype(int))
    figures = {"median_ms": round(np.median(late_ms)), "worst_ms": round(max(late_ms, key=abs)), "n": len(WORDS)}
    print(json.dumps({**figures, "cpu_percent_speaking": speaking, "cpu_percent_idle": idle}))


if __name__ == "__main__":
    main()
