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
    made = asyncio.new_event_loop()
    threading.Thread(target=made.run_forever, name="network", daemon=True).start()
    return made


def spawn[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, loop())


def awaited[T](work: Coroutine[Any, Any, T], cancel: Cancel = NEVER) -> T:
    return _until(spawn(work), cancel).result()


def streamed[T](source: AsyncGenerator[T], cancel: Cancel) -> Iterator[T]:
    """Starts now and not at the first `next`, so that several can be under way while one is read."""
    arrived: SimpleQueue[T | None] = SimpleQueue()

    async def gather() -> None:
        async with aclosing(source):
            async for item in source:
                arrived.put(item)

    def items() -> Iterator[T]:
        try:
            while (item := arrived.get()) is not None and not cancel.requested:
                yield item
            if not cancel.requested:
                future.result()
        finally:
            future.cancel()

    future = _until(spawn(gather()), cancel)
    future.add_done_callback(lambda _: arrived.put(None))
    return items()


def _until[T](future: Future[T], cancel: Cancel) -> Future[T]:
    cancel.on_request(future.cancel)
    return future
