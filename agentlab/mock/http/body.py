"""Check the body of a chat completions request. Fields that change nothing here are ignored."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agentlab.core import Model, ModelError
from agentlab.core.wire import Json, load_request
from agentlab.providers.relay import JsonModel


class BadRequest(ModelError):
    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message, 400, "invalid_request")
        self.param = param


class Shape(BaseModel):
    model_config = ConfigDict(strict=True)


class Part(Shape):
    type: Literal["text", "refusal"]
    text: str | None = None
    refusal: str | None = None


class Named(Shape):
    name: str = Field(min_length=1)


class Called(Named):
    arguments: str


class Call(Shape):
    id: str
    function: Called


class Turn(Shape):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[Part] | str | None = None
    refusal: str | None = None
    name: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None


class Function(Named):
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Offer(Shape):
    type: Literal["function"]
    function: Function


class Choice(Shape):
    function: Named


class Schema(Shape):
    schema_: dict[str, Any] | None = Field(None, alias="schema")


class Format(Shape):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Schema | None = None


class StreamOptions(Shape):
    include_usage: bool | None = None


class AnyBody(Shape):
    """What must be right whichever model answers. A real model judges the rest itself."""

    model: str
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    stop: list[str] | str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Annotated[int, Field(ge=1)] | None = None


class Body(Shape):
    messages: list[Turn] = Field(min_length=1)
    tools: list[Offer] | None = None
    tool_choice: Literal["auto", "none", "required"] | Choice | None = None
    parallel_tool_calls: bool | None = None
    response_format: Format | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    seed: int | None = None
    n: int | None = None


S = TypeVar("S", bound=Shape)


def read_shape(data: bytes, shape: type[S], needs: str) -> tuple[Json, S]:
    """A body as it was sent, and as checked against `shape`."""
    try:
        body = json.loads(data, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"The body is not JSON ({error}). Send one JSON object.") from None
    if not isinstance(body, dict):
        raise BadRequest(f"The body is not a JSON object. Send one with {needs}.")
    return body, as_shape(body, shape)


def as_shape(body: Json, shape: type[S]) -> S:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        raise _locate(error, body) from None


def check_for(model: Model, body: Json) -> None:
    """Raise BadRequest, with what is wrong, unless `model` can be given this request."""
    if isinstance(model, JsonModel):
        with suppress(LookupError, TypeError, AttributeError):
            if load_request(body).tokens:
                return
    checked = as_shape(body, Body)
    for number, turn in enumerate(checked.messages):
        _check_turn(turn, f"messages[{number}]")
    _check_options(checked)
    if body.get("functions"):
        raise BadRequest("`functions` is not supported. Send them as `tools`.", "functions")


def _check_turn(turn: Turn, where: str) -> None:
    if turn.content is None and turn.role not in ("assistant", "function"):
        raise BadRequest(f"{where} has no content. Give it some text.", f"{where}.content")
    if turn.role == "tool" and turn.tool_call_id is None:
        message = f"{where} is a tool's result. Give it the tool_call_id that it answers."
        raise BadRequest(message, f"{where}.tool_call_id")
    if isinstance(turn.content, list) and any(getattr(p, p.type) is None for p in turn.content):
        raise BadRequest(f"A content part of {where} has no text. Add it.", f"{where}.content")


def _check_options(body: Body) -> None:
    offered = [offer.function.name for offer in body.tools or ()]
    if body.tool_choice == "required" and not offered:
        raise BadRequest("tool_choice is 'required', but there are no tools.", "tool_choice")
    if isinstance(body.tool_choice, Choice) and body.tool_choice.function.name not in offered:
        raise BadRequest(f"tool_choice must name one of the tools: {offered}.", "tool_choice")
    form = body.response_format
    if form and form.type == "json_schema" and form.json_schema is None:
        raise BadRequest("response_format needs its `json_schema`.", "response_format.json_schema")
    if body.n not in (None, 1):
        raise BadRequest("Only n=1 is supported. Send one request for each reply.", "n")


def _locate(error: ValidationError, body: Any) -> BadRequest:
    problem = max(error.errors(), key=lambda found: len(found["loc"]))
    steps = []
    for step in problem["loc"]:  # it also names the members of unions, which the body does not
        with suppress(LookupError, TypeError):
            body = body[step]
            steps.append(step)
    if problem["type"] == "missing":
        steps.append(problem["loc"][-1])
    param = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
    said = "Input should be an object" if problem["type"] == "model_type" else problem["msg"]
    advice = " Only text is supported." if param.endswith("].type") and "content" in param else ""
    return BadRequest(f"Invalid `{param}`: {said}.{advice}", param)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
