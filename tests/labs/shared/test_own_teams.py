"""Crews and teams of a learner's own, on `mock-assistant`, through the real frameworks."""

import asyncio

import pytest
from pydantic import BaseModel

from agentlab.apps.clients import autogen_client, crewai_llm
from agentlab.mock import Mock
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import is_refusal

QUESTION, STOCK = "How many Red Bolts are in stock?", "14 units of Red Bolts"


def stock_level(product: str) -> str:
    """Check how many units of a product are in stock."""
    return f"There are 14 units of {product}."


class Stock(BaseModel):
    product: str
    units: int


@pytest.fixture
def endpoint():
    return Mock({"mock-assistant": assistant}).endpoint("mock-assistant")


@pytest.fixture
def hire(endpoint):
    llm = crewai_llm(endpoint)
    from crewai import Agent
    from crewai.tools import tool

    return lambda role, *tools: Agent(
        role=role, goal="Work.", backstory="", llm=llm, tools=[*map(tool, tools)]
    )


def job(description, agent=None, **options):
    from crewai import Task

    return Task(description=description, expected_output="A reply.", agent=agent, **options)


def test_a_crew_passes_results_on_and_refuses_what_it_cannot_do(hire):
    from crewai import Crew

    clerk, writer = hire("clerk", stock_level), hire("writer")
    tasks = [
        job(QUESTION, clerk),
        job("Write a report of the findings.", writer),
        job("Write a poem.", writer),
        job(QUESTION, clerk, output_pydantic=Stock, context=[]),
    ]
    _, report, poem, typed = Crew(agents=[clerk, writer], tasks=tasks).kickoff().tasks_output
    assert report.raw == f"stock_level says: There are {STOCK}."
    assert is_refusal(poem.raw) and "Current Task" not in poem.raw
    assert typed.pydantic == Stock(product="Red Bolts", units=14)


def test_a_manager_finds_the_coworker_who_can_do_it(hire, endpoint):
    from crewai import Crew, Process

    crew = Crew(
        agents=[hire("poet"), hire("keeper", stock_level)],
        tasks=[job(QUESTION)],
        process=Process.hierarchical,
        manager_llm=crewai_llm(endpoint),
    )
    assert STOCK in crew.kickoff().raw


@pytest.mark.parametrize("kind", ["selector", "swarm", "round robin"])
def test_an_autogen_team_reaches_the_tool_once_and_ends(endpoint, kind):
    client = autogen_client(endpoint)
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.conditions import TextMentionTermination
    from autogen_agentchat.teams import RoundRobinGroupChat, SelectorGroupChat, Swarm

    keeper = AssistantAgent("stock_keeper", client, tools=[stock_level])
    front = AssistantAgent("front", client, handoffs=["stock_keeper"] * (kind == "swarm"))
    done = TextMentionTermination("TERMINATE")
    team = {
        "selector": lambda: SelectorGroupChat([front, keeper], client, max_turns=1),
        "swarm": lambda: Swarm([front, keeper], max_turns=2),
        "round robin": lambda: RoundRobinGroupChat([keeper, front], termination_condition=done),
    }[kind]()
    messages = asyncio.run(team.run(task=QUESTION)).messages
    ran = [m for m in messages if m.source == keeper.name and m.type == "ToolCallExecutionEvent"]
    assert STOCK in messages[-1].to_text() and len(ran) == 1


def test_llamaindex_calls_a_tool_in_react_text(endpoint):
    pytest.importorskip("llama_index.llms.openai_like")
    from llama_index.core.agent.workflow import ReActAgent
    from llama_index.llms.openai_like import OpenAILike

    address = {"api_base": endpoint.base_url, "api_key": endpoint.api_key}
    llm = OpenAILike(model=endpoint.model, is_chat_model=True, **address)

    async def run():
        return await ReActAgent(tools=[stock_level], llm=llm).run(QUESTION)

    assert STOCK in str(asyncio.run(run()))
