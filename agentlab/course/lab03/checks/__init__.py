"""Lab 03's checks."""

import itertools
import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import AgentlabError, ModelError, Request, ToolCall, ToolError
from agentlab.course.lab03.checks.tools import executor, registry
from agentlab.course.lab03.parts.library import GaveUp, Library, Result
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.course.shared.tool_protocol import require_paired_calls
from agentlab.mock import Answer, play
from agentlab.mock.scripts import call, script

limits = Exercise("with_limits")


def expect_let_through(
    answer: Any,
    case: Case,
    caps: dict[str, int],
    names: list[str],
    error: Exception | None = None,
    guards: int = 1,
) -> None:
    """Make each call on each guard, and compare those that ran with those that the caps allow."""

    def outcome(call: ToolCall) -> Result:
        return Result(error=error) if error else Result(f"done {call.id}")

    notes = [f"every run fails with {error!r}"] if error else []
    notes += [f"{guards} guards share `caps`, and each gets every call"] if guards > 1 else []
    case.given("; ".join([f"caps={caps}", f"calls of {', '.join(names)}", *notes]))
    allowed, run = dict(caps), case.spy("run", outcome)
    made = [case.call(answer, run, caps) for _ in range(guards)]
    for (number, name), guard in itertools.product(enumerate(names, 1), made):
        case.require(callable(guard), "Return a function, without calling it.")
        run.calls.clear()
        result = guard(sent := ToolCall(str(number), name, f'{{"id": {number % 2}}}'))
        case.expect_type(result, Result, f"The result of call {number}")
        should_run = names[:number].count(name) <= allowed.get(name, 0)
        if run.received != [sent] * should_run:
            case.fail(
                f"Call {number} is this guard's call {names[:number].count(name)} of {name}, "
                f"whose cap is {allowed.get(name, 0)}. Each guard counts each tool separately.",
                "`run` gets this call once" if should_run else "`run` is not called",
                f"`run` got {run.received}" if run.calls else "`run` was not called",
            )
        if should_run:
            case.expect(result, outcome(sent), "Return the result of `run` as it is.")
        else:
            case.expect_type(result.error, ToolError, "The `error` of a refusal")
            case.require(name in result.text, f"The refusal should name {name}: {result.text!r}")
    if guards > 1:
        case.expect(caps, allowed, "It changed `caps`. Keep the counts in a dict of your own.")


def some_tools(case: Case) -> list[str]:
    return case.rng.sample(["find_book", "renew_loan", "waive_fine", "send_email", "order_book"], 3)


@limits.criterion(listed=[2, 1, 0])
def allows_listed_tools(answer: Any, case: Case, listed: int) -> None:
    """Runs the tools on the list, and no others."""
    first, second, other = names = some_tools(case)
    caps = dict.fromkeys(names[:listed], 5)
    expect_let_through(answer, case, caps, [first, other, second, other, first])


@limits.criterion(cap=[1, 0, 4])
def caps_each_tool(answer: Any, case: Case, cap: int) -> None:
    """Runs each tool as often as its own cap allows, and no more."""
    first, second, _ = some_tools(case)
    names = [first] * (cap + 2) + [second, first] * 3
    expect_let_through(answer, case, {first: cap, second: 2}, names)


@limits.criterion(kind=[OSError, ToolError])
def counts_failures(answer: Any, case: Case, kind: type[Exception]) -> None:
    """Counts a call that ran and failed."""
    name = some_tools(case)[0]
    expect_let_through(answer, case, {name: 2}, [name] * 3, kind("It failed."))


@limits.criterion
def starts_afresh(answer: Any, case: Case) -> None:
    """Gives each guard its own counts, and does not change `caps`."""
    name, other, _ = some_tools(case)
    expect_let_through(answer, case, {name: 2}, [name, name, name, other], guards=2)


healing = Exercise("serve", max_calls=60)
DONE = "That is all done."


class NoSuchLoan(ToolError):
    """A subclass of ToolError is recoverable too."""


def expect_served(
    answer: Any,
    case: Case,
    plan: str,
    runs: int = 0,
    fatal: type[Exception] = ConnectionError,
    **options: int,
) -> None:
    """Play a model whose tool calls end as `plan` says, and which then answers.

    In "ok bad | fatal", the first reply has two calls and the second has one. With `runs`, the
    answer must give up after that many calls.
    """
    from agentlab.course.lab03.parts.library_tools import desk_tools

    results: dict[int, Result] = {}
    turns: list[list[Any]] = []
    shown, reply_of = [], []
    for number, words in enumerate(plan.split("|"), 1):
        calls, outcomes = [], []
        for word in words.split():
            loan = case.rng.randint(1, 9) + 10 * len(results)
            results[loan] = result = {
                "ok": Result(f"Loan {loan} is updated."),
                "empty": Result(""),
                "bad": Result(error=ToolError(f"Loan {loan} is closed.")),
                "missing": Result(error=NoSuchLoan(f"There is no loan {loan}.")),
                "fatal": Result(error=fatal(f"Cannot read loan {loan}")),
            }[word]
            calls.append(call(("waive_fine", "renew_loan")[len(results) % 2], loan_id=loan))
            outcomes.append(repr(result.error or result.output))
            reply_of.append(number)
        turns.append(["One moment.", *calls])
        shown.append(f"the calls in reply {number} give {', then '.join(outcomes)}")
    scripted = script(*turns, DONE)

    def librarian(request: Request) -> Answer:
        require_paired_calls(request)
        return play(scripted, request)

    mock, specs = mock_in(case, {"mock-librarian": librarian}), desk_tools(Library()).specs()
    run = case.spy("run", lambda call: results[json.loads(call.arguments)["loan_id"]])
    request = f"Please update the loans on card {case.rng.randint(100, 999)}."
    settings = [f"{name}={value}" for name, value in options.items()]
    case.given("; ".join([*settings, *shown]))
    arguments = answer, mock.model("mock-librarian"), specs, request, run
    with case.expect_no(ModelError, "The model refused your messages. {error}"):
        if runs:
            error = case.expect_raises(GaveUp, *arguments, **options)
        else:
            with case.expect_no(GaveUp, "It raised GaveUp too early: {error}"):
                case.expect(case.call(*arguments, **options), DONE, "Return the model's answer.")
    ran = list(results.values())[: runs or None]
    steps = reply_of[runs - 1] if runs else len(turns) + 1
    case.expect(len(mock.calls), steps, "It made the wrong number of model calls.")
    if not runs or ran[-1].error:  # at the step limit, it may skip the calls of the last reply
        advice = "Run the calls one at a time, and test each result before you run the next."
        message = f"It called `run` the wrong number of times. {advice}"
        case.expect(len(run.calls), len(ran), message)
    if not runs:
        last = mock.calls[-1].request
        case.require(request in last.text, "Send `request` to the model as a user message.")
        case.require(all(c.request.tools for c in mock.calls), "Pass `tools=specs` in every call.")
        sent = sorted(message.content for message in last.messages if message.role == "tool")
        case.expect(sent, sorted(r.text for r in ran), "Send back `result.text` for every call.")
    elif ran[-1].error and (cause := str(ran[-1].error)) not in str(error):
        case.fail("GaveUp should say why.", f"a message with {cause!r}", repr(str(error)))


@healing.criterion(plan=["ok", "ok ok", "ok | empty | ok"])
def serves_a_request(answer: Any, case: Case, plan: str) -> None:
    """Runs every call through `run`, and returns the model's answer."""
    expect_served(answer, case, plan)


@healing.criterion(plan=["bad | ok", "bad | missing | ok", "bad ok"])
def feeds_errors_back(answer: Any, case: Case, plan: str) -> None:
    """Shows the model a `ToolError`, so that it can correct its call."""
    expect_served(answer, case, plan)


@healing.criterion(
    plan=["bad | bad | bad | bad", "bad | bad", "bad | " * 5 + "bad", "bad bad | bad ok"],
    options=[{}, {"max_attempts": 1}, {"max_attempts": 5}, {}],
)
def stops_at_three(answer: Any, case: Case, plan: str, options: dict[str, int]) -> None:
    """Gives up after three failures in a row, or `max_attempts`, and says why."""
    expect_served(answer, case, plan, options.get("max_attempts", 3), ConnectionError, **options)


@healing.criterion(
    plan=["fatal", "fatal ok", "ok fatal", "bad | fatal", "fatal"],
    runs=[1, 1, 2, 2, 1],
    kind=[ConnectionError, PermissionError, KeyError, ValueError, AgentlabError],
)
def stops_at_a_fatal_error(
    answer: Any, case: Case, plan: str, runs: int, kind: type[Exception]
) -> None:
    """Gives up at once on any other error, and says why."""
    expect_served(answer, case, plan, runs, kind)


@healing.criterion(
    plan=[
        "bad | bad | ok | bad | bad | bad",
        "bad | bad empty | bad | bad",
        "bad ok bad | bad bad",
    ],
    runs=[6, 0, 5],
)
def forgives_after_success(answer: Any, case: Case, plan: str, runs: int) -> None:
    """Counts from zero again after a call that works."""
    expect_served(answer, case, plan, runs)


@healing.criterion(
    plan=["ok | ok | ok | ok", "bad | ok | ok", "ok ok | ok ok", "ok | " * 11 + "ok"],
    max_steps=[4, 2, 3, 12],
    runs=[4, 2, 0, 12],
)
def keeps_the_step_cap(answer: Any, case: Case, plan: str, max_steps: int, runs: int) -> None:
    """Gives up after `max_steps` model calls, even if every tool call works."""
    expect_served(answer, case, plan, runs, max_steps=max_steps)


LAB = build_lab(__name__, [registry, executor, limits, healing])
