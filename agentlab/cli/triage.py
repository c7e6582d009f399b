import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from agentlab.core import AgentlabError
from agentlab.support.words import printable

MOST_PRINTED = 20


def _file(purpose: str) -> Any:
    return typer.Option(metavar="FILE", help=purpose)


def command(
    alerts: Annotated[
        list[Path] | None,
        typer.Argument(metavar="ALERTS...", help="Alertmanager payloads, JSON Lines or CSV."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder for tickets, pages, the archive and the saved state."
        ),
    ] = None,
    logs: Annotated[Path | None, _file("Logs to search for root causes.")] = None,
    metrics: Annotated[Path | None, _file("Metric readings, one per line.")] = None,
    history: Annotated[Path | None, _file("Past incidents, one per line.")] = None,
    truth: Annotated[
        Path | None, _file("A CSV file with the columns id and expected, to score the run.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    examples: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a simulated day of alerts here.")
    ] = None,
) -> None:
    """For each alert, page someone, open a ticket or archive it. Look for each incident's cause."""
    if examples is not None and not alerts:
        from agentlab.course.lab32.parts.day import generate_day

        for path, is_new in generate_day().save(examples):
            print(f"Wrote {path}" if is_new else f"Kept {path}, which was already there")
    elif alerts and out is not None and examples is None:
        sources = {"logs": logs, "metrics": metrics, "history": history}
        results = _triage(alerts, out, sources, truth, stream=not json)
        _print(results, out, json)
    else:
        raise AgentlabError(
            "Name files of alerts and a folder: agentlab triage ALERTS... --out DIR. "
            "For samples: agentlab triage --examples DIR"
        )


def _triage(
    paths: list[Path], out: Path, sources: dict[str, Path | None], truth: Path | None, stream: bool
) -> dict[str, Any]:
    import asyncio

    from agentlab.apps.triage.agent import TriageAgent
    from agentlab.apps.triage.breaker import RestedModel
    from agentlab.apps.triage.feeds import text_feed
    from agentlab.apps.triage.folder import FORMAT, open_folder
    from agentlab.apps.triage.reading import MAX_BYTES, read_alerts
    from agentlab.apps.triage.report import read_truth, summarise
    from agentlab.apps.triage.types import Bulletin
    from agentlab.core import Clock
    from agentlab.course.lab32.roles import ANALYST, CLASSIFIER, ROLES
    from agentlab.mock import Mock
    from agentlab.providers import real_model
    from agentlab.support.files import read_text

    intake, expected = read_alerts(paths), read_truth(truth) if truth else {}
    feeds = []
    for name, path in sources.items():
        try:
            if path and not (path.is_file() and path.stat().st_size == 0):  # a log just rotated
                text = read_text(path, MAX_BYTES, allow_zeros=True)
                feeds.append(text_feed(name, text, intake.alerts))
        except (AgentlabError, OSError) as error:  # a page must not wait for evidence
            intake.notes.append(f"The alerts were triaged without --{name}. {error}")
    real, mock = real_model(), Mock(ROLES)
    clock = Clock() if real else mock.clock
    classifier, analyst = (RestedModel(real or mock.model(n), clock) for n in (CLASSIFIER, ANALYST))
    with open_folder(out) as folder:

        def tell(bulletin: Bulletin) -> None:
            mock.calls.clear()
            if bulletin.kind == "page":
                folder.send_pages()
            if stream and (bulletin.kind in ("page", "ticket") or feeds):
                _say(f"{bulletin.ticket} {bulletin.kind}: {bulletin.text}")

        agent = TriageAgent(classifier, analyst, feeds, folder.ledger, clock, tell=tell)
        handled = asyncio.run(agent.run(intake.alerts))
        failures = classifier.failures + analyst.failures
        if failures:
            last = classifier.last_error or analyst.last_error
            intake.notes.append(
                f"Model calls that failed: {failures}. No alert was archived because of a "
                f"failure. {last}"
            )
        report = summarise(handled, classifier.meter.total + analyst.meter.total, expected)
        report |= {"model_failures": failures, "model": classifier.name, "simulated": not real}
        results = {
            "format": FORMAT,
            "alerts": [
                {"id": one.id, "decision": one.decision, "ticket": one.ticket, "reason": one.reason}
                for one in handled
            ],
            "rejected": [record._asdict() for record in intake.rejected],
            "notes": intake.notes,
            "report": report,
        }
        folder.write_report(results)
    return results


def _print(results: dict[str, Any], out: Path, as_json: bool) -> None:
    import json

    from agentlab.apps.triage.report import as_text

    for record in results["rejected"][:MOST_PRINTED]:
        _say("Rejected {file}, line {line}: {reason}".format_map(record))
    if (rest := len(results["rejected"]) - MOST_PRINTED) > 0:
        _say(f"... and {rest} more, listed in report.json.")
    for note in results["notes"]:
        _say(note)
    print(json.dumps(results) if as_json else f"{as_text(results['report'])}\nWritten to {out}")


def _say(text: str) -> None:
    print(printable(text[:400]), file=sys.stderr)
