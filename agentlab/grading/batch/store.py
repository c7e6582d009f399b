"""What a batch remembers between runs: each file's result, and which reports it wrote."""

import hashlib
import json
import sqlite3
import sys
from contextlib import ExitStack, closing
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agentlab.checking.blame import OWN_CHECKS
from agentlab.core import AgentlabError
from agentlab.grading.running import Result
from agentlab.support.storage import open_database

FILE_NAME = ".agentlab-grading.db"
SCHEMA = """
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, status TEXT, result TEXT);
CREATE TABLE IF NOT EXISTS reports (name TEXT, digest TEXT, PRIMARY KEY (name, digest));
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
"""
PACKAGE = Path(__file__).parents[2]
NO_PART_IN_A_MARK = {"__pycache__", "batch", "bundled", "cli", "term", "workshop"}


class Store:
    def __init__(self, folder: Path) -> None:
        self._path, self._opened = folder / FILE_NAME, ExitStack()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """Opened at first use, so that a refused download leaves no folder behind."""
        try:
            self._opened.enter_context(FileLock(self._path.with_suffix(".lock"), timeout=0))
        except Timeout:
            raise AgentlabError(
                f"Another `agentlab grade` is using {self._path.parent}. Wait for it to finish."
            ) from None
        except OSError as error:
            raise AgentlabError(
                f"Cannot open {self._path.parent}: {error.strerror}. "
                "Choose a folder that is writable and has space."
            ) from None
        return self._opened.enter_context(closing(open_database(self._path, SCHEMA)))

    def close(self) -> None:
        self._opened.close()

    def _run(self, query: str, *values: str) -> list[str]:
        """The first column of each row that the query gives."""
        try:
            return [row[0] for row in self._database.execute(query, values)]
        except sqlite3.OperationalError as error:
            raise AgentlabError(
                f"Cannot save results in {self._path.parent} ({error}). Its disk is probably "
                "full. Free some space and run the same command again: finished files are saved."
            ) from None

    def is_graded(self, key: str) -> bool:
        """A file that was not graded is tried again, since the fault may have been ours."""
        return bool(self._run("SELECT 1 FROM results WHERE key = ? AND status = 'graded'", key))

    def save(self, key: str, result: Result) -> None:
        values = (key, result.status, json.dumps(result.to_json()))
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", *values)

    def load(self, key: str) -> Result:
        (text,) = self._run("SELECT result FROM results WHERE key = ?", key)
        return Result.from_json(json.loads(text))

    def remember(self, name: str, value: object) -> None:
        self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def recall(self, name: str) -> Any:
        """What was remembered under this name, or None."""
        return json.loads([*self._run("SELECT value FROM notes WHERE name = ?", name), "null"][0])

    def add_report(self, name: str, digest: str) -> None:
        self._run("INSERT OR IGNORE INTO reports VALUES (?, ?)", name, digest)

    def wrote(self, name: str, digest: str) -> bool:
        return bool(self._run("SELECT 1 FROM reports WHERE name = ? AND digest = ?", name, digest))

    def reports(self) -> set[str]:
        return set(self._run("SELECT name FROM reports"))


@cache
def checks_version() -> str:
    """A digest of the code and data that decide a mark, and of the Python that runs them."""
    digest = hashlib.sha256(repr(sys.version_info[:2]).encode())
    for folder in (PACKAGE, *own_checks()):
        for parts in sorted(path.relative_to(folder).parts for path in folder.rglob("[!.]*")):
            path = folder.joinpath(*parts)
            if NO_PART_IN_A_MARK.isdisjoint(parts) and path.is_file():
                digest.update("/".join(parts).encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def own_checks() -> list[Path]:
    """The folder of an instructor's own checks, if this process has loaded any."""
    return [Path(name) for name in getattr(sys.modules.get(OWN_CHECKS), "__path__", ())]
