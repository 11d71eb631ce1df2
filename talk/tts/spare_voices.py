"""Finds a further voice for a further agent, and fetches one in the background if none is on the disk.

Run as a program, it fetches the voice that it is given into the models' folder that it is given.
"""

import sys
from collections.abc import Set
from contextlib import suppress
from copy import replace

from talk import process
from talk.detach import start_detached
from talk.errors import TalkError
from talk.models.store import Model, models_root
from talk.notices import notice
from talk.settings import Settings
from talk.text.languages import language_code
from talk.tts import piper
from talk.tts.registry import chosen_voices

# Men and women alternate, so that two agents are easily told apart. The last is the slowest to synthesize.
SPARE_VOICES = (
    "en_US-john-medium", "en_US-kristin-medium", "en_US-bryce-medium", "en_US-norman-medium", "en_GB-cori-high",
)  # fmt: skip


def usual_voice(settings: Settings) -> str:
    """Returns the default voice, or "" if the user has chosen a voice, or an engine or language with no spare ones."""
    if settings.voice or language_code(settings.lang) != "en" or chosen_voices(settings)[0].name != "piper":
        return ""
    return piper.DEFAULT_VOICES["en"]


def ready_voice(settings: Settings, but_not: Set[str]) -> str:
    """Returns a spare voice that is on the disk. If there is none it returns "" at once, and has one fetched."""
    models = [_model(settings, name) for name in SPARE_VOICES if name not in but_not]
    for model in models:
        if model.ready:
            return model.name
    wanted = next((model for model in models if not model.refused), None)
    if wanted and not wanted.failed_recently:
        _fetch_in_background(wanted, settings)
    return ""


def _model(settings: Settings, name: str) -> Model:
    return piper.models(replace(settings, voice=name))[0]


def _fetch_in_background(model: Model, settings: Settings) -> None:
    model.mark("failed")  # until it has come, so that the next command starts no second download
    if not model.failed_recently:  # the folder cannot be written to
        return
    with suppress(OSError):
        start_detached([sys.executable, "-m", __name__, model.name, str(models_root(settings).absolute())])
        notice(f"getting the voice {model.name} in the background, to tell you from the other agents. Carry on.")


if __name__ == "__main__":
    process.tune()
    process.lower_priority()
    with suppress(TalkError):
        _model(Settings(models_dir=sys.argv[2]), sys.argv[1]).prepare()
