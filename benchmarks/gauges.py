"""What a process holds and spends, read from Linux's /proc, and whether that stays level over a run."""

import os
import resource
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple


class Holdings(NamedTuple):
    megabytes: float
    threads: float
    files: float


def holdings(pid: int) -> Holdings:
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text().split()[1])
    threads, files = (len(list((process / name).iterdir())) for name in ("task", "fd"))
    return Holdings(round(pages * resource.getpagesize() / 1e6, 1), threads, files)


def cpu_s(pid: int) -> float:
    """With that of its children."""
    process = Path(f"/proc/{pid}")
    ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    return ticks / os.sysconf("SC_CLK_TCK") + sum(cpu_s(int(child)) for child in children)


def growth(samples: list[Holdings]) -> Holdings:
    """From the second quarter of a run to its last. The first is for warming up."""
    quarter = max(len(samples) // 4, 1)
    early, late = samples[quarter : 2 * quarter] or samples, samples[-quarter:]
    pairs = zip(zip(*early, strict=True), zip(*late, strict=True), strict=True)
    return Holdings(*(round(statistics.median(after) - statistics.median(before), 1) for before, after in pairs))


def leaks(grown: Holdings, allowed: Holdings) -> list[str]:
    both = zip(Holdings._fields, grown, allowed, strict=True)
    return [f"{name} grew by {by}" for name, by, most in both if by > most]
