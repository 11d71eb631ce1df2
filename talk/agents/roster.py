"""Gives each agent a name and a voice that no other agent in a voice session has."""

import os
import time
from collections.abc import Sequence
from copy import replace
from itertools import chain, count
from pathlib import Path

from talk.agents import persona, store
from talk.agents.identity import UNNAMED, name_in_folder
from talk.agents.persona import Persona
from talk.agents.record import OPEN_STATES, SessionRecord, State
from talk.settings import Settings
from talk.tts.spare_voices import ready_voice, usual_voice

PRESENT_S = 600  # without a command or a hook, after which an agent's name and voice are free for another
ORDINALS = ("Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth")


def others_present(agent: str) -> list[str]:
    """Returns the other agents that have a voice session."""
    return [record.agent for record in store.load_all() if record.agent != agent and _is_present(record)]


def _is_present(record: SessionRecord) -> bool:
    seen_at = max(record.active_at, record.listened_at) if record.state is State.WAITING else record.active_at
    return record.state in OPEN_STATES and time.time() - seen_at < PRESENT_S


def with_persona(settings: Settings) -> Settings:
    """Settles the agent's name and voice, and returns the settings with that voice. Both last for its session."""
    agent = settings.agent or UNNAMED
    if agent == UNNAMED:  # as a rule the user, in a terminal
        return settings
    others = list(filter(None, map(persona.load, others_present(agent))))
    stored = persona.load(agent)
    record = store.load(agent)
    # The last reply of a session still has that session's voice.
    kept = stored if record and record.state is not State.IDLE else None
    name = _free_name(kept.name if kept else name_in_folder(agent, _project_name(settings.folder)), others)
    folder = kept.folder if kept else settings.folder
    usual = usual_voice(settings)
    if usual:
        current = Persona(name, folder, _free_voice(settings, usual, kept, others))
    else:
        current = Persona(name, folder, settings.voice, is_users_choice=True)
    if current != stored:
        persona.save(agent, current)
    return settings if current.voice == usual else replace(settings, voice=current.voice)


def _project_name(folder: str) -> str:
    """Returns the name of the repository that the folder is in, or else the folder's own."""
    path = Path(folder)
    repositories = (each for each in (path, *path.parents) if os.path.lexists(each / ".git"))
    return next(repositories, path).name


def _free_name(wanted: str, others: Sequence[Persona]) -> str:
    taken = {other.name for other in others}
    numbers = chain(ORDINALS, map(str, count(len(ORDINALS) + 2)))
    names = chain([wanted], (f"{number} {wanted}" for number in numbers))
    return next(name for name in names if name not in taken)


def _free_voice(settings: Settings, usual: str, kept: Persona | None, others: Sequence[Persona]) -> str:
    """Returns the voice for an agent that the user has chosen none for, or "" if it must share the usual one."""
    taken = {other.voice for other in others}
    own = kept.voice if kept and not kept.is_users_choice else ""
    for voice in (own, usual):
        if voice and voice not in taken:
            return voice
    reserved = {voice for _, voice in settings.agent_voices}
    return ready_voice(settings, but_not=taken | reserved)
