"""What `listen` and `speak` have in common: one reply at most, then one turn, from the microphone or the bus."""

from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from talk.agents.identity import identified
from talk.agents.outcome import Outcome
from talk.agents.request import Request
from talk.cli import output
from talk.cli.options import observers
from talk.errors import NoDevice, TalkError
from talk.hosts.detection import find_caller
from talk.notices import notice
from talk.paths import user_path
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.bus.message import Message


def converse(settings: Settings, text: str = "", listens: bool = True) -> None:
    caller = find_caller()
    settings = identified(settings, caller)
    request = Request(settings, text, "turn" if listens else "nothing", caller.conversation)
    if not settings.uses_mic:
        with on_bus(settings):
            _without_microphone(request)
        return
    if settings.silent:
        _post_quietly(settings, text)
    if listens or not settings.silent:
        _with_microphone(request)
    else:
        output.report(Outcome("spoken"))


def _with_microphone(request: Request) -> None:
    from talk.service import client

    settings = request.settings
    again = "talk listen --stay" if settings.stay else "talk listen"
    on_sound = partial(_post_quietly, settings, request.text)
    client.converse(request, lambda outcome: output.report(outcome, again), on_sound, observers(settings))


def _without_microphone(request: Request) -> None:
    if not request.listens:
        output.report(_say_and_post(request))
        return
    from talk.agents.bus_loop import BusLoop

    BusLoop(request, _report_messages, say=partial(_say_and_post, request)).run()


def _say_and_post(request: Request) -> Outcome:
    """The bus gets the text whether or not it can be played, since that is where the others read it."""
    post = partial(_post, request.settings, request.text)
    if not request.settings.silent:
        from talk.service import client

        outcomes: list[Outcome] = []
        try:
            client.converse(request._replace(wants="nothing"), outcomes.append, post)
            return outcomes[0]
        except NoDevice as error:
            notice(f"{error.cause}, so the text goes to the bus alone. TALK_SILENT=1 saves trying.")
    post()
    return Outcome("spoken")


def _report_messages(outcome: Outcome, messages: list[Message]) -> None:
    output.report(outcome, messages=messages)


def _post(settings: Settings, text: str, voice: str = "", lang: str = "") -> None:
    """`voice` and `lang` are those that it was spoken in, if it was."""
    from talk.bus.writer import post

    if text and settings.bus_log:
        root = user_path(settings.bus_dir)
        post(root, settings.agent, text, lang or settings.lang, voice or settings.voice, bool(voice))


def _post_quietly(settings: Settings, text: str, voice: str = "", lang: str = "") -> None:
    try:
        _post(settings, text, voice, lang)
    except TalkError as error:
        notice(f"{error} The conversation goes on.")


def on_bus(settings: Settings) -> AbstractContextManager[None]:
    from talk.bus.message import using_bus

    return using_bus(user_path(settings.bus_dir))
