"""The grader's end of one kernel: lines of JSON over a pair of pipes."""

import json
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

LONGEST_EVENT = 1_000_000

Event = dict[str, Any]


class Kernel:
    """Threads do the reading and writing, so that nothing a kernel does can block the grader."""

    def __init__(
        self,
        orders: IO[bytes],
        events: IO[bytes],
        processes: Callable[[], list[psutil.Process]],
        folder: Path,
    ) -> None:
        self.processes, self.folder = processes, folder
        self._orders: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._events: queue.Queue[Event] = queue.Queue(maxsize=32)
        self._is_wanted = True
        threading.Thread(target=self._write, args=(orders,), daemon=True).start()
        threading.Thread(target=self._read, args=(events,), daemon=True).start()

    def send(self, order: Event) -> None:
        self._orders.put(order)

    def receive(self, seconds: float) -> Event | None:
        with suppress(queue.Empty):
            return self._events.get(timeout=seconds)
        return None

    def hang_up(self) -> None:
        self._is_wanted = False
        self._orders.put(None)
        while self.receive(0):
            pass

    def _write(self, orders: IO[bytes]) -> None:
        with suppress(OSError), orders:
            while order := self._orders.get():
                orders.write(json.dumps(order).encode() + b"\n")
                orders.flush()

    def _read(self, events: IO[bytes]) -> None:
        with suppress(OSError, ValueError, RecursionError), events:
            while self._is_wanted:
                event = json.loads(events.readline(LONGEST_EVENT).decode())
                if not isinstance(event, dict) or "event" not in event:
                    break
                self._events.put(event)
        self._events.put({"event": "died"})
