"""/v1/messages: Anthropic's Messages API."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agentlab.core import ModelError
from agentlab.core.wire import Json, load_message, load_request
from agentlab.mock.http.chat import ERROR_TYPES, event
from agentlab.mock.http.messages_request import THREADS, read
from agentlab.providers.chunks import Exchange, Texts, words_of

__all__ = ["error", "error_event", "events", "read", "whole"]

STOP_REASONS = {"tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}


def whole(asked: Json, body: Json, completion: Json) -> Json:
    return _finished(_opening(body), asked, body, completion)


def _finished(opening: Json, asked: Json, body: Json, completion: Json) -> Json:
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
    if asked.get("thread"):
        history = [*asked["messages"], {"role": "assistant", "content": content}]
        fixed = {key: asked[key] for key in ("system", "tools") if key in asked}
        THREADS.put(opening["id"], fixed | {"messages": history})
    return opening | {
        "content": content,
        "stop_reason": ending,
        "stop_sequence": stop,
        "usage": counted,
    }


def events(asked: Json, body: Json, exchange: Exchange) -> Iterator[str]:
    def block(kind: str, index: int, **fields: Any) -> str:
        return event({"type": f"content_block_{kind}", "index": index, **fields})

    start = _opening(body) | {
        "usage": {"input_tokens": load_request(body).tokens, "output_tokens": 0}
    }
    yield event({"type": "message_start", "message": start})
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
    message = _finished(start, asked, body, texts.completion)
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
