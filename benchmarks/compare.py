"""Runs talk beside its peers, then times every command, and prints the tables of docs/benchmarks.md.

All of it takes about three hours, on a machine that is doing nothing else. It needs `talk` and the peers on PATH.
"""

import argparse
import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
import soundfile
from measure import words
from trade_off import Point, chart

from talk.turn.timing import PACES

HERE = Path(__file__).parent
SPEECH_SERVER = ("127.0.0.1", 18880)  # as peers/setup.sh has it
LOOP = "talk loop --chat-url {chat}"
PIPECAT = "pipecat {chat}"
GREEDY_PIPECAT = "pipecat {chat} --greedy"
SPEAK = "talk speak --no-listen {text}"


class Tool(NamedTuple):
    """A call to an MCP server that stays running."""

    server: str
    name: str
    arguments: dict[str, object]


# The peers have no second pass and no speaker encoder, so on the same models talk goes without too.
SAME_MODELS = "env TALK_SECOND_PASS=0 TALK_SPEAKER_ENCODER=0"
# talk closes the microphone between calls, as VoiceMode does.
TALK_MCP = f"{SAME_MODELS} talk mcp"
OUR_SPEAK = Tool(TALK_MCP, "speak", {"text": "{text}", "listen": False})
OUR_LISTEN = Tool(TALK_MCP, "listen", {"stay": False})
# VoiceMode's chimes are off, since it would wait for them.
THEIR_SPEAK = Tool("voicemode", "converse", {"message": "{text}", "wait_for_response": False, "chime_enabled": False})
THEIR_LISTEN = Tool("voicemode", "converse", {"message": "Go on.", "skip_tts": True, "chime_enabled": False})


class Row(NamedTuple):
    name: str
    ours: float
    peer: str = ""
    theirs: float = 0
    unit: str = "ms"

    def __str__(self) -> str:
        ratio = f"{self.theirs / self.ours:.1f}x" if self.peer and self.unit in ("ms", "s") else ""
        theirs = f"{self.peer} {self.theirs:g} {self.unit}" if self.peer else ""
        return f"| {self.name} | {self.ours:g} {self.unit} | {theirs} | {ratio} |"


class Comparison:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._loop_on_same_models = f"{SAME_MODELS} TALK_SMART_TURN_MODEL={args.smart_turn} {LOOP}"
        self.points: list[Point] = []

    def _measure(self, test: str, command: str | Tool, recordings: Path | None = None) -> dict[str, float]:
        options = ["--turns", recordings or self._args.turns, "--read", recordings or self._args.read]
        if isinstance(command, Tool):
            options += ["--tool", command.name, "--arguments", json.dumps(command.arguments)]
            command = command.server
        measure = [sys.executable, HERE / "measure.py", *test.split(), *options, "--", *command.split()]
        printed = subprocess.check_output(measure, text=True)
        print(f"{test}: {command}\n{printed}", file=sys.stderr, flush=True)
        return json.loads(printed.splitlines()[-1])

    def _on_real_turns(self, test: str, command: str | Tool, job: str, program: str, variant: str) -> Point:
        result = self._measure(test, command, self._args.spontaneous)
        turns = result["n"] + result["cut_off"] + result.get("missed", 0)
        point = Point(job, program, variant, result["mean_ms"], round(100 * result["cut_off"] / turns))
        self.points.append(point)
        return point

    def loop(self) -> Iterator[Row]:
        """Pipecat always has Smart Turn, so on the same models talk has that too."""
        measure = partial(self._on_real_turns, "latency", job="Voice to voice")
        ours = [
            measure(f"{self._loop_on_same_models} --pace {pace}", program="talk loop", variant=pace)
            for pace in self._args.paces
        ]
        ours.append(measure(LOOP, program="talk loop", variant="as installed"))
        peers = [
            measure(PIPECAT, program="Pipecat", variant="as installed"),
            measure(GREEDY_PIPECAT, program="Pipecat", variant="greedy"),
        ]
        return _rows(ours, peers)

    def listen(self) -> Iterator[Row]:
        """VoiceMode has no Smart Turn, so on the same models talk has none either."""
        measure = partial(self._on_real_turns, "dictation", job="Last word to transcript")
        same_models = f"{SAME_MODELS} TALK_SMART_TURN=0 talk listen"
        ours = [
            measure(f"{same_models} --pace {pace}", program="talk listen", variant=pace) for pace in self._args.paces
        ]
        ours.append(measure("talk listen", program="talk listen", variant="as installed"))
        return _rows(ours, [measure(THEIR_LISTEN, program="VoiceMode", variant="")])

    def requests(self) -> Iterator[Row]:
        ours = self._measure("latency", self._loop_on_same_models)
        for peer, command in (("Pipecat as installed", PIPECAT), ("Pipecat greedy", GREEDY_PIPECAT)):
            theirs = self._measure("latency", command)
            yield Row("Voice to voice, requests", ours["median_ms"], peer, theirs["median_ms"])
        ours, theirs = self._measure("listen", OUR_LISTEN), self._measure("listen", THEIR_LISTEN)
        yield Row("MCP, last word to result, requests", ours["median_ms"], "VoiceMode", theirs["median_ms"])

    def speak(self) -> Iterator[Row]:
        ours, theirs = self._measure("speak", OUR_SPEAK), self._measure("speak", THEIR_SPEAK)
        yield Row("MCP, call to first sound", ours["median_ms"], "VoiceMode", theirs["median_ms"])

    def kokoro(self) -> Iterator[Row]:
        """Both take the voice from KOKORO_VOICE."""
        ours = self._measure("speak", OUR_SPEAK._replace(server=f"env TTS_ENGINE=kokoro {TALK_MCP}"))
        theirs = self._measure("speak", Tool("kokoro-onnx", "speak", {"text": "{text}"}))
        yield Row("Kokoro, call to first sound", ours["median_ms"], "kokoro-onnx", theirs["median_ms"])

    def shell(self) -> Iterator[Row]:
        yield Row("`talk speak`, to the first sound", self._measure("speak", SPEAK)["median_ms"])
        yield Row("`talk speak`, cold", self._measure("speak --cold", SPEAK)["median_ms"])
        yield Row("`talk speak`, ten sentences", self._measure("speak -n 3 --sentences 10", SPEAK)["median_ms"])
        yield Row("`talk listen`, from the last word", self._measure("listen", "talk listen")["median_ms"])
        overrun = self._measure("overrun -n 6", "talk listen")
        yield Row("`talk listen`, from its pause running out", overrun["median_ms"])

    def file(self) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as folder:
            said = _long_recording(self._args.read, path := Path(folder, "long.flac"), 60 * self._args.minutes)
            for size in self._args.sizes:
                ours = _transcribed(["talk", "listen", "--stt-model", size, "--file", path], said)
                theirs = _transcribed(["faster-whisper", size, path], said)
                name = f"`listen --file`, {self._args.minutes} minutes, `{size}`"
                yield Row(name, ours[0], "faster-whisper", theirs[0], "s")
                yield Row(f"{name}, word errors", ours[1], "faster-whisper", theirs[1], "%")

    def silence(self) -> Iterator[Row]:
        for name, command in (("listen", "talk listen"), ("loop", LOOP)):
            yield Row(f"`{name}` in silence", self._measure("silence", command)["cpu_percent"], unit="% of a core")


def _rows(ours: list[Point], peers: list[Point]) -> Iterator[Row]:
    for our, peer in product(ours, peers):
        yield Row(f"{our.job}, {our.label}, mean", our.mean_ms, peer.label, peer.mean_ms)
        yield Row("The same, turns cut off", our.cut_percent, peer.label, peer.cut_percent, "%")


def _long_recording(read: Path, path: Path, seconds: float) -> str:
    """The folder's recordings over and over, with pauses of several lengths. Returns their words."""
    with (read / "utterances.tsv").open() as file:
        rows, said = list(csv.DictReader(file, delimiter="\t")), []
    with soundfile.SoundFile(path, "w", 16_000, 1) as long:
        for row, pause_s in zip(cycle(rows), cycle((0.1, 0.6, 0.3, 1.2, 0.2, 0.4, 0.8)), strict=False):
            if long.frames >= seconds * 16_000:
                break
            long.write(np.pad(soundfile.read(read / row["path"])[0], (0, round(pause_s * 16_000))))
            said.append(row["text"])
    return " ".join(said)


def _transcribed(command: list[str | Path], said: str) -> tuple[int, float]:
    began = time.monotonic()
    heard = subprocess.check_output(command, text=True)
    return round(time.monotonic() - began), round(100 * jiwer.wer(said, " ".join(words(heard))), 1)


def _await_speech_server(server: subprocess.Popen[bytes]) -> None:
    """It listens once its models are loaded."""
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(SPEECH_SERVER):
            return
        time.sleep(0.1)
    sys.exit("voicemode-server did not start; is one already running?")


def main() -> None:
    parts = ["loop", "listen", "requests", "speak", "kokoro", "shell", "file", "silence", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spontaneous", type=Path, help="whole turns that people spoke, in turns.tsv and utterances.tsv")
    parser.add_argument("--turns", type=Path, required=True, help="a folder that make_turns.py has filled")
    parser.add_argument(
        "--read", type=Path, required=True, help="16 kHz recordings, with their words in utterances.tsv"
    )
    parser.add_argument("--smart-turn", default="", help="the model's file, where the hub does not offer it")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--paces", nargs="+", choices=PACES, default=list(PACES))
    parser.add_argument("--minutes", type=int, default=60, help="of speech in the long file")
    parser.add_argument("--sizes", nargs="+", default=["base", "small"], help="of Whisper, for the long file")
    parser.add_argument("--chart", type=Path, help="draw the real turns' waits and cuts into this SVG file")
    args = parser.parse_args()
    comparison = Comparison(args)
    server = subprocess.Popen(["voicemode-server"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        _await_speech_server(server)
        print("| Measure | `talk` | Peer | Quicker by |\n|---|---|---|---|")
        for part in (part for part in args.only if part != "commands"):
            for row in getattr(comparison, part)():
                print(row, flush=True)
    finally:
        server.terminate()
        server.wait()
    if args.chart:
        args.chart.write_text(chart(comparison.points))
    if "commands" in args.only:
        print(flush=True)
        os.execv(sys.executable, [sys.executable, HERE / "commands.py"])


if __name__ == "__main__":
    main()
