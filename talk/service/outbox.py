"""The service's messages to one command. A thread sends them, so that one that is suspended holds up no other."""

from queue import SimpleQueue
from threading import Thread

from talk.service.protocol import Response, Trace, write_response
from talk.service.transport import Channel

MOST_TRACES = 10_000  # waiting for a command that does not read


class Outbox:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._waiting: SimpleQueue[Response | None] = SimpleQueue()
        Thread(target=self._run, name="outbox", daemon=True).start()

    def send(self, response: Response) -> None:
        self._waiting.put(response)

    def trace(self, line: str) -> None:
        if self._waiting.qsize() < MOST_TRACES:
            self.send(Trace(line))

    def close(self) -> None:
        self._waiting.put(None)

    def _run(self) -> None:
        for response in iter(self._waiting.get, None):
            self._channel.send(write_response(response))
