"""`agentlab reset`: a fresh copy of one lab."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    lab: Annotated[str, typer.Argument(help="The lab's id or file name, such as 04.")],
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A workspace, or a folder in one.")
    ] = Path(),
    own_labs: OwnLabs = None,
) -> None:
    """Restore a lab in your workspace. Your own version is moved to saved/."""
    from agentlab.course import catalog, own
    from agentlab.session.workspace import require_workspace, restore

    workspace = require_workspace(folder)
    own.recall(workspace)
    fresh = catalog.learner_notebook(catalog.named(lab))
    if saved := restore(workspace, fresh):
        print(f"Your version is now {saved}")
    print(f"{workspace / fresh.name} is a fresh copy. Your progress is unchanged.")
    if saved:
        print("Marks come from the notebook, so copy back any answers that you will hand in.")
    print("If it is open in JupyterLab, choose File > Reload Notebook from Disk.")
