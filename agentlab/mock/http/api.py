"""What each path under /v1 answers. Every API is translated to and from Chat Completions."""

import json
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from agentlab.core import Model, ModelError, VirtualClock
from agentlab.core.wire import Json
from agentlab.mock.http import chat, messages, responses
from agentlab.mock.http.body import check_for
from agentlab.mock.http.embeddings import embeddings
from agentlab.mock.offer import Offer
from agentlab.providers.chunks import Exchange, completed
from agentlab.providers.relay import relay


class Api(Protocol):
    """The functions of the module for one API. `asked` is the body as the client sent it."""

    def read(self, data: bytes) -> tuple[Json, Json]:
        """The body as it was sent, and as a request of Chat Completions."""

    def whole(self, asked: Json, body: Json, completion: Json) -> Json: ...

    def events(self, asked: Json, body: Json, exchange: Exchange) -> Iterator[str]: ...

    def error(self, problem: ModelError) -> Json: ...

    def error_event(self, problem: ModelError) -> str: ...


APIS: dict[str, Api] = {"/chat/completions": chat, "/responses": responses, "/messages": messages}


@dataclass(frozen=True)
class Response:
    status: int
    content: str | Generator[str, None, None]  # JSON, or the events of a stream
    headers: dict[str, str] = field(default_factory=dict)


def respond(offer: Offer, method: str, path: str, data: bytes) -> Response:
    """`path` is what follows /v1. A request that cannot be served raises ModelError."""
    if api := APIS.get(path):
        _expect(method, "POST")
        return _call(offer, api, data, path)
    if path == "/embeddings":
        _expect(method, "POST")
        return Response(200, json.dumps(embeddings(data, offer)))
    if path == "/models":
        _expect(method, "GET")
        return Response(200, json.dumps({"object": "list", "data": [*map(_card, offer.names)]}))
    if path.startswith("/models/"):
        _expect(method, "GET")
        offer.find(name := path.removeprefix("/models/"))
        return Response(200, json.dumps(_card(name)))
    paths = ", ".join(f"/v1{known}" for known in (*APIS, "/embeddings", "/models"))
    advice = "Anthropic's client adds /v1 itself." if path == "/v1/messages" else f"Use: {paths}."
    raise ModelError(f"There is nothing at /v1{path}. {advice}", 404, "unknown_url")


def refusal(error: ModelError, path: str = "", in_virtual_time: bool = False) -> Response:
    headers = {"x-should-retry": "true" if error.is_transient else "false"}
    if error.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
        headers["retry-after-ms"] = str(math.ceil(1000 * error.retry_after))
    if in_virtual_time and error.is_transient:
        headers["retry-after-ms"] = "1"  # the official clients read this first, and really wait
    return Response(error.status, json.dumps(APIS.get(path, chat).error(error)), headers)


def _call(offer: Offer, api: Api, data: bytes, path: str) -> Response:
    asked, body = api.read(data)
    model = offer.find(body["model"])
    check_for(model, body)
    exchange = relay(model, body)
    try:
        if not body.get("stream"):
            return Response(200, json.dumps(api.whole(asked, body, completed(exchange))))
        first = next(exchange)  # until the reply begins, a failure can still have its own status
    except ModelError as error:
        return refusal(error, path, _is_virtual(model))
    events = _stream(api, asked, body, _resumed(first, exchange))
    return Response(200, _all_at_once(events) if _is_virtual(model) else events)


def _resumed(first: Json, exchange: Exchange) -> Exchange:
    yield first
    return (yield from exchange)


def _stream(api: Api, asked: Json, body: Json, exchange: Exchange) -> Generator[str, None, None]:
    try:
        yield from api.events(asked, body, exchange)
    except ModelError as error:
        if error.code == "stream_dropped":
            raise ConnectionAbortedError from None  # the client must see the connection break
        yield api.error_event(error)


def _all_at_once(events: Iterator[str]) -> Generator[str, None, None]:
    """In virtual time nothing waits, and one write is much quicker than one for each word."""
    gathered: list[str] = []
    try:
        gathered.extend(events)
    finally:
        yield "".join(gathered)


def _is_virtual(model: Model) -> bool:
    return model.simulated and isinstance(getattr(model, "clock", None), VirtualClock)


def _card(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "agentlab"}


def _expect(method: str, allowed: str) -> None:
    if method != allowed:
        raise ModelError(f"This path takes {allowed}, not {method}.", 405, "method_not_allowed")
