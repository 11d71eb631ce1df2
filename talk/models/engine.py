"""What recognizers and voice engines have in common."""

from typing import Literal

Where = Literal["in process", "own server", "cloud"]


class Engine:
    """An engine behind a socket overrides both methods."""

    def warm(self) -> None:
        """Has a connection ready for the next few minutes. Returns at once."""

    def check(self) -> str:
        """For `talk status`: asks the server something that costs nothing, and says where that server is."""
        return ""
