"""Requests that need the models but not the room. The service runs them, or else the command itself."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from talk.calls import mailbox
from talk.calls.outcome import Outcome
from talk.service.channel import Message
from talk.settings import Settings


def run(message: Message, settings: Settings) -> Outcome:
    if message["action"] == "transcribe":
        from talk.session.recording import transcribe_file

        text = transcribe_file(Path(message["file"]), settings)
        return Outcome("turn" if text else "empty", text)
    if message["action"] == "write":
        from talk.session.speech_file import write_speech

        write_speech(message["text"], Path(message["file"]), settings)
        return Outcome("written")
    if message["action"] == "last":
        return Outcome("turn", (mailbox.load(settings.agent) or mailbox.Mailbox("")).last)
    for load in loaders(message, settings):
        load()
    return Outcome("started")


def loaders(message: Message, settings: Settings) -> list[Callable[[], object]]:
    """Getting these fetches whichever models the request needs."""
    from talk.engines import choose

    hears = message.get("wants") != "nothing" and message["action"] != "write"
    speaks = message.get("text") or message["action"] == "start"
    chosen = [
        choose.recognizer(settings) if hears else None,
        choose.turn_ear(settings) if hears and message["action"] != "transcribe" else None,
        choose.synthesizer(settings, message.get("text", "")) if speaks else None,
    ]
    return [load for load in chosen if load]
