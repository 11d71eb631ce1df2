"""What every talk process sets before it imports anything heavy."""

import gc
import os


def tune() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its spare threads only spin, on cores that the models need
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or onnxruntime stores an id for this machine
    gc.set_threshold(20_000, 50, 100)  # a full collection stops the audio callbacks for longer than their buffer lasts
