"""Requests that need the models but not the room. The service runs them, or else the command itself."""

from collections.abc import Callable
from pathlib import Path

from talk.agents import store as mailbox
from talk.agents.outcome import Outcome
from talk.service.transport import Message
from talk.settings import Settings


def run(message: Message, settings: Settings) -> Outcome:
    if message["action"] == "transcribe":
        from talk.stt.files import transcribe_file

        text = transcribe_file(Path(message["file"]), settings)
        return Outcome("turn" if text else "empty", text)
    if message["action"] == "write":
        from talk.tts.files import write_speech

        write_speech(message["text"], Path(message["file"]), settings)
        return Outcome("written")
    if message["action"] == "last":
        return Outcome("turn", mailbox.last_turn(settings.agent))
    for load in loaders(message, settings):
        load()
    return Outcome("started")


def loaders(message: Message, settings: Settings) -> list[Callable[[], object]]:
    """Getting these fetches whichever models the request needs."""
    from talk.agents.prepare import engines_for
    from talk.engines import choose

    match message["action"]:
        case "transcribe":
            return [choose.recognizer(settings)]
        case "write":
            return [choose.synthesizer(settings, message["text"])]
        case "call":
            return list(filter(None, engines_for(settings, message["wants"] != "nothing", message["text"])))
    return [*filter(None, engines_for(settings, listens=True, text="")), choose.synthesizer(settings)]
