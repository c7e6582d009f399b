import asyncio
import json
from contextlib import asynccontextmanager
from datetime import timedelta

from mcp import ClientSession
from mcp.server.fastmcp import FastMCP
from mcp.types import PaginatedRequestParams

from agentlab.core import ToolError, ToolSpec, tool_result, user
from agentlab.workshop.authoring.samples import right, wrong


def reason(response):
    if response.status_code >= 400:
        raise RuntimeError(f"The library says: {response.text}")


def build(http, search=None, refuse=reason, id_type=int, read_rules=None):
    async def find(title: str):
        return search(title) if search else http.get("/books", params={"title": title}).json()

    def hold(book_id: id_type, member: str):
        response = http.post("/holds", json={"book_id": book_id, "member": member})
        refuse(response)
        return response.text

    server = FastMCP("books", json_response=True, stateless_http=True)
    server.add_tool(find, "search_books", description="Find books.")
    server.add_tool(hold, "place_hold", description="Hold one.")
    server.resource("library://rules", name="rules")(
        read_rules or (lambda: http.get("/rules").text)
    )
    server.prompt("recommend")(lambda topic: f"What should I read on {topic}?")
    return server


@right("library_server")
def stateless_with_structured_results(http):
    return build(http)


@wrong("library_server", fails="offers_working_tools", hard_coded=True)
def always_night_trains(http):
    return build(http, search=lambda title: '[{"book_id":494,"title":"Night Trains"}]')


@wrong("library_server", fails="offers_working_tools")
def pastes_the_title_into_the_url(http):
    return build(http, search=lambda title: http.get(f"/books?title={title}").text)


@wrong("library_server", fails="offers_working_tools")
def prints(http):
    return build(http, refuse=lambda response: print(response) or reason(response))


@wrong("library_server", fails="marks_refusals")
def loses_the_reason(http):
    return build(http, refuse=lambda response: response.raise_for_status())


@wrong("library_server", fails="offers_rules_and_prompt")
def reads_the_rules_once(http):
    rules = http.get("/rules").text
    return build(http, read_rules=lambda: rules)


@wrong("library_server", fails="survives_bad_requests")
def takes_any_id(http):
    return build(http, id_type=int | str)


async def exchange(transport, name, arguments, seconds):
    try:
        async with transport as streams, ClientSession(*streams[:2]) as session:
            await asyncio.wait_for(session.initialize(), seconds)
            return await asyncio.wait_for(session.call_tool(name, arguments), seconds)
    except ExceptionGroup as group:
        raise ToolError(f"{name} failed: {group!r}") from None


def text_of(result):
    return "\n".join(block.text for block in result.content if hasattr(block, "text"))


@right("call_once")
async def with_asyncio_time_limits(transport, name, arguments, seconds):
    result = await exchange(transport, name, arguments, seconds)
    if result.isError:
        raise ToolError(f"Refused. {text_of(result)}")
    return text_of(result)


@wrong("call_once", fails="returns_the_text", hard_coded=True)
async def always_the_fine(transport, name, arguments, seconds):
    return "80 pence"


@wrong("call_once", fails="raises_a_tools_error")
async def ignores_is_error(transport, name, arguments, seconds):
    return text_of(await exchange(transport, name, arguments, seconds))


@wrong("call_once", fails="gives_up_on_a_broken_server")
async def waits_for_ever(transport, name, arguments, seconds):
    return await with_asyncio_time_limits(transport, name, arguments, None)


@wrong("call_once", fails="raises_a_tools_error")
async def raises_inside_the_block(transport, name, arguments, seconds):
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        result = await asyncio.wait_for(session.call_tool(name, arguments), seconds)
        raise ToolError(text_of(result))


async def discover(session, cursor=None):
    page = await session.list_tools(params=PaginatedRequestParams(cursor=cursor))
    return page.tools + (await discover(session, page.nextCursor) if page.nextCursor else [])


async def loop(
    model, session, question, steps, tools, prefix="Error: ", is_final=None, forgets=False
):
    specs = [ToolSpec(tool.name, tool.description, tool.inputSchema) for tool in tools]
    history = [user(question)]
    while steps:
        steps -= 1
        message = model.chat(history, tools=specs).message
        history = [*(history[:1] if forgets else history), message]
        if is_final(message) if is_final else not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            result = await session.call_tool(call.name, json.loads(call.arguments))
            history.append(tool_result(call, prefix * result.isError + text_of(result)))
    raise RuntimeError("out of steps")


@right("run_agent")
async def pages_by_recursion(model, session, question, max_steps):
    return await loop(model, session, question, max_steps, await discover(session))


@wrong("run_agent", fails="uses_what_it_finds", hard_coded=True)
async def knows_only_the_library(model, session, question, max_steps):
    tools = [tool for tool in await discover(session) if tool.name == "search_books"]
    return await loop(model, session, question, max_steps, tools)


@wrong("run_agent", fails="reads_every_page")
async def first_page_only(model, session, question, max_steps):
    return await loop(model, session, question, max_steps, (await session.list_tools()).tools)


@wrong("run_agent", fails="tells_the_model_of_errors")
async def hides_errors(model, session, question, max_steps):
    return await loop(model, session, question, max_steps, await discover(session), prefix="")


@wrong("run_agent", fails="stops_at_the_cap")
async def has_its_own_cap(model, session, question, max_steps):
    return await loop(model, session, question, 8, await discover(session))


@wrong("call_once", fails="gives_up_on_a_broken_server")
async def limits_the_call_but_not_the_handshake(transport, name, arguments, seconds):
    try:
        async with transport as (read, write, *_), ClientSession(read, write) as session:
            await session.initialize()
            return text_of(await session.call_tool(name, arguments, timedelta(seconds=seconds)))
    except Exception as error:
        raise ToolError(f"{name} failed") from error


@wrong("call_once", fails="gives_up_on_a_broken_server")
async def has_its_own_time_limit(transport, name, arguments, seconds):
    return await with_asyncio_time_limits(transport, name, arguments, 3)


@wrong("call_once", fails="returns_the_text")
async def expects_two_values_from_every_transport(transport, name, arguments, seconds):
    @asynccontextmanager
    async def unpacked():
        async with transport as (read, write):
            yield read, write

    return await with_asyncio_time_limits(unpacked(), name, arguments, seconds)


@wrong("library_server", fails="offers_working_tools")
def returns_only_the_first_book(http):
    return build(http, search=lambda title: http.get("/books", params={"title": title}).json()[:1])


@wrong("library_server", fails="marks_refusals")
def returns_a_refusal_as_text(http):
    return build(http, refuse=lambda response: None)


@wrong("run_agent", fails="passes_on_everything")
async def stops_at_any_text(model, session, question, max_steps):
    tools = await discover(session)
    return await loop(model, session, question, max_steps, tools, is_final=lambda m: m.content)


@wrong("run_agent", fails="stops_at_the_cap")
async def forgets_earlier_steps(model, session, question, max_steps):
    return await loop(model, session, question, max_steps, await discover(session), forgets=True)


@wrong("run_agent", fails="uses_what_it_finds")
async def refuses_an_answer_on_the_last_step(model, session, question, max_steps):
    steps = iter(range(1, max_steps + 1))

    def is_final(message):
        return next(steps) < max_steps and not message.tool_calls

    tools = await discover(session)
    return await loop(model, session, question, max_steps, tools, is_final=is_final)
