"""Mend a tool call from its error message. A message that says nothing useful mends nothing."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

from agentlab.core import ToolSpec
from agentlab.mock.skills.choosing import choose_tool, parameters_of
from agentlab.mock.skills.filling import fill
from agentlab.mock.skills.steps import Step
from agentlab.mock.text import json_in

MOST_FAILURES = 3
PASSING = re.compile(r"(?i)try again|retry|timed? ?out|temporar|unavailable|rate limit|\bbusy\b")
SUGGESTION = re.compile(r"(?i)(?:did you mean|one of|choose from|valid \w+(?: are)?)\b:? *(.+)")
NO_SUCH_TOOL = re.compile(r"(?i)\b(?:tool|function)s?\b|not found|unknown|not allowed")

Mended = tuple[str, dict[str, Any]]


def repair(
    steps: Sequence[Step], tools: Sequence[ToolSpec], task: str, background: Sequence[str] = ()
) -> Mended | None:
    """The tool and arguments to try after the last step failed, or None if it is time to stop."""
    recent = steps[-MOST_FAILURES:]
    if not steps or (len(recent) == MOST_FAILURES and all(step.failed for step in recent)):
        return None
    call, error = steps[-1].call, steps[-1].result[:2000]
    sent = json_in(call.arguments)
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool and isinstance(sent, dict) and (suggested := _take_suggestion(sent, error)):
        return tool.name, suggested
    if tool is None:
        is_told = bool(NO_SUCH_TOOL.search(error))
        tool = choose_tool(task, tools)
    else:
        names = [*(sent if isinstance(sent, dict) else ()), *parameters_of(tool), "JSON"]
        is_told = any(re.search(rf"(?i)\b{re.escape(name)}\b", error) for name in names)
    if tool and is_told:
        filled = fill(tool.parameters, task, background)
        tried = [(step.call.name, json_in(step.call.arguments)) for step in steps]
        is_whole = isinstance(filled.value, dict) and not filled.missing
        if is_whole and (tool.name, filled.value) not in tried:
            return tool.name, filled.value
    if tool and tool.name == call.name and isinstance(sent, dict) and PASSING.search(error):
        return tool.name, sent
    return None


def _take_suggestion(sent: dict[str, Any], error: str) -> dict[str, Any] | None:
    """Swap a value for the closest that the error offers: "Did you mean 'Oslo'?"."""
    if not (found := SUGGESTION.search(error)):
        return None
    options = re.findall(r"""['"`]([^'"`]+)['"`]""", found[1]) or re.split(", | or ", found[1])
    offered = {option.strip(" .?[]").lower(): option.strip(" .?[]") for option in options}
    for name, value in sent.items():
        close = difflib.get_close_matches(str(value)[:200].lower(), offered, n=1)
        if isinstance(value, str) and close and offered[close[0]] != value:
            return sent | {name: offered[close[0]]}
    return None
