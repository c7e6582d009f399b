"""Step 3: the review on `agentlab.graph`. As a graph, it can be drawn, traced and resumed."""

from contextlib import nullcontext
from pathlib import Path

from agentlab.builds.agents import Critic, Executor, Planner, synthesize_report
from agentlab.builds.review_state import ReviewState, most_steps
from agentlab.builds.types import Contract, Report, Verdict
from agentlab.graph import END, START, Checkpoints, Graph

__all__ = ["ReviewState", "build_review_graph", "review_contract"]


def build_review_graph(
    planner: Planner, executor: Executor, critic: Critic, max_retries: int = 1
) -> Graph[ReviewState]:
    """Return a graph that plans, executes and critiques each item, and then makes the report."""

    def plan(state: ReviewState) -> dict[str, object]:
        items = planner.decompose(state["contract"])
        return {"items": items, "cursor": 0, "retries": 0, "feedback": None}

    def execute(state: ReviewState) -> dict[str, object]:
        item = state["items"][state["cursor"]]
        return {"comparison": executor.review(item, state["contract"], feedback=state["feedback"])}

    def critique(state: ReviewState) -> dict[str, object]:
        result = critic.evaluate(state["comparison"], state["contract"])
        next_item = {"cursor": state["cursor"] + 1, "retries": 0, "feedback": None}
        if result.verdict is Verdict.APPROVE:
            return {"approved": [state["comparison"]], **next_item}
        if state["retries"] < max_retries:  # the cursor stays, so the edge back is a retry
            return {"retries": state["retries"] + 1, "feedback": result.reason}
        return {"escalated": [result], **next_item}

    def synthesize(state: ReviewState) -> dict[str, object]:
        return {"report": synthesize_report(state["approved"], state["escalated"])}

    def next_node(state: ReviewState) -> str:
        return "execute" if state["cursor"] < len(state["items"]) else "synthesize"

    graph = Graph(ReviewState)
    graph.node("plan", plan)
    graph.node("execute", execute)
    graph.node("critique", critique)
    graph.node("synthesize", synthesize)
    graph.edge(START, "plan")
    graph.branch("plan", next_node, ["execute", "synthesize"])
    graph.edge("execute", "critique")
    graph.branch("critique", next_node, ["execute", "synthesize"])
    graph.edge("synthesize", END)
    return graph


def review_contract(
    contract: Contract,
    planner: Planner,
    executor: Executor,
    critic: Critic,
    max_retries: int = 1,
    *,
    checkpoints: Path | None = None,
    session: str = "review",
) -> Report:
    """Review a contract. If the checkpoint file holds this session, resume where it stopped."""
    graph = build_review_graph(planner, executor, critic, max_retries)
    limit = most_steps(planner.policy, max_retries)
    with Checkpoints(checkpoints) if checkpoints else nullcontext() as store:
        run = graph.run({"contract": contract}, checkpoints=store, session=session, max_steps=limit)
    return run.state["report"]
