"""Whose voice: recorded people through the real canceller, detector, speaker encoder and policy, on a virtual clock.

The words do not matter here, so the recognizer is scripted. Each test prints what went wrong, then its result as JSON.
The settings come from the environment, as usual.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from copy import replace
from pathlib import Path

from measure import STORY
from replay import Bench, finished

from talk.audio.samples import RATE, resampled
from talk.stt.recognizer import Recognizer, Transcript
from talk.turn import events as e
from talk.turn.voice_profile import VoiceProfile
from tests.support.room import RATE as ROOM_RATE
from tests.support.room import load

FIRST_TURNS = 2


class Scripted(Recognizer):
    def transcribe(self, audio, draft, cancel):
        return Transcript("Please look at the second one as well.")


def readers(folder):
    """Each person's recordings."""
    clips = defaultdict(list)
    with (folder / "utterances.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            clip = resampled(load(folder / row["path"]), ROOM_RATE, RATE)
            clips[row["speaker"]].append((row["path"], clip))
    return clips


def fate(bench, clip, down_db=0):
    """What comes of the clip. Of several turns, a plain one counts for another person, and the worst for the user."""
    log, _ = bench.say(clip, down_db=down_db)
    events = [event for _, event in log]
    fates = {"doubtful" if event.is_doubtful else "plain" for event in events if isinstance(event, e.EndTurn)}
    reasons = [event.closed_by for event in events if isinstance(event, e.EndTurn)]
    reasons += [event.reason for event in events if isinstance(event, e.Discard)]
    return fates | {"dropped"} if e.DiscardReason.ANOTHER_VOICE in reasons or not fates else fates


def enrol(bench, clips):
    bench.voice_profile = VoiceProfile()
    for _, clip in clips[:FIRST_TURNS]:
        fate(bench, clip)


def user(bench):
    """Each reader as the user: every turn in one session at levels 6 dB apart, and then in another 12 dB down."""
    counts = Counter()
    for clips in readers(bench.args.folder).values():
        for first_is_quiet in (False, True):
            bench.voice_profile = VoiceProfile()
            for index, (name, clip) in enumerate(clips, start=first_is_quiet):
                fates = fate(bench, clip, down_db=6 * (index % 2))
                counts.update(turns=1, plain=fates == {"plain"})
                if fates != {"plain"}:
                    print(name, f"{6 * (index % 2)} dB down", fates)
        enrol(bench, clips)
        for name, clip in clips[FIRST_TURNS:]:
            fates = fate(bench, clip, down_db=12)
            counts.update(faint_turns=1, faint_lost="dropped" in fates)
            if "dropped" in fates:
                print(name, "12 dB down", fates)
    return counts


def strangers(bench):
    """Yields each clip of the other readers, with a profile that has heard only the user's first turns."""
    everyone = readers(bench.args.folder)
    for reader, clips in everyone.items():
        enrol(bench, clips)
        learned = vars(bench.voice_profile).copy()
        for name, clip in (each for other in everyone if other != reader for each in everyone[other]):
            vars(bench.voice_profile).update(learned)
            yield f"{name} beside {reader}", clip[: round(bench.args.seconds * RATE)]


def others(bench):
    """Each reader as the user, and all the others' recordings `--down-db` fainter."""
    counts = Counter()
    for name, clip in strangers(bench):
        fates = fate(bench, clip, bench.args.down_db)
        counts.update(clips=1, kept_off="plain" not in fates, dropped=fates == {"dropped"})
        if "plain" in fates:
            print(name, fates)
    return counts


def replies(bench):
    """Each reader as the user, and a recording of each reader over a reply. Only the user's should end it."""
    counts = Counter()
    everyone = readers(bench.args.folder)
    for reader, clips in everyone.items():
        for speaker, theirs in everyone.items():
            enrol(bench, clips)
            for _, clip in theirs[-4:] if speaker == reader else theirs[-1:]:
                log, _ = bench.say(clip[: round(bench.args.seconds * RATE)], STORY[:150], 1.5)
                who = "user" if speaker == reader else "others"
                counts.update({who: 1, f"ended_by_{who}": not finished(log)})
    return counts


def main():
    tests = {test.__name__: test for test in (user, others, replies)}
    listing = "\n".join(f"  {name:8} {test.__doc__}" for name, test in tests.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("folder", type=Path, help="recordings, with their speakers in utterances.tsv")
    parser.add_argument("--down-db", type=float, default=10, help="how much fainter the others are")
    parser.add_argument("--seconds", type=float, default=6, help="the most that the others say")
    parser.add_argument("--echo", type=float, default=0.35, help="0 is headphones, 0.35 a laptop")
    parser.set_defaults(echo_ms=120, loop=False, sweep=False)
    args = parser.parse_args()
    bench = Bench(args)
    bench.resources = replace(bench.resources, recognizer=Scripted, second_pass=None, turn_detector=None)
    print(json.dumps(tests[args.test](bench)))


if __name__ == "__main__":
    main()
