"""Answers written from the learner's notebook alone."""

import asyncio
import json
from datetime import timedelta

from mcp import ClientSession
from mcp.server.fastmcp import FastMCP
from mcp.types import PaginatedRequestParams

from agentlab.core import ToolError, ToolSpec, tool_result, user
from agentlab.workshop.authoring.samples import right, wrong


@right("library_server")
def first_server(http):
    server = FastMCP("library")

    @server.tool()
    def search_books(title: str) -> str:
        """Search for books by words of the title."""
        return http.get("/books", params={"title": title}).text

    @server.tool()
    def place_hold(book_id: int, member: str) -> str:
        """Place a hold on a book for a member."""
        response = http.post("/holds", json={"book_id": book_id, "member": member})
        if response.is_error:
            raise ToolError(response.text)
        return response.text

    @server.resource("library://rules")
    def rules() -> str:
        return http.get("/rules").text

    @server.prompt()
    def recommend(topic: str) -> str:
        return f"Recommend a book about {topic}."

    return server


@right("library_server")
def with_one_helper(http):
    def fetch(method, path, **options):
        response = http.request(method, path, **options)
        if response.status_code >= 400:
            raise RuntimeError(f"{response.status_code}: {response.text}")
        return response.text

    async def find(title: str):
        return fetch("GET", "/books", params={"title": title})

    async def hold(book_id: int, member: str):
        return fetch("POST", "/holds", json={"book_id": book_id, "member": member})

    app = FastMCP("Town library")
    app.add_tool(find, name="search_books", description="Find books.")
    app.add_tool(hold, name="place_hold", description="Reserve one.")
    app.resource("library://rules", name="rules")(lambda: fetch("GET", "/rules"))
    app.prompt("recommend")(lambda topic: f"Anything good on {topic}?")
    return app


@wrong("library_server", fails="marks_refusals")
def raises_for_status(http):
    server = first_server(http)
    server.remove_tool("place_hold")

    @server.tool()
    def place_hold(book_id: int, member: str) -> str:
        """Place a hold."""
        return (
            http.post("/holds", json={"book_id": book_id, "member": member}).raise_for_status().text
        )

    return server


@wrong("library_server", fails="offers_working_tools")
def title_pasted_into_the_url(http):
    server = first_server(http)
    server.remove_tool("search_books")

    @server.tool()
    def search_books(title: str) -> str:
        """Search for books."""
        return http.get(f"/books?title={title}").text

    return server


@wrong("library_server", fails="survives_bad_requests")
def no_annotations(http):
    server = first_server(http)
    server.remove_tool("place_hold")

    @server.tool()
    def place_hold(book_id, member):
        """Place a hold."""
        response = http.post("/holds", json={"book_id": book_id, "member": member})
        if response.is_error:
            raise ToolError(response.text)
        return response.text

    return server


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


@right("call_once")
async def first_client(transport, name, arguments, seconds):
    try:
        limit = timedelta(seconds=seconds)
        async with transport as (read, write, *_), ClientSession(read, write, limit) as session:
            await session.initialize()
            result = await session.call_tool(name, arguments)
    except Exception as error:
        raise ToolError(f"{name} failed: {error!r}") from error
    if result.isError:
        raise ToolError(text_of(result))
    return text_of(result)


@right("call_once")
async def with_wait_for(transport, name, arguments, seconds):
    try:
        async with transport as streams, ClientSession(streams[0], streams[1]) as session:
            await asyncio.wait_for(session.initialize(), seconds)
            result = await asyncio.wait_for(session.call_tool(name, arguments), seconds)
    except ExceptionGroup:
        raise ToolError(f"No answer from {name}") from None
    if result.isError:
        raise ToolError(f"{name}: {text_of(result)}")
    return text_of(result)


@wrong("call_once", fails="raises_a_tools_error")
async def raises_inside_the_block(transport, name, arguments, seconds):
    try:
        limit = timedelta(seconds=seconds)
        async with transport as (read, write, *_), ClientSession(read, write, limit) as session:
            await session.initialize()
            result = await session.call_tool(name, arguments)
            if result.isError:
                raise ToolError(text_of(result))
            return text_of(result)
    except Exception as error:
        raise ToolError(f"{name} failed: {error}") from error


@wrong("call_once", fails="returns_the_text")
async def seconds_as_a_float(transport, name, arguments, seconds):
    try:
        async with transport as (read, write, *_), ClientSession(read, write, seconds) as session:
            await session.initialize()
            result = await session.call_tool(name, arguments)
    except Exception as error:
        raise ToolError(f"{name} failed: {error}") from error
    if result.isError:
        raise ToolError(text_of(result))
    return text_of(result)


@wrong("call_once", fails="gives_up_on_a_broken_server")
async def seconds_taken_for_days(transport, name, arguments, seconds):
    return await first_client(transport, name, arguments, timedelta(seconds).total_seconds())


@right("run_agent")
async def first_agent(model, session, question, max_steps):
    page = await session.list_tools()
    tools = list(page.tools)
    while page.nextCursor:
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.nextCursor))
        tools += page.tools
    specs = [ToolSpec(t.name, t.description or "", t.inputSchema) for t in tools]
    messages = [user(question)]
    for _ in range(max_steps):
        reply = await model.achat(messages, tools=specs)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call in reply.message.tool_calls:
            result = await session.call_tool(call.name, json.loads(call.arguments))
            messages.append(
                tool_result(call, ("Error: " if result.isError else "") + text_of(result))
            )
    raise RuntimeError("Out of steps")


@right("run_agent")
async def all_calls_at_once(model, session, question, max_steps):
    async def specs(cursor=None):
        page = await session.list_tools(params=PaginatedRequestParams(cursor=cursor))
        found = [ToolSpec(t.name, t.description, t.inputSchema) for t in page.tools]
        return found + (await specs(page.nextCursor) if page.nextCursor else [])

    async def run(call):
        result = await session.call_tool(call.name, json.loads(call.arguments))
        return tool_result(call, f"Error: {text_of(result)}" if result.isError else text_of(result))

    messages = [user(question)]
    for _ in range(max_steps):
        message = (await model.achat(messages, tools=await specs())).message
        if not message.tool_calls:
            return message.content
        messages = [*messages, message, *await asyncio.gather(*map(run, message.tool_calls))]
    raise RuntimeError


@wrong("run_agent", fails="uses_what_it_finds")
async def arguments_left_as_text(model, session, question, max_steps):
    specs = [
        ToolSpec(t.name, t.description or "", t.inputSchema)
        for t in (await session.list_tools()).tools
    ]
    reply = await model.achat([user(question)], tools=specs)
    for call in reply.message.tool_calls:
        await session.call_tool(call.name, call.arguments)
    return reply.text


@wrong("run_agent", fails="passes_on_everything")
async def only_the_first_call_and_block(model, session, question, max_steps):
    page = await session.list_tools()
    tools = list(page.tools)
    while page.nextCursor:
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.nextCursor))
        tools += page.tools
    specs = [ToolSpec(t.name, t.description or "", t.inputSchema) for t in tools]
    messages = [user(question)]
    for _ in range(max_steps):
        reply = await model.achat(messages, tools=specs)
        if not reply.message.tool_calls:
            return reply.text
        call = reply.message.tool_calls[0]
        result = await session.call_tool(call.name, json.loads(call.arguments))
        messages += [
            reply.message,
            tool_result(call, "Error: " * result.isError + result.content[0].text),
        ]
    raise RuntimeError("Out of steps")
