"""The service's messages to one command. A thread sends them, so that one that is suspended holds up no other."""

from queue import SimpleQueue
from threading import Thread

from talk.service.transport import Channel, Message

MOST_TRACES = 10_000  # waiting for a command that does not read


class Outbox:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._waiting: SimpleQueue[Message | None] = SimpleQueue()
        Thread(target=self._run, name="outbox", daemon=True).start()

    def send(self, message: Message) -> None:
        self._waiting.put(message)

    def trace(self, line: str) -> None:
        if self._waiting.qsize() < MOST_TRACES:
            self.send({"trace": line})

    def close(self) -> None:
        self._waiting.put(None)

    def _run(self) -> None:
        for message in iter(self._waiting.get, None):
            self._channel.send(message)
