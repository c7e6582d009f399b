"""Lab 15's checks."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Message, Request, ToolCall, assistant, tool_result, user
from agentlab.course.lab15.checks.tools import core, search
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.course.shared.on_call.roles import ROLES, word_limit
from agentlab.course.shared.on_call.story import SERVICES, routine

slide = Exercise("slide_window", off_limits=("agentlab.memory.window.slide_window",))


class Slid:
    """One run of `slide_window`, on routine messages that follow a key fact."""

    def __init__(self, answer: Any, case: Case, n: int, older: int) -> None:
        rng = case.rng
        self.old = f"The standby region for {rng.choice(SERVICES)} is zone {rng.randint(10, 99)}."
        self.fact = f"The rollback password expires on day {rng.randint(10, 28)}."
        texts = [self.fact, *routine(n + 20, rng.randint(0, 900))][: n + older]
        self.messages = [user(text) for text in texts]
        self.mock = mock_in(case, ROLES)
        case.given(
            f"summary={self.old!r}, n={n}, and {len(texts)} messages. The first is {self.fact!r}"
        )
        result = case.call(answer, self.old, self.messages, n, self.mock.model("mock-paging-agent"))
        case.expect_type(result, tuple)
        case.expect(len(result), 2, "Return two things: (summary, messages).")
        self.summary, self.kept = result
        case.expect_type(self.summary, str, "The summary")
        self.case = case

    @property
    def request(self) -> Request:
        self.case.expect(len(self.mock.calls), 1, "The number of model calls is off.")
        return self.mock.calls[0].request


@slide.criterion
def keeps_last_n(answer: Any, case: Case) -> None:
    """Keeps the last `n` messages, even when `n` is 0."""
    n = [2, 0, 1][case.number]
    run = Slid(answer, case, n, older=case.rng.randint(5, 9))
    case.expect_type(run.kept, list, "The second value")
    case.expect(len(run.kept), n, "The number of kept messages is off.")
    case.expect(run.kept, run.messages[len(run.messages) - n :], "Other messages were kept.")
    case.expect_unchanged()


@slide.criterion
def spares_the_model(answer: Any, case: Case) -> None:
    """Changes nothing, and makes no call, while every message fits."""
    run = Slid(answer, case, n=case.rng.randint(4, 6), older=-case.number)
    case.expect(len(run.mock.calls), 0, "There was nothing to summarise. Model calls:")
    case.expect((run.summary, run.kept), (run.old, run.messages), "Both should be unchanged.")


@slide.criterion
def keeps_key_facts(answer: Any, case: Case) -> None:
    """Gets a summary with the key facts of the older messages and of the old summary."""
    run = Slid(answer, case, n=2, older=case.rng.randint(6, 12))
    for fact, source in ((run.fact, "older messages"), (run.old, "old summary")):
        case.require(fact in run.request.text, f"The model was not sent the {source}.")
        if fact not in run.summary:
            advice = "Does the instruction say “summarise”, and ask to keep the key facts?"
            case.fail(f"The summary lost a fact. {advice}", f"includes {fact!r}", run.summary)


@slide.criterion
def stays_small(answer: Any, case: Case) -> None:
    """Asks for at most 80 words, about all the older messages and only those."""
    run = Slid(answer, case, n=3, older=case.rng.randint(4, 8))
    sent = [n for n, message in enumerate(run.messages) if message.content in run.request.text]
    case.expect(sent, list(range(len(run.messages) - 3)), "The positions of the messages sent:")
    limit = word_limit(run.request)
    case.require(
        limit is not None and limit <= 80,
        "The mock saw no limit of 80 words or fewer. It understands “in at most 80 words”.",
    )


eviction = Exercise("evict", off_limits=("agentlab.memory.window.evict",))


def size_of(turns: list[list[Message]]) -> int:
    from agentlab.memory import tokens_in

    return sum(map(tokens_in, turns))


def some_turns(case: Case, with_tools: bool = False) -> list[list[Message]]:
    turns = []
    for number, text in enumerate(routine(case.rng.randint(8, 10), case.rng.randint(0, 900))):
        call = ToolCall(f"call_{number}", "conversation_search", '{"query": "deploy"}')
        steps = [Message("assistant", tool_calls=(call,)), tool_result(call, "Nothing found.")]
        said = user(text[: case.rng.randint(60, 100)])
        turns.append([said, *(steps if with_tools else []), assistant("Noted.")])
    return turns


def expect_split(answer: Any, case: Case, turns: list[list[Message]], room: int, keep: int) -> None:
    queue = [message for turn in turns for message in turn]
    sizes = [size_of([turn]) for turn in turns]
    case.given(f"room={room}, and turns of {len(turns[0])} messages each, with {sizes} tokens")
    if turns[0] in turns[1:]:
        case.given(f"{case.description}. Turn {turns.index(turns[0], 1) + 1} repeats turn 1")
    result = case.call(answer, queue, room)
    case.expect_unchanged()
    case.expect_type(result, tuple)
    case.require(
        len(result) == 2 and all(isinstance(part, list) for part in result),
        "Return two lists: (evicted, kept).",
    )
    evicted, kept = result
    case.expect([*evicted, *kept], queue, "Evicted, then kept, must make up the whole queue.")
    case.require(bool(kept), "It evicted everything. The last turn must stay.")
    case.expect(kept[0].role, "user", "It split a turn. The role of the first kept message:")
    case.expect(len(kept) // len(turns[0]), keep, "The number of turns kept is off.")


@eviction.criterion
def waits_for_pressure(answer: Any, case: Case) -> None:
    """Evicts nothing from a queue that fits, even exactly."""
    turns = some_turns(case)
    expect_split(answer, case, turns, size_of(turns) + 20 * case.number, keep=len(turns))


@eviction.criterion
def frees_half(answer: Any, case: Case) -> None:
    """Evicts the oldest turns until half the room is free, and no more."""
    turns, keep = some_turns(case), case.rng.randint(2, 3)
    expect_split(answer, case, turns, 2 * size_of(turns[-keep:]) + case.number, keep)


@eviction.criterion
def keeps_turns_whole(answer: Any, case: Case) -> None:
    """Never parts a tool's result or a reply from the rest of its turn."""
    turns, keep = some_turns(case, with_tools=True), case.rng.randint(1, 2)
    expect_split(answer, case, turns, 2 * (size_of(turns[-keep:]) + 10), keep)


@eviction.criterion
def keeps_last_turn(answer: Any, case: Case) -> None:
    """Keeps the last turn, however long it is."""
    turns = some_turns(case, with_tools=True)[: [4, 1, 2][case.number]]
    expect_split(answer, case, turns, case.rng.randint(10, 30), keep=1)


@eviction.criterion
def bears_repeats(answer: Any, case: Case) -> None:
    """Cuts in the right place when the user says the same thing twice."""
    turns, keep = some_turns(case), case.rng.randint(2, 3)
    turns[-keep] = [user(turns[0][0].content), assistant("Noted.")]
    expect_split(answer, case, turns, 2 * size_of(turns[-keep:]) + 2, keep)


LAB = build_lab(__name__, [slide, core, search, eviction])
