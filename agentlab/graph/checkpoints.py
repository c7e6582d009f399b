"""Save a run as a journal. Each row is a node's update, a branch's choice or a question.

A resumed run starts again from START, but uses the saved rows instead of calling the nodes,
until the rows run out. A row holds an update and not the whole state, so it stays small.
"""

import json
import sqlite3
import sys
from functools import cache
from pathlib import Path
from typing import Any, Self
from zlib import crc32

from agentlab.graph.state import GraphError, Schema, State, Update
from agentlab.support.storage import open_database

TABLE = """CREATE TABLE IF NOT EXISTS journal (
    session TEXT, number INTEGER, entry TEXT, checksum INTEGER, PRIMARY KEY (session, number)
) WITHOUT ROWID"""


class Checkpoints:
    """Storage for any number of sessions: a SQLite file, or memory if there is no path."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.database = open_database(Path(path or ":memory:"), TABLE)

    def close(self) -> None:
        """Close the database. Sessions that were kept in memory are lost."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Journal:
    """The saved rows of one session.

    A *place* is a label for one point in a run, such as "3.0" for the first node of step 3.
    `saved` maps each place to what earlier runs recorded there.
    """

    def __init__(self, checkpoints: Checkpoints, session: str) -> None:
        self.database, self.session = checkpoints.database, session
        self.saved: dict[str, Any] = {}
        self.rows = self.checksum = 0
        query = "SELECT CAST(entry AS BLOB), checksum FROM journal WHERE session=? ORDER BY number"
        for entry, checksum in self._execute(query, session):
            # Each checksum covers the rows before it too, so a missing row is detected.
            if checksum != crc32(entry or b"", self.checksum):
                self._set_aside_the_rest()
                break
            place, value = json.loads(entry)
            self.saved[place], self.rows, self.checksum = value, self.rows + 1, checksum

    @property
    def is_waiting(self) -> bool:
        """Whether the last row is an unanswered question. A question's place ends in "?"."""
        return next(reversed(self.saved), "").endswith("?")

    def save(self, place: str, value: object) -> None:
        """Add one row to the journal. The value must be something that JSON can hold."""
        entry = json.dumps([place, value])
        self.checksum = crc32(entry.encode(), self.checksum)
        row = (self.session, self.rows, entry, self.checksum)
        self._execute("INSERT INTO journal VALUES (?, ?, ?, ?)", *row)
        self.rows += 1

    def save_update(self, place: str, update: Update, schema: Schema) -> None:
        """Save an update as JSON. Raise GraphError if a value would not load back unchanged."""
        plain = {}
        for key, value in update.items():
            try:
                adapter = _adapter(schema.types[key])
                plain[key] = adapter.dump_python(value, mode="json", warnings=False)
                if adapter.validate_python(plain[key]) != value:
                    raise ValueError("it would come back changed")
            except (ValueError, TypeError) as error:
                raise GraphError(
                    f"Cannot save {key!r} = {value!r:.60}. In {schema.name}, give the key the "
                    f"exact type of its values, one that JSON can hold. Cause: {error}"
                ) from None
        self.save(place, plain)

    def load_update(self, place: str, schema: Schema) -> State:
        """Load an update. The state's types turn plain JSON back into dataclasses and enums."""
        try:
            saved = self.saved[place].items()
            return {key: _adapter(schema.types[key]).validate_python(value) for key, value in saved}
        except (KeyError, ValueError):
            raise GraphError(
                f"{schema.name} has changed since {self.session!r} was saved. Use a new session."
            ) from None

    def _set_aside_the_rest(self) -> None:
        [(sessions,)] = self._execute("SELECT count(DISTINCT session) FROM journal")
        kept = f"{self.session}.damaged-{sessions}"
        move = "UPDATE journal SET session=? WHERE session=? AND number>=?"
        self._execute(move, kept, self.session, self.rows)
        print(
            f"Session {self.session!r} is damaged from row {self.rows}. Kept those rows as "
            f"{kept!r}; their steps will run again.",
            file=sys.stderr,
        )

    def _execute(self, query: str, *values: object) -> list[Any]:
        try:
            return self.database.execute(query, values).fetchall()
        except sqlite3.IntegrityError:
            raise GraphError(f"Another run is using {self.session!r}. Let it finish.") from None
        except sqlite3.Error as error:
            raise GraphError(f"Cannot use the checkpoints: {error}. Fix that and resume.") from None


@cache
def _adapter(hint: Any) -> Any:
    from pydantic import TypeAdapter  # slow to import, and only checkpoints need it

    return TypeAdapter(hint)
