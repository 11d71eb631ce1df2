"""Counts how many times in a row the Stop hook has continued an agent's turn.

Claude Code allows only so many, and then ignores what the hook says.
"""

import os
from contextlib import suppress
from pathlib import Path

from talk.agents.store import record_path
from talk.fs import write_atomic

USUAL_CAP = 8


def may_continue(agent: str, follows_another: bool) -> bool:
    """Counts this continuation, and says whether the host will take it."""
    path = record_path(agent).with_suffix(".continued")
    count = _read_count(path) + 1 if follows_another else 1
    with suppress(OSError):
        write_atomic(path, str(count).encode())
    chosen = os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "")
    cap = int(chosen) if chosen.isdecimal() else USUAL_CAP
    return cap == 0 or count <= cap


def _read_count(path: Path) -> int:
    try:
        return int(path.read_text())
    except OSError, ValueError:
        return USUAL_CAP  # unknown, so the words are kept
