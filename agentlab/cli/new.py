"""`agentlab new`: start a lab of your own."""

import os
from pathlib import Path
from typing import Annotated

import typer


def command(
    title: Annotated[str, typer.Argument(help='What the lab is called, such as "Triage rules".')],
    folder: Annotated[
        Path | None,
        typer.Option(
            "--labs", metavar="DIR", help="Your labs' folder. Default: AGENTLAB_LABS, or my-labs."
        ),
    ] = None,
) -> None:
    """For instructors: start a lab of your own, with a working example exercise."""
    from agentlab.course import catalog, own
    from agentlab.workshop.authoring import notebooks, scaffold

    root = (folder or Path(os.environ.get(own.VARIABLE) or "my-labs")).expanduser()
    lab_id, files = scaffold.add_lab(root, title)
    own.use(root)
    notebooks.generate(catalog.get_lab(lab_id))
    print(f"Lab {lab_id} is ready to run. To write your own content, edit:")
    for path, holds in files.items():
        print(f"  {path}: {holds}")
    print("Then:")
    option = f'--labs "{root}"' if " " in str(root) else f"--labs {root}"
    for words in (f"generate {lab_id}", f"prove {lab_id}", "start"):
        print(f"  agentlab {words} {option}")
