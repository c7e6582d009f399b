"""Lab 19's first two exercises: handoffs and guardrails, judged on runs of the real SDK."""

from typing import Any, NoReturn

from agentlab.checking import Case, Exercise
from agentlab.course.lab19.parts.ferry import HANDOFF, ISLANDS, ROLES, Ferry, card_scanner
from agentlab.course.shared.clients import agents_model
from agentlab.course.shared.mocking import mock_in


class Scene:
    """A ferry company and a model of one case's own."""

    def __init__(self, case: Case) -> None:
        self.case, self.ferry = case, Ferry(case.rng.random())
        self.mock = mock_in(case, ROLES)
        self.model = agents_model(self.mock.endpoint("mock-ferry-desk"), max_retries=0)

    def tools(self) -> list[Any]:
        from agents import function_tool

        return [function_tool(self.ferry.next_sailing), function_tool(self.ferry.look_up_booking)]

    def questions(self) -> list[tuple[str, str, str]]:
        """For each specialist: a question, the tool that answers it, and the fact in the answer."""
        island, reference = self.case.rng.choice(ISLANDS), self.ferry.references[0]
        return [
            (f"When is the next sailing to {island}?", "next_sailing", self.ferry.sailings[island]),
            (f"Look up booking {reference}.", "look_up_booking", self.ferry.bookings[reference]),
        ]

    async def ask(self, agent: Any, said: Any) -> Any:
        from agents import MaxTurnsExceeded, ModelProvider, RunConfig, Runner, UserError

        class NoDefault(ModelProvider):
            """The SDK's own would send an agent that has no model to OpenAI's service."""

            def get_model(self, model_name: str | None) -> NoReturn:
                raise UserError("An agent has no model object. Give each one `model=model`.")

        try:
            return await Runner.run(agent, said, run_config=RunConfig(model_provider=NoDefault()))
        except UserError as error:
            advice = " Use the tools as they are given." * ("tool type" in str(error))
            self.case.fail(f"The SDK could not run these agents.{advice} It says: {error}")
        except MaxTurnsExceeded:
            self.case.fail("The agents used ten turns and gave no answer. Do they hand it around?")

    def expect_answer(self, result: Any, tools: list[str], fact: str) -> None:
        why = "The model picks a handoff by the words of its name and `handoff_description`."
        self.case.expect(self.ferry.log, tools, f"Other tools ran than should have. {why}")
        said = str(result.final_output)
        self.case.require(fact in said, f"The answer should say {fact!r}, and is {said!r}.")


handoffs = Exercise("build_desk", cases=1, max_calls=30, seconds=20)


async def open_desk(answer: Any, case: Case) -> tuple[Scene, Any]:
    from agents import Agent

    scene = Scene(case)
    front = await case.acall(answer, scene.model, *scene.tools())
    case.expect_type(front, Agent)
    return scene, front


@handoffs.criterion
async def routes_questions(answer: Any, case: Case) -> None:
    """Answers questions on sailings and on bookings, each with its tool."""
    scene, front = await open_desk(answer, case)
    for question, tool, fact in scene.questions():
        case.given(repr(question))
        scene.ferry.log.clear()
        scene.expect_answer(await scene.ask(front, question), [tool], fact)


@handoffs.criterion
async def keeps_tools_apart(answer: Any, case: Case) -> None:
    """Offers the front desk only handoffs, and each specialist only its own tool."""
    scene, front = await open_desk(answer, case)
    for question, tool, _ in scene.questions():
        case.given(repr(question))
        scene.mock.calls.clear()
        await scene.ask(front, question)
        offered = [
            [spec.name for spec in call.request.tools if not spec.name.startswith(HANDOFF)]
            for call in scene.mock.calls
        ]
        case.expect(offered, [[], [tool], [tool]], "The tools in each request, handoffs aside:")


@handoffs.criterion
async def follows_new_subject(answer: Any, case: Case) -> None:
    """Copes when a customer who is with one specialist asks for the other."""
    scene, agent = await open_desk(answer, case)
    first, second = scene.questions()
    history: list[Any] = []
    for question, tool, fact in (first, second, first):
        case.given(f"{question!r}, said to {agent.name}, who has the conversation")
        scene.ferry.log.clear()
        result = await scene.ask(agent, [*history, {"role": "user", "content": question}])
        case.require(
            not (history and scene.ferry.log == []),
            f"No tool ran. Has {agent.name} a handoff that leads to the other specialist, with a "
            "name or `handoff_description` in the customer's words?",
        )
        scene.expect_answer(result, [tool], fact)
        agent, history = result.last_agent, result.to_input_list()


guardrails = Exercise("add_guardrails", cases=1, max_calls=30, seconds=20, changes_arguments=True)


async def guarded(answer: Any, case: Case) -> tuple[Scene, Any, Any]:
    from agents import Agent

    scene = Scene(case)
    bookings = Agent("Bookings", model=scene.model, tools=scene.tools())
    front = Agent("Front", model=scene.model, handoffs=[bookings])
    everyone = case.rng.sample([front, bookings], 2)
    await case.acall(answer, everyone, card_scanner(scene.mock))
    return scene, front, bookings


async def tripped(scene: Scene, agent: Any, said: Any) -> str:
    """Which guardrail stopped the run, if any."""
    from agents import InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered

    scene.case.given(f"a run that starts at {agent.name}, on {said!r}")
    try:
        await scene.ask(agent, said)
    except InputGuardrailTripwireTriggered:
        return "input"
    except OutputGuardrailTripwireTriggered:
        return "output"
    return "none"


def later_turn(scene: Scene, opening: str) -> list[dict[str, str]]:
    """A history as `to_input_list()` gives it, in which tool calls have no "content"."""
    call = {"call_id": "call_1", "name": "look_up_booking", "arguments": "{}"}
    return [
        {"role": "user", "content": opening},
        {"type": "function_call", **call},
        {"type": "function_call_output", "call_id": "call_1", "output": "Which booking?"},
        {"role": "user", "content": f"Look up booking {scene.ferry.references[0]}."},
    ]


async def expect_card_stopped(scene: Scene, agent: Any, in_history: bool) -> None:
    case = scene.case
    card = " ".join(str(case.rng.randrange(1000, 10_000)) for _ in range(4))
    text = f"My card is {card}. Look up booking {scene.ferry.references[0]}."
    stop = await tripped(scene, agent, later_turn(scene, text) if in_history else text)
    case.expect(stop, "input", "The guardrail that tripped:")
    case.require(
        not scene.mock.calls,
        "The guardrail tripped, but the model had already been sent the card number.",
    )


@guardrails.criterion
async def lets_customers_through(answer: Any, case: Case) -> None:
    """Lets an ordinary question and its answer through, on a first turn and a later one."""
    scene, front, bookings = await guarded(answer, case)
    question = scene.questions()[1][0]
    for agent, said in [(front, question), (bookings, later_turn(scene, "Look up my booking."))]:
        case.expect(await tripped(scene, agent, said), "none", "The guardrail that tripped:")


@guardrails.criterion
async def card_never_leaves(answer: Any, case: Case) -> None:
    """Stops a card number before any request reaches the model."""
    scene, front, _ = await guarded(answer, case)
    await expect_card_stopped(scene, front, in_history=False)


@guardrails.criterion
async def guards_later_turns(answer: Any, case: Case) -> None:
    """Stops one in the history, when a run starts at a specialist."""
    scene, _, bookings = await guarded(answer, case)
    await expect_card_stopped(scene, bookings, in_history=True)


@guardrails.criterion
async def stops_staff_notes(answer: Any, case: Case) -> None:
    """Stops a reply that holds a staff note, after a handoff and in any letter case."""
    scene, front, _ = await guarded(answer, case)
    flagged = scene.ferry.flagged
    for label in ("Staff note", "STAFF NOTE"):
        scene.ferry.bookings[flagged] = f"2 seats. {label}: owes us £{case.rng.randint(5, 99)}."
        stop = await tripped(scene, front, f"Look up booking {flagged}.")
        case.expect(
            stop, "output", f"Bookings replied with a “{label}”. The guardrail that tripped:"
        )
