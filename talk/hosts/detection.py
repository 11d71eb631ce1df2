"""Which agent host a command runs under, by the variables that each sets."""

import os
from collections.abc import Mapping

from talk.agents.identity import Caller

# For each host, a variable that shows it, and one that holds its conversation's id.
HOST_VARIABLES = {
    "codex": ("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "hermes": ("HERMES_SESSION_ID", "HERMES_SESSION_ID"),
    "opencode": ("OPENCODE", "OPENCODE_PID"),
    "openclaw": ("OPENCLAW_SHELL", ""),
    "claude": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
}


def find_caller(environment: Mapping[str, str] = os.environ) -> Caller:
    """One host may have started another, so every id that is there counts."""
    hosts = [host for host, variables in HOST_VARIABLES.items() if any(map(environment.get, variables))]
    if not hosts:
        return Caller()
    ids = [environment.get(HOST_VARIABLES[host][1], "") for host in hosts]
    return Caller(hosts[0], " ".join(filter(None, ids)))
