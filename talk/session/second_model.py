"""Fetches the second pass's model, and checks it on this machine before anything is trusted to it.

Run as a program, it does so in the background. Its arguments are the models' folder and the languages.
"""

import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import replace

import psutil

from talk import process
from talk.audio.samples import RATE, Samples
from talk.cancel import NEVER
from talk.errors import ModelRefused, TalkError
from talk.models.cache import EngineCache
from talk.notices import notice
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.stt.second_pass import download
from talk.stt.second_pass.candidates import Candidate, candidates
from talk.text.words import words
from talk.tts.factory import synthesizer_loader
from talk.tts.sample import spoken

SENTENCE = "Please open the second window, read the last message, and tell me what has changed since this morning."
LEAST_SHARE_OF_WORDS = 0.8
# With these, a turn of a few seconds is revised while its end is awaited, and the service stays within 1.3 GB.
MOST_SECONDS_PER_SECOND = 0.15  # of speech
MOST_BYTES = 750e6
TIMED_RUNS = 3
ROOM_TO_PREPARE = 4e9  # bytes of disk, for the published weights and what is made of them


def get_second_model(settings: Settings, may_download: bool = True, force: bool = False) -> None:
    """Fetches and checks the candidates in turn, until one has passed. With `force`, it distrusts earlier downloads."""
    for candidate in candidates(settings):
        model = candidate.model
        if not (model.ready or may_download):
            continue
        try:
            afresh = force or model.state() == "damaged"
            if afresh or not model.ready:
                _require_room(candidate)
                _voice_sample(settings)  # its small download goes first, as a reply may be waiting for the same
            model.prepare(afresh and may_download)
        except ModelRefused as error:
            notice(f"{error.cause}; talk works without it.")
            continue
        if candidate.state != "passed":
            candidate.record_check(_check(candidate, settings))
        if not candidate.fault:
            break
        notice(f"{model.name} is not used: {candidate.fault}.")
    download.forget_attempts()


def _require_room(candidate: Candidate) -> None:
    root = candidate.model.root
    if root.is_dir() and shutil.disk_usage(root).free < ROOM_TO_PREPARE:
        remedy = "Free some space, set TALK_MODELS_DIR to another disk, or do without it by TALK_SECOND_PASS=0."
        raise TalkError(f"getting {candidate.model.name} takes 4 GB of free space in {root}", remedy)


def _check(candidate: Candidate, settings: Settings) -> str:
    """Has the model transcribe a sentence of talk's own voice. Returns what is wrong, or "".

    It counts the processor time of one thread, so that a busy machine is not taken for a slow one.
    """
    from talk.models.onnx_runtime import thread_count

    audio = _voice_sample(settings)
    draft = Transcript(language="en", is_language_fixed=True)
    process.tidy()
    bytes_before = psutil.Process().memory_info().rss
    times_s = []
    try:
        recognizer = candidate._replace(settings=replace(candidate.settings, lang="en", threads=1)).load()
        for _ in range(TIMED_RUNS):
            began = time.thread_time()
            heard = recognizer.transcribe(audio, draft, NEVER).text
            times_s.append(time.thread_time() - began)
    except Exception as error:
        return f"it does not run here ({error!s:.200})"
    process.tidy()
    used_bytes = psutil.Process().memory_info().rss - bytes_before
    seconds_per_second = min(times_s) / thread_count(0) / (len(audio) / RATE)

    if len(set(words(heard)) & set(words(SENTENCE))) < LEAST_SHARE_OF_WORDS * len(set(words(SENTENCE))):
        return f"it heard a test sentence as {heard!r:.200}"
    if seconds_per_second > MOST_SECONDS_PER_SECOND:
        return f"this machine is too slow for it ({seconds_per_second:.2f} s for each second of speech)"
    if used_bytes > MOST_BYTES:
        return f"it takes {used_bytes / 1e6:.0f} MB of memory here"
    return ""


def _voice_sample(settings: Settings) -> Samples:
    """Returns the sentence in the built-in English voice, whichever engine the user has chosen."""
    built_in = Settings(models_dir=settings.models_dir, seed=1)
    return spoken(synthesizer_loader(built_in, EngineCache())(), SENTENCE, RATE)


def main(arguments: Sequence[str]) -> None:
    process.tune()
    process.lower_priority()
    models_dir, lang, *languages = arguments
    settings = Settings(models_dir=models_dir, lang=lang, languages=tuple(languages))
    with suppress(TalkError, OSError), download.fetch_lock():  # a later command tries again
        get_second_model(settings, may_download=download.is_wanted(settings))


if __name__ == "__main__":
    main(sys.argv[1:])
