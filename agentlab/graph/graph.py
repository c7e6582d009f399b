"""The Graph class, which you build from nodes and edges, and then run, resume or draw."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

from agentlab.core import Trace
from agentlab.graph.checkpoints import Checkpoints, Journal
from agentlab.graph.drawing import mermaid
from agentlab.graph.runner import Paused, Runner
from agentlab.graph.state import GraphError, Update
from agentlab.graph.wiring import Wiring

S = TypeVar("S")


@dataclass(frozen=True)
class Run(Generic[S]):
    """The result of `Graph.run`: the last state, and a trace of the steps.

    `question` is None if the run reached END. Otherwise it is what a paused node has asked.
    """

    state: S
    trace: Trace = field(repr=False)
    question: str | None = None


class Graph(Wiring, Generic[S]):
    """A workflow of nodes that share one state. `state_type` is a TypedDict of the state's keys.

    Build it with `node`, `edge`, `branch` and `fan_out`, and then call `run`.
    """

    def __init__(self, state_type: type[S]) -> None:
        super().__init__(state_type)

    def run(
        self,
        given: Update,
        *,
        checkpoints: Checkpoints | None = None,
        session: str = "default",
        answer: Update | None = None,
        max_steps: int = 100,
        trace: Trace | None = None,
    ) -> Run[S]:
        """Run from START with `given` as the first state, until END or a pause.

        With `checkpoints`, every step is saved under the name `session`. If that session was
        saved before, the run resumes where it stopped. `answer` becomes the update of the node
        that paused. A run that needs more than `max_steps` steps raises StepLimitError.
        Pass your own `trace` if you want to read it after a run that raises.
        """
        self.check()
        given = self.schema.check(given, "The input")
        journal = self._open(checkpoints, session, given) if checkpoints else None
        if answer is not None and not (journal and journal.is_waiting):
            raise GraphError(f"Session {session!r} has asked nothing. Run it without an answer.")
        state, trace = self.schema.start(given), Trace() if trace is None else trace
        try:
            Runner(trace, journal, max_steps, answer).walk(self, state)
        except Paused as pause:
            return Run(cast(S, state), trace, str(pause))
        return Run(cast(S, state), trace)

    def mermaid(self) -> str:
        """Return the graph as the text of a Mermaid flowchart."""
        return mermaid(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """JupyterLab draws this without the network."""
        try:
            return dict.fromkeys(["text/vnd.mermaid", "text/plain"], self.mermaid())
        except GraphError as error:
            return {"text/plain": f"This graph is not finished. {error}"}

    def _open(self, checkpoints: Checkpoints, session: str, given: Update) -> Journal:
        """Open the session's journal. Refuse one that was saved with other wiring or input."""
        if not isinstance(checkpoints, Checkpoints):
            raise GraphError(f"Pass checkpoints=Checkpoints(path), not {checkpoints!r}.")
        journal = Journal(checkpoints, session)
        if "wiring" not in journal.saved:
            journal.save("wiring", _outline(self))
        elif journal.saved["wiring"] != _outline(self):
            raise GraphError(f"Session {session!r} ran on other wiring. Use a new session.")
        if "input" not in journal.saved:
            journal.save_update("input", given, self.schema)
        elif journal.load_update("input", self.schema) != given:
            raise GraphError(f"Session {session!r} began with another input. Use a new session.")
        return journal


def _outline(graph: Wiring) -> list[object]:
    """Names and edges, as JSON. The functions are left out, so you can fix one and resume."""
    edges = {s: [[*e.targets, e.over, e.into] for e in out] for s, out in graph.edges.items()}
    return [edges, {name: _outline(w) for name, w in graph.nodes.items() if isinstance(w, Wiring)}]
