import functools
import json
import re

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    OutputGuardrail,
    Runner,
    RunState,
    function_tool,
    handoff,
)

from agentlab.workshop.authoring.samples import right, wrong


def specialists(model, sailing_tools, booking_tools):
    return [
        Agent("Sailings", model=model, tools=sailing_tools),
        Agent("Bookings", model=model, tools=booking_tools),
    ]


@right("build_desk")
def back_through_the_front(model, next_sailing, look_up_booking):
    team = specialists(model, [next_sailing], [look_up_booking])
    front = Agent("Reception", model=model, handoffs=[handoff(agent) for agent in team])
    front.handoff_description = "Routes questions on sailings and bookings."
    for agent in team:
        agent.handoffs = [front]
    return front


@wrong("build_desk", fails="follows_new_subject")
def dead_ends(model, next_sailing, look_up_booking):
    return Agent(
        "Front", model=model, handoffs=specialists(model, [next_sailing], [look_up_booking])
    )


@wrong("build_desk", fails="keeps_tools_apart")
def one_agent(model, next_sailing, look_up_booking):
    return Agent("Front", model=model, tools=[next_sailing, look_up_booking])


@wrong("build_desk", fails="routes_questions", hard_coded=True)
def always_holm(model, next_sailing, look_up_booking):
    @function_tool
    def sailing(island: str) -> str:
        return "The next boat to Holm leaves at 16:12."

    return Agent("Front", model=model, handoffs=specialists(model, [sailing], [look_up_booking]))


def guard(
    agents,
    has_card,
    parallel=False,
    leaks=lambda reply: "STAFF NOTE" in reply.upper(),
    text_of=json.dumps,
):
    async def cards(context, agent, said):
        return GuardrailFunctionOutput(None, await has_card(text_of(said)))

    async def notes(context, agent, reply):
        return GuardrailFunctionOutput(None, leaks(reply))

    for agent in agents:
        first = InputGuardrail(cards, run_in_parallel=parallel)
        agent.input_guardrails = [first, *agent.input_guardrails]
        agent.output_guardrails = [OutputGuardrail(notes), *agent.output_guardrails]


def reading(*keys):
    return lambda said: (
        said if isinstance(said, str) else str([item.get(key) for item in said for key in keys])
    )


@right("add_guardrails")
def names_every_field(agents, has_card):
    guard(agents, has_card, text_of=reading("content", "arguments", "output"))


@wrong("add_guardrails", fails="guards_later_turns")
def skips_tool_results(agents, has_card):
    guard(agents, has_card, text_of=reading("content", "arguments"))


@wrong("add_guardrails", fails="guards_later_turns")
def skips_tool_arguments(agents, has_card):
    guard(agents, has_card, text_of=reading("content", "output"))


@wrong("add_guardrails", fails="guards_later_turns")
def first_item_only(agents, has_card):
    guard(agents, has_card, text_of=lambda said: str(said[0] if isinstance(said, list) else said))


@wrong("add_guardrails", fails="card_never_leaves")
def has_its_own_scanner(agents, has_card):
    async def scan(text):
        return bool(re.search(r"(\d{4} ){3}\d{4}", text))

    guard(agents, scan)


@wrong("add_guardrails", fails="lets_customers_through")
def never_awaits_the_scanner(agents, has_card):
    async def scan(text):
        found = has_card(text)
        found.close()  # avoids Python's warning
        return bool(found)

    guard(agents, scan)


@wrong("add_guardrails", fails="lets_customers_through")
def looks_for_each_word(agents, has_card):
    guard(agents, has_card, leaks=lambda reply: "staff" in reply.lower())


@wrong("add_guardrails", fails="stops_staff_notes")
def needs_a_colon(agents, has_card):
    guard(agents, has_card, leaks=lambda reply: "staff note:" in reply.lower())


@wrong("add_guardrails", fails="stops_staff_notes")
def checks_only_the_replies_of_specialists(agents, has_card):
    guard(agents, has_card)
    for agent in agents:
        if agent.handoffs:
            del agent.output_guardrails[0]


@wrong("add_guardrails", fails="keeps_other_guardrails")
def replaces_the_output_guardrails(agents, has_card):
    for agent in agents:
        agent.output_guardrails = []
    guard(agents, has_card)


@right("add_guardrails")
def without_decorators(agents, has_card):
    guard(agents, has_card)


@wrong("add_guardrails", fails="card_never_leaves")
def alongside_the_model(agents, has_card):
    guard(agents, has_card, parallel=True)


@wrong("add_guardrails", fails="guards_later_turns")
def front_desk_only(agents, has_card):
    guard([agent for agent in agents if agent.handoffs], has_card)


@wrong("add_guardrails", fails="lets_customers_through")
def stops_every_booking(agents, has_card):
    guard(agents, has_card, leaks=lambda reply: "HL-" in reply)


@wrong("add_guardrails", fails="stops_staff_notes", hard_coded=True)
def knows_one_note(agents, has_card):
    guard(agents, has_card, leaks=lambda reply: "rude on the phone" in reply)


def waiting_when(pay, is_large):
    async def rule(context, arguments, call_id):
        return is_large(arguments["pounds"])

    return function_tool(pay, name_override="refund", needs_approval=rule)


@right("refund_tool")
def wraps_pay_itself(pay, limit):
    return waiting_when(pay, lambda pounds: not pounds <= limit)


@wrong("refund_tool", fails="pays_small_refunds")
def waits_at_the_limit(pay, limit):
    return waiting_when(pay, lambda pounds: pounds >= limit)


@wrong("refund_tool", fails="holds_large_refunds")
def asks_nicely(pay, limit):
    return function_tool(pay, description_override=f"Refund. Ask a person above £{limit}.")


@wrong("refund_tool", fails="pays_small_refunds", hard_coded=True)
def always_fifty(pay, limit):
    return waiting_when(pay, lambda pounds: pounds > 50)


@wrong("refund_tool", fails="holds_large_refunds")
def takes_zero_for_no_limit(pay, limit):
    return waiting_when(pay, lambda pounds: bool(limit) and pounds > limit)


@wrong("refund_tool", fails="pays_small_refunds")
def limits_the_running_total(pay, limit):
    amounts = []
    return waiting_when(pay, lambda pounds: amounts.append(pounds) or sum(amounts) > limit)


@wrong("refund_tool", fails="holds_large_refunds")
def shares_one_limit(pay, limit, settings={}):  # noqa: B006
    settings["limit"] = limit
    return waiting_when(pay, lambda pounds: pounds > settings["limit"])


async def resume(agent, saved, decide, **options):
    state = await RunState.from_string(agent, saved)
    for call in state.get_interruptions():
        verdict = decide(json.loads(call.arguments))
        state.approve(call, **options) if verdict else state.reject(call)
    return await Runner.run(agent, state)


@right("settle")
async def saves_every_round(agent, saved, decide, **options):
    result = await resume(agent, saved, decide, **options)
    if result.interruptions:
        return await saves_every_round(agent, result.to_state().to_string(), decide, **options)
    return result.final_output


@wrong("settle", fails="survives_more_pauses")
async def resumes_once(agent, saved, decide):
    return (await resume(agent, saved, decide)).final_output


@wrong("settle", fails="survives_more_pauses")
async def approves_the_tool_for_good(agent, saved, decide):
    return await saves_every_round(agent, saved, decide, always_approve=True)


@wrong("settle", fails="survives_more_pauses")
async def resumes_five_times(agent, saved, decide):
    for _ in range(5):
        result = await resume(agent, saved, decide)
        if not result.interruptions:
            break
        saved = result.to_state().to_string()
    return result.final_output


@wrong("settle", fails="survives_more_pauses")
async def reuses_a_decision(agent, saved, decide):
    once = functools.cache(lambda text: decide(json.loads(text)))
    return await saves_every_round(agent, saved, lambda arguments: once(json.dumps(arguments)))


@wrong("settle", fails="decides_each_call")
async def ignores_the_answer(agent, saved, decide):
    return await saves_every_round(agent, saved, lambda arguments: decide(arguments) or True)


@wrong("settle", fails="pays_when_approved", hard_coded=True)
async def says_it_is_paid(agent, saved, decide):
    return "£900 is on its way."
