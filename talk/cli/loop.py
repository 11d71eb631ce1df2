from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from talk.cli import output
from talk.cli.options import CHATTING, DEVICES, HEARING, SPEAKING, Command, watchers, with_settings
from talk.log import notice
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.session.loop import Screen


def _audio_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, type=Path, metavar="AUDIO", help=help)


@click.command()
@click.option(
    "--sim",
    is_flag=False,
    flag_value="",
    metavar="[AUDIO]",
    help="Converse in a simulated room. Its user says this recording, or with none a synthesized question.",
)
@_audio_option("--sim-barge", "The simulated user says this over the reply.")
@click.option("--sim-barge-after-ms", type=click.IntRange(0), metavar="N", help="After so much of it. [default: 1200]")
@_audio_option("--sim-again", "The simulated user says this when the reply is over.")
@click.option("--sim-echo-ms", type=click.IntRange(0, 1000), metavar="N", help="The echo's delay. [default: 120]")
@click.option("--sim-echo-step", is_flag=True, default=None, help="The delay grows by 10 ms during the reply.")
@click.option("--sim-tape", type=Path, metavar="FILE", help="Record the simulated conversation to an audio file.")
@output.json_option
@with_settings(CHATTING, SPEAKING, DEVICES, HEARING)
def loop(settings: Settings, sim: str | None, as_json: bool, **sim_options: Any) -> int:
    """Hold a spoken conversation with a chat model.

    Talk over a reply to interrupt it. Typed or piped lines are turns too. Say "stop talking" or press Ctrl-C to end.
    """
    chosen = {name.removeprefix("sim_"): value for name, value in sim_options.items() if value is not None}
    if sim is None and chosen:
        raise click.UsageError("The --sim-... options need --sim.")

    from talk.session.loop import Loop
    from talk.session.stage import Stage, find_audio

    if sim is not None:
        from talk.sim.run import Simulation

        return Simulation(Path(sim) if sim else None, **chosen).run(settings, _screen(as_json), watchers(settings))
    audio, absent = find_audio(settings)
    if "microphone" in absent:
        replies = " and replies are text" if "speaker" in absent else ""
        notice(f"{absent['microphone'].cause}, so type your turns{replies}. `talk loop --sim` needs no audio device.")
    elif absent:
        notice(f"{absent['speaker'].cause}, so replies are text.")
    conversation = Loop(Stage.with_engines(settings, audio, chats=True), _screen(as_json), watchers(settings))
    reason = conversation.run()
    notice(f"ended ({reason}).")
    if as_json:
        output.print_json(outcome="ended", text="", reason=reason)
    return int(conversation.failed)


def _screen(as_json: bool) -> Screen:
    from talk.tui.screen import JsonScreen, PlainScreen, TerminalScreen

    return JsonScreen() if as_json else TerminalScreen() if sys.stdout.isatty() else PlainScreen()
