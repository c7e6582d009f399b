"""The reading end of AG-UI: bytes become events, and events become what a person sees.

It follows text messages, tool calls, state and interrupts, one run a stream. Other events (steps,
reasoning, the CHUNK short forms, types yet to be invented) are passed over.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from agentlab.core import AgentlabError

Json = dict[str, Any]


class StreamError(AgentlabError):
    """The stream broke the protocol. An agent's own failure is an event, RUN_ERROR."""


def read_events(chunks: Iterable[bytes]) -> Iterator[Json]:
    """Parse server-sent events, wherever the network has cut them."""
    import httpx
    from httpx_sse import EventSource

    tail = b""

    def watched() -> Iterator[bytes]:
        nonlocal tail
        for chunk in chunks:
            tail = (tail + chunk)[-80:]
            yield chunk

    stream = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=watched())
    yield from (_parse(event.data) for event in EventSource(stream).iter_sse() if event.data)
    # The standard drops an unfinished event silently, which would hide a learner's mistake.
    if rest := tail.replace(b"\r\n", b"\n").rpartition(b"\n\n")[2].strip():
        raise StreamError(
            f"The stream was dropped inside an event, which must end in a blank line: {rest!r}"
        )


def _parse(data: str) -> Json:
    from ag_ui.core import EventType
    from pydantic import ValidationError

    try:
        event: Json = json.loads(data)
        if event["type"] in {kind.value for kind in EventType}:
            # By default the SDK also accepts snake_case, which a browser would not.
            _schema().validate_json(data, by_alias=True, by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, LookupError, TypeError, RecursionError):
        problem = "not a JSON object with a type"
    else:
        return event
    raise StreamError(f"Malformed event ({problem}): {data[:120]}")


@cache
def _schema() -> Any:
    from ag_ui.core import Event
    from pydantic import TypeAdapter

    return TypeAdapter(Event)


class Screen:
    """One conversation, as its events have described it so far."""

    def __init__(self) -> None:
        self.messages: list[Json] = []  # in AG-UI's own form, to be sent with the next run
        self.state: Any = None
        self.interrupts: list[Json] = []
        self.events: list[Json] = []  # of the latest run
        self.error = ""
        self._texts: dict[str, Json] = {}
        self._calls: dict[str, Json] = {}
        self._open: list[str] = []

    def follow(self, chunks: Iterable[bytes]) -> Iterator[Json]:
        """Apply one run's events, yielding each once it is on the screen."""
        self.events, self.error, self._open = [], "", []
        for event in read_events(chunks):
            self._apply(event)
            self.events.append(event)
            yield event
        if not self._has_ended():
            raise StreamError("The stream was dropped before RUN_FINISHED or RUN_ERROR.")

    def _has_ended(self) -> bool:
        return bool(self.events) and self.events[-1]["type"] in ("RUN_FINISHED", "RUN_ERROR")

    def _apply(self, event: Json) -> None:
        def insist(condition: object, problem: str) -> None:
            if not condition:
                number = len(self.events) + 1
                raise StreamError(f"Out of order: event {number}, {event['type']}, {problem}.")

        if event["type"] != "RUN_ERROR":  # which may come first, or even after RUN_FINISHED
            insist(not self._has_ended(), "comes after the end of the run")
            insist(self.events or event["type"] == "RUN_STARTED", "precedes RUN_STARTED")
        text_id, call_id = event.get("messageId", ""), event.get("toolCallId", "")
        text, call = f"message {text_id!r}", f"tool call {call_id!r}"
        match event["type"]:
            case "RUN_STARTED":
                insist(not self.events, "comes inside a run")
                self.interrupts = []
            case "RUN_FINISHED":
                insist(not self._open, f"comes before the END of {' and '.join(self._open)}")
                self.interrupts = (event.get("outcome") or {}).get("interrupts", [])
            case "RUN_ERROR":
                self.error = f"The agent reports: {event['message']}"
            case "TEXT_MESSAGE_START":
                insist(text_id not in self._texts, f"uses the id of an earlier {text}")
                role = event.get("role") or "assistant"
                self._texts[text_id] = {"id": text_id, "role": role, "content": ""}
                self.messages.append(self._texts[text_id])
                self._open.append(text)
            case "TEXT_MESSAGE_CONTENT":
                insist(text in self._open, f"is for {text}, which is not open")
                self._texts[text_id]["content"] += event["delta"]
            case "TOOL_CALL_START":
                insist(call_id not in self._calls, f"uses the id of an earlier {call}")
                self._calls[call_id] = {"name": event["toolCallName"], "arguments": ""}
                made = {"id": call_id, "type": "function", "function": self._calls[call_id]}
                self.messages.append({"id": call_id, "role": "assistant", "toolCalls": [made]})
                self._open.append(call)
            case "TOOL_CALL_ARGS":
                insist(call in self._open, f"is for {call}, which is not open")
                self._calls[call_id]["arguments"] += event["delta"]
            case "TEXT_MESSAGE_END" | "TOOL_CALL_END":
                ended = text if event["type"] == "TEXT_MESSAGE_END" else call
                insist(ended in self._open, f"is for {ended}, which is not open")
                self._open.remove(ended)
            case "TOOL_CALL_RESULT":
                insist(call_id in self._calls and call not in self._open, f"precedes {call}")
                result = {"toolCallId": call_id, "content": event["content"]}
                self.messages.append({"id": text_id, "role": "tool", **result})
            case "STATE_SNAPSHOT":
                self.state = event["snapshot"]
            case "STATE_DELTA":
                self._patch(event["delta"])

    def _patch(self, delta: list[Json]) -> None:
        import jsonpatch

        try:
            self.state = jsonpatch.apply_patch(self.state, delta)
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError) as error:
            raise StreamError(
                f"A STATE_DELTA does not fit the state on the screen ({error}). "
                "A snapshot must come first, and no delta may be lost."
            ) from None
