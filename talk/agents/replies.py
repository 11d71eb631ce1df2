"""One agent's replies that are queued or sounding. It makes sure that a retried command says nothing twice."""

from collections.abc import Iterator
from dataclasses import dataclass

from talk.agents.events import DropReply, HandOverReply, Speak
from talk.agents.record import ReplyProgress
from talk.agents.request import Request


@dataclass
class PendingReply:
    text: str
    command: int | None  # None once it plays on by itself
    listens: bool
    has_started: bool = False


class Replies:
    def __init__(self) -> None:
        self.progress = ReplyProgress()
        self._pending: dict[int, PendingReply] = {}

    @property
    def listens_without_command(self) -> bool:
        """Whether a question plays on after its command has gone, and may still be interrupted."""
        return any(reply.listens and reply.has_started and reply.command is None for reply in self._pending.values())

    def is_speaking(self, command: int) -> bool:
        return any(reply.command == command for reply in self._pending.values())

    def add(self, command: int, request: Request) -> Speak | HandOverReply | None:
        """Takes in a command's text. Returns None if the command is a retry, and all of the text has been said."""
        if not request.is_aside:
            for number, reply in self._pending.items():
                if reply.command is None and reply.text == request.text:
                    reply.command = command
                    reply.listens = request.listens
                    return HandOverReply(number, command)
        progress = self.progress
        is_retry = progress.is_open and progress.text == request.text and not (request.is_aside or self._pending)
        if is_retry and progress.is_said:
            return None
        self._pending[command] = PendingReply(request.text, command, request.listens)
        if is_retry:
            return Speak(command, progress.chunks_played, progress.is_posted)
        if not request.is_aside:
            self.progress = ReplyProgress(request.text, is_open=True)
        return Speak(command, skip_chunks=0, is_posted=False)

    def start(self, number: int) -> PendingReply:
        reply = self._pending[number]
        reply.has_started = True
        return reply

    def advance(self, number: int, chunks_played: int, is_posted: bool) -> None:
        if self._pending[number].text == self.progress.text:
            self.progress = self.progress._replace(chunks_played=chunks_played, is_posted=is_posted)

    def finish(self, number: int) -> PendingReply:
        reply = self._pending.pop(number)
        if reply.text == self.progress.text:
            self.progress = self.progress._replace(is_said=True, is_posted=True)
            if reply.command is not None and not reply.listens:  # that command is about to report on it
                self.close()
        return reply

    def close(self) -> None:
        """From now on, the same text is a new reply."""
        self.progress = self.progress._replace(is_open=False)

    def play_on_without(self, command: int, may_listen: bool) -> Iterator[HandOverReply]:
        for number, reply in self._pending.items():
            if reply.command == command:
                reply.command = None
                reply.listens = reply.listens and may_listen
                yield HandOverReply(number, None)

    def drop(self, number: int) -> DropReply:
        del self._pending[number]
        return DropReply(number)

    def drop_those_of(self, command: int) -> list[DropReply]:
        return [self.drop(number) for number, reply in list(self._pending.items()) if reply.command == command]

    def withdraw(self, command: int) -> DropReply | None:
        """Drops that command's reply, and forgets it, unless some of it has been said."""
        for number, reply in self._pending.items():
            if reply.command == command and not reply.has_started:
                if reply.text == self.progress.text:
                    self.progress = ReplyProgress()
                return self.drop(number)
        return None

    def drop_all(self) -> list[DropReply]:
        return [self.drop(number) for number in list(self._pending)]

    def stop_listening(self) -> None:
        for reply in self._pending.values():
            if reply.command is None:
                reply.listens = False
