"""The kernel's end of its pipes to the grader."""

import json
import os
import threading
from typing import Any


class GraderPipes:
    """Takes over standard input and output, and leaves the notebook's code streams to nowhere."""

    def __init__(self) -> None:
        self._orders, self._events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        self._nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(self._nowhere, stream)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def receive(self) -> dict[str, Any]:
        return dict(json.loads(self._orders.readline() or "{}"))

    def send(self, event: str, **details: Any) -> None:
        text = json.dumps({"event": event, **details}, ensure_ascii=False)
        with self._lock:
            self._events.write(text.encode(errors="replace") + b"\n")
            self._events.flush()

    def _disown(self) -> None:
        """A copy of the kernel must not speak for it, or hold its pipe open after it dies."""
        os.dup2(self._nowhere, self._events.fileno())
