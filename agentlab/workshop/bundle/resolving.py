"""Which wheels another machine needs. uv judges environment markers as that machine would."""

import os
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from agentlab.core import AgentlabError
from agentlab.workshop.bundle.platforms import PLATFORMS

# The date in pyproject.toml, which an installed copy does not have. A test keeps the two equal.
EXCLUDE_NEWER = "2026-12-24T00:00:00Z"


@dataclass(frozen=True)
class Wheel:
    name: str
    url: str
    sha256: str | None  # an index need not give either of these
    size: int


def run_uv(
    *arguments: str | Path, then: Sequence[str] = (), cwd: Path, failure: str, **settings: str
) -> None:
    """`then` is a program for uv to run, which must come after uv's own options."""
    options = ["--quiet", "--python", sys.executable, "--exclude-newer", EXCLUDE_NEWER]
    done = subprocess.run(
        [sys.executable, "-m", "uv", *arguments, *options, *then],
        cwd=cwd,
        env={**os.environ, "NO_COLOR": "1", **settings},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise AgentlabError(f"{failure}\n{done.stderr.strip()[-2000:]}")


def resolve(course: Path, platform: str, python: str) -> list[Wheel]:
    """The libraries of the wheel `course`, which is in a scratch folder, and uv to install them."""
    scratch, lock = course.parent, f"pylock.{platform}-{python.replace('.', '')}.toml"
    (scratch / "wanted.txt").write_text(f"./{course.name}[all]\nuv\n", encoding="utf-8")
    run_uv(
        *("pip", "compile", "wanted.txt", "--output-file", lock),
        *("--python-platform", PLATFORMS[platform].triple, "--python-version", python),
        *("--only-binary", ":all:"),  # a learner has no compiler, and no network for build tools
        cwd=scratch,
        failure=f"Cannot choose the wheels for {platform}, Python {python}. Check your connection; "
        "or, if a library has no wheel for that platform, leave the platform out. uv said:",
        MACOSX_DEPLOYMENT_TARGET=PLATFORMS["macos"].oldest,
    )
    packages = tomllib.loads((scratch / lock).read_text(encoding="utf-8"))["packages"]
    return [_best(package, scratch) for package in packages if package["name"] != "agentlab"]


def _best(package: dict[str, Any], scratch: Path) -> Wheel:
    """uv lists only wheels that fit. Take a compiled one before a pure one, then the smallest."""
    wheels = []
    for entry in package["wheels"]:
        url = entry.get("url") or (scratch / entry["path"]).resolve().as_uri()
        name = Path(entry.get("name") or unquote(urlsplit(url).path)).name
        wheels.append(Wheel(name, url, entry.get("hashes", {}).get("sha256"), entry.get("size", 0)))
    return min(wheels, key=lambda wheel: (wheel.name.endswith("-any.whl"), wheel.size, wheel.name))
