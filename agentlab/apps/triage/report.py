"""The figures of a run. The right answers are read here, and never reach the agent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from agentlab.apps.triage.fields import plain
from agentlab.apps.triage.reading import MAX_BYTES
from agentlab.apps.triage.records import csv_records
from agentlab.apps.triage.types import Handled
from agentlab.core import AgentlabError, Usage
from agentlab.support.files import read_text

DECISIONS = ("paged", "ticketed", "archived")


def read_truth(path: Path) -> dict[str, str]:
    """From an alert's id to the decision that it deserved."""
    rows = csv_records(read_text(path, MAX_BYTES), lambda name: plain(name) in ("id", "expected"))
    if not rows:
        raise AgentlabError(f"{path} needs the columns id and expected, and a row for each alert.")
    truth = {}
    for row in rows:
        cells = {plain(name): cell for name, cell in (row.value or {}).items()}
        if not cells.get("id") or cells.get("expected", "").lower() not in DECISIONS:
            raise AgentlabError(
                f"{path}, line {row.line}: give an id, and set expected to one of "
                f"{', '.join(DECISIONS)}."
            )
        truth[cells["id"]] = cells["expected"].lower()
    return truth


def score(handled: Sequence[Handled], truth: Mapping[str, str]) -> dict[str, Any] | None:
    """Accuracy is about the filter: real alerts kept, and false ones archived."""
    pairs = Counter((truth[one.id], one.decision) for one in handled if one.id in truth)
    if not pairs:
        return None
    missed = pairs["paged", "archived"] + pairs["ticketed", "archived"]
    false_alarms = pairs["archived", "paged"] + pairs["archived", "ticketed"]
    return {
        "scored": pairs.total(),
        "accuracy": 1 - (missed + false_alarms) / pairs.total(),
        "missed": missed,
        "urgent_archived": pairs["paged", "archived"],
        "urgent_not_paged": pairs["paged", "archived"] + pairs["paged", "ticketed"],
        "false_alarms": false_alarms,
    }


def summarise(handled: Sequence[Handled], usage: Usage, truth: Mapping[str, str]) -> dict[str, Any]:
    seconds = [one.seconds for one in handled if not one.seen_before] or [0.0]
    return {
        "read": len(handled),
        "seen_before": sum(one.seen_before for one in handled),
        **{name: sum(one.decision == name for one in handled) for name in DECISIONS},
        "tickets": len({one.ticket for one in handled} - {None}),
        "quality": score(handled, truth),
        "mean_seconds": round(fmean(seconds), 3),
        "slowest_seconds": round(max(seconds), 3),
        "model_calls": usage.calls,
        "dollars": round(usage.dollars, 6),
    }


def as_text(report: Mapping[str, Any]) -> str:
    label = " (simulated)" if report["simulated"] else ""
    quality = "not known. It needs --truth, with the ids of these alerts"
    if report["quality"]:
        quality = (
            "{accuracy:.1%} of {scored}; {false_alarms} false alarms kept\n"
            "Missed:   {missed} real alerts archived, {urgent_archived} of them urgent; "
            "{urgent_not_paged} urgent not paged"
        ).format_map(report["quality"])
    return (
        "Alerts:   {read} read ({seen_before} seen before): {paged} paged, {ticketed} ticketed, "
        "{archived} archived\nTickets:  {tickets}\nAccuracy: {0}\nLatency:  {mean_seconds:.1f} s "
        "per alert, {slowest_seconds:.1f} s at worst{1}\nCost:     ${dollars:.4f} for "
        "{model_calls} calls to {2}{1}"
    ).format(quality, label, "the mock" if report["simulated"] else report["model"], **report)
