"""Checks the limits on a process's memory, as `ulimit` sets them.

The native libraries meet one by aborting, hanging or finding no device. So it is checked before they are loaded.
"""

import math
import re
import sys

from talk.errors import TalkError

GB = 2**30
# Of address space, much of which is reserved and never used. A conversation was measured at 2.2 GB, and a file at 0.7.
FOR_A_FILE = 0.9 * GB
FOR_THE_DEVICES = 3 * GB
FOR_THE_SECOND_PASS = 5 * GB
FOR_THE_SERVICE = 8 * GB  # it would pass the limit on to every other command, and keeps several models
DATA_SHARE = 1 / 3  # of the address space, which is what `ulimit -d` counts

REMEDY = "Raise or remove the limit (`ulimit -v`, `ulimit -d`) in the shell or program that runs talk."
_RAN_OUT = re.compile(r"MemoryError|bad_alloc|can't start new thread|failed to map segment|(?i:allocate (memory|\d))")


def allowed() -> float:
    """Returns the bytes of address space that this process can put to use."""
    if sys.platform == "win32":
        return math.inf
    import resource

    def limit(kind: int) -> float:
        soft, _ = resource.getrlimit(kind)
        return math.inf if soft == resource.RLIM_INFINITY else soft

    return min(limit(resource.RLIMIT_AS), limit(resource.RLIMIT_DATA) / DATA_SHARE)


def installed() -> int:
    """Returns the bytes of memory that the machine has."""
    import psutil

    return psutil.virtual_memory().total


def require(needed: float) -> None:
    """Raises unless the limits allow that many bytes."""
    if allowed() < needed:
        cause = f"a limit on memory leaves this command {allowed() / GB:.1f} GB, and it needs {needed / GB:g} GB"
        raise TalkError(cause, REMEDY)


def explained(error: Exception) -> Exception:
    """Returns an error that says so if this one comes of too little memory, whatever a library has called it."""
    if not (isinstance(error, MemoryError) or _RAN_OUT.search(str(error))):
        return error
    remedy = REMEDY if allowed() < math.inf else "Close other programs, or choose a smaller model."
    return TalkError("talk ran out of memory", remedy)
