"""A real worker in a process of its own, which a cell or a check can step, signal and probe."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from agentlab.core import AgentlabError
from agentlab.course.lab31.parts import worker_program as program
from agentlab.course.lab31.parts.shipping import pack

PATIENCE = 20  # seconds for one event, which takes milliseconds on a quiet machine
CAN_SIGNAL = os.name != "nt"  # Windows can only kill, so there the worker signals itself


class WorkerProcess:
    """Use in a `with`. `work` and `stop_signal` replace a plain loop and no handler at all."""

    def __init__(
        self,
        jobs: Sequence[str],
        work: Callable[..., None] | None = None,
        stop_signal: Callable[[], threading.Event] | None = None,
    ) -> None:
        given: dict[str, Any] = {"work": work, "stop_signal": stop_signal}
        packed = {role: pack(function) for role, function in given.items() if function is not None}
        self._orders = pickle.dumps((list(jobs), packed))
        self._events: SimpleQueue[str] = SimpleQueue()
        self._is_in_job = self._has_ended = False
        self.log: list[str] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True)
            self.heartbeat = Path(stack.enter_context(folder), "heartbeat")
            self.heartbeat.with_name("orders").write_bytes(self._orders)
            self._process = subprocess.Popen(
                [sys.executable, "-P", program.__file__, folder.name],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(self._process)
            reader = threading.Thread(target=self._read, daemon=True)
            reader.start()
            stack.callback(reader.join, PATIENCE)
            stack.callback(self._process.kill)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def exit_status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def run(self, until: str = "") -> None:
        """Let it work until it reports `until`, or ends, or is idle or deadlocked."""
        while not self._has_ended and not {program.IDLE, program.DEADLOCKED} & set(self.log):
            if self._is_in_job:
                self._is_in_job = False
                self._order(program.GO)
            if self._next_event() == until:
                return

    def send(self, signal_number: int) -> None:
        """Signal it, and wait until the signal has had its effect."""
        if CAN_SIGNAL:
            self._process.send_signal(signal_number)
        self._order(program.REPORT if CAN_SIGNAL else bytes([signal_number]))
        while not self._has_ended and self._next_event() != program.STILL_HERE:
            pass

    def _order(self, order: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has ended, which the next event will say
            self._process.stdin.write(order)

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._events.put(line.decode(errors="replace").strip() or program.STILL_HERE)
        self._process.wait()
        self._events.put("")

    def _next_event(self) -> str:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(Empty):  # short waits, so that a time limit can stop this thread
                event = self._events.get(timeout=0.05)
                break
        else:
            raise AgentlabError(f"The worker did nothing for {PATIENCE} s. Is something waiting?")
        if event.startswith(f"{program.CRASHED}NotImplementedError"):
            raise NotImplementedError
        if event.startswith(program.CRASHED):
            raise AgentlabError(f"The worker {event}")
        self._has_ended = not event
        self._is_in_job |= event.startswith("started ")
        if event and event != program.STILL_HERE:
            self.log.append(event)
        return event
