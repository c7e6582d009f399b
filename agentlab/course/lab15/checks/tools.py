"""Lab 15's two exercises on the self-editing tools."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from agentlab.checking import Case, Exercise
from agentlab.core import AgentlabError, ToolError, assistant, user
from agentlab.course.shared.on_call.story import SERVICES

if TYPE_CHECKING:
    from agentlab.memory import MemoryStore

core = Exercise("core_tools", off_limits=("agentlab.memory.tools.CoreTools",))


def new_store() -> "MemoryStore":
    from agentlab.memory import MemoryStore  # here, so that listing the labs loads no numpy

    return MemoryStore()


def some_fact(case: Case, topic: str) -> str:
    return f"The {topic} is {case.rng.choice(SERVICES)}-{case.rng.randint(10, 99)}."


def store_with(case: Case, label: str, text: str) -> "MemoryStore":
    store = new_store()
    store.set_block(label, text)
    case.given(f"the block {label!r} holds {text!r}")
    return store


def tool_of(answer: Any, case: Case, store: "MemoryStore", name: str) -> Callable[..., Any]:
    method = getattr(case.call(answer, store), name, None)
    if not callable(method):
        case.fail(f"The class has no method {name}.")

    def call(*arguments: str) -> Any:
        case.given(f"{case.description}; {name}({', '.join(map(repr, arguments))})")
        return case.call(method, *arguments)

    return call


def expect_edit(
    answer: Any, case: Case, store: "MemoryStore", name: str, arguments: list[str], text: str
) -> None:
    expected = store.blocks() | {arguments[0]: text}
    said = tool_of(answer, case, store, name)(*arguments)
    case.expect(store.blocks(), expected, "The store's blocks differ afterwards.")
    case.expect_type(said, str, "The confirmation")


def expect_refusal(
    answer: Any, case: Case, store: "MemoryStore", name: str, arguments: list[str], *advice: str
) -> None:
    before = store.blocks()
    error = case.expect_raises(AgentlabError, tool_of(answer, case, store, name), *arguments)
    if not isinstance(error, ToolError):
        case.fail(f"The store raised this: “{error}” Test first, and raise ToolError yourself.")
    case.expect(store.blocks(), before, "A refusal must change nothing.")
    for words in advice:
        if words not in str(error):
            case.fail("The model cannot act on this message.", f"mentions {words!r}", str(error))


@core.criterion
def appends(answer: Any, case: Case) -> None:
    """Appends on a new line of the right block, with no blank line."""
    label, fact = ["human", "persona", "human"][case.number], some_fact(case, "team")
    lines = [] if case.number == 2 else [some_fact(case, "pager")]
    store = store_with(case, label, "\n".join(lines))
    expect_edit(answer, case, store, "core_memory_append", [label, fact], "\n".join([*lines, fact]))


@core.criterion
def replaces(answer: Any, case: Case) -> None:
    """Replaces or deletes the old text, and keeps the rest."""
    label, rest = case.rng.choice(["human", "persona"]), some_fact(case, "team")
    old, new = some_fact(case, "pager (main)"), some_fact(case, "phone") if case.number else ""
    store = store_with(case, label, f"Note: {old} {rest}")
    expect_edit(
        answer, case, store, "core_memory_replace", [label, old, new], f"Note: {new} {rest}"
    )


@core.criterion
def refuses_unclear_edits(answer: Any, case: Case) -> None:
    """Refuses old text that is absent, repeated or empty, and quotes the block."""
    text = f"{some_fact(case, 'team')} {some_fact(case, 'pager')}"
    arguments = ["human", ["The desk", "The", ""][case.number], "A"]
    store = store_with(case, "human", text)
    expect_refusal(answer, case, store, "core_memory_replace", arguments, text)


@core.criterion
def refuses_unknown_labels(answer: Any, case: Case) -> None:
    """Refuses an unknown label, and lists the known ones."""
    label = case.rng.choice(SERVICES)
    name, arguments = ("replace", ["a", "b"]) if case.number == 1 else ("append", ["a"])
    store = store_with(case, label, "a")
    expect_refusal(answer, case, store, f"core_memory_{name}", ["user", *arguments], "human", label)


@core.criterion
def keeps_the_size(answer: Any, case: Case) -> None:
    """Fills a block to its limit; past that, points to archival memory."""
    text, fact = some_fact(case, "team"), some_fact(case, "pager")
    name, arguments, full = "core_memory_append", ["human", fact], f"{text}\n{fact}"
    if case.number == 1:
        name, arguments = "core_memory_replace", ["human", "team", "day team"]
        full = text.replace("team", "day team")
    for limit in (len(full), len(full) - 1):
        store = store_with(case, "human", text)
        store.block_limit = limit
        case.given(f"block_limit is {limit}; {case.description}")
        if limit == len(full):
            expect_edit(answer, case, store, name, arguments, full)
        else:
            expect_refusal(answer, case, store, name, arguments, "archival_memory_insert")


search = Exercise("search_tools", off_limits=("agentlab.memory.tools.SearchTools",))


def stocked_store(case: Case) -> tuple["MemoryStore", str]:
    store, count = new_store(), [5, 1, 2][case.number]
    topic = case.rng.choice(SERVICES)
    for number in case.rng.sample(range(100, 999), count):
        store.archive(f"Runbook {number} restarts {topic}.")
        store.log(case.rng.choice([user, assistant])(f"Ticket {number} is about {topic}."))
    case.given(f"{count} passages and {count} messages mention {topic}")
    return store, topic


def expect_lines(case: Case, said: Any, lines: list[str]) -> None:
    case.expect_type(said, str, "The tool's result")
    case.expect(said.strip(), "\n".join(lines), "The model would read other text.")


@search.criterion
def inserts(answer: Any, case: Case) -> None:
    """Saves to the archive, and leaves core memory alone."""
    store, fact = new_store(), some_fact(case, "standby")
    case.given("an empty store")
    said = tool_of(answer, case, store, "archival_memory_insert")(fact)
    case.expect(store.search_archive("standby"), [fact], "A search of the archive then finds:")
    case.expect("".join(store.blocks().values()), "", "Core memory should still be empty.")
    case.expect_type(said, str, "The confirmation")


@search.criterion
def refuses_blanks(answer: Any, case: Case) -> None:
    """Refuses blank content with ToolError."""
    case.given("an empty store")
    blank = ["", "  ", "\n"][case.number]
    expect_refusal(answer, case, new_store(), "archival_memory_insert", [blank])


@search.criterion
def searches_archive(answer: Any, case: Case) -> None:
    """Gives the best three passages, one on each line."""
    store, topic = stocked_store(case)
    said = tool_of(answer, case, store, "archival_memory_search")(topic)
    expect_lines(case, said, store.search_archive(topic, 3))


@search.criterion
def searches_messages(answer: Any, case: Case) -> None:
    """Gives the best three messages, each with its role."""
    store, topic = stocked_store(case)
    said = tool_of(answer, case, store, "conversation_search")(topic)
    lines = [f"{hit.role}: {hit.content}" for hit in store.search_messages(topic, 3)]
    expect_lines(case, said, lines)


@search.criterion
def admits_nothing(answer: Any, case: Case) -> None:
    """Says so when a search finds nothing."""
    store, _ = stocked_store(case)
    name = ["archival_memory_search", "conversation_search"][case.number % 2]
    said = tool_of(answer, case, store, name)("penguins")
    case.expect(said, "Nothing found.", "An empty result must say that it is empty.")
