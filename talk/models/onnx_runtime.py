"""onnxruntime, set up so that several models can share a few cores."""

import os
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import onnxruntime

from talk.cancel import Cancel

PROVIDERS = ["CPUExecutionProvider"]

onnxruntime.disable_telemetry_events()
_open: WeakValueDictionary[object, Any] = WeakValueDictionary()


def thread_count(threads: int) -> int:
    """More than four gains little on models this small, and starves the rest of the machine."""
    return threads or min(os.process_cpu_count() or 1, 4)


def open_graph(path: Path, threads: int, shared: bool = True) -> Any:
    """Engines that differ only in their options share one copy of a graph, for as long as any of them lives."""
    if not shared:
        return _load(path, threads)
    key = (path, path.stat().st_mtime_ns, threads)
    graph = _open.get(key) or _load(path, threads)
    _open[key] = graph
    return graph


def run_once(path: Path, feed: dict[str, Any]) -> dict[str, Any]:
    graph = _load(path, 0)
    return dict(zip((each.name for each in graph.get_outputs()), graph.run(None, feed), strict=True))


def stoppable(cancel: Cancel) -> Any:
    """Options for runs that break off when they are cancelled."""
    run = onnxruntime.RunOptions()
    run.log_severity_level = 4  # a cancelled run is not an error
    cancel.on_request(lambda: setattr(run, "terminate", True))
    return run


def _load(path: Path, threads: int) -> Any:
    return onnxruntime.InferenceSession(path, session_options(threads), providers=PROVIDERS)


def session_options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count(threads)
    # Otherwise a model's threads keep spinning after its run, on the cores that the next model needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # no two inputs have the same length
    return options


def save_simplified(graph: bytes, path: Path) -> None:
    """Fold constants once, in a way that suits any processor, so that every later load is quick."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(graph, options, providers=PROVIDERS)
