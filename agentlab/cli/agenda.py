"""`agentlab agenda`: a timed plan for a workshop."""

import re
from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError


def command(
    what: Annotated[
        list[str],
        typer.Argument(help="A track (90m, half-day or 2-days), or labs such as 00 04-07."),
    ],
    start: Annotated[str, typer.Option(help="The time at which each day starts.")] = "09:00",
    minutes: Annotated[
        int | None, typer.Option(min=15, max=720, help="Fit each day into this many minutes.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write a printable page and slides.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    own_labs: OwnLabs = None,
) -> None:
    """For instructors: plan a workshop, with times, breaks and each lab's teaching notes."""
    import json

    from agentlab.course import catalog
    from agentlab.workshop.agenda import pages, wording
    from agentlab.workshop.agenda.plan import TRACKS, make_plan

    title, begins = "Building AI agent systems", _minutes_after_midnight(start)
    words = " ".join(what).lower().replace(",", " ").split()
    if len(words) == 1 and (track := TRACKS.get(words[0])):
        labs = [catalog.get_lab(lab_id) for lab_id in track.labs]
        plan = make_plan(title, labs, begins, minutes or track.minutes, track.days)
    else:
        ids = [i for word in words for i in (TRACKS[word].labs if word in TRACKS else _ids(word))]
        if not ids:
            raise AgentlabError(f"Name a track ({', '.join(TRACKS)}) or some labs.")
        plan = make_plan(title, [*map(catalog.get_lab, dict.fromkeys(ids))], begins, minutes)
    written = pages.write_pages(plan, out) if out else []
    print(json.dumps(wording.to_json(plan), indent=2) if as_json else wording.to_text(plan))
    for warning in plan.warnings():
        typer.echo(f"Warning: {warning}", err=True)
    for path in written:
        typer.echo(f"Wrote {path}", err=True)


def _ids(word: str) -> list[str]:
    from agentlab.course import catalog

    if not re.fullmatch(r"(lab[_-]?)?\d+([-–]\d+|_.*)?", Path(word).name):
        raise AgentlabError(
            f"{word!r} is not a track or a lab. Try 90m, half-day, 2-days or 00 04-07."
        )
    if ends := re.fullmatch(r"(\d+)[-–](\d+)", word):
        first, last = sorted(catalog.named(end).id for end in ends.groups())
        return [lab_id for lab_id in catalog.lab_ids() if first <= lab_id <= last]
    return [catalog.named(word).id]


def _minutes_after_midnight(text: str) -> int:
    found = re.fullmatch(r"([01]?\d|2[0-3])(?:[:.]([0-5]\d))? ?([ap]m)?", text.strip().lower())
    if not found:
        raise AgentlabError(f"{text!r} is not a time of day. Write it like --start 13:30.")
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    return 60 * hour + int(found[2] or 0)
