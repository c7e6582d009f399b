"""/v1/messages: Anthropic's Messages API."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field

from agentlab.core import ModelError
from agentlab.core.wire import Json, load_message, load_request
from agentlab.mock.http.body import BadRequest, Named, Shape, read_shape
from agentlab.mock.http.chat import ERROR_TYPES, event
from agentlab.providers.chunks import Exchange, Texts, words_of

STOP_REASONS = {"tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
CHOICES = {"auto": "auto", "any": "required", "none": "none"}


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


def read(data: bytes) -> tuple[Json, Json]:
    asked, given = read_shape(data, Body, "`model`, `max_tokens` and `messages`")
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


def whole(asked: Json, body: Json, completion: Json) -> Json:
    choice, usage = completion["choices"][0], completion["usage"]
    said, stop = load_message(choice["message"]), choice.get("stop_reason")
    stop = stop if stop in body.get("stop", ()) else None
    content: list[Json] = [{"type": "text", "text": said.content}] if said.content else []
    content += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": _object(call.arguments)}
        for call in said.tool_calls
    ]
    ending = STOP_REASONS.get(choice["finish_reason"], "stop_sequence" if stop else "end_turn")
    counted = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    return _opening(body) | {
        "content": content,
        "stop_reason": ending,
        "stop_sequence": stop,
        "usage": counted,
    }


def events(asked: Json, body: Json, exchange: Exchange) -> Iterator[str]:
    def block(kind: str, index: int, **fields: Any) -> str:
        return event({"type": f"content_block_{kind}", "index": index, **fields})

    usage = {"input_tokens": load_request(body).tokens, "output_tokens": 0}
    yield event({"type": "message_start", "message": _opening(body) | {"usage": usage}})
    texts, blocks = Texts(exchange), 0
    for piece in texts:
        if not blocks:
            blocks = 1
            yield block("start", 0, content_block={"type": "text", "text": ""})
        yield block("delta", 0, delta={"type": "text_delta", "text": piece})
    if blocks:
        yield block("stop", 0)
    said = load_message(texts.completion["choices"][0]["message"])
    for index, call in enumerate(said.tool_calls, blocks):
        opening = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        yield block("start", index, content_block=opening)
        for piece in words_of(call.arguments):
            yield block("delta", index, delta={"type": "input_json_delta", "partial_json": piece})
        yield block("stop", index)
    message = whole(asked, body, texts.completion)
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    yield event({"type": "message_delta", "delta": ending, "usage": message["usage"]})
    yield event({"type": "message_stop"})


def error(problem: ModelError) -> Json:
    kinds = ERROR_TYPES | {404: "not_found_error", 413: "request_too_large"}
    kind = "api_error" if problem.status >= 500 else "invalid_request_error"
    details = {"type": kinds.get(problem.status, kind), "message": str(problem)}
    return {"type": "error", "error": details}


def error_event(problem: ModelError) -> str:
    return event(error(problem))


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


def _object(arguments: str) -> Json:
    """This API cannot carry arguments that are not a JSON object."""
    with suppress(ValueError):
        if isinstance(value := json.loads(arguments), dict):
            return value
    return {}


def _opening(body: Json) -> Json:
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
    }
