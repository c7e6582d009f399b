"""The graph, and the approval in front of it."""

import time
from contextlib import suppress
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab33.parts.rehearsal import STEPS, Blackout, Understudy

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
    """Works through to a checked draft, and pauses with it before anything is filed."""
    graph, staff = wired(answer, case)
    case.given("a new review")
    asked = [pause.value for pause in graph.invoke({}, THREAD).get("__interrupt__", ())]
    case.expect(staff.done, STEPS, "These are the steps that ran before anyone answered.")
    case.expect(asked, [draft_of(staff)], "It should interrupt with the checked draft.")


@workflow.criterion
def files_only_on_true(answer: Any, case: Case) -> None:
    """Files the draft that was shown if the answer is True, and nothing otherwise."""
    for reply in (True, False, "no", 1):
        graph, staff = wired(answer, case)
        case.given(f"The pause is answered with {reply!r}.")
        graph.invoke({}, THREAD)
        state = answered(graph, reply)
        case.expect(staff.filed, [draft_of(staff)] * (reply is True), "This is what was filed.")
        number = staff.number if reply is True else None
        case.expect(state.get("filing"), number, 'The state\'s "filing" is off.')


@workflow.criterion
def repeats_nothing(answer: Any, case: Case) -> None:
    """After a crash in any step, runs that step again and no other."""
    for step in [*STEPS, "file"]:
        graph, staff = wired(answer, case, cut_at=step)
        case.given(f"The power fails in {step!r}. The review is resumed, and approved.")
        with suppress(Blackout):
            graph.invoke({}, THREAD)
        if step != "file":
            graph.invoke(None, THREAD)
        try:
            answered(graph, True)
        except Blackout:
            graph.invoke(None, THREAD)
        case.expect(staff.done, [*STEPS, "file"], "Each step should finish exactly once.")


approval = Exercise(
    "advance_review", cases=1, seconds=20, off_limits=("agentlab.apps.reference.approval",)
)


class ApprovalTrial:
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
        self.case.expect([last.thread_id, last.run_id], list(ids.values()), "The ids are off.")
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

    def expect_end(self, last: dict[str, Any], is_filed: bool) -> None:
        self.case.expect(self.staff.done, STEPS + ["file"] * is_filed, "These steps ran.")
        result = {"draft": draft_of(self.staff), "filing": self.staff.number if is_filed else None}
        self.case.expect(last.get("result"), result, "The event's result is off.")


def entry(question: str, payload: object = None, status: str = "resolved") -> dict[str, Any]:
    return {"interrupt_id": question, "status": status, "payload": payload}


YES = {"approved": True}


@approval.criterion
def asks_then_files_once(answer: Any, case: Case) -> None:
    """Asks, asks again if there is no answer, and files once however often it is told to."""
    trial = ApprovalTrial(answer, case)
    case.given("two runs with no answer")
    trial.question()
    question = trial.question()
    case.expect(trial.staff.done, STEPS, "The second run should repeat no step.")
    for story in ("then a yes", "then the same yes again"):
        case.given(f"two runs with no answer, {story}")
        trial.expect_end(trial.run(entry(question, YES)), is_filed=True)


@approval.criterion
def needs_a_clear_yes(answer: Any, case: Case) -> None:
    """Takes anything but a clear yes as a no, and ignores an answer to another question."""
    unclear = [{"approved": "no"}, {"approved": 1}, {}, True]
    for payload, status in [*((payload, "resolved") for payload in unclear), (YES, "cancelled")]:
        trial = ApprovalTrial(answer, case)
        case.given("a first run, which already carries a yes for another interrupt id")
        trial.question(entry("0" * 32, YES))
        case.given("The graph is paused. A yes arrives for another interrupt id.")
        question = trial.question(entry("0" * 32, YES))
        case.given(f"an answer with the status {status!r} and the payload {payload!r}")
        trial.expect_end(trial.run(entry(question, payload, status)), is_filed=False)
    trial, other = ApprovalTrial(answer, case), entry("0" * 32, {"approved": False})
    case.given("a yes to the question, between two answers to another interrupt id")
    trial.expect_end(trial.run(other, entry(trial.question(), YES), other), is_filed=True)


@approval.criterion
def survives_a_crash(answer: Any, case: Case) -> None:
    """Carries on after a crash, and has saved the yes before the filing begins."""
    from langgraph.checkpoint.memory import InMemorySaver

    class SlowDisk(InMemorySaver):
        has_answer = False

        def put(self, config: Any, checkpoint: Any, *rest: Any) -> Any:
            if "accepted" in checkpoint["channel_values"] and not self.has_answer:
                time.sleep(0.1)
                self.has_answer = True
            return super().put(config, checkpoint, *rest)

    disk, was_saved = SlowDisk(), []
    trial = ApprovalTrial(answer, case, cut_at="check", saver=disk)
    trial.staff.before_filing = lambda: was_saved.append(disk.has_answer)
    case.given("The power fails in `check`. A second run follows, and then a yes.")
    with suppress(Blackout):
        trial.run()
    trial.expect_end(trial.run(entry(trial.question(), YES)), is_filed=True)
    case.require(all(was_saved), 'Filing began before the yes was saved. Use durability="sync".')

    trial = ApprovalTrial(answer, case, cut_at="file")
    case.given("The power fails in `file`, after a yes. A run with no answer follows.")
    with suppress(Blackout):
        trial.run(entry(trial.question(), YES))
    trial.expect_end(trial.run(), is_filed=True)
