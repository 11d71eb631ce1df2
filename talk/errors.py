"""Defines the failures that a user can do something about."""


class TalkError(Exception):
    """A failure that is shown as one line: the cause, then the remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        self.cause = " ".join(cause.split()).rstrip(".")
        self.remedy = remedy
        super().__init__(f"{self.cause}. {remedy}")


class NoDevice(TalkError):
    """This machine has no such audio device at all, as opposed to lacking the one that was named."""


class ModelRefused(TalkError):
    """The model hub answered, and said no."""


class ModelMissing(TalkError):
    """The service lacks a model. Fetching it is left to the command, which can show progress and be cancelled."""
