"""Gradescope: the autograder zip, and the results.json that it writes."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.batch.collect import Spool, collect, scratch_file
from agentlab.grading.batch.companions import Companions
from agentlab.grading.batch.platforms import Identity
from agentlab.grading.batch.store import PACKAGE, own_checks
from agentlab.grading.batch.wording import explain
from agentlab.grading.batch.workers import Grades
from agentlab.grading.running import Result
from agentlab.support.writing import write_whole

AS_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "agentlab"
version = {version}
dependencies = {dependencies}
"""


def write_autograder(path: Path, lab: Lab, seed: int) -> None:
    """The zip carries this copy of the package, and pins its libraries as they are here."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:

        def add(name: str, content: bytes, mode: int = 0o644) -> None:
            member = ZipInfo(name)
            member.create_system, member.external_attr = 3, (0o100000 | mode) << 16  # Unix
            archive.writestr(member, content, ZIP_DEFLATED)

        for name in ("setup.sh", "run_autograder"):
            script = (resources.files(__package__) / "templates" / name).read_text("utf-8")
            add(name, script.replace("@LAB@", lab.id).replace("@SEED@", str(seed)).encode(), 0o755)
        project = PROJECT.format(
            version=json.dumps(metadata.version("agentlab")),
            dependencies=json.dumps(_pinned_requirements(lab.extra), indent=4),
        )
        add("course/pyproject.toml", project.encode())
        for place, folder in [("course", PACKAGE), *(("own", own) for own in own_checks())]:
            for file in sorted(folder.rglob("[!.]*")):
                inside = file.relative_to(folder.parent)
                if file.is_file() and {"__pycache__", "bundled"}.isdisjoint(inside.parts):
                    add(f"{place}/{inside.as_posix()}", file.read_bytes())
    write_whole(path, packed.getvalue())


def _pinned_requirements(extra: str | None) -> list[str]:
    pinned = []
    for line in metadata.requires("agentlab") or []:
        requirement, _, condition = (part.strip() for part in line.partition(";"))
        extras = re.findall(r"""extra == ["'](.+?)["']""", condition)
        if extras and extra not in extras:
            continue
        name = re.split(r"[\s<>=!~]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):  # an extra that is not here keeps its range
            requirement = f"{name}=={metadata.version(name.partition('[')[0]).partition('+')[0]}"
        pinned.append(f"{requirement}; {condition}" if condition and not extras else requirement)
    return pinned


def grade_submission(folder: Path, lab: Lab, grader: Grades, seed: int) -> dict[str, Any]:
    """Gradescope's results.json for one learner's files. The best notebook of the lab counts."""
    try:
        results = [result.for_learner() for result in _results(folder, grader)]
    except AgentlabError as error:
        results = [Result.not_graded(str(error))]
    graded = [result for result in results if result.status == "graded" and result.lab == lab.id]
    if not graded:
        return _not_graded(results, lab)
    best = max(graded, key=lambda result: result.score or 0)
    lines = [f"Lab {lab.id}: {best.score} of {best.max_score} exercises passed."]
    if len(graded) > 1:
        lines.append(f"This is the best of your {len(graded)} notebooks.")
    lines += [f"Not graded: {result.reason}" for result in results if result.reason]
    return {
        "score": best.score,
        "output": "\n".join(lines),
        **AS_TEXT,
        "tests": [
            {
                "name": f"{verdict.id}: {lab.exercise(verdict.id).title}",
                "score": int(verdict.passed),
                "max_score": 1,
                "status": "passed" if verdict.passed else "failed",
                "output": explain(verdict),
            }
            for verdict in best.verdicts
        ],
        "extra_data": {"status": "graded", "seed": seed},
    }


def _results(folder: Path, grader: Grades) -> Iterator[Result]:
    with scratch_file() as scratch:
        spool = Spool(scratch)
        files = collect([folder], spool)
        companions = Companions(dict.fromkeys(files, Identity("learner", "folder")), spool.read)
        scripts = [found for found in files if found.is_script and found.digest]
        for found in [found for found in files if not found.is_other] or scripts:
            if found.problem:
                yield Result.not_graded(found.problem)
            else:
                beside = spool.read_all({n: f.digest for n, f in companions.of(found).items()})
                yield grader.grade(spool.read(found.digest), found.name, beside)


def _not_graded(results: Sequence[Result], lab: Lab) -> dict[str, Any]:
    """The format needs a score or tests. One test out of no points is the nearest to "no mark"."""
    reasons = [result.reason or f"One notebook is lab {result.lab}." for result in results]
    output = "\n".join(["Not graded.", *reasons, f"Hand in {lab.name}.ipynb and submit again."])
    test = {"name": "Not graded", "score": 0, "max_score": 0, "status": "failed", "output": output}
    return {"output": output, **AS_TEXT, "tests": [test], "extra_data": {"status": "not_graded"}}
