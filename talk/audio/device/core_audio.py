"""Asks macOS which audio devices it has now. PortAudio knows only those that were there as it started."""

import ctypes
from functools import cache
from typing import Any

FRAMEWORK = "/System/Library/Frameworks/CoreAudio.framework/CoreAudio"
SYSTEM_OBJECT = 1
MOST_DEVICES = 256
DEVICES = b"dev#"
DEFAULT_INPUT = b"dIn "
DEFAULT_OUTPUT = b"dOut"
RUN_LOOP = b"rnlp"
GLOBAL_SCOPE = b"glob"


def devices() -> tuple[str, ...]:
    """Returns the id of each device. One that is plugged in again gets a new id."""
    return tuple(map(str, _object_ids(DEVICES, MOST_DEVICES)))


def default(is_input: bool) -> str:
    """Returns the id of the default device, or an empty text."""
    ids = _object_ids(DEFAULT_INPUT if is_input else DEFAULT_OUTPUT, 1)
    return str(ids[0]) if ids else ""


def _object_ids(selector: bytes, most: int) -> list[int]:
    ids = (ctypes.c_uint32 * most)()
    size = ctypes.c_uint32(ctypes.sizeof(ids))
    error = _library().AudioObjectGetPropertyData(SYSTEM_OBJECT, _address(selector), 0, None, ctypes.pointer(size), ids)
    return [] if error else list(ids[: size.value // ctypes.sizeof(ctypes.c_uint32)])


def _address(selector: bytes) -> Any:
    return (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(GLOBAL_SCOPE), 0)


@cache
def _library() -> Any:
    library = ctypes.CDLL(FRAMEWORK)
    # Core Audio learns of changes on the main run loop, which Python does not run. With none, it uses its own thread.
    no_loop = ctypes.c_void_p()
    size = ctypes.sizeof(no_loop)
    library.AudioObjectSetPropertyData(SYSTEM_OBJECT, _address(RUN_LOOP), 0, None, size, ctypes.pointer(no_loop))
    return library
