"""The limits that a kernel puts on itself. The grader watches from outside as well."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from agentlab.grading.running.cleaning import descendants
from agentlab.grading.running.inside.pipes import GraderPipes
from agentlab.grading.running.limits import Limits
from agentlab.grading.running.usage import excess, threads_on_linux, too_much_memory

TOO_QUICK_TO_MATTER = 0.05  # seconds


class ResourceLimits:
    def __init__(self, limits: Limits, pipes: GraderPipes) -> None:
        self._limits, self._pipes = limits, pipes
        self._process, self._folder = psutil.Process(), Path.cwd().parent

    def impose(self) -> None:
        """Hard limits, for what can happen between two of the grader's looks."""
        if sys.platform == "win32":
            return
        import resource

        ceilings = {resource.RLIMIT_FSIZE: self._limits.file_bytes, resource.RLIMIT_CORE: 0}
        if sys.platform == "linux":
            ceilings[resource.RLIMIT_DATA] = self._memory() + 2 * self._limits.memory_bytes
            # This one counts all of the user's threads, so it starts from how many there are.
            _, threads = threads_on_linux()
            ceilings[resource.RLIMIT_NPROC] = threads + 16 * self._limits.processes
            with suppress(OSError):  # if the machine runs out of memory, the kernel goes first
                Path("/proc/self/oom_score_adj").write_bytes(b"1000")
        for kind, ceiling in ceilings.items():
            with suppress(ValueError):  # a lower limit is in force already
                resource.setrlimit(kind, (ceiling, ceiling))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """End the kernel if the block leaves too much behind, or later code would get the blame."""
        memory, began = self._memory(), time.monotonic()
        yield
        what = None
        if self._memory() - memory > self._limits.memory_bytes / 2:
            what = too_much_memory(self._limits)
        elif time.monotonic() - began > TOO_QUICK_TO_MATTER:
            family = [self._process, *descendants(self._process.pid)]
            what = excess(family, self._folder, self._limits)
        if what:
            self._pipes.send("excess", what=what)
            os._exit(1)

    def _memory(self) -> int:
        usage = self._process.memory_info()
        return int(getattr(usage, "data", usage.rss))  # what Linux's hard limit counts
