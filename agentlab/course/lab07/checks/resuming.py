"""Lab 07, exercise 2: start, resume or answer a thread on LangGraph's SQLite checkpointer."""

import operator
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from typing import Annotated, Any, TypedDict

from agentlab.checking import Case, Exercise
from agentlab.course.lab07.checks.running import SECONDS, Outage, on_thread

STEPS = ["draft", "check", "send"]
SLOW_WRITE = 0.03  # seconds; a right answer passes however long this really takes

resume = Exercise("carry_on", seconds=SECONDS)


class Letter(TypedDict):
    client: str
    reply: object
    done: Annotated[list[str], operator.add]


class LetterGraph:
    """A real graph, draft → check → send, on SQLite. It records what ran and what was saved.

    The first `asks` nodes after "draft" each call interrupt().
    """

    def __init__(self, case: Case, database: sqlite3.Connection, asks: int, slow: bool) -> None:
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph

        class Disk(SqliteSaver):
            def put(self, *args: Any, **kwargs: Any) -> Any:
                time.sleep(SLOW_WRITE if slow else 0)
                return super().put(*args, **kwargs)

        self.case, self.asks, self.saver = case, asks, Disk(database)
        self.thread_id = f"letter-{case.rng.randrange(1000, 10000)}"
        self.given = {"client": f"client {case.rng.randrange(100, 1000)}"}
        self.crash_in = ""
        self.ran: list[str] = []
        self.saved_before: dict[str, list[str]] = {}  # node → the steps on disk as it began
        graph = StateGraph(Letter)
        for before, name in pairwise([START, *STEPS]):
            graph.add_node(name, self._node(name))
            graph.add_edge(before, name)
        self.graph: Any = graph.compile(checkpointer=self.saver)

    def run_earlier(self, crash_in: str = "", thread_id: str = "") -> None:
        """What another process did before the answer was called."""
        self.crash_in = crash_in
        with suppress(Outage):
            self.graph.invoke(self.given, on_thread(thread_id or self.thread_id))
        self.crash_in, self.ran = "", []

    def arguments(self) -> tuple[Any, dict[str, str], str]:
        return self.graph, dict(self.given), self.thread_id

    def expect_finished(self, state: Any, ran: list[str]) -> None:
        self.case.expect_type(state, dict)
        self.case.expect(self.ran, ran, "These are the nodes that this call ran.")
        self.case.expect(
            {key: state.get(key) for key in ("client", "done")},
            {**self.given, "done": STEPS},
            "It should return the final state.",
        )
        self.case.expect(self.on_disk(), STEPS, f"Thread {self.thread_id!r} has other steps saved.")

    def on_disk(self) -> list[str]:
        checkpoint = self.saver.get(on_thread(self.thread_id))
        return list(checkpoint["channel_values"].get("done", [])) if checkpoint else []

    def _node(self, name: str) -> Callable[..., dict[str, object]]:
        from langgraph.types import interrupt

        def node(state: Letter) -> dict[str, object]:
            self.case.fuse.count()
            if name == self.crash_in:
                raise Outage
            self.saved_before[name] = self.on_disk()
            reply = {"reply": interrupt("Send it?")} if name in STEPS[1:][: self.asks] else {}
            self.ran.append(name)
            return {"done": [name], **reply}

        return node


@contextmanager
def letter_graph(
    case: Case, situation: str, asks: int = 0, slow: bool = False
) -> Iterator[LetterGraph]:
    case.given(f"{' → '.join(STEPS)}; {situation}")
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        yield LetterGraph(case, database, asks, slow)


@resume.criterion
def starts(answer: Any, case: Case) -> None:
    """Starts a new thread from its input, whatever other threads have done."""
    from langgraph.errors import EmptyInputError

    with letter_graph(case, "a new thread, in a database that holds a crashed one") as letters:
        letters.run_earlier(crash_in="send", thread_id="another letter")
        message = "A new thread has nothing to resume. Start it with `given`, not `None`."
        with case.expect_no(EmptyInputError, message):
            state = case.call(answer, *letters.arguments())
        letters.expect_finished(state, STEPS)


@resume.criterion(at=[2, 1, 0])
def resumes(answer: Any, case: Case, at: int) -> None:
    """Resumes a crashed thread at the node that crashed."""
    with letter_graph(case, f"an earlier run crashed in {STEPS[at]}") as letters:
        letters.run_earlier(crash_in=STEPS[at])
        if at == 1:
            case.given(f"{case.description}, which crashes once more")
            letters.crash_in = STEPS[at]
            error = case.attempt(Exception, answer, *letters.arguments())
            case.require(isinstance(error, Exception), "It hid the node's exception.")
            letters.crash_in = ""
        letters.expect_finished(case.call(answer, *letters.arguments()), STEPS[at:])


@resume.criterion
def leaves_finished_work(answer: Any, case: Case) -> None:
    """Returns a finished thread's state, and runs nothing."""
    with letter_graph(case, "the thread has already finished") as letters:
        letters.run_earlier()
        letters.expect_finished(case.call(answer, *letters.arguments()), [])


@resume.criterion(reply=["Add clause 7.", True, False, 0, ""])
def waits_then_answers(answer: Any, case: Case, reply: object) -> None:
    """Leaves a question waiting until it has an answer, and delivers even `False`."""
    situation = f"check has called interrupt(); one call with no answer, then answer={reply!r}"
    with letter_graph(case, situation, asks=1) as letters:
        letters.run_earlier()
        state = case.call(answer, *letters.arguments())
        case.expect(letters.ran, [], "With no answer, no node should finish.")
        case.expect_type(state, dict, "The result for a waiting thread")
        case.expect(state.get("done"), STEPS[:1], "A waiting thread should return its state too.")
        state = case.call(answer, *letters.arguments(), answer=reply)
        case.require(bool(letters.ran), "The answer was not delivered. The thread still waits.")
        letters.expect_finished(state, STEPS[1:])
        case.expect(state.get("reply"), reply, "interrupt() should return the answer unchanged.")
    if reply is True:
        with letter_graph(
            case, "check and send each ask a question; answer=True", asks=2
        ) as letters:
            letters.run_earlier()
            case.call(answer, *letters.arguments(), answer=True)
            case.expect(letters.ran, ["check"], "An answer is only for the question that waits.")


@resume.criterion(
    history=["is new", "crashed in send", "has finished", "has finished"],
    reply=[True, True, True, False],
)
def refuses_stray_answers(answer: Any, case: Case, history: str, reply: bool) -> None:
    """Refuses an answer when the thread has asked nothing."""
    with letter_graph(case, f"answer={reply}, but the thread {history}") as letters:
        if history != "is new":
            letters.run_earlier(crash_in="send" if history == "crashed in send" else "")
        case.expect_raises(ValueError, answer, *letters.arguments(), answer=reply)
        case.expect(letters.ran, [], "It should refuse before any node runs.")


@resume.criterion(history=["is new", "crashed in draft", "gets its answer"], asks=[0, 0, 1])
def saves_each_step(answer: Any, case: Case, history: str, asks: int) -> None:
    """Has each step on disk before the next begins, even on a slow disk."""
    with letter_graph(case, f"the thread {history}; the disk is slow", asks, slow=True) as letters:
        if history != "is new":
            letters.run_earlier(crash_in="" if asks else "draft")
        case.call(answer, *letters.arguments(), **({"answer": True} if letters.asks else {}))
        case.expect(
            letters.saved_before.get("send"),
            STEPS[:2],
            "These steps were on disk when send began; a kill would lose the rest. "
            "Which `durability` does this call use?",
        )
