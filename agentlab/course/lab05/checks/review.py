"""Lab 05's check of the repaired review graph."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.shared.contracts import small_runtime
from agentlab.course.shared.contracts.flow import Flow, History, State, follow
from agentlab.course.shared.contracts.stand_ins import ALWAYS, StandIns
from agentlab.course.shared.new_process import as_in_a_new_process
from agentlab.graph import END, START

MOST_STEPS = 150

repairing = Exercise(
    "review_flow", off_limits=(f"{small_runtime.__name__}.review_flow", "agentlab.builds.typed")
)


class FlowRun:
    """Runs the learner's flow on a scripted team, and says where it breaks a runtime's rules."""

    def __init__(self, answer: Any, case: Case, mistakes: list[int], **options: int) -> None:
        self.answer, self.case, self.options = answer, case, options
        self.agents = StandIns(case, mistakes, **options)
        self.report: Any = None
        self.history: History = []
        self.seen: list[State] = []  # what each step was given
        self.calls: list[int] = []  # how many agents each step called

    def run(self, rebuild: bool = False) -> "FlowRun":
        """Run to END, which must leave a report. With `rebuild`, each step gets a new flow."""
        flow = self._build()
        state: State = {"contract": self.agents.contract}
        name = self._follow(flow, START, state)
        while name != END:
            if len(self.history) == MOST_STEPS:
                self.case.fail(
                    f"Still running after {MOST_STEPS} steps, and the executor's calls by item are "
                    f"{dict(self.agents.attempts)}. Do updates move the cursor, and count retries?"
                )
            flow, calls = self._build() if rebuild else flow, len(self.case.trace)
            with as_in_a_new_process(self.answer) if rebuild else nullcontext():
                update = self._read_only(f"Node {name!r}", flow.nodes[name], state)
            self.case.expect_type(update, dict, f"The update of node {name!r}")
            self.history.append((name, update))
            self.seen.append(state)
            state = small_runtime.merge(state, update, flow.reducers)
            target = self._follow(flow, name, state)
            self.calls.append(len(self.case.trace) - calls)
            name = target
        route = " → ".join([START, *(name for name, _ in self.history), END])
        self.case.require("report" in state, f'No node set "report". The route was {route}.')
        self.report = state["report"]
        return self

    def expect_done(self) -> None:
        self.agents.expect_attempts()
        self.agents.expect_report(self.report)

    def _build(self) -> Flow:
        flow: Flow = self.case.call(self.answer, *self.agents.team, **self.options)
        self.case.expect_type(flow, Flow)
        return flow

    def _follow(self, flow: Flow, name: str, state: State) -> str:
        self.case.require(name in flow.edges, f"No edge leaves {name!r}.")
        edge = f"The edge from {name!r}"
        target: str = self._read_only(edge, lambda seen: follow(flow, name, seen), state)
        self.case.require(
            target in (END, *flow.nodes), f"{edge} leads to {target!r}, which is not a node or END."
        )
        return target

    def _read_only(self, who: str, work: Callable[[State], Any], state: State) -> Any:
        copied = {key: copy(v) if isinstance(v, list | dict) else v for key, v in state.items()}
        result = work(copied)
        for key in copied:
            self.case.require(
                key in state and copied[key] == state[key],
                f"{who} changed state[{key!r}] in place. Have a node return that as an update.",
            )
        return result


@repairing.criterion(size=[3, 1, 5])
def reports_on_every_item(answer: Any, case: Case, size: int) -> None:
    """Plans once, reviews every item in order, and ends with a report."""
    FlowRun(answer, case, [0] * size).run().expect_done()


@repairing.criterion
def reports_on_nothing(answer: Any, case: Case) -> None:
    """Gives an empty report for an empty plan."""
    FlowRun(answer, case, []).run().expect_done()


@repairing.criterion
def retries_each_item(answer: Any, case: Case) -> None:
    """Gives each item its own retry, with the critic's reason and no other item's."""
    review = FlowRun(answer, case, case.pick([1, 1, 0], [0, 1, 1], [1, 0, 1])).run()
    review.expect_done()
    review.agents.expect_feedback()


@repairing.criterion
def escalates(answer: Any, case: Case) -> None:
    """Escalates after `max_retries` retries, and starts the next item with no feedback."""
    limit = case.pick(1, 0, case.rng.randint(2, 3))
    options = {} if limit == 1 else {"max_retries": limit}  # 1 is the default
    review = FlowRun(answer, case, [ALWAYS, limit, ALWAYS], **options).run()
    review.expect_done()
    review.agents.expect_feedback()


@repairing.criterion
def loops_by_edges(answer: Any, case: Case) -> None:
    """Calls at most one agent in a step, so that every retry is an edge."""
    review = FlowRun(answer, case, case.rng.sample([0, 1, ALWAYS], 3)).run()
    for (name, _), calls in zip(review.history, review.calls, strict=True):
        case.require(calls <= 1, f"One step of {name!r} made {calls} calls. Loop with an edge.")


@repairing.criterion
def keeps_progress_in_state(answer: Any, case: Case) -> None:
    """Keeps all progress in the state, so that a new copy of the flow can continue the run."""
    mistakes, rng_state = case.rng.sample([0, 1, ALWAYS], 3), case.rng.getstate()
    on_one_flow = FlowRun(answer, case, mistakes).run()
    case.rng.setstate(rng_state)  # the same team again
    review = FlowRun(answer, case, mistakes)
    case.given(f"every step runs on a new review_flow(...); {case.description}")
    message = "The report changed. Is a list or a count kept in a variable, outside the state?"
    case.expect(review.run(rebuild=True).report, on_one_flow.report, message)


@repairing.criterion
def execute_can_be_replaced(answer: Any, case: Case) -> None:
    """Has an `execute` node that uses the cursor and updates only the comparison."""
    review = FlowRun(answer, case, case.rng.sample([0, 1], 2)).run()
    agents, steps = review.agents, zip(review.history, review.seen, strict=True)
    executed = [(update, state) for (name, update), state in steps if name == "execute"]
    case.expect(len(executed), len(agents.written), 'Each attempt should be one step of "execute".')
    attempts = zip(executed, agents.written, agents.feedback, strict=True)
    for (update, state), comparison, feedback in attempts:
        case.expect(update, {"comparison": comparison}, 'The update of "execute" differs.')
        cursor = agents.plan.index(comparison.item)
        needed = {"cursor": cursor, "feedback": feedback, "items": agents.plan}
        found = {key: state[key] for key in needed if key in state}
        case.expect(found, needed, '"execute" should find these in the state.')
