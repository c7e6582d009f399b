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
SLOW_WRITE = 0.03  # seconds; a sound answer passes however long this really takes

resume = Exercise("carry_on", seconds=SECONDS)


class Letter(TypedDict):
    client: str
    reply: object
    done: Annotated[list[str], operator.add]


class Office:
    """A real graph, draft → check → send, on SQLite. It notes what ran and what was saved."""

    def __init__(self, case: Case, database: sqlite3.Connection, asks: bool, slow: bool) -> None:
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
            reply = {"reply": interrupt("Send it?")} if self.asks and name == "check" else {}
            self.ran.append(name)
            return {"done": [name], **reply}

        return node


@contextmanager
def an_office(case: Case, story: str, asks: bool = False, slow: bool = False) -> Iterator[Office]:
    case.given(f"{' → '.join(STEPS)}; {story}")
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        yield Office(case, database, asks, slow)


@resume.criterion
def starts(answer: Any, case: Case) -> None:
    """Starts a new thread from its input, whatever other threads have done."""
    with an_office(case, "a new thread, in a database that holds a crashed one") as office:
        office.run_earlier(crash_in="send", thread_id="another letter")
        try:
            state = case.call(answer, *office.arguments())
        except Exception as error:
            if type(error).__name__ == "EmptyInputError":
                case.fail("A new thread has nothing to resume. Start it with `given`, not `None`.")
            raise
        office.expect_finished(state, STEPS)


@resume.criterion
def resumes(answer: Any, case: Case) -> None:
    """Resumes a crashed thread at the node that crashed."""
    with an_office(case, f"an earlier run crashed in {STEPS[-1 - case.number]}") as office:
        office.run_earlier(crash_in=STEPS[-1 - case.number])
        office.expect_finished(case.call(answer, *office.arguments()), STEPS[-1 - case.number :])


@resume.criterion
def leaves_finished_work(answer: Any, case: Case) -> None:
    """Returns a finished thread's state, and runs nothing."""
    with an_office(case, "the thread has already finished") as office:
        office.run_earlier()
        office.expect_finished(case.call(answer, *office.arguments()), [])


@resume.criterion
def waits_then_answers(answer: Any, case: Case) -> None:
    """Leaves a question waiting until it has an answer, and delivers even `False`."""
    reply = [f"Add clause {case.rng.randint(2, 40)}.", True, False][case.number]
    story = f"check has called interrupt(); one call with no answer, then answer={reply!r}"
    with an_office(case, story, asks=True) as office:
        office.run_earlier()
        case.call(answer, *office.arguments())
        case.expect(office.ran, [], "With no answer, no node should finish.")
        state = case.call(answer, *office.arguments(), answer=reply)
        case.require(bool(office.ran), "The answer was not delivered: the thread is still waiting.")
        office.expect_finished(state, STEPS[1:])
        case.expect(state.get("reply"), reply, "This is what interrupt() returned.")


@resume.criterion
def refuses_stray_answers(answer: Any, case: Case) -> None:
    """Refuses an answer when the thread has asked nothing."""
    history = ["is new", "crashed in send", "has finished"][case.number]
    with an_office(case, f"answer=True, but the thread {history}") as office:
        if case.number:
            office.run_earlier(crash_in="send" if case.number == 1 else "")
        case.expect_raises(ValueError, answer, *office.arguments(), answer=True)
        case.expect(office.ran, [], "It should refuse before any node runs.")


@resume.criterion
def saves_each_step(answer: Any, case: Case) -> None:
    """Has each step on disk before the next begins, even on a slow disk."""
    history = ["a new thread", "a thread that crashed in draft", "an answered question"]
    story = f"{history[case.number]}, on a slow disk"
    with an_office(case, story, asks=case.number == 2, slow=True) as office:
        if case.number:
            office.run_earlier(crash_in="draft" if case.number == 1 else "")
        case.call(answer, *office.arguments(), **({"answer": True} if office.asks else {}))
        case.expect(
            office.saved_before.get("send"),
            STEPS[:2],
            "These steps were on disk when send began; a kill would lose the rest. "
            "Which `durability` does this call use?",
        )
