"""An agent's name, and the voice and wait that follow from who it is."""

import re
import zlib
from copy import replace
from typing import NamedTuple

from talk.bus.message import passes_for_user
from talk.errors import TalkError
from talk.paths import file_name
from talk.settings import Settings
from talk.settings.agents import IdentitySettings

UNNAMED = "agent"
HOST_WAIT_S = 100  # the hosts give a command 120 s or more


class Caller(NamedTuple):
    """The agent host that a command runs under, if any."""

    host: str = ""
    conversation: str = ""


def identified(settings: Settings, caller: Caller) -> Settings:
    """The settings with the agent's name, voice and wait filled in."""
    agent = settings.agent or _default_name(caller)
    file_name(agent)  # refuses one that is too long
    if passes_for_user(agent):
        raise TalkError(f"the name `{agent}` is reserved for the person in the room", "Give the agent another.")
    wait_s = settings.wait_s
    if wait_s is None:
        wait_s = HOST_WAIT_S if caller.host else 0
    return replace(settings, agent=agent, voice=settings.voice or voice_of(agent, settings), wait_s=wait_s)


def _default_name(caller: Caller) -> str:
    name = caller.host or UNNAMED
    if not caller.conversation:
        return name
    return f"{name}-{zlib.crc32(caller.conversation.encode(errors='replace')):08x}"


def called_by(agent: str) -> str:
    """The name that the user would say: `claude` for `claude-5f0c21aa`."""
    return re.sub(r"(?<=.)-[0-9a-f]{8}$", "", agent)


def voice_of(agent: str, settings: IdentitySettings) -> str:
    voices = {name.casefold(): voice for name, voice in settings.agent_voices}
    return voices.get(agent.casefold()) or voices.get(called_by(agent).casefold(), "")
