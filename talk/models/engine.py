"""What recognizers and voice engines have in common."""

from typing import Literal

Where = Literal["in process", "own server", "cloud"]


class Engine:
    """The base of every recognizer and voice engine. One that is behind a socket overrides both methods."""

    def warm(self) -> None:
        """Has a connection ready for the next few minutes. Returns at once."""

    def check(self) -> str:
        """Tries the chosen model and voice as cheaply as can be, and says where the server is. For `talk status`."""
        return ""
