"""Where a conversation stands: the task, and the tool calls that were made for it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from agentlab.core import Request, ToolCall
from agentlab.mock.text import json_in

# What frameworks say, as the user, to move a model on after a tool's result.
NUDGE = re.compile(r"(?i)\btool(?:'s)? (?:results?|outputs?)\b|\bfinal answer\b|^\W*try again")
# CrewAI follows a task with a form of its own, and then with the results of earlier tasks.
CREW_FORM = "\nThis is the expected criteria for your final answer:"
CREW_CONTEXT = "\nThis is the context you're working with:"
CREW_END = "Provide your complete response:"
FAILURE = re.compile(
    r"(?i)^\W*(?:\w*error|\w*exception|traceback|failed|invalid|bad arguments|unknown tool|"
    r"no such tool|there is no tool|the arguments of|an error occurred|tool \S+ (?:not|failed))\b"
    r"|^.{0,40}\bvalidation errors? for\b"
)


@dataclass(frozen=True)
class Step:
    call: ToolCall
    result: str

    @property
    def hands_over(self) -> bool:
        """Whether the call passed the task to another agent."""
        is_transfer = self.call.name.startswith("transfer_to_") and not json_in(self.call.arguments)
        return is_transfer or self.call.name.endswith("_to_coworker")

    @property
    def failed(self) -> bool:
        if isinstance(data := json_in(self.result), dict):
            return bool(data.get("error")) or data.get("ok") is False
        return bool(FAILURE.search(self.result[:200]))


def task_of(request: Request) -> str:
    """The last thing that a user asked for."""
    position = task_position(request)
    return request.messages[position].content if position >= 0 else ""


def without_form(task: str) -> tuple[str, str]:
    """What a task asks, and the context that came with it."""
    asked, _, rest = task.partition(CREW_FORM)
    context = rest.partition(CREW_CONTEXT)[2].removesuffix(CREW_END).strip()
    return asked.removesuffix(CREW_END).strip().removeprefix("Current Task: "), context


def steps_of(request: Request) -> list[Step]:
    """The calls made since the task was set, each with its result."""
    calls: dict[str, ToolCall] = {}
    steps = []
    for message in request.messages[task_position(request) + 1 :]:
        calls |= {call.id: call for call in message.tool_calls}
        if message.role == "tool":
            unseen = ToolCall("", message.name or "The tool", "{}")
            steps.append(Step(calls.get(message.tool_call_id or "", unseen), message.content))
    return steps


def task_position(request: Request) -> int:
    messages = request.messages
    for position in reversed(range(len(messages))):
        follows_result = position > 0 and messages[position - 1].role == "tool"
        message = messages[position]
        if message.role == "user" and not (follows_result and NUDGE.search(message.content)):
            return position
    return -1


def call_to(request: Request, name: str, arguments: dict[str, Any], number: int = 0) -> ToolCall:
    """A call whose id is new to the conversation. `number` tells apart the calls of one reply."""
    text = json.dumps(arguments, ensure_ascii=False)
    return ToolCall(f"call_{len(request.messages)}_{number}", name, text)


def answer_from_results(request: Request) -> str | None:
    """Say what the tools returned, or None if none has. A failure that was mended is left out."""
    steps = [step for step in steps_of(request) if not step.hands_over]
    told = [_tell(step) for step in steps if not step.failed or step is steps[-1]]
    return " ".join(dict.fromkeys(told)) or None


def _tell(step: Step) -> str:
    name, result = step.call.name, step.result.strip()
    if step.failed:
        return f"I could not finish: {name} failed with: {result.rstrip('.')}."
    if result in ("", "[]", "{}", "null", "None"):
        return f"{name} found nothing."
    if isinstance(data := json_in(result), dict):
        result = ", ".join(f"{key}: {value}" for key, value in data.items())
    return f"{name} says: {result}" + ("" if result.endswith((".", "!", "?")) else ".")
