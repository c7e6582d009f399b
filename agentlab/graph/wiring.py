"""Nodes do the work. Edges say which nodes run next."""

from collections.abc import Callable, Iterable
from inspect import iscoroutinefunction
from typing import Any, NamedTuple

from agentlab.graph.state import GraphError, Schema

START, END = "START", "END"


class Edge(NamedTuple):
    """One way out of a node. It is a plain edge, unless `choose` or `over` is set."""

    targets: tuple[str, ...]
    choose: Callable[[Any], str | list[str]] | None = None  # set by branch
    over: str = ""  # this and `into` are set by fan_out
    into: str = ""


class Wiring:
    """A graph's nodes and edges, and the methods that add them. `Graph` adds a way to run them."""

    def __init__(self, state_type: type) -> None:
        self.schema = Schema(state_type)
        self.nodes: dict[str, Callable[[Any], object] | Wiring] = {}
        self.edges: dict[str, list[Edge]] = {}

    def node(self, name: str, work: "Callable[[Any], object] | Wiring") -> None:
        """Add a node. `work` is a function from the state to an update, or a whole graph."""
        if not isinstance(name, str) or name in (*self.nodes, START, END, ""):
            raise GraphError(f"A node cannot be called {name!r}. Give it a name of its own.")
        if not (callable(work) or isinstance(work, Wiring)) or iscoroutinefunction(work):
            raise GraphError(f"Node {name!r} must be a plain (not async) function, or a graph.")
        self.nodes[name] = work

    def edge(self, source: str, target: str, *more: str) -> None:
        """Add a plain edge: after `source`, every target runs in the next step."""
        self.edges.setdefault(source, []).append(Edge((target, *more)))

    def branch(
        self, source: str, choose: Callable[[Any], str | list[str]], targets: Iterable[str]
    ) -> None:
        """Add a conditional edge: after `source`, run the target that `choose(state)` returns.

        `targets` lists every name that it may return. It may also return a list of them.
        """
        if not callable(choose) or isinstance(targets, str):
            raise GraphError(f"The branch after {source!r} needs a function and a list of names.")
        self.edges.setdefault(source, []).append(Edge(tuple(targets), choose))

    def fan_out(self, source: str, target: str, over: str, into: str, if_empty: str = END) -> None:
        """After `source`, run `target` once for each item of the list state[over].

        Each run finds its own item in state[into]. If the list is empty, go to `if_empty`.
        """
        self.schema.check({over: None, into: None}, f"The fan-out after {source!r}")
        if target == END:
            raise GraphError(f"The fan-out after {source!r} must lead to a node, not to END.")
        self.edges.setdefault(source, []).append(Edge((target, if_empty), None, over, into))

    def check(self, *parents: "Wiring") -> None:
        """Raise GraphError for a wiring mistake, such as a node that no edge leads to."""
        for source, edges in self.edges.items():
            for target in (target for edge in edges for target in edge.targets):
                if source not in (START, *self.nodes) or target not in (END, *self.nodes):
                    raise GraphError(
                        f"There can be no edge from {source!r} to {target!r}. "
                        f"Edges run from START to END through: {', '.join(self.nodes)}."
                    )
        reached = [START]
        for name in reached:  # the list grows as we go
            targets = {target for edge in self.edges.get(name, []) for target in edge.targets}
            if not targets:
                raise GraphError(f"No edge leaves {name!r}. Add one, to a node or to END.")
            reached += sorted(targets - {END, *reached})
        for name, work in self.nodes.items():
            if name not in reached:
                raise GraphError(f"No path leads from START to {name!r}. Add an edge to it.")
            if isinstance(work, Wiring):
                if work in (self, *parents):
                    raise GraphError(f"Node {name!r} contains itself. Loop with an edge instead.")
                for key in self.schema.select(work.schema.types):
                    if (key in self.schema.reducers) != (key in work.schema.reducers):
                        raise GraphError(f"Give {key!r} the same reducer in and around {name!r}.")
                work.check(self, *parents)
