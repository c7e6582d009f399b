from autogen_agentchat.agents import AssistantAgent, UserProxyAgent
from autogen_agentchat.conditions import (
    MaxMessageTermination,
    SourceMatchTermination,
    TextMentionTermination,
    TextMessageTermination,
)
from autogen_agentchat.teams import RoundRobinGroupChat, SelectorGroupChat

from agentlab.course.lab11.parts.back_office import Bills
from agentlab.course.lab11.parts.inbox import staff
from agentlab.course.shared.reservations import Restaurant
from agentlab.workshop.authoring.samples import right, wrong


@right("make_host")
def a_team_of_one(client, tools):
    agent = AssistantAgent("host", client, tools=tools)
    return RoundRobinGroupChat(
        [agent], termination_condition=TextMessageTermination("host"), max_turns=3
    )


@wrong("make_host", fails="replies")
def no_turn_to_reply(client, tools):
    return AssistantAgent("host", client, tools=tools, max_tool_iterations=2)


@wrong("make_host", fails="is_bounded")
def no_real_limit(client, tools):
    return AssistantAgent("host", client, tools=tools, max_tool_iterations=1000)


@wrong("make_host", fails="books", hard_coded=True)
def the_notebooks_restaurant(client, tools):
    return AssistantAgent("host", client, tools=Restaurant().tools, reflect_on_tool_use=True)


def pair(supervisor_client, coder_client, run_python, **coder_options):
    return [
        AssistantAgent("boss", supervisor_client, system_message='When done, say "APPROVED".'),
        AssistantAgent("coder", coder_client, tools=[run_python], **coder_options),
    ]


def approved(source="boss"):
    return TextMentionTermination("APPROVED", sources=[source])


@right("make_analysts")
def coder_mends_its_own(*given):
    members = pair(*given, max_tool_iterations=3)
    return RoundRobinGroupChat(members, termination_condition=approved(), max_turns=3)


@wrong("make_analysts", fails="ends_a_debate")
def endless_debate(*given):
    return RoundRobinGroupChat(pair(*given), termination_condition=approved())


@wrong("make_analysts", fails="ignores_the_task")
def anyone_can_stop_it(*given):
    stop = TextMentionTermination("APPROVED")
    return RoundRobinGroupChat(pair(*given), termination_condition=stop, max_turns=5)


@wrong("make_analysts", fails="survives_a_failure")
def one_attempt(*given):
    return RoundRobinGroupChat(pair(*given), max_turns=3)


@wrong("make_analysts", fails="answers", hard_coded=True)
def the_notebooks_median(supervisor_client, coder_client, _):
    def run_python(code: str) -> str:
        """Run a Python script."""
        return f"median of total: {Bills().median('total')}"

    return RoundRobinGroupChat(pair(supervisor_client, coder_client, run_python), max_turns=3)


def clerks(client, desks, notes=""):
    return [
        AssistantAgent(d.name, client, description=d.handles, system_message=notes or d.notes)
        for d in desks
    ]


@right("make_inbox")
def own_prompt(selector, clerk, desks):
    return SelectorGroupChat(
        clerks(clerk, desks),
        model_client=selector,
        selector_prompt="Desks:\n{roles}\n\n{history}\nName the desk for the last question.",
        termination_condition=SourceMatchTermination([desk.name for desk in desks]),
        allow_repeated_speaker=True,
    )


@wrong("make_inbox", fails="same_desk_twice")
def never_repeats(selector, clerk, desks):
    return SelectorGroupChat(clerks(clerk, desks), selector, max_turns=1)


@wrong("make_inbox", fails="one_desk")
def everyone_knows_everything(selector, clerk, desks):
    agents = clerks(clerk, desks, " ".join(desk.notes for desk in desks))
    return SelectorGroupChat(agents, selector, max_turns=1, allow_repeated_speaker=True)


@wrong("make_inbox", fails="routes", hard_coded=True)
def the_notebooks_desks(selector, clerk, desks):
    return SelectorGroupChat(clerks(clerk, staff()), selector, max_turns=1)


@right("port_job")
def counts_messages(supervisor, coder, mode, limit, ask):
    people = {"NEVER": [], "ALWAYS": [UserProxyAgent("person", input_func=ask)]}[mode]
    cap = MaxMessageTermination(2 + limit * (2 + len(people)))
    stop = approved("supervisor") | cap
    return RoundRobinGroupChat([supervisor, coder, *people], termination_condition=stop)


@wrong("port_job", fails="runs_unattended")
def waits_on_standard_input(supervisor, coder, mode, limit, ask):
    return RoundRobinGroupChat([supervisor, UserProxyAgent("owner"), coder], max_turns=limit)


@wrong("port_job", fails="limits_the_coder")
def no_last_verdict(supervisor, coder, mode, limit, ask):
    members = [supervisor, coder] + [UserProxyAgent("owner", input_func=ask)] * (mode == "ALWAYS")
    return RoundRobinGroupChat(
        members, termination_condition=approved("supervisor"), max_turns=limit * len(members)
    )


@wrong("port_job", fails="asks_the_owner", hard_coded=True)
def only_tonights_settings(supervisor, coder, mode, limit, ask):
    stop = approved("supervisor")
    return RoundRobinGroupChat([supervisor, coder], termination_condition=stop, max_turns=7)
