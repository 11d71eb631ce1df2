"""One command doing the work itself, with no service."""

from collections.abc import Callable, Sequence
from typing import Any

from talk.agents.audio_loop import AudioLoop
from talk.agents.dispatcher import Dispatcher
from talk.agents.request import Request, Taken
from talk.agents.session import Call
from talk.archive.recorder import Recorder
from talk.jobs import Jobs
from talk.session.audio_session import Observer
from talk.session.resources import SessionResources


def serve_alone(
    request: Request,
    resources: SessionResources | None,
    receive: Callable[[dict[str, Any]], Taken | None],
    observers: Sequence[Observer] = (),
) -> None:
    """`receive` gets what the service would have sent, and answers an outcome with its receipt."""
    dispatcher = Dispatcher(resources.jobs if resources else Jobs(), lasts=False)
    final: list[dict[str, Any]] = []

    def send(message: dict[str, Any]) -> None:
        if call.answered:
            final.append(message)
        else:
            receive(message)

    call, cancelled = Call(request, send), False
    with Recorder(request.settings) as recorder:
        try:
            dispatcher.arrive(call, resources)
            while not call.answered:
                if wanted := dispatcher.wanted_stage():
                    AudioLoop(dispatcher, wanted, recorder, observers).run(leave=lambda: call.answered)
                else:
                    dispatcher.jobs.run_next()
            dispatcher.take_receipt(call, receive(final[0]) or "none")
        except KeyboardInterrupt:
            cancelled = True
            raise
        finally:
            dispatcher.hang_up(call, cancelled)
