"""Record what a model answers, and answer the same requests later with no model."""

import json
import os
import threading
from collections import defaultdict, deque
from pathlib import Path
from typing import Any, NoReturn

from agentlab.core import AgentlabError, Model, ModelError, Trace
from agentlab.core.wire import Json
from agentlab.providers.chunks import Exchange, chunks_of, heading
from agentlab.providers.relay import JsonModel, relay
from agentlab.support.writing import write_whole
from agentlab.testing import tape_file
from agentlab.testing.differences import difference_from_nearest

# These say how a reply is delivered or filed. The model does not see them.
UNSEEN = {
    *("stream", "stream_options", "store", "metadata", "user", "safety_identifier"),
    *("service_tier", "prompt_cache_key", "prompt_cache_retention"),
}
SHORTEST_SECRET = 12  # a shorter key is a placeholder, such as "ollama"


class Recorder(JsonModel):
    """Passes each call to `model`, and adds the exchange to the tape at `path`.

    With `replace`, the first exchange starts the tape afresh. A call that fails is not recorded.
    """

    def __init__(
        self, model: Model, path: str | Path, *, replace: bool = False, trace: Trace | None = None
    ) -> None:
        super().__init__(model.name, trace=trace)
        self.simulated, self.path = model.simulated, Path(path)
        self.price = model.price if isinstance(model, JsonModel) else self.price
        self._model, self._lock, self._is_due_to_restart = model, threading.Lock(), replace
        self._secrets = [
            value.strip()
            for name, value in os.environ.items()
            if name.endswith("_KEY") and len(value.strip()) >= SHORTEST_SECRET
        ]
        has_content = self.path.exists() and self.path.stat().st_size > 0
        earlier = tape_file.read(self.path)[0] if has_content and not replace else []
        self.count = len(earlier)
        if not replace:  # now, so that a place that cannot be written costs no call
            self._start_with(earlier)

    def exchange(self, body: Json) -> Exchange:
        model, sent = self._model, body | {"model": self.name}
        exchange = model.exchange(sent) if isinstance(model, JsonModel) else relay(model, sent)
        completion = yield from exchange
        response = {key: completion[key] for key in ("model", "choices", "usage")}
        entry = {"request": seen_by_model(body), "response": response}
        text = json.dumps(entry | ({"simulated": True} if self.simulated else {}))
        for secret in self._secrets:
            text = text.replace(json.dumps(secret)[1:-1], "[key]")
        with self._lock:
            if self._is_due_to_restart:
                self._start_with([])
            tape_file.append(self.path, json.loads(text))
            self.count += 1
        return completion

    def _start_with(self, exchanges: list[Json]) -> None:
        write_whole(self.path, "".join(map(tape_file.text_of, [tape_file.HEADER, *exchanges])))
        self._is_due_to_restart = False


class Replay(JsonModel):
    """Answers from the tape at `path`, and refuses any request that is not on it.

    A request that was recorded several times gets its replies in order, and then the last again.
    """

    def __init__(self, path: str | Path, *, trace: Trace | None = None) -> None:
        self.path = Path(path)
        exchanges, _ = tape_file.read(self.path)
        super().__init__(exchanges[0]["request"]["model"] if exchanges else "tape", trace=trace)
        self.count = len(exchanges)
        self.simulated = any(entry.get("simulated") for entry in exchanges)
        self._lock = threading.Lock()
        self._responses: dict[str, deque[Json]] = defaultdict(deque)
        for entry in exchanges:
            self._responses[json.dumps(seen_by_model(entry["request"]))].append(entry["response"])

    def exchange(self, body: Json) -> Exchange:
        request = seen_by_model(body)
        if not (waiting := self._responses.get(json.dumps(request))):
            difference = difference_from_nearest(request, map(json.loads, self._responses))
            raise ModelError(
                f"This request is not on the tape {self.path.name}. If you meant to change it, "
                f"record the tape again.\n{difference}",
                code="not_on_tape",
            )
        with self._lock:
            response = waiting.popleft() if len(waiting) > 1 else waiting[0]
        completion = heading(body["model"]) | {"object": "chat.completion"} | response
        if body.get("stream"):
            yield from chunks_of(completion)
        return completion


def no_model_to_record() -> NoReturn:
    raise AgentlabError(
        "Recording needs a real model. Set AGENTLAB_MODEL, and AGENTLAB_API_KEY or "
        "AGENTLAB_BASE_URL. `agentlab setup local-model` installs one that needs no key."
    )


def seen_by_model(body: Json) -> Json:
    """A request in one spelling: its keys in order, and nothing that the model does not see."""
    messages = [
        {key: value for key, value in message.items() if value not in (None, "", [])}
        for message in body["messages"]
    ]
    for message in messages:
        if calls := message.get("tool_calls"):  # a client numbers those that came in a stream
            message["tool_calls"] = [{k: v for k, v in c.items() if k != "index"} for c in calls]
    options = {key: value for key, value in body.items() if key not in UNSEEN and value is not None}
    return dict(_in_order(options | {"messages": messages}))


def _in_order(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_in_order(part) for part in value]
    if not isinstance(value, dict):
        return value
    # The order of a schema's properties is the order in which a model writes them.
    keys = value if name == "properties" else sorted(value, key=lambda k: (k != "role", k))
    return {key: _in_order(value[key], key) for key in keys}
