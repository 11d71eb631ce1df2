"""Times every command and MCP tool, through the `talk` on PATH. Prints a Markdown table of median milliseconds.

Each is timed to its end, unless its name says otherwise. Large: ten times the usual input. Cold: no service is
running, and an MCP server has had no call yet.
"""

import argparse
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from sharing import own_folders

from talk.bus.writer import post
from talk.models.store import models_root
from talk.paths import user_folder
from talk.settings.load import load_settings
from tests.support.hooks import READ, TOOL, event
from tests.support.mcp_client import McpClient
from tests.support.room import Room
from tests.support.transcripts import Transcript

SENTENCES = (
    "The invoice for March was sent twice.", "Nobody has looked at the nightly report since Tuesday.",
    "A second worker would halve the queue.", "The parser stops at the first empty line.",
    "We should ask before deleting old backups.", "Both branches change the same function.",
    "The new index made searching much quicker.", "Her review found one missing check.",
    "This warning comes from a library that we no longer use.", "The release notes still need a date.",
)  # fmt: skip
RUNS = 5
SLOW_RUNS = 3
SLOW_S = 0.3
USUAL, LARGE = 1, 10
DAY = "archive/2027-01-01"
IN_CONVERSATION = ("env", "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=abc")  # the one that the hooks' events name


class Bench:
    """The room and the MCP server, and the ways to time something. Each of those returns seconds."""

    def __init__(self, room: Room, stack: ExitStack) -> None:
        self._room = room
        self._server_stack = stack.enter_context(ExitStack())
        self._log = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115 (the stack closes it)
        self._server: McpClient | None = None

    def close_server(self) -> None:
        self._server_stack.close()
        self._server = None

    def server(self) -> McpClient:
        if not self._server:
            self._server = self._server_stack.enter_context(McpClient(["talk", "mcp"], os.environ, self._log))
            self._server.tools()
        return self._server

    def server_start(self) -> float:
        self.close_server()
        return seconds(self.server)

    def tool(self, name: str, **arguments: object) -> float:
        server = self.server()

        def call() -> None:
            result = server.call(name, **arguments)
            if result.is_error:
                sys.exit(f"{name} failed: {result.content}")

        return seconds(call)

    def calling(self, name: str, **arguments: object) -> AbstractContextManager[None]:
        """Starts the server now, and calls the tool on entering."""
        server = self.server()

        @contextmanager
        def call() -> Iterator[None]:
            future = server.start(name, arguments)
            yield
            run("talk", "stop")
            future.result(60)

        return call()

    def to_first_sound(self, speaking: AbstractContextManager[None]) -> float:
        began = self._room.now
        with speaking:
            sounded = self._room.first_sound(began, timeout=30)
        self._room.last_sound(sounded, quiet=0.2)
        return sounded - began

    def to_open_microphone(self, listening: AbstractContextManager[None]) -> float:
        self._await_microphone(is_open=False)
        began = time.perf_counter()
        with listening:
            self._await_microphone(is_open=True)
            return time.perf_counter() - began

    def _await_microphone(self, is_open: bool) -> None:
        deadline = self._room.now + 30
        while self._room.microphone_open() != is_open:
            if self._room.now > deadline:
                sys.exit(f"the microphone did not {'open' if is_open else 'close'}")
            self._room.wait(0.01)


class Case(NamedTuple):
    timed: Callable[[Bench, int], float]  # sets up input of that size, and returns the seconds of one run
    has_size: bool = False
    has_cold: bool = False


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def run(*arguments: object, stdin: str = "") -> float:
    command = list(map(str, arguments))
    return seconds(lambda: subprocess.run(command, input=stdin, text=True, capture_output=True, check=True))


@contextmanager
def running(*command: str) -> Iterator[None]:
    """Runs a command that does not end by itself."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as each:
        try:
            yield
        finally:
            each.send_signal(signal.SIGINT)


def text(size: int) -> str:
    return " ".join(SENTENCES[:size])


def recording(size: int) -> Path:
    if not (path := Path(f"said{size}.opus")).exists():
        run("talk", "speak", "-o", path, "--voice", "en_US-norman-medium", text(size))
    return path


def post_messages(size: int) -> None:
    for _ in range(10 * size):
        post(Path(os.environ["TALK_BUS_DIR"]), "other", SENTENCES[0])


def fill_archive(size: int) -> None:
    """Twenty clips for each unit of size, and fifty times as many lines of transcript."""
    shutil.rmtree("archive", ignore_errors=True)
    Path(DAY).mkdir(parents=True)
    for number in range(20 * size):
        shutil.copy(recording(USUAL), f"{DAY}/20270101T000000{number:06}Z-1-heard-user.opus")
    lines = [f"2027-01-01T00:00:00Z user: {sentence}\n" for sentence in SENTENCES]
    Path(DAY, "transcript.txt").write_text("".join(lines) * 100 * size)


def plain(command: str, has_cold: bool = False) -> Case:
    return Case(lambda *_: run("talk", *command.split()), has_cold=has_cold)


def after(set_up: Callable[[int], None], command: str) -> Case:
    def timed(_: Bench, size: int) -> float:
        set_up(size)
        return run("talk", *command.split())

    return Case(timed, has_size=True)


def service_stop(*_: object) -> float:
    run("talk", "service", "start")
    return run("talk", "service", "stop")


def busy_status(*_: object) -> float:
    """With a process that never rests for each core."""
    with ExitStack() as stack:
        for _core in range(os.process_cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(spinner.kill)
        return run("talk", "status")


def idle_hook(name: str) -> Case:
    return Case(lambda *_: run("talk", "hook", "claude", stdin=event(name, session_id="none", **TOOL)))


def session_hook(name: str, call: dict[str, object]) -> Case:
    """The hook of a tool call in a voice session, after a hundred earlier calls for each unit of size."""

    def timed(_: Bench, size: int) -> float:
        run(*IN_CONVERSATION, "talk", "listen", "--wait", "0.01")
        transcript = Transcript(Path(f"transcript{time.monotonic_ns()}.jsonl").absolute())
        for _call in range(100 * size):
            transcript.ask()
            fields = transcript.call()
        took = run("talk", "hook", "claude", stdin=event(name, **call, **fields))
        run("talk", "stop")
        return took

    return Case(timed, has_size=True)


def bus_read_tool(bench: Bench, size: int) -> float:
    post_messages(size)
    return bench.tool("bus_read")


CASES = {
    "`python -c 'import click'`": Case(lambda *_: run(sys.executable, "-c", "import click")),
    **{f"`{command}`": plain(command) for command in ("--help", "stop", "mute", "unmute", "watch --line")},
    "`listen`, to the open microphone": Case(
        lambda bench, _: bench.to_open_microphone(running("talk", "listen")), has_cold=True
    ),
    "`speak`, to the first sound": Case(
        lambda bench, size: bench.to_first_sound(running("talk", "speak", "--no-listen", text(size))), True, True
    ),
    "`speak -o`": Case(lambda _, size: run("talk", "speak", "-o", "out.wav", text(size)), True, True),
    "`listen --file`": Case(lambda _, size: run("talk", "listen", "--file", recording(size)), True, True),
    "`loop`, to the open microphone": Case(lambda bench, _: bench.to_open_microphone(running("talk", "loop"))),
    "`service start`": plain("service start", has_cold=True),
    "`service stop`": Case(service_stop),
    "`hook`, before a tool, no session": idle_hook("PreToolUse"),
    "`hook`, at a turn's end, no session": idle_hook("Stop"),
    "`hook`, before a read, in a session": session_hook("PreToolUse", READ),
    "`hook`, before a change, in a session": session_hook("PreToolUse", TOOL),
    "`hook`, after a tool, in a session": session_hook("PostToolUse", TOOL),
    "`bus post`": Case(lambda _, size: run("talk", "bus", "post", text(size)), has_size=True),
    **{f"`bus {verb}`": after(post_messages, f"bus {verb}") for verb in ("read", "wait", "tail")},
    "`mcp`, to its list of tools": Case(lambda bench, _: bench.server_start()),
    "MCP `listen`, to the open microphone": Case(
        lambda bench, _: bench.to_open_microphone(bench.calling("listen", stay=False)), has_cold=True
    ),
    "MCP `speak`, to the first sound": Case(
        lambda bench, size: bench.to_first_sound(bench.calling("speak", text=text(size), listen=False)), True, True
    ),
    "MCP `stop`": Case(lambda bench, _: bench.tool("stop"), has_cold=True),
    "MCP `bus_post`": Case(lambda bench, size: bench.tool("bus_post", text=text(size)), True, True),
    "MCP `bus_read`": Case(bus_read_tool, True, True),
    "`archive list`": after(fill_archive, "archive list"),
    "`archive search`": after(fill_archive, "archive search nightly report"),
    "`archive prune`": after(fill_archive, "archive prune --yes 2027-01-01"),
    "`archive-merge`": after(fill_archive, f"archive-merge {DAY}"),
    "`config set`": plain("config set speed 1"),
    "`config get`": plain("config get speed"),
    "`config list`": plain("config list"),
    "`config unset`": plain("config unset speed"),
    **{f"`{command}`": plain(command) for command in ("devices", "voices", "models list", "status")},
    "`status`, with every core busy": Case(busy_status),
    **{f"`{command}`": plain(command) for command in ("install --host claude", "uninstall")},
}


def median_ms(bench: Bench, case: Case, size: int, is_cold: bool) -> int:
    if case.has_cold and not is_cold:
        run("talk", "service", "start")
        case.timed(bench, USUAL)
    times: list[float] = []
    began = time.perf_counter()
    while len(times) < SLOW_RUNS or (len(times) < RUNS and time.perf_counter() - began < SLOW_RUNS * SLOW_S):
        if is_cold:
            bench.close_server()
            run("talk", "service", "stop")
        times.append(case.timed(bench, size))
    return round(1000 * statistics.median(times))


def print_table(bench: Bench, cases: dict[str, Case]) -> None:
    print("| Command | Usual | Large | Cold | Cold, large |\n|---|---|---|---|---|")
    for name, case in cases.items():
        cells = []
        for is_cold, size in ((False, USUAL), (False, LARGE), (True, USUAL), (True, LARGE)):
            applies = (case.has_cold or not is_cold) and (case.has_size or size == USUAL)
            cells.append(str(median_ms(bench, case, size, is_cold)) if applies else "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="time only the rows whose names hold one of these")
    args = parser.parse_args()
    cases = {name: case for name, case in CASES.items() if any(word in name for word in args.words)}
    models = models_root(load_settings({}))
    cache = user_folder("cache").parent  # which says whether the second pass has been checked on this machine
    with Room() as room, own_folders(), ExitStack() as stack:
        os.environ.update(room.env, HOME=str(Path.cwd()), TALK_MODELS_DIR=str(models), XDG_CACHE_HOME=str(cache))
        for variable in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ.pop(variable, None)  # so that `install` and `config` stay in the temporary folder
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each run from a checkout would compile its modules anew
        print_table(Bench(room, stack), cases)


if __name__ == "__main__":
    main()
