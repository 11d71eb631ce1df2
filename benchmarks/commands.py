"""Times every command that ends by itself, through the `talk` on PATH. Prints a Markdown table of median milliseconds.

Cold: no service is running. Large: ten times the usual input.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sharing import own_folders

from talk.bus.writer import post
from talk.models.store import models_root
from talk.settings.load import load_settings
from tests.support.room import Room

SENTENCES = (
    "The invoice for March was sent twice.", "Nobody has looked at the nightly report since Tuesday.",
    "A second worker would halve the queue.", "The parser stops at the first empty line.",
    "We should ask before deleting old backups.", "Both branches change the same function.",
    "The new index made searching much quicker.", "Her review found one missing check.",
    "This warning comes from a library that we no longer use.", "The release notes still need a date.",
)  # fmt: skip
HOOK_EVENT = json.dumps({"session_id": "none", "hook_event_name": "Stop", "last_assistant_message": "Done."})
RUNS, SLOW_RUNS = 7, 3


class Case(NamedTuple):
    arguments: Callable[[int], Sequence[object]]  # for input of that size, which it sets up
    has_size: bool = False
    uses_service: bool = False


def run(*arguments: object) -> None:
    subprocess.run(list(map(str, arguments)), input=HOOK_EVENT, text=True, capture_output=True, check=True)


def text(size: int) -> str:
    return " ".join(SENTENCES[:size])


def recording(size: int) -> Path:
    if not (path := Path(f"said{size}.opus")).exists():
        run("talk", "speak", "-o", path, "--voice", "en_US-norman-medium", text(size))
    return path


def with_messages(*arguments: str) -> Callable[[int], Sequence[str]]:
    def prepare(size: int) -> Sequence[str]:
        for _ in range(10 * size):
            post(Path(os.environ["TALK_BUS_DIR"]), "other", SENTENCES[0])
        return ["talk", "bus", *arguments]

    return prepare


def with_clips(*arguments: str) -> Callable[[int], Sequence[str]]:
    def prepare(size: int) -> Sequence[str]:
        shutil.rmtree("archive", ignore_errors=True)
        (day := Path("archive/2027-01-01")).mkdir(parents=True)
        for n in range(20 * size):
            shutil.copy(recording(1), day / f"20270101T000000{n:06}Z-1-heard-user.opus")
        return ["talk", *arguments]

    return prepare


def plain(command: str, uses_service: bool = False) -> Case:
    return Case(lambda _: ["talk", *command.split()], uses_service=uses_service)


CASES = {
    "python -c 'import click'": Case(lambda _: [sys.executable, "-c", "import click"]),
    **{name: plain(name) for name in ("--help", "hook claude", "stop", "mute", "unmute")},
    "bus post": Case(lambda size: ["talk", "bus", "post", text(size)], has_size=True),
    "bus read": Case(with_messages("read"), has_size=True),
    "bus wait": Case(with_messages("wait"), has_size=True),
    "bus tail": Case(with_messages("tail"), has_size=True),
    "speak -o": Case(lambda size: ["talk", "speak", "-o", "out.wav", text(size)], True, True),
    "listen --file": Case(lambda size: ["talk", "listen", "--file", recording(size)], True, True),
    "service start": plain("service start", uses_service=True),
    "archive list": Case(with_clips("archive", "list"), has_size=True),
    "archive-merge": Case(with_clips("archive-merge", "archive/2027-01-01"), has_size=True),
    **{
        name: plain(name)
        for name in ("devices", "voices", "models list", "status", "install --host claude", "uninstall")
    },
}


def median_ms(case: Case, size: int, is_cold: bool) -> int:
    times: list[float] = []
    while len(times) < (SLOW_RUNS if times and times[0] > 0.4 else RUNS):
        arguments = case.arguments(size)
        if case.uses_service and (is_cold or not times):
            run("talk", "service", "stop" if is_cold else "start")
        began = time.perf_counter()
        run(*arguments)
        times.append(time.perf_counter() - began)
    return round(1000 * statistics.median(times))


def print_table() -> None:
    print("| Command | Usual | Large | Cold | Cold, large |\n|---|---|---|---|---|")
    for name, case in CASES.items():
        cells = [
            median_ms(case, size, is_cold)
            if (size == 1 or case.has_size) and (case.uses_service or not is_cold)
            else ""
            for is_cold in (False, True)
            for size in (1, 10)
        ]
        print(f"| `{name}` | {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    models = models_root(load_settings({}))
    with Room() as room, own_folders():
        os.environ.update(room.env, HOME=str(Path.cwd()), TALK_MODELS_DIR=str(models))
        for variable in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ.pop(variable, None)  # so that `install` stays in the temporary folder
        print_table()


if __name__ == "__main__":
    main()
