"""Lab 19's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab19.checks.desk import FerrySetup, guardrails, handoffs
from agentlab.course.lab19.parts.ferry import Ferry
from agentlab.course.lab_folder import build_lab

refunds = Exercise("refund_tool", cases=1, max_calls=20, seconds=20)


async def refunds_agent(answer: Any, case: Case, limit: int) -> tuple[FerrySetup, Any]:
    from agents import Agent, FunctionTool

    setup = FerrySetup(case)
    tool = await case.acall(answer, setup.ferry.pay, limit)
    case.expect_type(tool, FunctionTool)
    case.expect(tool.name, "refund", "The tool has the wrong name. It takes its function's name.")
    await case.acall(answer, Ferry().pay, limit + 500)  # a second tool must not affect the first
    return setup, Agent("Refunds", model=setup.model, tools=[tool])


@refunds.criterion
async def pays_small_refunds(answer: Any, case: Case) -> None:
    """Pays up to and including the limit at once, and tells the customer."""
    limit = case.rng.randint(60, 400)
    setup, agent = await refunds_agent(answer, case, limit)
    reference, paid = setup.ferry.references[0], setup.ferry.paid
    for pounds in (limit - case.rng.randint(1, 9), limit):
        question, before = f"Refund £{pounds} on {reference}.", list(paid)
        case.trace.clear()
        case.given(f"limit={limit}, and {question!r} Earlier payments: {before}")
        result = await setup.ask(agent, question)
        case.require(not result.interruptions, "The run paused for a refund within the limit.")
        case.expect(paid, [*before, (reference, pounds)], "The wrong payments were made.")
        case.require("on its way" in result.final_output, "Return what `pay` returns.")


@refunds.criterion(limit_is_zero=[False, True])
async def holds_large_refunds(answer: Any, case: Case, limit_is_zero: bool) -> None:
    """Pauses above the limit with nothing paid, and pays once when approved."""
    limit = 0 if limit_is_zero else case.rng.randint(60, 400)
    setup, agent = await refunds_agent(answer, case, limit)
    reference, paid = setup.ferry.references[0], setup.ferry.paid
    question = f"Refund £{limit + 1} on {reference}."
    case.given(f"limit={limit}, and {question!r} Another tool was made with limit={limit + 500}.")
    result = await setup.ask(agent, question)
    case.expect(paid, [], "Money was paid before anyone approved it.")
    case.expect(len(result.interruptions), 1, "One call should be waiting for approval.")
    state = result.to_state()
    state.approve(result.interruptions[0])
    await setup.ask(agent, state)
    case.expect(paid, [(reference, limit + 1)], "After approval, it should be paid once, in full.")


settling = Exercise("settle", cases=1, max_calls=30, seconds=20)


async def expect_settled(answer: Any, case: Case, *pauses: list[bool]) -> None:
    """Start a run that pauses once for each list of decisions, and give the answer its text."""
    from agents import Agent, function_tool

    setup, decisions = FerrySetup(case), [decision for pause in pauses for decision in pause]
    amounts = case.rng.sample(range(60, 900), 3)
    # The fourth refund is the same as the first, and still needs a decision of its own.
    wanted = (list(zip(setup.ferry.references, amounts, strict=True)) * 3)[: len(decisions)]
    orders = (f"Refund £{pounds} on {reference}." for reference, pounds in wanted)
    question = " Then ".join(" ".join(next(orders) for _ in pause) for pause in pauses)
    case.given(f"{question!r}, and `decide` returns {decisions} in that order")
    tool = function_tool(setup.ferry.pay, needs_approval=True)
    agent = Agent("Refunds", model=setup.model, tools=[tool])
    saved = (await setup.ask(agent, question)).to_state().to_string()
    calls = [{"reference": reference, "pounds": pounds} for reference, pounds in wanted]
    once = (
        "`decide` should get each call's arguments once, as a dict, in order. A call waits until "
        "it is approved or rejected, and each round needs the state of the latest result."
    )

    def next_decision(arguments: Any) -> bool:
        case.expect(decide.received, calls[: len(decide.calls)], once)
        return decisions[len(decide.calls) - 1]

    decide = case.spy("decide", next_decision)
    result = await case.acall(answer, agent, saved, decide)
    case.expect(len(decide.calls), len(calls), "`decide` was not asked about every call.")
    approved = [refund for refund, decision in zip(wanted, decisions, strict=True) if decision]
    case.expect(sorted(setup.ferry.paid), sorted(approved), "The wrong payments were made.")
    last = setup.mock.calls[-1].reply
    case.require(bool(last and last.text), "The run did not finish. A call is still waiting.")
    case.expect(result, last and last.text, "It should return the run's final output.")


@settling.criterion
async def pays_when_approved(answer: Any, case: Case) -> None:
    """Pays an approved refund once, and returns the final output."""
    await expect_settled(answer, case, [True])


@settling.criterion(decisions=[[True, False], [False, True], [False]])
async def decides_each_call(answer: Any, case: Case, decisions: list[bool]) -> None:
    """Pays only the approved refunds, also when two are waiting together."""
    await expect_settled(answer, case, decisions)


@settling.criterion
async def survives_more_pauses(answer: Any, case: Case) -> None:
    """Asks for new decisions each time that the run pauses again."""
    await expect_settled(answer, case, [True], [False], [True, False], [True], [False], [True])


LAB = build_lab(__name__, [handoffs, guardrails, refunds, settling])
