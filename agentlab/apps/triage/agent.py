"""The route of one alert: rules, grouping, the classifier, a ticket, and then the investigation."""

from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass, field

from agentlab.apps.triage import steps
from agentlab.apps.triage.ledger import TriageLedger
from agentlab.apps.triage.prompts import ANALYST_PROMPT, describe, read_diagnosis
from agentlab.apps.triage.types import (
    Alert,
    Bulletin,
    Diagnosis,
    Evidence,
    Feed,
    Handled,
    Incident,
    Ruling,
)
from agentlab.core import Clock, Model, ModelError

WINDOW = 600.0  # seconds within which the alerts of a service are one incident
FEED_TIMEOUT = 30.0


@dataclass(frozen=True)
class TriageSteps:
    """Any step can be replaced: that is how the lab runs a learner's own."""

    prefilter: Callable[[Alert], str | None] = steps.prefilter
    find_incident: Callable[[Alert, list[Incident], float], Incident | None] = steps.find_incident
    classify: Callable[[Model, Alert], Awaitable[Ruling]] = steps.classify
    fetch_evidence: Callable[..., Awaitable[tuple[Evidence, list[str]]]] = steps.fetch_evidence
    check_cause: Callable[[Diagnosis, Evidence], Diagnosis] = steps.check_cause
    file_ticket: Callable[..., Incident] = steps.file_ticket


@dataclass
class TriageAgent:
    classifier: Model
    analyst: Model
    feeds: list[Feed]
    ledger: TriageLedger
    clock: Clock
    steps: TriageSteps = field(default_factory=TriageSteps)
    tell: Callable[[Bulletin], None] = lambda bulletin: None
    cache: dict[Hashable, Evidence] = field(default_factory=dict)

    async def run(self, alerts: Iterable[Alert]) -> list[Handled]:
        return [await self.handle(alert) for alert in alerts]

    async def handle(self, alert: Alert) -> Handled:
        began = self.clock.now()
        handled = self.ledger.recall(alert) or self._follow_up(alert) or await self._decide(alert)
        # Asked of the ledger, so that an investigation that a kill cut short is done again.
        if handled.ticket and not self.ledger.is_diagnosed(handled.ticket):
            await self._investigate(alert, handled.ticket)
        return handled._replace(seconds=self.clock.now() - began)

    def _follow_up(self, alert: Alert) -> Handled | None:
        """Deal with a repeat or a resolve, which needs no model and opens no ticket."""
        earlier = self.ledger.earlier(alert)
        if earlier is None and not alert.resolved:
            return None
        decision, ticket = (earlier.decision, earlier.ticket) if earlier else ("archived", None)
        reason = "resolved" if alert.resolved else "repeat"
        with self.ledger.transaction():
            return self.ledger.record(alert, Handled(alert.id, decision, ticket, reason), earlier)

    async def _decide(self, alert: Alert) -> Handled:
        incident = None
        if rule := self.steps.prefilter(alert):
            action, reason = "archive", rule
        else:
            incident = self.steps.find_incident(alert, self.ledger.near(alert, WINDOW), WINDOW)
            if incident and incident.paged:
                action, reason = "page", "part of an incident that is already paged"
            else:
                action, reason = await self.steps.classify(self.classifier, alert)
        with self.ledger.transaction():
            if action == "archive":
                return self.ledger.record(alert, Handled(alert.id, "archived", None, reason))
            filed = self.steps.file_ticket(self.ledger, alert, action == "page", incident)
            decision = "paged" if filed.paged else "ticketed"
            handled = self.ledger.record(alert, Handled(alert.id, decision, filed.ticket, reason))
        if incident is None or filed.paged != incident.paged:
            headline = " on ".join(filter(None, [alert.name, alert.service]))
            self.tell(Bulletin("page" if filed.paged else "ticket", filed.ticket, headline))
        return handled

    async def _investigate(self, alert: Alert, ticket: str) -> None:
        fetch = self.steps.fetch_evidence
        evidence, missing = await fetch(self.feeds, alert, self.cache, FEED_TIMEOUT)
        notes = [f"No answer from {name}." for name in missing]
        self.tell(Bulletin("evidence", ticket, " ".join([f"{len(evidence)} lines.", *notes])))
        try:
            claimed = read_diagnosis(
                await self.analyst.aask(describe(alert, evidence), system=ANALYST_PROMPT)
            )
        except (ModelError, ValueError) as error:
            claimed = Diagnosis(None, [], ["Investigate by hand."])
            notes.append(f"The analyst failed. {error}")
        diagnosis = self.steps.check_cause(claimed, evidence)
        if claimed.cause and not diagnosis.cause:
            notes.append("The analyst's cause was dropped: the evidence does not support it.")
        self.ledger.diagnose(ticket, diagnosis, notes)
        self.tell(Bulletin("cause", ticket, diagnosis.cause or "Not known."))
        self.tell(Bulletin("guide", ticket, " ".join(diagnosis.guide)))
