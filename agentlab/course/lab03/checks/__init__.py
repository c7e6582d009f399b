"""Lab 03's checks."""

from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ModelError, Request, ToolCall, ToolError, ToolSpec
from agentlab.course.lab03.checks.tools import executor, registry
from agentlab.course.lab03.parts.library import GaveUp, Library, Result
from agentlab.course.lab03.roles import ROLES
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Answer, Fault, Role, play
from agentlab.mock.faults import broken_json, invents_tool, repeats_itself, wrong_arguments

limits = Exercise("with_limits")


def expect_let_through(
    answer: Any, case: Case, caps: dict[str, int], names: list[str], failing: bool = False
) -> None:
    """Make the calls in order, and compare those that ran with those that the caps allow."""
    ran: dict[str, Result] = {}

    def run(call: ToolCall) -> Result:
        ran[call.id] = Result(error=OSError("down")) if failing else Result(f"done {call.id}")
        return ran[call.id]

    case.given(f"caps={caps}; calls of {', '.join(names)}" + ("; every run fails" * failing))
    allowed = dict(caps)
    guarded = case.call(answer, run, caps)
    case.require(callable(guarded), "Return a function, without calling it.")
    for number, name in enumerate(names, 1):
        result = guarded(call := ToolCall(str(number), name, f'{{"id": {number}}}'))
        case.expect_type(result, Result, f"The result of call {number}")
        should_run = names[:number].count(name) <= allowed.get(name, 0)
        verb = "run" if should_run else "be refused without running"
        case.require((call.id in ran) == should_run, f"Call {number}, of {name}, should {verb}.")
        if should_run:
            case.expect(result, ran[call.id], "Return the result of `run` as it is.")
        else:
            case.expect_type(result.error, ToolError, "The `error` of a refusal")
            case.require(name in result.text, f"The refusal should name {name}: {result.text!r}")


def some_tools(case: Case) -> list[str]:
    return case.rng.sample(["find_book", "renew_loan", "waive_fine", "send_email", "order_book"], 3)


@limits.criterion
def allows_listed_tools(answer: Any, case: Case) -> None:
    """Runs the tools on the list, and no others."""
    first, second, other = some_tools(case)
    expect_let_through(answer, case, {first: 5, second: 5}, [first, other, second, other, first])


@limits.criterion
def caps_each_tool(answer: Any, case: Case) -> None:
    """Runs each tool as often as its own cap allows, and no more."""
    (first, second, _), cap = some_tools(case), [1, 0, case.rng.randint(3, 5)][case.number]
    expect_let_through(answer, case, {first: cap, second: 2}, [first] * (cap + 2) + [second] * 3)


@limits.criterion
def counts_failures(answer: Any, case: Case) -> None:
    """Counts a call that ran and failed."""
    name = some_tools(case)[0]
    expect_let_through(answer, case, {name: 2}, [name] * 3, failing=True)


@limits.criterion
def starts_afresh(answer: Any, case: Case) -> None:
    """Gives each guard counts of its own, and leaves `caps` as it was."""
    name = some_tools(case)[0]
    caps = {name: 2}
    for _ in range(2):
        expect_let_through(answer, case, caps, [name] * 3)
        case.expect(caps, {name: 2}, "`caps` was changed, so the next guard would start with less.")


healing = Exercise("serve", max_calls=60)


class Desk:
    """A reader's request to renew a loan, the librarian, and a `run` that keeps its results."""

    def __init__(self, case: Case, note: str, *faults: Fault) -> None:
        from agentlab.course.lab03.parts.library_tools import desk_tools

        loan, weeks = case.rng.randint(100, 999), case.rng.randint(2, 4)
        self.request = f"Please renew loan {loan} for {weeks} weeks."
        self.done = f"Loan {loan} has {weeks} weeks left."
        self.case, self.mock, self.tools = (
            case,
            mock_in(case, ROLES, case.rng.randrange(10**6)),
            desk_tools(Library({loan: 0})),
        )
        self.model = self.mock.model("mock-librarian", *faults)
        self.results: list[Result] = []
        self.planned: list[Result] = []  # what `run` returns in turn, before any real result
        case.given(f"{self.request!r} {note}".strip())

    def run(self, call: ToolCall) -> Result:
        self.case.fuse.count()
        try:
            result = self.planned.pop(0) if self.planned else self._really_run(call)
        except (KeyError, ValueError) as error:
            cause = "There is no tool" if isinstance(error, KeyError) else "Bad arguments:"
            result = Result(error=ToolError(f"{cause} {error}"))
        self.results.append(result)
        return result

    def _really_run(self, call: ToolCall) -> Result:
        return Result(self.tools.run(call.name, call.arguments))

    def serve(self, answer: Any, **options: int) -> Any:
        specs: list[ToolSpec] = self.tools.specs()
        try:
            return self.case.call(answer, self.model, specs, self.request, self.run, **options)
        except ModelError as error:
            self.case.fail(f"The model refused your messages. {error}")

    def expect_served(self, answer: Any, runs: int, advice: str) -> None:
        try:
            said = self.serve(answer)
        except GaveUp as error:
            self.case.fail(f"It gave up ({error}), though this could be finished. {advice}")
        self.case.expect_type(said, str)
        self.case.expect(said, f"renew_loan says: {self.done}", f"The answer is off. {advice}")
        self.case.expect(len(self.results), runs, "The number of calls to `run` is off.")

    def expect_gave_up(self, answer: Any, calls: int, **options: int) -> Exception:
        error = self.case.expect_raises(GaveUp, self.serve, answer, **options)
        self.case.expect(len(self.mock.calls), calls, "The number of model calls is off.")
        return error

    def expect_cause(self, error: Exception) -> None:
        cause = str(self.results[-1].error)
        if cause not in str(error):
            self.case.fail("GaveUp should say why.", f"a message with {cause!r}", repr(str(error)))


def calls_twice(role: Role) -> Role:
    def faulty(request: Request) -> Answer:
        answer = play(role, request)
        again = tuple(replace(call, id=f"{call.id}b") for call in answer.tool_calls)
        return replace(answer, tool_calls=answer.tool_calls + again)

    return faulty


@healing.criterion
def serves_a_request(answer: Any, case: Case) -> None:
    """Runs every call through `run`, and returns the model's answer."""
    advice = "Offer `tools=specs`, and send back `result.text` for every call."
    Desk(case, "").expect_served(answer, 1, advice)
    desk = Desk(case, "The first reply holds two calls.", calls_twice)
    desk.planned = [Result(desk.done)]
    desk.expect_served(answer, 2, advice)


@healing.criterion
def feeds_errors_back(answer: Any, case: Case) -> None:
    """Shows the model a `ToolError`, so that it can correct its call."""
    fault = [wrong_arguments, invents_tool, broken_json][case.number]
    desk = Desk(case, f"The first call has the fault {fault.__name__}.", fault(first=1))
    advice = "Send `result.text` back as the result of the call that failed."
    desk.expect_served(answer, 2, advice)
    case.require(str(desk.results[0].error) in desk.mock.calls[1].request.text, advice)


@healing.criterion
def stops_at_three(answer: Any, case: Case) -> None:
    """Gives up after three failures in a row, or `max_attempts`, and says why."""
    options = [{}, {"max_attempts": 1}, {"max_attempts": case.rng.randint(4, 6)}][case.number]
    attempts = options.get("max_attempts", 3)
    note = f"Every call has bad arguments, and max_attempts={attempts}."
    desk = Desk(case, note, wrong_arguments(), repeats_itself())
    desk.expect_cause(desk.expect_gave_up(answer, attempts, **options))


@healing.criterion
def stops_at_a_fatal_error(answer: Any, case: Case) -> None:
    """Gives up at once on any other error, and says why."""
    error = [ConnectionError("it is down"), PermissionError("no key"), KeyError("due")][case.number]
    desk = Desk(case, f"The result's error is {error!r}.")
    desk.planned = [Result(error=error)]
    desk.expect_cause(desk.expect_gave_up(answer, 1))
    desk = Desk(case, f"A reply holds two calls, and the first ends in {error!r}.", calls_twice)
    desk.planned = [Result(error=error)]
    desk.expect_gave_up(answer, 1)
    case.expect(len(desk.results), 1, "Calls to `run`: look at each result before the next call.")


@healing.criterion
def forgives_after_success(answer: Any, case: Case) -> None:
    """Counts from zero again after a call that works."""
    desk = Desk(case, "Its calls go: fail, fail, work, fail, fail, fail.", repeats_itself())
    failure = Result(error=ToolError("Not that one."))
    desk.planned = [failure, failure, Result("Fine."), *[failure] * 20]
    desk.expect_gave_up(answer, 6)


@healing.criterion
def keeps_the_step_cap(answer: Any, case: Case) -> None:
    """Gives up after `max_steps` model calls, even if every tool call works."""
    cap = case.rng.randint(2, 7)
    desk = Desk(case, f"The model repeats its call for ever; max_steps={cap}.", repeats_itself())
    desk.expect_gave_up(answer, cap, max_steps=cap)


LAB = build_lab(__name__, [registry, executor, limits, healing])
