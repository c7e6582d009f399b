"""The check of the budget guard."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Message, ModelError, Price, Request, system, user
from agentlab.course.lab27.parts.print_shop import OverBudget
from agentlab.mock import Mock, Profile

budget_guard = Exercise("budget_guard")


def _writes_the_tokens_asked_for(request: Request) -> str:
    if not (tokens := int(request.messages[-1].content.split()[0])):
        raise ModelError("The model is down.", status=500)
    return "word" * tokens


class GuardDriver:
    """Sends requests through the learner's guard, and describes each step as it goes.

    Amounts are given in units: an input token costs one, and an output token two. A unit is exact
    in binary, so that no limit depends on rounding.
    """

    def __init__(self, answer: Any, case: Case, per_request: int, budget: int) -> None:
        self.case, self.unit = case, case.pick(0.5, 2.0, 1 / 128)
        price = Price(input=self.unit * 1e6, output=2 * self.unit * 1e6)
        # No trace: the messages are only padding, which would not explain a failure.
        self.mock = Mock({"model": _writes_the_tokens_asked_for}, clock=case.clock, fuse=case.fuse)
        self.model = self.mock.model("model", profile=Profile(price=price))
        self.alert = case.spy("alert")
        limits = per_request * self.unit, budget * self.unit
        case.given("per_request={}, budget={}".format(*limits))
        self.guard = case.call(answer, self.model, price, *limits, self.alert)
        case.require(hasattr(self.guard, "chat"), "The guard has no method `chat`.")

    def describe(self, step: str) -> None:
        self.case.given(f"{self.case.description}\n{step}")

    def request(self, prompt: int, max_tokens: int, writes: int) -> list[Message]:
        """Two messages of `prompt` tokens in all. The model fails if `writes` is 0."""
        worst, real = (self.unit * (prompt + 2 * n) for n in (max_tokens, min(max_tokens, writes)))
        outcome = f"real cost {real}" if writes else "the model raises ModelError"
        self.describe(
            f"chat(2 messages of {prompt} tokens in all, max_tokens={max_tokens})"
            f"  # worst case {worst}, {outcome}"
        )
        return [system("Hi"), user(f"{writes} ".ljust(4 * (prompt - 1), "."))]

    def expect_sent(self, prompt: int, max_tokens: int, writes: int) -> None:
        case, before = self.case, len(self.mock.calls)
        messages = self.request(prompt, max_tokens, writes)
        with case.expect_no(OverBudget, "It refused the last request, which is within the limits."):
            reply = case.call(self.guard.chat, list(messages), max_tokens)
        calls = self.mock.calls[before:]
        case.expect(len(calls), 1, "It should call the model once for the last request.")
        case.expect(calls[0].request.max_tokens, max_tokens, "Pass `max_tokens` to the model.")
        case.expect(calls[0].request.messages, messages, "Send the messages unchanged.")
        case.require(reply is calls[0].reply, "Return the model's `Reply` itself.")

    def expect_refused(self, prompt: int, max_tokens: int, why: str) -> None:
        case, before = self.case, len(self.mock.calls)
        messages = self.request(prompt, max_tokens, 1)
        result = case.attempt(OverBudget, self.guard.chat, messages, max_tokens)
        if not isinstance(result, OverBudget):
            case.fail(why, "raises OverBudget", "no exception")
        case.require(len(self.mock.calls) == before, "It called the model before it refused.")

    def expect_spent(self, units: int) -> None:
        message = "`spent` should be the exact sum of the real costs of this guard's calls."
        self.case.expect(getattr(self.guard, "spent", None), units * self.unit, message)

    def expect_alerts(self, *units: int) -> None:
        calls = [self.alert.call(n * self.unit) for n in units]
        message = "Call `alert(spent)` once, when `spent` first reaches 80% of the budget."
        self.case.expect_calls(*calls, message=message)


@budget_guard.criterion
def counts_real_cost(answer: Any, case: Case) -> None:
    """Passes on a request with its `max_tokens`, and adds up what the calls really cost."""
    guard, writes = GuardDriver(answer, case, 100, 1000), case.rng.randint(1, 9)
    guard.expect_spent(0)
    guard.expect_sent(11, 20, writes)
    guard.describe("Another part of the program calls the same model, without the guard.")
    guard.model.ask("3 tokens")
    guard.expect_sent(6, 5, 50)
    guard.expect_spent(11 + 2 * writes + 16)
    case.attempt(ModelError, guard.guard.chat, guard.request(5, 5, 0), 5)
    guard.expect_spent(11 + 2 * writes + 16)


@budget_guard.criterion(prompt=[45, 3, 21], max_tokens=[1, 30, 10])
def limits_each_request(answer: Any, case: Case, prompt: int, max_tokens: int) -> None:
    """Refuses a request that could cost too much, without calling the model, and still works."""
    guard = GuardDriver(answer, case, 40, 1000)
    guard.expect_refused(prompt, max_tokens, "The request's worst case is above `per_request`.")
    guard.expect_sent(20, 10, 1)
    guard.expect_spent(22)


@budget_guard.criterion(earlier_calls=[1, 2, 3])
def never_overspends(answer: Any, case: Case, earlier_calls: int) -> None:
    """Refuses a request that could exceed the budget, and allows one that fits exactly."""
    guard = GuardDriver(answer, case, 40, 30 * earlier_calls + 20)
    for _ in range(earlier_calls):
        guard.expect_sent(10, 15, 10)
    guard.expect_refused(5, 8, "`spent` plus the last request's worst case is above `budget`.")
    guard.expect_sent(4, 8, 8)


@budget_guard.criterion(spent=[800, 840, 1000])
def alerts_once(answer: Any, case: Case, spent: int) -> None:
    """Alerts when 80% of the budget is spent, and never again."""
    guard = GuardDriver(answer, case, 900, 1000)
    guard.expect_sent(706, 90, 45)
    guard.expect_alerts()
    guard.expect_sent(spent - 798, 1, 1)
    guard.expect_alerts(spent)
    for _ in range(2 if spent < 1000 else 0):
        guard.expect_sent(2, 1, 1)
        guard.expect_alerts(spent)
