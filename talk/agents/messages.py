"""What a running command is sent, by the service or by its own process."""

from typing import NamedTuple

from talk.agents.outcome import Outcome
from talk.errors import ModelMissing, NoDevice, TalkError

# The errors that a command tells apart, by their names in the protocol.
ERROR_KINDS = {"NoDevice": NoDevice, "Unprepared": ModelMissing}


class Notice(NamedTuple):
    notice: str


class Sounding(NamedTuple):
    """Its text has begun to sound, so it is time to post that on the bus."""

    sounding: str  # the voice's name
    lang: str = ""


class Result(NamedTuple):
    """The last message, unless that is a `Failure`."""

    outcome: Outcome
    # When each of its turns began.
    turns: list[float] = []  # noqa: RUF012 (it is never changed)


class Failure(NamedTuple):
    error: list[str]  # the cause and the remedy
    kind: str

    @staticmethod
    def of(error: Exception) -> Failure:
        if not isinstance(error, TalkError):
            remedy = "Run it again with TALK_SERVICE=0 and TALK_DEBUG=1, and report what that prints."
            error = TalkError(f"unexpected {error!r:.300}", remedy)
        kind = next((name for name, each in ERROR_KINDS.items() if isinstance(error, each)), "TalkError")
        return Failure([error.cause, error.remedy], kind)

    def exception(self) -> TalkError:
        return ERROR_KINDS.get(self.kind, TalkError)(*self.error)


CommandMessage = Notice | Sounding | Result | Failure
