"""/v1/chat/completions."""

import json
from collections.abc import Iterator

from agentlab.core import ModelError
from agentlab.core.wire import Json
from agentlab.mock.http.body import AnyBody, read_shape
from agentlab.providers.chunks import Exchange

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def read(data: bytes) -> tuple[Json, Json]:
    body, _ = read_shape(data, AnyBody, "`model` and `messages`")
    return body, body


def whole(asked: Json, body: Json, completion: Json) -> Json:
    return completion


def events(asked: Json, body: Json, exchange: Exchange) -> Iterator[str]:
    with_usage = (body.get("stream_options") or {}).get("include_usage")
    for chunk in exchange:
        if with_usage:
            yield event({"usage": None} | chunk)
        elif chunk.get("choices"):
            yield event(chunk)
    yield "data: [DONE]\n\n"


def error(problem: ModelError) -> Json:
    kind = "server_error" if problem.status >= 500 else "invalid_request_error"
    details = {
        "message": str(problem),
        "type": ERROR_TYPES.get(problem.status, kind),
        "param": getattr(problem, "param", None),
        "code": None if problem.code is None else str(problem.code),
    }
    return {"error": details}


def error_event(problem: ModelError) -> str:
    return event(error(problem))


def event(data: Json) -> str:
    """One server-sent event. It is named after its `type`, if it has one."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
