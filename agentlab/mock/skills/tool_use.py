"""Work through a task with the tools on offer, one call a turn."""

import re
from collections import Counter
from collections.abc import Sequence

from agentlab.core import Request, ToolSpec
from agentlab.mock.limits import caveat, not_followed, refusal
from agentlab.mock.reading import is_question
from agentlab.mock.role import Answer, cannot
from agentlab.mock.skills.choosing import choose_tool
from agentlab.mock.skills.filling import Filled, fill
from agentlab.mock.skills.planning import plan
from agentlab.mock.skills.repairing import repair
from agentlab.mock.skills.steps import (
    answer_from_results,
    call_to,
    steps_of,
    task_of,
    task_position,
    without_form,
)

ASKED_FOR_MORE = re.compile(r"To call (\S+) I need: (.+?)\. Please tell me\.")
MOST_MESSAGES = 20


def use_tools(request: Request) -> Answer | None:
    """The next call, a request for an argument that nobody gave, or a refusal to risk a call.

    None means that no call is due.

    `tool_choice` is honoured. A call that it forces has blanks where the conversation is silent.
    """
    tools, is_forced = _allowed(request), request.tool_choice not in ("auto", "none")
    if not tools:
        return None
    task, steps, background = _whole_task(request), steps_of(request), background_of(request)
    if steps and steps[-1].failed:
        if mended := repair(steps, tools, task, background):
            return Answer(tool_calls=(call_to(request, *mended),))
    else:
        done = Counter(step.call.name for step in steps if not step.failed)
        planned = plan(task, tools, background)
        for tool, filled in planned.calls:
            done[tool.name] -= 1
            if done[tool.name] >= 0:
                continue
            if planned.is_safe or is_forced:
                return _call(request, tool, filled, is_forced)
            why = f"I did not call {tool.name}. {not_followed(planned.left)}"
            return Answer(" ".join(filter(None, [answer_from_results(request), refusal(why)])))
    if not is_forced:
        return None
    tool = choose_tool(task, tools) or tools[0]
    return _call(request, tool, fill(tool.parameters, task, background), is_forced)


def report(request: Request) -> str | None:
    """`answer_from_results`, and then what the task asked that no call took into account."""
    if not (results := answer_from_results(request)):
        return None
    planned = plan(_whole_task(request), request.tools, background_of(request))
    return results + caveat(planned.left if planned.calls else ())


def background_of(request: Request) -> list[str]:
    """What else has been said, the latest first."""
    task = task_position(request)
    said = [
        m.content for n, m in enumerate(request.messages) if n != task and m.role != "assistant"
    ]
    return [without_form(task_of(request))[1], *said[::-1][:MOST_MESSAGES]]


def left_blank(filled: Filled) -> tuple[str, ...]:
    return tuple(f"left blank: {name}" for name in filled.missing)


def _allowed(request: Request) -> Sequence[ToolSpec]:
    choice = request.tool_choice
    if choice in ("auto", "none"):
        return request.tools if choice == "auto" else ()
    if tools := [tool for tool in request.tools if choice in ("required", tool.name)]:
        return tools
    raise cannot(f"tool_choice is {choice!r}, and the request offers no such tool.")


def _call(request: Request, tool: ToolSpec, filled: Filled, is_forced: bool) -> Answer:
    if filled.missing and not is_forced:
        question = f"To call {tool.name} I need: {', '.join(filled.missing)}. Please tell me."
        return Answer(" ".join(filter(None, [answer_from_results(request), question])))
    arguments = filled.value if isinstance(filled.value, dict) else {}
    call = call_to(request, tool.name, arguments)
    return Answer(tool_calls=(call,), directives=left_blank(filled))


def _whole_task(request: Request) -> str:
    """A reply to "I need: ..." continues the task that came before it."""
    task, position = without_form(task_of(request))[0], task_position(request)
    if is_question(task):
        return task
    while position >= 2 and ASKED_FOR_MORE.search(request.messages[position - 1].content):
        position = task_position(Request(request.messages[: position - 1]))
        task = f"{request.messages[max(position, 0)].content}\n{task}"
    return task
