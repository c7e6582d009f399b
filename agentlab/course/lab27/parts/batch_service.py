"""A simulated batch API: half the price, with results up to a day later."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from agentlab.core import Clock, Price
from agentlab.course.lab27.parts.print_shop import LARGE, to_messages
from agentlab.mock import Mock, Profile

HOUR = 3600
DISCOUNT = 0.5


@dataclass(frozen=True)
class QuoteJob:
    id: str
    order: str
    can_wait: float  # seconds


class BatchService:
    """It always takes its whole window. The jobs named in `loses` get no result."""

    def __init__(
        self,
        quote: Callable[[str], str],
        clock: Clock,
        window: float = 24 * HOUR,
        max_size: int = 50,
        loses: tuple[str, ...] = (),
    ) -> None:
        self.window, self.max_size = window, max_size
        self._quote, self._clock, self._loses = quote, clock, loses
        self.submitted: dict[str, tuple[float, dict[str, str]]] = {}  # ticket: when, and what

    def submit(self, orders: Mapping[str, str]) -> str:
        """Submit {job id: order}, and get a ticket immediately."""
        if not isinstance(orders, Mapping) or not all(isinstance(o, str) for o in orders.values()):
            raise TypeError("submit() takes a dict from each job's id to the text of its order")
        if not 1 <= len(orders) <= self.max_size:
            raise ValueError(f"a batch holds 1 to {self.max_size} orders, not {len(orders)}")
        ticket = f"batch-{len(self.submitted) + 1}"
        self.submitted[ticket] = self._clock.now(), dict(orders)
        return ticket

    def collect(self, ticket: str) -> list[tuple[str, str]]:
        """Wait for a batch, and return its (job id, quote) pairs in no particular order."""
        when, orders = self.submitted[ticket]
        self._clock.sleep_until(when + self.window)
        done = [(id_, self._quote(text)) for id_, text in orders.items() if id_ not in self._loses]
        return random.Random(ticket).sample(done, len(done))


def batch_service(mock: Mock, max_size: int = 50) -> BatchService:
    """The large model at the batch price, on `mock`'s meter and clock."""
    provider = Mock({"mock-large-quoter": mock.model("mock-large-quoter").role})
    price = Price(LARGE.input * DISCOUNT, LARGE.output * DISCOUNT)
    model = provider.model("mock-large-quoter", profile=Profile(price=price))
    model.meter = mock.meter
    return BatchService(
        lambda order: model.chat(to_messages(order)).text, mock.clock, max_size=max_size
    )
