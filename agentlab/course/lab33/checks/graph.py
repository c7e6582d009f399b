"""The graph, and the approval in front of it."""

import time
from contextlib import suppress
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab33.parts.rehearsal import STEPS, Blackout, Understudy
from agentlab.course.shared.new_process import as_in_a_new_process

THREAD: Any = {"configurable": {"thread_id": "t"}}

workflow = Exercise(
    "build_workflow", cases=1, seconds=20, off_limits=("agentlab.apps.reference.workflow",)
)


def wired(answer: Any, case: Case, cut_at: str = "") -> tuple[Any, Understudy]:
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.pregel import Pregel

    staff, saver = Understudy(case.rng.randrange(2, 900), cut_at), InMemorySaver()
    graph = case.call(answer, staff, staff.review_graph(), saver)
    case.require(isinstance(graph, Pregel), "Return a compiled graph.")
    case.require(graph.checkpointer is saver, "Compile it with `checkpointer=checkpointer`.")
    return graph, staff


def draft_of(staff: Understudy) -> dict[str, Any]:
    twin = Understudy(staff.number)
    contract = twin.read_contract()
    return twin.check(contract, twin.write_up(contract, f"a report on {contract}"))


def answered(graph: Any, answer: object) -> dict[str, Any]:
    from langgraph.types import Command

    return dict(graph.invoke(Command(resume=answer), THREAD))


@workflow.criterion
def pauses_with_the_draft(answer: Any, case: Case) -> None:
    """Produces a checked draft, and pauses with it before anything is filed."""
    graph, staff = wired(answer, case)
    case.given("a new review")
    asked = [pause.value for pause in graph.invoke({}, THREAD).get("__interrupt__", ())]
    case.expect(staff.done, STEPS, "These are the steps that ran before anyone answered.")
    case.expect(asked, [draft_of(staff)], "It should interrupt with the checked draft.")


@workflow.criterion(reply=[True, False, "no", "yes", 1])
def files_only_on_true(answer: Any, case: Case, reply: object) -> None:
    """Files the draft that was shown if the answer is True, and nothing otherwise."""
    graph, staff = wired(answer, case)
    case.given(f"The pause is answered with {reply!r}.")
    graph.invoke({}, THREAD)
    state = answered(graph, reply)
    message = "This is what was filed. File the checked draft only if the answer is exactly True."
    case.expect(staff.filed, [draft_of(staff)] * (reply is True), message)
    number = staff.number if reply is True else None
    case.expect(state.get("filing"), number, 'The state\'s "filing" differs.')
    case.require("__interrupt__" not in state, "It asks again. The answer should end the run.")


@workflow.criterion(step=[*STEPS, "file"])
def repeats_nothing(answer: Any, case: Case, step: str) -> None:
    """After a crash in any step, runs that step again and no other."""
    from langgraph.types import Command

    graph, staff = wired(answer, case, cut_at=step)
    case.given(f"The process crashes in {step!r}. A new graph resumes the review. It is approved.")
    yes: Any = Command(resume=True)
    inputs: list[Any] = [{}, yes, None] if step == "file" else [{}, None, yes]
    for given in inputs:
        with suppress(Blackout), as_in_a_new_process(answer):
            graph.invoke(given, THREAD)
        graph = case.call(answer, staff, staff.review_graph(), graph.checkpointer)
    case.expect(staff.done, [*STEPS, "file"], "Each step should finish exactly once.")
    case.expect(staff.filed, [draft_of(staff)], "This is what was filed.")


approval = Exercise(
    "advance_review", cases=1, seconds=20, off_limits=("agentlab.apps.reference.approval",)
)


class ApprovalClient:
    """Sends runs to the learner's function, on the course's own graph."""

    def __init__(self, answer: Any, case: Case, cut_at: str = "", saver: Any = None) -> None:
        from langgraph.checkpoint.memory import InMemorySaver

        from agentlab.apps.reference.workflow import build_workflow

        self.answer, self.case = answer, case
        self.staff = Understudy(case.rng.randrange(2, 900), cut_at)
        self.graph = build_workflow(self.staff, self.staff.review_graph(), saver or InMemorySaver())
        self.thread = f"thread-{case.rng.randrange(1000)}"

    def run(self, *resume: dict[str, Any]) -> dict[str, Any]:
        from ag_ui.core import RunAgentInput, RunFinishedEvent

        ids = {"thread_id": self.thread, "run_id": f"run-{self.case.rng.randrange(1000)}"}
        run = RunAgentInput.model_validate({**ids, "messages": [], "resume": resume or None})
        last = self.case.call(self.answer, self.graph, run)
        self.case.expect_type(last, RunFinishedEvent)
        self.case.expect(
            [last.thread_id, last.run_id], list(ids.values()), "The ids should be the run's."
        )
        return dict(last.model_dump())

    def question(self, *resume: dict[str, Any]) -> str:
        """Run, expect a pause, and return its id."""
        asked = (self.run(*resume).get("outcome") or {}).get("interrupts", [])
        pauses = self.graph.get_state({"configurable": {"thread_id": self.thread}}).interrupts
        self.case.require(
            bool(pauses), f"The thread should be paused, and is not. It has run {self.staff.done}."
        )
        self.case.expect(
            [[one["id"], one["reason"], one.get("metadata")] for one in asked],
            [[pauses[0].id, "confirmation", draft_of(self.staff)]],
            "These are the id, reason and metadata of each interrupt in the outcome.",
        )
        return str(pauses[0].id)

    def crash(self, *resume: dict[str, Any]) -> None:
        is_raised = isinstance(self.case.attempt(Exception, self.run, *resume), Exception)
        self.case.require(is_raised, "It hid the graph's exception. Let it reach the caller.")

    def expect_end(self, last: dict[str, Any], is_filed: bool) -> None:
        rule = "file the report once" if is_filed else "file nothing"
        message = f"These are the steps that ran. It should repeat none of them, and {rule}."
        self.case.expect(self.staff.done, STEPS + ["file"] * is_filed, message)
        asks_again = (last.get("outcome") or {}).get("interrupts")
        self.case.require(
            bool(last.get("result")) or not asks_again,
            "It asks again. Any entry with the waiting interrupt's id is an answer, yes or no.",
        )
        result = {"draft": draft_of(self.staff), "filing": self.staff.number if is_filed else None}
        self.case.expect(last.get("result"), result, "The event's result differs.")


def entry(question: str, payload: object = None, status: str = "resolved") -> dict[str, Any]:
    return {"interrupt_id": question, "status": status, "payload": payload}


YES = {"approved": True}


@approval.criterion
def asks_then_files_once(answer: Any, case: Case) -> None:
    """Asks, asks again if there is no answer, and files once even if the yes is repeated."""
    client = ApprovalClient(answer, case)
    case.given("two runs with no answer")
    client.question()
    question = client.question()
    case.expect(client.staff.done, STEPS, "The second run should repeat no step.")
    for situation in ("then a yes", "then the same yes again"):
        case.given(f"two runs with no answer, {situation}")
        client.expect_end(client.run(entry(question, YES)), is_filed=True)


@approval.criterion(
    payload=[{"approved": False}, {"approved": "no"}, {"approved": 1}, {}, True, None, YES],
    status=["resolved"] * 6 + ["cancelled"],
)
def needs_a_clear_yes(answer: Any, case: Case, payload: object, status: str) -> None:
    """Treats anything but a clear yes as a no, and ignores an answer to another question."""
    client = ApprovalClient(answer, case)
    case.given("a first run, which already carries a yes for another interrupt id")
    question = client.question(entry("0" * 32, YES))
    if case.number == 0:
        case.given("The graph is paused. A yes arrives for another interrupt id.")
        client.question(entry("0" * 32, YES))
    case.given(f"an answer with the status {status!r} and the payload {payload!r}")
    client.expect_end(client.run(entry(question, payload, status)), is_filed=False)
    if case.number == 0:
        case.given("The review was declined, and has ended. A yes arrives for the same question.")
        client.expect_end(client.run(entry(question, YES)), is_filed=False)
        client, other = ApprovalClient(answer, case), entry("0" * 32, {"approved": False})
        case.given("a yes with a comment, between two answers to another interrupt id")
        yes = entry(client.question(), YES | {"comment": "Thank you."})
        client.expect_end(client.run(other, yes, other), is_filed=True)


@approval.criterion(step=["check", "write_up", "file"])
def survives_a_crash(answer: Any, case: Case, step: str) -> None:
    """Resumes after a crash, and has saved each step before the next begins."""
    from langgraph.checkpoint.memory import InMemorySaver

    needs = {"check": "draft", "file": "accepted"}  # a step, and the key that is set just before it
    saved: set[str] = set()
    too_early: list[str] = []

    class SlowDisk(InMemorySaver):
        def put(self, config: Any, checkpoint: Any, *rest: Any) -> Any:
            if new := (checkpoint["channel_values"].keys() & needs.values()) - saved:
                time.sleep(0.1)
                saved.update(new)
            return super().put(config, checkpoint, *rest)

    def watch(name: str) -> None:
        if name in needs and needs[name] not in saved:
            too_early.append(name)

    client = ApprovalClient(answer, case, cut_at=step, saver=SlowDisk())
    client.staff.before_step = watch
    if step == "file":
        case.given("The process crashes in `file`, after a yes. A run with no answer follows.")
        client.crash(entry(client.question(), YES))
        client.expect_end(client.run(), is_filed=True)
    else:
        case.given(f"The process crashes in `{step}`. A second run follows, and then a yes.")
        client.crash()
        client.expect_end(client.run(entry(client.question(), YES)), is_filed=True)
    if too_early:
        case.fail(f'`{too_early[0]}` began before the last step was saved. Use durability="sync".')
