"""Runs the `talk` command, and turns each way of ending into a message and an exit status.

Every command imports what is heavy only when it runs.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from talk import __version__, memory_limit
from talk.cli import output
from talk.errors import TalkError
from talk.process import signals_named, tune

FAILED = 1
BAD_USAGE = 2
SIGNAL_BASE = 128  # a shell reports a signal as this plus its number
INTERRUPTED = SIGNAL_BASE + signal.SIGINT
TERMINATED = SIGNAL_BASE + signal.SIGTERM
ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
CLEANUP_GRACE_S = 2
# Each command is in the file of its name. Only the one that is run is imported.
COMMANDS = (
    "listen", "speak", "loop", "stop", "mute", "unmute", "bus", "archive", "archive-merge", "install", "uninstall",
    "hook", "mcp", "watch", "config", "devices", "status", "voices", "models", "service",
)  # fmt: skip

_exiting_since = 0.0


class Commands(click.Group):
    """Finds each command by its name, and imports it only then."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        module = import_module(f"talk.cli.{name}")
        command: click.Command = getattr(module, name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # click suggests only those that have been imported
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="talk %(version)s")
def talk() -> None:
    """Work with coding agents by voice. By default, everything runs on this machine.

    \b
      talk install    teaches it to your agents; then tell one "let's talk"
      talk watch      shows what is heard and said, in a pane beside the agent
      talk status     checks each part, and says how to mend it

    Your agent runs `talk listen` and `talk speak` itself. Say "stop talking" to end the session. To try it without an
    agent, run `talk loop`.
    """


def main() -> NoReturn:
    """Sets up the streams and signals, runs the command, and ends the process with its status."""
    output.fill_closed_streams()
    output.use_utf8()
    tune()
    for number in signals_named(*ENDING_SIGNALS):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _exit_on_signal)
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A model may still be loading or running on another thread, and an orderly exit would wait for it or crash in it.
    os._exit(status)


def _exit_on_signal(number: int, _frame: object) -> None:
    """Starts an orderly exit on the first signal. A later one forces the exit, once the cleanup has had its time.

    Signals come in bursts, as when a terminal closes, and the second must not break off what the first began.
    """
    global _exiting_since
    if not _exiting_since:
        _exiting_since = time.monotonic()
        if number == signal.SIGINT:
            raise KeyboardInterrupt
        raise SystemExit(SIGNAL_BASE + number)
    if time.monotonic() - _exiting_since > CLEANUP_GRACE_S:
        os._exit(SIGNAL_BASE + number)


def _run() -> int:
    """Runs the command, reports any failure on one line, and returns the exit status."""
    try:
        # On Windows click would expand $NAME, %NAME% and globs, and so speak, archive or post a secret.
        return talk.main(prog_name="talk", standalone_mode=False, windows_expand_args=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "talk"
        output.failure("error", f"{error.format_message()} See `{command} --help`.")
        return BAD_USAGE
    except KeyboardInterrupt, click.Abort:
        output.failure("cancelled", "ended from the keyboard. Do not listen again.")
        return INTERRUPTED
    except SystemExit as leaving:  # click leaves this way too, when nobody reads stdout any more
        if leaving.code == TERMINATED:
            output.failure("stopped", "another program ended this command, perhaps on a timeout. Run it again.")
        return leaving.code if isinstance(leaving.code, int) else FAILED
    except Exception as raised:
        if output.debugging() and not isinstance(memory_limit.explained(raised), TalkError):
            raise
        output.error(raised)
    return FAILED
