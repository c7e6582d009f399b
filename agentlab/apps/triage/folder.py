"""The output folder: the ledger, and the files that are written from it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from agentlab.apps.triage.ledger import SCHEMA, TriageLedger
from agentlab.core import AgentlabError
from agentlab.support.storage import open_database
from agentlab.support.writing import write_whole

FORMAT = 1
STATE, LOCK, REPORT = "triage.sqlite", "triage.lock", "report.json"
TICKETS, PAGES, ARCHIVE = "tickets.jsonl", "pages.jsonl", "archive.jsonl"
WAIT_FOR_LOCK = 30.0


class TriageFolder:
    def __init__(self, path: Path, ledger: TriageLedger) -> None:
        self.path, self.ledger = path, ledger
        self._pages_seen, self._sent = 0, self._tickets_paged()

    def send_pages(self) -> None:
        """Append the pages that the file lacks. It only grows, so a pager can follow it."""
        with (self.path / PAGES).open("a", encoding="utf-8") as file:
            for page in self.ledger.pages(skip=self._pages_seen):
                self._pages_seen += 1
                if page["ticket"] not in self._sent:
                    file.write(_line(page))

    def write_files(self) -> None:
        self.send_pages()
        write_whole(self.path / TICKETS, "".join(map(_line, self.ledger.tickets())))
        write_whole(self.path / ARCHIVE, "".join(map(_line, self.ledger.archive())))

    def write_report(self, results: dict[str, Any]) -> None:
        write_whole(self.path / REPORT, json.dumps(results, indent=2) + "\n")

    def _tickets_paged(self) -> set[str]:
        tickets = set()
        with suppress(FileNotFoundError), (self.path / PAGES).open("r+b") as file:
            for line in file.readlines():
                try:
                    tickets.add(json.loads(line)["ticket"])
                except (ValueError, LookupError, TypeError):
                    if not line.endswith(b"\n"):  # a kill cut it short: it is sent again, whole
                        file.truncate(file.tell() - len(line))
                else:
                    file.write(b"" if line.endswith(b"\n") else b"\n")
        return tickets


@contextmanager
def open_folder(path: Path) -> Iterator[TriageFolder]:
    """Hold the folder for one run. Its files are brought up to date however the run ends."""
    try:
        with ExitStack() as stack:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(path / LOCK, timeout=WAIT_FOR_LOCK))
            if not (path / STATE).exists():
                _refuse_to_overwrite(path, TICKETS, PAGES, ARCHIVE, REPORT)
            ledger = stack.enter_context(closing(TriageLedger(open_database(path / STATE, SCHEMA))))
            if ledger.is_empty():  # as it is after a damaged one was set aside
                _refuse_to_overwrite(path, TICKETS, PAGES, ARCHIVE)
            folder = TriageFolder(path, ledger)
            folder.send_pages()
            stack.callback(folder.write_files)
            yield folder
    except filelock.Timeout:
        raise AgentlabError(f"Another run is using {path}. Try again when it ends.") from None
    except (OSError, sqlite3.OperationalError) as error:
        raise AgentlabError(
            f"Cannot write in {path}: {getattr(error, 'strerror', None) or error}. "
            "Give --out a folder that is writable and has space, and run it again."
        ) from None


def _refuse_to_overwrite(path: Path, *names: str) -> None:
    for name in names:
        if (path / name).exists() and (path / name).stat().st_size:
            raise AgentlabError(
                f"{path} holds {name}, but not the state of a run that wrote it. "
                "Move that file away, or give --out another folder."
            )


def _line(fields: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **fields}) + "\n"
