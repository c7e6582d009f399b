"""`agentlab bundle`: a folder from which the course installs with no network."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or a bundle to finish or add to.")
    ] = Path("agentlab-bundle"),
    platform: Annotated[
        list[str] | None,
        typer.Option(
            help="windows, macos, linux, linux-arm or all. Separate with commas.",
            show_default="this machine's",
        ),
    ] = None,
    python: Annotated[
        list[str] | None,
        typer.Option(
            help="3.11, 3.12, 3.13 or all. Separate with commas.", show_default="this one"
        ),
    ] = None,
    model: Annotated[
        bool, typer.Option("--model", help="Add the embedding model (90 MB).")
    ] = False,
    own_labs: OwnLabs = None,
) -> None:
    """For instructors: put the labs and every wheel in one folder, for a USB stick."""
    from agentlab.workshop.bundle.writing import write_bundle

    write_bundle(folder.expanduser().resolve(), platform or [], python or [], model)
