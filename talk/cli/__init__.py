"""The commands. Each imports what is heavy only when it runs."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from talk import __version__
from talk.cli import output
from talk.cli.devices import devices
from talk.cli.listen import listen
from talk.cli.loop import loop
from talk.cli.models import models
from talk.cli.speak import speak
from talk.cli.status import status
from talk.errors import TalkError

TERMINATED = 128 + signal.SIGTERM


@click.group(
    commands=[listen, speak, loop, devices, status, models], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="talk %(version)s")
def talk() -> None:
    """Work with coding agents by voice. Everything runs on this machine.

    \b
      talk loop          a spoken conversation
      talk loop --sim    the same, with no microphone or speaker
    """


def main() -> NoReturn:
    output.use_utf8()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its spare threads only spin, on cores that the models need
    gc.set_threshold(20_000, 50, 100)  # a full collection stops the audio callbacks for longer than their buffer lasts
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A model may still be loading or running on another thread, and an orderly exit would wait for it or crash in it.
    os._exit(status)


def _run() -> int:
    try:
        return talk.main(prog_name="talk", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "talk")
        output.failure("error", f"{error.format_message()} See `{command} --help`.")
        return 2
    except (KeyboardInterrupt, click.Abort):
        output.failure("cancelled", "ended from the keyboard. Do not listen again.")
        return 130
    except SystemExit as leaving:  # click leaves this way too, when nobody reads stdout any more
        if leaving.code == TERMINATED:
            output.failure("stopped", "another program ended this command, perhaps on a timeout. You may listen again.")
        return leaving.code if isinstance(leaving.code, int) else 1
    except TalkError as error:
        output.failure("error", str(error))
    except Exception as error:
        if output.debugging():
            raise
        output.failure(
            "error", f"unexpected {error!r:.300}. Run it again with TALK_DEBUG=1, and report what that prints."
        )
    return 1
