"""Lab 08, exercises 1 and 2: calls that overlap, and a limit on how many."""

import asyncio
import heapq
from collections.abc import Mapping, Sequence
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError
from agentlab.course.shared.async_running import (
    awaited,
    expect_awaited,
    expect_seconds,
    outcome_of,
    run,
    take,
)

reply = Exercise("prepare_reply")


def run_reply(answer: Any, case: Case) -> dict[str, int]:
    """Require the right reply, and return the seconds that each call takes."""
    quick, slow = sorted(case.rng.sample(range(1, 9), 2))
    first, second = case.pick((slow, quick), (quick, slow))
    seconds = {"summarise": first, "find_order": second, "draft": case.rng.randint(1, 4)}
    ticket = f"ticket {case.rng.randrange(100, 1000)}"
    case.given(f"{ticket!r}; " + ", ".join(f"{name} takes {s} s" for name, s in seconds.items()))

    async def step(name: str, *given: object) -> str:
        expect_awaited(case, *given)
        await take(case, name, seconds[name])
        return f"{name}({', '.join(map(str, given))})"

    summarise = case.spy("summarise", lambda ticket: step("summarise", ticket))
    find_order = case.spy("find_order", lambda ticket: step("find_order", ticket))
    draft = case.spy("draft", lambda summary, order: step("draft", summary, order))
    case.expect(
        run(case, answer, ticket, summarise, find_order, draft),
        f"draft(summarise({ticket}), find_order({ticket}))",
        "The reply is wrong. In this check, each function returns its own name and arguments.",
    )
    return seconds


@reply.criterion
def drafts_from_both(answer: Any, case: Case) -> None:
    """Returns the draft made from the summary and the order, with one call of each."""
    names = sorted(run_reply(answer, case))
    case.expect(sorted(call.name for call in case.calls), names, "Call each function once.")


@reply.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Waits for the summary and the order at the same time."""
    seconds = run_reply(answer, case)
    best = max(seconds["summarise"], seconds["find_order"]) + seconds["draft"]
    message = "It should take as long as the slower of the first two calls, plus the draft."
    expect_seconds(case, case.clock.now(), best, message)


fan = Exercise("fan_out")


class Jobs:
    """Items that take the given seconds each. `outcomes` replaces the results at some positions."""

    def __init__(
        self, case: Case, seconds: Sequence[int], limit: int, outcomes: Mapping[int, object] = {}
    ) -> None:
        self.case, self.limit = case, limit
        self.items = [f"ticket {n}" for n in case.rng.sample(range(100, 1000), len(seconds))]
        self.seconds = dict(zip(self.items, seconds, strict=True))
        self.outcomes = {
            item: outcomes.get(n, f"summary of {item}") for n, item in enumerate(self.items)
        }
        self.started: list[str] = []
        self.in_flight = self.peak = 0
        special = "".join(f"; item {n} ends with {outcomes[n]!r}" for n in sorted(outcomes))
        case.given(f"limit={limit}; items that take {list(seconds)} seconds{special}")

    async def work(self, item: str) -> object:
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
        if isinstance(outcome := self.outcomes[item], Exception):
            raise outcome
        return outcome

    def expect_results(self, answer: Any) -> None:
        """Require every item's result, in order, from one call each."""
        case = self.case
        results = outcome_of(case, answer, case.spy("work", self.work), [*self.items], self.limit)
        if isinstance(results, Exception):
            case.fail(f"fan_out raised one item's {results!r}, so the other results were lost.")
        expected = [self.outcomes[item] for item in self.items]
        case.expect(results, expected, "Return one result for each item, in the items' order.")
        case.expect(sorted(self.started), sorted(self.items), "Call `work` once for each item.")


@fan.criterion(count=[5, 0, 2, 4], has_repeat=[False, False, False, True])
def keeps_order(answer: Any, case: Case, count: int, has_repeat: bool) -> None:
    """Returns a result for each item, in the items' order, even if there are none."""
    seconds = sorted(case.rng.sample(range(1, 10), count), reverse=True)
    jobs = Jobs(case, seconds, 3, {1: None, 3: ""} if count == 5 else {})
    if has_repeat:
        jobs.items.append(jobs.items[0])
        case.given(f"{case.description}, and then the first item again")
    jobs.expect_results(answer)


@fan.criterion(limit=[3, 1, 5, 12])
def keeps_the_limit(answer: Any, case: Case, limit: int) -> None:
    """Runs `limit` calls at once, and never more."""
    jobs = Jobs(case, case.rng.choices(range(1, 5), k=limit + 5), limit)
    jobs.expect_results(answer)
    case.expect(jobs.peak, limit, "The highest number of calls running at once should be `limit`.")


@fan.criterion(limit=[2, 3, 4])
def fills_free_slots(answer: Any, case: Case, limit: int) -> None:
    """Starts the next item as soon as any call ends."""
    jobs = Jobs(case, [case.rng.randint(8, 12), *case.rng.choices([1, 2], k=2 * limit)], limit)
    jobs.expect_results(answer)
    free_at = [0] * limit
    for item in jobs.started:
        heapq.heapreplace(free_at, free_at[0] + jobs.seconds[item])
    message = "A slot was free while items were waiting. Do you wait for a whole batch to finish?"
    expect_seconds(case, case.clock.now(), max(free_at), message)


@fan.criterion(failures=[1, 2, 3])
def survives_failures(answer: Any, case: Case, failures: int) -> None:
    """Puts a failed item's exception in its place, and finishes the others."""
    errors = [ModelError("refused"), ConnectionError("no network"), TimeoutError("too slow")]
    outcomes = dict(zip(case.rng.sample(range(5), failures), errors, strict=False))
    Jobs(case, case.rng.choices(range(1, 5), k=6), 2, outcomes).expect_results(answer)


@fan.criterion(limit=[1, 3])
def can_be_cancelled(answer: Any, case: Case, limit: int) -> None:
    """Ends at once if its caller cancels it."""
    jobs = Jobs(case, case.rng.choices(range(4, 9), k=limit + 3), limit)
    case.given(f"{case.description}; the caller cancels fan_out after 2 s")

    async def with_a_timeout() -> None:
        await asyncio.wait_for(awaited(case, answer, jobs.work, [*jobs.items], limit), 2)

    outcome_of(case, with_a_timeout)
    message = "It should end when it is cancelled. A bare `except:` also catches CancelledError."
    expect_seconds(case, case.clock.now(), 2, message)
