"""Lab 02's company: a SQLite table of revenue, and the two tools that an analyst gets."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing

from agentlab.core import Tool, ToolError, tool
from agentlab.course.shared.calculator import calculate

ROWS = (
    (2023, "North", 700_000),
    (2023, "South", 500_000),
    (2024, "North", 840_000),
    (2024, "South", 660_000),
)
READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
MOST_ROWS, MOST_BYTES, MOST_INSTRUCTIONS = 50, 10_000, 1_000_000


class _Database(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()  # a notebook never does, and Python 3.13 would warn


def open_database(rows: Iterable[tuple[int, str, int]] = ROWS) -> sqlite3.Connection:
    """A new database in memory. Demos run in a thread of their own, so any thread may use it."""
    database = sqlite3.connect(":memory:", check_same_thread=False, factory=_Database)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_BYTES)
    with database:
        database.execute("CREATE TABLE revenue(year INTEGER, region TEXT, amount INTEGER)")
        database.executemany("INSERT INTO revenue VALUES (?, ?, ?)", rows)
    return database


def analyst_tools(database: sqlite3.Connection) -> list[Tool]:
    def query_database(sql: str) -> str:
        """Run one SQL SELECT on the table revenue(year, region, amount)."""
        rows = _read(database, sql)
        lines = [" | ".join("NULL" if v is None else str(v) for v in row) for row in rows]
        if len(lines) > MOST_ROWS:
            lines[MOST_ROWS] = f"(Only the first {MOST_ROWS} rows are shown.)"
        return "\n".join(lines) or "No rows."

    return [tool(query_database), tool(calculate)]


def _read(database: sqlite3.Connection, sql: str) -> list[tuple[object, ...]]:
    """SQLite itself refuses to write or to run for long, whatever the text of the query."""
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY
    )
    database.set_progress_handler(lambda: 1, MOST_INSTRUCTIONS)
    try:
        with closing(database.execute(sql)) as cursor:
            return cursor.fetchmany(MOST_ROWS + 1)
    except (sqlite3.Error, ValueError) as error:
        raise ToolError(f"{str(error).rstrip('.')}. Send one small, plain SELECT.") from None
    finally:
        database.set_authorizer(None)
        database.set_progress_handler(None, 0)
