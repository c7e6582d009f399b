"""An AG-UI client over HTTP. It serves the app for one run at a time, so no port stays open."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from agentlab.apps.clients import http_settings
from agentlab.course.lab23.parts.screen import Json, Screen, StreamError
from agentlab.support.hosting import hosted

if TYPE_CHECKING:
    import httpx

SSE = "text/event-stream"


def http_client(seconds: float) -> "httpx.Client":
    import httpx

    return httpx.Client(**http_settings(), timeout=seconds, trust_env=False)


class Chat:
    """One thread with the agent in `app`. Any failure is recorded in `screen.error`."""

    def __init__(self, app: Any, seconds: float = 10) -> None:
        self.app, self.seconds = app, seconds  # the timeout for each read
        self.thread_id = f"thread-{uuid4().hex[:6]}"
        self.screen = Screen()
        self.sent: Json = {}  # the latest request
        self.wire = b""  # and the body of its response
        self.on_event: Callable[[], None] = lambda: None

    def say(self, text: str) -> None:
        self.screen.messages.append({"id": uuid4().hex[:6], "role": "user", "content": text})
        self.run()

    def decide(self, approved: bool) -> None:
        """Give the same answer to every open interrupt."""
        answer = {"status": "resolved", "payload": {"approved": approved}}
        self.run([{"interruptId": asked["id"], **answer} for asked in self.screen.interrupts])

    def run(self, resume: Sequence[Json] = ()) -> None:
        self.wire = b""
        self.sent = {
            "threadId": self.thread_id,
            "runId": f"run-{uuid4().hex[:6]}",
            "messages": list(self.screen.messages),
            **({"resume": list(resume)} if resume else {}),
        }
        with hosted(self.app) as url, http_client(self.seconds) as http:
            try:
                for _ in self.screen.follow(self._post(http, url)):
                    self.on_event()
            except StreamError as error:
                self.screen.error = str(error)

    def _post(self, http: "httpx.Client", url: str) -> Iterator[bytes]:
        import httpx

        try:
            with http.stream("POST", url, json=self.sent, headers={"Accept": SSE}) as response:
                kind = response.headers.get("content-type", "no content type")
                if response.status_code != 200 or not kind.startswith(SSE):
                    raise StreamError(
                        f"Expected HTTP 200 and {SSE}, but got {response.status_code} and {kind}."
                    )
                for chunk in response.iter_bytes():
                    self.wire += chunk
                    yield chunk
        except httpx.TimeoutException:
            raise StreamError(f"The agent has sent nothing for {self.seconds:g} s.") from None
        except httpx.TransportError:
            raise StreamError(
                "The stream was dropped: the connection broke. The reply may be incomplete."
            ) from None
