"""The role behind `mock-librarian`: it uses the tools on offer, and reports what they said."""

import math
import re
from dataclasses import replace

from agentlab.core import Request, ToolSpec
from agentlab.course.shared.tool_protocol import require_paired_calls
from agentlab.mock import Answer, dice
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import decisive, unfollowed
from agentlab.mock.skills import answer_from_results, call_to, choose_tool, fill, steps_of, task_of
from agentlab.mock.skills.choosing import ACTIONS, fitting_tool, topics
from agentlab.mock.text import keywords

ASKS_FOR_HELP = re.compile(r"(?i)\bhelp\b|\bwhat (?:can|should) (?:I|we|you) do\b")
GUESSED = "You did not say what to do, so I guessed."


def librarian(request: Request) -> Answer:
    """The assistant, except that it guesses at a vague request and samples its first tool."""
    require_paired_calls(request)
    task, steps = task_of(request), steps_of(request)
    answer, is_vague = assistant(replace(request, temperature=0)), _is_vague(task, request)
    if steps and is_vague:
        return Answer(f"{GUESSED} {answer_from_results(request)}")
    samples = answer.tool_calls and request.temperature > 0
    if not steps and request.tool_choice == "auto" and (is_vague or samples):
        tool = _draw(task, request)
        if tool and not (filled := fill(tool.parameters, task)).missing:
            return Answer(tool_calls=(call_to(request, tool.name, filled.value),))
    return answer


def _is_vague(task: str, request: Request) -> bool:
    """It asks for help, names no tool, and has no word that rules a guess out."""
    if not ASKS_FOR_HELP.search(task) or fitting_tool(task, request.tools):
        return False
    return not (decisive(unfollowed(task, re.compile(r"\d"))) or topics(task) & ACTIONS)


def _draw(task: str, request: Request) -> ToolSpec | None:
    """Above temperature zero, sample a tool at random. A better fit is more likely."""
    wanted = keywords(task)
    fits = [(tool, n) for tool in request.tools if (n := len(wanted & keywords(tool.description)))]
    if request.temperature <= 0 or not fits:
        return choose_tool(task, request.tools)
    tools, scores = zip(*fits, strict=True)
    weights = [math.exp((score - max(scores)) / request.temperature) for score in scores]
    drawn: ToolSpec = dice(request).choices(tools, weights)[0]
    return drawn


ROLES = {"mock-librarian": librarian}
