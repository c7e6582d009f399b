"""The answers of lab 05. Its checks and demonstrations run on them, and so does lab 06."""

import operator

from agentlab.builds.agents import Critic, Executor, Planner, synthesize_report
from agentlab.builds.types import Verdict
from agentlab.course.shared.contracts.flow import (
    Flow,
    History,
    Merge,
    Node,
    Reducers,
    Run,
    State,
    Update,
)
from agentlab.graph import END, START, StepLimitError


def merge(state: State, update: Update, reducers: Reducers) -> State:
    """Return a new dict: `state` with `update` applied. Do not change either, or their values.

    - A key that the update leaves out keeps its value.
    - A key that has a reducer, and is already in the state, becomes reducers[key](old, new).
    - Any other key takes the update's value, even if that is 0 or None.

    merge({"a": 1, "notes": ["x"]}, {"notes": ["y"]}, {"notes": operator.add})
        -> {"a": 1, "notes": ["x", "y"]}
    """
    merged = dict(state)
    for key, new in update.items():
        if key in reducers and key in state:
            merged[key] = reducers[key](state[key], new)
        else:
            merged[key] = new
    return merged


def run(flow: Flow, state: State, merge: Merge, max_steps: int = 100) -> tuple[State, History]:
    """Follow the edges from START to END. Return the last state, and the history.

    flow.edges[name] is the edge that leaves START or a node. It is either the next name, or a
    function that takes the state and returns the next name. A name is a key of flow.nodes, or END.

    One step: call the node with the state, apply its update with
    merge(state, update, flow.reducers), then follow its edge, which sees the new state.
    The history is a list with one (name, update) for each step.

    Take at most `max_steps` steps. If END has not been reached by then, raise StepLimitError.
    If a node raises an exception, do not hide it.
    """

    def after(name: str) -> str:
        edge = flow.edges[name]
        return edge(state) if callable(edge) else edge

    history: History = []
    name = after(START)
    while name != END:
        if len(history) >= max_steps:
            raise StepLimitError(f"Stopped after {max_steps} steps, with {name!r} still to run.")
        update = flow.nodes[name](state)
        state = merge(state, update, flow.reducers)
        history.append((name, update))
        name = after(name)
    return state, history


def as_node(flow: Flow, outputs: list[str], run: Run, merge: Merge) -> Node:
    """Return a node (a function from a state to an update) that runs the whole of `flow`.

    Each call of the node runs the flow once, on the state that the node was given:
        last_state, history = run(flow, state, merge)

    The node combines all the updates of that run, in order, using flow.reducers, and returns only
    the keys in `outputs`. So its update holds only what the flow wrote: if "notes" arrives as
    ["old"] and the flow adds ["a"] and then ["b"], the update is {"notes": ["a", "b"]}.
    An output that the flow did not write is left out.
    """

    def node(state: State) -> Update:
        _, history = run(flow, state, merge)
        written: Update = {}
        for _, update in history:
            written = merge(written, update, flow.reducers)
        return {key: value for key, value in written.items() if key in outputs}

    return node


def review_flow(planner: Planner, executor: Executor, critic: Critic, max_retries: int = 1) -> Flow:
    """Return the review as a Flow. Start by copying the body of `tutorial_flow`.

    A run begins with the state {"contract": contract} and nothing else. It must end with
    state["report"] = synthesize_report(approved, escalated). The rules are those of lab 04:
    - Plan once, and review the items in order. The plan may be empty.
    - Approved: the comparison goes in `approved`.
    - Rejected: try again with the reason as feedback, at most `max_retries` times for each item.
    - Rejected with no retry left: that ReviewResult goes in `escalated`.

    A step calls at most one agent. All progress is in the state, and only updates change it.
    Keep a node called "execute". It reviews state["items"][state["cursor"]] with
    state["feedback"] (None on a first attempt), and updates "comparison" alone.
    """

    def plan(state: State) -> Update:
        items = planner.decompose(state["contract"])
        progress = {"cursor": 0, "retries": 0, "feedback": None}
        return {"items": items, "approved": [], "escalated": [], **progress}

    def execute(state: State) -> Update:
        item, feedback = state["items"][state["cursor"]], state["feedback"]
        return {"comparison": executor.review(item, state["contract"], feedback=feedback)}

    def critique(state: State) -> Update:
        result = critic.evaluate(state["comparison"], state["contract"])
        move_on = {"cursor": state["cursor"] + 1, "retries": 0, "feedback": None}
        if result.verdict is Verdict.APPROVE:
            return {**move_on, "approved": [result.comparison]}
        if state["retries"] < max_retries:
            return {"retries": state["retries"] + 1, "feedback": result.reason}
        return {**move_on, "escalated": [result]}

    def synthesize(state: State) -> Update:
        return {"report": synthesize_report(state["approved"], state["escalated"])}

    def any_left(state: State) -> str:
        return "execute" if state["cursor"] < len(state["items"]) else "synthesize"

    return Flow(
        nodes={"plan": plan, "execute": execute, "critique": critique, "synthesize": synthesize},
        edges={
            START: "plan",
            "plan": any_left,
            "execute": "critique",
            "critique": any_left,
            "synthesize": END,
        },
        reducers={"approved": operator.add, "escalated": operator.add},
    )
