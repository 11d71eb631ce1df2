"""Keeps what the turn policy has learned of the user's pauses, for the commands that follow.

It lies in the runtime folder. Losing it costs only a few turns of learning, so no fault here is reported.
"""

import math
from contextlib import suppress

from talk.errors import TalkError
from talk.fs import read_text, write_atomic
from talk.paths import runtime_path

FILE_NAME = "patience"
MOST_BYTES = 100


def load_patience() -> float:
    with suppress(OSError, ValueError, TalkError):
        patience = float(read_text(runtime_path() / FILE_NAME, MOST_BYTES))
        if math.isfinite(patience):
            return patience
    return 1.0


def store_patience(patience: float) -> None:
    with suppress(OSError):
        write_atomic(runtime_path() / FILE_NAME, f"{patience:.4f}".encode())
