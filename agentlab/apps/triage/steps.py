"""The agent's six steps. They are also the answers of lab 32, so each stands alone."""

import asyncio
from collections.abc import Hashable

from agentlab.apps.triage.prompts import CLASSIFIER_PROMPT, describe, read_json
from agentlab.apps.triage.types import (
    Alert,
    Diagnosis,
    Evidence,
    Feed,
    Incident,
    Ruling,
    TicketDesk,
)
from agentlab.core import Model, ModelError


def prefilter(alert: Alert) -> str | None:
    """Return the reason to archive `alert` without asking a model, or None to pass it on.

    "heartbeat": `alert.name` is Watchdog or DeadMansSwitch
    "not production": the label `env` is dev, test or staging
    "maintenance": the label `maintenance` is true

    If several reasons fit, return the first. Compare whole values, and ignore letter case.
    `alert.labels` is a dict of strings, and any label may be missing. If `alert.is_critical`, no
    rule may archive it.
    """
    if alert.is_critical:
        return None
    if alert.name.lower() in ("watchdog", "deadmansswitch"):
        return "heartbeat"
    if alert.labels.get("env", "").lower() in ("dev", "test", "staging"):
        return "not production"
    if alert.labels.get("maintenance", "").lower() == "true":
        return "maintenance"
    return None


def find_incident(alert: Alert, incidents: list[Incident], window: float) -> Incident | None:
    """Return the incident that `alert` is part of, or None if it is a new problem.

    An incident fits if it is not `resolved`, has the alert's `service`, and `started` at most
    `window` seconds before or after `alert.starts`. If several fit, return the nearest in time.

    Do not guess: nothing fits if the service is empty, or if either of the two times is None.
    """
    if not alert.service or alert.starts is None:
        return None
    gaps = {
        incident: abs(incident.started - alert.starts)
        for incident in incidents
        if incident.service == alert.service
        and incident.started is not None
        and not incident.resolved
    }
    near = [incident for incident, gap in gaps.items() if gap <= window]
    return min(near, key=lambda incident: gaps[incident], default=None)


async def classify(model: Model, alert: Alert) -> Ruling:
    """Ask `model` about `alert`, once and without blocking. Return `Ruling(action, reason)`.

    The prompt is `describe(alert)`, the system prompt is CLASSIFIER_PROMPT, and `read_json` parses
    the reply. A usable reply has an `action` that is exactly page, analyse or archive, and a
    `confidence` that is a number from 0 to 1. The ruling has the reply's action, and its `reason`
    if it has one, with two exceptions:

    - archive becomes analyse if the confidence is under 0.8, or if `alert.is_critical`;
    - after a ModelError, or a reply that is not usable, page, with a reason of your own.
    """
    try:
        reply = read_json(await model.aask(describe(alert), system=CLASSIFIER_PROMPT))
    except (ModelError, ValueError) as error:
        return Ruling("page", f"The classifier failed. {error}")
    action, confidence = reply.get("action"), reply.get("confidence")
    # NaN fails the range test. A JSON `true` passes it, because a Python bool is an int.
    is_usable = isinstance(confidence, int | float) and 0 <= confidence <= 1
    if (
        not is_usable
        or isinstance(confidence, bool)
        or action not in ("page", "analyse", "archive")
    ):
        return Ruling("page", "The classifier failed. Its action or confidence is unusable.")
    reason = str(reply.get("reason") or "")
    if action == "archive" and (reply["confidence"] < 0.8 or alert.is_critical):
        return Ruling("analyse", f"Not safe to archive. {reason}")
    return Ruling(reply["action"], reason)


async def fetch_evidence(
    feeds: list[Feed], alert: Alert, cache: dict[Hashable, Evidence], timeout: float
) -> tuple[Evidence, list[str]]:
    """Fetch the feeds concurrently. Return their lines in one dict, and the missing feeds' names.

    `await feed.fetch(alert)` gives a dict from a line's id to its text. Keep each answer, even an
    empty one, in `cache` under `feed.key(alert)`, and never fetch what is already there.

    A feed is missing if it raises, or takes more than `timeout` seconds. Do not wait longer for it,
    and cache nothing for it. List each missing `feed.name` in the order of `feeds`. The lines of
    the other feeds are still returned.
    """

    async def fill(feed: Feed) -> None:
        if feed.key(alert) not in cache:
            cache[feed.key(alert)] = await asyncio.wait_for(feed.fetch(alert), timeout)

    await asyncio.gather(*map(fill, feeds), return_exceptions=True)
    evidence: Evidence = {}
    for feed in feeds:
        evidence |= cache.get(feed.key(alert), {})
    return evidence, [feed.name for feed in feeds if feed.key(alert) not in cache]


def check_cause(diagnosis: Diagnosis, evidence: Evidence) -> Diagnosis:
    """Return a Diagnosis that claims no more than `evidence` shows.

    A citation is valid if its `id` is a key of `evidence`, and its `quote` is not blank and occurs
    exactly in the line with that id. Keep the valid citations, in order, and always keep the guide.

    Keep the cause only if there is at least one citation and every one is valid. Otherwise the
    cause is None.
    """
    valid = [
        citation
        for citation in diagnosis.citations
        if citation.quote.strip() and citation.quote in evidence.get(citation.id, "")
    ]
    is_supported = bool(valid) and len(valid) == len(diagnosis.citations)
    return Diagnosis(diagnosis.cause if is_supported else None, valid, diagnosis.guide)


def file_ticket(
    desk: TicketDesk, alert: Alert, urgent: bool, incident: Incident | None
) -> Incident:
    """Ensure that `alert` has one ticket and, if `urgent`, one page. Return the current Incident.

    If `incident` is given, the alert joins it. If not, its ticket is filed under `alert.episode`.

    desk.find(key)              the Incident filed under `key`, or None
    desk.create(key, alert)     opens a new ticket on every call, and returns its Incident
    desk.page(incident, alert)  pages someone on every call, and returns the Incident as `paged`

    The process may die after any of these calls, and the same alert is then filed again.
    """
    incident = incident or desk.find(alert.episode) or desk.create(alert.episode, alert)
    if urgent and not incident.paged:
        incident = desk.page(incident, alert)
    return incident
