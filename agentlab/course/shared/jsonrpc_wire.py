"""JSON-RPC over HTTP with no SDK: a tap that shows the bytes, and a client for the checks."""

import json
from itertools import count
from typing import TYPE_CHECKING, Any

from agentlab.checking import Case

if TYPE_CHECKING:
    import httpx

HEADERS_SHOWN = (b"content-type", b"mcp-session-id", b"mcp-protocol-version", b"a2a-version")


class Tap:
    """Wraps a web app and records its requests and responses. Print it to read them."""

    def __init__(self, app: Any, width: int = 400) -> None:
        self.app, self.width = app, width
        self.exchanges: list[tuple[bytearray, bytearray]] = []

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        asked, answered = _head(f"{scope['method']} {scope['path']}", scope["headers"]), bytearray()
        self.exchanges.append((asked, answered))

        async def receiving() -> Any:
            message = await receive()
            asked.extend(message.get("body", b""))
            return message

        async def sending(message: Any) -> None:
            if "status" in message:
                answered.extend(_head(str(message["status"]), message.get("headers", ())))
            answered.extend(message.get("body", b""))
            await send(message)

        await self.app(scope, receiving, sending)

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join(self._lines("→", asked) + self._lines("←", answered))
            for asked, answered in self.exchanges
        )

    def _lines(self, arrow: str, data: bytearray) -> list[str]:
        lines = filter(None, data.decode(errors="replace").splitlines())
        return [f"{arrow} {line[: self.width]}{'…' * (len(line) > self.width)}" for line in lines]


def _head(first_line: str, headers: Any) -> bytearray:
    shown = [b"%s: %s\n" % (name, value) for name, value in headers if name in HEADERS_SHOWN]
    return bytearray(f"{first_line}\n".encode() + b"".join(shown))


class RawClient:
    """Sends JSON-RPC to a learner's server, and fails the case if the response is unusable."""

    def __init__(self, case: Case, http: "httpx.Client", url: str) -> None:
        self.case, self.http, self.url, self._ids = case, http, url, count(1)

    def post(self, body: str) -> list[dict[str, Any]]:
        """The messages that come back, whether as one JSON body or as a stream of events."""
        import httpx
        from httpx_sse import EventSource

        kinds = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        try:
            response = self.http.post(self.url, content=body, headers=kinds)
        except httpx.HTTPError as error:
            self.case.fail(f"Your server did not respond, or closed the connection ({error!r}).")
        if session := response.headers.get("mcp-session-id"):
            self.http.headers["mcp-session-id"] = session
        texts = [response.text]
        if "text/event-stream" in response.headers.get("content-type", ""):
            texts = [event.data for event in EventSource(response).iter_sse()]
        try:
            return [json.loads(text) for text in texts if text.strip()]
        except ValueError:
            self.case.fail(f"Your server answered {response.status_code}: {response.text[:200]}")

    def send(self, method: str, /, **params: Any) -> list[dict[str, Any]]:
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        messages = self.post(json.dumps(request))
        self.case.require(bool(messages), f"Your server sent no answer to {method}.")
        return messages

    def result(self, method: str, /, **params: Any) -> Any:
        reply = self.send(method, **params)[-1]
        if "result" not in reply:
            self.case.fail(f"Your server answered {method} with an error: {reply.get('error')}")
        return reply["result"]


def local_client(**options: Any) -> "httpx.Client":
    """A client for plain HTTP on this machine. Loading certificates would take most of a check."""
    import httpx

    return httpx.Client(verify=False, trust_env=False, timeout=15, **options)
