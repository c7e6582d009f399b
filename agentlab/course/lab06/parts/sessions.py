"""Lab 06's checkpoint, a place to keep it, and the small runtime's loop with both."""

import json
import shutil
import tempfile
import weakref
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from agentlab.builds.review_state import ReviewState
from agentlab.course.shared.contracts.flow import Flow, State, follow
from agentlab.course.shared.contracts.small_runtime import merge
from agentlab.graph import END, START, StepLimitError
from agentlab.support.storage import open_database

TABLE = "CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, checkpoint TEXT)"


@dataclass(frozen=True)
class Checkpoint:
    given: State  # the state that the run began with
    state: State  # the state now
    due: str  # the node to run next, or END


class Store:
    """The latest checkpoint of each review, as JSON in SQLite. A save is all or nothing.

    With no path, the file is temporary and lasts as long as this object.
    """

    def __init__(self, path: Path | None = None) -> None:
        if path is None:
            path = Path(tempfile.mkdtemp(prefix="agentlab-")) / "sessions.db"
            weakref.finalize(self, shutil.rmtree, path.parent, ignore_errors=True)
        self.path = path

    def save(self, session: str, checkpoint: Checkpoint) -> None:
        text = json.dumps([_plain(checkpoint.given), _plain(checkpoint.state), checkpoint.due])
        self._execute("INSERT OR REPLACE INTO sessions VALUES (?, ?)", session, text)

    def load(self, session: str) -> Checkpoint | None:
        rows = self._execute("SELECT checkpoint FROM sessions WHERE id = ?", session)
        if not rows:
            return None
        given, state, due = json.loads(rows[0][0])
        return Checkpoint(_typed(given), _typed(state), due)

    def _execute(self, query: str, *values: str) -> list[Any]:
        # Nothing stays open, so a notebook has nothing to close and Windows can delete the file.
        with closing(open_database(self.path, TABLE)) as database:
            return database.execute(query, values).fetchall()


def _plain(state: State) -> State:
    return {key: _adapter(key).dump_python(value, mode="json") for key, value in state.items()}


def _typed(state: State) -> State:
    return {key: _adapter(key).validate_python(value) for key, value in state.items()}


@cache
def _adapter(key: str) -> Any:
    """Converts between JSON and the key's type. A key that the review lacks is plain JSON."""
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(get_type_hints(ReviewState).get(key, Any))


def run_session(
    flow: Flow, given: State, store: Store, session: str, max_steps: int = 100
) -> State:
    """Run `flow` from the state `given`, or from where `session` stopped. Return the last state.

        store.load(session)                 -> the latest Checkpoint, or None
        store.save(session, Checkpoint(given, state, due))
        merge(state, update, flow.reducers) -> the next state, as in lab 05
        follow(flow, name, state)           -> where the edge from START or a node leads

    - The process may die in any node. Save after every step, so that no finished node runs
      again. `due` is the node to run next, or END: a finished session runs nothing.
    - If the session began with a different `given`, raise ValueError and leave it as it is.
    - Take at most `max_steps` steps in one call. If END is not reached, raise StepLimitError.
    - If a node raises an exception, do not hide it.
    """
    saved = store.load(session) or Checkpoint(given, given, follow(flow, START, given))
    if saved.given != given:
        raise ValueError(f"Session {session!r} began with another input. Use a new session.")
    state, due = saved.state, saved.due
    for _ in range(max_steps):
        if due == END:
            break
        state = merge(state, flow.nodes[due](state), flow.reducers)
        due = follow(flow, due, state)
        store.save(session, Checkpoint(given, state, due))
    if due != END:
        raise StepLimitError(f"Stopped after {max_steps} steps, with {due!r} still to run.")
    return state
