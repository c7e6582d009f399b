"""Lab 15's two exercises on the self-editing tools."""

import re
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
    store.set_block("persona", "I am brief.")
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
    case.expect(store.blocks(), expected, "The store should hold these blocks afterwards.")
    case.expect_type(said, str, "The confirmation")
    case.require(bool(said), "Return a short confirmation, not an empty string.")


def expect_refusal(
    answer: Any, case: Case, store: "MemoryStore", name: str, arguments: list[str], *advice: str
) -> None:
    before = store.blocks()
    error = case.attempt(AgentlabError, tool_of(answer, case, store, name), *arguments)
    if not isinstance(error, AgentlabError):
        case.fail("It should raise ToolError here.", "raises ToolError", f"returns {error!r}")
    if not isinstance(error, ToolError):
        case.fail(f"The store raised this: “{error}” Test first, and raise ToolError yourself.")
    case.expect(store.blocks(), before, "A refusal must change nothing.")
    for words in advice:
        if words not in str(error):
            case.fail(
                "The message does not tell the model what to do next.",
                f"mentions {words!r}",
                str(error),
            )


@core.criterion(label=["human", "persona", "human"], count=[1, 2, 0])
def appends(answer: Any, case: Case, label: str, count: int) -> None:
    """Appends on a new line of the right block, with no blank line."""
    lines, fact = [some_fact(case, t) for t in ("pager", "desk")[:count]], some_fact(case, "team")
    store = store_with(case, label, "\n".join(lines))
    expect_edit(answer, case, store, "core_memory_append", [label, fact], "\n".join([*lines, fact]))


@core.criterion(label=["human", "persona", "human"], new=["", "No pager.", r"See C:\new."])
def replaces(answer: Any, case: Case, label: str, new: str) -> None:
    """Replaces or deletes the old text, and keeps the rest."""
    old, rest = some_fact(case, "pager (main)"), f"{some_fact(case, 'team')}\nIt is small."
    store = store_with(case, label, f"Note: {old} {rest}")
    expect_edit(
        answer, case, store, "core_memory_replace", [label, old, new], f"Note: {new} {rest}"
    )


@core.criterion(old=["The desk", "The", "", "the TEAM", ""], facts=[2, 2, 2, 2, 0])
def refuses_unclear_edits(answer: Any, case: Case, old: str, facts: int) -> None:
    """Refuses old text that is absent, repeated or empty, and quotes the block."""
    text = " ".join(some_fact(case, topic) for topic in ("team", "pager")[:facts])
    store = store_with(case, "human", text)
    expect_refusal(answer, case, store, "core_memory_replace", ["human", old, "A"], text)


@core.criterion(name=["core_memory_append", "core_memory_replace"], arguments=[["a"], ["a", "b"]])
def refuses_unknown_labels(answer: Any, case: Case, name: str, arguments: list[str]) -> None:
    """Refuses an unknown label, and lists the known ones."""
    label = case.rng.choice(SERVICES)
    store = store_with(case, label, "a")
    expect_refusal(answer, case, store, name, ["user", *arguments], "human", label)


@core.criterion(edit=["append", "replace", "first line"] * 2, fits=[True] * 3 + [False] * 3)
def keeps_the_size(answer: Any, case: Case, edit: str, fits: bool) -> None:
    """Fills a block up to its limit, and suggests archival memory when the text does not fit."""
    text, fact = "" if edit == "first line" else some_fact(case, "team"), some_fact(case, "pager")
    name, arguments, full = "core_memory_append", ["human", fact], f"{text}\n{fact}".lstrip()
    if edit == "replace":
        name, arguments = "core_memory_replace", ["human", "team", "day team"]
        full = text.replace("team", "day team")
    store = store_with(case, "human", text)
    store.block_limit = len(full) if fits else len(full) - 1
    case.given(f"block_limit is {store.block_limit}; {case.description}")
    if fits:
        expect_edit(answer, case, store, name, arguments, full)
    else:
        expect_refusal(answer, case, store, name, arguments, "archival_memory_insert")


search = Exercise("search_tools", off_limits=("agentlab.memory.tools.SearchTools",))


LIST_MARK = re.compile(r"^\W?\d\W+|^[-*•] ")  # the brief does not forbid numbering the hits


def stocked_store(case: Case, count: int) -> tuple["MemoryStore", str]:
    store, topic = new_store(), case.rng.choice(SERVICES)
    start = case.rng.randint(100, 900)
    for position, offset in enumerate([3, 1, 4, 6, 2, 5][:count]):
        store.archive(f"Runbook {start + offset} restarts {topic}.")
        store.log((user, assistant)[position % 2](f"Ticket {start + offset} is about {topic}."))
    case.given(f"{count} passages and {count} messages mention {topic}")
    return store, topic


def expect_lines(case: Case, said: Any, hits: list[str]) -> None:
    case.expect_type(said, str, "The tool's result")
    if [LIST_MARK.sub("", line.strip()) for line in said.strip().splitlines()] != hits:
        message = "The result should hold the best three hits in order, one on each line."
        case.fail(message, repr("\n".join(hits)), repr(said))


@search.criterion
def inserts(answer: Any, case: Case) -> None:
    """Saves to the archive, and does not change core memory."""
    store, fact = new_store(), some_fact(case, "standby")
    case.given("an empty store")
    said = tool_of(answer, case, store, "archival_memory_insert")(fact)
    case.expect(
        store.search_archive("standby"),
        [fact],
        "A search of the archive should then find the text.",
    )
    case.expect("".join(store.blocks().values()), "", "Core memory should still be empty.")
    case.expect_type(said, str, "The confirmation")


@search.criterion(blank=["", "  ", "\n"])
def refuses_blanks(answer: Any, case: Case, blank: str) -> None:
    """Refuses blank content with ToolError."""
    case.given("an empty store")
    expect_refusal(answer, case, new_store(), "archival_memory_insert", [blank])


@search.criterion(count=[6, 1, 2])
def searches_archive(answer: Any, case: Case, count: int) -> None:
    """Gives the best three passages, one on each line."""
    store, topic = stocked_store(case, count)
    said = tool_of(answer, case, store, "archival_memory_search")(topic)
    expect_lines(case, said, store.search_archive(topic, 3))


@search.criterion(count=[6, 1, 2])
def searches_messages(answer: Any, case: Case, count: int) -> None:
    """Gives the best three messages, each with its role."""
    store, topic = stocked_store(case, count)
    said = tool_of(answer, case, store, "conversation_search")(topic)
    lines = [f"{hit.role}: {hit.content}" for hit in store.search_messages(topic, 3)]
    expect_lines(case, said, lines)


@search.criterion(name=["archival_memory_search", "conversation_search"])
def admits_nothing(answer: Any, case: Case, name: str) -> None:
    """Tells the model when a search finds nothing."""
    store, _ = stocked_store(case, 2)
    said = tool_of(answer, case, store, name)("penguins")
    case.expect(said, "Nothing found.", "An empty result must say that it is empty.")
