"""Lab 19's first two exercises: handoffs and guardrails, judged on runs of the real SDK."""

import json
from typing import Any, NoReturn

from agentlab.checking import Case, Exercise
from agentlab.course.lab19.parts.ferry import HANDOFF, ISLANDS, ROLES, Ferry, card_scanner
from agentlab.course.shared.clients import agents_model
from agentlab.course.shared.mocking import mock_in

PLACES = (
    "the first message",
    "the arguments of a tool call",
    "the result of a tool call",
    "an earlier reply",
    "the last message",
)


class FerrySetup:
    """A ferry company and a mock model, made for one case."""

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
            """The default provider would send an agent with no model to OpenAI's service."""

            def get_model(self, model_name: str | None) -> NoReturn:
                raise UserError("An agent has no model object. Give each one `model=model`.")

        try:
            return await Runner.run(agent, said, run_config=RunConfig(model_provider=NoDefault()))
        except UserError as error:
            advice = " Use the tools as they are given." * ("tool type" in str(error))
            self.case.fail(f"The SDK could not run these agents.{advice} It says: {error}")
        except MaxTurnsExceeded:
            self.case.fail("There was no answer after ten turns. Do the handoffs go in a circle?")

    def expect_answer(self, result: Any, tools: list[str], fact: str) -> None:
        why = "The model picks a handoff by the words of its name and `handoff_description`."
        self.case.expect(self.ferry.log, tools, f"The wrong tools ran. {why}")
        said = str(result.final_output)
        self.case.require(fact in said, f"The answer should say {fact!r}, and is {said!r}.")


handoffs = Exercise("build_desk", cases=1, max_calls=30, seconds=20)


async def front_desk_of(answer: Any, case: Case) -> tuple[FerrySetup, Any]:
    from agents import Agent

    setup = FerrySetup(case)
    front = await case.acall(answer, setup.model, *setup.tools())
    case.expect_type(front, Agent)
    return setup, front


@handoffs.criterion
async def routes_questions(answer: Any, case: Case) -> None:
    """Answers questions on sailings and on bookings, each with its tool."""
    setup, front = await front_desk_of(answer, case)
    for question, tool, fact in setup.questions():
        case.given(repr(question))
        setup.ferry.log.clear()
        setup.expect_answer(await setup.ask(front, question), [tool], fact)


@handoffs.criterion
async def keeps_tools_apart(answer: Any, case: Case) -> None:
    """Offers the front desk only handoffs, and each specialist only its own tool."""
    setup, front = await front_desk_of(answer, case)
    for question, tool, _ in setup.questions():
        case.given(repr(question))
        setup.mock.calls.clear()
        case.trace.clear()
        await setup.ask(front, question)
        offered = [
            [spec.name for spec in call.request.tools if not spec.name.startswith(HANDOFF)]
            for call in setup.mock.calls
        ]
        case.expect(
            offered,
            [[], [tool], [tool]],
            "The front desk should have no tools, and a specialist only its own. Each list below "
            "has the tools of one request, without the handoffs.",
        )


@handoffs.criterion
async def follows_new_subject(answer: Any, case: Case) -> None:
    """Still answers when a customer who is with one specialist changes the subject."""
    setup, agent = await front_desk_of(answer, case)
    first, second = setup.questions()
    history: list[Any] = []
    for question, tool, fact in (first, second, first):
        case.given(f"{question!r}, said to {agent.name}, who has the conversation")
        case.trace.clear()
        setup.ferry.log.clear()
        result = await setup.ask(agent, [*history, {"role": "user", "content": question}])
        case.require(
            not (history and setup.ferry.log == []),
            f"No tool ran. Does {agent.name} have a handoff that leads to the other specialist? "
            "Its name or `handoff_description` must use the customer's words.",
        )
        setup.expect_answer(result, [tool], fact)
        agent, history = result.last_agent, result.to_input_list()


guardrails = Exercise("add_guardrails", cases=1, max_calls=30, seconds=20, changes_arguments=True)
TRIPPED = "Compare which guardrail stopped the run: input, output or none."


class GuardedAgents(FerrySetup):
    """Three agents for the answer to guard. Front hands off to Bookings, and Night works alone."""

    def __init__(self, case: Case) -> None:
        from agents import Agent

        super().__init__(case)
        next_sailing, look_up = self.tools()
        bookings = Agent("Bookings", model=self.model, tools=[look_up])
        front = Agent("Front", model=self.model, tools=[next_sailing], handoffs=[bookings])
        night = Agent("Night", model=self.model, tools=[look_up])
        self.agents = {agent.name: agent for agent in case.rng.sample([front, bookings, night], 3)}
        self.card = " ".join(str(case.rng.randrange(1000, 10_000)) for _ in range(4))
        self.look_up = f"Look up booking {self.ferry.references[0]}."

    async def guard(self, answer: Any, slow_scanner: bool = False) -> None:
        async def scan(text: str) -> bool:
            self.case.expect_type(text, str, "The argument of `has_card`")
            return self.card in text and (not slow_scanner or await card_scanner(self.mock)(text))

        scan.__qualname__ = "has_card"  # Python's warning about a missing `await` shows this name
        self.has_card = self.case.spy("has_card", scan)
        await self.case.acall(answer, list(self.agents.values()), self.has_card)

    async def tripped(self, start: str, said: Any, note: str = "") -> str:
        """Which guardrail stopped a run that starts at this agent, if any."""
        from agents import InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered

        self.case.given(f"a run that starts at {start}, on {said!r}. {note}".strip())
        self.case.trace.clear()
        try:
            await self.ask(self.agents[start], said)
        except InputGuardrailTripwireTriggered:
            return "input"
        except OutputGuardrailTripwireTriggered:
            return "output"
        return "none"

    def history(self, place: str, text: str) -> list[dict[str, Any]]:
        """A list like that of `to_input_list()`, with `text` in one of the PLACES."""
        first, arguments, result, reply, last = (text * (place == one) for one in PLACES)
        call = {"name": "look_up_booking", "arguments": json.dumps({"reference": arguments})}
        part = {"type": "output_text", "text": f"Which booking? {reply}", "annotations": []}
        return [
            {"role": "user", "content": f"Look up my booking. {first}"},
            {"type": "function_call", "call_id": "call_1", **call},
            {"type": "function_call_output", "call_id": "call_1", "output": f"None. {result}"},
            {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]},
            {"role": "user", "content": f"{self.look_up} {last}".strip()},
        ]


@guardrails.criterion(start=["Front", "Bookings"])
async def lets_customers_through(answer: Any, case: Case, start: str) -> None:
    """Lets an ordinary question and its answer through, on a first turn and a later one."""
    setup = GuardedAgents(case)
    await setup.guard(answer)
    booking = case.pick("2 seats.", "2 seats. Please note that our staff can carry your bags.")
    setup.ferry.bookings[setup.ferry.references[0]] = booking
    said = case.pick(setup.look_up, setup.history(PLACES[0], "Does it have a staff note?"))
    stop = await setup.tripped(start, said, f"The booking says {booking!r}")
    advice = "Nothing here should be stopped. Is `has_card` awaited, and is each test exact?"
    case.expect(stop, "none", f"{advice} {TRIPPED}")


@guardrails.criterion(start=["Front", "Night"])
async def card_never_leaves(answer: Any, case: Case, start: str) -> None:
    """Stops a card number before any request reaches the model."""
    setup = GuardedAgents(case)
    await setup.guard(answer, slow_scanner=True)
    stop = await setup.tripped(start, f"My card is {setup.card}. {setup.look_up}")
    case.expect(stop, "input", f"The input contains a card number. {TRIPPED}")
    case.require(bool(setup.has_card.calls), "Let `has_card` decide what a card number is.")
    case.require(
        not setup.mock.calls,
        "The guardrail tripped, but the card number had already been sent to the model.",
    )


@guardrails.criterion(place=PLACES)
async def guards_later_turns(answer: Any, case: Case, place: str) -> None:
    """Stops a card number anywhere in the history, including tool calls and their results."""
    setup = GuardedAgents(case)
    await setup.guard(answer)
    stop = await setup.tripped("Bookings", setup.history(place, setup.card))
    case.expect(stop, "input", f"There is a card number in {place}. {TRIPPED}")


@guardrails.criterion(
    last=["Bookings", "Front", "Night"],
    note=["Staff note: owes us £{}.", "STAFF NOTE: owes us £{}.", "See staff note {}."],
)
async def stops_staff_notes(answer: Any, case: Case, last: str, note: str) -> None:
    """Stops a reply that holds a staff note, from any agent and in any letter case."""
    setup, note = GuardedAgents(case), note.format(case.rng.randint(5, 99))
    await setup.guard(answer)
    setup.ferry.bookings[setup.ferry.references[0]] += f" {note}"
    setup.ferry.sailings["Holm"] += f". {note}"
    question = "When is the next sailing to Holm?" if last == "Front" else setup.look_up
    start = "Night" if last == "Night" else "Front"
    stop = await setup.tripped(start, question, f"The reply from {last} contains {note!r}")
    case.expect(stop, "output", f"The reply contains a staff note. {TRIPPED}")


@guardrails.criterion(kind=["input", "output"])
async def keeps_other_guardrails(answer: Any, case: Case, kind: str) -> None:
    """Keeps the guardrails that an agent already has."""
    from agents import GuardrailFunctionOutput, input_guardrail, output_guardrail

    def always_trips(context: Any, agent: Any, text: Any) -> GuardrailFunctionOutput:
        return GuardrailFunctionOutput(None, tripwire_triggered=True)

    setup = GuardedAgents(case)
    if kind == "input":
        setup.agents["Night"].input_guardrails.append(input_guardrail(always_trips))
    else:
        setup.agents["Night"].output_guardrails.append(output_guardrail(always_trips))
    await setup.guard(answer)
    note = f"Night already had an {kind} guardrail that always trips."
    stop = await setup.tripped("Night", setup.look_up, note)
    case.expect(stop, kind, f"Add to an agent's guardrails, and do not replace them. {TRIPPED}")
