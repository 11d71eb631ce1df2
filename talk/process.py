"""What every talk process sets before it imports anything heavy, and how a long-lived one stays small."""

import gc
import os
import sys


def tune() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its spare threads only spin, on cores that the models need
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or onnxruntime stores an id for this machine
    gc.set_threshold(20_000, 50, 100)  # a full collection stops the audio callbacks for longer than their buffer lasts
    sys.setswitchinterval(5e-4)  # a callback needs the GIL several times, and waits this long for it each time


def tidy() -> None:
    """Gives back the memory of a finished session. For when no device is open, since it stops every thread."""
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc keeps what each thread has freed
            trim(0)
