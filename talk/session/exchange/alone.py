"""One command doing the work itself, with no service."""

from collections.abc import Callable, Sequence
from typing import Any

from talk.calls.request import Request, Taken
from talk.session.conductor import Watcher
from talk.session.exchange.desk import Desk
from talk.session.exchange.opening import Opening
from talk.session.exchange.seats import Call
from talk.session.jobs import Jobs
from talk.session.recorder import Recorder
from talk.session.stage import Stage


def serve_alone(
    request: Request,
    stage: Stage | None,
    receive: Callable[[dict[str, Any]], Taken | None],
    watchers: Sequence[Watcher] = (),
) -> None:
    """`receive` gets what the service would have sent, and answers an outcome with its receipt."""
    desk = Desk(stage.jobs if stage else Jobs(), lasts=False)
    final: list[dict[str, Any]] = []

    def send(message: dict[str, Any]) -> None:
        if call.answered:
            final.append(message)
        else:
            receive(message)

    call, cancelled = Call(request, send), False
    with Recorder(request.settings) as recorder:
        try:
            desk.arrive(call, stage)
            while not call.answered:
                if wanted := desk.wanted_stage():
                    Opening(desk, wanted, recorder, watchers).run(leave=lambda: call.answered)
                else:
                    desk.jobs.run_next()
            desk.take_receipt(call, receive(final[0]) or "none")
        except KeyboardInterrupt:
            cancelled = True
            raise
        finally:
            desk.hang_up(call, cancelled)
