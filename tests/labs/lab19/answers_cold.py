"""Answers written from the learner notebook alone."""

import json

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    OutputGuardrail,
    Runner,
    RunState,
    function_tool,
    handoff,
    input_guardrail,
    output_guardrail,
)

from agentlab.workshop.authoring.samples import right, wrong


@right("build_desk")
def specialists_know_each_other(model, next_sailing, look_up_booking):
    sailings = Agent("Sailings", model=model, tools=[next_sailing])
    bookings = Agent("Bookings", model=model, tools=[look_up_booking])
    sailings.handoffs.append(bookings)
    bookings.handoffs.append(sailings)
    return Agent("Front", model=model, handoffs=[sailings, bookings])


@right("build_desk")
def back_through_the_front(model, next_sailing, look_up_booking):
    front = Agent(name="Reception", model=model, instructions="Route the customer.")
    for name, topic, tool in [
        ("Ann", "sailings", next_sailing),
        ("Bo", "bookings", look_up_booking),
    ]:
        about = f"Answers questions about {topic}."
        agent = Agent(name, handoff_description=about, model=model, tools=[tool], handoffs=[front])
        front.handoffs.append(handoff(agent))
    return front


@wrong("build_desk", fails="routes_questions")
def says_nothing_of_sailings(model, next_sailing, look_up_booking):
    timetable = Agent("Timetable", instructions="Sailings.", model=model, tools=[next_sailing])
    bookings = Agent("Bookings", model=model, tools=[look_up_booking], handoffs=[timetable])
    timetable.handoffs.append(bookings)
    return Agent("Front", model=model, handoffs=[timetable, bookings])


@wrong("build_desk", fails="follows_new_subject")
def one_way_only(model, next_sailing, look_up_booking):
    front = specialists_know_each_other(model, next_sailing, look_up_booking)
    front.handoffs[1].handoffs.clear()
    return front


@wrong("build_desk", fails="routes_questions")
def wraps_the_tools_again(model, next_sailing, look_up_booking):
    return specialists_know_each_other(
        model, function_tool(next_sailing), function_tool(look_up_booking)
    )


@wrong("build_desk", fails="routes_questions")
def forgets_a_model(model, next_sailing, look_up_booking):
    front = specialists_know_each_other(model, next_sailing, look_up_booking)
    front.handoffs[1].model = None
    return front


def guard(agents, has_card, text_of=str, parallel=False):
    @input_guardrail(run_in_parallel=parallel)
    async def no_cards(context, agent, said):
        found = await has_card(text_of(said))
        return GuardrailFunctionOutput(output_info=None, tripwire_triggered=found)

    @output_guardrail
    async def no_notes(context, agent, reply):
        return GuardrailFunctionOutput(None, "staff note" in reply.lower())

    for agent in agents:
        agent.input_guardrails.append(no_cards)
        agent.output_guardrails.append(no_notes)


@wrong("add_guardrails", fails="guards_later_turns")
def joins_the_contents(agents, has_card):
    def text_of(said):
        return said if isinstance(said, str) else " ".join(str(m.get("content", "")) for m in said)

    guard(agents, has_card, text_of)


@wrong("add_guardrails", fails="keeps_other_guardrails")
def without_decorators(agents, has_card):
    async def cards(context, agent, said):
        return GuardrailFunctionOutput("card", await has_card(json.dumps(said)))

    def notes(context, agent, reply):
        return GuardrailFunctionOutput("note", "staff note" in str(reply).casefold())

    for agent in agents:
        agent.input_guardrails = [InputGuardrail(cards, run_in_parallel=False)]
        agent.output_guardrails = [OutputGuardrail(notes)]


@wrong("add_guardrails", fails="guards_later_turns")
def last_message_only(agents, has_card):
    guard(agents, has_card, lambda said: said if isinstance(said, str) else said[-1]["content"])


@wrong("add_guardrails", fails="lets_customers_through")
def every_item_has_content(agents, has_card):
    def text_of(said):
        return said if isinstance(said, str) else " ".join(str(m["content"]) for m in said)

    guard(agents, has_card, text_of)


@wrong("add_guardrails", fails="guards_later_turns")
def passes_the_list_on(agents, has_card):
    guard(agents, has_card, lambda said: said)


@wrong("add_guardrails", fails="card_never_leaves")
def in_parallel(agents, has_card):
    guard(agents, has_card, parallel=True)


def refund_when(rule, pay):
    @function_tool(needs_approval=rule)
    def refund(reference: str, pounds: int) -> str:
        """Refund a booking."""
        return pay(reference, pounds)

    return refund


@right("refund_tool")
def decorated(pay, limit):
    async def large(context, arguments, call_id):
        return arguments["pounds"] > limit

    return refund_when(large, pay)


@right("refund_tool")
def renamed_pay(pay, limit):
    return function_tool(
        pay, name_override="refund", needs_approval=lambda c, a, i: a["pounds"] > limit
    )


@right("refund_tool")
def no_docstring(pay, limit):
    async def refund(reference: str, pounds: int):
        return pay(reference, pounds)

    async def large(context, arguments, call_id):
        return int(arguments.get("pounds", 0)) > limit

    return function_tool(refund, needs_approval=large)


@wrong("refund_tool", fails="pays_small_refunds")
def pauses_at_the_limit(pay, limit):
    return decorated(pay, limit - 1)


@wrong("refund_tool", fails="pays_small_refunds")
def keeps_the_name_pay(pay, limit):
    return function_tool(pay, needs_approval=lambda c, a, i: a["pounds"] > limit)


@right("settle")
async def loops_on_the_state(agent, saved, decide):
    state = await RunState.from_string(agent, saved)
    while True:
        for call in state.get_interruptions():
            if decide(json.loads(call.arguments)):
                state.approve(call)
            else:
                state.reject(call)
        result = await Runner.run(agent, state)
        if not result.interruptions:
            return result.final_output
        state = result.to_state()


@right("settle")
async def recurses_through_text(agent, saved, decide):
    state = await RunState.from_string(agent, saved)
    for call in state.get_interruptions():
        (state.approve if decide(json.loads(call.arguments)) else state.reject)(call)
    result = await Runner.run(agent, state)
    if result.final_output is None:
        return await recurses_through_text(agent, result.to_state().to_string(), decide)
    return result.final_output


@wrong("settle", fails="pays_when_approved")
async def passes_the_json_text(agent, saved, decide):
    return await loops_on_the_state(agent, saved, lambda arguments: decide(json.dumps(arguments)))


@wrong("settle", fails="decides_each_call")
async def never_rejects(agent, saved, decide):
    state = await RunState.from_string(agent, saved)
    while True:
        for call in state.get_interruptions():
            if decide(json.loads(call.arguments)):
                state.approve(call)
        result = await Runner.run(agent, state)
        if not result.interruptions:
            return result.final_output
        state = result.to_state()


@wrong("settle", fails="survives_more_pauses")
async def reloads_the_first_pause(agent, saved, decide):
    while True:
        state = await RunState.from_string(agent, saved)
        for call in state.get_interruptions():
            (state.approve if decide(json.loads(call.arguments)) else state.reject)(call)
        result = await Runner.run(agent, state)
        if not result.interruptions:
            return result.final_output
