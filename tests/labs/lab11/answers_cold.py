"""Answers written from the learner's notebook alone."""

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat, SelectorGroupChat

from agentlab.workshop.authoring.samples import right, wrong


@right("make_host")
def two_rounds_and_a_reflection(client, tools):
    return AssistantAgent(
        "host", client, tools=tools, max_tool_iterations=2, reflect_on_tool_use=True
    )


@wrong("make_host", fails="is_bounded")
def reflects_after_six(client, tools):
    return AssistantAgent(
        "host", client, tools=tools, max_tool_iterations=6, reflect_on_tool_use=True
    )


@wrong("make_analysts", fails="answers")
def listens_to_the_wrong_name(supervisor_client, coder_client, run_python):
    boss = AssistantAgent(
        "Supervisor",
        supervisor_client,
        system_message="End with APPROVED when you have the figure.",
    )
    coder = AssistantAgent("coder", coder_client, tools=[run_python])
    return RoundRobinGroupChat(
        [boss, coder],
        termination_condition=TextMentionTermination("APPROVED", sources=["supervisor"]),
        max_turns=8,
    )


@right("make_inbox")
def introduces_the_notes(selector_client, clerk_client, desks):
    agents = [
        AssistantAgent(
            d.name,
            clerk_client,
            description=d.handles,
            system_message=f"Answer guests from these notes: {d.notes}",
        )
        for d in desks
    ]
    return SelectorGroupChat(agents, selector_client, max_turns=1, allow_repeated_speaker=True)


@wrong("make_inbox", fails="routes")
def forgets_that_the_task_counts(selector_client, clerk_client, desks):
    agents = [
        AssistantAgent(d.name, clerk_client, description=d.handles, system_message=d.notes)
        for d in desks
    ]
    return SelectorGroupChat(
        agents,
        selector_client,
        termination_condition=MaxMessageTermination(1),
        allow_repeated_speaker=True,
    )


@wrong("make_inbox", fails="routes")
def tells_only_the_selector(selector_client, clerk_client, desks):
    agents = [AssistantAgent(d.name, clerk_client, description=d.handles + d.notes) for d in desks]
    return SelectorGroupChat(agents, selector_client, max_turns=1, allow_repeated_speaker=True)
