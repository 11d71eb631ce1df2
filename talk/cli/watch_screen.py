"""Keeps showing the conversation: with the Signal Rail in a terminal, and as lines or JSON in a pipe."""

import math
import sys
import time
from collections.abc import Iterator
from threading import Event

from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys

from talk.agents import snapshot
from talk.agents.snapshot import Line
from talk.assistant.ui.protocol import State, Status
from talk.assistant.ui.rail import TICKS_PER_S
from talk.assistant.ui.screen import MARK, TerminalScreen, can_draw
from talk.cli import output
from talk.cli.options import usable_settings
from talk.cli.watch_view import View, transcript_line
from talk.errors import TalkError
from talk.notices import notice, printable
from talk.session import controls
from talk.settings import Settings

HINT = "m mutes and unmutes, s stops, x scratches the last turn, q quits"
CONTROL_KEYS: dict[str, controls.Control] = {"m": "toggle", "s": "stop", "x": "scratch"}
QUIT_KEYS = ("q", "c-c", "c-d")
RAIL_STATES = {
    "idle": State.IDLE,
    "listening": State.LISTENING,
    "hearing": State.LISTENING,
    "preparing": State.THINKING,
    "speaking": State.SPEAKING,
}


def follow(as_json: bool) -> None:
    """Returns when the user quits."""
    settings = usable_settings()
    if settings.socket:
        raise TalkError("the conversation is on another machine", "Run `talk watch` where the microphone is.")
    if can_draw(settings) and not as_json:
        _draw(settings)
    else:
        _print(as_json)


def _views(over: Event) -> Iterator[tuple[View, list[Line]]]:
    """Yields what there is to show at each tick, with the lines that are new."""
    seen: tuple[Line, ...] = ()
    noted_at = -math.inf
    while not over.is_set():
        if time.monotonic() - noted_at > snapshot.WATCHED_S / 2:
            noted_at = time.monotonic()
            snapshot.note_watching()
        view = View.now()
        yield view, [line for line in view.snapshot.lines if line not in seen]
        seen = view.snapshot.lines or seen
        over.wait(1 / TICKS_PER_S)


def _print(as_json: bool) -> None:
    shown: object = None
    for view, lines in _views(Event()):
        for line in lines:
            if as_json:
                output.print_json(outcome=line.kind, text=line.text, agent=line.agent, at=line.at)
            else:
                print(f"{MARK} {transcript_line(line)}" if line.kind == "turn" else transcript_line(line))
        current = view.described() if as_json else ", ".join([view.state, *view.queued])
        if current != shown:
            shown = current
            if as_json:
                output.print_json(outcome="state", text="", **view.described())
            else:
                print(printable(f"[{current}]"))
        sys.stdout.flush()


def _draw(settings: Settings) -> None:
    over = Event()
    screen = TerminalScreen(settings, _key_bindings(over))
    with screen.opened(on_key=lambda _: over.set()):  # every key is bound, so the input has ended
        if screen.reads_keys:
            notice(HINT)
        prompt = ""
        for view, lines in _views(over):
            for line in lines:
                _show(screen, line)
            screen.status(_status(view))
            if _prompt(view) != prompt:
                prompt = _prompt(view)
                screen.live(prompt)


def _show(screen: TerminalScreen, line: Line) -> None:
    if line.kind != "turn":
        screen.line(transcript_line(line))
        return
    screen.user(transcript_line(line))
    if time.time() - line.at < 1:  # and not one from before the watching began
        screen.flash(State.CAPTURED)


def _prompt(view: View) -> str:
    """Returns the live words, or while there are none, who would get a turn and what is queued."""
    current = view.snapshot
    if current.live_words:
        return current.live_words
    notes = [f"to {current.agent}"] if view.state == "listening" and current.agent else []
    if view.queued:
        notes.append(f"queued: {', '.join(view.queued)}")
    return f"({'; '.join(notes)})" if notes else ""


def _status(view: View) -> Status:
    state = RAIL_STATES[view.snapshot.activity]
    if view.state not in ("muted", "asleep"):
        return Status(state, level=view.snapshot.level)
    return Status(State.IDLE if state is State.LISTENING else state, view.state.upper(), level=view.snapshot.level)


def _key_bindings(over: Event) -> KeyBindings:
    """Nothing can be typed, and a paste gives no control."""
    bindings = KeyBindings()
    for ignored in (Keys.Any, Keys.BracketedPaste, Keys.Enter, Keys.ControlJ, Keys.ControlQ):
        bindings.add(ignored)(lambda _: None)
    for key in QUIT_KEYS:
        bindings.add(key)(lambda _: over.set())
    for key in CONTROL_KEYS:
        bindings.add(key)(lambda event: _give(CONTROL_KEYS[event.data]))
    return bindings


def _give(control: controls.Control) -> None:
    try:
        controls.give(control)
    except TalkError as error:
        notice(str(error))
