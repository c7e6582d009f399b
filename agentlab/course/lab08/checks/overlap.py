"""Lab 08, exercises 1 and 2: calls that overlap, and a limit on how many."""

import heapq
from collections.abc import Sequence
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError
from agentlab.course.shared.async_running import (
    SLACK,
    expect_awaited,
    expect_seconds,
    outcome_of,
    run,
    take,
)

reply = Exercise("prepare_reply")


def run_reply(answer: Any, case: Case) -> tuple[list[str], dict[str, int]]:
    """Require the right reply. Return the calls made, and the seconds that each takes."""
    quick, slow = sorted(case.rng.sample(range(1, 9), 2))
    first, second = (quick, slow) if case.number % 2 else (slow, quick)
    seconds = {"summarise": first, "find_order": second, "draft": case.rng.randint(1, 4)}
    ticket = f"ticket {case.rng.randrange(100, 1000)}"
    case.given(f"{ticket!r}; " + ", ".join(f"{name} takes {s} s" for name, s in seconds.items()))
    calls: list[str] = []

    async def step(name: str, *given: object) -> str:
        expect_awaited(case, *given)
        calls.append(name)
        await take(case, name, seconds[name])
        return f"{name}({', '.join(map(str, given))})"

    result = run(
        case,
        answer,
        ticket,
        lambda ticket: step("summarise", ticket),
        lambda ticket: step("find_order", ticket),
        lambda summary, order: step("draft", summary, order),
    )
    expected = f"draft(summarise({ticket}), find_order({ticket}))"
    case.expect(result, expected, "Each stand-in returns its own name and what it was given.")
    return calls, seconds


@reply.criterion
def drafts_from_both(answer: Any, case: Case) -> None:
    """Returns the draft made from the summary and the order, with one call of each."""
    calls, seconds = run_reply(answer, case)
    case.expect(sorted(calls), sorted(seconds), "These are the calls that it made.")


@reply.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Waits for the summary and the order at the same time."""
    _, seconds = run_reply(answer, case)
    best = max(seconds["summarise"], seconds["find_order"]) + seconds["draft"]
    message = "It should take as long as the slower of the first two calls, plus the draft."
    expect_seconds(case, case.clock.now(), best, message)


fan = Exercise("fan_out")


class Jobs:
    """Items that take the given seconds each. Those at the `failing` positions then raise."""

    def __init__(
        self, case: Case, seconds: Sequence[int], limit: int, failing: Sequence[int] = ()
    ) -> None:
        self.case, self.limit = case, limit
        self.items = [f"ticket {n}" for n in case.rng.sample(range(100, 1000), len(seconds))]
        self.seconds = dict(zip(self.items, seconds, strict=True))
        self.errors = {self.items[n]: ModelError(f"{self.items[n]} failed") for n in failing}
        self.started: list[str] = []
        self.in_flight = self.peak = 0
        failures = f"; those at positions {sorted(failing)} raise" if failing else ""
        case.given(f"limit={limit}; items that take {list(seconds)} seconds{failures}")

    async def work(self, item: str) -> str:
        self.case.require(
            isinstance(item, str) and item in self.seconds, f"`work` takes one item, not {item!r}."
        )
        self.started.append(item)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await take(self.case, item, self.seconds[item])
        finally:
            self.in_flight -= 1
        if item in self.errors:
            raise self.errors[item]
        return f"summary of {item}"

    def give_to(self, answer: Any) -> None:
        """Require every item's result, in order, from one call each."""
        results = outcome_of(self.case, answer, self.work, list(self.items), self.limit)
        if isinstance(results, Exception):
            self.case.fail(f"One item's {results!r} came out of fan_out, and the rest were lost.")
        expected = [self.errors.get(item, f"summary of {item}") for item in self.items]
        self.case.expect(results, expected, "There should be one result an item, in their order.")
        self.case.expect(sorted(self.started), sorted(self.items), "Each item needs one call.")


@fan.criterion
def keeps_order(answer: Any, case: Case) -> None:
    """Returns a result for each item, in the items' order, even if there are none."""
    seconds = sorted(case.rng.sample(range(1, 10), [5, 0, 2][case.number]), reverse=True)
    Jobs(case, seconds, limit=3).give_to(answer)


@fan.criterion
def keeps_the_limit(answer: Any, case: Case) -> None:
    """Has `limit` calls in flight at once, and never more."""
    jobs = Jobs(case, case.rng.choices(range(1, 5), k=8), [3, 1, 5][case.number])
    jobs.give_to(answer)
    case.expect(jobs.peak, jobs.limit, "This is the most calls that were in flight at once.")


@fan.criterion
def fills_free_slots(answer: Any, case: Case) -> None:
    """Starts the next item as soon as any call ends."""
    limit = case.number + 2
    seconds = [case.rng.randint(8, 12), *case.rng.choices([1, 2], k=2 * limit)]
    jobs = Jobs(case, seconds, limit)
    jobs.give_to(answer)
    free_at = [0] * limit
    for item in jobs.started:
        heapq.heapreplace(free_at, free_at[0] + jobs.seconds[item])
    if case.clock.now() > max(free_at) + SLACK:
        message = "A slot stood empty while items waited. Does a whole batch wait for its slowest?"
        case.fail(message, f"{max(free_at)} s", f"{case.clock.now():g} s")


@fan.criterion
def survives_failures(answer: Any, case: Case) -> None:
    """Puts a failed item's exception in its place, and finishes the others."""
    failing = case.rng.sample(range(5), case.number + 1)
    Jobs(case, case.rng.choices(range(1, 5), k=6), 2, failing).give_to(answer)
