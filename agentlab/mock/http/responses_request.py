"""Read a request to the Responses API as one of Chat Completions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from agentlab.core.wire import Json
from agentlab.mock.http.body import BadRequest, Named, Shape, read_shape
from agentlab.providers.responses import SAME_IN_BOTH
from agentlab.support.recent import Recent

KEPT = 1000
STORED: Recent[str, list[Json]] = Recent(KEPT)  # conversations, for `previous_response_id`


class Text(Shape):
    type: Literal["input_text", "output_text"]
    text: str


class Refusal(Shape):
    type: Literal["refusal"]
    text: str = Field(alias="refusal")


class Image(Shape):
    type: Literal["input_image"]
    image_url: str
    detail: str | None = None


Content = list[Annotated[Text | Refusal | Image, Field(discriminator="type")]] | str


class Turn(Shape):
    type: Literal["message"]
    role: Literal["system", "developer", "user", "assistant"]
    content: Content


class Call(Named):
    type: Literal["function_call"]
    call_id: str
    arguments: str


class Result(Shape):
    type: Literal["function_call_output"]
    call_id: str
    output: Content


class Reasoning(Shape):
    type: Literal["reasoning"]


def _typed(item: Any) -> Any:
    return {"type": "message"} | item if isinstance(item, dict) else item


Item = Annotated[
    Turn | Call | Result | Reasoning, Field(discriminator="type"), BeforeValidator(_typed)
]


class Tool(Shape):
    type: Literal["function"]
    name: str = Field(min_length=1)
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class Format(Shape):
    type: Literal["text", "json_object", "json_schema"]
    schema_: dict[str, Any] | None = Field(None, alias="schema")


class TextOptions(Shape):
    format: Format | None = None
    verbosity: str | None = None


class Effort(Shape):
    effort: str | None = None


class Body(Shape):
    model: str
    input: list[Item] | str
    instructions: str | None = None
    previous_response_id: str | None = None
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | Named | None = None
    text: TextOptions | None = None
    reasoning: Effort | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None
    stream: bool | None = None


def read(data: bytes) -> tuple[Json, Json]:
    asked, given = read_shape(data, Body, "`model` and `input`")
    for option in ("conversation", "prompt", "background"):
        if asked.get(option):
            raise BadRequest(f"`{option}` is not supported. Send the messages as `input`.", option)
    choice, text = given.tool_choice, given.text or TextOptions()
    body = {key: asked.get(key) for key in SAME_IN_BOTH} | {
        "messages": _messages(given),
        "max_completion_tokens": given.max_output_tokens,
        "tools": [_function(tool) for tool in given.tools or ()] or None,
        "tool_choice": _function(choice) if isinstance(choice, Named) else choice,
        "reasoning_effort": given.reasoning and given.reasoning.effort,
        "verbosity": text.verbosity,
    }
    if text.format and text.format.type != "text":
        body["response_format"] = form = {"type": text.format.type}
        if text.format.type == "json_schema":
            if text.format.schema_ is None:
                raise BadRequest("text.format needs its `schema`.", "text.format.schema")
            schema = {key: v for key, v in asked["text"]["format"].items() if key != "type"}
            body["response_format"] = form | {"json_schema": schema}
    return asked, {key: value for key, value in body.items() if value is not None}


def _messages(given: Body) -> list[Json]:
    earlier = STORED.get(given.previous_response_id) if given.previous_response_id else []
    if earlier is None:
        raise BadRequest(
            f"There is no response {given.previous_response_id!r}: only the last {KEPT:,} that "
            "were stored are kept, until the server stops. Send the messages as `input`.",
            "previous_response_id",
        )
    new: list[Json] = []
    if isinstance(given.input, str):
        new.append({"role": "user", "content": given.input})
    for item in given.input:
        if isinstance(item, Turn):
            new.append({"role": item.role, "content": _content(item.content)})
        elif isinstance(item, Result):
            content = _content(item.output)
            new.append({"role": "tool", "tool_call_id": item.call_id, "content": content})
        elif isinstance(item, Call):  # the calls of one reply belong to one message
            if not new or new[-1]["role"] != "assistant":
                new.append({"role": "assistant", "content": None})
            function = {"name": item.name, "arguments": item.arguments}
            call = {"id": item.call_id, "type": "function", "function": function}
            new[-1].setdefault("tool_calls", []).append(call)
    if not earlier and not new:
        raise BadRequest("`input` has no message. Send at least one.", "input")
    system = [{"role": "system", "content": given.instructions}] if given.instructions else []
    return [*system, *earlier, *new]


def _content(content: Content) -> list[Json] | str:
    if isinstance(content, str):
        return content
    if not any(isinstance(part, Image) for part in content):
        return "\n".join(part.text for part in content if not isinstance(part, Image))
    return [
        {"type": "image_url", "image_url": {"url": part.image_url, "detail": part.detail or "auto"}}
        if isinstance(part, Image)
        else {"type": "text", "text": part.text}
        for part in content
    ]


def _function(described: Shape) -> Json:
    return {
        "type": "function",
        "function": described.model_dump(exclude={"type"}, exclude_none=True),
    }
