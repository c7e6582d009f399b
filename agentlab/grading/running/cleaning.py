"""Leave nothing behind: no process and no file."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

# psutil finds children by reading about every process on the machine, which is far slower.
LISTS_CHILDREN = Path("/proc/thread-self/children").exists()


def descendants(pid: int) -> list[psutil.Process]:
    """Children come before their own children."""
    if not LISTS_CHILDREN:
        with suppress(psutil.Error):
            return psutil.Process(pid).children(recursive=True)
        return []
    pids, family = [pid], []
    for parent in pids:
        for child in _children(parent):
            with suppress(psutil.Error):
                family.append(psutil.Process(child))
                pids.append(child)
    return family


def _children(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                children += map(int, (thread / "children").read_bytes().split())
    return children


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_residents(home: str) -> None:
    """Kill the processes that have this private home folder. It finds those that were orphaned."""
    ours = {process.pid for process in (psutil.Process(), *psutil.Process().parents())}
    for _ in range(100):  # one may start another before it dies
        residents = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HOME") == home and process.pid not in ours
        ]
        if not residents:
            return
        kill(residents)


def empty(folder: Path, keep: Collection[Path] = ()) -> None:
    """Delete everything in `folder` but the paths in `keep`. Links are never followed."""
    folder.chmod(0o700)
    for path in folder.iterdir():
        if path in keep:
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        else:
            empty(path, keep)
            if not any(kept.is_relative_to(path) for kept in keep):
                path.rmdir()


def remove(folder: Path) -> None:
    with suppress(OSError, RecursionError):
        empty(folder)  # which also opens folders that were made read-only
    shutil.rmtree(folder, ignore_errors=True)
