"""`agentlab list`: the labs."""

from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, including the exercises.")
    ] = False,
    own_labs: OwnLabs = None,
) -> None:
    """List the labs."""
    import itertools
    import json

    from agentlab.course import catalog
    from agentlab.support.words import count

    labs = catalog.outlines()
    if as_json:
        listing = [
            {
                "id": lab.id,
                "name": lab.name,
                "title": lab.title,
                "minutes": lab.minutes,
                "needs": lab.needs,
                "exercises": [{"id": e.id, "name": e.name} for e in lab.exercises],
            }
            for lab in labs
        ]
        print(json.dumps(listing, indent=2))
        return
    width = max(len(lab.title) for lab in labs)
    for part, members in itertools.groupby(labs, catalog.part_of):
        print(part)
        for lab in members:
            size = f"{lab.minutes:3} min  {count(len(lab.exercises), 'exercise')}"
            print(f"  {lab.id}  {lab.title:{width}}  {size}")
