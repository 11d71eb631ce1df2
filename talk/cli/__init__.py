"""The commands. Each imports what is heavy only when it runs."""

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

TERMINATED = 128 + signal.SIGTERM
ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
TO_TIDY_UP_S = 2
# Each command is in the file of its name. Only the one that is run is imported.
COMMANDS = (
    "listen", "speak", "loop", "stop", "mute", "unmute", "bus", "archive", "archive-merge", "install", "uninstall",
    "hook", "devices", "status", "voices", "models", "service",
)  # fmt: skip

_leaving_since = 0.0


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"talk.cli.{name}"), name)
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
      talk loop          a spoken conversation
      talk loop --sim    the same, with no microphone or speaker
    """


def main() -> NoReturn:
    output.fill_closed_streams()
    output.use_utf8()
    tune()
    for number in signals_named(*ENDING_SIGNALS):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _leave)
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A model may still be loading or running on another thread, and an orderly exit would wait for it or crash in it.
    os._exit(status)


def _leave(number: int, _frame: object) -> None:
    """Signals come in bursts, as when a terminal closes, and the second must not break off what the first began."""
    global _leaving_since
    if not _leaving_since:
        _leaving_since = time.monotonic()
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
    if time.monotonic() - _leaving_since > TO_TIDY_UP_S:
        os._exit(128 + number)


def _run() -> int:
    try:
        # On Windows click would expand $NAME, %NAME% and globs, and so speak, archive or post a secret.
        return talk.main(prog_name="talk", standalone_mode=False, windows_expand_args=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "talk")
        output.failure("error", f"{error.format_message()} See `{command} --help`.")
        return 2
    except KeyboardInterrupt, click.Abort:
        output.failure("cancelled", "ended from the keyboard. Do not listen again.")
        return 130
    except SystemExit as leaving:  # click leaves this way too, when nobody reads stdout any more
        if leaving.code == TERMINATED:
            output.failure("stopped", "another program ended this command, perhaps on a timeout. Run it again.")
        return leaving.code if isinstance(leaving.code, int) else 1
    except Exception as raised:
        fault = memory_limit.explained(raised)
        if isinstance(fault, TalkError):
            output.failure("error", str(fault))
        elif output.debugging():
            raise
        else:
            remedy = "Run it again with TALK_DEBUG=1, and report what that prints."
            output.failure("error", f"unexpected {fault!r:.300}. {remedy}")
    return 1
