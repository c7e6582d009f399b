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


class WindowRun:
    """One run of `slide_window`, on routine messages that follow a key fact."""

    def __init__(self, answer: Any, case: Case, n: int, older: int, is_first: bool = False) -> None:
        rng = case.rng
        old = f"The standby region for {rng.choice(SERVICES)} is zone {rng.randint(10, 99)}."
        self.old = "" if is_first else old
        self.fact = f"The rollback password expires on day {rng.randint(10, 28)}."
        texts = [self.fact, *routine(n + 20, rng.randint(0, 900))][: n + older]
        self.messages = [(user, assistant)[i % 2](text) for i, text in enumerate(texts)]
        self.case, self.mock = case, mock_in(case, ROLES)
        first = f" The first is {self.fact!r}" if texts else ""
        case.given(f"summary={self.old!r}, n={n}, and {len(texts)} messages.{first}")
        result = case.call(answer, self.old, self.messages, n, self.mock.model("mock-paging-agent"))
        case.expect_type(result, tuple)
        case.expect(len(result), 2, "Return two things: (summary, messages).")
        self.summary, self.kept = result
        case.expect_type(self.summary, str, "The summary")

    @property
    def request(self) -> Request:
        self.case.expect(len(self.mock.calls), 1, "It should call the model exactly once.")
        return self.mock.calls[0].request


@slide.criterion(n=[2, 0, 1, 4], older=[7, 5, 9, 1])
def keeps_last_n(answer: Any, case: Case, n: int, older: int) -> None:
    """Keeps the last `n` messages, even when `n` is 0."""
    run = WindowRun(answer, case, n, older)
    case.expect_type(run.kept, list, "The second value")
    case.expect(len(run.kept), n, "It kept the wrong number of messages.")
    case.expect(run.kept, run.messages[older:], "It should keep the last messages, in order.")
    case.expect_unchanged()


@slide.criterion(n=[4, 5, 6, 0], spare=[0, 1, 2, 0])
def spares_the_model(answer: Any, case: Case, n: int, spare: int) -> None:
    """Changes nothing, and makes no call, while every message fits."""
    run = WindowRun(answer, case, n, older=-spare)
    case.expect(len(run.mock.calls), 0, "There is nothing to summarise, so make no model call.")
    case.expect((run.summary, run.kept), (run.old, run.messages), "Both should be unchanged.")


@slide.criterion(n=[2, 0, 2], is_first=[False, False, True])
def keeps_key_facts(answer: Any, case: Case, n: int, is_first: bool) -> None:
    """Gets a summary with the key facts of the older messages and of the old summary."""
    run = WindowRun(answer, case, n, case.rng.randint(6, 12), is_first)
    for fact, source in ((run.fact, "older messages"), (run.old, "old summary")):
        case.require(fact in run.request.text, f"The model was not sent the {source}.")
        if fact not in run.summary:
            advice = "Does the instruction say “summarise”, and ask to keep the key facts?"
            case.fail(f"The summary lost a fact. {advice}", f"includes {fact!r}", run.summary)
    reply = run.mock.calls[0].reply
    message = "The new summary should be the model's reply, with nothing added."
    case.expect(run.summary.strip(), reply and reply.text.strip(), message)


@slide.criterion(older=[4, 1, 15])
def stays_small(answer: Any, case: Case, older: int) -> None:
    """Asks for at most 80 words, about all the older messages and only those."""
    run = WindowRun(answer, case, 3, older)
    lines = run.request.text.splitlines()
    sent = [[n for n, m in enumerate(run.messages) if m.content in line] for line in lines]
    message = "Send each older message once, in order. These are the positions of those sent."
    case.expect([n for line in sent for n in line], list(range(older)), message)
    case.require(max(map(len, sent)) == 1, "Put each message on its own line.")
    case.require(run.request.messages[0].role == "system", "Pass the instruction as `system=`.")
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
    shown = [f"{size_of([turn])} ({', '.join(m.role for m in turn)})" for turn in turns]
    case.given(f"room={room}; the tokens and roles of each turn: {', '.join(shown) or 'no turns'}")
    if turns and turns[0] in turns[1:]:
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
    if queue:
        case.require(bool(kept), "It evicted everything. The last turn must stay.")
        message = "It split a turn. The first kept message must have the role 'user'."
        case.expect(kept[0].role, "user", message)
    rule = f"Keep as many of the last turns as fit in room // 2 = {room // 2} tokens, at least one."
    if size_of(turns) <= room:
        rule = "The queue fits in `room`, so evict nothing."
    message = f"It kept the wrong number of turns. {rule}"
    case.expect(sum(m.role == "user" for m in kept), keep, message)


@eviction.criterion(count=[8, 8, 0], spare=[0, 20, 20])
def waits_for_pressure(answer: Any, case: Case, count: int, spare: int) -> None:
    """Evicts nothing from a queue that fits, even exactly."""
    turns = some_turns(case)[:count]
    expect_split(answer, case, turns, size_of(turns) + spare, keep=count)


@eviction.criterion(extra=[0, 1, -1, None])
def frees_half(answer: Any, case: Case, extra: int | None) -> None:
    """Evicts the oldest turns until half the room is free, and no more."""
    turns = some_turns(case)
    room = size_of(turns) - 1 if extra is None else 2 * size_of(turns[-3:]) + extra
    keep = max(n for n in range(1, len(turns)) if size_of(turns[-n:]) <= room // 2)
    expect_split(answer, case, turns, room, keep)


@eviction.criterion(spare=[10, 0, -1, 0], is_answered=[True, True, True, False])
def keeps_turns_whole(answer: Any, case: Case, spare: int, is_answered: bool) -> None:
    """Never separates a tool's result or a reply from the rest of its turn."""
    turns = some_turns(case, with_tools=True)
    if not is_answered:
        del turns[-3][1:], turns[-1][1:]
    expect_split(answer, case, turns, 2 * (size_of(turns[-2:]) + spare), keep=2 - (spare < 0))


@eviction.criterion(count=[4, 1, 2, 3], spare=[-9, -9, -1, 5])
def keeps_last_turn(answer: Any, case: Case, count: int, spare: int) -> None:
    """Keeps the last turn, however long it is."""
    turns = some_turns(case, with_tools=True)[:count]
    expect_split(answer, case, turns, size_of(turns[-1:]) + spare, keep=1)


@eviction.criterion
def bears_repeats(answer: Any, case: Case) -> None:
    """Cuts in the right place when the user says the same thing twice."""
    turns, keep = some_turns(case), case.rng.randint(2, 3)
    turns[-keep] = [user(turns[0][0].content), assistant("Noted.")]
    expect_split(answer, case, turns, 2 * size_of(turns[-keep:]) + 2, keep)


LAB = build_lab(__name__, [slide, core, search, eviction])
