"""Send a Chat Completions request to a provider that takes it only on the Responses API."""

from collections.abc import Iterator
from typing import Any

from agentlab.core.wire import Json
from agentlab.providers.chunks import chunk, chunks_of, heading

ITEMS = "reasoning_items"  # the field of a message that keeps the model's reasoning for it
SAME_IN_BOTH = (
    *("model", "stream", "temperature", "top_p", "parallel_tool_calls", "user", "metadata"),
    *("store", "service_tier", "prompt_cache_key", "safety_identifier"),
)


def request_for(body: Json) -> Json:
    form = body.get("response_format") or {}
    text = {
        "format": form and {"type": form["type"], **(form.get("json_schema") or {})},
        "verbosity": body.get("verbosity"),
    }
    choice = body.get("tool_choice")
    request = {
        "input": [item for message in body["messages"] for item in _items(message)],
        "max_output_tokens": body.get("max_completion_tokens") or body.get("max_tokens"),
        # Unlike Chat Completions, this API makes tools strict and stores replies unless told.
        "tools": [{"strict": False} | _flat(tool) for tool in body.get("tools") or ()],
        "tool_choice": _flat(choice) if isinstance(choice, dict) else choice,
        "text": {key: value for key, value in text.items() if value},
        "reasoning": body.get("reasoning_effort") and {"effort": body["reasoning_effort"]},
        "include": ["reasoning.encrypted_content"],
    }
    same = {key: body[key] for key in SAME_IN_BOTH if key in body}
    return {"store": False} | same | {key: value for key, value in request.items() if value}


def completion_of(response: Json) -> Json:
    items = response["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    calls = [
        {"id": item["call_id"], "type": "function"}
        | {"function": {"name": item["name"], "arguments": item["arguments"]}}
        for item in items
        if item["type"] == "function_call"
    ]
    more = {"tool_calls": calls, ITEMS: [item for item in items if item["type"] == "reasoning"]}
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    message = {"role": "assistant", "content": text or None} | {k: v for k, v in more.items() if v}
    reason = (response.get("incomplete_details") or {}).get("reason")
    ending = "length" if reason == "max_output_tokens" else reason
    counted = response.get("usage") or {}
    return heading(response.get("model", "")) | {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": counted.get("input_tokens", 0),
            "completion_tokens": counted.get("output_tokens", 0),
            "total_tokens": counted.get("total_tokens", 0),
        },
    }


def chunks_from(events: Iterator[Json], model: str) -> Iterator[Json]:
    head, has_begun = heading(model), False
    for event in events:
        if event["type"] in ("response.output_text.delta", "response.refusal.delta"):
            opening, has_begun = {} if has_begun else {"role": "assistant"}, True
            yield chunk(head, opening | {"content": event["delta"]})
        elif event["type"] in ("response.completed", "response.incomplete"):
            completion = completion_of(event["response"]) | head
            (choice,) = completion["choices"]
            choice["finish_reason"] = ending_of(choice)
            yield from chunks_of(completion, text_is_sent=has_begun)
        elif event["type"] == "response.failed":
            yield {"error": event["response"].get("error") or "The response failed."}
        elif event["type"] == "error":
            yield {"error": event.get("error") or event}


def ending_of(choice: Json) -> str:
    """Some providers give no finish reason, or give "stop" for a reply that calls tools."""
    ending = choice.get("finish_reason") or "stop"
    return "tool_calls" if ending == "stop" and choice["message"].get("tool_calls") else ending


def _items(message: Json) -> Iterator[Json]:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = [_part(part, message["role"]) for part in content]
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": content,
        }
        return
    yield from message.get(ITEMS, ())
    if content or not message.get("tool_calls"):
        yield {"role": message["role"], "content": content}
    for call in message.get("tool_calls") or ():
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _part(part: Json, role: str) -> Json:
    if part["type"] == "text":
        return {
            "type": "output_text" if role == "assistant" else "input_text",
            "text": part["text"],
        }
    if part["type"] == "image_url":
        image = part["image_url"]
        return {
            "type": "input_image",
            "image_url": image["url"],
            "detail": image.get("detail", "auto"),
        }
    return {"type": "input_file", **part["file"]} if part["type"] == "file" else part


def _flat(nested: Json) -> dict[str, Any]:
    return {"type": nested["type"], **nested[nested["type"]]}
