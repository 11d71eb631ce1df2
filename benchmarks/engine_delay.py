"""What talk adds to each provider's own time, against loopback servers: `engine_delay.py [-n REPLIES]`.

`added_ms` is the time from a reply's text to the request, plus that from the server's first audio to a track that
may play. The sound device's own latency, which is the same for every engine, is not in it. `warm` counts the requests
that came on a connection opened before their text existed.
"""

import argparse
import json
import subprocess
import sys
import time
from statistics import median

import numpy as np

from talk.cancel import Cancel
from talk.jobs import Jobs
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.tts.reply import Reply, Voice
from tests.support import engines
from tests.support.engines import configured
from tests.support.providers import RECOGNIZERS, SYNTHESIZERS, Provider

TEXT = "The build finished a minute ago and everything passed."
CLIENTS = ("httpx2", "websockets", "asyncio", "keyring", "onnx_asr", "pocket_tts", "torch")


def first_sound(load, settings, jobs):
    began, reply = time.perf_counter(), Reply(jobs, Voice.of(load, 48_000, settings))
    reply.write(TEXT)
    reply.finish()
    while reply.track.buffered_s <= reply.track.cushion_s:
        jobs.run_next()
        assert not reply.error, reply.error
    sounded = time.perf_counter()
    while not reply.track.closed:
        jobs.run_next()
    return began, sounded


def transcript(load, settings, jobs):
    began = time.perf_counter()
    load().transcribe(np.full(3 * 16_000, 0.1, np.float32), Transcript(), Cancel())
    return began, time.perf_counter()


def measure(name, count, tagger_s=0.0):
    speaks = name in SYNTHESIZERS
    provider = Provider(name, first_s=0.1, between_s=0.02 * speaks)
    provider.tagger = lambda text: time.sleep(tagger_s) or text
    settings, jobs = configured(Settings(), **provider.settings | {"xai_tag": bool(tagger_s)}), Jobs()
    load = (engines.synthesizer if speaks else engines.recognizer)(settings)
    load()
    added, warm = [], 0
    for _ in range(count):
        time.sleep(0.1 if added else 0.3)  # the user's turn
        began, done = (first_sound if speaks else transcript)(load, settings, jobs)
        warm += provider.connected_at < began
        added.append(1000 * (provider.asked_at - began + done - provider.answered_at))
    provider.close()
    return {"engine": name, "added_ms": round(median(added), 1), "worst_ms": round(max(added), 1), "warm": warm}


def unused_imports():
    """The network libraries and other engines that a process with the default engines has loaded."""
    others = ["stt.parakeet", "stt.openai", "stt.xai", "stt.deepgram", "tts.kokoro", "tts.pocket", "tts.remote"]
    unwanted = {*CLIENTS, *(f"talk.{module}" for module in others)}
    code = (
        "import sys, talk.service.connections; from talk.settings import Settings; "
        "from talk.models.cache import EngineCache; "
        "from talk.stt.factory import recognizer_loader; recognizer_loader(Settings(), EngineCache())(); "
        "from talk.tts.factory import synthesizer_loader; synthesizer_loader(Settings(), EngineCache())(); "
        f"print(*{unwanted} & set(sys.modules))"
    )
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=4)
    count = parser.parse_args().n
    for name in SYNTHESIZERS | RECOGNIZERS:
        print(json.dumps(measure(name, count) | {"n": count}), flush=True)
    print(json.dumps(measure("xai", count, tagger_s=0.5) | {"n": count, "tagger_ms": 500}))
    print(json.dumps({"unused_imports": unused_imports()}))


if __name__ == "__main__":
    main()
