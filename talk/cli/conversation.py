"""Runs what `listen` and `speak` share: one reply at most, then one turn, from the microphone or the bus."""

from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from talk.agents.identity import Caller, identified
from talk.agents.outcome import Outcome
from talk.agents.request import Request, Wants
from talk.cancel import NEVER, Cancel
from talk.cli import output
from talk.cli.options import observers
from talk.errors import NoDevice, TalkError
from talk.hosts.hooks.presence import has_hooks
from talk.notices import notice
from talk.paths import user_path
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.bus.message import Message


def converse(settings: Settings, caller: Caller, text: str = "", listens: bool = True, cancel: Cancel = NEVER) -> None:
    """Says the text, if there is any. Then, if it `listens`, it waits for a turn. It prints the outcome."""
    settings = identified(settings, caller)
    wants: Wants = "turn" if listens else "nothing"
    is_hooked = has_hooks(caller.conversation)
    request = Request(settings, text, wants, caller.conversation, has_hooks=is_hooked, server_pid=caller.server_pid)
    if not settings.uses_mic:
        with on_bus(settings):
            _without_microphone(request, cancel)
        return
    if settings.silent:
        _try_to_post(settings, text)
    if listens or not settings.silent:
        _with_microphone(request, cancel)
    else:
        output.report(Outcome("spoken"))


def _with_microphone(request: Request, cancel: Cancel) -> None:
    """Serves the request on the audio devices, and posts its text on the bus once that starts to sound."""
    from talk.service import client

    settings = request.settings
    again = "talk listen --stay" if settings.stay else "talk listen"
    on_sound = partial(_try_to_post, settings, request.text)
    deliver = partial(output.report, again=again)
    client.converse(request, deliver, on_sound, observers(settings), cancel)


def _without_microphone(request: Request, cancel: Cancel) -> None:
    """Says and posts the request's text, and takes any answer from the bus."""
    if not request.listens:
        output.report(_say_and_post(request, cancel))
        return
    from talk.agents.bus_loop import BusLoop

    BusLoop(request, _report_messages, say=partial(_say_and_post, request, cancel)).run(cancel)


def _say_and_post(request: Request, cancel: Cancel) -> Outcome:
    """Says the text if it can, and posts it either way, since the bus is where the others read it."""
    post = partial(_post, request.settings, request.text)
    if not request.settings.silent:
        from talk.service import client

        outcomes: list[Outcome] = []
        try:
            client.converse(request._replace(wants="nothing"), outcomes.append, post, cancel=cancel)
            return outcomes[0]
        except NoDevice as error:
            notice(f"{error.cause}, so the text goes to the bus alone. TALK_SILENT=1 saves trying.")
    post()
    return Outcome("spoken")


def _report_messages(outcome: Outcome, messages: list[Message]) -> None:
    output.report(outcome, messages=messages)


def _post(settings: Settings, text: str, voice: str = "", lang: str = "") -> None:
    """Posts the text on the bus, if the settings ask for that. `voice` and `lang` are given only if it was spoken."""
    from talk.bus.writer import post

    if text and settings.bus_log:
        root = user_path(settings.bus_dir)
        post(root, settings.agent, text, lang or settings.lang, voice or settings.voice, spoken=bool(voice))


def _try_to_post(settings: Settings, text: str, voice: str = "", lang: str = "") -> None:
    """Posts the text on the bus, and only mentions a failure."""
    try:
        _post(settings, text, voice, lang)
    except TalkError as error:
        notice(f"{error} The conversation goes on.")


def on_bus(settings: Settings) -> AbstractContextManager[None]:
    """Returns a context in which a file error becomes a `TalkError` about the bus."""
    from talk.bus.message import using_bus

    return using_bus(user_path(settings.bus_dir))
