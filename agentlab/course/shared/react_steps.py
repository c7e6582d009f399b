"""What lab 02 gives the learner: the types of a step, the prompts, and a way to run a tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentlab.core import Tool, ToolError


@dataclass(frozen=True)
class Action:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class FinalAnswer:
    text: str


class OutOfSteps(Exception):
    """The agent used every step that it was allowed, and has no answer."""


def react_prompt(tools: Sequence[Tool]) -> str:
    return f"""{_menu(tools)}

To use one, reply in this form, and then stop:
Thought: what you need next, and why
Action: the tool's name
Action Input: its arguments, as a JSON object

You will be sent the result as an Observation. When you know the answer, reply:
Thought: how you know
Final Answer: the answer"""


def plan_prompt(tools: Sequence[Tool]) -> str:
    return f"""{_menu(tools)}

Plan every step now. Reply with only a JSON list of objects with the keys "tool" and "arguments".
In an argument, #1 stands for the result of step 1, and so on. The last result is the answer."""


def run_tool(tools: Sequence[Tool], name: str, arguments: str | dict[str, Any]) -> str:
    """Return the tool's result, or an error for the model to read. Arguments may be JSON text."""
    by_name = {tool.name: tool for tool in tools}
    if name not in by_name:
        return f"Error: there is no tool {name!r}. Use one of: {', '.join(by_name)}."
    try:
        return str(by_name[name].run(arguments))
    except ToolError as error:
        return f"Error: {error}"


def _menu(tools: Sequence[Tool]) -> str:
    lines = [
        f"- {tool.name}({', '.join(tool.parameters['properties'])}): "
        + " ".join(tool.description.split())
        for tool in tools
    ]
    return "\n".join(["Answer the question with the help of these tools:", *lines])
