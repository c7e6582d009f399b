"""Run a learner's LangGraph graph for a check, and explain its failures."""

import traceback
from typing import Any

from agentlab.checking import Case
from agentlab.checking.blame import learners_line
from agentlab.checking.case import show

MOST_STEPS = 80
SECONDS = 15.0  # the time limit of a check that runs LangGraph


class Outage(Exception):
    """A crash that a check causes on purpose."""


def on_thread(thread_id: str) -> Any:
    return {"configurable": {"thread_id": thread_id}, "recursion_limit": MOST_STEPS}


def run_graph(case: Case, graph: Any, given: object) -> tuple[list[str], dict[str, Any]]:
    """Return the nodes that ran, in order, and the final state."""
    from langgraph.errors import GraphRecursionError
    from langgraph.graph import StateGraph
    from langgraph.pregel import Pregel

    if isinstance(graph, StateGraph):
        case.fail("The graph is not compiled. Return `graph.compile(...)`.")
    if not isinstance(graph, Pregel):
        case.fail("It does not return a LangGraph graph.", "a compiled StateGraph", show(graph))
    route: list[str] = []
    state: dict[str, Any] = {}
    events: Any = graph.stream(given, on_thread("check"), stream_mode=["updates", "values"])
    try:
        for mode, event in events:
            if mode == "updates":
                route.extend(event)
            else:
                state = event
    except GraphRecursionError:
        case.fail(
            f"Runaway: the graph was still going after {MOST_STEPS} steps, "
            f"in the loop {' → '.join(route[-4:])}. Nothing in the state lets it leave that loop."
        )
    except Exception as error:
        line = learners_line(traceback.walk_tb(error.__traceback__))
        if line and isinstance(error, KeyError):
            case.fail(
                f"Your code raised KeyError: {error}. A key of the state is absent until a node "
                f"sets it, and only the keys that the state's class lists can be set. It was {line}"
            )
        if line or isinstance(error, Outage):
            raise
        advice = (
            " Does a conditional edge return a name that is not in its list?"
            if isinstance(error, KeyError)
            else ""
        )
        reason = str(error).partition("\n")[0]
        case.fail(f"LangGraph stopped with {type(error).__name__}: {reason}.{advice}")
    return route, state


def value_of(case: Case, state: dict[str, Any], key: str) -> Any:
    case.require(
        key in state,
        f"The final state has no `{key}`. Does the node that sets it run, and is the key spelt "
        "right? LangGraph silently drops an unknown key.",
    )
    return state[key]
