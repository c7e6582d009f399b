"""Run the agent over the simulated day, on a virtual clock, with slow feeds of evidence."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from agentlab.apps.triage.agent import TriageAgent, TriageSteps
from agentlab.apps.triage.feeds import text_feed
from agentlab.apps.triage.ledger import TriageLedger
from agentlab.apps.triage.report import summarise
from agentlab.apps.triage.types import Alert, Bulletin, Evidence, Feed, Ruling
from agentlab.core import Model, Price, VirtualClock
from agentlab.course.lab32.parts.day import SimulatedDay
from agentlab.course.lab32.roles import ANALYST, CLASSIFIER, ROLES
from agentlab.mock import Fault, Mock, Profile

# Chosen so that the first version takes about 45 s an alert.
FEED_SECONDS = {"logs": 8, "metrics": 7, "history": 29}
# The same mock at a tenth of the price. A real small model would also judge differently.
SMALL = Profile(price=Price(input=0.25, output=1.0))


def slow_feeds(day: SimulatedDay) -> list[Feed]:
    def slowed(feed: Feed) -> Feed:
        async def fetch(alert: Alert) -> Evidence:
            await asyncio.sleep(FEED_SECONDS[feed.name])
            return await feed.fetch(alert)

        return replace(feed, fetch=fetch)

    return [slowed(text_feed(name, text, day.alerts)) for name, text in day.evidence.items()]


async def _by_severity(model: Model, alert: Alert) -> Ruling:
    return Ruling("page" if alert.is_critical else "analyse", "by severity")


async def _one_by_one(feeds: list[Feed], alert: Alert, *_: object) -> tuple[Evidence, list[str]]:
    evidence: Evidence = {}
    for feed in feeds:
        evidence |= await feed.fetch(alert)
    return evidence, []


FIRST_VERSION = TriageSteps(
    prefilter=lambda alert: None,
    find_incident=lambda alert, incidents, window: None,
    classify=_by_severity,
    fetch_evidence=_one_by_one,
    check_cause=lambda diagnosis, evidence: diagnosis,
    file_ticket=TriageSteps().file_ticket,
)


@dataclass
class DayPlayed:
    """`row` has the headline figures, `report` all of them, and `decisions` goes by alert id."""

    report: dict[str, Any]
    decisions: dict[str, str]
    tickets: list[dict[str, Any]]
    pages: int

    @property
    def row(self) -> dict[str, object]:
        quality = self.report["quality"]
        return {
            "accuracy": f"{quality['accuracy']:.1%}",
            "missed": quality["missed"],
            "urgent not paged": quality["urgent_not_paged"],
            "tickets": len(self.tickets),
            "pages": self.pages,
            "mean s": f"{self.report['mean_seconds']:.1f}",
            "slowest s": f"{self.report['slowest_seconds']:.1f}",
            "cost": f"${self.report['dollars']:.3f}",
        }


def play_day(
    day: SimulatedDay,
    alerts: Sequence[Alert] | None = None,
    *,
    faults: Sequence[Fault] = (),
    small_classifier: bool = False,
    watch: Callable[[float, Bulletin], None] = lambda seconds, bulletin: None,
    **steps: Any,
) -> DayPlayed:
    """Run the first version, with `steps` in place of its own. `faults` affect both models."""
    clock = VirtualClock()
    mock = Mock(ROLES, clock=clock)
    classifier = mock.model(CLASSIFIER, *faults, profile=SMALL if small_classifier else None)
    analyst = mock.model(ANALYST, *faults)
    with closing(TriageLedger()) as ledger:
        agent = TriageAgent(classifier, analyst, slow_feeds(day), ledger, clock)
        agent.steps = replace(FIRST_VERSION, **steps)
        agent.tell = lambda bulletin: watch(clock.now(), bulletin)
        handled = clock.run(agent.run(day.alerts if alerts is None else alerts))
        return DayPlayed(
            summarise(handled, mock.meter.total, day.truth),
            {one.id: one.decision for one in handled},
            list(ledger.tickets()),
            len(list(ledger.pages())),
        )


def one_at_a_time(day: SimulatedDay, steps: TriageSteps) -> dict[str, DayPlayed]:
    """Add each optimisation to those before it."""

    async def uncached(
        feeds: list[Feed], alert: Alert, cache: dict[Hashable, Evidence], timeout: float
    ) -> tuple[Evidence, list[str]]:
        return await steps.fetch_evidence(feeds, alert, {}, timeout)

    additions: dict[str, dict[str, Any]] = {
        "first version": {"check_cause": steps.check_cause, "file_ticket": steps.file_ticket},
        "+ rules": {"prefilter": steps.prefilter},
        "+ grouping": {"find_incident": steps.find_incident},
        "+ classifier": {"classify": steps.classify},
        "+ parallel fetch": {"fetch_evidence": uncached},
        "+ cache": {"fetch_evidence": steps.fetch_evidence},
        "+ small classifier": {"small_classifier": True},
    }
    so_far: dict[str, Any] = {}
    runs = {}
    for name, addition in additions.items():
        so_far |= addition
        runs[name] = play_day(day, **so_far)
    return runs
