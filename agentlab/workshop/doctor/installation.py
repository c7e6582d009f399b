"""Is everything that the labs need installed?"""

import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from agentlab.workshop.doctor.finding import REINSTALL, Finding


def python() -> Iterator[Finding]:
    from packaging.specifiers import SpecifierSet

    version, supported = platform.python_version(), metadata.metadata("agentlab")["Requires-Python"]
    if SpecifierSet(supported).contains(version.rstrip("+"), prereleases=True):
        yield Finding("ok", f"Python {version} at {sys.executable}")
    else:
        yield Finding("fault", f"This is Python {version}, not {supported}. {REINSTALL}")


def libraries() -> Iterator[Finding]:
    required, optional = _unmet(extra=""), _unmet(extra="all")
    if required:
        yield Finding("fault", f"{'; '.join(required)}. {REINSTALL}")
    else:
        yield Finding("ok", "The required libraries are installed, at supported versions.")
    if optional := [problem for problem in optional if problem not in required]:
        fix = "Only some labs and options need these. Install the course with its extra `all`."
        yield Finding("note", f"{'; '.join(optional)}. {fix}")


def _unmet(extra: str) -> list[str]:
    from packaging.requirements import Requirement

    problems = []
    for wanted in map(Requirement, metadata.requires("agentlab") or []):
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        try:
            found = metadata.version(wanted.name)
        except metadata.PackageNotFoundError:
            problems.append(f"{wanted.name} is not installed")
            continue
        if not wanted.specifier.contains(found, prereleases=True):
            problems.append(f"{wanted.name} is {found}, not {wanted.specifier}")
    return list(dict.fromkeys(problems))


def labs() -> Iterator[Finding]:
    from agentlab.course import catalog

    course = catalog.outlines()
    kinds = (catalog.learner_notebook, catalog.solution_notebook, catalog.lab_source)
    if lost := [str(path) for lab in course for kind in kinds if not (path := kind(lab)).is_file()]:
        yield Finding("fault", f"Missing: {', '.join(lost)}. {REINSTALL}")
    else:
        yield Finding("ok", f"All {len(course)} labs are here, with their solutions.")


def jupyterlab() -> Iterator[Finding]:
    from jupyterlab.commands import get_app_dir

    pages = Path(get_app_dir()) / "static"
    if (pages / "index.html").is_file():
        yield Finding("ok", f"JupyterLab {metadata.version('jupyterlab')}")
    else:
        fix = f"Unset JUPYTERLAB_DIR if it is set. Otherwise: {REINSTALL}"
        yield Finding("fault", f"JupyterLab's pages are not in {pages}. {fix}")
