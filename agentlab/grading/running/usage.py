"""Measure what a kernel and its children use, from outside."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from agentlab.grading.running.limits import MB, Limits

LONGEST_TICK = 2.0  # a longer gap means that the grader itself was suspended
SLOWEST = 50  # however busy the machine, a limit runs out after this many times its length


def excess(processes: Sequence[psutil.Process], folder: Path, limits: Limits) -> str | None:
    """Say which limit has been passed, in words that follow "it"."""
    if len(processes) > limits.processes:
        return f"started more than {limits.processes} processes"
    # The quick measure counts shared pages once for each process, so the slow one confirms it.
    if all(_memory(processes, exact) > limits.memory_bytes for exact in (False, True)):
        return too_much_memory(limits)
    if _is_larger(folder, limits.folder_bytes):
        return f"wrote more than {limits.folder_bytes // MB:,} MB of files"
    return None


def too_much_memory(limits: Limits) -> str:
    return f"used too much memory (the limit is {limits.memory_bytes // MB:,} MB)"


class FairClock:
    """Counts time spent working or sleeping, but not time spent waiting for a processor."""

    def __init__(self) -> None:
        self.now = 0.0
        self._last_tick = time.monotonic()
        self._readings: dict[str, float] = {}
        self._owed = 0.0

    def at_most(self) -> float:
        """The time if nothing since the last tick is forgiven."""
        return self.now + min(time.monotonic() - self._last_tick, LONGEST_TICK)

    def tick(self, processes: Sequence[psutil.Process]) -> None:
        passed = min(time.monotonic() - self._last_tick, LONGEST_TICK)
        self._last_tick = time.monotonic()
        worked = min(passed, self._increase("work", sum(map(_cpu_seconds, processes))))
        # A wait is reported only once it is over, so it may be owed to an earlier tick.
        waited = self._waited(processes, passed, worked)
        self._owed = min(self._owed + waited, passed + LONGEST_TICK)
        forgiven = min(self._owed, passed - max(worked, passed / SLOWEST))
        self._owed -= forgiven
        self.now += passed - forgiven

    def _waited(self, processes: Sequence[psutil.Process], passed: float, worked: float) -> float:
        if not Path("/proc/self/schedstat").exists():
            # Only Linux counts waits. Elsewhere a machine with no idle time gets the doubt.
            return passed * 0.9 if psutil.cpu_percent() > 90 else 0
        waited = 0.0
        for process in processes:
            with suppress(OSError, IndexError):
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    nanoseconds = int((thread / "schedstat").read_bytes().split()[1])
                    waited += self._increase(f"wait {thread.name}", nanoseconds / 1e9)
        # A thread or process that ends takes its count with it, so the queue's length is a floor.
        runnable, _ = threads_on_linux()
        return max(waited, worked * (runnable / (os.cpu_count() or 1) - 1))

    def _increase(self, key: str, reading: float) -> float:
        earlier, self._readings[key] = self._readings.get(key, 0), reading
        return max(0, reading - earlier)


def threads_on_linux() -> tuple[int, int]:
    """How many of the machine's threads want a processor now, and how many there are."""
    runnable, total = Path("/proc/loadavg").read_bytes().split()[3].split(b"/")
    return int(runnable), int(total)


def _cpu_seconds(process: psutil.Process) -> float:
    """Its own, and that of its children that have ended."""
    with suppress(psutil.Error):
        return sum(process.cpu_times()[:4])
    return 0


def _memory(processes: Sequence[psutil.Process], exact: bool) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            size = process.memory_info().rss
            if exact and sys.platform == "linux":
                with suppress(psutil.AccessDenied):
                    size = process.memory_full_info().pss
            total += size
    return total


def _is_larger(folder: Path, most: int) -> bool:
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += max(Path(parent, name).lstat().st_size, 16_384)  # many tiny files count
            if total > most:
                return True
    return False
