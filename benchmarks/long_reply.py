"""Gaps in a minute-long reply, and the loop's memory: `long_reply.py QUESTION -- talk loop --chat-url {chat}`."""

import argparse
import json
import re
import tempfile
from pathlib import Path

import numpy as np
from measure import STORY, Trial

from tests.support.chat import REPLIES
from tests.support.room import HOP, SPEAKER, Room, levels, load

DROPOUT = 48  # samples of exact silence
MID_SPEECH = 0.02  # RMS


def dropouts(audio):
    """Silence that breaks into loud speech. The pauses that are meant come after a fade."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], np.abs(audio) < 1e-6, [0]])))
    starts = [start for start, end in edges.reshape(-1, 2) if end - start >= DROPOUT and start >= HOP]
    return sum(int(levels(audio[start - HOP : start])[0] > MID_SPEECH) for start in starts)


class Watched(Trial):
    def await_microphone(self, run):
        self.pid = run.process.pid
        super().await_microphone(run)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", type=Path)
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    with tempfile.NamedTemporaryFile() as log, Room(echo=0.35) as room:
        args.log = Path(log.name)
        trial = Watched(room, args)
        with trial.conversation(" ".join([STORY, *REPLIES, STORY])):
            began = room.first_sound(room.say(load(args.question)).end)
            ended = room.last_sound(began, quiet=3, timeout=120)
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{trial.pid}/status").read_text())
        reported = re.findall(r"gaps (\d+)", args.log.read_text())
    result = {
        "spoke_s": round(ended - began, 1),
        "dropouts": dropouts(room.tape(began)[:, SPEAKER]),
        "longest_pause_s": round(float(np.diff(room.sounding(began)).max()), 2),
        "gaps_reported": sum(map(int, reported)),
        "peak_mb": round(int(peak[1]) * 1024 / 1e6),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
