"""Lab 19's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab19.checks.desk import Scene, guardrails, handoffs
from agentlab.course.lab_folder import build_lab

refunds = Exercise("refund_tool", cases=1, max_calls=20, seconds=20)


async def ask_refund(answer: Any, case: Case, over: int) -> tuple[Scene, Any, tuple[str, int]]:
    """Ask for `over` pounds more than the limit."""
    from agents import Agent, FunctionTool

    scene, limit = Scene(case), case.rng.randint(60, 400)
    tool = await case.acall(answer, scene.ferry.pay, limit)
    case.expect_type(tool, FunctionTool)
    case.expect(tool.name, "refund", "A tool takes its function's name. The model would see:")
    reference, pounds = scene.ferry.references[0], limit + over
    question = f"Refund £{pounds} on {reference}."
    case.given(f"limit={limit}, and {question!r}")
    agent = Agent("Refunds", model=scene.model, tools=[tool])
    return scene, await scene.ask(agent, question), (reference, pounds)


@refunds.criterion
async def pays_small_refunds(answer: Any, case: Case) -> None:
    """Pays up to and including the limit at once, and tells the customer."""
    for over in (-case.rng.randint(1, 9), 0):
        scene, result, refund = await ask_refund(answer, case, over)
        case.require(not result.interruptions, "The run paused for a refund within the limit.")
        case.expect(scene.ferry.paid, [refund], "The payments made:")
        case.require("on its way" in result.final_output, "Return what `pay` returns.")


@refunds.criterion
async def holds_large_refunds(answer: Any, case: Case) -> None:
    """Pauses above the limit with nothing paid, and pays once when approved."""
    scene, result, refund = await ask_refund(answer, case, 1)
    case.expect(scene.ferry.paid, [], "The payments made before anyone approved:")
    case.expect(len(result.interruptions), 1, "The number of calls that wait for approval:")
    state = result.to_state()
    state.approve(result.interruptions[0])
    await scene.ask(result.last_agent, state)
    case.expect(scene.ferry.paid, [refund], "The payments made after approval:")


settling = Exercise("settle", cases=1, max_calls=20, seconds=20)


async def expect_settled(answer: Any, case: Case, verdicts: list[bool], lead: str = "") -> None:
    """Pause a run on one refund for each verdict, and give the answer only its saved text."""
    from agents import Agent, function_tool

    scene = Scene(case)
    amounts = case.rng.sample(range(60, 900), len(verdicts))
    wanted = list(zip(scene.ferry.references, amounts, strict=False))
    question = f" {lead}".join(f"Refund £{pounds} on {reference}." for reference, pounds in wanted)
    case.given(f"{question!r}, and `decide` says {verdicts}")
    tool = function_tool(scene.ferry.pay, needs_approval=True)
    agent = Agent("Refunds", model=scene.model, tools=[tool])
    saved = (await scene.ask(agent, question)).to_state().to_string()
    calls = [{"reference": reference, "pounds": pounds} for reference, pounds in wanted]
    asked: list[object] = []

    def decide(arguments: Any) -> bool:
        case.require(
            arguments not in asked,
            f"`decide` was asked about {arguments} again. A call waits until it is approved or "
            "rejected, and each round needs the state of the latest result.",
        )
        asked.append(arguments)
        return arguments in calls and verdicts[calls.index(arguments)]

    result = await case.acall(answer, agent, saved, decide)
    case.expect(asked, calls, "`decide` should be given each call's arguments, once:")
    approved = [refund for refund, verdict in zip(wanted, verdicts, strict=True) if verdict]
    case.expect(sorted(scene.ferry.paid), sorted(approved), "The payments made:")
    last = scene.mock.calls[-1].reply
    case.require(bool(last and last.text), "The run never reached its end. A call still waits.")
    case.expect(result, last and last.text, "It should return the run's final output.")


@settling.criterion
async def pays_when_approved(answer: Any, case: Case) -> None:
    """Pays an approved refund once, and returns the final output."""
    await expect_settled(answer, case, [True])


@settling.criterion
async def decides_each_call(answer: Any, case: Case) -> None:
    """Pays only the approved one of two refunds that wait together."""
    await expect_settled(answer, case, case.rng.sample([True, False], 2))


@settling.criterion
async def survives_more_pauses(answer: Any, case: Case) -> None:
    """Asks afresh each time that the run pauses again."""
    await expect_settled(answer, case, [True, False, True], lead="Then ")


LAB = build_lab(__name__, [handoffs, guardrails, refunds, settling])
