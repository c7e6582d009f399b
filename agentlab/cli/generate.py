"""`agentlab generate`: for lab authors."""

from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    labs: Annotated[
        list[str] | None, typer.Argument(help="Lab ids. Default: your own labs, or else all.")
    ] = None,
    own_labs: OwnLabs = None,
) -> None:
    """For lab authors: write a lab's two notebooks from its source in solutions/."""
    from agentlab.course import catalog
    from agentlab.support.writing import write_whole
    from agentlab.workshop import course_map
    from agentlab.workshop.authoring import notebooks

    for lab in catalog.being_written(labs):
        notebooks.generate(lab)
        print(f"Wrote both notebooks of {lab.name}.")
        if lab.id in catalog.LABS and course_map.PAGE.exists():
            write_whole(course_map.PAGE, course_map.text())
