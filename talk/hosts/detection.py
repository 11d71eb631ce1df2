"""Which agent host a command runs under, by the variables that each sets."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from talk.agents.identity import Caller


class HostVariables(NamedTuple):
    """The names of the environment variables that a host sets for the commands it runs."""

    presence: str  # shows that the command runs under this host
    conversation_id: str  # empty for a host that has no such variable


HOST_VARIABLES = {
    "codex": HostVariables("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "hermes": HostVariables("HERMES_SESSION_ID", "HERMES_SESSION_ID"),
    "opencode": HostVariables("OPENCODE", "OPENCODE_PID"),
    "openclaw": HostVariables("OPENCLAW_SHELL", ""),
    "claude": HostVariables("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
}


def find_caller(environment: Mapping[str, str] = os.environ) -> Caller:
    """Returns the host and the conversation that ran this command.

    One host may have started another, so every id that is there counts.
    """
    hosts = [host for host, variables in HOST_VARIABLES.items() if any(map(environment.get, variables))]
    if not hosts:
        return Caller()
    ids = [environment.get(HOST_VARIABLES[host].conversation_id, "") for host in hosts]
    return Caller(hosts[0], " ".join(filter(None, ids)))
