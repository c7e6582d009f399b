"""A conversation is a list of messages. The model sees that list and nothing else."""

from dataclasses import dataclass, field
from typing import Any, Literal

Speaker = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool.

    `arguments` is the text that the model wrote. It should be JSON, but may be invalid.
    """

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    """One message of a conversation.

    `role` is the kind of speaker, and `name` can tell several agents apart. An assistant message
    may ask for tools in `tool_calls`. A tool message answers the call whose id is `tool_call_id`.
    """

    role: Speaker
    content: str = ""
    name: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # Extra fields from the provider, such as a signature. Later requests must send them back.
    attached: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        calls = [f"{call.name}({call.arguments})" for call in self.tool_calls]
        return "\n".join(filter(None, [self.content, *calls]))


def system(content: str) -> Message:
    """Make a system message: the instructions that the model should follow throughout."""
    return Message("system", content)


def user(content: str, name: str | None = None) -> Message:
    """Make a user message: input for the model, from a person or from another agent."""
    return Message("user", content, name)


def assistant(content: str, name: str | None = None) -> Message:
    """Make an assistant message: something that the model said earlier in the conversation."""
    return Message("assistant", content, name)


def tool_result(call: ToolCall, content: str) -> Message:
    """Make the tool message that gives the model the result of `call`."""
    return Message("tool", content, call.name, tool_call_id=call.id)
