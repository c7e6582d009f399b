"""Lab 08, exercise 4: a time-out, and a second model."""

import asyncio
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.core import Model, ModelError, Reply, Request, Usage, assistant
from agentlab.course.shared.async_running import SLACK, expect_seconds, outcome_of, take

HANGS = 600

fallback = Exercise("ask_in_time")


class Timed(Model):
    """A model that takes a set time, then answers or raises. It notes when each call ended."""

    def __init__(self, case: Case, name: str, seconds: float, error: ModelError | None) -> None:
        super().__init__(f"{name}-{case.rng.randrange(10, 100)}")
        self.case, self.seconds, self.error = case, seconds, error
        self.calls, self.ended = 0, 0.0

    def generate(self, request: Request) -> Reply:
        self.case.fail("`ask` blocks the event loop, so no time-out can fire. Await `aask`.")

    async def agenerate(self, request: Request) -> Reply:
        self.calls += 1
        try:
            await take(self.case, self.name, self.seconds)
        finally:
            self.ended = asyncio.get_running_loop().time()
        if self.error:
            raise self.error
        return Reply(assistant(f"{self.name} on {request.messages[-1].content}"), Usage())


class Trial:
    """One run of the answer. The models' times are given as multiples of the time limit."""

    def __init__(
        self, answer: Any, case: Case, primary: float, backup: float, status: int = 0
    ) -> None:
        self.case, self.limit = case, [2, case.rng.randint(3, 9), 0.5][case.number]
        error = ModelError(f"HTTP {status}", status) if status else None
        self.primary = Timed(case, "primary", primary * self.limit, error)
        self.backup = Timed(case, "backup", backup * self.limit, None)
        self.prompt = f"ticket {case.rng.randrange(100, 1000)}"
        case.given(
            f"seconds={self.limit}; the primary {f'raises HTTP {status}' if error else 'answers'} "
            f"after {self.primary.seconds:g} s; the backup takes {self.backup.seconds:g} s"
        )
        self.outcome = outcome_of(case, answer, self.prompt, self.primary, self.backup, self.limit)

    def expect_reply_from(self, model: Timed) -> None:
        expected = (model.name, f"{model.name} on {self.prompt}")
        self.case.expect(self.outcome, expected, "It should return (the model's name, its reply).")

    def expect_calls(self, backup: int) -> None:
        calls = {"primary": self.primary.calls, "backup": self.backup.calls}
        self.case.expect(calls, {"primary": 1, "backup": backup}, "These are the calls it made.")


@fallback.criterion
def prefers_the_primary(answer: Any, case: Case) -> None:
    """Returns the primary's reply when it is in time, and does not call the backup."""
    trial = Trial(answer, case, primary=0.9, backup=0.25)
    trial.expect_reply_from(trial.primary)
    trial.expect_calls(backup=0)


@fallback.criterion
def falls_back(answer: Any, case: Case) -> None:
    """Turns to the backup the moment that time is up."""
    trial = Trial(answer, case, primary=[HANGS, 1.1, 3][case.number], backup=0.75)
    trial.expect_reply_from(trial.backup)
    trial.expect_calls(backup=1)
    message = "It should take the time limit, plus the backup's own time."
    expect_seconds(case, case.clock.now(), trial.limit + trial.backup.seconds, message)


@fallback.criterion
def cancels_the_late_call(answer: Any, case: Case) -> None:
    """Cancels the call that it has given up on."""
    trial = Trial(answer, case, primary=HANGS, backup=0.5)
    trial.expect_calls(backup=1)
    case.require(
        trial.primary.ended < trial.limit + SLACK,
        "The primary's call was still open after the time limit, holding one of your slots.",
    )


@fallback.criterion
def limits_the_backup(answer: Any, case: Case) -> None:
    """Raises TimeoutError if the backup is late too."""
    trial = Trial(answer, case, primary=HANGS, backup=HANGS)
    if not isinstance(trial.outcome, TimeoutError):
        case.fail("Neither model was in time.", "raises TimeoutError", show(trial.outcome))
    expect_seconds(case, case.clock.now(), 2 * trial.limit, "Each model should get `seconds`.")


@fallback.criterion
def lets_errors_through(answer: Any, case: Case) -> None:
    """Lets a model's error through, and does not hide it behind the backup."""
    trial = Trial(answer, case, primary=0.25, backup=0.25, status=[401, 429, 400][case.number])
    if trial.outcome is not trial.primary.error:
        message = "Only a time-out should lead to the backup."
        case.fail(message, f"raises {trial.primary.error!r}", show(trial.outcome))
    trial.expect_calls(backup=0)
