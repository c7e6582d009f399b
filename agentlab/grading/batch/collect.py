"""Find what was handed in, in notebooks, folders and zips."""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from agentlab.core import AgentlabError
from agentlab.grading.batch import archives
from agentlab.grading.batch.archives import MAX_FILE_BYTES, MB, Allowance, Refused
from agentlab.grading.batch.output import is_output_folder, is_report
from agentlab.grading.batch.space import NoRoom

CLUTTER_FOLDERS = {"__macosx", "__pycache__", "node_modules", "site-packages"}
CLUTTER_FILES = {"thumbs.db", "desktop.ini"}
NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"(cells|nbformat|worksheets)"\s*:', re.DOTALL)
OPENS_A_LAB = re.compile(rb"""\bopen_lab\(\s*(lab_id\s*=\s*)?["']?\d""")
MAX_OTHER_BYTES = 16 * MB  # a larger file is listed, but no notebook gets it


@dataclass(frozen=True, slots=True)
class Found:
    """A lab's notebook or script, a refused file if it has a problem, or some other file."""

    source: Path  # the notebook, folder or zip that was named
    file: str  # the path inside that folder or zip
    digest: str = ""  # of its bytes in the spool
    problem: str = ""
    is_other: bool = False

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def is_script(self) -> bool:
        return self.file.lower().endswith(".py")


class Spool:
    """The files' bytes, in one nameless temporary file, so that memory stays flat."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()
        self._places: dict[str, tuple[int, int]] = {}

    def add(self, stream: IO[bytes]) -> str:
        start = self._file.seek(0, os.SEEK_END)
        digest = _copy(stream, self._file)
        self._places[digest] = (start, self._file.tell() - start)
        return digest

    def read(self, digest: str) -> bytes:
        start, size = self._places[digest]
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def read_all(self, digests: Mapping[str, str]) -> dict[str, bytes]:
        return {name: self.read(digest) for name, digest in digests.items()}


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """A nameless file. It has no buffer, so that a full disk shows when it is written."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        except OSError as error:
            raise NoRoom(str(error.strerror)) from None
        yield file


def _copy(stream: IO[bytes], scratch: IO[bytes]) -> str:
    """Return the bytes' digest. A failure to write them is ours, and not the stream's."""
    digest = hashlib.sha256()
    while chunk := stream.read(MB):
        digest.update(chunk)
        try:
            while chunk:
                chunk = chunk[scratch.write(chunk) :]
        except OSError as error:
            raise NoRoom(str(error.strerror)) from None
    return digest.hexdigest()


def collect(paths: Sequence[Path], spool: Spool, leave_out: Collection[Path] = ()) -> list[Found]:
    """List every file that is not clutter. A bad one is listed with its problem."""
    sources = list({path.resolve(): path for path in paths}.values())
    for path in sources:
        if not path.exists():
            raise AgentlabError(f"{path} does not exist. Check the path.")
    seen = {path.resolve() for path in leave_out}
    found: list[Found] = []
    for path in sources:
        search = _Search(path, spool, seen)
        found += search.folder() if path.is_dir() else search.named_file(alone=len(sources) == 1)
    return found


@dataclass
class _Search:
    source: Path
    spool: Spool
    seen: set[Path]  # shared, so that a file under two of the named paths is listed once

    def named_file(self, alone: bool) -> list[Found]:
        name = archives.readable_name(os.fsencode(self.source.name))
        found = list(self._on_disk(self.source, name))
        if alone and found and found[0].file == name and found[0].problem:
            raise AgentlabError(found[0].problem)
        return [replace(one, file=one.file.removeprefix(f"{name}/")) for one in found]

    def folder(self) -> Iterator[Found]:
        paths: list[Path] = []
        outputs: list[Path] = []
        walk = os.walk(self.source, onerror=lambda error: paths.append(Path(error.filename)))
        for parent, folders, files in walk:
            here = Path(parent)
            folders[:] = [n for n in folders if not (_is_clutter_folder(n) or is_report(here / n))]
            paths += [here / name for name in folders if (here / name).is_symlink()]
            paths += [here / name for name in files if not is_report(here / name)]
            if here != self.source and is_output_folder(here):
                outputs.append(here)
        names = {
            path: archives.readable_name(os.fsencode(path.relative_to(self.source).as_posix()))
            for path in sorted(paths)
        }
        wanted = _without_clutter(names.values())
        for path, name in names.items():
            if name in wanted:
                # What an instructor keeps beside the reports is nobody's submission.
                is_kept = any(map(path.is_relative_to, outputs))
                yield from (f for f in self._on_disk(path, name) if not (is_kept and f.is_other))

    def _on_disk(self, path: Path, file: str) -> Iterator[Found]:
        place = Path(os.path.realpath(path.parent), path.name)
        if place in self.seen:
            return
        self.seen.add(place)
        if os.path.isfile(path):  # noqa: PTH113 (pathlib's raises where access is denied)
            yield from self._file(file, lambda: path.open("rb"), path.stat().st_size, [])
        else:
            yield self._refusal(
                file, "is a link or cannot be opened. Replace it with the files themselves."
            )

    def _file(
        self, file: str, opener: Callable[[], IO[bytes]], size: int, within: list[Allowance]
    ) -> Iterator[Found]:
        suffix = PurePosixPath(file).suffix.lower()
        try:
            with opener() as stream:
                kind = _kind(suffix, stream.read(4096))
                stream.seek(0)
                if kind == "other":
                    digest = self.spool.add(stream) if size <= MAX_OTHER_BYTES else ""
                    is_lab = digest and suffix == ".py" and _opens_a_lab(self.spool.read(digest))
                    yield Found(self.source, file, digest, is_other=not is_lab)
                elif kind == "zip" and not within:
                    yield from self._zip(file, stream, within)
                elif size > MAX_FILE_BYTES:
                    raise Refused(f"is over {MAX_FILE_BYTES // MB} MB. Clear the outputs.")
                elif kind == "notebook":
                    yield Found(self.source, file, self.spool.add(stream))
                else:
                    with scratch_file() as copy:  # seeking inside a zip is slow
                        _copy(stream, copy)
                        yield from self._zip(file, copy, within)
        except Refused as refusal:
            yield self._refusal(file, str(refusal))
        except archives.DAMAGE as error:
            cause = getattr(error, "strerror", None) or "it is damaged"
            yield self._refusal(file, f"cannot be read: {cause}. Download or copy it again.")

    def _zip(self, file: str, stream: IO[bytes], outer: list[Allowance]) -> Iterator[Found]:
        within = archives.allowances_within(outer)
        with archives.open_zip(stream, depth=len(within)) as archive:
            named = [(archives.member_name(member), member) for member in archive.infolist()]
            wanted = _without_clutter(name for name, _ in named)
            named = sorted((pair for pair in named if pair[0] in wanted), key=lambda pair: pair[0])
            if not named:
                raise Refused("holds no notebook. Zip the .ipynb file itself.")
            archives.charge([member for _, member in named], within)
            for name, member in named:
                opener = partial(archives.open_member, archive, member)
                inner = f"{file}/{PurePosixPath(name)}"
                yield from self._file(inner, opener, member.file_size, within)

    def _refusal(self, file: str, problem: str) -> Found:
        return Found(self.source, file, problem=f"{file.rpartition('/')[2]} {problem}")


def _kind(suffix: str, start: bytes) -> str:
    """Content outranks the ending, since browsers and learners change endings."""
    if start.startswith(b"PK\x03\x04") and suffix in (".ipynb", ""):
        return "zip"
    if suffix == ".ipynb" or NOTEBOOK_START.match(start):
        return "notebook"
    return "zip" if suffix == ".zip" else "other"


def _opens_a_lab(script: bytes) -> bool:
    return bool(OPENS_A_LAB.search(script.replace(b"\0", b"")))  # UTF-16 has zero bytes


def _without_clutter(paths: Iterable[str]) -> set[str]:
    everything = set(paths)

    def is_clutter(path: str) -> bool:
        *folders, name = path.split("/")
        original = path.replace("-checkpoint.ipynb", ".ipynb")
        return (
            not name
            or any(map(_is_clutter_folder, folders))
            or name.lower() in CLUTTER_FILES
            or name.startswith(("._", ".~", "~$"))
            or (name.startswith(".") and not name.endswith(".ipynb"))
            or (original != path and original in everything)
        )

    return {path for path in everything if not is_clutter(path)}


def _is_clutter_folder(name: str) -> bool:
    return (name.startswith(".") and name != ".") or name.lower() in CLUTTER_FOLDERS
