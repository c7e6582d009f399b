"""The loop that runs a graph, one step at a time.

In a step, every node that is due reads the same state. Then their updates are merged into it.
"""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from agentlab.core import Trace
from agentlab.graph.checkpoints import Journal
from agentlab.graph.state import GraphError, Schema, State, Update
from agentlab.graph.wiring import END, START, Wiring

Task = tuple[str, Update]  # a node's name and, in a fan-out, its item


class Pause(NamedTuple):
    """Return this from a node to stop for a person. Their answer becomes the node's update."""

    question: str


class Paused(Exception):
    """Raised to stop the run at a Pause, even in a nested graph. Its text is the question."""


class StepLimitError(GraphError):
    """The run took `max_steps` steps and had not reached END."""


@dataclass
class Runner:
    """One run of a graph. It records each step in `trace`, and in `journal` if there is one."""

    trace: Trace
    journal: Journal | None
    max_steps: int
    answer: Update | None = None

    def walk(self, graph: Wiring, state: State, path: str = "", outer: str = "") -> list[Update]:
        """Run the graph from START to END, changing `state` in place. Return all the updates.

        For a nested graph, `path` is its name in the trace and `outer` is its place in the journal.
        """
        history: list[Update] = []
        due = self.leave(graph, START, state, path, f"{outer}0")
        for step in range(1, self.max_steps + 1):
            if not due:
                break
            tasks, due, results = _in_order(due), [], []
            for number, (name, item) in enumerate(tasks):
                place = f"{outer}{step}.{number}"
                updates = self.perform(graph, name, {**state, **item}, path, place)
                # A node's edges see its own update, and not yet those of its siblings.
                view = state if len(tasks) == 1 else dict(state)
                graph.schema.merge(view, updates)
                due += self.leave(graph, name, view, path, place)
                results.append((name, updates))
                history += updates
            if len(tasks) > 1:
                _merge_siblings(graph.schema, state, results)
        if due:
            raise StepLimitError(
                f"Stopped after {self.max_steps} steps, with {path + due[0][0]!r} still to run. "
                "Give the loop a way to END, or raise max_steps."
            )
        return history

    def perform(self, graph: Wiring, name: str, seen: State, path: str, place: str) -> list[Update]:
        """Run one node and return its updates. If the journal has its update, use that instead."""
        work, label, journal, began = graph.nodes[name], path + name, self.journal, perf_counter()
        if isinstance(work, Wiring):
            # Return the inner updates. The inner state would repeat what a reducer already has.
            inner = self.walk(work, work.schema.start(seen), f"{label}/", f"{place}/")
            updates: list[Update] = [graph.schema.select(update) for update in inner]
            self.trace.add("node", label, "", updates, None, perf_counter() - began)
            return updates
        if journal and place in journal.saved:
            update = journal.load_update(place, graph.schema)
            self.trace.add("restored", label, "", update)
            return [update]
        if journal and f"{place}?" in journal.saved:
            if self.answer is None:
                raise Paused(journal.saved[f"{place}?"])
            update, self.answer = graph.schema.check(self.answer, "The answer"), None
        else:
            result = work(seen)
            if isinstance(result, Pause):
                if not journal:
                    raise GraphError(f"Node {label!r} pauses, so run the graph with checkpoints.")
                journal.save(f"{place}?", str(result.question))
                raise Paused(str(result.question))
            update = graph.schema.check({} if result is None else result, f"Node {label!r}")
        if journal:
            journal.save_update(place, update, graph.schema)
        self.trace.add("node", label, "", update, None, perf_counter() - began)
        return [update]

    def leave(self, graph: Wiring, name: str, state: State, path: str, place: str) -> list[Task]:
        """Follow the edges out of a node, and return the tasks for the next step.

        A branch's choice is saved too, since a model might choose differently a second time.
        """
        due: list[Task] = []
        for number, (targets, choose, over, into) in enumerate(graph.edges[name]):
            if over:
                if not isinstance(state.get(over), list | tuple):
                    raise GraphError(f"Set {over!r} to a list before the fan-out after {name!r}.")
                due += [(targets[0], {into: item}) for item in state[over]] or [(targets[1], {})]
            elif choose is None:
                due += [(target, {}) for target in targets]
            elif self.journal and f"{place}>{number}" in self.journal.saved:
                due += [(target, {}) for target in self.journal.saved[f"{place}>{number}"]]
            else:
                choice = choose(dict(state))
                chosen = choice if isinstance(choice, list) else [choice]
                if not all(target in targets for target in chosen):
                    raise GraphError(f"The branch after {name!r} chose {choice!r}, not {targets}.")
                if self.journal:
                    self.journal.save(f"{place}>{number}", chosen)
                due += [(target, {}) for target in chosen]
        for target, item in due:
            self.trace.add("edge", path + name, path + target, item or "")
        return [task for task in due if task[0] != END]


def _in_order(due: list[Task]) -> list[Task]:
    """Sort the nodes by name and drop repeats. The tasks of fan-outs come last."""
    if len(due) == 1:
        return due
    names = sorted({name for name, item in due if not item})
    return [*((name, {}) for name in names), *(task for task in due if task[1])]


def _merge_siblings(schema: Schema, state: State, results: list[tuple[str, list[Update]]]) -> None:
    writers: dict[str, str] = {}
    for name, updates in results:
        for key in {key for update in updates for key in update} - schema.reducers.keys():
            if key in writers:
                raise GraphError(
                    f"{writers[key]!r} and {name!r} both set {key!r} in one step. "
                    "Give that key a reducer, as in Annotated[list[str], operator.add]."
                )
            writers[key] = name
    schema.merge(state, (update for _, updates in results for update in updates))
