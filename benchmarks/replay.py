"""Recordings through talk's real canceller, detector, recognizer and policy, on a virtual clock.

Each test prints what was heard, then its result as JSON. The settings come from the environment, as usual.
"""

import argparse
import csv
import json
from copy import replace
from pathlib import Path

import numpy as np
from measure import STORY, words

from talk.audio.device.duplex import AudioBlock
from talk.audio.files import read_audio
from talk.audio.samples import RATE, resampled, rms
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.audio_session import AudioSession
from talk.session.events import ReplyOver
from talk.session.resources import SessionResources
from talk.settings.load import load_settings
from talk.turn import events as e
from talk.turn.timing import Timing
from tests.support.room import RATE as ROOM_RATE
from tests.support.room import load

LAGS = {"stt": 0.15, "tts": 0.06}  # about what two cores take
QUESTION = "Everything is ready. Shall I go ahead, yes or no?"


class Bench:
    def __init__(self, args):
        self.args = args
        self.resources = SessionResources.with_engines(load_settings({}), Room())
        self.voice_profile = None  # so each recording is a session of its own

    def room(self, kind=Room):
        return kind(self.args.echo, self.args.echo_ms, RATE, paced=False)

    def run(self, room, script, reply=""):
        """Everything that happens until the script ends, as (time, happening)."""
        resources = replace(self.resources, audio=room, jobs=VirtualJobs(room, LAGS))
        log, timing = [], Timing.for_loop if self.args.loop else Timing.for_listen
        options = {"is_long_lived": self.args.sweep, "voice_profile": self.voice_profile}
        with AudioSession(resources, timing(resources.settings), **options) as session:

            def whole():
                if self.args.sweep:
                    session.cue()
                yield from room.wait(1.2)
                if reply:
                    spoken = session.new_reply()
                    spoken.write(reply)
                    spoken.finish()
                    session.say(spoken)
                yield from script(session)

            room.script = whole()
            for event in session:
                log.append((room.now, event))
                if room.finished and session.is_idle and not session.is_busy:
                    return log
        return log

    def say(self, clip, reply="", after=0.0, down_db=0.0):
        """Say the clip `after` seconds into the reply, or with None at its end. Gives the log and the clip's span."""
        room, span = self.room(), []

        def script(session):
            while session.reply and (after is None or room.sounded_s <= 0):
                yield
            yield from room.wait(after or 0)
            span.append(room.now)
            yield from room.say(clip, down_db)
            span.append(room.now)
            yield from room.wait(1)

        return self.run(room, script, reply), span

    def clips(self, table="utterances.tsv", kinds=()):
        with (self.args.folder / table).open() as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if not kinds or row["kind"] in kinds]
        return [(row["text"], resampled(load(self.args.folder / row["path"]), ROOM_RATE, RATE)) for row in rows]


def times(log, kind):
    return [at for at, event in log if isinstance(event, kind)]


def turns(log):
    return [event.text for _, event in log if isinstance(event, e.EndTurn)]


def finished(log):
    return any(isinstance(event, ReplyOver) and not event.reply.interrupted for _, event in log)


def whole(bench):
    """turns.tsv or utterances.tsv: each clip should be one turn of `listen`."""
    has_turns = (bench.args.folder / "turns.tsv").exists()
    split, waits = 0, []
    for text, clip in bench.clips("turns.tsv", ("request", "hesitation", "pair")) if has_turns else bench.clips():
        log, span = bench.say(clip)
        split += len(turns(log)) != 1
        waits += [at - span[1] for at in times(log, e.EndTurn)[-1:]]
        print(f"{waits[-1]:.2f} s  {text}  ->  {turns(log)}")
    return {"not_one_turn": split, "median_ms": round(1000 * np.median(waits)), "n": len(waits)}


def answers(bench):
    """utterances.tsv of single words: each should end a turn, alone and straight after a question."""
    lost = 0
    for text, clip in bench.clips():
        heard = [turns(bench.say(clip, reply, None)[0]) for reply in ("", QUESTION)]
        lost += sum(len(each) != 1 for each in heard)
        print(text, "->", *heard)
    return {"lost": lost}


def noise(bench):
    """A folder of noises, each at a talker's level: no turn, alone or over a reply, which finishes."""
    false_turns = derailed = 0
    for path in sorted(bench.args.folder.glob("*.flac")):
        clip = read_audio(path, RATE)
        alone, over = bench.say(clip)[0], bench.say(clip, STORY, 1.5)[0]
        false_turns += len(turns(alone + over))
        derailed += not finished(over)
        print(path.stem, turns(alone), turns(over), "holds", len(times(over, e.Hold)))
    return {"turns": false_turns, "derailed": derailed}


def overlap(bench):
    """turns.tsv: interruptions and backchannels over a reply. The time is to the hold, with no device's delay."""
    waits, lost, wrong = [], 0, 0
    for kind in ("interruption", "backchannel"):
        for text, clip in bench.clips("turns.tsv", (kind,)):
            log, span = bench.say(clip, STORY, bench.args.after)
            holds = [round(at - span[0], 2) for at in times(log, e.Hold)]
            wrong += finished(log) != (kind == "backchannel")
            if kind == "interruption":
                waits += holds[:1]
                lost += words(text)[0] not in words(" ".join(turns(log)))
            print(holds, text, "->", turns(log))
    return {"median_ms": round(1000 * np.median(waits)), "wrong": wrong, "first_word_lost": lost}


def noisy(bench):
    """turns.tsv: requests over the steady --noise 10 dB below them."""
    hum, waits = np.tile(read_audio(bench.args.noise, RATE), 4), []
    for text, clip in bench.clips("turns.tsv", ("request",)):
        mixed = hum[: len(clip) + 8 * RATE] * (rms(clip) / rms(hum) / 10**0.5)
        mixed[2 * RATE : 2 * RATE + len(clip)] += clip
        log, span = bench.say(mixed)
        waits += [max(times(log, e.EndTurn), default=np.inf) - (span[1] - 6)]
        print(f"{waits[-1]:.2f} s  {text}  ->  {turns(log)}")
    return {"median_ms": round(1000 * np.median(waits)), "worst_s": round(max(waits), 2)}


def devices(bench):
    """Pairs NAME-mic.flac and NAME-ref.flac from real devices. The far end cannot be held, so it talks on."""
    result = {}
    for path in sorted(bench.args.folder.glob("*-mic.flac")):
        mic, played = (read_audio(Path(str(path).replace("-mic.", f"-{side}.")), RATE) for side in ("mic", "ref"))
        blocks = zip(*(np.pad(x, (0, 16 * RATE - len(x))).reshape(-1, RATE // 100) for x in (mic, played)), strict=True)

        class Recorded(Room):
            def step(self, blocks=blocks):
                self.now += 0.01
                block = next(blocks, None)
                self.finished = block is None
                self._deliver(AudioBlock(*(block or np.zeros((2, RATE // 100), np.float32)), is_speech=True))

        result[path.stem] = turns(bench.run(bench.room(Recorded), None))
    return result


def main():
    tests = {test.__name__: test for test in (whole, answers, noise, overlap, noisy, devices)}
    listing = "\n".join(f"  {name:8} {test.__doc__}" for name, test in tests.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--echo", type=float, default=0.35)
    parser.add_argument("--echo-ms", type=int, default=130)
    parser.add_argument("--after", type=float, default=1.5, help="seconds into the reply at which the user speaks")
    parser.add_argument("--sweep", action="store_true", help="start with the sweep, as loop does")
    parser.add_argument("--loop", action="store_true", help="end turns as early as loop does, with none rejoined")
    parser.add_argument("--noise", type=Path)
    args = parser.parse_args()
    print(json.dumps(tests[args.test](Bench(args)), ensure_ascii=False))


if __name__ == "__main__":
    main()
