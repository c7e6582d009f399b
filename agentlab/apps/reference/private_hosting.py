"""What stands in front of every server: a secret address, and a span for each piece of work."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agentlab.apps.observing import Tracing
from agentlab.support.hosting import hosted_at

WORK = ("tools/call", "SendMessage")  # the other methods are introductions


@contextmanager
def hosted_privately(make_app: Callable[[str], ASGIApp]) -> Iterator[str]:
    """Serve `make_app(url)` under a random path: other users and web pages can reach loopback."""
    secret = f"/{secrets.token_hex(16)}"

    def guarded(origin: str) -> ASGIApp:
        app = make_app(f"{origin}{secret}/")

        async def guard(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                await app(scope, receive, send)
            elif scope["path"].startswith(f"{secret}/"):
                await app({**scope, "root_path": secret}, receive, send)
            else:
                await Response(status_code=404)(scope, receive, send)

        return guard

    with hosted_at(guarded) as origin:
        yield f"{origin}{secret}/"


def traced_app(app: ASGIApp, traced: Tracing, link: Callable[..., Any]) -> ASGIApp:
    """Do each piece of work in a span under the caller's. `link` is `linked_span`."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await app(scope, receive, send)
        request = Request(scope, receive)
        body = await request.body()
        unread: list[Message] = [{"type": "http.request", "body": body}]
        reply: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def hold(message: Message) -> None:
            reply.append(message)

        if (method := _method_of(body)) not in WORK:
            return await app(scope, replay, send)
        # Once it has its reply the coordinator may stop us, so the span goes first.
        with link(traced.tracer, traced.flush, f"serve {method}", dict(request.headers)):
            await app(scope, replay, hold)
        for message in reply:
            await send(message)
        return None

    return serve


def _method_of(body: bytes) -> object:
    try:
        return json.loads(body)["method"]
    except (ValueError, KeyError, TypeError):
        return None  # the SDK has the proper refusal for it
