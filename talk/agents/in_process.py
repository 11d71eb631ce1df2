"""One command doing the work itself, with no service."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from talk.agents import store
from talk.agents.commands import Command
from talk.agents.main_loop import MainLoop
from talk.agents.messages import CommandMessage
from talk.agents.request import Request, Taken
from talk.archive.recorder import Recorder
from talk.cancel import NEVER, Cancel
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.session.audio_session import Observer
from talk.session.resources import SessionResources


def run_in_process(
    request: Request,
    resources: SessionResources | None,
    receive: Callable[[CommandMessage], Taken | None],
    observers: Sequence[Observer] = (),
    cancel: Cancel = NEVER,
) -> None:
    """`receive` gets what the service would have sent. For a result, it says which turns it has passed on."""
    last_message: list[CommandMessage] = []

    def send(message: CommandMessage) -> None:
        if command.is_answered:  # the last message waits until the devices are closed
            last_message.append(message)
        else:
            receive(message)

    command = Command(request, send)
    ends_session = False
    # A host runs the hooks of parallel tool calls at once.
    one_at_a_time = store.collecting(command.agent) if request.wants == "kept" else nullcontext()
    with one_at_a_time, Recorder(request.settings) as recorder:
        loop = MainLoop(resources.jobs if resources else Jobs(), recorder, outlives_commands=False, observers=observers)
        try:
            loop.dispatcher.arrive(command, resources)
            loop.dispatcher.tick()
            while not command.is_answered:
                if not loop.dispatcher.user_talks:  # a turn under way is heard to its end, and kept
                    cancel.raise_if_requested()
                loop.run_once()
            loop.finish_delivery_cue()
            loop.close_devices()
            loop.dispatcher.confirm(command, receive(last_message[0]) or "none")
        except KeyboardInterrupt:
            ends_session = True
            raise
        except TalkError:
            # Or the agent's hooks would go on with the session, and listen with no key pressed.
            ends_session = request.settings.push_to_talk
            raise
        finally:
            loop.close_devices()
            loop.dispatcher.hang_up(command, cancelled=ends_session)
