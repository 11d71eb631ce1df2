"""Asks Windows which audio devices it has now. PortAudio knows only those that were there as it started."""

import ctypes
from functools import cache
from typing import Any

WAVE_MAPPER = 0xFFFF_FFFF
PREFERRED_GET = 0x2015  # DRVM_MAPPER_PREFERRED_GET, which PortAudio too asks for the default


class _Capabilities(ctypes.Structure):
    """The start of both WAVEINCAPSW and WAVEOUTCAPSW. Windows fills only as much as it is given."""

    _fields_ = (("ids", ctypes.c_uint16 * 2), ("version", ctypes.c_uint32), ("name", ctypes.c_uint16 * 32))


def devices() -> tuple[str, ...]:
    """Returns the name of each microphone, and then of each speaker."""
    names = []
    for direction in ("In", "Out"):
        count = _function(direction, "GetNumDevs")()
        names += [_name(direction, number) for number in range(count)]
    return tuple(names)


def default(is_input: bool) -> str:
    """Returns the name of the default device, or an empty text."""
    direction = "In" if is_input else "Out"
    number = ctypes.c_uint32()
    flags = ctypes.c_uint32()
    send = _function(direction, "Message")
    error = send(ctypes.c_size_t(WAVE_MAPPER), PREFERRED_GET, ctypes.pointer(number), ctypes.pointer(flags))
    return "" if error or number.value == WAVE_MAPPER else _name(direction, number.value)


def _name(direction: str, number: int) -> str:
    found = _Capabilities()
    _function(direction, "GetDevCapsW")(ctypes.c_size_t(number), ctypes.pointer(found), ctypes.sizeof(found))
    return bytes(found.name).decode("utf-16-le", "replace").partition("\0")[0]


def _function(direction: str, name: str) -> Any:
    return getattr(_library(), f"wave{direction}{name}")


@cache
def _library() -> Any:
    return ctypes.CDLL("winmm")  # 64-bit Windows has one calling convention
