"""Answers to lab 32, written from the learner notebook alone."""

import asyncio
import re

from agentlab.apps.triage.prompts import CLASSIFIER_PROMPT, describe, read_json
from agentlab.apps.triage.types import Diagnosis, Ruling
from agentlab.core import ModelError
from agentlab.workshop.authoring.samples import right, wrong


def by_pattern(env="dev|test|staging", maintenance="true"):
    def prefilter(alert):
        rules = [
            ("heartbeat", alert.name, "watchdog|deadmansswitch"),
            ("not production", alert.labels.get("env"), env),
            ("maintenance", alert.labels.get("maintenance"), maintenance),
        ]
        fits = (why for why, value, noise in rules if value and re.fullmatch(noise, value, re.I))
        return None if alert.is_critical else next(fits, None)

    return prefilter


right("prefilter")(by_pattern())
wrong("prefilter", fails="passes_the_rest")(by_pattern(env="(dev|test|staging).*"))
wrong("prefilter", fails="passes_the_rest")(by_pattern(maintenance="(?!false).*"))


@wrong("find_incident", fails="picks_nearest")
def compares_incidents_on_a_tie(alert, incidents, window):
    if not alert.service or alert.starts is None:
        return None
    timed = [one for one in incidents if one.started is not None and not one.resolved]
    gaps = [(abs(one.started - alert.starts), one) for one in timed if one.service == alert.service]
    return min(gaps)[1] if gaps and min(gaps)[0] <= window else None


@right("classify")
async def by_matching(model, alert):
    try:
        reply = read_json(await model.aask(describe(alert), system=CLASSIFIER_PROMPT))
    except Exception as error:
        return Ruling("page", repr(error))
    match reply:
        case {"action": "archive" | "analyse" as action, "confidence": int(sure) | float(sure)}:
            action = "analyse" if sure < 0.8 or alert.is_critical else action
            return Ruling(action if 0 <= sure <= 1 else "page", reply.get("reason", ""))
    return Ruling("page", reply.get("reason") or "unusable")


def cold_classifier(blocks=False, actions=tuple, is_outside=lambda sure: not 0 <= sure <= 1):
    async def classify(model, alert):
        try:
            text = (model.ask if blocks else model.aask)(describe(alert), system=CLASSIFIER_PROMPT)
            reply = read_json(text if blocks else await text)
        except (ModelError, ValueError):
            return Ruling("page", "failed")
        action, sure = reply.get("action"), reply.get("confidence")
        is_known = action in actions(["page", "analyse", "archive"])
        if not is_known or not isinstance(sure, int | float) or is_outside(sure):
            return Ruling("page", "unusable")
        is_risky = action == "archive" and (sure < 0.8 or alert.is_critical)
        return Ruling("analyse" if is_risky else action, reply.get("reason", ""))

    return classify


wrong("classify", fails="does_not_block")(cold_classifier(blocks=True))
wrong("classify", fails="pages_on_nonsense")(cold_classifier(actions=set))
wrong("classify", fails="pages_on_nonsense")(cold_classifier(is_outside=lambda c: c < 0 or c > 1))


def waiter(cancels=True, copies=True):
    async def fetch_evidence(feeds, alert, cache, timeout):
        async def fill(feed):
            cache[feed.key(alert)] = await feed.fetch(alert)

        tasks = [asyncio.create_task(fill(one)) for one in feeds if one.key(alert) not in cache]
        done, late = await asyncio.wait(tasks, timeout=timeout) if tasks else ([], [])
        for task in done:
            task.exception()
        for task in late if cancels else []:
            task.cancel()
        first, *rest = [cache.get(feed.key(alert), {}) for feed in feeds]
        lines = dict(first) if copies else first
        for more in rest:
            lines.update(more)
        return lines, [feed.name for feed in feeds if feed.key(alert) not in cache]

    return fetch_evidence


right("fetch_evidence")(waiter())
wrong("fetch_evidence", fails="outlives_bad_feeds")(waiter(cancels=False))
wrong("fetch_evidence", fails="caches")(waiter(copies=False))


@wrong("check_cause", fails="catches_false_quote")
def in_any_case(diagnosis, evidence):
    cited = [one for one in diagnosis.citations if one.quote.strip()]
    sound = [one for one in cited if one.quote.lower() in evidence.get(one.id, "").lower()]
    stands = sound and sound == diagnosis.citations
    return Diagnosis(diagnosis.cause if stands else None, sound, diagnosis.guide)


@wrong("file_ticket", fails="files_new_alert")
def critical_is_urgent(desk, alert, urgent, incident):
    incident = incident or desk.find(alert.episode) or desk.create(alert.episode, alert)
    is_due = (urgent or alert.is_critical) and not incident.paged
    return desk.page(incident, alert) if is_due else incident


@wrong("file_ticket", fails="joins_incident")
def own_ticket_first(desk, alert, urgent, incident):
    incident = desk.find(alert.episode) or incident or desk.create(alert.episode, alert)
    return desk.page(incident, alert) if urgent and not incident.paged else incident
