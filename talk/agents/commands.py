"""The commands that are running, and the notices that wait for the next."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count

from talk.agents.messages import CommandMessage, Failure, Notice, Result
from talk.agents.request import Request
from talk.session.resources import SessionResources

MOST_PENDING_NOTICES = 5
_numbers = count(1)


class Command:
    """One `listen`, `speak` or hook, from its request until it exits."""

    def __init__(self, request: Request, send: Callable[[CommandMessage], None]) -> None:
        self.number = next(_numbers)
        self.request = request
        self.agent = request.settings.agent
        self.resources: SessionResources | None = None  # its devices and engines, once it has arrived
        self.is_answered = False
        self._send = send

    @property
    def shows_notices(self) -> bool:
        """No host shows what the hook of a tool call prints."""
        return self.request.wants != "kept"

    def send(self, message: CommandMessage) -> None:
        """Nothing follows a result or a failure."""
        if not self.is_answered:
            self.is_answered = isinstance(message, Result | Failure)
            self._send(message)


class RunningCommands:
    """The commands by their numbers. Iteration gives only those that have not been answered yet."""

    def __init__(self) -> None:
        self._commands: dict[int, Command] = {}
        self._pending_notices: defaultdict[str | None, list[str]] = defaultdict(list)  # by agent; None is anyone

    def __iter__(self) -> Iterator[Command]:
        return iter([command for command in list(self._commands.values()) if not command.is_answered])

    def __getitem__(self, number: int) -> Command:
        return self._commands[number]

    def add(self, command: Command) -> None:
        self._commands[command.number] = command
        if not command.shows_notices:
            return
        for addressee in (None, command.agent):
            for message in self._pending_notices.pop(addressee, []):
                command.send(Notice(message))

    def remove(self, command: Command) -> bool:
        """Returns False if the command was not here."""
        command.is_answered = True
        return self._commands.pop(command.number, None) is not None

    def notify(self, agent: str | None, message: str) -> None:
        """Tells that agent's commands, or with None everyone's. If none is running, the next one is told."""
        commands = [command for command in self if command.shows_notices and agent in (None, command.agent)]
        for command in commands:
            command.send(Notice(message))
        if not commands and message not in self._pending_notices[agent]:
            self._pending_notices[agent] = [*self._pending_notices[agent], message][-MOST_PENDING_NOTICES:]
