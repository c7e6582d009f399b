"""Native tool calling for mock roles, which reject the same conversations as a real API."""

from agentlab.core import ModelError, Request
from agentlab.mock.skills import steps_of
from agentlab.mock.text import json_in


def require_paired_calls(request: Request) -> None:
    """Refuse a tool call that has no result, and a result that has no call."""
    waiting: list[str] = []
    for message in request.messages:
        if message.role != "tool":
            if waiting:
                break
            waiting = [call.id for call in message.tool_calls]
        elif message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        else:
            raise ModelError(
                "A tool result has no matching call. Add the model's own message, `reply.message`, "
                "once, and after it one result for each of its calls."
            )
    if waiting:
        raise ModelError(
            f"The tool call {waiting[0]} has no result. "
            "Add the model's message once, and then a `tool_result` for each of its calls."
        )


def results_by_argument(request: Request) -> dict[str, str]:
    """For tools of one argument: what was passed so far, and what came back."""
    require_paired_calls(request)
    return {_sole_argument(step.call.arguments): step.result for step in steps_of(request)}


def _sole_argument(arguments: str) -> str:
    values = json_in(arguments)
    return str(next(iter(values.values()), "")) if isinstance(values, dict) else ""
