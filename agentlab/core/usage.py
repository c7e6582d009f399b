"""What model calls cost in tokens and dollars, and a limit on the number of calls."""

import threading
from dataclasses import dataclass

from agentlab.core.errors import ModelError


def count_tokens(text: str) -> int:
    """Estimate the number of tokens. English text has about one for every four characters."""
    return (len(text) + 3) // 4


@dataclass(frozen=True)
class Usage:
    """The calls, tokens and dollars that some work used. Add two of them with `+`."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    simulated: bool = False  # whether a mock produced any of it

    @property
    def tokens(self) -> int:
        """The input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
            self.simulated or other.simulated,
        )

    def __str__(self) -> str:
        calls = "1 call" if self.calls == 1 else f"{self.calls} calls"
        label = " (simulated)" if self.simulated else ""
        return f"{calls}, {self.tokens:,} tokens, ${self.dollars:.4f}{label}"


@dataclass(frozen=True)
class Price:
    """A model's price in dollars per million tokens, for input and for output."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> Usage:
        """Return the usage of one call with these token counts, including its cost."""
        dollars = (input_tokens * self.input + output_tokens * self.output) / 1e6
        return Usage(1, input_tokens, output_tokens, dollars)


class Meter:
    """A running total of usage, in `total`. Several models and threads can share one."""

    def __init__(self) -> None:
        self.total = Usage()
        self._lock = threading.Lock()

    def add(self, usage: Usage) -> None:
        """Add `usage` to the total."""
        with self._lock:
            self.total += usage


class Fuse:
    """A limit on the number of calls, which stops an endless loop. It never resets."""

    def __init__(self, limit: int) -> None:
        self.limit, self.calls = limit, 0
        self._lock = threading.Lock()

    @property
    def blown(self) -> bool:
        """Whether more than `limit` calls have been attempted."""
        return self.calls > self.limit

    def count(self) -> None:
        """Count one call, and raise ModelError if it is over the limit."""
        with self._lock:
            self.calls += 1
            is_blown = self.blown  # read under the lock, before another thread counts a call
        if is_blown:
            # 400, because clients retry 429 and 500.
            raise ModelError(
                f"Stopped after {self.limit} calls: something is looping. Give the loop a limit.",
                status=400,
                code="fuse_blown",
            )
