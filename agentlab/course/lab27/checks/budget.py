"""The check of the budget guard."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Price, Request, user
from agentlab.course.lab27.parts.print_shop import OverBudget
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Profile

budget_guard = Exercise("budget_guard")


def _says_as_much_as_asked(request: Request) -> str:
    return "word" * int(request.messages[-1].content.split()[0])


class GuardOnTrial:
    """Amounts are given in units. Each is exact in binary, so no limit hangs on rounding."""

    def __init__(self, answer: Any, case: Case, per_request: int, budget: int) -> None:
        self.case, self.unit = case, case.rng.choice([0.25, 0.5, 2.0])
        price = Price(input=self.unit * 1e6, output=2 * self.unit * 1e6)
        roles = {"model": _says_as_much_as_asked}
        self.mock = mock_in(case, roles)
        model = self.mock.model("model", profile=Profile(price=price))
        self.alerts: list[object] = []
        limits = per_request * self.unit, budget * self.unit
        self.story = ["per_request={}, budget={}".format(*limits)]
        case.given(self.story[0])
        self.guard = case.call(answer, model, price, *limits, self.alerts.append)
        case.require(hasattr(self.guard, "chat"), "The guard has no method `chat`.")

    def send(self, prompt: int, allowed: int, used: int, refusal: str = "") -> None:
        """Send `prompt` tokens with `max_tokens=allowed`, to a model that wants to write `used`."""
        worst, real = (self.unit * (prompt + 2 * n) for n in (allowed, min(allowed, used)))
        self.story.append(
            f"chat({prompt} tokens, max_tokens={allowed})  # worst case {worst}, real cost {real}"
        )
        self.case.given("\n".join(self.story))
        before, messages = len(self.mock.calls), [user(f"{used} ".ljust(4 * prompt, "."))]
        try:
            reply = self.case.call(self.guard.chat, messages, allowed)
        except OverBudget:
            self.case.require(bool(refusal), "It refused the last request, which is within limits.")
            made = len(self.mock.calls) - before
            self.case.expect(
                made, 0, "It called the model before it refused, so the money is gone."
            )
            return
        if refusal:
            self.case.fail(refusal, "raises OverBudget", "no exception")
        calls = self.mock.calls[before:]
        self.case.expect(len(calls), 1, "The number of model calls for the last request is off.")
        self.case.expect(calls[0].request.max_tokens, allowed, "Pass `max_tokens` to the model.")
        self.case.expect(calls[0].request.messages, messages, "Send the messages as they are.")
        self.case.require(reply is calls[0].reply, "Return the model's `Reply` itself.")

    def expect_spent(self, units: int) -> None:
        spent = getattr(self.guard, "spent", None)
        self.case.expect(spent, units * self.unit, "`spent` should be the sum of the real costs.")

    def expect_alerts(self, *units: int) -> None:
        message = (
            "What `alert` has been given. Call it once, when `spent` reaches 80% of the budget."
        )
        self.case.expect(self.alerts, [n * self.unit for n in units], message)


@budget_guard.criterion
def counts_real_cost(answer: Any, case: Case) -> None:
    """Passes on a request with its `max_tokens`, and adds up what calls really cost."""
    trial, used = GuardOnTrial(answer, case, 100, 1000), case.rng.randint(1, 9)
    trial.expect_spent(0)
    trial.send(10, 20, used)
    trial.send(6, 5, 50)
    trial.expect_spent(10 + 2 * used + 16)


@budget_guard.criterion
def limits_each_request(answer: Any, case: Case) -> None:
    """Refuses a request that could cost too much, without calling the model, and carries on."""
    trial = GuardOnTrial(answer, case, 40, 1000)
    prompt, allowed = [(45, 1), (3, 30), (21, 10)][case.number]
    trial.send(prompt, allowed, 1, "The last request's worst case is above `per_request`.")
    trial.send(20, 10, 1)
    trial.expect_spent(22)


@budget_guard.criterion
def never_overspends(answer: Any, case: Case) -> None:
    """Refuses a request that could break the budget, and allows one that just fits."""
    trial = GuardOnTrial(answer, case, 40, 30 * (case.number + 1) + 20)
    for _ in range(case.number + 1):
        trial.send(10, 15, 10)
    trial.send(5, 8, 1, "`spent` plus the last request's worst case is above `budget`.")
    trial.send(4, 8, 8)


@budget_guard.criterion
def alerts_once(answer: Any, case: Case) -> None:
    """Alerts when 80% of the budget is spent, and never again."""
    trial = GuardOnTrial(answer, case, 100, 100)
    trial.send(55, 20, 10)
    trial.expect_alerts()
    trial.send(3 + 4 * case.number, 1, 1)
    trial.expect_alerts(80 + 4 * case.number)
    trial.send(2, 1, 1)
    trial.expect_alerts(80 + 4 * case.number)
