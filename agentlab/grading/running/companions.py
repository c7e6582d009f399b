"""Files that are handed in beside a notebook, such as a module that it imports."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from agentlab.grading.running.limits import MB

MAX_COMPANIONS = 1_000
MAX_COMPANION_BYTES = 64 * MB  # all of one notebook's together


def usable(companions: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """The files that may go in a kernel's folder, modules first, and a note on the others."""
    kept: dict[str, bytes] = {}
    folders: set[str] = set()
    left_out, room = [], MAX_COMPANION_BYTES
    for name in sorted(companions, key=lambda name: (not name.endswith(".py"), name)):
        path = PurePosixPath(name.replace("\\", "/"))
        parents = set(map(str, path.parents))
        clashes = str(path) in folders or not parents.isdisjoint(kept)
        if not _stays_inside(path) or clashes:
            left_out.append(f"{name[:80]!r} (its name cannot be used)")
        elif len(kept) == MAX_COMPANIONS or len(companions[name]) > room:
            limit = f"{MAX_COMPANIONS:,} files and {MAX_COMPANION_BYTES // MB} MB"
            left_out.append(f"{name[:80]!r} (the limit is {limit})")
        else:
            kept[str(path)] = companions[name]
            folders |= parents
            room -= len(companions[name])
    more = f", and {len(left_out) - 3:,} more" if len(left_out) > 3 else ""
    note = f"The notebook ran without these files: {', '.join(left_out[:3])}{more}."
    return kept, [note] if left_out else []


def _stays_inside(path: PurePosixPath) -> bool:
    return (
        0 < len(path.parts) <= 20
        and not PureWindowsPath(path).anchor
        and ".." not in path.parts
        and all(part.isprintable() and len(part.encode()) < 200 for part in path.parts)
    )


def place(companions: Mapping[str, bytes], folder: Path) -> None:
    for name, content in companions.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def beside(notebook: Path, code: str) -> dict[str, bytes]:
    """The files and folders beside a notebook that its code names, or that those modules name.

    The rest stay out of its sight, since the notebook may be in a folder such as Downloads.
    """
    home = notebook.parent.resolve()
    waiting: dict[Path, set[str]] = {}
    with suppress(OSError):
        waiting = {p: _words(p.name.removesuffix(".py")) for p in sorted(home.glob("[!.]*"))}
    waiting.pop(home / notebook.name, None)
    endings = set(re.findall(r"\*(\.\w+)", code))  # as in glob("*.txt")
    waiting |= {path: set() for path in waiting if path.suffix in endings}
    found: dict[str, bytes] = {}
    words, room = _words(code), MAX_COMPANION_BYTES
    while named := [path for path, parts in waiting.items() if parts <= words]:
        for entry in named:
            del waiting[entry]
            for path in _files_in(entry):
                if len(found) > MAX_COMPANIONS:
                    break
                with suppress(OSError):
                    fits = path.is_file() and path.stat().st_size <= room
                    if fits and path.resolve().is_relative_to(home):
                        content = found[path.relative_to(home).as_posix()] = path.read_bytes()
                        room -= len(content)
                        if path.suffix == ".py":
                            words |= _words(content.decode(errors="replace"))
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _files_in(entry: Path) -> Iterator[Path]:
    yield entry
    for folder, inner, names in os.walk(entry):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__pycache__")))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))
