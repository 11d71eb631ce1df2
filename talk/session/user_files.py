"""Reads what a session takes from the user's own files: the intents and the cue.

They are read once, when a command arrives. Read when the devices open, a file that had gone bad meanwhile would fail
every command that shares them.
"""

from typing import NamedTuple

from talk.audio.cues import read_cue_sound
from talk.audio.samples import Samples, silence
from talk.session.intents_file import load_intents
from talk.settings import Settings
from talk.turn.intents import Intents


class UserFiles(NamedTuple):
    """The intents with the user's own, and the sound of their cue."""

    intents: Intents
    cue_sound: Samples


def read_user_files(settings: Settings) -> UserFiles:
    cue_sound = silence() if settings.silent else read_cue_sound(settings)
    return UserFiles(load_intents(settings), cue_sound)
