"""A queue of paused runs. It keeps nothing in memory: everything is read from its file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agentlab.core import AgentlabError
from agentlab.graph import Checkpoints, Graph, Run
from agentlab.graph.checkpoints import Journal
from agentlab.graph.state import Update
from agentlab.support.storage import open_database

POST = "CREATE TABLE IF NOT EXISTS post (what TEXT, address TEXT, key TEXT UNIQUE)"


class Waiting(NamedTuple):
    """One question. `place` tells it from the other questions of its session."""

    session: str
    place: str
    question: str


class Tray:
    """The sessions of one graph, and what they have posted, in FOLDER/NAME.sqlite."""

    def __init__(self, name: str, folder: Path | str = "lab26-trays") -> None:
        self.path = Path(folder).resolve() / f"{name}.sqlite"

    def states(self) -> list[dict[str, Any]]:
        """Each session's saved updates, merged. This suits states that have no reducer."""
        return [
            {
                key: value
                for update in journal.saved.values()
                if isinstance(update, dict)
                for key, value in update.items()
            }
            for journal in self._journals().values()
        ]

    def waiting(self) -> list[Waiting]:
        """The open questions. Reading them needs no graph and no model."""
        return [
            Waiting(session, *next(reversed(journal.saved.items())))
            for session, journal in self._journals().items()
            if journal.is_waiting
        ]

    def run(self, graph: Graph[Any], session: str, given: Update | None = None) -> Run[Any]:
        """Start a session with `given`, or resume it until it ends or pauses."""
        with self._alone():
            return self._run(graph, session, given, None)

    def answer(self, graph: Graph[Any], shown: Waiting, answer: Update) -> bool:
        """Answer the question that was shown. If that one is no longer open, return False."""
        with self._alone():
            if shown not in self.waiting():
                return False
            self._run(graph, shown.session, None, answer)
            return True

    def send(self, what: str, to: str, key: str | None = None) -> None:
        """Post something (simulated). A key that was seen before posts nothing."""
        with closing(open_database(self.path, POST)) as database:
            database.execute("INSERT OR IGNORE INTO post VALUES (?, ?, ?)", (what, to, key))

    def sent(self) -> list[tuple[str, str]]:
        if not self.path.exists():
            return []
        with closing(open_database(self.path, POST)) as database:
            return database.execute("SELECT what, address FROM post ORDER BY rowid").fetchall()

    def clear(self) -> None:
        """Forget every session and all the post."""
        with self._alone(), Checkpoints(self.path) as checkpoints:
            checkpoints.database.executescript(
                "BEGIN; DELETE FROM journal; DROP TABLE IF EXISTS post; COMMIT"
            )

    def _run(
        self, graph: Graph[Any], session: str, given: Update | None, answer: Update | None
    ) -> Run[Any]:
        with Checkpoints(self.path) as checkpoints:
            if given is None:
                given = Journal(checkpoints, session).saved.get("input")
            if given is None:
                raise AgentlabError(f"The tray has no session {session!r}. Run its cell again.")
            return graph.run(given, checkpoints=checkpoints, session=session, answer=answer)

    def _journals(self) -> dict[str, Journal]:
        if not self.path.exists():
            return {}
        with Checkpoints(self.path) as checkpoints:
            query = "SELECT DISTINCT session FROM journal ORDER BY length(session), session"
            names = [name for (name,) in checkpoints.database.execute(query)]
            # Rows that were set aside as damaged are not a session that can be resumed.
            return {name: Journal(checkpoints, name) for name in names if ".damaged-" not in name}

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keep other kernels out between reading a question and answering it.

        The lock is a transaction on a file of its own, so it ends when its process dies, and
        takes no checkpoint with it.
        """
        with closing(open_database(self.path.with_suffix(".lock"), "")) as lock:
            try:
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                raise AgentlabError("Another kernel is using this tray. Try again.") from None
            yield
