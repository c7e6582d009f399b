"""`agentlab check`: grade one notebook."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError
from agentlab.support.words import printable
from agentlab.support.writing import write_whole

if TYPE_CHECKING:
    from agentlab.grading.running import Result


def command(
    notebook: Annotated[
        Path, typer.Argument(help="A lab, as an .ipynb or .py file.", readable=False)
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    seed: Annotated[int, typer.Option(help="Determines the test cases.")] = 0,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the result as JUnit XML.")
    ] = None,
    own_labs: OwnLabs = None,
) -> None:
    """Run a notebook from the top and check every exercise. The file is not changed.

    Exits 0 if all passed, 1 if not, and 2 if it could not be graded.
    """
    if junit and junit.suffix.lower() in (".ipynb", ".py"):
        raise AgentlabError(f"--junit would overwrite the notebook {junit}. Name an .xml file.")
    result = _grade(notebook, seed)
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
    elif result.status == "graded":
        print(_describe(result))
    if junit:
        _write_junit(result, junit)
    if result.status != "graded" and not as_json:
        raise AgentlabError(result.reason)
    raise typer.Exit(2 if result.score is None else int(result.score != result.max_score))


def _grade(path: Path, seed: int) -> "Result":
    from agentlab.grading.for_course import open_grader
    from agentlab.grading.running import MAX_NOTEBOOK_BYTES, Result

    if path.is_dir():
        return Result.not_graded(f"{path} is a folder. Name a notebook, or use `agentlab grade`.")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_NOTEBOOK_BYTES + 1)
    except OSError as error:
        return Result.not_graded(f"Cannot read {path}: {error.strerror}. Check the path.")
    try:
        grader = open_grader(seed)
    except AgentlabError as error:
        return Result.not_graded(str(error))
    with grader:
        return grader.grade(data, path.name, path)


def _write_junit(result: "Result", path: Path) -> None:
    from agentlab.grading.batch.junit import junit_xml

    write_whole(path, junit_xml([result]))


def _describe(result: "Result") -> str:
    from agentlab.course.catalog import get_lab
    from agentlab.display.verdicts import verdict_text

    lab = get_lab(result.lab or "")
    parts = [f"Lab {lab.id}: {lab.title}"]
    parts += [verdict_text(lab.exercise(verdict.id), verdict) for verdict in result.verdicts]
    if result.notes:
        parts.append("\n".join(f"Note: {note}" for note in result.notes))
    parts.append(f"{result.score} of {result.max_score} exercises passed.")
    return printable("\n\n".join(parts), keep="\n\t")
