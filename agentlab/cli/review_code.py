import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Framework(StrEnum):
    CREWAI = "crewai"
    AUTOGEN = "autogen"


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Python files, or folders of them.")
    ],
    framework: Annotated[
        Framework, typer.Option(case_sensitive=False, help="The framework that runs the agents.")
    ] = Framework.CREWAI,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the results.")] = Path(
        "review_results.json"
    ),
    focus: Annotated[
        str,
        typer.Option(
            metavar="TEXT", help="What you want checked. The lead picks files and experts."
        ),
    ] = "",
) -> None:
    """Review Python code with security, performance and style experts. The code is never run.

    Exits with 0 if the review is complete, whatever it found, and 1 if part of it is missing.
    """
    import asyncio
    from contextlib import redirect_stdout

    from agentlab.apps.code_review.frameworks import FRAMEWORKS
    from agentlab.apps.code_review.report import as_text, check_destination, write_results
    from agentlab.apps.code_review.review import review_code
    from agentlab.apps.code_review.sources import find_files, read_sources
    from agentlab.apps.code_review.types import AREAS
    from agentlab.course.lab14.roles import EXPERT, LEAD, ROLES
    from agentlab.mock import Mock
    from agentlab.mock.serving import endpoint
    from agentlab.providers import real_model

    files, unlisted = find_files(paths)
    sources, unread = read_sources(files)
    check_destination(out)
    real, mock = real_model(), Mock(ROLES)
    lead, expert = (real or mock.model(name) for name in (LEAD, EXPERT))
    endpoints = {"lead": endpoint(lead)} | dict.fromkeys(AREAS, endpoint(expert))
    count = "1 file" if len(sources) == 1 else f"{len(sources)} files"
    print(f"Reviewing {count} on {framework}, with {expert.name}.", file=sys.stderr)
    with redirect_stdout(sys.stderr):  # a framework's remarks are not part of the report
        review = asyncio.run(
            review_code(sources, FRAMEWORKS[framework], endpoints, focus, unlisted + unread)
        )
    print(as_text(review))
    write_results(review, out, expert)
    print(f"Wrote {out}. {expert.meter.total}", file=sys.stderr)
    raise typer.Exit(1 if review.problems else 0)
