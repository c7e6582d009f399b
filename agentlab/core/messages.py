"""A conversation is a list of messages. The model sees that list and nothing else."""

from dataclasses import dataclass, field
from typing import Any, Literal

Speaker = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. `arguments` is JSON text as the model wrote it."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    role: Speaker
    content: str = ""
    name: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # What a provider added to its own message, such as a signature. It expects to get it back.
    attached: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        calls = [f"{call.name}({call.arguments})" for call in self.tool_calls]
        return "\n".join(filter(None, [self.content, *calls]))


def system(content: str) -> Message:
    return Message("system", content)


def user(content: str, name: str | None = None) -> Message:
    return Message("user", content, name)


def assistant(content: str, name: str | None = None) -> Message:
    return Message("assistant", content, name)


def tool_result(call: ToolCall, content: str) -> Message:
    return Message("tool", content, call.name, tool_call_id=call.id)
