"""Let a role of its own call the tools that a learner adds."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentlab.core import Request, ToolSpec
from agentlab.mock.assistant import assistant
from agentlab.mock.limits import without_caveat
from agentlab.mock.reading import is_request
from agentlab.mock.role import Answer, Role, play
from agentlab.mock.skills import task_of
from agentlab.mock.skills.choosing import fitting_tool, topics, vocabulary
from agentlab.mock.skills.planning import clauses, plan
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
        fits = {part: tool for part in parts if (tool := _added_for(part, tools, added))}
        if not fits:
            return role(request)
        side = play_part(assistant, replace(request, response_schema=None), "\n".join(fits), added)
        # The role keeps whatever a part says besides what the added tool accounts for.
        rest = {
            part: _without(part, tool) if plan(part, [tool]).left else ""
            for part, tool in fits.items()
        }
        if not any(rest.get(part, is_request(part)) for part in parts):
            return play_part(assistant, request, task, added)
        if side.tool_calls:
            return side
        for part, kept in rest.items():
            task = task.replace(part, kept, 1)
        own = play_part(role, request, task, [t for t in request.tools if t not in added])
        if own.tool_calls or request.response_schema is not None:
            return own
        body = without_caveat(own.text)
        return replace(own, text=f"{body}\n{without_caveat(side.text)}{own.text[len(body) :]}")

    return sharing


def _added_for(part: str, tools: list[ToolSpec], added: list[ToolSpec]) -> ToolSpec | None:
    """The added tool that fits best, or one whose name the part has beside the role's own work."""
    if (best := fitting_tool(part, tools)) in added:
        return best
    named = topics(part) - (vocabulary(best) if best else set())
    return fitting_tool(part, [tool for tool in added if named & topics(tool.name)])


def _without(part: str, tool: ToolSpec) -> str:
    return " ".join(word for word in part.split(" ") if not topics(word) & topics(tool.name))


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
