"""The voice that plays the user. Importing this loads it, so only the process that makes the clips does so."""

import soundfile

from talk.audio.samples import RATE
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.commands import BASE, USER_VOICE

VOICE = engines.synthesizer(engines.configured(BASE, voice=USER_VOICE))()


def record(text, path):
    soundfile.write(path, spoken(VOICE, text, RATE), RATE)
