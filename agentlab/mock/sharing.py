"""Let a role of its own call the tools that a learner adds."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentlab.core import Request, ToolSpec
from agentlab.mock.assistant import assistant
from agentlab.mock.reading import is_request
from agentlab.mock.role import Answer, Role, play
from agentlab.mock.skills import task_of
from agentlab.mock.skills.choosing import fitting_tool
from agentlab.mock.skills.planning import clauses
from agentlab.mock.skills.steps import task_position, without_form

__all__ = ["calls_added_tools", "play_part"]


def calls_added_tools(role: Role, is_own: Callable[[ToolSpec], object] = lambda _: False) -> Role:
    """The assistant takes the parts of a task that fit a tool which is not the role's own."""

    @functools.wraps(role)
    def sharing(request: Request) -> Answer | str:
        tools = [tool for tool in request.tools if not tool.name.endswith("_to_coworker")]
        if not (added := [tool for tool in tools if not is_own(tool)]):
            return role(request)
        task = task_of(request)
        parts = clauses(without_form(task)[0])
        theirs = [part for part in parts if fitting_tool(part, tools) in added]
        if not theirs:
            return role(request)
        if not any(is_request(part) for part in parts if part not in theirs):
            return play_part(assistant, request, task, added)
        side = play_part(
            assistant, replace(request, response_schema=None), "\n".join(theirs), added
        )
        if side.tool_calls:
            return side
        for part in theirs:
            task = task.replace(part, "", 1)
        own = play_part(role, request, task, [t for t in request.tools if t not in added])
        is_prose = not own.tool_calls and request.response_schema is None
        return replace(own, text=f"{own.text}\n{side.text}") if is_prose else own

    return sharing


def play_part(role: Role, request: Request, task: str, tools: Sequence[ToolSpec]) -> Answer:
    """Play a role that sees only this task, these tools, and the calls of these tools."""
    position, names = task_position(request), {tool.name for tool in tools}
    hidden = {
        call.id
        for message in request.messages[position + 1 :]
        for call in message.tool_calls
        if call.name not in names
    }
    messages = [
        replace(message, content=task) if number == position else message
        for number, message in enumerate(request.messages)
        if not hidden & {message.tool_call_id, *(call.id for call in message.tool_calls)}
    ]
    answer = play(role, replace(request, messages=messages, tools=tools))
    new_ids = (f"call_{len(request.messages)}_{n}" for n in range(len(answer.tool_calls)))
    calls = (replace(call, id=new) for call, new in zip(answer.tool_calls, new_ids, strict=True))
    return replace(answer, tool_calls=tuple(calls))
