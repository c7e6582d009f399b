"""Lab 08, exercise 3: retries that let a provider recover."""

import asyncio
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.core import ModelError
from agentlab.course.shared.async_running import SLACK, awaited, outcome_of, take

CALL_SECONDS = 0.125
STORM = 25  # the call that succeeds in any case, since that ends even a loop that catches all
CROWD = 32  # enough callers that honest dice fail a check under once in a hundred million

backoff = Exercise("with_backoff", max_calls=(CROWD + 1) * STORM)

overloaded = partial(ModelError, "The server is overloaded.", 503)


class Flaky:
    """A call that raises `error()` a number of times, and then answers."""

    def __init__(
        self, case: Case, failures: float, error: Callable[[], Exception] = overloaded
    ) -> None:
        self.case, self.failures, self.error = case, failures, error
        self.reply = f"summary {case.rng.randrange(100, 1000)}"
        self.starts: list[float] = []
        self.raised: Exception | None = None

    async def __call__(self) -> str:
        self.starts.append(self.case.clock.now())
        await take(self.case, f"call {len(self.starts)}", CALL_SECONDS)
        if len(self.starts) > min(self.failures, STORM - 1):
            return self.reply
        self.raised = self.error()
        raise self.raised

    def wait_after(self, failure: int) -> float:
        return self.starts[failure + 1] - self.starts[failure] - CALL_SECONDS

    def give_to(self, answer: Any, calls: int, **options: float) -> None:
        """Require that many calls, and then the last call's own result or error at once."""
        case = self.case
        try:
            outcome = outcome_of(case, answer, self, **options)
        except KeyError as error:
            if error is not self.raised:
                raise
            outcome = error
        if len(self.starts) >= STORM:
            seconds = self.starts[-1] - self.starts[0]
            message = "Retry storm: it kept calling until the check let a call through to end it."
            case.fail(message, f"{calls} in all", f"{len(self.starts)} calls in {seconds:.0f} s")
        case.expect(len(self.starts), calls, "This is the number of calls that it made.")
        if calls > self.failures:
            case.expect(outcome, self.reply, "It should return what the call returned.")
        elif outcome is not self.raised:
            verb = "raises" if isinstance(outcome, Exception) else "returns"
            case.fail(
                "It should raise the last call's own error.",
                f"raises {self.raised!r}",
                f"{verb} {show(outcome)}",
            )
        idle = case.clock.now() - self.starts[-1] - CALL_SECONDS
        case.require(idle < SLACK, f"It waited {idle:.2f} s after the last call, for nothing.")


def waits_of_a_crowd(
    answer: Any, case: Case, failures: int, error: Callable[[], Exception], **options: float
) -> list[list[float]]:
    """For each failure in turn, how long each of many callers waited after it."""
    # One caller goes first, since `give_to` explains the mistakes that a crowd would multiply.
    Flaky(case, failures, error).give_to(answer, failures + 1, **options)
    crowd = [Flaky(case, failures, error) for _ in range(CROWD)]

    async def all_at_once() -> None:
        await asyncio.gather(*(awaited(case, answer, call, **options) for call in crowd))

    case.clock.run(all_at_once())
    case.trace.clear()  # the last few of so many calls would explain nothing
    case.given(f"{CROWD} callers at once; {case.description}")
    case.require(all(len(call.starts) == failures + 1 for call in crowd), "Some callers gave up.")
    return [[call.wait_after(failure) for call in crowd] for failure in range(failures)]


def span(waits: list[float]) -> str:
    return f"waits from {min(waits):.2f} to {max(waits):.2f} s"


def expect_spread(case: Case, waits: list[float], low: float, ceiling: float) -> None:
    if max(waits) - min(waits) < ceiling / 5:
        message = "Callers that fail together come back together. Make each one's wait random."
        case.fail(message, f"waits spread from {low:g} to {low + ceiling:g} s", span(waits))


@backoff.criterion
def retries(answer: Any, case: Case) -> None:
    """Retries a transient error, and returns the first success."""
    failures, status = [(2, 429), (0, 500), (4, 500)][case.number]
    case.given(f"the call fails {failures} times with HTTP {status}, then succeeds")
    Flaky(case, failures, partial(ModelError, "Try later.", status)).give_to(answer, failures + 1)


@backoff.criterion
def no_retry_storm(answer: Any, case: Case) -> None:
    """Starts no retry storm: after `attempts` calls it raises the last error at once."""
    attempts = [case.rng.randint(2, 4), 1, case.rng.randint(6, 8)][case.number]
    case.given(f"attempts={attempts}; the provider is down, and every call gets HTTP 503")
    Flaky(case, math.inf).give_to(answer, attempts, attempts=attempts)


@backoff.criterion
def knows_the_hopeless(answer: Any, case: Case) -> None:
    """Raises any other error at once."""
    errors: dict[str, Callable[[], Exception]] = {
        "HTTP 401, a wrong key": partial(ModelError, "Wrong key.", 401),
        "HTTP 429 for lack of credit": partial(ModelError, "No credit.", 429, "insufficient_quota"),
        "a KeyError, from a bug": partial(KeyError, "ticket"),
    }
    what = list(errors)[case.number]
    case.given(f"every call fails with {what}")
    Flaky(case, math.inf, errors[what]).give_to(answer, 1)


@backoff.criterion
def doubles_up_to_cap(answer: Any, case: Case) -> None:
    """Waits up to `base`, then up to twice as long each time, and never beyond `cap`."""
    base = [1, 0.25, case.rng.randint(3, 5)][case.number]
    cap = base * [5, 3, 30][case.number]
    case.given(f"base={base}, cap={cap}; the call fails 4 times")
    for n, waits in enumerate(waits_of_a_crowd(answer, case, 4, overloaded, base=base, cap=cap)):
        ceiling = min(cap, base * 2**n)
        if not ceiling / 2 < max(waits) <= ceiling + SLACK:
            message = f"After failure {n + 1}, the waits have the wrong ceiling."
            case.fail(message, f"waits up to {ceiling:g} s", span(waits))


@backoff.criterion
def jitters(answer: Any, case: Case) -> None:
    """Spreads out callers that failed together, even once the wait has reached `cap`."""
    cap = case.number + 1
    case.given(f"base={cap}, cap={cap}; the call fails twice")
    for waits in waits_of_a_crowd(answer, case, 2, overloaded, base=cap, cap=cap):
        expect_spread(case, waits, 0, cap)


@backoff.criterion
def honours_retry_after(answer: Any, case: Case) -> None:
    """Waits for `retry_after`, even beyond `cap`, and adds the random wait to it."""
    asked = case.rng.randint(3, 9) * [1, 2, 20][case.number]
    case.given(f"base=1, cap=30; the call fails once, with HTTP 429 and retry_after={asked}")
    error = partial(ModelError, "Too many requests.", 429, retry_after=asked)
    (waits,) = waits_of_a_crowd(answer, case, 1, error, base=1, cap=30)
    if min(waits) < asked - SLACK or max(waits) > asked + 1 + SLACK:
        message = "The wait should be `retry_after` plus the random wait."
        case.fail(message, f"waits from {asked} to {asked + 1} s", span(waits))
    expect_spread(case, waits, asked, 1)
