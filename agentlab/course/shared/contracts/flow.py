"""A graph as plain data: what the small runtime of labs 05 and 06 runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agentlab.core import Trace
from agentlab.graph import END

State = dict[str, Any]
Update = dict[str, Any]  # only the keys that a node changes
Node = Callable[[State], Update]
Reducers = dict[str, Callable[[Any, Any], Any]]
History = list[tuple[str, Update]]  # each node that ran, and what it returned
Merge = Callable[[State, Update, Reducers], State]
Run = Callable[..., tuple[State, History]]


@dataclass(frozen=True)
class Flow:
    """One edge leaves START and each node: a name, or a function from the state to a name."""

    nodes: dict[str, Node]
    edges: dict[str, str | Callable[[State], str]]
    reducers: Reducers = field(default_factory=dict)


def follow(flow: Flow, name: str, state: State) -> str:
    """Follow the edge that leaves `name`, and return the name that it leads to."""
    edge = flow.edges[name]
    return edge(state) if callable(edge) else edge


def trace_of(history: History) -> Trace:
    """A finished run for the trace viewer: each edge taken, with the update that led to it."""
    trace = Trace()
    for (name, update), (target, _) in zip(history, [*history[1:], (END, {})], strict=False):
        trace.add("edge", name, target, "\n".join(f"{k}={v!r}" for k, v in update.items()))
    return trace
