"""`agentlab prove`: for lab authors."""

from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    labs: Annotated[
        list[str] | None, typer.Argument(help="Lab ids. Default: your own labs, or else all.")
    ] = None,
    own_labs: OwnLabs = None,
) -> None:
    """For lab authors: verify that a lab runs, and that its checks pass only right answers.

    Exits 0 if every proof holds, and 1 if not.
    """
    import textwrap

    from agentlab.course import catalog
    from agentlab.workshop.authoring import proofs

    failures = 0
    for lab in catalog.being_written(labs):
        print(f"Lab {lab.id}: {lab.title}")
        for claim, problem in proofs.attempt_all(lab):
            print(f"  {'FAILS' if problem else 'holds'}  {claim}", flush=True)
            if problem:
                print(textwrap.indent(problem, " " * 9))
                failures += 1
    print(f"Proofs that fail: {failures}." if failures else "Every proof holds.")
    raise typer.Exit(int(failures > 0))
