"""Convert messages and requests to and from the JSON of OpenAI's Chat Completions API.

The `dump_` functions make the JSON that is sent over HTTP, and the `load_` functions read it.
"""

from typing import Any

from agentlab.core.messages import Message, ToolCall
from agentlab.core.model import NotSet, Request
from agentlab.core.tools import ToolSpec

Json = dict[str, Any]
SPEAKERS = {"developer": "system", "function": "tool"}  # other names for the same thing
MESSAGE_FIELDS = {"role", "content", "refusal", "name", "tool_calls", "tool_call_id"}
CALL_FIELDS = {"id", "type", "function", "index"}


def dump_message(message: Message) -> Json:
    """Return the JSON form of a message. Optional fields that are empty are left out."""
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.tool_calls
    ]
    extras = {"name": message.name, "tool_calls": calls, "tool_call_id": message.tool_call_id}
    content = message.content or (None if calls else "")
    data = {"role": message.role, "content": content} | {k: v for k, v in extras.items() if v}
    return attach(data, message.attached or {})


def load_message(data: Json) -> Message:
    """Make a Message from its JSON form. Content that comes in parts is joined into one text."""
    content = data.get("content") or data.get("refusal") or ""
    if not isinstance(content, str):
        content = "\n".join(map(_text_of, content))
    calls = tuple(
        ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
        for call in data.get("tool_calls") or ()
    )
    role: Any = SPEAKERS.get(data["role"], data["role"])
    attached = attached_to(data) or None
    return Message(role, content, data.get("name"), calls, data.get("tool_call_id"), attached)


def attached_to(message: Json) -> Json:
    """Return the extra fields that a provider put in a message.

    Those that belong to tool calls are under "tool_calls", by the call's id.
    """
    on_calls = {
        call["id"]: fields
        for call in message.get("tool_calls") or ()
        if (fields := {key: v for key, v in call.items() if v and key not in CALL_FIELDS})
    }
    own = {key: value for key, value in message.items() if value and key not in MESSAGE_FIELDS}
    return own | ({"tool_calls": on_calls} if on_calls else {})


def attach(message: Json, attached: Json) -> Json:
    """Return a copy of the message with the fields from `attached_to` put back."""
    on_calls = attached.get("tool_calls", {})
    calls = [call | on_calls.get(call["id"], {}) for call in message.get("tool_calls") or ()]
    own = {key: value for key, value in attached.items() if key != "tool_calls"}
    return message | own | ({"tool_calls": calls} if calls else {})


def _text_of(part: Json) -> str:
    kind = part["type"]
    return str(part[kind]) if kind in ("text", "refusal") else f"[{kind}]"


def dump_request(request: Request) -> Json:
    """Return the body of an HTTP request, with only the settings in use and no model name."""
    body: Json = {
        "messages": [dump_message(message) for message in request.messages],
        "temperature": None if isinstance(request.temperature, NotSet) else request.temperature,
        "seed": request.seed,
        "max_completion_tokens": request.max_tokens,
        "stop": list(request.stop) or None,
    }
    if request.tools:
        fields = ("name", "description", "parameters")
        specs = [{field: getattr(tool, field) for field in fields} for tool in request.tools]
        body["tools"] = [{"type": "function", "function": spec} for spec in specs]
        if (choice := request.tool_choice) in ("none", "required"):
            body["tool_choice"] = choice
        elif choice != "auto":
            body["tool_choice"] = {"type": "function", "function": {"name": choice}}
    if request.response_schema:
        schema = {"name": "reply", "schema": request.response_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.response_schema is not None:
        body["response_format"] = {"type": "json_object"}
    return {key: value for key, value in body.items() if value is not None}


def load_request(body: Json) -> Request:
    """Make a Request from the body of an HTTP request, which must already be validated."""
    specs = [tool["function"] for tool in body.get("tools") or ()]
    choice, stop = body.get("tool_choice") or "auto", body.get("stop") or ()
    form = body.get("response_format") or {"type": "text"}
    schema = (form.get("json_schema") or {}).get("schema") or {}
    return Request(
        tuple(map(load_message, body["messages"])),
        tuple(
            ToolSpec(s["name"], s.get("description") or "", s.get("parameters") or {})
            for s in specs
        ),
        choice if isinstance(choice, str) else choice["function"]["name"],
        None if form["type"] == "text" else schema,
        NotSet() if body.get("temperature") is None else body["temperature"],
        body.get("seed"),
        body.get("max_completion_tokens") or body.get("max_tokens"),
        (stop,) if isinstance(stop, str) else tuple(stop),
    )
