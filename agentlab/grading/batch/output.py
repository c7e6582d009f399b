"""The folder of reports. Nothing in it is deleted, and a file that somebody edited is kept."""

import hashlib
import io
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.grading.batch.store import FILE_NAME, Store
from agentlab.support.words import count
from agentlab.support.writing import write_whole

REPORT = re.compile(
    r"((grades|marks|flags|term|history|to-mark|(canvas|blackboard|brightspace|moodle)-upload)"
    r"|moodle-upload-.+)\.csv|(class|questions)\.html|junit\.xml|results\.json"
    r"|moodle-feedback(-.+)?\.zip"
)
FEEDBACK, EARLIER = "feedback", "earlier"


def is_output_folder(folder: Path) -> bool:
    return os.path.exists(folder / FILE_NAME)  # noqa: PTH110 (pathlib's raises if access is denied)


def is_report(path: Path) -> bool:
    """Whether an earlier run left this, so that it is not taken for a submission."""
    if path.parent.name == FEEDBACK and path.suffix == ".html":
        return is_output_folder(path.parent.parent)
    is_ours = path.name == EARLIER or REPORT.fullmatch(re.sub(r"\.kept-\d+", "", path.name))
    return bool(is_ours) and is_output_folder(path.parent)


def refuse_to_replace(own_files: Iterable[Path], folder: Path) -> None:
    for path in own_files:
        if REPORT.fullmatch(path.name) and path.parent.resolve() == folder.resolve():
            raise AgentlabError(f"A report would overwrite {path}. Rename that file.")


class Output:
    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self._store = folder, store
        self._written: set[str] = set()
        self._earlier: Path | None = None
        self.notices: list[str] = []

    def keep_earlier(self) -> None:
        """From now on, a report that changes is first copied to a new folder."""
        folders = (self.folder / EARLIER / str(number) for number in itertools.count(1))
        self._earlier = next(folder for folder in folders if not folder.exists())
        self.notices.append(f"The reports that this run replaced are kept in {self._earlier}.")

    def write(self, name: str, parts: Iterable[str]) -> None:
        content = io.BytesIO()
        content.writelines(part.encode(errors="replace") for part in parts)
        self.write_bytes(name, content.getvalue())

    def write_bytes(self, name: str, content: bytes) -> None:
        path, digest = self.folder / name, hashlib.sha256(content).hexdigest()
        self._written.add(name)
        try:
            before = _digest(path) if path.is_file() else None
            self._store.add_report(name, digest)
            if before == digest:
                return
            if path.parent.is_file():
                self._set_aside(path.parent)
            elif path.exists() and not (before and self._store.wrote(name, before)):
                self._set_aside(path)
            elif before and self._earlier:
                write_whole(self._earlier / name, path.read_bytes())
        except OSError as error:
            raise AgentlabError(
                f"Cannot replace {path}: {error.strerror}. Close it if it is open, "
                "and run the same command again: the marks are saved."
            ) from None
        write_whole(path, content)

    def note_leftovers(self, still_to_write: Iterable[str]) -> None:
        """Say which files are from earlier runs, lest one be sent out as new."""
        current = {name.casefold() for name in (*self._written, *still_to_write)}
        names = sorted(name for name in self._store.reports() if name.casefold() not in current)
        left = [name for name in names if (self.folder / name).is_file()]
        others = [name for name in left if not name.startswith(f"{FEEDBACK}/")]
        if pages := len(left) - len(others):
            others.append(count(pages, "feedback page"))
        if others:
            self.notices.append(f"From an earlier run, and not updated: {', '.join(others)}.")

    def _set_aside(self, path: Path) -> None:
        names = (path.with_name(f"{path.stem}.kept-{n}{path.suffix}") for n in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        self.notices.append(f"{path.name} was created or edited by you. It is kept as {kept.name}.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
