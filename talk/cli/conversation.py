"""What `listen` and `speak` have in common: one reply at most, then one turn, by ear or from the bus."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from talk.agents.identity import find_host, identified
from talk.agents.outcome import Outcome
from talk.agents.request import Request
from talk.cli import output
from talk.cli.options import observers
from talk.errors import NoDevice, TalkError
from talk.notices import notice
from talk.paths import user_path
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.agents.bus_loop import BusWait
    from talk.bus.message import Message


def converse(settings: Settings, text: str = "", listens: bool = True) -> None:
    host = find_host()
    settings = identified(settings, host)
    request = Request(settings, text, "turn" if listens else "nothing", host.conversation)
    if not settings.uses_mic:
        with on_bus(settings):
            _without_mic(request)
    elif settings.silent:
        _post_quietly(settings, text)
        if listens:
            _with_microphone(request)
        else:
            output.report(Outcome("spoken"))
    else:
        _with_microphone(request)


def _with_microphone(request: Request) -> None:
    from talk.service import client

    def deliver(outcome: Outcome) -> None:
        output.report(outcome, "talk listen --stay" if request.settings.stay else "talk listen")

    def on_sound(voice: str, lang: str) -> None:
        _post_quietly(request.settings, request.text, voice, lang)

    client.converse(request, deliver, on_sound, observers(request.settings))


def _without_mic(request: Request) -> None:
    from talk.agents.bus_loop import BusWait

    settings, listens = request.settings, request.wants != "nothing"
    wait = BusWait(settings, converses=True) if listens else None
    is_new = request.text and not (wait and wait.has_posted(request.text))
    said = _say_without_mic(request, wait) if is_new else Outcome("spoken")
    if wait and said.outcome == "spoken":
        wait.run(report_messages, replied=bool(request.text))
    else:
        output.report(said)


def _say_without_mic(request: Request, wait: BusWait | None) -> Outcome:
    """The bus gets the text whether or not it can be played, since that is where the others read it."""
    settings = request.settings
    said: list[Outcome] = []

    def post(voice: str = "", lang: str = "") -> None:
        _post(settings, request.text, voice, lang)
        if wait and not voice:
            wait.note_posted(request.text)

    if not settings.silent:
        from talk.service import client

        try:
            client.converse(request._replace(wants="nothing"), said.append, post)
        except NoDevice as error:
            notice(f"{error.cause}, so the text goes to the bus alone. TALK_SILENT=1 saves trying.")
    if not said:
        post()
    elif wait and said[0].outcome == "spoken":  # until now, it was for the service to know how far it had got
        wait.note_posted(request.text)
    return said[0] if said else Outcome("spoken")


def report_messages(outcome: Outcome, messages: list[Message]) -> None:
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
