"""`agentlab handout`: a copy of your own labs for learners."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError
from agentlab.support.words import listed


def command(
    labs: Annotated[
        list[str] | None, typer.Argument(help="Lab ids. Default: all of yours.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("handout"),
    own_labs: OwnLabs = None,
) -> None:
    """For instructors: copy your own labs for learners, without solutions or hidden criteria."""
    from agentlab.course import catalog, own
    from agentlab.workshop.authoring.handout import write_handout

    root = own.folder()
    chosen = [catalog.named(text) for text in labs or own.ids(root)]
    if not root or not chosen or any(lab.id not in own.IDS for lab in chosen):
        raise AgentlabError(
            "Only your own labs can be handed out without solutions, since the course's are "
            "public. Name the folder that `agentlab new` made with --labs."
        )
    write_handout(root, chosen, out.expanduser())
    hidden = [c for lab in chosen for e in lab.exercises for c in e.criteria if c.hidden]
    print(f"{out} holds {listed(f'lab {lab.id}' for lab in chosen)}, with hints and no solutions.")
    print(f"Hidden criteria left out: {len(hidden)}.")
    print(f'Learners run: agentlab start --labs "{out.name}"')
    print(f'Grade with your own folder, so that hidden criteria count: --labs "{root}"')
