"""Which agent host a command runs under, by the variables that each sets."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from talk.agents.identity import Caller


class HostVariables(NamedTuple):
    """The names of the environment variables that a host sets for the commands it runs."""

    presence: str  # shows that the command runs under this host
    conversation_id: str = ""  # empty for a host that has no such variable
    process_id: str = ""  # stands in where that is not set


HOST_VARIABLES = {
    "codex": HostVariables("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "hermes": HostVariables("HERMES_SESSION_ID", "HERMES_SESSION_ID"),
    # OpenCode 2 sets the session's id itself. In OpenCode 1 and in OpenClaw, talk's plug-in does.
    "opencode": HostVariables("OPENCODE", "OPENCODE_SESSION_ID", "OPENCODE_PID"),
    "openclaw": HostVariables("OPENCLAW_SHELL", "OPENCLAW_TALK_SESSION"),
    "claude": HostVariables("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
    "gemini": HostVariables("GEMINI_CLI"),
    "copilot": HostVariables("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    "cursor": HostVariables("CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
    "vscode": HostVariables("COPILOT_AGENT"),
}
# The hosts that name the conversation only to a hook, and the name by which each runs `talk hook`.
ANNOUNCING_HOOKS = {"gemini": "gemini", "vscode": "copilot"}


def find_caller(environment: Mapping[str, str] = os.environ) -> Caller:
    """Returns the host and the conversation that ran this command.

    One host may have started another, so every id that is there counts.
    """
    hosts = [host for host, variables in HOST_VARIABLES.items() if any(map(environment.get, variables))]
    if not hosts:
        return Caller()
    ids = [_conversation_id(host, environment) for host in hosts]
    return Caller(hosts[0], " ".join(filter(None, ids)))


def _conversation_id(host: str, environment: Mapping[str, str]) -> str:
    if host in ANNOUNCING_HOOKS:
        from talk.hosts.hooks.announced import announced_conversation

        return announced_conversation(ANNOUNCING_HOOKS[host], sys.argv[1:])
    variables = HOST_VARIABLES[host]
    return environment.get(variables.conversation_id) or environment.get(variables.process_id, "")
