"""Lab 21's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import ToolError
from agentlab.course.lab21.checks.peers import (
    NAMES,
    Directory,
    calls_twice,
    logs_left_alone,
    stranger,
    visiting,
)
from agentlab.course.lab_folder import build_lab
from agentlab.mock.faults import repeats_itself

LIMITS: dict[str, Any] = {"cases": 1, "seconds": 30.0}


server = Exercise("library_server", **LIMITS)


@server.criterion
def offers_working_tools(answer: Any, case: Case) -> None:
    """Lists two described tools, which find a book and place a hold, and prints nothing."""
    with visiting(answer, case) as visitor:
        tools, library = visitor.result("tools/list")["tools"], visitor.library
        case.expect(
            {tool["name"]: sorted(tool["inputSchema"].get("required", ())) for tool in tools},
            {"search_books": ["title"], "place_hold": ["book_id", "member"]},
            "The tools, and the arguments that each requires, are off.",
        )
        case.require(
            all(tool.get("description", "").strip() for tool in tools),
            "A tool has no description, so no model can tell what it is for. Give it a docstring.",
        )
        for words in ("Salt", "& Tables"):
            text, failed = visitor.use("search_books", title=words)
            case.require(not failed, f"The search failed: {text}")
            case.expect(
                [id_ for id_, title in library.books.items() if title in text and str(id_) in text],
                [id_ for id_, title in library.books.items() if words in title],
                "The books in the result (id and title) are off. Is the query passed as `params=`?",
            )
        book_id, member = case.rng.choice(list(library.books)[2:]), case.rng.choice(NAMES)
        text, failed = visitor.use("place_hold", book_id=book_id, member=member)
        case.expect(library.holds, [(book_id, member)], f"The holds are off. The tool said: {text}")
        case.require(not failed and "on shelf" in text, f"Return the library's reply, not: {text}")


@server.criterion
def marks_refusals(answer: Any, case: Case) -> None:
    """A hold that the library refuses is marked `isError`, and carries the library's reason."""
    with visiting(answer, case) as visitor:
        for book_id, reason in (visitor.library.reading_room, "reading room"), (7, "no book 7"):
            text, failed = visitor.use("place_hold", book_id=book_id, member="Noor")
            case.require(failed, f"This came back as a success: {text!r}. Raise an exception.")
            case.require(reason in text, f"The library's reason is missing from: {text}")


@server.criterion
def offers_rules_and_prompt(answer: Any, case: Case) -> None:
    """The resource gives the rules as they are now, and the prompt holds its topic."""
    with visiting(answer, case) as visitor:
        for days in case.rng.sample(range(22, 90), 2):
            case.given(f"resources/read of library://rules, once loans change to {days} days")
            visitor.library.loan_days = days
            contents = visitor.result("resources/read", uri="library://rules")["contents"]
            case.expect(contents[0].get("text"), visitor.library.rules, "Fetch them on each read.")
        topic = case.rng.choice(["glaciers", "beekeeping", "lighthouses"])
        case.given(f"prompts/get of recommend, with topic={topic!r}")
        prompt = visitor.result("prompts/get", name="recommend", arguments={"topic": topic})
        case.require(topic in str(prompt["messages"]), "The prompt does not mention the topic.")


@server.criterion
def survives_bad_requests(answer: Any, case: Case) -> None:
    """Bad requests get errors and never reach the library, and the next good one works."""
    with visiting(answer, case) as visitor:
        before = visitor.library.requests
        for arguments in {"book_id": "the red one", "member": "Noor"}, {"member": "Noor"}:
            _, failed = visitor.use("place_hold", **arguments)
            case.require(
                failed and visitor.library.requests == before,
                "That call should be refused before it reaches the library. FastMCP validates "
                "arguments by their type annotations.",
            )
        case.require(visitor.use("burn_books")[1], "An unknown tool should be an error.")
        case.given("half a JSON message")
        case.require("error" in visitor.post('{"jsonrpc": "2.')[-1], "It should be an error.")
        text, _ = visitor.use("search_books", title="Night")
        case.require("Night Trains" in text, f"A good request then got: {text}")


client = Exercise("call_once", **LIMITS)


def errand(case: Case, mood: str, seconds: float = 20) -> tuple[tuple[Any, ...], str]:
    """The arguments of a call to a server in that mood, and the text that it has to say."""
    name, stamp = case.rng.choice(["renew", "lend"]), case.rng.randrange(1000, 10000)
    title = case.rng.choice(["Night Trains", "Café Stories"])
    case.given(f"name={name!r}, title={title!r}, seconds={seconds}. The server {mood}.")
    transport = stranger(mood, stamp)
    return (transport, name, {"title": title}, seconds), f"{name}: {title}\nStamp {stamp}"


def root_cause(error: BaseException) -> BaseException:
    """What a ToolError was raised for, from inside however many ExceptionGroups."""
    cause = error.__context__ or error
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    return cause


def complaint(answer: Any, case: Case, arguments: tuple[Any, ...], if_none: str) -> str:
    try:
        with logs_left_alone():
            text = case.call(answer, *arguments)
    except ToolError as error:
        return str(error)
    except ExceptionGroup as group:
        advice = "An ExceptionGroup got out. Catch, and raise, outside the `async with`."
        case.fail(advice, "raises ToolError", f"raises {group!r}")
    else:
        case.fail(if_none, "raises ToolError", f"returns {text!r}")


@client.criterion
def returns_the_text(answer: Any, case: Case) -> None:
    """Shakes hands, calls the tool, and returns every text block of the result."""
    arguments, text = errand(case, "answers with a text, an image and another text")
    try:
        case.expect(case.call(answer, *arguments), text, "The result's text is off.")
    except ToolError as error:
        case.fail(f"It gave up on a sound server. The cause was {root_cause(error)!r}")


@client.criterion
def raises_a_tools_error(answer: Any, case: Case) -> None:
    """A result marked `isError` becomes a ToolError with the result's text."""
    arguments, text = errand(case, "refuses")
    message = complaint(answer, case, arguments, "It took a failure for a success.")
    case.require(text in message, f"The server's text is missing from the error: {message}")


@client.criterion
def gives_up_on_a_broken_server(answer: Any, case: Case) -> None:
    """A server that dies, hangs or garbles its reply gives a ToolError that names the tool."""
    waited = "It waited too long. Limit every response, with `timedelta(seconds=seconds)`."
    for mood in "dies", "hangs", "hangs at the handshake", "garbles":
        arguments, _ = errand(case, mood, 20 if mood == "dies" else 0.3)
        message = complaint(answer, case, arguments, "It hid that." if mood == "dies" else waited)
        case.require(arguments[1] in message, f"The error does not name the tool: {message}")


agent = Exercise("run_agent", max_calls=40, **LIMITS)


async def expect_an_answer(answer: Any, case: Case, directory: Directory) -> None:
    reply = await directory.ask(answer)
    case.expect_type(reply, str)
    case.require(bool(directory.mock.calls), "The model was never asked.")
    offered = directory.mock.calls[0].request.tools
    case.expect(
        {tool.name: tool.description for tool in offered},
        {
            name: f"Look up the {subject} of a branch."
            for name, subject in zip(directory.names, directory.subjects, strict=True)
        },
        "The model should be offered every tool on every page, with its description.",
    )
    wanted = directory.names[-1], {"branch": directory.branch}
    case.expect(directory.calls, [wanted], "The calls that reached the server are off.")
    last = directory.mock.calls[-1]
    case.require(directory.fact in last.request.text, "The result never reached the model.")
    case.expect(reply, last.reply and last.reply.text, "It should return the model's last reply.")


@agent.criterion
async def uses_what_it_finds(answer: Any, case: Case) -> None:
    """Answers with a tool of a server that it has never seen."""
    await expect_an_answer(answer, case, Directory(case))


@agent.criterion
async def reads_every_page(answer: Any, case: Case) -> None:
    """Finds a tool on the last page of the list."""
    await expect_an_answer(answer, case, Directory(case, page_size=2))


@agent.criterion
async def tells_the_model_of_errors(answer: Any, case: Case) -> None:
    """A result marked `isError` reaches the model, with "Error: " in front."""
    directory = Directory(case, closed=True)
    await directory.ask(answer)
    case.expect(directory.told[:1], [f"Error: {directory.fact}"], "What the model was told is off.")


@agent.criterion
async def passes_on_everything(answer: Any, case: Case) -> None:
    """Runs every call of a reply, and sends back every text block of each result."""
    directory = Directory(case)
    directory.footnote = "Checked in May"
    story = "The model makes two calls at once. Each result is a text, an image and another text."
    await directory.ask(answer, calls_twice, story=story)
    whole = f"{directory.fact}\n{directory.footnote}"
    case.expect(directory.told, [whole, whole], "What the model was told is off.")


@agent.criterion
async def stops_at_the_cap(answer: Any, case: Case) -> None:
    """Raises RuntimeError after `max_steps` model calls with no final reply."""
    directory, steps = Directory(case), case.rng.choice([2, 3, 4])
    try:
        reply = await directory.ask(
            answer, repeats_itself(), max_steps=steps, story="The model repeats itself."
        )
    except RuntimeError:
        case.expect(len(directory.mock.calls), steps, "The number of model calls is off.")
    else:
        case.fail("Running out of steps is not an answer.", "raises RuntimeError", repr(reply))


LAB = build_lab(__name__, [server, client, agent])
