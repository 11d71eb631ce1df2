"""The spoken controls and the wake phrase, through the real recognizer and policy, on a virtual clock.

Each test prints what went wrong, then its result as JSON. The settings come from the environment, as usual.
"""

import argparse
import json
from collections import Counter
from copy import replace
from pathlib import Path

import numpy as np
from make_turns import VOICES
from measure import STORY
from replay import Bench, times, turns

from talk.audio.samples import RATE, resampled
from talk.settings import Settings
from talk.text.control_words import CLAIM, CONTROLS, PLAYBACK_CONTROLS
from talk.text.spoken_controls import SpokenControls
from talk.text.wake_phrase import after_wake_phrase
from talk.tts.sample import spoken
from talk.turn import events as e
from talk.turn.voice_profile import Stretch, VoiceProfile
from tests.support import engines
from tests.support.room import RATE as ROOM_RATE
from tests.support.room import load

ALIKE = (
    "Muted.",
    "Viewed.",
    "Moot.",
    "Mutex.",
    "Plaster.",
    "Slider.",
    "Quota.",
    "Zip.",
    "Catch that.",
    "Run that again.",
)
WAKE_PHRASES = ("computer", "jarvis")


def controls(log):
    return [event.name for _, event in log if isinstance(event, e.Control)]


def heard(log):
    return [event.text for _, event in log if isinstance(event, e.Judged)][-1:]


def recordings(folder):
    for path in sorted(folder.glob("*.flac")):
        yield path, resampled(load(path), ROOM_RATE, RATE)


def with_wake_phrase(bench, phrase):
    bench.resources = replace(bench.resources, settings=replace(bench.resources.settings, wake_phrase=phrase))


def takes(bench, texts):
    """Yields each text in each voice, with the voice's name."""
    for name in bench.args.voices:
        engine = ("kokoro",) if name.endswith(".bin") else Settings.tts
        voice = engines.synthesizer(Settings(tts=engine, voice=name, seed=bench.args.seed))()
        for text in texts:
            clip = spoken(voice, text, RATE)
            yield Path(name).name, text, clip[: np.flatnonzero(np.abs(clip) > 0.01 * np.abs(clip).max())[-1]]


def said(bench):
    """Each control's first phrase in each voice. Those that change a reply are said over one."""
    named = {
        f"{first.capitalize()}{'?' if first.startswith('wh') else '.'}": name for name, (first, *_) in CONTROLS.items()
    }
    waits, missed = [], Counter()
    for voice, text, clip in takes(bench, named):
        control = named[text]
        bench.voice_profile = VoiceProfile()
        if control == CLAIM:  # which needs something to claim
            bench.voice_profile.use_microphone(bench.room().name("microphone"))
            bench.voice_profile.note_rejected([Stretch(0, 1, 1, 1e-3)], e.Speaker.DOUBTFUL)
        log, span = bench.say(clip, STORY[:150], 1.5) if control in PLAYBACK_CONTROLS else bench.say(clip)
        if controls(log) == [control]:
            waits.append(times(log, e.Control)[0] - span[1])
        else:
            missed[voice] += 1
            print(f"{voice}: {text}  ->  {heard(log)} {turns(log)} {controls(log)}")
    return {
        "recognized": len(waits),
        "n": len(waits) + missed.total(),
        "missed": missed,
        "median_ms": round(1000 * np.median(waits)),
        "worst_ms": round(1000 * max(waits)),
    }


def alike(bench):
    """Short answers that sound somewhat like a control, in each voice. None should be taken for one."""
    counts = Counter(controls=0)
    for voice, text, clip in takes(bench, ALIKE):
        log, _ = bench.say(clip)
        counts.update(n=1, controls=bool(controls(log)))
        if controls(log):
            print(f"{voice}: {text}  ->  {controls(log)}")
    return counts


def wake(bench):
    """A folder of people saying a wake phrase, with which each file's name begins."""
    woken = count = 0
    for path, clip in recordings(bench.args.paths[0]):
        with_wake_phrase(bench, path.stem.partition("-")[0])
        log, _ = bench.say(clip)
        count += 1
        if controls(log) == ["call"]:
            woken += 1
        else:
            print(path.name, heard(log), turns(log))
    return {"woken": woken, "n": count}


def other(bench):
    """Folders of other speech and noise, with a wake phrase set: nothing should wake it, or be a control."""
    woken = controlled = stops = count = 0
    for folder in bench.args.paths:
        for path, clip in recordings(folder):
            phrase = WAKE_PHRASES[count % len(WAKE_PHRASES)]
            with_wake_phrase(bench, phrase)
            log, _ = bench.say(clip)
            count += 1
            texts = [event.text for _, event in log if isinstance(event, e.Judged)]
            has_woken = any(after_wake_phrase(text, phrase) is not None for text in texts)
            woken += has_woken
            stops += bool(times(log, e.Begin)) and not has_woken
            controlled += bool(controls(log))
            if times(log, e.Begin) or controls(log):
                print(path.name, phrase, heard(log), controls(log))
    return {"woken": woken, "controls": controlled, "taken_up_otherwise": stops, "n": count}


def text(bench):
    """A file with an utterance on each line."""
    lines = bench.args.paths[0].read_text().splitlines()
    table = SpokenControls()
    controlled = [line for line in lines if table.find(line) or table.without_scratched(line) != line]
    woken = [line for line in lines if any(after_wake_phrase(line, each) is not None for each in WAKE_PHRASES)]
    print(*controlled, *woken, sep="\n")
    return {"woken": len(woken), "controls": len(controlled), "n": len(lines)}


def main():
    tests = {test.__name__: test for test in (said, alike, wake, other, text)}
    listing = "\n".join(f"  {name:8} {test.__doc__}" for name, test in tests.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--echo", type=float, default=0.35, help="0 is headphones, 0.35 a laptop")
    parser.add_argument("--seed", type=int, default=1, help="for other takes of the same voices")
    parser.add_argument(
        "--voices", nargs="+", default=[*VOICES, "en_US-ljspeech-medium"], help="or Kokoro's .bin files"
    )
    parser.set_defaults(echo_ms=120, loop=False, sweep=False)
    args = parser.parse_args()
    bench = Bench(args)
    if bench.resources.second_pass:
        bench.resources.second_pass.load()
    print(json.dumps(tests[args.test](bench)))


if __name__ == "__main__":
    main()
