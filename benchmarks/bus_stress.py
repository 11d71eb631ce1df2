"""Eight writers of 250 messages and two readers, all killed at random. Prints whatever went wrong, as JSON."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# One process posts many, as 2,000 commands would spend their time starting and seldom meet.
WRITER = """
import sys, time
from pathlib import Path
from talk.bus.writer import post
root, name, count, pause = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
for n in range(len(list(root.glob(f"2*/*-{name}.json"))), count):
    post(root, name, f"{name} {n}")
    time.sleep(pause)
"""


def trial(root: Path, writers: int, each: int, dice: random.Random, pause_s: float = 0.05) -> dict[str, object]:
    env = os.environ | {"TALK_BUS_DIR": str(root)}
    printed: dict[str, list[str | None]] = {"one": [], "two": []}  # None marks a kill
    kills = 0

    def write(name: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([sys.executable, "-c", WRITER, root, name, str(each), str(pause_s)])

    def read(name: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (root / f"{name}.out").open("wb") as out:
            command = [sys.executable, "-m", "talk", "bus", *arguments, "--agent", name]
            return subprocess.Popen(command, env=env, stdout=out, stderr=subprocess.DEVNULL)

    def collect(name: str, process: subprocess.Popen[bytes]) -> None:
        killed = process.wait() != 0
        printed[name] += (root / f"{name}.out").read_text().split("\n")[:-1] + [None] * killed

    root.mkdir(exist_ok=True)
    writing = {f"w{n}": write(f"w{n}") for n in range(writers)}
    reading = {name: read(name, "wait") for name in printed}
    while any(process.poll() != 0 for process in writing.values()):
        time.sleep(dice.uniform(0, 0.1))
        victim = dice.choice([*writing, *reading, *reading, *[None] * 40])
        if process := (writing | reading).get(victim):
            kills += process.poll() is None
            process.kill()
            if process.wait() and victim in writing:
                writing[victim] = write(victim)
        for name, process in reading.items():
            if process.poll() is not None:
                collect(name, process)
                reading[name] = read(name, dice.choice(["wait", "read"]))
    for name, process in reading.items():
        process.kill()
        collect(name, process)
        collect(name, read(name, "read"))

    posted = [json.loads(path.read_bytes())["text"] for path in sorted(root.glob("2*/*"))]
    faults = [
        f"{name}'s messages are not all there in order"
        for name in writing
        if [text for text in posted if text.startswith(f"{name} ")] != [f"{name} {n}" for n in range(each)]
    ]
    repeats = 0
    for name, lines in printed.items():
        seen: dict[str, bool] = {}  # whether the reader has been killed since
        for line in lines:
            if line is None:
                seen = dict.fromkeys(seen, True)
                continue
            repeats += line in seen
            faults += [f"{name} repeated {line} with no kill"] * (seen.get(line) is False)
            seen[line] = False
        faults += [f"{name} lost or reordered messages"] * (list(seen) != posted)
    return {"posted": len(posted), "kills": kills, "repeats_after_kills": repeats, "faults": faults}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(trial(Path(folder), 8, 250, random.Random(), pause_s=0.1)))
