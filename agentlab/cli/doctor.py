"""`agentlab doctor`: check the set-up."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="[DIR]", exists=True, file_okay=False, help="Your workspace."),
    ] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to check.")] = 8888,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check the installation and the Jupyter kernel. Exits with 1 only if a lab could not run."""
    import json

    from agentlab.workshop.doctor import examine

    checks = []
    for name, finding in examine(folder.resolve(), port):
        checks.append({"name": name, **finding._asdict()})
        if not as_json:
            level = "FAULT" if finding.level == "fault" else finding.level
            print(f"{level:<6} {name.replace('_', ' '):<13} {finding.message}", flush=True)
    is_ready = all(check["level"] != "fault" for check in checks)
    if as_json:
        print(json.dumps({"format": 1, "ok": is_ready, "checks": checks}, indent=2))
    else:
        print("\nThe labs can run." if is_ready else "\nFix each FAULT, then run this again.")
    raise typer.Exit(0 if is_ready else 1)
