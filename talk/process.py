"""Tunes a talk process for real-time audio, keeps a long-lived one small, and looks at other processes."""

import gc
import math
import os
import signal
import sys
from contextlib import suppress

from talk import memory_limit
from talk.paths import login_folder

M_ARENA_MAX = -8  # glibc's number for that option of `mallopt`
FILE_JOB_NICENESS = 10


def tune() -> None:
    """Sets up the environment, the allocator and the interpreter. Call it before importing anything heavy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its spare threads only spin, on cores that the models need
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # the same for numpy on macOS
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or onnxruntime stores an id for this machine
    if login := login_folder():  # the sound server is found through it, and an agent host may have dropped it
        os.environ.setdefault("XDG_RUNTIME_DIR", str(login))
    if sys.platform == "win32":  # where the msvc-runtime package puts the Visual C++ libraries, which Windows may lack
        os.add_dll_directory(sys.prefix)
    if sys.platform == "linux" and memory_limit.allowed() < math.inf:
        _call_glibc("mallopt", M_ARENA_MAX, 2)  # or each thread would reserve 64 MB of the limit
    gc.set_threshold(20_000, 50, 100)  # a full collection stops the audio callbacks for longer than their buffer lasts
    sys.setswitchinterval(5e-4)  # a callback needs the GIL several times, and waits this long for it each time


def tidy() -> None:
    """Gives back the memory of a finished session. It stops every thread, so call it while no device is open."""
    gc.collect()
    if sys.platform == "linux":
        _call_glibc("malloc_trim", 0)  # it keeps what each thread has freed


def signals_named(*names: str) -> list[signal.Signals]:
    """Returns those of the named signals that this system has."""
    return [each for each in signal.Signals if each.name in names]


def is_running(pid: int) -> bool:
    """Whether this user has a process of that id."""
    if sys.platform == "win32":  # where the signal 0 would be a Ctrl-C
        import psutil

        return psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return pid > 0  # the id 0 stands for a whole group


def has_exited(pid: int) -> bool:
    """Whether that process has ended, even if its parent has not collected it yet."""
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return True


def ancestors() -> list[int]:
    """Returns the ids of this process's parent, of its parent, and so on. A sandbox may hide them."""
    import psutil

    try:
        return [parent.pid for parent in psutil.Process().parents()]
    except psutil.Error:
        return []


def is_suspended(pid: int) -> bool:
    """Whether a signal or a debugger has stopped that process."""
    import psutil

    try:
        return psutil.Process(pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    except psutil.Error:
        return False


def lower_priority() -> None:
    """Lowers this process's priority for a long job on a file, so that a conversation elsewhere comes first."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(FILE_JOB_NICENESS)


def _call_glibc(name: str, *arguments: int) -> None:
    """Calls a function of the C library, if this one has it."""
    import ctypes

    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
