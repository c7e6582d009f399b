"""Lab 08, exercise 3: retries that let a provider recover."""

import asyncio
import statistics
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.core import ModelError
from agentlab.course.shared.async_running import SLACK, awaited, outcome_of, take

CALL_SECONDS = 0.125
STORM = 25  # this call always succeeds, which ends even a loop that catches every exception
CROWD = 32  # so that a right answer fails by chance less than once in a hundred million

backoff = Exercise("with_backoff", max_calls=(CROWD + 1) * STORM)


def server_errors(count: int, status: int = 503) -> list[Exception]:
    return [ModelError(f"HTTP {status} on call {n + 1}", status) for n in range(count)]


class FlakyCall:
    """A call that raises each of the errors in turn, and then succeeds."""

    def __init__(self, case: Case, errors: list[Exception]) -> None:
        self.case, self.errors = case, errors
        self.reply: str | None = f"summary {case.rng.randrange(100, 1000)}"
        self.starts: list[float] = []

    async def __call__(self) -> str | None:
        self.starts.append(self.case.clock.now())
        number = len(self.starts)
        await take(self.case, f"call {number}", CALL_SECONDS)
        if number > len(self.errors):
            return self.reply
        raise self.errors[number - 1]

    def wait_after(self, failure: int) -> float:
        return self.starts[failure + 1] - self.starts[failure] - CALL_SECONDS

    def expect_calls(self, answer: Any, calls: int, **options: float) -> None:
        """Require that many calls, and then the last call's own result or error at once."""
        case = self.case
        outcome = outcome_of(case, answer, self, **options)
        if len(self.starts) >= STORM:
            seconds = self.starts[-1] - self.starts[0]
            message = "Retry storm: it kept calling until the check made a call succeed."
            case.fail(message, f"{calls} in all", f"{len(self.starts)} calls in {seconds:.0f} s")
        case.expect(len(self.starts), calls, "It made the wrong number of calls.")
        if calls > len(self.errors):
            case.expect(outcome, self.reply, "It should return what the call returned.")
        elif outcome is not (last := self.errors[calls - 1]):
            actual = f"{'raises' if isinstance(outcome, Exception) else 'returns'} {show(outcome)}"
            case.fail("It should raise the last call's own error.", f"raises {last!r}", actual)
        case.require(self.starts[0] < SLACK, "It waited before the first call. Only a retry waits.")
        idle = case.clock.now() - self.starts[-1] - CALL_SECONDS
        case.require(idle < SLACK, f"It waited {idle:.2f} s after the last call. Finish at once.")


def waits_of_a_crowd(
    answer: Any, case: Case, errors: list[Exception], **options: float
) -> list[list[float]]:
    """For each error in turn, how long each of many callers waited after it."""
    # One caller goes first, because a mistake is easier to explain with one caller.
    FlakyCall(case, errors).expect_calls(answer, len(errors) + 1, **options)
    crowd = [FlakyCall(case, errors) for _ in range(CROWD)]

    async def all_at_once() -> None:
        await asyncio.gather(*(awaited(case, answer, call, **options) for call in crowd))

    case.clock.run(all_at_once())
    case.trace.clear()  # the last few of so many calls would explain nothing
    case.given(f"{CROWD} callers at once; {case.description}")
    case.require(all(len(call.starts) > len(errors) for call in crowd), "Some callers gave up.")
    return [[call.wait_after(failure) for call in crowd] for failure in range(len(errors))]


def span(waits: list[float]) -> str:
    return f"waits from {min(waits):.2f} to {max(waits):.2f} s"


def expect_spread(case: Case, waits: list[float], low: float, ceiling: float) -> None:
    expected = f"waits spread from {low:g} to {low + ceiling:g} s"
    if max(waits) - min(waits) < ceiling / 5:
        message = "Callers that fail together also retry together. Make each one's wait random."
        case.fail(message, expected, span(waits))
    rounded = [round(wait, 6) for wait in waits]
    if (equal := rounded.count(usual := statistics.mode(rounded))) > CROWD * 0.6:
        message = "Most callers retry at the same moment. Apply `cap` before you draw the wait."
        case.fail(message, expected, f"{equal} callers wait exactly {usual:g} s")


@backoff.criterion(failures=[2, 0, 4, 1, 1, 1], status=[429, 500, 500, 408, 502, 529])
def retries(answer: Any, case: Case, failures: int, status: int) -> None:
    """Retries a transient error, and returns the first success."""
    call = FlakyCall(case, server_errors(failures, status))
    call.reply = case.pick(call.reply, call.reply, "", None)
    case.given(f"the call fails {failures} time(s) with HTTP {status}, then returns {call.reply!r}")
    call.expect_calls(answer, failures + 1)


@backoff.criterion
def no_retry_storm(answer: Any, case: Case) -> None:
    """Makes at most `attempts` calls, and then raises the last error at once."""
    attempts = case.pick(case.rng.randint(2, 4), 1, case.rng.randint(6, 8))
    case.given(f"attempts={attempts}; the provider is down, and every call gets HTTP 503")
    FlakyCall(case, server_errors(STORM - 1)).expect_calls(answer, attempts, attempts=attempts)


@backoff.criterion(earlier=[0, 0, 0, 0, 2])
def knows_the_hopeless(answer: Any, case: Case, earlier: int) -> None:
    """Raises any other error at once."""
    error = case.pick(
        ModelError("HTTP 401: wrong key", 401),
        ModelError("HTTP 429: no credit left", 429, "insufficient_quota", retry_after=5),
        ConnectionError("no network"),
        TimeoutError("too slow"),
    )
    before = f"after {earlier} transient errors, " * bool(earlier)
    case.given(f"{before}every call raises {error!r}, which is not a transient ModelError")
    errors = server_errors(earlier) + [error] * (STORM - 1 - earlier)
    FlakyCall(case, errors).expect_calls(answer, earlier + 1)


@backoff.criterion(base=[1, 0.25, 4, 8], cap=[5, 0.75, 120, 2])
def doubles_up_to_cap(answer: Any, case: Case, base: float, cap: float) -> None:
    """Waits up to `base`, then up to twice as long each time, and never beyond `cap`."""
    case.given(f"base={base}, cap={cap}; the call fails 4 times")
    for n, waits in enumerate(waits_of_a_crowd(answer, case, server_errors(4), base=base, cap=cap)):
        ceiling = min(cap, base * 2**n)
        if not ceiling / 2 < max(waits) <= ceiling + SLACK:
            message = f"After failure {n + 1}, the waits have the wrong ceiling."
            case.fail(message, f"waits up to {ceiling:g} s", span(waits))


@backoff.criterion(cap=[1, 2, 3])
def jitters(answer: Any, case: Case, cap: float) -> None:
    """Spreads out callers that failed together, even when the ceiling has reached `cap`."""
    case.given(f"base={cap}, cap={cap}; the call fails 4 times")
    for waits in waits_of_a_crowd(answer, case, server_errors(4), base=cap, cap=cap):
        expect_spread(case, waits, 0, cap)


@backoff.criterion(scale=[1, 2, 20], status=[429, 503, 429])
def honours_retry_after(answer: Any, case: Case, scale: int, status: int) -> None:
    """Waits for `retry_after`, even beyond `cap`, and adds the random wait to it."""
    asked = [case.rng.randint(3, 9) * scale, None, 2.5]
    case.given(f"base=1, cap=30; three calls fail with HTTP {status}, and retry_after is {asked}")
    errors: list[Exception] = [ModelError("Try later.", status, retry_after=s) for s in asked]
    for n, waits in enumerate(waits_of_a_crowd(answer, case, errors, base=1, cap=30)):
        low, ceiling = asked[n] or 0, 2**n
        if min(waits) < low - SLACK or not ceiling / 2 < max(waits) - low <= ceiling + SLACK:
            message = f"After failure {n + 1}, wait for its `retry_after` plus the random time."
            case.fail(message, f"waits from {low} to {low + ceiling} s", span(waits))
        expect_spread(case, waits, low, ceiling)
