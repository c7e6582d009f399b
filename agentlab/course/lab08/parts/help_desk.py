"""A help desk's tickets, and a provider with rate limits."""

import asyncio
import itertools
import math
from dataclasses import dataclass
from typing import Literal

from agentlab.core import Model, ModelError
from agentlab.mock import Role
from agentlab.mock.assistant import assistant

ROLES: dict[str, Role] = {"mock-assistant": assistant, "mock-backup-assistant": assistant}

GOODS = ("kettle", "desk lamp", "printer", "bicycle pump", "radio")
TROUBLES = ("arrived broken", "never arrived", "was billed twice", "is the wrong colour")
REFUSAL_SECONDS = 0.1  # even a refusal has to cross the network
WINDOW_SECONDS = 0.25  # a rate is enforced over a short window, so a burst cannot use it all


def tickets(count: int) -> list[str]:
    """Return `count` prompts. Each asks for the summary of one ticket."""
    complaints = zip(range(count), itertools.cycle(GOODS), itertools.cycle(TROUBLES))
    return [
        f"Summarise: The {goods} in order {1001 + number} {trouble}. Please look into the order."
        for number, goods, trouble in complaints
    ]


@dataclass
class LoggedRequest:
    """One request. Its times come from the event loop's clock."""

    started: float
    ended: float = math.inf
    outcome: Literal["answered", "refused", "dropped"] = "dropped"


class Provider:
    """A model with limits on concurrent calls and on requests per second.

    Refused requests count towards the rate, as they do at some real providers.
    """

    def __init__(
        self, model: Model, at_once: float = math.inf, per_second: float = math.inf
    ) -> None:
        self.model, self.name = model, model.name
        self.at_once, self.per_second = at_once, per_second
        self.log: list[LoggedRequest] = []
        self._in_flight = 0

    async def aask(self, prompt: str) -> str:
        now = asyncio.get_running_loop().time
        request = LoggedRequest(now())
        self.log.append(request)
        try:
            if limit := self._exceeded_limit(request.started):
                await asyncio.sleep(REFUSAL_SECONDS)
                request.outcome = "refused"
                message = f"Too many requests (simulated). The limit is {limit}."
                raise ModelError(message, 429, "rate_limit_exceeded", retry_after=1.0)
            reply = await self._serve(prompt)
            request.outcome = "answered"
            return reply
        finally:
            request.ended = now()

    def __str__(self) -> str:
        answered = sum(request.outcome == "answered" for request in self.log)
        seconds = max((request.ended for request in self.log), default=0)
        return f"{answered} answers from {len(self.log):,} requests in {seconds:.1f} s (simulated)"

    def _exceeded_limit(self, now: float) -> str:
        recent = itertools.takewhile(lambda r: r.started > now - WINDOW_SECONDS, reversed(self.log))
        if sum(1 for _ in recent) > self.per_second * WINDOW_SECONDS:
            return f"{self.per_second:g} per second"
        return f"{self.at_once:g} at once" if self._in_flight >= self.at_once else ""

    async def _serve(self, prompt: str) -> str:
        self._in_flight += 1
        try:
            return await self.model.aask(prompt)
        finally:
            self._in_flight -= 1
