"""One long turn of numbered sentences, said to the `talk` on PATH in the virtual room: `long_turn.py [MINUTES]`.

The command is run as under an agent host, and again whenever its wait runs out. Before each turn the user talks
in private while talk sleeps. When the first wait runs out the agent tries a change, which its hook must deny.
Prints JSON.
"""

import argparse
import json
import re
import statistics
from copy import replace
from difflib import SequenceMatcher
from functools import cache
from itertools import cycle, pairwise
from threading import Thread

import numpy as np
from gauges import growth, holdings
from hold_and_sleep import HOST, SECRET, announce_listening, denial, start_change, talk_in_private
from sharing import PLACES, own_folders, run, start

from talk.settings.load import load_settings
from talk.text.number_words import NUMBERS as NUMBER_WORDS
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.room import RATE, Room

NUMBERS = range(21, 100)  # over and over; Whisper writes smaller ones as words, and this voice slurs its hundreds
USER_VOICE = "en_US-kristin-medium"
THINGS = ("report", "invoice", "parcel", "letter", "contract", "schedule", "drawing")


def sentence(number: int) -> str:
    return f"Item {number} is the {THINGS[number % len(THINGS)]} for the office in {PLACES[number % len(PLACES)]}."


def dictation(seconds: float, rate: int = RATE, pause_s: float = 0.4) -> tuple[np.ndarray, list[int]]:
    voice = engines.synthesizer(replace(load_settings({}), voice=USER_VOICE, seed=1, threads=1))()
    recording, sounds, said = cache(lambda number: spoken(voice, sentence(number), rate)), [], []
    for number in cycle(NUMBERS):
        said.append(number)
        sound = recording(number)
        loud = np.flatnonzero(np.abs(sound) > 0.02 * np.abs(sound).max())
        sounds.append(np.pad(sound[loud[0] : loud[-1]] * 0.06 / sound.std(), (round(pause_s * rate), 0)))
        if sum(map(len, sounds)) >= seconds * rate:
            break
    return np.concatenate(sounds), said


def numbers(text: str) -> list[int]:
    """Returns the numbers in the text, which Whisper writes in digits and Parakeet in words."""
    found = []
    for before, word in pairwise(["", *re.findall(r"[a-z]+|\d+", text.lower())]):
        if word.isdigit():
            found.append(int(word))
        elif word in NUMBER_WORDS and before in NUMBER_WORDS:
            found[-1] += NUMBER_WORDS[word]
        elif word in NUMBER_WORDS:
            found.append(NUMBER_WORDS[word])
    return found


def measure(room: Room, pid: int, seconds: float) -> dict[str, object]:
    sound, said = dictation(seconds)
    spans, held, turns, commands = [], [], [], 1
    user = Thread(target=lambda: spans.append(room.say(sound)))
    is_change_denied = None
    announce_listening(room)
    asked, process = room.now, start("listen", "--wait", "100", **room.env)
    room.last_sound(room.first_sound(asked, timeout=60), quiet=0.5)
    talk_in_private(room)
    user.start()
    while process:
        while process.poll() is None:
            room.wait(0.01)
            if user.is_alive() and room.now > asked + len(held):
                held.append(holdings(pid))
        if not turns:  # the room may take longer to find the speech's end than the command does
            returned = room.now
        turns += process.communicate()[0].splitlines()
        assert process.returncode == 0
        if user.is_alive() and is_change_denied is None:
            is_change_denied = bool(denial(start_change(room)))
        process = None
        if user.is_alive() or not turns:
            announce_listening(room)
            process, commands = start("listen", "--wait", "100", **room.env), commands + 1
    heard = numbers(" ".join(turns))
    changes = SequenceMatcher(None, said, heard, autojunk=False).get_opcodes()
    return {
        "sentences": len(said),
        "commands": commands,
        "turns": len(turns),
        "said_and_heard_instead": [(said[a:b], heard[c:d]) for kind, a, b, c, d in changes if kind != "equal"],
        "change_denied": is_change_denied,
        "overheard": SECRET in " ".join(turns).lower(),
        "wait_s": round(returned - spans[0].end, 2),
        "megabytes": statistics.median(each.megabytes for each in held),
        "growth": growth(held)._asdict(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=12)
    minutes = parser.parse_args().minutes
    with own_folders(), Room(0.35) as room:
        room.env |= HOST
        pid = json.loads(run("service", "start", "--json", **room.env))["pid"]
        for seconds in (3, 12, 60 * minutes):
            print(json.dumps({"seconds": seconds} | measure(room, pid, seconds)), flush=True)


if __name__ == "__main__":
    main()
