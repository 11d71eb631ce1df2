"""`talk loop` holds a spoken conversation with a chat model, or relays between the user and the bus."""

import sys
from collections.abc import Callable
from copy import replace
from typing import TYPE_CHECKING, Any

import click

from talk import memory_limit
from talk.cli import output
from talk.cli.options import CHATTING, DEVICES, FILE, HEARING, SPEAKING, Command, observers, with_settings
from talk.errors import NoDevice
from talk.notices import notice, printable
from talk.paths import user_path
from talk.settings import SPECS, Settings

if TYPE_CHECKING:
    from talk.assistant.ui.protocol import Screen
    from talk.audio.device.selection import Role

ASSISTING = "tools history facts_file eager_text rail_ascii prompt_color turn_report"


def _audio_option(flag: str, help: str, multiple: bool = False) -> Callable[[Command], Command]:
    return click.option(flag, type=FILE, metavar="AUDIO", multiple=multiple, help=help)


def _parse_facts(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """Checks each `--fact name=value`, and returns it as `name = value`."""
    facts = []
    for text in given:
        name, _, value = text.partition("=")
        has_name = any(character.isalnum() for character in name)
        if not has_name or not value.strip():
            raise click.BadParameter("write it as name=value.")
        facts.append(f"{name.strip()} = {value.strip()}")
    return facts


@click.command()
@click.option("--bus", is_flag=True, help="With no chat model, be the ears and voice of the agents on the bus.")
@click.option("--resume", is_flag=True, help="Carry on the last conversation.")
@click.option(
    "--fact",
    "facts",
    multiple=True,
    callback=_parse_facts,
    metavar="NAME=VALUE",
    help="Remember this from now on. Repeatable.",
)
@click.option(
    "--knowledge",
    type=click.Path(readable=False),
    multiple=True,
    metavar="PATH",
    help=f"Answer from this file or folder of text, Markdown and code. Repeatable. [{SPECS['knowledge'].env[0]}]",
)
@click.option(
    "--sim",
    is_flag=False,
    flag_value="",
    metavar="[AUDIO]",
    help="Converse in a simulated room. Its user says this recording, or with none a synthesized question.",
)
@_audio_option("--sim-barge", "The simulated user says this over the reply.")
@click.option("--sim-barge-after-ms", type=click.IntRange(0), metavar="N", help="After so much of it. [default: 1200]")
@_audio_option("--sim-again", "The simulated user says this when the reply is over. Repeatable.", multiple=True)
@click.option("--sim-echo-ms", type=click.IntRange(0, 1000), metavar="N", help="The echo's delay. [default: 120]")
@click.option("--sim-echo-step", is_flag=True, default=None, help="The delay grows by 10 ms during the reply.")
@click.option(
    "--sim-tape",
    type=FILE,
    metavar="FILE",
    help="Record the simulated conversation to an audio file.",
)
@output.json_option
@with_settings(CHATTING, ASSISTING, SPEAKING, DEVICES, HEARING)
def loop(
    settings: Settings,
    bus: bool,
    resume: bool,
    facts: list[str],
    knowledge: tuple[str, ...],
    sim: str | None,
    as_json: bool,
    **sim_options: Any,
) -> int:
    """Hold a spoken conversation with a chat model.

    Talk over a reply to interrupt it. Typed or piped lines are turns too. Ask for a timer, or say "remember that...".
    Say "stop talking" or press Ctrl-C to end.

    What you say appears as a dim suggestion. While the line holds typed text, speech is ignored.

    \b
      Enter          sends the suggestion or the line; on an empty line, it
                     interrupts the reply, or else cancels the next timer
      →, End, Ctrl-E takes the suggestion for editing
      Ctrl-U         drops the suggestion, or clears the line
      ↑, ↓           bring back lines that you typed
      Ctrl-T         keeps the turn open until you press it again, even muted
      Ctrl-O         mutes or unmutes
      Ctrl-D         quits, on an empty line
      Typing or editing on an empty line interrupts the reply too.

    The last row shows the state, with input on the left and output on the right. It honours NO_COLOR.

    \b
      IDLE           it is loading, muted or asleep, or you are typing
      LISTENING      the microphone is open, and the bar shows its level
      CAPTURED       your turn has ended
      THINKING       the reply is being written
      ACTING         a tool or a timer runs
      SPEAKING       the reply plays
      WAITING        the reply has paused for your voice, or for another speaker
      INTERRUPTED    a reply or a timer was cut short
      COMPLETE       the reply is over; NEEDS INPUT if it ended on a question
      ERROR          a reply has failed, or the loop has

    Piped lines are answered one by one, and the loop ends with them and its timers, unless that input was empty. The
    exit status is 1 if the last reply failed. --json prints an object for each turn, with `text`, `reply`, `unspoken`,
    `tools`, `sources` and the figures below. It also prints one with the `outcome` timer for each timer that ends, and
    last one with the `outcome` ended.

    Each turn ends with a `[turn]` line on standard error, which a terminal shows with --turn-report or --sim.

    \b
      closed-by      what ended the turn, such as complete, pause or long pause
      speculation    whether a reply that was begun during your pause was used
      endpoint       the time from your last word to the end of the turn
      chat, tts      the times from there to the first clause, and to its sound
      cushion        the wait for enough sound to play without a gap
      holds          the reply's pauses for a voice, and how many were needless
      gaps           how often the speaker ran out of sound
    """
    sim_given = {name.removeprefix("sim_"): value for name, value in sim_options.items() if value not in (None, ())}
    if sim is None and sim_given:
        raise click.UsageError("The --sim-... options need --sim.")
    if bus and (sim is not None or settings.push_to_talk):
        raise click.UsageError("--bus works with neither --sim nor push-to-talk.")
    memory_limit.require(memory_limit.FOR_THE_DEVICES)
    if bus:
        return _relay(settings, as_json)

    from talk.assistant.ui.screen import choose_screen

    settings = replace(
        settings,
        resume_history=resume or settings.resume_history,
        knowledge=knowledge or settings.knowledge,
        turn_report=settings.turn_report or sim is not None,
    )
    screen = choose_screen(settings, as_json)
    if sim is None:
        return _converse(settings, facts, screen, as_json)

    from talk.diagnostics.sim.run import Simulation

    question = user_path(sim) if sim else None
    return Simulation(question, **sim_given).run(settings, facts, screen, observers(settings))


def _converse(settings: Settings, new_facts: list[str], screen: Screen, as_json: bool) -> int:
    """Runs the assistant on whichever audio devices there are, and returns the exit status."""
    from talk.archive.recorder import Recorder
    from talk.assistant.assistant import user_facts
    from talk.assistant.chat.factory import chat_loader
    from talk.assistant.loop import Loop
    from talk.session.resources import SessionResources, find_audio

    if new_facts:
        user_facts(settings).remember(*new_facts)
    audio, absent = find_audio(settings)
    _mention_absent_devices(absent)
    with Recorder(settings) as recorder:
        resources = SessionResources.with_engines(settings, audio)
        chat = chat_loader(settings, resources.cache)
        conversation = Loop(resources, chat, screen, [*observers(settings), recorder])
        reason = conversation.run()
        _report_end(reason, as_json)
    return int(conversation.failed)


def _mention_absent_devices(absent: dict[Role, NoDevice]) -> None:
    if "microphone" in absent:
        replies = " and replies are text" if "speaker" in absent else ""
        notice(f"{absent['microphone'].cause}, so type your turns{replies}. `talk loop --sim` needs no audio device.")
    elif absent:
        notice(f"{absent['speaker'].cause}, so replies are text.")


def _relay(settings: Settings, as_json: bool) -> int:
    """Runs `loop --bus`, which needs both a microphone and a speaker."""
    from talk.agents.bus_relay import BusRelay
    from talk.session.resources import SessionResources, find_audio

    def show(author: str, text: str) -> None:
        if as_json:
            output.print_json(outcome="turn", agent=author, text=text)
        else:
            print(printable(f"{author}: {text}"))
        sys.stdout.flush()

    audio, absent = find_audio(settings)
    if absent:
        raise next(iter(absent.values()))
    resources = SessionResources.with_engines(settings, audio)
    reason = BusRelay(resources, show, observers(settings)).run()
    _report_end(reason, as_json)
    return 0


def _report_end(reason: str, as_json: bool) -> None:
    notice(f"ended ({reason}).")
    if as_json:
        output.print_json(outcome="ended", text="", reason=reason)
