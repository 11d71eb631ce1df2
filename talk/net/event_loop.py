"""One event loop for all network work. Cancelling a task there closes its socket at once, whatever it waits for."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import aclosing
from queue import SimpleQueue
from typing import Any

from talk.cancel import NEVER, Cancel
from talk.once import once


@once
def loop() -> asyncio.AbstractEventLoop:
    """Returns the network's event loop, and starts its thread on the first call."""
    event_loop = asyncio.new_event_loop()
    threading.Thread(target=event_loop.run_forever, name="network", daemon=True).start()
    return event_loop


def spawn[T](work: Coroutine[Any, Any, T], cancel: Cancel | None = None) -> Future[T]:
    """Starts the work on the network's loop, from any thread. It is stopped if `cancel` is requested."""
    future = asyncio.run_coroutine_threadsafe(work, loop())
    if cancel is not None:
        cancel.on_request(future.cancel)
    return future


def awaited[T](work: Coroutine[Any, Any, T], cancel: Cancel = NEVER) -> T:
    """Runs the work on the network's loop, and blocks until it has a result."""
    return spawn(work, cancel).result()


def streamed[T](source: AsyncGenerator[T], cancel: Cancel) -> Iterator[T]:
    """Runs the generator on the network's loop, and returns its items as a blocking iterator.

    It starts now and not at the first `next`, so that several can be under way while one is read.
    """
    arrived: SimpleQueue[T | None] = SimpleQueue()  # None marks the end

    async def gather() -> None:
        async with aclosing(source):
            async for item in source:
                arrived.put(item)

    def items() -> Iterator[T]:
        try:
            while True:
                item = arrived.get()
                if cancel.requested:
                    return
                if item is None:
                    future.result()  # which raises the generator's error, if it had one
                    return
                yield item
        finally:
            future.cancel()

    future = spawn(gather(), cancel)
    future.add_done_callback(lambda _: arrived.put(None))
    return items()
