"""`talk bus` posts and reads the text messages that agents exchange through a folder."""

from copy import replace

import click

from talk.agents.identity import Caller, identified
from talk.agents.outcome import Outcome
from talk.agents.request import Request
from talk.bus.message import Message
from talk.cancel import NEVER, Cancel
from talk.cli import output
from talk.cli.conversation import on_bus
from talk.cli.options import with_settings
from talk.cli.text_argument import TakesText, given_text
from talk.hosts.detection import find_caller
from talk.notices import notice, printable
from talk.paths import user_path
from talk.settings import Settings
from talk.settings.spec import SECONDS
from talk.text.languages import is_language


@click.group()
def bus() -> None:
    """Exchange text with other agents through a folder.

    Each agent gets each message once, in the order of posting, and never gets its own. `read` and `wait` print the
    texts and name the authors in a [talk] line. A message counts as read only after it was printed, so a reader that is
    killed may see some again but loses none. A broken file is named once, and delivered if it is mended.

    With TALK_MIC=off, `listen` and `speak` wait on the bus too. They pass over messages that are older than the idle
    timeout, since last week's is not an instruction, and a new session passes over all up to the last stop phrase.

    `talk loop --bus` posts what you say as the author `user`, and speaks new posts that were not spoken already. A stop
    phrase ends it and the agents' sessions. If other words came with the phrase, it first waits up to 30 s for the
    reply.
    """


@bus.command(cls=TakesText)
@click.argument("text")
@click.argument("lang", required=False)
@output.json_option
@with_settings("agent")
def post(settings: Settings, text: str, lang: str | None, as_json: bool) -> None:
    """Post TEXT, or with `-` standard input, in the language LANG."""
    if lang and lang != "auto" and not is_language(lang):
        raise click.UsageError(f"`{lang}` is no language. Put the whole text in quotes.")
    post_text(settings, find_caller(), given_text((text,)), lang)


def post_text(settings: Settings, caller: Caller, text: str, lang: str | None = None) -> None:
    from talk.bus import writer

    agent = identified(settings, caller).agent
    path = writer.post(user_path(settings.bus_dir), agent, text, lang or settings.lang)
    if output.wants_json():
        output.print_json(outcome="posted", text="", file=str(path))


@bus.command()
@output.json_option
@with_settings("agent")
def read(settings: Settings, as_json: bool) -> None:
    """Print the other agents' unread messages, oldest first. With --json, one object for each."""
    from talk.bus.reader import open_reader

    last_author = None
    with on_bus(settings):
        reader = open_reader(identified(settings, find_caller()))
        with reader.exclusive():
            for unread in reader.unread():
                _print_unread(unread.message, last_author, as_json)
                reader.mark(unread)
                last_author = unread.message.agent
    if last_author is None:
        notice("no unread messages.")
        if as_json:
            output.print_json(outcome="empty", text="")


def _print_unread(message: Message, last_author: str | None, as_json: bool) -> None:
    """Prints a message, naming its author if that has changed. It raises if the text did not get out."""
    with output.flushed():
        if as_json:
            output.print_json(outcome="turn", **message._asdict())
        else:
            if message.agent != last_author:
                notice(f"from {message.agent} on the bus")
            print(output.printable_message(message.text))


@bus.command()
@click.argument("timeout", type=SECONDS, required=False)
@output.json_option
@with_settings("agent wait_s")
def wait(settings: Settings, timeout: float | None, as_json: bool) -> None:
    """Wait up to TIMEOUT seconds for unread messages, and print them. 0 waits for ever."""
    wait_for_messages(settings, find_caller(), timeout)


def wait_for_messages(settings: Settings, caller: Caller, timeout: float | None, cancel: Cancel = NEVER) -> None:
    from talk.agents.bus_loop import BusLoop
    from talk.agents.record import SILENCE

    def deliver(outcome: Outcome, messages: list[Message]) -> None:
        if outcome.reason == SILENCE:  # this is no session, so none has ended
            outcome = Outcome("empty", reason="timeout")
        output.report(outcome, "talk bus wait", messages)

    if timeout is not None:
        settings = replace(settings, bus_timeout_s=timeout)
    with on_bus(settings):
        request = Request(identified(settings, caller))
        BusLoop(request, deliver, say=None).run(cancel)


@bus.command()
@click.argument("n", type=click.IntRange(0), default=10)
@output.json_option
@with_settings()
def tail(settings: Settings, n: int, as_json: bool) -> None:
    """Show the last N messages by anyone, without marking them as read."""
    from talk.bus import reader

    with on_bus(settings):
        messages = reader.tail(user_path(settings.bus_dir), n)
    if as_json:
        output.print_json(outcome="ok", text="", messages=[each._asdict() for each in messages])
        return
    for message in messages:
        heading = printable(f"{message.ts} {message.agent}:")
        indented = output.printable_message(message.text).replace("\n", "\n    ")
        print(heading, indented)
    if not messages:
        notice("no messages.")
