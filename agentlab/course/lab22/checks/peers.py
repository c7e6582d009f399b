"""What lab 22's checks connect an answer to: a caller for its service, and a remote agent."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from uuid import uuid4

from agentlab.checking import Case
from agentlab.checking.spy import Spy
from agentlab.course.lab22.parts.college import MARKER, ROLES
from agentlab.course.shared.jsonrpc_wire import RawClient, local_client
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Mock
from agentlab.support.hosting import hosted, hosted_at

CARD_PATH = "/.well-known/agent-card.json"
SECRET = "archive password"


def card_for(url: str, *signers: tuple[str, bytes], algorithm: str = "ES256") -> Any:
    """A card, signed by each (key id, private key)."""
    from a2a.types import AgentCard
    from a2a.utils.signing import create_agent_card_signer
    from google.protobuf.json_format import ParseDict  # type: ignore[import-untyped]

    about = {"name": "Integrity office", "description": "Checks essays."}
    fields = about | {
        "version": "1",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["application/json"],
        "skills": [about | {"id": "plagiarism-check", "tags": ["essays"]}],
    }
    card = ParseDict(fields, AgentCard())
    for key_id, key in signers:
        header: Any = {"kid": key_id, "alg": algorithm, "typ": "JOSE"}
        create_agent_card_signer(key, header)(card)
    return card


def as_json(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return dict(MessageToDict(message))


def async_client(**options: Any) -> Any:
    import httpx

    # Nothing to verify: it is plain HTTP, on loopback.
    return httpx.AsyncClient(verify=False, trust_env=False, timeout=15, **options)


def some_essay(case: Case) -> str:
    subject = case.rng.choice(["Bridges", "Mills", "Ferries", "Markets"])
    return f"{subject} mattered in {case.rng.randrange(1700, 1900)} because trade grew."


class Caller(RawClient):
    """Calls the learner's service, and knows the `screen` function that the service was given."""

    screen: Spy
    report: dict[str, Any]

    def message(self, *parts: dict[str, Any]) -> dict[str, Any]:
        self.case.given(f"a message with the parts {json.dumps(parts)}")
        return {"messageId": uuid4().hex, "role": "ROLE_USER", "parts": parts}

    def task(self, *parts: dict[str, Any]) -> dict[str, Any]:
        result = self.result("SendMessage", message=self.message(*parts))
        self.case.require("task" in result, f"It should answer with a task, not {result}.")
        return dict(result["task"])


@contextmanager
def calling(answer: Any, case: Case, error: type[Exception] | None = None) -> Iterator[Caller]:
    from starlette.applications import Starlette

    report = {"overlap": case.rng.randrange(1, 100) / 100, "source": "Mills, 2028"}

    async def compare(essay: str) -> dict[str, Any]:
        if error:
            raise error(f"The {SECRET} is out of date.")
        return dict(report)

    screen = case.spy("screen", compare)

    def make_app(url: str) -> Any:
        app = case.call(answer, card_for(url), screen)
        case.expect_type(app, Starlette)
        return app

    with hosted_at(make_app) as url, local_client(headers={"A2A-Version": "1.0"}) as http:
        caller = Caller(case, http, url)
        caller.screen, caller.report = screen, report
        yield caller


class RemoteAgent:
    """An A2A agent with no SDK. It serves any card, and streams whatever `script` holds.

    A step of the script is a task state, a report, seconds to wait, or bytes to send as they are.
    """

    def __init__(self) -> None:
        self.card: Any = None
        self.next_card: Any = None  # if set, it replaces `card` after one fetch
        self.script: list[Any] = ["COMPLETED"]
        self.is_down = False
        self.received: list[str] = []
        self.last_caller = ""  # its User-Agent header
        self._task: dict[str, Any] = {}

    @contextmanager
    def serving(self) -> Iterator[str]:
        from starlette.applications import Starlette
        from starlette.routing import Route

        routes = [Route(CARD_PATH, self._card), Route("/", self._call, methods=["POST"])]
        with hosted(Starlette(routes=routes)) as url:
            yield url

    async def _card(self, request: Any) -> Any:
        from starlette.responses import JSONResponse

        card, self.card = self.card, self.next_card or self.card
        return JSONResponse(as_json(card))

    async def _call(self, request: Any) -> Any:
        from starlette.responses import StreamingResponse

        self.last_caller = request.headers.get("user-agent", "")
        reply = self.reply_to(await request.json())
        return StreamingResponse(reply.aiter_bytes(), reply.status_code, reply.headers)

    def reply_to(self, call: dict[str, Any]) -> Any:
        """The httpx response to a JSON-RPC call."""
        from httpx import Response

        envelope = {"jsonrpc": "2.0", "id": call["id"]}
        if self.is_down:
            return Response(503)
        if "message" not in call["params"]:  # GetTask, or CancelTask
            return Response(200, json=envelope | {"result": self._task})
        message = call["params"]["message"]
        if message.get("role") == "ROLE_USER":
            self.received += [part.get("text", "") for part in message["parts"]]
        headers = {"content-type": "text/event-stream"}
        return Response(200, headers=headers, content=self._events(envelope))

    async def _events(self, envelope: dict[str, Any]) -> AsyncIterator[bytes]:
        def event(**result: Any) -> bytes:
            return f"data: {json.dumps(envelope | {'result': result})}\n\n".encode()

        task = self._task = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}
        ids = {"taskId": "t", "contextId": "c"}
        yield event(task=task)
        for step in self.script:
            if isinstance(step, str):
                task["status"] = {"state": f"TASK_STATE_{step}"}
                yield event(statusUpdate=ids | {"status": task["status"]})
            elif isinstance(step, dict):
                artifact = {"artifactId": "a", "parts": [{"data": step}]}
                self._task["artifacts"] = [artifact]
                yield event(artifactUpdate=ids | {"artifact": artifact})
            elif isinstance(step, bytes):
                yield step
            else:
                await asyncio.sleep(step)


@asynccontextmanager
async def graph_of(
    answer: Any, case: Case, remote: RemoteAgent, seconds: float = 20
) -> AsyncIterator[tuple[Any, Mock]]:
    """The learner's graph, connected to `remote`, and the mock that marks for it.

    The agent runs on the graph's own event loop. However busy the machine is, a time limit on
    that loop ends before a longer series of waits in the agent's script does.
    """
    from a2a.client import ClientConfig, create_client
    from httpx import MockTransport
    from langgraph.pregel import Pregel

    mock = mock_in(case, ROLES)
    transport = MockTransport(lambda request: remote.reply_to(json.loads(request.content)))
    async with async_client(transport=transport) as http:
        client = await create_client(card_for("http://127.0.0.1"), ClientConfig(httpx_client=http))
        graph = await case.acall(answer, client, mock.model(MARKER), seconds)
        case.require(isinstance(graph, Pregel), "Return a compiled graph: `graph.compile()`.")
        yield graph, mock


async def assess(
    answer: Any, case: Case, remote: RemoteAgent, essay: str, seconds: float = 20
) -> tuple[dict[str, Any], Mock]:
    """Run a new graph on one essay. Return its last state, and the mock."""
    async with graph_of(answer, case, remote, seconds) as (graph, mock):
        return dict(await graph.ainvoke({"essay": essay})), mock
