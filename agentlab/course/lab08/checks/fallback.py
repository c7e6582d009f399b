"""Lab 08, exercise 4: a timeout, and a fallback to a second model."""

import asyncio
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.core import Model, ModelError, Reply, Request, Usage, assistant
from agentlab.course.shared.async_running import SLACK, expect_seconds, outcome_of, take

HANGS = 600
PROMPT = "Summarise: The kettle arrived broken."

fallback = Exercise("ask_in_time")


class SlowModel(Model):
    """A model that takes a set time, then answers or raises. It records when its call ended."""

    def __init__(self, case: Case, name: str, seconds: float) -> None:
        super().__init__(f"{name}-{case.rng.randrange(10, 100)}")
        self.case, self.seconds = case, seconds
        self.calls, self.ended = 0, 0.0
        self.outcome: str | Exception = f"summary by {self.name}"

    def __str__(self) -> str:
        verb = "raises" if isinstance(self.outcome, Exception) else "replies"
        return f"{self.name} {verb} {self.outcome!r} after {self.seconds:g} s"

    def generate(self, request: Request) -> Reply:
        self.case.fail("`ask` blocks the event loop, so a timeout cannot stop it. Await `aask`.")

    async def agenerate(self, request: Request) -> Reply:
        self.calls += 1
        self.case.expect(request.messages[-1].content, PROMPT, f"Send the prompt to {self.name}.")
        try:
            await take(self.case, self.name, self.seconds)
        finally:
            self.ended = asyncio.get_running_loop().time()
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return Reply(assistant(self.outcome), Usage())


class TwoModels:
    """A primary and a backup, whose times are given as multiples of the time limit."""

    def __init__(self, case: Case, primary: float, backup: float) -> None:
        self.case, self.limit = case, case.pick(2, case.rng.randint(3, 9), 0.5)
        self.primary = SlowModel(case, "primary", primary * self.limit)
        self.backup = SlowModel(case, "backup", backup * self.limit)

    def run(self, answer: Any, remark: str = "") -> Any:
        self.case.given(f"seconds={self.limit}; {self.primary}; {self.backup}{remark}")
        return outcome_of(self.case, answer, PROMPT, self.primary, self.backup, self.limit)

    def expect_outcome_of(self, model: SlowModel, answer: Any) -> None:
        """Require this model's reply or error, and no call that was not needed."""
        if isinstance(model.outcome, Exception):
            self.case.expect(self.run(answer), model.outcome, "It should raise the model's error.")
        else:
            message = "It should return (the model's name, its reply)."
            self.case.expect(self.run(answer), (model.name, model.outcome), message)
        self.expect_calls(backup=int(model is self.backup))

    def expect_calls(self, backup: int) -> None:
        calls = {"primary": self.primary.calls, "backup": self.backup.calls}
        self.case.expect(calls, {"primary": 1, "backup": backup}, "The number of calls is wrong.")


@fallback.criterion
def prefers_the_primary(answer: Any, case: Case) -> None:
    """Returns the primary's reply when it is in time, and does not call the backup."""
    models = TwoModels(case, primary=0.9, backup=0.25)
    models.primary.outcome = case.pick(models.primary.outcome, "")
    models.expect_outcome_of(models.primary, answer)


@fallback.criterion(delay=[HANGS, 1.1, 3])
def falls_back(answer: Any, case: Case, delay: float) -> None:
    """Asks the backup as soon as the time limit is reached."""
    models = TwoModels(case, primary=delay, backup=0.75)
    models.expect_outcome_of(models.backup, answer)
    message = "It should take the time limit, plus the backup's own time."
    expect_seconds(case, case.clock.now(), models.limit + models.backup.seconds, message)


@fallback.criterion
def cancels_the_late_call(answer: Any, case: Case) -> None:
    """Cancels the primary's call when it is late."""
    models = TwoModels(case, primary=HANGS, backup=0.5)
    models.run(answer)
    models.expect_calls(backup=1)
    message = "The primary's call was still running after the time limit. Cancel it."
    case.require(models.primary.ended < models.limit + SLACK, message)


@fallback.criterion
def limits_the_backup(answer: Any, case: Case) -> None:
    """Raises TimeoutError if the backup is late too."""
    models = TwoModels(case, primary=HANGS, backup=HANGS)
    if not isinstance(outcome := models.run(answer), TimeoutError):
        case.fail("Neither model answered in time.", "raises TimeoutError", show(outcome))
    expect_seconds(case, case.clock.now(), 2 * models.limit, "Each model should get `seconds`.")


@fallback.criterion(
    source=["primary"] * 5 + ["backup", "caller"], status=[401, 429, 400, 503, None, 503, None]
)
def lets_errors_through(answer: Any, case: Case, source: str, status: int | None) -> None:
    """Lets any other error reach the caller, and does not ask the backup because of it."""
    models = TwoModels(case, primary=0.25 if source == "primary" else HANGS, backup=0.25)
    if source == "caller":
        remark = "; the caller cancels ask_in_time early, which raises CancelledError inside it"
        models.run(lambda *given: asyncio.wait_for(answer(*given), models.limit / 2), remark)
        message = "It asked the backup after the caller had cancelled. Do not catch CancelledError."
        case.require(models.backup.calls == 0, message)
        models.expect_calls(backup=0)
        return
    model = models.primary if source == "primary" else models.backup
    model.outcome = ModelError(f"HTTP {status}", status) if status else ConnectionError("offline")
    models.expect_outcome_of(model, answer)
