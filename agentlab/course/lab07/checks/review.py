"""Lab 07, exercise 1: the review as a StateGraph."""

from contextlib import suppress
from typing import Any

from agentlab.builds import types
from agentlab.builds.types import Comparison, Contract, ReviewResult
from agentlab.checking import Case, Exercise
from agentlab.course.lab07.checks.running import SECONDS, Outage, run_graph, value_of
from agentlab.course.shared.contracts.stand_ins import ALWAYS, StandIns
from agentlab.course.shared.new_process import as_in_a_new_process

NODES = ("plan", "execute", "critique", "synthesize")

review = Exercise(
    "build_review_graph", seconds=SECONDS, off_limits=("agentlab.builds.on_langgraph",)
)


def run_review(answer: Any, case: Case, agents: StandIns) -> None:
    """Require the right report, route and feedback."""
    graph = case.call(answer, *agents.team, **agents.options)
    route, state = run_graph(case, graph, {"contract": agents.contract})
    case.require(not agents.critic_was_blind, "The critic was not given the contract.")
    agents.expect_report(value_of(case, state, "report"))
    agents.expect_attempts()
    expected = ["plan", *["execute", "critique"] * agents.attempts.total(), "synthesize"]
    message = 'These are the nodes that ran. Each attempt is one "execute" and one "critique".'
    case.expect([node for node in route if node in NODES], expected, message)
    agents.expect_feedback()


@review.criterion(size=[2, 0, 4])
def reviews_every_item(answer: Any, case: Case, size: int) -> None:
    """Plans, executes and critiques each item, then synthesizes, even if the plan is empty."""
    run_review(answer, case, StandIns(case, [0] * size))


@review.criterion(mistakes=[[1, 1, 0], [0, 1, 1], [1, 0, 1]])
def retries_with_reason(answer: Any, case: Case, mistakes: list[int]) -> None:
    """Sends a rejected item back with the critic's reason, and resets for the next item."""
    run_review(answer, case, StandIns(case, mistakes))


@review.criterion
def escalates(answer: Any, case: Case) -> None:
    """Escalates an item after `max_retries` retries, and continues with the next."""
    limit = case.pick(1, 0, case.rng.randint(2, 3))
    run_review(answer, case, StandIns(case, [ALWAYS, limit, ALWAYS], max_retries=limit))


class CrashingCritic(StandIns):
    """The critic crashes once, when it has judged `crash_at` comparisons."""

    crash_at: int | None = None

    def evaluate(self, comparison: Comparison, contract: Contract) -> ReviewResult:
        if len(self.judged) == self.crash_at:
            self.crash_at = None
            raise Outage
        return super().evaluate(comparison, contract)


@review.criterion(crash_at=[0, 2, 4])
def survives_a_crash(answer: Any, case: Case, crash_at: int) -> None:
    """With a checkpointer, a newly built graph finishes a crashed run and repeats no work."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    from agentlab.builds.on_langgraph import SAVED_TYPES

    allowed = [(types.__name__, name) for name in SAVED_TYPES]
    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=allowed))
    agents = CrashingCritic(case, [0, ALWAYS, 1])
    agents.crash_at = crash_at
    case.given(f"{case.description}; critic call {crash_at + 1} crashes; a new graph resumes")
    with suppress(Outage), as_in_a_new_process(answer):
        graph = case.call(answer, *agents.team, checkpointer=saver)
        run_graph(case, graph, {"contract": agents.contract})
    case.require(any(saver.list(None)), "Nothing was saved. Pass `checkpointer` to `compile`.")
    _, state = run_graph(case, case.call(answer, *agents.team, checkpointer=saver), None)
    case.expect(
        {"planner": agents.plans_made, "executor": len(agents.written)},
        {"planner": 1, "executor": 5},
        "These are the calls of both runs together. Keep all progress in the state.",
    )
    agents.expect_report(value_of(case, state, "report"))
