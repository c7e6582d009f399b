"""Read a request to Anthropic's Messages API as one of Chat Completions."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from agentlab.core.wire import Json
from agentlab.mock.http.body import BadRequest, Named, Shape, as_shape, read_shape
from agentlab.support.recent import Recent

CHOICES = {"auto": "auto", "any": "required", "none": "none"}
KEPT = 1000
THREADS: Recent[str, Json] = Recent(KEPT)  # each conversation so far, by the id of its last reply


class Text(Shape):
    type: Literal["text"]
    text: str


class ToolUse(Named):
    type: Literal["tool_use"]
    id: str
    input: dict[str, Any]


class ToolResult(Shape):
    type: Literal["tool_result"]
    tool_use_id: str
    content: list[Text] | str = ""
    is_error: bool | None = None


class Thinking(Shape):
    type: Literal["thinking", "redacted_thinking"]


Block = Annotated[Text | ToolUse | ToolResult | Thinking, Field(discriminator="type")]


class Turn(Shape):
    role: Literal["user", "assistant", "system"]
    content: list[Block] | str


class Tool(Named):
    type: Literal["custom"] | None = None
    description: str | None = None
    input_schema: dict[str, Any]
    strict: bool | None = None


class Choice(Shape):
    type: Literal["auto", "any", "none", "tool"]
    name: str | None = None
    disable_parallel_tool_use: bool | None = None


class Format(Shape):
    schema_: dict[str, Any] = Field(alias="schema")


class Output(Shape):
    format: Format | None = None
    effort: str | None = None


class Thread(Shape):
    type: Literal["create", "continue"]
    previous_message_id: str = ""


class Body(Shape):
    model: str
    max_tokens: int = Field(ge=1)
    messages: list[Turn] = Field(min_length=1)
    system: list[Text] | str | None = None
    tools: list[Tool] | None = None
    tool_choice: Choice | None = None
    output_config: Output | None = None
    stop_sequences: list[str] | None = None
    temperature: Annotated[float, Field(ge=0, le=1)] | None = None
    top_p: float | None = None
    stream: bool | None = None
    thread: Thread | None = None


def read(data: bytes) -> tuple[Json, Json]:
    asked, given = read_shape(data, Body, "`model`, `max_tokens` and `messages`")
    if given.thread and given.thread.type == "continue":  # the client's tool runner does this
        if (earlier := THREADS.get(given.thread.previous_message_id)) is None:
            raise BadRequest(
                f"That thread is not known: only the last {KEPT:,} replies are kept, until the "
                "server stops. Send the whole conversation.",
                "thread.previous_message_id",
            )
        asked = earlier | asked | {"messages": earlier["messages"] + asked["messages"]}
        given = as_shape(asked, Body)
    system = [{"role": "system", "content": _text(given.system)}] if given.system else []
    body = given.model_dump(include={"model", "max_tokens", "temperature", "top_p", "stream"})
    body["messages"] = system + [m for turn in given.messages for m in _messages(turn)]
    body["stop"] = given.stop_sequences
    body["tools"] = [
        {
            "type": "function",
            "function": tool.model_dump(
                include={"name", "description", "strict"}, exclude_none=True
            )
            | {"parameters": tool.input_schema},
        }
        for tool in given.tools or ()
    ] or None
    if choice := given.tool_choice:
        if choice.type == "tool" and not choice.name:
            raise BadRequest("tool_choice of the type 'tool' needs a `name`.", "tool_choice.name")
        named = {"type": "function", "function": {"name": choice.name}}
        body["tool_choice"] = CHOICES.get(choice.type, named)
        body["parallel_tool_calls"] = False if choice.disable_parallel_tool_use else None
    if output := given.output_config:
        body["reasoning_effort"] = output.effort
        if output.format:
            schema = {"name": "reply", "schema": output.format.schema_, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return asked, {key: value for key, value in body.items() if value is not None}


def _messages(turn: Turn) -> Iterator[Json]:
    blocks = (
        [Text(type="text", text=turn.content)] if isinstance(turn.content, str) else turn.content
    )
    for result in (block for block in blocks if isinstance(block, ToolResult)):
        text = ("Error: " if result.is_error else "") + _text(result.content)
        yield {"role": "tool", "tool_call_id": result.tool_use_id, "content": text}
    texts = [block for block in blocks if isinstance(block, Text)]
    calls = [
        {"id": use.id, "type": "function"}
        | {"function": {"name": use.name, "arguments": json.dumps(use.input, ensure_ascii=False)}}
        for use in blocks
        if isinstance(use, ToolUse)
    ]
    if calls:
        yield {"role": "assistant", "content": _text(texts) or None, "tool_calls": calls}
    elif texts or not any(isinstance(block, ToolResult) for block in blocks):
        yield {"role": turn.role, "content": _text(texts)}


def _text(content: list[Text] | str) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content)
