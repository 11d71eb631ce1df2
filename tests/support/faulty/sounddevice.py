"""On a command's PYTHONPATH, this gives its real PortAudio streams the faults that the file $FAULTS lists."""

import json
import os
import sys
import time
from pathlib import Path

sys.path.remove(str(Path(__file__).parent))
del sys.modules["sounddevice"]  # the real one takes its place
import sounddevice as sd  # noqa: E402

FILE = Path(os.environ["FAULTS"])
initialize, query_devices = sd._initialize, sd.query_devices
listed = json.loads(FILE.read_text())  # like PortAudio's own list, it is as old as the last initialization


def reinitialize():
    global listed
    listed = json.loads(FILE.read_text())
    initialize()


def with_listed_rate(*arguments, **options):
    found = query_devices(*arguments, **options)
    for device in [found] if isinstance(found, dict) else found:
        device["default_samplerate"] = listed.get("rate", device["default_samplerate"])
    return found


def faulty(kind, is_input):
    def open_stream(callback, samplerate, **options):
        faults, opened, calls = json.loads(FILE.read_text()), time.monotonic(), 0
        if faults.get("unplugged") or faults.get("rate") != listed.get("rate"):
            raise sd.PortAudioError("Device unavailable")

        def call(block, *rest):
            nonlocal faults, calls
            if (calls := calls + 1) % 5 == 0:
                faults = json.loads(FILE.read_text())
            if faults.get("unplugged"):
                raise sd.CallbackAbort
            if is_input:
                block = (block * faults.get("gains", 1)).clip(-1, 1).astype("float32")
            else:
                block[:] = 0
                time.sleep(faults.get("late_s", 0) * (calls % 40 == 0))
            if time.monotonic() - opened >= faults.get("stall_s", 0):
                callback(block, *rest)

        return kind(callback=call, samplerate=faults.get("real_rate", samplerate), **options)

    return open_stream


sd._initialize, sd.query_devices = reinitialize, with_listed_rate
sd.InputStream, sd.OutputStream = faulty(sd.InputStream, True), faulty(sd.OutputStream, False)
