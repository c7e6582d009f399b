"""`agentlab autograder`: build a lab's Gradescope autograder."""

import json
from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError
from agentlab.support.writing import write_whole


def command(
    lab: Annotated[str, typer.Argument(help="The lab's id, such as 04.")],
    out: Annotated[
        Path | None, typer.Option(help="The zip to write.", show_default="autograder-LAB.zip")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed used to grade every submission.")] = 0,
    run: Annotated[Path | None, typer.Option(hidden=True)] = None,  # how the zip's script calls it
    own_labs: OwnLabs = None,
) -> None:
    """Build the zip that makes Gradescope grade one lab."""
    from agentlab.course.catalog import get_lab
    from agentlab.grading.batch.gradescope import grade_submission, write_autograder
    from agentlab.grading.for_course import open_grader

    chosen = get_lab(lab)
    if run:
        with open_grader(seed) as grader:
            results = grade_submission(run / "submission", chosen, grader, seed)
        write_whole(run / "results" / "results.json", json.dumps(results))
        return
    out = out or Path(f"autograder-{chosen.id}.zip")
    if out.exists():
        raise AgentlabError(f"{out} already exists. Remove it, or name another file with --out.")
    write_autograder(out, chosen, seed)
    typer.echo(
        f"Wrote {out}. Upload it under Configure Autograder, "
        f"and set the autograder's points to {len(chosen.exercises)}."
    )
