"""A learner's progress: the checks they ran in a workspace, and the solutions they saw."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab.checking import Status, Verdict
from agentlab.core import AgentlabError
from agentlab.support.storage import open_database

MARKER = ".agentlab"  # a folder that holds this one is a workspace

SCHEMA = """
CREATE TABLE IF NOT EXISTS progress (
    lab TEXT NOT NULL,
    exercise TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'not_attempted',
    passed INTEGER NOT NULL DEFAULT 0,
    assisted INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (lab, exercise)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS latest (one_row INTEGER PRIMARY KEY, lab TEXT NOT NULL)
"""
# Each change is one statement, so kernels that write at once cannot undo each other.
RECORD = """
INSERT INTO progress (lab, exercise, status, passed) VALUES (?, ?, ?, ?)
ON CONFLICT (lab, exercise)
DO UPDATE SET status = excluded.status, passed = passed OR excluded.passed
"""
MARK_ASSISTED = """
INSERT INTO progress (lab, exercise, assisted) VALUES (?, ?, 1)
ON CONFLICT (lab, exercise) DO UPDATE SET assisted = 1 WHERE NOT passed
"""


@dataclass(frozen=True)
class Entry:
    lab_id: str
    exercise_id: str
    status: Status  # of the latest check
    passed: bool  # ever
    assisted: bool  # the solution was seen before the first pass


class Progress:
    """Trouble with the disk gives a note on standard error, and never spoils a check."""

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.path = workspace / MARKER / "progress.sqlite"
        self._noted = False

    @classmethod
    def find(cls, folder: Path) -> "Progress | None":
        """The progress of the workspace that `folder` is, or is inside."""
        folder = folder.resolve()
        return next((cls(f) for f in (folder, *folder.parents) if (f / MARKER).is_dir()), None)

    def record(self, lab_id: str, verdict: Verdict) -> None:
        self._store(RECORD, lab_id, verdict.id, verdict.status, verdict.passed)
        if verdict.status != "not_attempted":
            self._store("REPLACE INTO latest VALUES (1, ?)", lab_id)

    def mark_assisted(self, lab_id: str, exercise_id: str) -> None:
        self._store(MARK_ASSISTED, lab_id, exercise_id)

    def entries(self) -> list[Entry]:
        """Every exercise that was checked or whose solution was seen."""
        rows = self._read("SELECT * FROM progress ORDER BY lab, exercise")
        return [
            Entry(lab, exercise, status, bool(passed), bool(assisted))
            for lab, exercise, status, passed, assisted in rows
        ]

    def latest_lab(self) -> str | None:
        """The id of the lab in which an answer was last checked."""
        return next((lab for (lab,) in self._read("SELECT lab FROM latest")), None)

    def _read(self, query: str) -> list[Any]:
        if self.path.exists():
            with self._noting_trouble("read"), closing(open_database(self.path, SCHEMA)) as stored:
                return stored.execute(query).fetchall()
        return []

    def _store(self, statement: str, *values: object) -> None:
        with self._noting_trouble("saved"), closing(open_database(self.path, SCHEMA)) as stored:
            stored.execute(statement, values)

    @contextmanager
    def _noting_trouble(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (AgentlabError, sqlite3.Error) as error:
            cause = str(error)
            if isinstance(error, sqlite3.Error):
                cause = f"{self.path}: {error}. Check that it is writable and the disk has space."
            if not self._noted:
                print(f"Note: progress was not {verb}. {cause}", file=sys.stderr)
            self._noted = True
