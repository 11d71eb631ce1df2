"""onnxruntime, set up so that several models can share a few cores."""

import os
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import onnxruntime

from talk.cancel import Cancel

PROVIDERS = ["CPUExecutionProvider"]
MOST_DEFAULT_THREADS = 4  # more gain little on models this small, and starve the rest of the machine
LOG_ONLY_FATAL = 4

onnxruntime.disable_telemetry_events()
_open_graphs: WeakValueDictionary[object, Any] = WeakValueDictionary()


def thread_count(threads: int) -> int:
    """Returns the number of threads that is set, or for 0 one that suits the machine."""
    return threads or min(os.process_cpu_count() or 1, MOST_DEFAULT_THREADS)


def open_graph(path: Path, threads: int, shared: bool = True) -> Any:
    """Loads a graph. Engines that differ only in their options share one copy, for as long as any of them lives."""
    if not shared:
        return _load(path, threads)
    key = (path, path.stat().st_mtime_ns, threads)
    graph = _open_graphs.get(key) or _load(path, threads)
    _open_graphs[key] = graph
    return graph


def run_once(path: Path, feed: dict[str, Any]) -> dict[str, Any]:
    """Loads a graph for a single run, and returns its outputs by name."""
    graph = _load(path, threads=0)
    names = [output.name for output in graph.get_outputs()]
    return dict(zip(names, graph.run(None, feed), strict=True))


def stoppable(cancel: Cancel) -> Any:
    """Returns the options for runs that break off when they are cancelled."""
    run = onnxruntime.RunOptions()
    run.log_severity_level = LOG_ONLY_FATAL  # a cancelled run is not an error
    cancel.on_request(lambda: setattr(run, "terminate", True))
    return run


def _load(path: Path, threads: int) -> Any:
    return onnxruntime.InferenceSession(path, session_options(threads), providers=PROVIDERS)


def session_options(threads: int) -> Any:
    """Returns the options with which every graph is loaded."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count(threads)
    # Otherwise a model's threads keep spinning after its run, on the cores that the next model needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # no two inputs have the same length
    options.enable_cpu_mem_arena = False  # or each graph would keep for good what its longest input needed
    return options


def save_simplified(graph: bytes, path: Path) -> None:
    """Saves the graph with its constants folded in a way that suits any processor, so that later loads are quick."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(graph, options, providers=PROVIDERS)
