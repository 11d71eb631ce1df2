"""The service, the lock, the bus and the archive, through the `talk` on PATH: `sharing.py MEASURE`. Prints JSON."""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from threading import Thread

import numpy as np
import soundfile
from gauges import cpu_s, holdings
from hold_and_sleep import HOST, SECRET, announce_listening, denial, start_change, talk_in_private

from tests.support.commands import eventually
from tests.support.room import AUDIBLE, RATE, Room, levels, load

Start = Callable[..., subprocess.Popen[str]]
Result = dict[str, object]
PLACES = ("Berlin", "Canada", "Mexico", "Australia", "London", "Brazil", "Egypt", "India", "Norway", "Portugal")


def start(*arguments: object, **variables: str) -> subprocess.Popen[str]:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(["talk", *map(str, arguments)], env=os.environ | variables, text=True, **pipes)


def run(*arguments: object, **variables: str) -> str:
    process = start(*arguments, **variables)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


@contextmanager
def own_folders() -> Iterator[None]:
    """With a service, a bus and an archive that are not the user's."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(TALK_RUNTIME_DIR=folder, TALK_BUS_DIR=f"{folder}/bus", TALK_AUDIO_DIR=f"{folder}/archive")
        os.environ.update(XDG_STATE_HOME=f"{folder}/state", XDG_DATA_HOME=f"{folder}/data")
        try:
            yield
        finally:
            run("service", "stop")


def bus_wait() -> Result:
    """Median and worst milliseconds from a message's arrival to the exit of `talk bus wait`, of 10."""
    from talk.bus.writer import post

    result: Result = {}
    for name, old, over_days in (
        ("empty", 0, 1),
        ("100,000 over 100 days", 100_000, 100),
        ("100,000 today", 100_000, 0),
    ):
        root = Path(tempfile.mkdtemp(dir="."))
        for n in range(old):
            when = datetime.now(UTC) - timedelta(days=over_days * n / old, microseconds=n)
            (root / f"{when:%Y-%m-%d}").mkdir(exist_ok=True)
            (root / f"{when:%Y-%m-%d/%Y%m%dT%H%M%S%f}Z-old.json").write_text('{"agent": "old", "text": "Old."}')
        os.sync()
        run("bus", "read", TALK_BUS_DIR=str(root), TALK_BUS_REPLAY="0")
        waits = []
        for _ in range(10):
            waiter = start("bus", "wait", TALK_BUS_DIR=str(root))
            time.sleep(random.uniform(0.5, 1.5))
            post(root, "other", "New.")
            began = time.perf_counter()
            assert waiter.communicate()[0] == "New.\n"
            waits.append(1000 * (time.perf_counter() - began))
        result[name] = [round(statistics.median(waits)), round(max(waits))]
    return result


def five_at_once(room: Room, start: Start, archive: Path) -> Result:
    """`on_tape` is the four's sound in the room over that in their clips: any overlap or cut would lower it."""
    victim = start("speak", "--no-listen", "This goes on for a long time. " * 40, TALK_AGENT="victim")
    assert room.first_sound(0, timeout=60) is not None
    others = [start("speak", "--no-listen", f"This is {place}.") for place in PLACES[:4]]
    told = [process.stderr.readline() for process in others]
    victim.kill()
    killed = room.now
    assert [process.wait(60) for process in others] == [0] * 4
    room.wait(0.7)
    eventually(lambda: sum(path.read_text().count("This is") for path in archive.glob("*/transcript.txt")) >= 4)
    times = np.append(0, room.sounding(0))
    quiet_from = times[:-1][(np.diff(times) > 0.25) & (times[1:] > killed)][0]
    clips = sorted(archive.glob("*/*spoken-agent.opus"))
    sounds = [soundfile.read(clip)[0] for clip in clips]
    begins = [datetime.strptime(clip.name[:21], "%Y%m%dT%H%M%S%f").timestamp() for clip in clips]
    spans = [(at, at + len(sound) / RATE) for at, sound in zip(begins, sounds, strict=True)]
    transcript = (clips[0].parent / "transcript.txt").read_text()
    return {
        "told_who_holds": sum(line.startswith("[talk] waiting for victim") for line in told),
        "whole": sum(transcript.count(f"This is {place}.\n") == 1 for place in PLACES[:4]),
        "overlaps": sum(one[1] > other[0] for one, other in pairwise(spans)),
        "on_tape": round(float((times > quiet_from).sum() / sum((levels(s) > AUDIBLE).sum() for s in sounds)), 2),
    }


def five() -> Result:
    """Five `talk speak` at once, the one that is sounding killed with SIGKILL; with the service and without."""
    result: Result = {}
    for uses_service in "10":
        with Room() as room:
            env = {**room.env, "TALK_SERVICE": uses_service, "TALK_AUDIO_DIR": f"archive{uses_service}"}
            result[f"TALK_SERVICE={uses_service}"] = five_at_once(
                room, lambda *arguments, env=env, **more: start(*arguments, **env, **more), Path(env["TALK_AUDIO_DIR"])
            )
    return result


def spoken(text: str) -> np.ndarray:
    run("speak", "-o", "user.wav", "--voice", "en_US-kristin-medium", text, TALK_SERVICE="0")
    return load("user.wav")


def idle() -> Result:
    """The service, for 30 s after a spoken reply and a dictation of 20 s."""
    dictation = spoken(" ".join(f"Then send the next report to the office in {place}, and" for place in PLACES[:6]))
    with Room(0.35) as room:
        process = start("speak", "The release went out on Tuesday, and most people upgraded. What next?", **room.env)
        room.last_sound(room.first_sound(0, timeout=60))
        room.say(dictation)
        assert "Brazil" in process.communicate()[0]
        room.wait(2)
        pid = json.loads(run("service", "start", "--json", **room.env))["pid"]
        before = cpu_s(pid)
        room.wait(30)
        return {
            "megabytes": round(holdings(pid).megabytes),
            "cpu_ms": round(1000 * (cpu_s(pid) - before)),
            "microphone_open": room.microphone_open(),
        }


def merge() -> Result:
    """Sessions of twelve minutes and of two hours, in clips of 6 s."""
    soundfile.write("clip.opus", np.resize(spoken("Here is the next clip."), 6 * RATE), RATE, "OPUS", format="OGG")
    result: Result = {}
    for count in (120, 1200):
        (folder := Path(f"session{count}")).mkdir()
        for n in range(count):
            shutil.copy("clip.opus", folder / f"20270101T000000{n:06}Z-1-heard-user.opus")
        began = time.perf_counter()
        # Through GNU time, as a child of this process would start out with this one's memory.
        peak = subprocess.check_output(["time", "-f%M", "talk", "archive-merge", folder], stderr=subprocess.STDOUT)
        seconds, merged = time.perf_counter() - began, folder / "conversation.opus"
        probe = ["ffprobe", "-v", "warning", "-show_entries", "format=duration", "-of", "csv=p=0", merged]
        result[f"{count // 10} minutes"] = {
            "seconds": round(seconds, 1),
            "megabytes": int(peak.split()[-1]) // 1000,
            "ffprobe": subprocess.check_output(probe, stderr=subprocess.STDOUT, text=True).strip(),
            "opusinfo_warnings": subprocess.check_output(["opusinfo", merged], text=True).count("WARNING"),
        }
    return result


def kills() -> Result:
    """A conversation in which `listen --stay` or `speak --stay` gets SIGKILL 100 times, and is run again each time.

    The host has the hooks, and the agent makes a change after each turn. Now and then the user talks while talk sleeps.
    """
    requests = [spoken(f"Send the report to {place}.") for place in PLACES]
    killed, printed, rounds = 0, [], 0
    denied = 0

    def until_it_returns(*arguments: str) -> None:
        nonlocal killed
        while True:
            announce_listening(room)
            process = start(*arguments, **room.env)
            try:
                process.wait(random.uniform(0.05, 3.5) if killed < 100 else None)
            except subprocess.TimeoutExpired:
                process.kill()
                killed += 1
            printed.extend(process.communicate()[0].splitlines())
            if len(printed) > rounds:
                return

    def said(ending: str) -> list[str]:
        """The rounds whose reply has an entry with that ending."""
        transcript = "".join(path.read_text() for path in Path("archive").glob("*/*.txt"))
        return re.findall(rf"Round (\d+) is over\.{ending}$", transcript, re.MULTILINE)

    def finished() -> list[str]:
        """A kill during the fading of the last word leaves nothing to say again."""
        return said("") + said(r' \[interrupted after ".*over\."\]')

    def answer(began: float) -> None:
        while str(rounds) not in finished() and room.now < began + 40:
            room.wait(0.1)
        room.wait(0.6)
        room.say(requests[rounds % len(requests)])

    def ask() -> None:
        if rounds % 12 == 3:
            talk_in_private(room)
        room.say(requests[rounds % len(requests)])

    with Room(0.35) as room:
        room.env |= HOST
        run("service", "start", **room.env)
        run("listen", "--stay", "--wait", "0.5", **room.env)
        while killed < 100:
            if rounds % 3:
                user = Thread(target=answer, args=[room.now])
                arguments = ("speak", "--stay", f"That is done. Round {rounds} is over.")
            else:
                user = Thread(target=ask)
                arguments = ("listen", "--stay")
            user.start()
            until_it_returns(*arguments)
            user.join()
            denied += bool(denial(start_change(room)))
            rounds += 1
        printed += run("listen", "--wait", "2", **room.env).splitlines()
        run("stop")
    wholes = said("")
    in_order = [PLACES[n % len(PLACES)] in line for n, line in enumerate(printed)]
    for n in (n for n, is_right in enumerate(in_order) if not is_right):
        print(PLACES[n % len(PLACES)], "->", printed[n])
    return {
        "kills": killed,
        "utterances": rounds,
        "printed": len(printed),
        "printed_in_order": sum(in_order),
        "overheard": sum(SECRET in line.lower() for line in printed),
        "changes_denied": denied,
        "replies": sum(n % 3 > 0 for n in range(rounds)),
        "replies_finished": len(set(finished())),
        "replies_repeated": len(wholes) - len(set(wholes)),
    }


def main() -> None:
    measures = {each.__name__: each for each in (bus_wait, five, idle, merge, kills)}
    listing = "\n".join(f"  {name:9} {each.__doc__}" for name, each in measures.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    chosen = measures[parser.parse_args().measure]
    with own_folders():
        print(json.dumps(chosen()))


if __name__ == "__main__":
    main()
