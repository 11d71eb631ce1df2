"""Who is calling: the agent host that a command runs under, and what follows from that."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from talk.bus.message import passes_for_user
from talk.errors import TalkError
from talk.paths import file_name
from talk.settings import Settings

UNNAMED = "agent"
HOST_WAIT_S = 100  # the hosts give a command 120 s or more
# For each host, a variable that shows it, and one that holds its conversation's id.
HOSTS = {
    "codex": ("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "hermes": ("HERMES_SESSION_ID", "HERMES_SESSION_ID"),
    "opencode": ("OPENCODE", "OPENCODE_PID"),
    "openclaw": ("OPENCLAW_SHELL", ""),
    "claude": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
}


class Caller(NamedTuple):
    name: str = ""
    conversation: str = ""


def find_host(environment: Mapping[str, str] = os.environ) -> Caller:
    """One host may have started another, so every id that is there counts."""
    found = [name for name, variables in HOSTS.items() if any(map(environment.get, variables))]
    ids = [environment.get(HOSTS[name][1], "") for name in found]
    return Caller(found[0], " ".join(filter(None, ids))) if found else Caller()


def identified(settings: Settings, host: Caller) -> Settings:
    """With the agent's name, voice and wait filled in."""
    mark = f"-{zlib.crc32(host.conversation.encode(errors='replace')):08x}" if host.conversation else ""
    agent = settings.agent or (host.name or UNNAMED) + mark
    file_name(agent)
    if passes_for_user(agent):
        raise TalkError(f"the name `{agent}` is reserved for the person in the room", "Give the agent another.")
    default_wait = HOST_WAIT_S if host.name else 0
    return replace(
        settings,
        agent=agent,
        voice=settings.voice or voice_of(agent, settings),
        wait_s=default_wait if settings.wait_s is None else settings.wait_s,
    )


def called_by(agent: str) -> str:
    """The name that the user would say: `claude` for `claude-5f0c21aa`."""
    host = agent.partition("-")[0]
    return host if host in HOSTS and len(agent) == len(host) + 9 else agent


def voice_of(agent: str, settings: Settings) -> str:
    voices = {}
    for entry in settings.agent_voices.split("|"):
        name, _, voice = entry.partition("=")
        voices[name.strip().casefold()] = voice.strip()
    return voices.get(agent.casefold()) or voices.get(called_by(agent).casefold(), "")
