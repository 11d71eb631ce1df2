"""An agent's name, and the voice and wait that follow from who it is."""

import re
import zlib
from copy import replace
from typing import NamedTuple

from talk.agents import persona
from talk.bus.message import passes_for_user
from talk.errors import TalkError
from talk.paths import file_name
from talk.settings import Settings
from talk.settings.agents import IdentitySettings
from talk.text.names import name_parts

UNNAMED = "agent"
HOST_WAIT_S = 100  # the hosts give a command 120 s or more
MOST_FOLDER_WORDS = 3


class Caller(NamedTuple):
    """The agent host that a command runs under, if any."""

    host: str = ""
    conversation: str = ""
    server_pid: int = 0  # of the `talk mcp` through which it calls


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


def spoken_name(agent: str) -> str:
    """The name by which talk speaks of the agent: `Iris`, or for an unnamed one `Claude in billing`."""
    stored = persona.load(agent)
    return stored.name if stored else name_in_folder(agent, "")


def name_in_folder(agent: str, folder: str) -> str:
    """Makes a name that can be said. One that the user gave needs no folder to tell it apart."""
    name = " ".join(name_parts(called_by(agent))) or UNNAMED
    name = name[0].upper() + name[1:]
    place = " ".join(name_parts(folder)[:MOST_FOLDER_WORDS])
    is_unnamed = called_by(agent) != agent
    return f"{name} in {place}" if is_unnamed and place else name


def voice_of(agent: str, settings: IdentitySettings) -> str:
    voices = {name.casefold(): voice for name, voice in settings.agent_voices}
    return voices.get(agent.casefold()) or voices.get(called_by(agent).casefold(), "")
