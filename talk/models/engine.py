"""What recognizers and voice engines have in common."""

from typing import Literal

Where = Literal["in process", "own server", "cloud"]


class Engine:
    """The base of every recognizer and voice engine. One that is behind a socket overrides both methods."""

    def warm(self) -> None:
        """Has a connection ready for the next few minutes. Returns at once."""

    def check(self) -> str:
        """Asks the server something that costs nothing, and says where that server is. `talk status` uses it."""
        return ""
