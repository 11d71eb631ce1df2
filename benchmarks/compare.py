"""Runs talk beside its peers, then times every command, and prints the tables of docs/benchmarks.md.

It takes about an hour, on a machine that is doing nothing else. Needs `talk` and the peers on PATH.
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
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
import soundfile
from measure import words

HERE = Path(__file__).parent
SPEECH_SERVER = ("127.0.0.1", 18880)  # as peers/setup.sh has it
LOOP = "talk loop --chat-url {chat}"
SPEAK = "talk speak --no-listen {text}"


class Tool(NamedTuple):
    """A call to an MCP server that stays running."""

    server: str
    name: str
    arguments: dict[str, object]


# VoiceMode has no second pass, so talk goes without too. It closes the microphone between calls, as VoiceMode does.
TALK_MCP = "env TALK_SECOND_PASS=0 talk mcp"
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
    charted: bool = False

    def __str__(self) -> str:
        ratio = f"{self.theirs / self.ours:.1f}x" if self.peer and self.unit in ("ms", "s") else ""
        theirs = f"{self.peer} {self.theirs:g} {self.unit}" if self.peer else ""
        return f"| {self.name} | {self.ours:g} {self.unit} | {theirs} | {ratio} |"


class Comparison:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args

    def _measure(self, test: str, command: str | Tool, recordings: Path | None = None) -> dict[str, float]:
        options = ["--turns", self._args.turns, "--read", recordings or self._args.read]
        if isinstance(command, Tool):
            options += ["--tool", command.name, "--arguments", json.dumps(command.arguments)]
            command = command.server
        measure = [sys.executable, HERE / "measure.py", *test.split(), *options, "--", *command.split()]
        printed = subprocess.check_output(measure, text=True)
        print(f"{test}: {command}\n{printed}", file=sys.stderr, flush=True)
        return json.loads(printed.splitlines()[-1])

    def latency(self) -> Iterator[Row]:
        ours, theirs = self._measure("latency", LOOP), self._measure("latency", "pipecat {chat}")
        yield Row("Voice to voice", ours["median_ms"], "Pipecat", theirs["median_ms"], charted=True)
        yield Row("Voice to voice, worst", ours["worst_ms"], "Pipecat", theirs["worst_ms"])

    def _beside_voicemode(self, name: str, ours: dict[str, float], theirs: dict[str, float]) -> Row:
        return Row(name, ours["median_ms"], "VoiceMode", theirs["median_ms"], charted=True)

    def speak(self) -> Iterator[Row]:
        ours, theirs = self._measure("speak", OUR_SPEAK), self._measure("speak", THEIR_SPEAK)
        yield self._beside_voicemode("MCP, call to first sound", ours, theirs)

    def kokoro(self) -> Iterator[Row]:
        """Both take the voice from KOKORO_VOICE."""
        ours = self._measure("speak", OUR_SPEAK._replace(server=f"env TTS_ENGINE=kokoro {TALK_MCP}"))
        theirs = self._measure("speak", Tool("kokoro-onnx", "speak", {"text": "{text}"}))
        yield Row("Kokoro, call to first sound", ours["median_ms"], "kokoro-onnx", theirs["median_ms"])

    def listen(self) -> Iterator[Row]:
        ours, theirs = self._measure("listen", OUR_LISTEN), self._measure("listen", THEIR_LISTEN)
        yield self._beside_voicemode("MCP, last word to result, requests", ours, theirs)

    def spontaneous(self) -> Iterator[Row]:
        count = self._args.spontaneous_turns
        ours = self._measure(f"dictation -n {count}", OUR_LISTEN, self._args.spontaneous)
        theirs = self._measure(f"dictation -n {count}", THEIR_LISTEN, self._args.spontaneous)
        yield self._beside_voicemode("MCP, last word to result, people", ours, theirs)
        yield Row("MCP, last word to result, people, mean", ours["mean_ms"], "VoiceMode", theirs["mean_ms"])
        yield Row("MCP, people's turns cut off", ours["cut_off"], "VoiceMode", theirs["cut_off"], f"of {count}")

    def shell(self) -> Iterator[Row]:
        yield Row("`talk speak`, to the first sound", self._measure("speak", SPEAK)["median_ms"])
        yield Row("`talk speak`, cold", self._measure("speak --cold", SPEAK)["median_ms"])
        yield Row("`talk speak`, ten sentences", self._measure("speak -n 3 --sentences 10", SPEAK)["median_ms"])
        yield Row("`talk listen`, from the last word", self._measure("listen", "talk listen")["median_ms"])
        overrun = self._measure("overrun -n 6", "talk listen")
        yield Row("`talk listen`, from its pause running out", overrun["median_ms"])

    def dictation(self) -> Iterator[Row]:
        test = f"dictation -n {self._args.dictations}"
        ours, theirs = self._measure(test, OUR_LISTEN), self._measure(test, THEIR_LISTEN)
        yield Row("Dictation, from the last word", ours["median_ms"], "VoiceMode", theirs["median_ms"])
        yield Row("Dictation, cut off", ours["cut_off"], "VoiceMode", theirs["cut_off"], f"of {self._args.dictations}")
        kept = [round(100 * each["words_kept"], 1) for each in (ours, theirs)]
        yield Row("Dictation, words kept", kept[0], "VoiceMode", kept[1], "%")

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


def chart(rows: list[Row]) -> str:
    scale, shapes = 380 / max(row.theirs for row in rows), []
    for n, row in enumerate(rows):
        shapes.append(f'<text x="10" y="{62 * n + 37}">{row.name.replace("`", "")}</text>')
        for y, who, ms, colour in ((12, "talk", row.ours, "#1a7f5a"), (34, row.peer, row.theirs, "#aab")):
            shapes.append(f'<rect x="260" y="{62 * n + y}" width="{ms * scale:.0f}" height="19" fill="{colour}"/>')
            shapes.append(f'<text x="{266 + ms * scale:.0f}" y="{62 * n + y + 14}">{who} {ms:g} ms</text>')
    size = f'width="790" height="{62 * len(rows) + 4}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14" fill="#222">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])


def _await_speech_server(server: subprocess.Popen[bytes]) -> None:
    """It listens once its models are loaded."""
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(SPEECH_SERVER):
            return
        time.sleep(0.1)
    sys.exit("voicemode-server did not start; is one already running?")


def main() -> None:
    parts = ["latency", "speak", "kokoro", "listen", "spontaneous", "dictation", "shell", "file", "silence", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=Path, required=True, help="a folder that make_turns.py has filled")
    parser.add_argument(
        "--read", type=Path, required=True, help="16 kHz recordings, with their words in utterances.tsv"
    )
    parser.add_argument("--spontaneous", type=Path, help="whole turns that people spoke, listed likewise")
    parser.add_argument("--spontaneous-turns", type=int, default=25, help="how many of them, evenly spaced")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--dictations", type=int, default=16)
    parser.add_argument("--minutes", type=int, default=60, help="of speech in the long file")
    parser.add_argument("--sizes", nargs="+", default=["base", "small"], help="of Whisper, for the long file")
    parser.add_argument("--chart", type=Path, help="write the headline rows to this SVG file")
    args = parser.parse_args()
    if "spontaneous" in args.only and not args.spontaneous:
        parser.error("give --spontaneous, or leave that part out with --only")
    rows: list[Row] = []
    server = subprocess.Popen(["voicemode-server"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        _await_speech_server(server)
        print("| Measure | `talk` | Peer | Quicker by |\n|---|---|---|---|")
        for part in (part for part in args.only if part != "commands"):
            for row in getattr(Comparison(args), part)():
                print(row, flush=True)
                rows.append(row)
    finally:
        server.terminate()
        server.wait()
    if args.chart:
        args.chart.write_text(chart([row for row in rows if row.charted]))
    if "commands" in args.only:
        print(flush=True)
        os.execv(sys.executable, [sys.executable, HERE / "commands.py"])


if __name__ == "__main__":
    main()
