"""Stand-ins that let one piece of the system be tried in the notebook, with no other process."""

import sqlite3
from collections.abc import Callable
from typing import Any, TypedDict

from agentlab.apps.observing import outline, receiving, tracing
from agentlab.apps.reference.failures import Unreachable
from agentlab.support.hosting import hosted

STEPS = ["read_contract", "review, first half", "review, second half", "write_up", "check"]


class Blackout(Exception):
    """Simulates a crash of the coordinator."""


class ReviewKeys(TypedDict, total=False):
    contract: Any
    report: Any


class Understudy:
    """A test double for the staff. `done` lists each step that finished, and `filed` each filing.

    The step named `cut_at` raises Blackout, once.
    """

    def __init__(self, number: int = 1, cut_at: str = "") -> None:
        self.number, self.cut_at = number, cut_at
        self.done: list[str] = []
        self.filed: list[Any] = []
        self.before_step: Callable[[str], object] = lambda name: None

    def read_contract(self) -> dict[str, str]:
        self._step("read_contract")
        return {"1": f"Pay within {self.number} days."}

    def review_graph(self) -> Any:
        """A compiled graph of two nodes that reads "contract" and writes "report"."""
        from langgraph.graph import START, StateGraph

        def first(state: ReviewKeys) -> ReviewKeys:
            self._step(STEPS[1])
            return {}

        def second(state: ReviewKeys) -> ReviewKeys:
            self._step(STEPS[2])
            return {"report": f"a report on {state['contract']}"}

        return (
            StateGraph(ReviewKeys).add_sequence([first, second]).add_edge(START, "first").compile()
        )

    def write_up(self, contract: Any, report: Any) -> dict[str, Any]:
        self._step("write_up")
        return {"items": [contract, report], "note": f"Wording {self.done.count('write_up')}"}

    def check(self, contract: Any, draft: dict[str, Any]) -> dict[str, Any]:
        self._step("check")
        return {**draft, "checks": [contract]}

    def file(self, draft: Any) -> int:
        self._step("file")
        self.filed.append(draft)
        return self.number

    def _step(self, name: str) -> None:
        self.before_step(name)
        if name == self.cut_at:
            self.cut_at = ""
            raise Blackout(name)
        self.done.append(name)


def empty_register() -> sqlite3.Connection:
    """The register's table, in memory."""
    from agentlab.apps.reference.tool_servers import SCHEMA

    database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    database.execute(SCHEMA)
    return database


async def file_with(server: Any, key: str, report: str) -> tuple[bool, str]:
    """Call file_report as a real MCP client. Return whether it succeeded, and its text."""
    from mcp.shared.memory import create_connected_server_and_client_session

    async with create_connected_server_and_client_session(server) as session:
        result = await session.call_tool("file_report", {"key": key, "report": report})
    return not result.isError, "".join(getattr(block, "text", "") for block in result.content)


class ShakyService:
    """A test double for a ServiceProcess. `lives` says what happens after each start, in turn.

    A life is "works", "dies starting", "dies working", or an exception for the call to raise.
    """

    def __init__(self, *lives: str | Exception, port: int = 7001) -> None:
        self.lives, self.port = lives, port
        self.restarts = 0
        self.called: list[str] = []

    def address(self) -> str:
        if self._life() == "dies starting":
            raise Unreachable("It did not start.")
        return self._url()

    def restart(self) -> None:
        self.restarts += 1
        if self.restarts > 50:
            raise RuntimeError("It has been restarted 50 times. Give the loop a limit.")

    def call(self, url: str) -> str:
        self.called.append(url)
        if url != self._url():
            raise Unreachable(f"Nothing listens at {url}.")
        if isinstance(life := self._life(), Exception):
            raise life
        if life != "works":
            raise Unreachable("It died in the middle of the call.")
        return f"done at {url}"

    def _url(self) -> str:
        return f"port {self.port + self.restarts}"

    def _life(self) -> str | Exception:
        return self.lives[min(self.restarts, len(self.lives) - 1)]


def call_the_critic(open_span: Callable[..., Any]) -> None:
    """One HTTP call between two Langfuse clients, with a span at each end. Print what arrives."""
    import httpx
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route

    with (
        receiving() as receiver,
        tracing("coordinator", receiver.url, local_only=True) as here,
        tracing("critic", receiver.url, local_only=True) as there,
    ):

        def critic(request: Any) -> Response:
            with open_span(there.tracer, there.flush, "serve critic", dict(request.headers)):
                return Response()

        with (
            hosted(Starlette(routes=[Route("/", critic)])) as url,
            open_span(here.tracer, here.flush, "delegate critic", {}) as headers,
        ):
            httpx.get(url, headers=headers, timeout=60, trust_env=False)
    print(outline(receiver.spans))
    print("Traces:", len({span.trace_id for span in receiver.spans}), "· headers sent:", headers)
