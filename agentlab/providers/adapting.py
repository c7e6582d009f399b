"""Change a request so that a provider takes it, going by what the provider said was wrong.

No model is known by name. A refusal suggests a change, and a change is kept once it has worked.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from agentlab.core.wire import Json
from agentlab.providers.chunks import cut_at
from agentlab.providers.refusals import Refusal

LIMITS = ("max_tokens", "max_completion_tokens")
ESSENTIAL = {"model", "messages", "tools", "n", "tool_choice", "response_format", *LIMITS}
ESSENTIAL_IN_MESSAGES = {"role", "content", "tool_calls", "tool_call_id"}
# The option is known and its value is wrong. That is the caller's mistake, so it is reported.
OUT_OF_RANGE = re.compile(
    r"(?i)[<>]=|\b(?:less|greater) than|\b(?:above|below|between|range|at most|too (?:large|long))"
)


class Change(NamedTuple):
    kind: str
    what: str = ""

    @property
    def notice(self) -> str | None:
        """What the caller should be told, if the change can alter the replies."""
        if self.kind == "drop" and self.what not in ("stop", "stream_options"):
            return f"`{self.what}` is left out"
        if self.kind == "in_prompt":
            return f"`{json.loads(self.what)[0]}` is asked for in the prompt, and is not enforced"
        return "tools are used with reasoning off" if self == NO_REASONING else None


RESPONSES = Change("responses")
NO_REASONING = Change("no_reasoning")
STRICT = Change("strict")


def changes_for(error: Refusal, asked: Json, body: Json) -> Iterator[Change]:
    """Changes that may get past this refusal, the likeliest first. `body` is what was sent."""
    if error.status not in (400, 404, 422) or error.code == "context_length_exceeded":
        return
    said = f"{error.param or ''} {error.said}"

    def named(keys: Iterable[str]) -> list[str]:
        """`said` starts with the blamed option, so the first one named is the likeliest."""
        places = {key: re.search(rf"\b{re.escape(key)}\b", said) for key in keys}
        return [key for _, key in sorted((at.start(), key) for key, at in places.items() if at)]

    if re.search(r"(?i)v1/responses|responses api", said):
        yield RESPONSES
    if error.status == 404:
        return
    if body.get("tools") and "reasoning_effort" in said and "none" in said:
        yield NO_REASONING
    if re.search(r"(?i)response.?format|json_schema|json_object|text\.format|json mode", said):
        form = body.get("response_format") or {}
        if "strict" in said and form.get("json_schema"):
            yield STRICT
        if form:
            yield _in_prompt("response_format", asked["response_format"])
    if OUT_OF_RANGE.search(said):
        return
    for key in named(body):
        if key in LIMITS:
            yield Change("rename", key)
        elif key == "tool_choice":
            yield _in_prompt(key, body[key])
        elif key not in ESSENTIAL:
            yield Change("drop", key)
    if "messages" in said:
        fields = {key for message in body["messages"] for key in message}
        yield from (Change("drop_field", key) for key in named(fields - ESSENTIAL_IN_MESSAGES))
    if error.param and error.param.startswith("reasoning") and "reasoning_effort" in body:
        yield Change("drop", "reasoning_effort")  # the Responses API has another name for it


def adapted(body: Json, changes: Sequence[Change]) -> Json:
    """The request to send. It is not streamed if `repaired` will have to edit the reply."""
    sent = dict(body)
    for key in ("response_format", "tool_choice"):
        if key in sent and _in_prompt(key, sent[key]) in changes:
            _ask_in_prompt(sent, key)
    for kind, what in changes:
        if kind == "drop":
            sent.pop(what, None)
        elif kind == "rename" and what in sent:
            sent[LIMITS[what == LIMITS[0]]] = sent.pop(what)
        elif kind == "drop_field":
            sent["messages"] = [{k: v for k, v in m.items() if k != what} for m in sent["messages"]]
    if STRICT in changes and (form := (sent.get("response_format") or {}).get("json_schema")):
        strict = form | {"strict": True, "schema": _closed(form.get("schema"))}
        sent["response_format"] = {"type": "json_schema", "json_schema": strict}
    if NO_REASONING in changes and sent.get("tools"):
        sent["reasoning_effort"] = "none"
    if RESPONSES in changes:
        sent.pop("stop", None)
    if any(body.get(key) and key not in sent for key in ("stop", "response_format", "stream")):
        sent.pop("stream", None)
        sent.pop("stream_options", None)
    return sent


def repaired(completion: Json, body: Json, sent: Json) -> Json:
    """Do here what the provider could not be asked to do."""
    for choice in completion["choices"]:
        if not isinstance(text := choice["message"].get("content"), str):
            continue
        if (stop := body.get("stop")) and "stop" not in sent:
            text, found = cut_at([stop] if isinstance(stop, str) else stop, text)
            if found and choice["finish_reason"] == "length":
                choice["finish_reason"] = "stop"
        if "response_format" in body and "response_format" not in sent:
            fenced = re.search(r"(?s)```(?:json)?\n(.*)```", text)
            text = fenced[1].strip() if fenced and not text.lstrip().startswith("{") else text
        choice["message"]["content"] = text
    return completion


def _in_prompt(key: str, value: Any) -> Change:
    """It is kept for this value alone, since the provider may take another schema or choice."""
    return Change("in_prompt", json.dumps([key, value]))


def _ask_in_prompt(sent: Json, key: str) -> None:
    value = sent.pop(key)
    if value == "none":
        sent.pop("tools", None)
    if value in ("none", "auto", {"type": "text"}):
        return
    if key == "tool_choice":
        tool = "one of the tools" if value == "required" else json.dumps(value)
        wish = f"Reply by calling {tool}."
    elif schema := (value.get("json_schema") or {}).get("schema"):
        wish = f"Give your final reply as JSON alone, to fit this schema: {json.dumps(schema)}"
    else:
        wish = "Give your final reply as one JSON object, and nothing else."
    first, *rest = sent["messages"]
    if first["role"] in ("system", "developer") and isinstance(first["content"], str):
        sent["messages"] = [first | {"content": f"{first['content']}\n\n{wish}"}, *rest]
    else:
        sent["messages"] = [{"role": "system", "content": wish}, first, *rest]


def _closed(schema: Any) -> Any:
    """A strict schema must forbid further keys in each object that lists its own."""
    if isinstance(schema, list):
        return [_closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    has_keys = schema.get("type") == "object" and "properties" in schema
    return ({"additionalProperties": False} if has_keys else {}) | {
        key: _closed(value) for key, value in schema.items()
    }
