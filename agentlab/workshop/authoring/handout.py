"""A copy of an instructor's labs for learners, with no solutions and no hidden criteria."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import nbformat

from agentlab.checking import Lab
from agentlab.checking.blame import OWN_CHECKS
from agentlab.core import AgentlabError
from agentlab.course import catalog, own
from agentlab.grading.audit.shapes import shape_of
from agentlab.grading.running import Result
from agentlab.support.writing import write_whole
from agentlab.workshop.authoring.hiding import without_hidden
from agentlab.workshop.authoring.notebooks import build, write
from agentlab.workshop.authoring.reading import tagged


def write_handout(root: Path, labs: Sequence[Lab], out: Path) -> None:
    """Make the folder `out`, once the copy has been seen to work. If not, nothing is made."""
    if os.path.lexists(out):
        raise AgentlabError(f"{out} exists already. Name a new folder, or delete that one first.")
    files = {f"{OWN_CHECKS}/{n}": c for n, c in without_hidden(_checks(root, labs)).items()}
    for lab in labs:
        notebook = build(lab, catalog.lab_source(lab), worked=False)
        files[f"labs/{lab.name}.ipynb"] = nbformat.writes(notebook).encode()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".handout-", dir=out.parent) as draft:
            copy = Path(draft, "copy").resolve()
            for name, content in files.items():
                write_whole(copy / name, content)
            for lab in labs:
                _prove(lab, copy, files)
            copy.rename(out)
    except OSError as error:
        raise AgentlabError(f"Cannot write {out}: {error.strerror}. Name another place.") from None


def _checks(root: Path, labs: Sequence[Lab]) -> dict[str, bytes]:
    """The package of checks, without the files of other labs, or an editor's backups."""
    others = tuple(f"lab{id_}" for id_ in own.IDS if id_ not in {lab.id for lab in labs})
    paths = {path.relative_to(root / OWN_CHECKS): path for path in root.glob(f"{OWN_CHECKS}/**/*")}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in sorted(paths.items())
        if path.is_file()
        and not any(part.startswith((".", "#", "__pycache__", *others)) for part in name.parts)
        and not path.name.endswith(("~", ".bak", ".orig", ".pyc"))
    }


def _prove(lab: Lab, copy: Path, files: Mapping[str, bytes]) -> None:
    """The copy holds no answer, has exactly the visible criteria, and passes the solution."""
    worked = build(lab, catalog.lab_source(lab), worked=True)
    for exercise in lab.exercises:
        answer = shape_of(tagged(worked, f"answer:{exercise.id}").source).statements
        for name, content in files.items():
            nodes = ast.parse(content).body if name.endswith(".py") else []
            same_name = [node for node in nodes if getattr(node, "name", "") == exercise.name]
            if any(shape_of(ast.unparse(node)).statements <= answer for node in same_name):
                raise AgentlabError(
                    f"{name} holds the solution to {exercise.name}, so learners could read it. "
                    "Keep it in the lab's source alone, or use it in hidden criteria alone."
                )
        if all(criterion.hidden for criterion in exercise.criteria):
            raise AgentlabError(
                f"Every criterion of {exercise.name} is hidden, so any answer would pass in the "
                "learners' copy. Give it a visible one."
            )
    write(worked, notebook := copy.with_name("worked.ipynb"))
    command = [sys.executable, "-B", "-m", "agentlab", "check", "--json", "--labs", str(copy)]
    done = subprocess.run([*command, notebook], capture_output=True, text=True, errors="replace")
    result = Result.not_graded(done.stderr.strip())
    if done.stdout:
        result = Result.from_json(json.loads(done.stdout))
    outcomes = [outcome for verdict in result.verdicts for outcome in verdict.criteria]
    if left := [outcome.id for outcome in outcomes if outcome.hidden]:
        raise AgentlabError(
            f"The hidden criterion {left[0]} could not be taken out. Write it as a function at "
            "the top level of its file, under `@EXERCISE.hidden_criterion`."
        )
    if done.returncode:
        cause = result.reason or next((o.message for o in outcomes if o.message), "")
        raise AgentlabError(
            f"Without its hidden criteria, lab {lab.id} does not pass its own solution. "
            f"Run `agentlab prove {lab.id}`, and hand out any lab that it imports too. {cause}"
        )
