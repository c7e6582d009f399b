"""Judge whether calls overlap, however fast or slow the machine is.

    gate = meets(3)
    for name in ("mock-security", "mock-performance", "mock-style"):
        mock.model(name, gate)  # one gate may span several models
    ...                         # run the crew against mock.endpoint(...)
    gate.met, gate.peak         # True, 3 if three calls were in flight at once

The gate holds each call until `n` are in flight. If they do not come within `seconds` of real
time, it gives up. Either way it then stays open, so calls in sequence cost one wait, not one each.
Calls that it held together also overlap on a virtual clock.

It holds threads, so it is for calls over HTTP or from a pool. For `achat` in process, use
`VirtualClock.run` and read `mock.peak_in_flight`.
"""

import asyncio
import threading
from collections.abc import Callable

from agentlab.core import Request
from agentlab.mock.role import Answer, Role, play


class Gate:
    """A fault that counts the calls inside it. Make one with `meets`."""

    def __init__(self, n: int, seconds: float, when: Callable[[Request], bool] | None) -> None:
        self.n, self.seconds, self.when = n, seconds, when
        self.peak = self._in_flight = 0
        self._lock, self._open = threading.Lock(), threading.Event()

    @property
    def met(self) -> bool:
        return self.peak >= self.n

    def __call__(self, role: Role) -> Role:
        def held(request: Request) -> Answer:
            if self.when and not self.when(request):
                return play(role, request)
            if asyncio._get_running_loop():
                raise RuntimeError(
                    "A gate would block this event loop. Read mock.peak_in_flight instead."
                )
            self._count(+1)
            try:
                self._open.wait(0 if self.met else self.seconds)
                self._open.set()
                return play(role, request)
            finally:
                self._count(-1)

        return held

    def _count(self, change: int) -> None:
        with self._lock:
            self._in_flight += change
            self.peak = max(self.peak, self._in_flight)


def meets(n: int, seconds: float = 5.0, when: Callable[[Request], bool] | None = None) -> Gate:
    """Hold calls until `n` are in flight. With `when`, only the requests it picks are counted."""
    if n < 1 or seconds < 0:
        raise ValueError("meets: n must be 1 or more, and seconds must be 0 or more.")
    return Gate(n, seconds, when)
