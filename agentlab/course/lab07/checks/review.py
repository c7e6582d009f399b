"""Lab 07, exercise 1: the review as a StateGraph."""

from contextlib import suppress
from typing import Any

from agentlab.builds import types
from agentlab.builds.types import Comparison, Contract, ReviewResult
from agentlab.checking import Case, Exercise
from agentlab.course.lab07.checks.running import SECONDS, Outage, run_graph, value_of
from agentlab.course.shared.contracts.stand_ins import ALWAYS, StandIns

NODES = ("plan", "execute", "critique", "synthesize")

review = Exercise(
    "build_review_graph", seconds=SECONDS, off_limits=("agentlab.builds.on_langgraph",)
)


def run_review(answer: Any, case: Case, agents: StandIns, **options: int) -> list[str]:
    """Require the right report, and return the route."""
    if options:
        case.given(f"max_retries={options['max_retries']}; {case.description}")
    graph = case.call(answer, *agents.team, **options)
    route, state = run_graph(case, graph, {"contract": agents.contract})
    case.require(not agents.critic_was_blind, "The critic was not given the contract.")
    agents.expect_report(value_of(case, state, "report"), **options)
    return [node for node in route if node in NODES]


@review.criterion
def reviews_every_item(answer: Any, case: Case) -> None:
    """Plans, executes and critiques each item, then synthesizes, even if the plan is empty."""
    size = [2, 0, 4][case.number]
    agents = StandIns(case, [0] * size)
    route = run_review(answer, case, agents)
    expected = ["plan", *["execute", "critique"] * size, "synthesize"]
    case.expect(route, expected, "These are the nodes that ran.")
    case.expect(agents.plans_made, 1, "The planner should be called exactly once.")


@review.criterion
def retries_with_reason(answer: Any, case: Case) -> None:
    """Sends a rejected item back with the critic's reason, and starts each item afresh."""
    mistakes = case.rng.sample([0, 1, 1], 3)
    agents = StandIns(case, mistakes)
    run_review(answer, case, agents)
    expected: list[str | None] = []
    for item, is_rejected in zip(agents.plan, mistakes, strict=True):
        expected += [None, agents.rejection(item, 1).reason] if is_rejected else [None]
    case.expect(agents.feedback, expected, "The executor's feedback, call by call:")


@review.criterion
def escalates(answer: Any, case: Case) -> None:
    """Escalates an item after `max_retries` retries, and carries on."""
    limit = [1, 0, case.rng.randint(2, 3)][case.number]
    run_review(answer, case, StandIns(case, [ALWAYS, limit]), max_retries=limit)


class CrashingCritic(StandIns):
    """The critic crashes once, on its first sight of the item numbered `crash_at`."""

    crash_at: int | None = None

    def evaluate(self, comparison: Comparison, contract: Contract) -> ReviewResult:
        if len(self.judged) == self.crash_at:
            self.crash_at = None
            raise Outage
        return super().evaluate(comparison, contract)


@review.criterion
def survives_a_crash(answer: Any, case: Case) -> None:
    """With a checkpointer, a newly built graph finishes a crashed run and repeats no work."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    from agentlab.builds.on_langgraph import SAVED_TYPES

    allowed = [(types.__name__, name) for name in SAVED_TYPES]
    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=allowed))
    agents = CrashingCritic(case, [0, 0, 0])
    agents.crash_at = case.number
    case.given(f"three good items; the critic crashes on item {case.number + 1}; then a resume")
    with suppress(Outage):
        graph = case.call(answer, *agents.team, checkpointer=saver)
        run_graph(case, graph, {"contract": agents.contract})
    case.require(any(saver.list(None)), "Nothing was saved. Pass `checkpointer` to `compile`.")
    _, state = run_graph(case, case.call(answer, *agents.team, checkpointer=saver), None)
    case.expect(
        {"planner": agents.plans_made, "executor": len(agents.written)},
        {"planner": 1, "executor": 3},
        "These are the calls of both runs together. Keep all progress in the state.",
    )
    agents.expect_report(value_of(case, state, "report"))
