"""Recordings through talk's real canceller, detector, recognizer and policy, on a virtual clock.

Each test prints what was heard, then its result as JSON. The settings come from the environment, as usual.
"""

import argparse
import csv
import json
from collections import Counter
from copy import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from measure import STORY, words
from rapidfuzz.distance import LCSseq

from talk.audio.device.duplex import AudioBlock
from talk.audio.files import read_audio
from talk.audio.samples import RATE, Fifo, resampled, rms
from talk.diagnostics.sim.acoustics import BLOCK_S, NO_FAULTS
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.audio_session import AudioSession
from talk.session.events import ReplyOver
from talk.session.resources import SessionResources
from talk.settings.load import load_settings
from talk.turn import events as e
from talk.turn.timing import Timing
from tests.support.room import RATE as ROOM_RATE
from tests.support.room import add_fault_options, chosen_faults, load

LAGS = {"stt": 0.15, "tts": 0.06}  # about what two cores take
LONGEST_MIXED_S = 8
QUESTION = "Everything is ready. Shall I go ahead, yes or no?"


class Bench:
    def __init__(self, args, faults=NO_FAULTS):
        self.args, self.faults = args, faults
        self.resources = SessionResources.with_engines(load_settings({}), Room())
        self.voice_profile = None  # so each recording is a session of its own

    def room(self):
        return Room(self.args.echo, self.args.echo_ms, RATE, paced=False, faults=self.faults)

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


class Recording(Room):
    """Gives what a real device has played and heard, once a reply sounds. That reply is only there to be cut."""

    def __init__(self, mic, played):
        super().__init__(rate=RATE, paced=False)
        self._mic, self._played = Fifo(), Fifo()
        self._mic.put(mic[: len(played)])
        self._played.put(played[: len(mic)])

    def step(self):
        self.finished = next(self.script, True) is not None
        self.now += BLOCK_S
        size = self._block_size
        _, is_speech = self._player.fill(size)
        if is_speech or self.sounded_s:
            self.sounded_s += BLOCK_S
            self._deliver(AudioBlock(self._mic.take(size), self._played.take(size), is_speech=True))

    def play(self, session):
        while len(self._mic):
            yield
        yield from self.wait(3)
        self.was_cut = session.reply is None
        session.cut_reply()


def pairs(bench, prefix=""):
    """Yields the name, the microphone's sound and the speaker's, of each recording whose name begins so."""
    for path in sorted(bench.args.folder.glob(f"{prefix}*-mic.flac")):
        name = path.name.removesuffix("-mic.flac")
        yield name, read_audio(path, RATE), read_audio(path.with_name(f"{name}-ref.flac"), RATE)


def replayed(bench, mic, played):
    """The turns, the holds, and whether the reply was cut. The far end cannot be held, so it talks on."""
    room = Recording(np.clip(mic * 10 ** (bench.args.gain_db / 20), -1, 1), played)
    log = bench.run(room, room.play, " ".join([STORY] * 4))
    return turns(log), len(times(log, e.Hold)), room.was_cut


def shared_words(reference, heard):
    """How many words of the reference were heard, in their order."""
    return LCSseq.similarity(words(reference), words(heard))


def devices(bench):
    """Pairs NAME-mic.flac and NAME-ref.flac from real devices. Those named farend are echo alone."""
    labels = {}
    if bench.args.labels:
        with bench.args.labels.open() as file:
            labels = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}
    result = Counter()
    for name, mic, played in pairs(bench, bench.args.only):
        heard, holds, was_cut = replayed(bench, mic, played)
        figures = {}
        if name.startswith("farend"):
            figures = {"false_turns": len(heard), "cut": int(was_cut), "holds": holds}
        elif label := labels.get(name):
            text, said = " ".join(heard), words(label["user"])
            far_only = set(words(label["far_end"])) - set(said)
            figures = {
                "words_said": len(said),
                "words_kept": shared_words(label["user"], text),
                "far_end_words": sum(word in far_only for word in words(text)),
            }
        print(name, figures, heard)
        result.update(figures)
    return result


def mixes(bench):
    """The farend pairs, with utterances of --read over them at a talker's level, so that the user's words are known."""
    with (bench.args.read / "utterances.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if float(row["seconds"]) < LONGEST_MIXED_S]
    far_ends = cycle(pairs(bench, bench.args.only or "farend"))
    result = Counter()
    for row, (name, mic, played) in zip(rows[1::2], far_ends, strict=False):
        voice = resampled(load(bench.args.read / row["path"]), ROOM_RATE, RATE)
        voice = np.pad(voice, (round(bench.args.after * RATE), RATE))
        mic, played = (np.pad(sound, (0, len(voice)))[: len(voice)] for sound in (mic, played))
        text = " ".join(replayed(bench, mic + voice, played)[0])
        kept = shared_words(row["text"], text)
        print(name, row["text"], "->", text)
        result.update(words_said=len(words(row["text"])), words_kept=kept, other_words=len(words(text)) - kept)
    return result


def main():
    tests = {test.__name__: test for test in (whole, answers, noise, overlap, noisy, devices, mixes)}
    listing = "\n".join(f"  {name:8} {test.__doc__}" for name, test in tests.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--echo", type=float, default=0.35)
    parser.add_argument("--echo-ms", type=int, default=130)
    add_fault_options(parser)
    parser.add_argument("--after", type=float, default=1.5, help="seconds into the reply at which the user speaks")
    parser.add_argument("--sweep", action="store_true", help="start with the sweep, as loop does")
    parser.add_argument("--loop", action="store_true", help="end turns as early as loop does, with none rejoined")
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--only", default="", help="for devices and mixes: how the pairs' names begin")
    parser.add_argument("--gain-db", type=float, default=0.0, help="of a pair's microphone, which clips at full scale")
    parser.add_argument("--labels", type=Path, help="for devices: a TSV with the columns name, user and far_end")
    parser.add_argument("--read", type=Path, help="for mixes: a folder of recordings with utterances.tsv")
    args = parser.parse_args()
    print(json.dumps(tests[args.test](Bench(args, chosen_faults(args))), ensure_ascii=False))


if __name__ == "__main__":
    main()
