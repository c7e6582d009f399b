"""/v1/responses: OpenAI's Responses API, from a request to the whole reply or its events."""

import itertools
import secrets
import time
from collections.abc import Iterator
from typing import Any

from agentlab.core import ModelError
from agentlab.core.wire import Json, load_message
from agentlab.mock.http import chat
from agentlab.mock.http.responses_request import STORED, read
from agentlab.providers.chunks import Exchange, Texts, words_of

__all__ = ["error", "error_event", "events", "read", "whole"]

error = chat.error
CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}
ECHOED = (
    *("instructions", "metadata", "temperature", "top_p", "max_output_tokens"),
    *("previous_response_id", "text"),
)


def whole(asked: Json, body: Json, completion: Json) -> Json:
    return _finished(_opening(asked), asked, body, completion)


def events(asked: Json, body: Json, exchange: Exchange) -> Iterator[str]:
    numbers, opening = itertools.count(), _opening(asked)

    def event(kind: str, **fields: Any) -> str:
        return chat.event({"type": f"response.{kind}", "sequence_number": next(numbers), **fields})

    yield event("created", response=opening)
    yield event("in_progress", response=opening)
    message = _message(opening, "") | {"status": "in_progress"}
    place, texts = (
        {"item_id": message["id"], "output_index": 0, "content_index": 0},
        Texts(exchange),
    )
    for number, piece in enumerate(texts):
        if number == 0:
            yield event("output_item.added", output_index=0, item=message | {"content": []})
            yield event("content_part.added", **place, part=message["content"][0])
        yield event("output_text.delta", **place, delta=piece, logprobs=[])
    response = _finished(opening, asked, body, texts.completion)
    for index, item in enumerate(response["output"]):
        if item["type"] == "message":
            (part,) = item["content"]
            yield event("output_text.done", **place, text=part["text"], logprobs=[])
            yield event("content_part.done", **place, part=part)
        else:
            empty = item | {"arguments": "", "status": "in_progress"}
            call = {"item_id": item["id"], "output_index": index}
            yield event("output_item.added", output_index=index, item=empty)
            for piece in words_of(item["arguments"]):
                yield event("function_call_arguments.delta", **call, delta=piece)
            call |= {"name": item["name"], "arguments": item["arguments"]}
            yield event("function_call_arguments.done", **call)
        yield event("output_item.done", output_index=index, item=item)
    yield event(response["status"], response=response)


def error_event(problem: ModelError) -> str:
    """The official client raises for an `error` field. Others read the fields beside it."""
    details = error(problem)
    return chat.event(details["error"] | details | {"type": "error", "sequence_number": 0})


def _opening(asked: Json) -> Json:
    return {key: asked.get(key) for key in ECHOED} | {
        "id": f"resp_{secrets.token_hex(12)}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "in_progress",
        "model": asked["model"],
        "output": [],
        "error": None,
        "incomplete_details": None,
        "tools": asked.get("tools") or [],
        "tool_choice": asked.get("tool_choice") or "auto",
        "parallel_tool_calls": asked.get("parallel_tool_calls") is not False,
    }


def _finished(opening: Json, asked: Json, body: Json, completion: Json) -> Json:
    choice, counted = completion["choices"][0], completion["usage"]
    said, reason = load_message(choice["message"]), CUT_SHORT.get(choice["finish_reason"])
    status = "incomplete" if reason else "completed"
    output = [_message(opening, said.content) | {"status": status}] if said.content else []
    output += [
        {"type": "function_call", "id": f"fc_{secrets.token_hex(12)}", "status": "completed"}
        | {"call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in said.tool_calls
    ]
    if asked.get("store") is not False:  # instructions hold for one response alone
        history = body["messages"][1 if asked.get("instructions") else 0 :]
        reply = {key: value for key, value in choice["message"].items() if value}
        STORED.put(opening["id"], [*history, {"content": said.content or None} | reply])
    usage = {
        "input_tokens": counted["prompt_tokens"],
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": counted["completion_tokens"],
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": counted["total_tokens"],
    }
    details = {"reason": reason} if reason else None
    ending = {"status": status, "incomplete_details": details, "output": output, "usage": usage}
    return opening | ending


def _message(opening: Json, text: str) -> Json:
    return {
        "type": "message",
        "id": opening["id"].replace("resp_", "msg_"),
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    }
