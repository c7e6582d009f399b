"""`agentlab start`: copy the labs to a workspace, and open it."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]",
            help="Default: this folder if it is a workspace, or agentlab-workspace.",
        ),
    ] = None,
    launch: Annotated[bool, typer.Option(help="Run JupyterLab after copying.")] = True,
    browser: Annotated[bool, typer.Option(help="Open JupyterLab in your browser.")] = True,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="If it is in use, a free one is taken.")
    ] = 8888,
    own_labs: OwnLabs = None,
) -> None:
    """Copy the labs to a workspace, keeping work already there, and open JupyterLab."""
    from collections import Counter

    from agentlab.course import catalog, own
    from agentlab.session.workspace import course_files, default_workspace, fill, update_contents

    workspace = (folder or default_workspace()).expanduser().resolve()
    if (workspace / own.MEMORY).is_file():
        own.recall(workspace)
    outcomes = fill(workspace, course_files())
    own.remember(workspace)
    contents = update_contents(workspace, catalog.outlines())
    words = {
        "added": "added",
        "updated": "updated",
        "current": "up to date",
        "edited": "kept with your changes",
        "outdated": "kept with your changes",
    }
    labs = Counter(words[outcome] for name, outcome in outcomes.items() if name.endswith(".ipynb"))
    print(f"Workspace: {workspace}")
    print(f"Labs: {', '.join(f'{count} {what}' for what, count in labs.items())}.")
    for name, outcome in outcomes.items():
        if outcome == "outdated" and name.endswith(".ipynb"):
            fix = f"agentlab reset {name.partition('_')[0]}"
            print(f"There is a newer {name}. `{fix}` gets it, and keeps a copy of yours.")
    if contents in ("edited", "outdated"):
        print("You edited Contents.md, so it is not updated. Rename it to get a new one.")
    if launch:
        from agentlab.support.schemas import load_jsonschema

        load_jsonschema()
        from agentlab.workshop.jupyter import serve

        serve(workspace, port, browser)
