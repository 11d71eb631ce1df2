"""Measure a voice program in the virtual room: `measure.py TEST [options] -- COMMAND...`.

COMMAND is a long-running voice loop, with `{chat}` standing for the scripted chat server's URL,
except in `listen` and `dictation` (it prints one transcript and exits) and `speak` (`{text}` is what it says).
With --tool, COMMAND is an MCP server that stays running, and those three tests call that tool instead.
The last line printed is the result, as JSON.
"""

import argparse
import csv
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import cycle, islice
from pathlib import Path
from typing import IO, NamedTuple

import jiwer
import numpy as np
import soundfile
from gauges import cpu_s

from tests.support.chat import REPLIES, Chat
from tests.support.room import RATE, Room, add_fault_options, chosen_faults, load

Result = dict[str, float]
REPLY_WITHIN_S = 10  # of a turn's end, or it was missed
STORY = (
    "The release went out on Tuesday and most people upgraded within a day. Two of them reported slow start times, "
    "which we traced to a large cache that was rebuilt on every launch. The fix is small and it is ready for review. "
    "After that we can return to the search feature, which still needs better ranking for very short queries."
)


class CommandRun(NamedTuple):
    process: subprocess.Popen[bytes]

    def done(self) -> bool:
        return self.process.poll() is not None

    def text(self) -> str:
        return self.process.stdout.read().decode().strip()


class ToolCall(NamedTuple):
    future: Future

    def done(self) -> bool:
        return self.future.done()

    def text(self) -> str:
        """The transcript, without what either server puts around it."""
        if self.future.cancelled():
            return ""
        result = self.future.result()
        fields = result.structured_content or {}
        if "text" in fields:
            return fields["text"]
        transcript = re.match(r"Voice response: (.*?)(?: \(STT: | \| Timing|$)", result.content[0].text)
        return transcript[1].strip() if transcript else ""


class Trial:
    def __init__(self, room: Room, args: argparse.Namespace) -> None:
        self.room, self.args = room, args
        self._client = None

    def connect(self, log: IO[str], stack: ExitStack) -> None:
        """Starts the command as an MCP server, for the rest of the trial."""
        from tests.support.mcp_client import McpClient

        self._client = stack.enter_context(McpClient(self.args.command, os.environ | self.room.env, log))

    @contextmanager
    def once(self, text: str = "") -> Iterator[CommandRun | ToolCall]:
        """Runs the command, or calls the server's tool."""
        if not self._client:
            with self.running(stdout=subprocess.PIPE, text=text) as process:
                yield CommandRun(process)
            return
        arguments = {name: text if value == "{text}" else value for name, value in self.args.arguments.items()}
        future = self._client.start(self.args.tool, arguments)
        yield ToolCall(future)
        future.cancel()

    def finish(self, run: CommandRun | ToolCall, by: float) -> None:
        while not run.done() and self.room.now < by:
            self.room.wait(0.01)

    def turns(self, kind: str) -> list[tuple[str, np.ndarray]]:
        rows = csv.DictReader((self.args.turns / "turns.tsv").open(), delimiter="\t")
        return [(r["text"], load(self.args.turns / r["path"])) for r in rows if r["kind"] == kind][: self.args.n]

    @contextmanager
    def running(
        self, stdout: int | None = None, stderr: int | None = None, **fields: str
    ) -> Iterator[subprocess.Popen[bytes]]:
        command = self.args.command
        for name, value in fields.items():
            command = [word.replace(f"{{{name}}}", value) for word in command]
        with self.args.log.open("ab") as log:
            env = {**os.environ, **self.room.env}
            streams = {"stdin": subprocess.PIPE, "stdout": stdout or log, "stderr": stderr or log}
            process = subprocess.Popen(command, env=env, **streams)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(3)
            except subprocess.TimeoutExpired:
                process.kill()

    def await_microphone(self, run: CommandRun | ToolCall) -> None:
        asked = self.room.now
        while not self.room.microphone_open():
            if run.done() or self.room.now > asked + 120:
                sys.exit("the program never opened the microphone; see --log")
            self.room.wait(0.1)

    @contextmanager
    def conversation(self, reply: str | None = None) -> Iterator[Chat]:
        chat = Chat(reply)
        with self.running(chat=chat.url) as process:
            self.await_microphone(CommandRun(process))
            self.room.last_sound(self.room.now, quiet=3)
            yield chat
        chat.shutdown()

    def ask(self) -> float:
        """Put a question and return when its reply began."""
        began = self.room.first_sound(self.room.say(self.turns("request")[0][1]).end)
        if began is None:
            sys.exit("the program did not reply")
        return began


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9']+", text.lower())


def spread(seconds: list[float]) -> Result:
    if not seconds:
        sys.exit("nothing to time: the program never responded")
    figures = {"median_ms": np.median(seconds), "mean_ms": np.mean(seconds), "worst_ms": max(seconds)}
    return {name: round(1000 * value) for name, value in figures.items()} | {"n": len(seconds)}


def replies(trial: Trial, kind: str) -> Result:
    room, waits, cut_off, split, missed = trial.room, [], 0, 0, 0
    with trial.conversation() as chat:
        for text, audio in trial.turns(kind):
            said = room.say(audio)
            began = room.first_sound(said.start, timeout=said.end - said.start + REPLY_WITHIN_S)
            if began is None:
                missed += 1
                continue
            if began < said.end:
                cut_off += 1
            else:
                waits.append(began - said.end)
            room.last_sound(room.now, quiet=1.2 if began > said.end else 6)  # a second reply may follow an early one
            split += began > said.end and len(chat.heard[-1].split()) < 0.7 * len(text.replace("|", "").split())
            print(f"{began - said.end:6.2f} s  {text}  ->  {chat.heard[-1]}")
    return {**spread(waits), "cut_off": cut_off, "split": split, "missed": missed}


def latency(trial: Trial) -> Result:
    """The user's last sound to the reply's first, on complete requests. `cut_off`: it began too soon."""
    return replies(trial, "request")


def pauses(trial: Trial) -> Result:
    """Requests with a hesitation. `cut_off`: the reply began too soon. `split`: it answered only a part."""
    return replies(trial, "hesitation")


def echo(trial: Trial) -> Result:
    """A long reply and a silent user: the program should neither stall nor answer itself."""
    with trial.conversation(STORY) as chat:
        began = trial.ask()
        asked = len(chat.heard)
        ended = trial.room.last_sound(began, quiet=3, timeout=30)
    gaps = np.diff(trial.room.sounding(began))
    return {
        "spoke_s": round(ended - began, 1),
        "stalls": int((gaps > 0.7).sum()),
        "answered_itself": len(chat.heard) - asked,
    }


@dataclass(frozen=True)
class Overlap:
    quiet_after: float | None
    went_on: bool
    first_word_heard: bool


def talk_over(trial: Trial, kind: str) -> Iterator[Overlap]:
    """Speak each clip over a long reply. Any later reply is one word, so that its length tells the two apart."""
    room = trial.room
    for text, audio in trial.turns(kind):
        with trial.conversation(STORY) as chat:
            began = trial.ask()
            chat.reply, asked = "Fine.", len(chat.heard)
            room.wait(began + trial.args.after - room.now)
            said = room.say(audio)
            room.wait(5)
            times = np.concatenate([[said.start], room.sounding(said.start), [room.now]])
        was_speaking = (room.sounding(said.start - 0.4) < said.start).any()
        silences = times[:-1][np.diff(times) > 0.4]
        overlap = Overlap(
            quiet_after=round(float(silences[0] - said.start), 2) if was_speaking and len(silences) else None,
            went_on=bool((times > said.end).sum() > 150),
            first_word_heard=words(text)[0] in words(" ".join(chat.heard[asked:][-1:])),
        )
        print(f"{overlap}  {text}  ->  {chat.heard[asked:]}")
        yield overlap


def barge(trial: Trial) -> Result:
    """The user's first sound over a reply to the speaker's silence."""
    overlaps = list(talk_over(trial, "interruption"))
    stops = [o.quiet_after for o in overlaps if o.quiet_after is not None and not o.went_on]
    lost = sum(not o.first_word_heard for o in overlaps)
    return {**spread(stops), "missed": len(overlaps) - len(stops), "first_word_lost": lost}


def backchannel(trial: Trial) -> Result:
    """An "okay" over a reply: `derailed` counts the replies that did not go on."""
    overlaps = list(talk_over(trial, "backchannel"))
    return {"derailed": sum(not o.went_on for o in overlaps), "n": len(overlaps)}


def transcripts(trial: Trial, clips: list[tuple[str, np.ndarray]]) -> Result:
    """Run the command once per clip, after one run that only warms up."""
    room, waits, cut_off, kept, printed_words = trial.room, [], 0, 0, 0
    whole_turns = []  # of those that were not cut off, the words that were said and those that were printed
    revised = 0
    for n, (text, audio) in enumerate([clips[0], *clips]):
        logged = trial.args.log.stat().st_size if trial.args.log.exists() else 0
        with trial.once() as run:
            trial.await_microphone(run)
            room.wait(1)
            said = room.say(audio)
            early = run.done()
            trial.finish(run, by=said.end + 15)
            waited = room.now - said.end
        printed = run.text()
        if n:
            cut_off += early
            printed_words += len(words(printed))
            if not early:
                waits.append(waited)
                whole_turns.append((" ".join(words(text)), " ".join(words(printed))))
            revised += ended_on_second_pass(trial.args.log.read_bytes()[logged:])
            matcher = SequenceMatcher(None, words(text), words(printed), autojunk=False)
            kept += sum(block.size for block in matcher.get_matching_blocks())
            print(f"{'early' if early else f'{waited:.2f} s':>8}  {text}  ->  {printed}")
    result = {**spread(waits), "cut_off": cut_off}
    spoken = sum(len(words(text)) for text, _ in clips)
    if not (kept if spoken else printed_words):
        sys.exit("the program printed none of the words, so its times mean nothing; see --log")
    if spoken:  # the recordings come with transcripts
        result["words_kept"] = round(kept / spoken, 3)
        result["word_errors"] = round(jiwer.wer(*map(list, zip(*whole_turns, strict=True))), 3)
    if trial.args.second_pass:
        result["second_pass"] = round(revised / len(clips), 2)
    return result


def ended_on_second_pass(trace: bytes) -> bool:
    """Whether talk's trace shows that the turn's last transcript was the second pass's."""
    _, _, since_live_words = trace.rpartition(b"Words(")
    return b"second pass, taken" in since_live_words


def listen(trial: Trial) -> Result:
    """The user's last sound to the command's exit, on short requests."""
    return transcripts(trial, trial.turns("request"))


def dictation(trial: Trial) -> Result:
    """The same on recorded people, who pause between clauses. `cut_off`: it exited before they finished."""
    rows = list(csv.DictReader((trial.args.read / "utterances.tsv").open(), delimiter="\t"))
    spaced = rows[:: max(len(rows) // (trial.args.n or len(rows)), 1)][: trial.args.n]
    return transcripts(trial, [(row["text"], load(trial.args.read / row["path"])) for row in spaced])


def speak(trial: Trial) -> Result:
    """The command's start to its first sound. The first run only warms up."""
    room, waits = trial.room, []
    for n, first in enumerate(islice(cycle(REPLIES), 1 + (trial.args.n or len(REPLIES)))):
        text = " ".join([first, *islice(cycle(REPLIES), n + 1, n + trial.args.sentences)])
        if trial.args.cold:
            subprocess.run(["talk", "service", "stop"], env=os.environ | room.env, capture_output=True, check=True)
            room.wait(0.5)
        started = room.now
        with trial.once(text) as run:
            began = room.first_sound(started, timeout=60)
            if began is None:
                sys.exit("the program made no sound")
            trial.finish(run, by=room.now + 8)
        waits.append(began - started)
        print(f"{waits[-1]:6.2f} s  {first}")
        room.last_sound(began, quiet=0.5)
    return spread(waits[1:])


def overrun(trial: Trial) -> Result:
    """For `talk listen` alone: from the moment that its pause has run out, as its trace tells, to its exit."""
    room, waits = trial.room, []
    room.env["TALK_DEBUG"] = "1"
    for _, audio in trial.turns("request")[:1] + trial.turns("request"):
        with trial.running(stderr=subprocess.PIPE) as process:
            trial.await_microphone(CommandRun(process))
            room.wait(1)
            threading.Thread(target=room.say, args=[audio]).start()
            for line in map(bytes.decode, process.stderr):
                if judged := re.search(r"Judged\(.*=([\d.]+)\)$", line):
                    window_s = float(judged[1])
                if ended := re.search(r"EndTurn\(.*quiet_s=([\d.]+)", line):
                    ran_out = time.monotonic() - (float(ended[1]) - window_s)
            process.wait()
            waits.append(time.monotonic() - ran_out)
    return spread(waits[1:])


def silence(trial: Trial) -> Result:
    """The share of a core that the program takes, with talk's service, while it listens to a quiet room."""
    with trial.running(chat=Chat().url) as process:
        trial.await_microphone(CommandRun(process))
        if trial.args.say:
            trial.room.wait(3)
            trial.room.say(load(trial.args.say))
        trial.room.wait(8)
        listing = trial.room.pactl("list", "source-outputs")
        recorders = re.findall(r'process\.id = "(\d+)"', "".join(e for e in listing.split("\n\n") if "parec" not in e))
        pids = {process.pid, *map(int, recorders)}
        before = sum(map(cpu_s, pids))
        trial.room.wait(20)
        return {"cpu_percent": round(100 * (sum(map(cpu_s, pids)) - before) / 20, 1)}


def main() -> None:
    each_test = (latency, pauses, echo, barge, backchannel, listen, dictation, speak, overrun, silence)
    tests = {test.__name__: test for test in each_test}
    listing = "\n".join(f"  {name:12} {test.__doc__}" for name, test in tests.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("-n", type=int, help="use only N clips")
    parser.add_argument("--turns", type=Path, help="a folder with turns.tsv, as make_turns.py writes it")
    parser.add_argument("--read", type=Path, help="for dictation: a folder of recordings with utterances.tsv")
    parser.add_argument("--echo", type=float, default=0.0, help="0 is headphones, 0.35 a laptop, 1 loud speakers")
    parser.add_argument("--echo-ms", type=int, default=20)
    parser.add_argument("--noise-db", type=float, default=-60.0)
    add_fault_options(parser)
    parser.add_argument("--after", type=float, default=1.5, help="seconds into the reply at which the user speaks")
    parser.add_argument("--say", type=Path, help='for silence: a recording to play first, such as "go to sleep"')
    parser.add_argument("--cold", action="store_true", help="for speak: stop talk's service before each run")
    parser.add_argument("--sentences", type=int, default=1, help="for speak: how many of the scripted replies to say")
    parser.add_argument("--log", type=Path, default=Path(os.devnull), help="the program's output")
    parser.add_argument("--second-pass", action="store_true", help="count from talk's trace in --log how often it ran")
    parser.add_argument("--tape", type=Path, help="save speaker, microphone and user as a 3-channel WAV")
    parser.add_argument("--tool", help="COMMAND is an MCP server, and this is the tool to call")
    parser.add_argument("--arguments", type=json.loads, default={}, help="of that tool, as JSON; {text} is what to say")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    needed = {"speak": None, "silence": None, "dictation": "read"}.get(args.test, "turns")
    if needed and not getattr(args, needed):
        parser.error(f"{args.test} needs --{needed}")
    with (
        Room(args.echo, args.echo_ms, args.noise_db, chosen_faults(args)) as room,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as own,
        args.log.open("a") as log,
        ExitStack() as stack,
    ):
        # So that talk has a service, bus and archive for this run alone; the service exits when the folder goes.
        room.env |= {"TALK_RUNTIME_DIR": own, "TALK_BUS_DIR": f"{own}/bus", "TALK_AUDIO_DIR": f"{own}/archive"}
        room.env["TALK_LISTEN_TO"] = os.environ.get("TALK_LISTEN_TO", "anyone")  # the recordings are of many people
        if args.second_pass:
            room.env["TALK_DEBUG"] = "1"
        trial = Trial(room, args)
        if args.tool:
            trial.connect(log, stack)
        result = tests[args.test](trial)
    if args.tape:
        soundfile.write(args.tape, room.tape(), RATE)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
