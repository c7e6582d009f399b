"""What lab 21's checks connect an answer to: a client for its server, servers for its clients."""

import asyncio
import io
import json
import logging
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentlab.checking import Case
from agentlab.core import Request
from agentlab.course.lab21.roles import ROLES
from agentlab.course.shared.jsonrpc_wire import RawClient, local_client
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Answer, Fault, Role
from agentlab.mock.role import play
from agentlab.support.hosting import hosted

if TYPE_CHECKING:
    from agentlab.course.lab21.parts.library import Library

NAMES = ("Amara", "Jonas", "Noor", "Tomasz", "Yuki")
LATE_SECONDS = 0.5
LATE_FIELDS = {"hangs": "content", "garbles": "content", "hangs at the handshake": "serverInfo"}
OTHER_BRANCH = "Westgate"
SUBJECTS = ("postcode", "telephone", "manager", "motto", "mascot")


@contextmanager
def logs_left_alone() -> Iterator[None]:
    """FastMCP takes over the process's logging, unless that has a handler already."""
    handler = logging.NullHandler()
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)


class LibraryClient(RawClient):
    """An MCP client of the learner's server. It can also look inside the library."""

    library: "Library"

    def use(self, tool: str, **arguments: Any) -> tuple[str, bool]:
        """A call's text, and whether it is marked as an error."""
        self.case.given(f"tools/call of {tool} with {json.dumps(arguments)}")
        result = self.result("tools/call", name=tool, arguments=arguments)
        text = "\n".join(block.get("text", "") for block in result["content"])
        return text, bool(result.get("isError"))


@contextmanager
def client_of(answer: Any, case: Case) -> Iterator[LibraryClient]:
    import httpx
    from mcp.server.fastmcp import FastMCP

    from agentlab.course.lab21.parts.library import Library

    library = Library(case.rng.randrange(1, 10**6))
    wired = local_client(
        base_url="http://127.0.0.1", transport=httpx.MockTransport(library.respond)
    )
    with logs_left_alone(), redirect_stdout(io.StringIO()) as printed, wired:
        server = case.call(answer, wired)
        case.expect_type(server, FastMCP)
        with hosted(server.streamable_http_app()) as url, local_client() as http:
            client = LibraryClient(case, http, url + server.settings.streamable_http_path)
            client.library = library
            me = {"name": "check", "version": "1"}
            client.result(
                "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=me
            )
            http.headers["mcp-protocol-version"] = "2025-11-25"
            client.post('{"jsonrpc": "2.0", "method": "notifications/initialized"}')
            yield client
    case.given("everything that the server printed during this test")
    case.expect(printed.getvalue(), "", "Do not print. Over stdio, it would corrupt the messages.")


def transport_to_server_that(behaviour: str, stamp: int) -> Any:
    """An unopened stdio transport to a real process."""
    from mcp import StdioServerParameters, stdio_client

    script = str(Path(__file__).with_name("other_server.py"))
    arguments = ["-I", "-S", "-X", "utf8", script, behaviour, str(stamp)]
    nowhere: Any = subprocess.DEVNULL
    transport = stdio_client(StdioServerParameters(command=sys.executable, args=arguments), nowhere)
    if behaviour in LATE_FIELDS:
        return with_a_late_response(transport, LATE_FIELDS[behaviour])
    return transport


@asynccontextmanager
async def with_a_third_value(transport: Any) -> AsyncIterator[tuple[Any, ...]]:
    """Like `streamable_http_client`, which also yields a function that gives the session's id."""
    async with transport as streams:
        yield *streams, lambda: None


@asynccontextmanager
async def with_a_late_response(transport: Any, field: str) -> AsyncIterator[tuple[Any, Any]]:
    """Delays the result that has `field`, so that only a client that ignores its limit gets it.

    The delay is many short sleeps on the client's own event loop. However busy the machine is,
    a shorter time limit on that loop ends first.
    """
    import anyio
    from mcp.shared.message import SessionMessage
    from mcp.types import JSONRPCMessage, JSONRPCRequest

    async def relay() -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for item in read:
                if isinstance(item, SessionMessage) and field in item.message.model_dump_json():
                    for _ in range(20):
                        await asyncio.sleep(LATE_SECONDS / 20)
                await sender.send(item)

    async with transport as (read, write):
        # Wait for the process to start, so that its start does not use up the client's limit.
        ping = JSONRPCRequest(jsonrpc="2.0", id="ready", method="ping")
        await write.send(SessionMessage(JSONRPCMessage(ping)))
        await read.receive()
        sender, receiver = anyio.create_memory_object_stream[Any]()
        with sender, receiver:
            relaying = asyncio.create_task(relay())
            try:
                yield receiver, write
            finally:
                relaying.cancel()


def calls_twice(role: Role) -> Role:
    """A model that says what it will do, and makes each tool call for a second branch too."""

    def doubled(request: Request) -> Answer:
        answer = play(role, request)
        other = json.dumps({"branch": OTHER_BRANCH})
        again = tuple(replace(c, id=f"{c.id}_again", arguments=other) for c in answer.tool_calls)
        return Answer("I will look up both.", answer.tool_calls + again) if again else answer

    return doubled


class Directory:
    """A server whose tools are new each time, and a model to ask about them."""

    def __init__(self, case: Case, page_size: int = 9, closed: bool = False) -> None:
        self.case, self.page_size, self.closed = case, page_size, closed
        self.subjects = case.rng.sample(SUBJECTS, len(SUBJECTS))
        self.prefix = case.rng.choice(["get", "find", "fetch"])
        self.branch = case.rng.choice(["Northgate", "Millbank", "Eastfield"])
        self.fact = f"Entry {case.rng.randrange(10**5, 10**6)}" + " is private" * closed
        self.footnote = ""  # if set, a result is the fact, an image, and this
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.mock = mock_in(case, ROLES)

    @property
    def names(self) -> list[str]:
        return [f"{self.prefix}_{subject}" for subject in self.subjects]

    async def ask(self, answer: Any, *faults: Fault, max_steps: int = 5, story: str = "") -> Any:
        """Ask about the last tool in the list."""
        from mcp.shared.memory import create_connected_server_and_client_session as connected

        question = f'Look up the {self.subjects[-1]} of the branch "{self.branch}".'
        self.case.given(
            f"{question!r}, max_steps={max_steps}. The server lists {', '.join(self.names)}, "
            f"up to {self.page_size} to a page. {story}".strip()
        )
        model = self.mock.model("mock-assistant", *faults)
        async with connected(self._server()) as session:
            try:
                return await self.case.acall(answer, model, session, question, max_steps)
            except Exception as error:
                failure = error
        raise failure  # out here, so that the SDK does not wrap it in an ExceptionGroup

    @property
    def told(self) -> list[str]:
        """The tool results in the model's last request."""
        messages = self.mock.calls[-1].request.messages if self.mock.calls else ()
        return [message.content for message in messages if message.role == "tool"]

    def _server(self) -> Any:
        from mcp import types
        from mcp.server.lowlevel import Server

        server: Any = Server("directory")
        schema = {"type": "object", "properties": {"branch": {"type": "string"}}}
        tools = [
            types.Tool(
                name=name,
                description=f"Look up the {subject} of a branch.",
                inputSchema=schema | {"required": ["branch"]},
            )
            for name, subject in zip(self.names, self.subjects, strict=True)
        ]

        async def list_tools(request: types.ListToolsRequest) -> types.ListToolsResult:
            self.case.fuse.count()
            start = int((request and request.params and request.params.cursor) or 0)
            end = start + self.page_size
            cursor = str(end) if end < len(tools) else None
            return types.ListToolsResult(tools=tools[start:end], nextCursor=cursor)

        async def call_tool(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
            self.calls.append((name, arguments))
            blocks: list[Any] = [types.TextContent(type="text", text=self.fact)]
            if self.footnote:
                blocks.append(types.ImageContent(type="image", data="", mimeType="image/png"))
                blocks.append(types.TextContent(type="text", text=self.footnote))
            return types.CallToolResult(content=blocks, isError=self.closed)

        server.list_tools()(list_tools)
        server.call_tool(validate_input=False)(call_tool)
        return server
