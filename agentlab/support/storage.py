"""Everything stored is a SQLite file that carries its format's version."""

import itertools
import sqlite3
import sys
from pathlib import Path

from agentlab.support.errors import AgentlabError


def open_database(path: Path, schema: str, version: int = 1) -> sqlite3.Connection:
    """Open or create a database in autocommit mode. A damaged file is set aside and reported.

    `schema` runs on every open, so it says CREATE TABLE IF NOT EXISTS.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return _connect(path, schema, version)
        except sqlite3.OperationalError:
            raise  # locked, read-only or out of space: the file itself is sound
        except sqlite3.DatabaseError as error:
            set_aside(path, str(error))
            return _connect(path, schema, version)
    except (OSError, sqlite3.OperationalError) as error:
        raise AgentlabError(
            f"Cannot open {path}: {error}. Check that its folder is writable and has space."
        ) from None


def set_aside(path: Path, reason: str) -> Path:
    """Rename a damaged database, so that work can go on and nothing is deleted."""
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    print(
        f"{path} is damaged ({reason}). Kept it as {kept.name}, and started a new file.",
        file=sys.stderr,
    )
    return kept


def _connect(path: Path, schema: str, version: int) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
    try:
        (health,) = database.execute("PRAGMA quick_check(1)").fetchone()
        if health != "ok":
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > version:
            raise AgentlabError(f"{path} was written by a newer agentlab. Upgrade to open it.")
        # With a write-ahead log, a commit survives a killed process without waiting for the disk.
        database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {schema}")
        if found < version:
            database.execute(f"PRAGMA user_version = {version}")
    except BaseException:
        database.close()
        raise
    return database
