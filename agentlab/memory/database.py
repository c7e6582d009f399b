"""What the stores share: one user's view of a SQLite file, and keyword and vector search."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np

from agentlab.core import AgentlabError
from agentlab.memory.embeddings import Embedder, Vectors, WordEmbedder
from agentlab.support.storage import open_database

MAX_QUERY_WORDS = 64
OWNERS = "CREATE TABLE IF NOT EXISTS owners (user TEXT PRIMARY KEY, embedder TEXT NOT NULL);"


class Database:
    """One user's data, in RAM if there is no `path`. Use an instance from one thread at a time."""

    schema = ""

    def __init__(
        self, path: str | Path | None = None, user: str = "me", embedder: Embedder | None = None
    ) -> None:
        self.user, self.embedder = user, embedder or WordEmbedder()
        if path is None:
            self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._db.executescript(OWNERS + self.schema)
        else:
            self._db = open_database(Path(path), OWNERS + self.schema)
        self._db.execute("INSERT OR IGNORE INTO owners VALUES (?, ?)", (user, self.embedder.name))
        (made_with,) = self._db.execute(
            "SELECT embedder FROM owners WHERE user = ?", (user,)
        ).fetchone()
        if made_with != self.embedder.name:
            self.close()
            raise AgentlabError(
                f"The memory of {user!r} in {path} was embedded with {made_with}, whose vectors "
                f"mean nothing to {self.embedder.name}. Open it with {made_with}, or add its "
                "texts to a new file."
            )

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's writes or none of them, even if the process is killed."""
        is_inner = self._db.in_transaction
        self._db.execute("SAVEPOINT inner" if is_inner else "BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            if self._db.in_transaction:  # after a full disk, SQLite has already rolled back
                self._db.execute("ROLLBACK TO inner" if is_inner else "ROLLBACK")
            raise
        finally:
            if self._db.in_transaction:
                self._db.execute("RELEASE inner" if is_inner else "COMMIT")

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_db"):  # a notebook drops stores without closing them
            self.close()

    def _word_scores(self, table: str, words: Iterable[str]) -> dict[int, float]:
        """BM25 of this user's rows that have any of the words, scaled so that the best is 1."""
        found = self._db.execute(
            f"SELECT id, -bm25({table}_index) FROM {table}_index CROSS JOIN {table} "
            f"ON id = {table}_index.rowid WHERE {table}_index MATCH ? AND user = ?",
            (any_of(words), self.user),
        ).fetchall()
        best = max((score for _, score in found), default=1.0)
        return {row: score / best for row, score in found}


def word_index(table: str, *columns: str) -> str:
    """The schema of a full-text index that follows the rows added to `table`."""
    names, values = ", ".join(columns), ", ".join(f"new.{column}" for column in columns)
    return f"""
        CREATE INDEX IF NOT EXISTS {table}_by_user ON {table} (user, id);
        CREATE VIRTUAL TABLE IF NOT EXISTS {table}_index
            USING fts5({names}, content={table}, content_rowid=id, tokenize='porter unicode61');
        CREATE TRIGGER IF NOT EXISTS {table}_indexed AFTER INSERT ON {table} BEGIN
            INSERT INTO {table}_index (rowid, {names}) VALUES (new.id, {values});
        END;"""


def any_of(words: Iterable[str]) -> str:
    """A full-text query in which each word is quoted, so that none is read as an operator."""
    distinct = list(dict.fromkeys(words))[:MAX_QUERY_WORDS]
    return " OR ".join(f'"{word}"' for word in distinct) or '""'


def storable(text: str) -> str:
    """JSON can encode half of a surrogate pair, which SQLite cannot store."""
    return text.encode(errors="replace").decode()


def vector_of(blob: bytes) -> Vectors:
    return np.frombuffer(blob, "<f4")


def blob_of(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()
