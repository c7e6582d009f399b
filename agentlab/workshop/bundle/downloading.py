"""Have pip fetch the wheels that uv chose. uv has no command that saves wheels."""

import hashlib
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.support.writing import write_whole
from agentlab.workshop.bundle.resolving import Wheel, run_uv

AT_ONCE = 40  # pip saves nothing unless it gets all, so a failure costs only this many wheels


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(wheels: Collection[Wheel], python: str, folder: Path) -> None:
    """Fetch those of one machine's wheels that the folder does not already hold whole."""
    missing = [wheel for wheel in wheels if not _is_whole(folder / wheel.name, wheel)]
    size, free = sum(wheel.size for wheel in missing), shutil.disk_usage(folder).free
    if size > free:
        raise AgentlabError(
            f"The wheels need {size / 1e6:,.0f} MB more, and {folder} has {free / 1e6:,.0f} MB "
            "free. Free some space, or name a new folder and fewer platforms."
        )
    print(f"  {len(missing)} of {len(wheels)} are needed ({size / 1e6:,.0f} MB).", flush=True)
    for start in range(0, len(missing), AT_ONCE):
        _fetch(missing[start : start + AT_ONCE], python, folder)
        print(f"  {min(start + AT_ONCE, len(missing))} have been downloaded.", flush=True)


def _is_whole(path: Path, wheel: Wheel) -> bool:
    return path.is_file() and (wheel.sha256 is None or wheel.sha256 == sha256_of(path))


def _fetch(wheels: list[Wheel], python: str, folder: Path) -> None:
    # pip refuses a wheel for another machine, unless it is told that machine's tags.
    platforms = {tag for w in wheels for tag in Path(w.name).stem.split("-")[-1].split(".")}
    links = [wheel.url + (f"#sha256={wheel.sha256}" if wheel.sha256 else "") for wheel in wheels]
    with tempfile.TemporaryDirectory() as scratch:
        run_uv(
            *("tool", "run"),
            then=[
                *("pip", "download", "--quiet", "--no-index", "--no-deps", "--dest", "."),
                *("--python-version", python, "--ignore-requires-python"),
                *(f"--platform={tag}" for tag in sorted(platforms)),
                *links,
            ],
            cwd=Path(scratch),
            failure="Cannot fetch the wheels. Check your connection, and run the same command "
            "again: it keeps the wheels that it has already downloaded. pip said:",
        )
        for wheel in wheels:
            write_whole(folder / wheel.name, Path(scratch, wheel.name).read_bytes())
