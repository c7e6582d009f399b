"""A simulated ticket service. It is outside the run, so no checkpoint can undo what it did."""

from collections.abc import Collection


class Crash(BaseException):
    """Simulates the caller's process being killed, so `except Exception` does not catch it."""


class TicketService:
    """Calls are numbered from 1. Those in `crashes` or `timeouts` do their work, then raise."""

    def __init__(self, crashes: Collection[int] = (), timeouts: Collection[int] = ()) -> None:
        self.tickets: dict[str, str] = {}  # id → text
        self.calls = 0
        self._by_key: dict[object, str] = {}
        self._crashes, self._timeouts = crashes, timeouts

    def open(self, text: str, key: str | None = None) -> str:
        """Open a ticket and return its id. A key seen before gets its first ticket's id."""
        self.calls += 1
        ticket = self._by_key.get(key)
        if ticket is None:
            ticket = f"T-{len(self.tickets) + 1}"
            self.tickets[ticket] = text
            if key is not None:
                self._by_key[key] = ticket
        if self.calls in self._crashes:
            raise Crash
        if self.calls in self._timeouts:
            raise TimeoutError("The ticket service did not reply.")
        return ticket
