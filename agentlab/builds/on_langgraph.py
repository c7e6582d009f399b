"""Step 4: the review on LangGraph. It has the same nodes as step 3, on another runtime."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from agentlab.builds import types
from agentlab.builds.agents import Critic, Executor, Planner, synthesize_report
from agentlab.builds.review_state import ReviewState, most_steps
from agentlab.builds.types import Contract, Report, Verdict
from agentlab.core import AgentlabError
from agentlab.support.quiet import quiet_frameworks
from agentlab.support.storage import open_database, set_aside

__all__ = ["ReviewState", "build_review_graph", "open_checkpointer", "review_contract"]

SAVED_TYPES = ["ChecklistItem", "Comparison", "Finding", "Report", "ReviewResult", "Verdict"]


def build_review_graph(
    planner: Planner,
    executor: Executor,
    critic: Critic,
    max_retries: int = 1,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
) -> CompiledStateGraph[ReviewState]:
    """Return the review as a StateGraph over ReviewState, compiled with `checkpointer`.

    Its input is {"contract": contract}. It has four nodes:
    - "plan" calls planner.decompose(contract), once. The plan may be empty.
    - "execute" calls executor.review(item, contract, feedback=...) for one item.
    - "critique" calls critic.evaluate(comparison, contract). An approved comparison is added to
      `approved`. A rejected item goes back to "execute" with the critic's reason as feedback,
      at most `max_retries` times. After that, its last ReviewResult is added to `escalated`.
    - "synthesize" sets `report` to synthesize_report(approved, escalated) after the last item.

    An item's first attempt has no feedback. Keep all progress in the state, so that a newly
    built graph can resume a saved run.
    """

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

    graph = StateGraph(ReviewState)
    for node in (plan, execute, critique, synthesize):
        graph.add_node(node.__name__, node)
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", next_node, ["execute", "synthesize"])
    graph.add_edge("execute", "critique")
    graph.add_conditional_edges("critique", next_node, ["execute", "synthesize"])
    graph.add_edge("synthesize", END)
    return graph.compile(checkpointer=checkpointer)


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
    quiet_frameworks()  # a stray LANGSMITH_TRACING would upload the contract
    limit = most_steps(planner.policy, max_retries) + 1  # LangGraph counts one step more
    config: RunnableConfig = {"configurable": {"thread_id": session}, "recursion_limit": limit}
    with open_checkpointer(checkpoints) if checkpoints else nullcontext() as saver:
        graph = build_review_graph(planner, executor, critic, max_retries, saver)
        saved = saver.get_tuple(config) if saver else None
        if saved and graph.get_state(config).values.get("contract", contract) != contract:
            raise AgentlabError(f"Session {session!r} began with another input. Use a new session.")
        # None means "resume". The original input would start the review again.
        given: Any = None if saved else {"contract": contract}
        # Without "sync", a kill can lose steps that had finished.
        report: Report = graph.invoke(given, config, durability="sync" if saver else None)["report"]
    return report


@contextmanager
def open_checkpointer(path: Path) -> Iterator[SqliteSaver]:
    """Open a SqliteSaver that is allowed to load the review's dataclasses.

    If the file is damaged, it is renamed and reported, and a new one is started.
    """
    serde = JsonPlusSerializer(allowed_msgpack_modules=[(types.__name__, t) for t in SAVED_TYPES])
    with closing(open_database(path, schema="")) as database:
        database.isolation_level = "DEFERRED"  # the saver commits a node's writes together
        saver = SqliteSaver(database, serde=serde)
        if not (damage := _damage(saver)):
            yield saver
            return
    set_aside(path, damage)
    with open_checkpointer(path) as saver:
        yield saver


def _damage(saver: SqliteSaver) -> str | None:
    """Read each session's latest checkpoint, which is all that resuming needs."""
    saver.setup()
    try:
        for (thread,) in saver.conn.execute(
            "SELECT DISTINCT thread_id FROM checkpoints"
        ).fetchall():
            saved = saver.get_tuple({"configurable": {"thread_id": thread}})
            if saved and "channel_values" not in saved.checkpoint:
                return "a checkpoint holds no state"
    except (ValueError, TypeError, NotImplementedError):
        return "a checkpoint cannot be read"
    return None
