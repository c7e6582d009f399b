"""Answers written from the learner's notebook alone."""

import operator
from dataclasses import replace

from agentlab.builds.agents import synthesize_report
from agentlab.builds.types import Verdict
from agentlab.course.shared.contracts.flow import Flow
from agentlab.graph import END, START, StepLimitError
from agentlab.workshop.authoring.samples import right, wrong


@right("merge")
def merge(state, update, reducers):
    new = dict(state)
    for key, value in update.items():
        new[key] = reducers[key](state[key], value) if key in reducers and key in state else value
    return new


@right("merge")
def by_sets(state, update, reducers):
    both = state.keys() & update.keys() & reducers.keys()
    return state | update | {key: reducers[key](state[key], update[key]) for key in both}


@wrong("merge", fails="applies_reducers")
def truthy_old_value(state, update, reducers):
    both = [key for key in update if key in reducers and state.get(key)]
    return state | update | {key: reducers[key](state[key], update[key]) for key in both}


@wrong("merge", fails="applies_reducers")
def always_adds(state, update, reducers):
    both = state.keys() & update.keys() & reducers.keys()
    return state | update | {key: state[key] + update[key] for key in both}


@right("run")
def run(flow, state, merge, max_steps=100):
    def after(name):
        edge = flow.edges[name]
        return edge(state) if callable(edge) else edge

    history, name = [], after(START)
    while name != END:
        if len(history) >= max_steps:
            raise StepLimitError(f"more than {max_steps} steps")
        update = flow.nodes[name](state)
        state = merge(state, update, flow.reducers)
        history.append((name, update))
        name = after(name)
    return state, history


@right("run")
def counted(flow, state, merge, max_steps=100):
    name, history = START, []
    for step in range(max_steps + 1):
        name = flow.edges[name]
        if not isinstance(name, str):
            name = name(state)
        if name == END:
            return state, history
        if step < max_steps:
            history.append((name, flow.nodes[name](state)))
            state = merge(state, history[-1][1], flow.reducers)
    raise StepLimitError


@wrong("run", fails="allows_every_step")
def one_step_short(flow, state, merge, max_steps=100):
    return run(flow, state, merge, max_steps - 1)


@wrong("run", fails="follows_edges")
def starts_at_start(flow, state, merge, max_steps=100):
    return flow.nodes[START](state), []


@right("review_flow")
def review_flow(planner, executor, critic, max_retries=1):
    fresh = {"retries": 0, "feedback": None}

    def plan(state):
        items = planner.decompose(state["contract"])
        return {"items": items, "cursor": 0, "approved": [], "escalated": [], **fresh}

    def execute(state):
        item = state["items"][state["cursor"]]
        return {"comparison": executor.review(item, state["contract"], feedback=state["feedback"])}

    def critique(state):
        result = critic.evaluate(state["comparison"], state["contract"])
        if result.verdict is Verdict.APPROVE:
            return {"approved": [result.comparison], "cursor": state["cursor"] + 1, **fresh}
        if state["retries"] < max_retries:
            return {"feedback": result.reason, "retries": state["retries"] + 1}
        return {"escalated": [result], "cursor": state["cursor"] + 1, **fresh}

    def synthesize(state):
        return {"report": synthesize_report(state["approved"], state["escalated"])}

    def more(state):
        return "execute" if state["cursor"] < len(state["items"]) else "synthesize"

    return Flow(
        nodes={"plan": plan, "execute": execute, "critique": critique, "synthesize": synthesize},
        edges={
            START: "plan",
            "plan": more,
            "execute": "critique",
            "critique": more,
            "synthesize": END,
        },
        reducers={"approved": operator.add, "escalated": operator.add},
    )


@right("review_flow")
def many_small_nodes(planner, executor, critic, max_retries=1):
    def judged(state):
        if state["result"].verdict is Verdict.APPROVE:
            return "keep"
        return "retry" if state["tries"] < max_retries else "escalate"

    flow = review_flow(planner, executor, critic)
    nodes = flow.nodes | {
        "critique": lambda s: {"result": critic.evaluate(s["comparison"], s["contract"])},
        "keep": lambda s: {"approved": s["approved"] + [s["comparison"]]},
        "escalate": lambda s: {"escalated": s["escalated"] + [s["result"]]},
        "retry": lambda s: {"tries": s["tries"] + 1, "feedback": s["result"].reason},
        "next": lambda s: {"cursor": s["cursor"] + 1, "tries": 0, "feedback": None},
        "plan": lambda s: flow.nodes["plan"](s) | {"cursor": -1},
    }
    edges = {"plan": "next", "critique": judged, "keep": "next", "escalate": "next"}
    edges |= {"retry": "execute", "next": flow.edges["plan"]}
    return Flow(nodes, flow.edges | edges, {})


@wrong("review_flow", fails="escalates")
def no_reducer_for_escalated(planner, executor, critic, max_retries=1):
    flow = review_flow(planner, executor, critic, max_retries)
    return replace(flow, reducers={"approved": operator.add})


@wrong("review_flow", fails="reports_on_every_item")
def no_edge_from_synthesize(planner, executor, critic, max_retries=1):
    flow = review_flow(planner, executor, critic, max_retries)
    return replace(flow, edges={k: v for k, v in flow.edges.items() if k != "synthesize"})


@wrong("review_flow", fails="reports_on_every_item")
def cursor_has_a_reducer(planner, executor, critic, max_retries=1):
    flow = review_flow(planner, executor, critic, max_retries)
    return replace(flow, reducers=flow.reducers | {"cursor": operator.add})


@right("as_node")
def as_node(flow, outputs, run, merge):
    def node(state):
        _, history = run(flow, state, merge)
        total = {}
        for _, update in history:
            total = merge(total, update, flow.reducers)
        return {key: total[key] for key in outputs if key in total}

    return node


@right("as_node")
def key_by_key(flow, outputs, run, merge):
    def node(state):
        out = {}
        for _, update in run(flow, state, merge)[1]:
            for key in update.keys() & set(outputs):
                reduces = key in out and key in flow.reducers
                out[key] = flow.reducers[key](out[key], update[key]) if reduces else update[key]
        return out

    return node


@wrong("as_node", fails="hands_up_only_news")
def cuts_the_last_state(flow, outputs, run, merge):
    return lambda state: {k: v for k, v in run(flow, state, merge)[0].items() if k in outputs}


@wrong("as_node", fails="runs_the_flow")
def forgets_to_return_the_node(flow, outputs, run, merge):
    as_node(flow, outputs, run, merge)
