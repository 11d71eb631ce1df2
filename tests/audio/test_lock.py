"""The audio lock's queue, with one `AudioLock` for each process."""

import os
import time
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

from talk.audio.lock import STALE_S, AudioLock
from talk.paths import runtime_path


def make_stale(name):
    long_ago = time.time() - STALE_S - 1
    os.utime(next(runtime_path().glob(f"signs*/*~{name}")), (long_ago, long_ago))


def test_the_lock_queues_in_order_and_passes_a_stalled_holder():
    first, second, third = locks = [AudioLock() for _ in range(3)]

    def claims(*chosen):
        return [lock.look() or lock.claim(f"agent{locks.index(lock)}") for lock in chosen]

    assert [bool(each) for each in claims(first, second, third)] == [False, True, True]
    assert "agent0" in claims(third)[0]
    assert second.another_speaks
    make_stale("agent0")
    assert [bool(each) for each in claims(third, second, third)] == [True, False, True]
    first._touched_at -= STALE_S
    assert claims(first)[0]  # it wakes, and finds that it must queue again
    second.release()
    assert [bool(each) for each in claims(first, third)] == [True, False]


def test_after_the_machine_has_slept_only_one_speaks(monkeypatch):
    """A sleep stops the monotonic clock, and not the one that dates the markers."""
    fell_asleep_at = time.time() - STALE_S - 1
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: fell_asleep_at)
        speaker, waiter = AudioLock(), AudioLock()
    speaker.claim("speaker")
    waiter.claim("waiter")
    make_stale("speaker")
    for lock, name in ((waiter, "waiter"), (speaker, "speaker")):
        lock.look()
        lock.claim(name)
    assert (waiter.held, speaker.held) == (True, False)


def test_a_lock_of_one_s_own_and_none(tmp_path):
    path = str(tmp_path / "mine.lock")
    with FileLock(path):
        assert AudioLock(path).claim("me") == "another program"
        assert AudioLock(path, disabled=True).claim("me") is None
        assert AudioLock().claim("me") is None


def run_interrupted(action, interruption, at_step):
    """Runs `interruption` just before that operation on a file, and returns whether `action` has so many."""
    steps = count()

    def counted(operation):
        def run(*arguments, **options):
            if next(steps) == at_step:
                interruption()
            return operation(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in ("touch", "stat", "unlink", "glob"):
            patch.setattr(Path, name, counted(getattr(Path, name)))
        action()
    return next(steps) > at_step


def holders_after_a_race(holder_is_killed, queue, at_step):
    """Two processes claim at once from a holder that no longer runs. Returns None once no step is left to race at."""
    holder, first, second = AudioLock(), AudioLock(), AudioLock()
    holder.claim("holder")
    if queue != "empty":
        first.claim("first")
        second.claim("second")
    if queue == "first has stalled":
        make_stale("first")
    make_stale("holder")
    if holder_is_killed:
        holder._lock.release()
    try:
        if not run_interrupted(lambda: second.claim("second"), lambda: first.claim("first"), at_step):
            return None
        second.claim("second")
        first.claim("first")
        second.claim("second")
        return [name for name, lock in (("first", first), ("second", second)) if lock.held]
    finally:
        for lock in (holder, first, second):
            lock.release()


@pytest.mark.parametrize("queue", ["empty", "both wait", "first has stalled"])
@pytest.mark.parametrize("holder_is_killed", [True, False])
def test_only_one_of_two_takes_over_wherever_their_claims_cross(holder_is_killed, queue):
    outcomes = []
    while (holders := holders_after_a_race(holder_is_killed, queue, at_step=len(outcomes))) is not None:
        outcomes.append(holders)
    assert outcomes
    assert all(len(holders) == 1 for holders in outcomes), outcomes
    if queue == "both wait":
        assert all(holders == ["first"] for holders in outcomes)
