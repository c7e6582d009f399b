"""Lab 21's checks."""

from contextlib import suppress
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ToolError
from agentlab.course.lab21.checks.peers import (
    NAMES,
    OTHER_BRANCH,
    Directory,
    calls_twice,
    client_of,
    logs_left_alone,
    transport_to_server_that,
    with_a_third_value,
)
from agentlab.course.lab_folder import build_lab
from agentlab.mock.faults import repeats_itself

LIMITS: dict[str, Any] = {"cases": 1, "seconds": 30.0}


server = Exercise("library_server", **LIMITS)


@server.criterion
def offers_working_tools(answer: Any, case: Case) -> None:
    """Offers two tools with descriptions, which find books and place a hold. Prints nothing."""
    with client_of(answer, case) as client:
        tools, library = client.result("tools/list")["tools"], client.library
        case.expect(
            {tool["name"]: sorted(tool["inputSchema"].get("required", ())) for tool in tools},
            {"search_books": ["title"], "place_hold": ["book_id", "member"]},
            "The tools, and the arguments that each requires, are wrong.",
        )
        case.require(
            all(tool.get("description", "").strip() for tool in tools),
            "A tool has no description, so no model can tell what it is for. Give it a docstring.",
        )
        for words in ("Salt", "& Tables", "&", "Zebras"):
            text, failed = client.use("search_books", title=words)
            case.require(not failed, f"The search failed: {text}")
            case.expect(
                [id_ for id_, title in library.books.items() if title in text and str(id_) in text],
                [id_ for id_, title in library.books.items() if words in title],
                "The result has the wrong books. Pass the title in `params=`, and return all text.",
            )
        book_id, member = case.rng.choice(list(library.books)[2:]), case.rng.choice(NAMES)
        text, failed = client.use("place_hold", book_id=book_id, member=member)
        case.expect(library.holds, [(book_id, member)], f"The holds are wrong. Tool result: {text}")
        case.require(not failed and "on shelf" in text, f"Return the library's reply, not: {text}")


@server.criterion
def marks_refusals(answer: Any, case: Case) -> None:
    """A hold that the library refuses is marked `isError`, and includes the library's reason."""
    with client_of(answer, case) as client:
        for book_id, reason in (client.library.reading_room, "reading room"), (7, "no book 7"):
            text, failed = client.use("place_hold", book_id=book_id, member="Noor")
            case.require(failed, f"This came back as a success: {text!r}. Raise an exception.")
            case.require(reason in text, f"The library's reason is missing from: {text}")


@server.criterion
def offers_rules_and_prompt(answer: Any, case: Case) -> None:
    """The resource gives the rules as they are now, and the prompt contains its topic."""
    with client_of(answer, case) as client:
        for days in case.rng.sample(range(22, 90), 2):
            case.given(
                f"resources/read of library://rules, after the loan period changed to {days} days"
            )
            client.library.loan_days = days
            contents = client.result("resources/read", uri="library://rules")["contents"]
            case.expect(contents[0].get("text"), client.library.rules, "Fetch them on each read.")
        topic = case.rng.choice(["glaciers", "beekeeping", "lighthouses"])
        case.given(f"prompts/get of recommend, with topic={topic!r}")
        prompt = client.result("prompts/get", name="recommend", arguments={"topic": topic})
        case.require(topic in str(prompt["messages"]), "The prompt does not mention the topic.")


@server.criterion
def survives_bad_requests(answer: Any, case: Case) -> None:
    """Bad requests get errors and never reach the library, and the next good one works."""
    with client_of(answer, case) as client:
        before = client.library.requests
        for arguments in {"book_id": "the red one", "member": "Noor"}, {"member": "Noor"}:
            _, failed = client.use("place_hold", **arguments)
            case.require(
                failed and client.library.requests == before,
                "That call should be refused before it reaches the library. FastMCP validates "
                "arguments by their type annotations.",
            )
        case.require(client.use("burn_books")[1], "An unknown tool should be an error.")
        case.given("half a JSON message")
        case.require("error" in client.post('{"jsonrpc": "2.')[-1], "It should be an error.")
        text, _ = client.use("search_books", title="Night")
        case.require("Night Trains" in text, f"The next valid request returned: {text}")


calling = Exercise("call_once", **LIMITS)
BEHAVIOURS = {
    "answers": "answers with a text, an image and another text",
    "has three values": "answers. Its transport yields three values, as the HTTP transport does",
    "refuses": "returns a result that is marked isError",
    "dies": "exits before it answers the call",
    "hangs": "does not answer the call in time",
    "hangs at the handshake": "does not answer `initialize` in time",
    "garbles": "answers with broken JSON",
}


def some_call(case: Case, behaviour: str, seconds: float = 20) -> tuple[tuple[Any, ...], str]:
    """The arguments of a call to a server with that behaviour, and the text of its result."""
    name, stamp = case.rng.choice(["renew", "lend"]), case.rng.randrange(1000, 10000)
    title = case.rng.choice(["Night Trains", "Café Stories"])
    case.given(f"{name=}, {title=}, {seconds=}. The server {BEHAVIOURS[behaviour]}.")
    transport = transport_to_server_that(behaviour, stamp)
    if behaviour == "has three values":
        transport = with_a_third_value(transport)
    return (transport, name, {"title": title}, seconds), f"{name}: {title}\nStamp {stamp}"


def root_cause(error: BaseException) -> BaseException:
    """The exception that led to a ToolError, taken out of any ExceptionGroups."""
    cause = error.__context__ or error
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    return cause


def error_text(answer: Any, case: Case, arguments: tuple[Any, ...], if_none: str) -> str:
    advice = "It raised an ExceptionGroup. Catch and raise outside the `async with`."
    with logs_left_alone(), case.expect_no(ExceptionGroup, advice):
        error = case.attempt(ToolError, answer, *arguments)
    if not isinstance(error, ToolError):
        case.fail(if_none, "raises ToolError", f"returns {error!r}")
    return str(error)


@calling.criterion(behaviour=["answers", "has three values"])
def returns_the_text(answer: Any, case: Case, behaviour: str) -> None:
    """Initializes the session, calls the tool, and returns every text block of the result."""
    arguments, text = some_call(case, behaviour)
    result = case.attempt(ToolError, answer, *arguments)
    if isinstance(result, ToolError):
        case.fail(f"The server works, but it raised ToolError because of {root_cause(result)!r}")
    case.expect(result, text, "It should return the result's text blocks, joined by newlines.")


@calling.criterion
def raises_a_tools_error(answer: Any, case: Case) -> None:
    """A result marked `isError` becomes a ToolError with the result's text."""
    arguments, text = some_call(case, "refuses")
    message = error_text(answer, case, arguments, "It treated a failure as a success.")
    case.require(text in message, f"The server's text is missing from the error: {message}")


@calling.criterion(
    behaviour=["dies", "hangs", "hangs at the handshake", "garbles"], seconds=[20, 0.1, 0.1, 0.1]
)
def gives_up_on_a_broken_server(answer: Any, case: Case, behaviour: str, seconds: float) -> None:
    """If the server exits, hangs or sends broken JSON, raises a ToolError that names the tool."""
    arguments, _ = some_call(case, behaviour, seconds)
    waited = "It waited too long. Limit every response, with `timedelta(seconds=seconds)`."
    advice = "It hid the server's failure." if behaviour == "dies" else waited
    message = error_text(answer, case, arguments, advice)
    case.require(arguments[1] in message, f"The error does not name the tool: {message}")


agent = Exercise("run_agent", max_calls=40, **LIMITS)


async def expect_an_answer(answer: Any, case: Case, directory: Directory, steps: int) -> None:
    with case.expect_no(RuntimeError, "It should return the model's answer. It raised: {error}"):
        reply = await directory.ask(answer, max_steps=steps)
    case.expect_type(reply, str)
    case.require(bool(directory.mock.calls), "The model was never asked.")
    case.require(
        all(message.role != "tool" for message in directory.mock.calls[0].request.messages),
        "The first request contains messages of an earlier run. Start a new list each time.",
    )
    for call in directory.mock.calls:
        case.expect(
            {tool.name: tool.description for tool in call.request.tools},
            {
                name: f"Look up the {subject} of a branch."
                for name, subject in zip(directory.names, directory.subjects, strict=True)
            },
            "Every model call should offer every tool on every page, with its description.",
        )
    wanted = directory.names[-1], {"branch": directory.branch}
    case.expect(directory.calls, [wanted], "The server should receive exactly this call.")
    last = directory.mock.calls[-1]
    case.require(directory.fact in last.request.text, "The result never reached the model.")
    case.expect(
        [message.role for message in last.request.messages[-2:]],
        ["assistant", "tool"],
        "The model must see its own reply, and then the tool's result.",
    )
    case.expect(reply, last.reply and last.reply.text, "It should return the model's last reply.")


@agent.criterion
async def uses_what_it_finds(answer: Any, case: Case) -> None:
    """Answers with a tool of a server that it has never seen, even on the last allowed step."""
    await expect_an_answer(answer, case, Directory(case), steps=2)


@agent.criterion
async def reads_every_page(answer: Any, case: Case) -> None:
    """Finds a tool on the last page of the list."""
    await expect_an_answer(answer, case, Directory(case, page_size=2), steps=5)


@agent.criterion
async def tells_the_model_of_errors(answer: Any, case: Case) -> None:
    """A result marked `isError` reaches the model, with "Error: " in front."""
    directory = Directory(case, closed=True)
    directory.footnote = "Ask the manager"
    await directory.ask(answer, story="The result is marked isError, and has two texts.")
    expected = f"Error: {directory.fact}\n{directory.footnote}"
    case.expect(directory.told[:1], [expected], "The tool message has the wrong text.")


@agent.criterion
async def passes_on_everything(answer: Any, case: Case) -> None:
    """Runs every call of a reply, and sends back every text block of each result."""
    directory = Directory(case)
    directory.footnote = "Checked in May"
    story = "One reply has text and two calls. Each result is a text, an image and another text."
    await directory.ask(answer, calls_twice, story=story)
    branches = sorted(str(arguments.get("branch")) for _, arguments in directory.calls)
    case.expect(branches, [directory.branch, OTHER_BRANCH], "Run both calls, one for each branch.")
    whole = f"{directory.fact}\n{directory.footnote}"
    case.expect(directory.told, [whole, whole], "Each call needs a tool message with all its text.")


@agent.criterion
async def stops_at_the_cap(answer: Any, case: Case) -> None:
    """Raises RuntimeError after `max_steps` model calls with no final reply."""
    directory, steps = Directory(case), case.rng.choice([3, 4])
    with suppress(RuntimeError):
        reply = await directory.ask(
            answer, repeats_itself(), max_steps=steps, story="The model repeats itself."
        )
        case.fail("The model gave no final reply.", "raises RuntimeError", f"returns {reply!r}")
    case.expect(len(directory.mock.calls), steps, "The number of model calls is wrong.")
    case.expect(
        directory.told,
        [directory.fact] * (steps - 1),
        "The last request should contain the tool results of all earlier steps.",
    )


LAB = build_lab(__name__, [server, calling, agent])
