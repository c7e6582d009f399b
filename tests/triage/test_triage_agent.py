import asyncio
import json
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.apps.triage import ledger
from agentlab.apps.triage.agent import TriageAgent, TriageSteps
from agentlab.apps.triage.breaker import RestedModel
from agentlab.apps.triage.feeds import text_feed
from agentlab.apps.triage.ledger import TriageLedger
from agentlab.apps.triage.types import Alert
from agentlab.course.lab32.parts.day import generate_day
from agentlab.course.lab32.parts.simulation import one_at_a_time
from agentlab.course.lab32.roles import ANALYST, CLASSIFIER, ROLES, invents_evidence
from agentlab.mock import Mock, faults

NOON, HOUR = 1773057600, 3600


def alert(after=0, resolved=False, summary="it is down", **labels):
    labels = {"alertname": "Health", "severity": "critical", "service": "db"} | labels
    return Alert(labels, {"summary": summary}, None if after is None else NOON + after, resolved)


def run(alerts, logs="", classifier=(), analyst=()):
    mock = Mock(ROLES)
    models = mock.model(CLASSIFIER, *classifier), mock.model(ANALYST, *analyst)
    with closing(TriageLedger()) as kept:
        feeds = [text_feed("logs", logs, alerts)]
        agent = TriageAgent(*(RestedModel(m, mock.clock) for m in models), feeds, kept, mock.clock)
        handled = asyncio.run(agent.run(alerts))
        return handled, list(kept.tickets()), list(kept.pages()), mock


@pytest.mark.parametrize(
    ("alerts", "numbers", "statuses"),
    [
        ([alert(), alert(), alert(summary="still down")], [1, 1, 1], ["open"]),
        ([alert(), alert(4 * HOUR)], [1, 1], ["open"]),
        ([alert(), alert(20 * HOUR), alert(40 * HOUR)], [1, 1, 2], ["open", "open"]),
        ([alert(), alert(0, True), alert(summary="late repeat")], [1, 1, 1], ["resolved"]),
        ([alert(), alert(0, True), alert(60)], [1, 1, 2], ["resolved", "open"]),
        ([alert(0, True)], [None], []),
        ([alert(0, True), alert()], [None, 1], ["resolved"]),
        ([alert(HOUR), alert(0, True)], [1, None], ["open"]),
        ([alert(), alert(None, True)], [1, 1], ["resolved"]),
        ([alert(None), alert(None, True), replace(alert(None), copy=2)], [1, 1, 2], None),
        ([alert(None), replace(alert(None), copy=2)], [1, 1], ["open"]),
        ([alert(), alert(60, alertname="Slow"), alert(0, True)], [1, 1, 1], ["open"]),
        ([alert(service="Café"), alert(60, service="CAFE\u0301", pod="b")], [1, 1], ["open"]),
        ([alert(env="Prod"), alert(60, env="prod", pod="b")], [1, 1], ["open"]),
        ([alert(), alert(HOUR, service="DB"), alert(0, True, service="Db")], [1] * 3, ["resolved"]),
        ([alert(cluster="eu"), alert(cluster="us")], [1, 2], ["open", "open"]),
        ([alert(severity="info", summary="fine"), alert(severity="info")], [None, 1], ["open"]),
    ],
)
def test_the_life_of_an_alert(alerts, numbers, statuses):
    handled, tickets, _, _ = run(alerts)
    assert [one.ticket for one in handled] == [n and f"T-{n:04}" for n in numbers]
    assert statuses is None or [ticket["status"] for ticket in tickets] == statuses


def test_a_ledger_from_before_case_was_ignored_goes_on(monkeypatch):
    mock, alerts = Mock(ROLES), [alert(service="DB", pod=pod) for pod in "ab"]
    with closing(TriageLedger()) as kept:
        agent = TriageAgent(mock.model(CLASSIFIER), mock.model(ANALYST), [], kept, mock.clock)
        with monkeypatch.context() as patch:
            patch.setattr(ledger, "_series", lambda alert: alert.series)
            patch.setattr(ledger, "_place", lambda alert: alert.scope)
            asyncio.run(agent.run(alerts[:1]))
        ends = [replace(one, starts=NOON + 1, resolved=True) for one in alerts]
        assert {one.ticket for one in asyncio.run(agent.run([alerts[1], *ends]))} == {"T-0001"}
        assert [ticket["status"] for ticket in kept.tickets()] == ["resolved"]


def test_a_ticket_that_turns_urgent_pages_once():
    handled, tickets, pages, _ = run([alert(severity="warning"), alert(60), alert(90, pod="b")])
    assert [one.decision for one in handled] == ["ticketed", "paged", "paged"]
    assert len(tickets) == len(pages) == 1


@settings(max_examples=60)
@given(
    st.lists(
        st.builds(
            alert,
            st.sampled_from([None, 0, 60, 2 * HOUR, 50 * HOUR]),
            st.booleans(),
            st.sampled_from(["it is down", "it recovered"]),
            severity=st.sampled_from(["critical", "info"]),
            service=st.sampled_from(["db", ""]),
        ),
        max_size=10,
    )
)
def test_a_replay_changes_nothing_and_no_critical_alert_is_archived(alerts):
    once, tickets, pages, _ = run(alerts)
    twice, *after, _ = run(alerts + alerts)
    assert [one[:3] for one in twice] == [one[:3] for one in once] * 2
    assert after == [tickets, pages]
    assert sorted(page["ticket"] for page in pages) == [t["ticket"] for t in tickets if t["paged"]]
    for sent, one in zip(alerts, once, strict=True):
        assert (one.decision == "archived") == (one.ticket is None)
        assert one.ticket or sent.resolved or not sent.is_critical


def test_a_failing_model_pages_and_is_given_a_rest():
    alerts = [alert(severity="info", summary="fine", service=f"s{n}") for n in range(10)]
    down = [faults.server_error()]
    handled, tickets, _, mock = run(alerts, classifier=down, analyst=down)
    assert {one.decision for one in handled} == {"paged"}
    assert len(mock.calls) == 6
    assert "The analyst failed" in tickets[-1]["notes"][0]


LOGS = """2026-03-09T09:00:00Z db ERROR long ago
2026-03-09T11:59:00Z db-2 ERROR another machine
2026-03-09T11:59:30Z db:5432 ERROR disk full
2026-03-09T15:00:00Z db ERROR much later"""


def test_a_cause_cites_a_real_line_of_the_right_service_and_time():
    _, (ticket,), _, mock = run([alert()], LOGS)
    assert ticket["citations"] == [{"id": "logs:3", "quote": "disk full"}]
    assert mock.calls[-1].request.text.count("ERROR") == 1


PAST = [
    {"time": NOON - 60, "service": "web", "message": "ERROR no route \ud800"},
    {"time": NOON - 30, "service": "db", "message": "ERROR disk full"},
    {"time": NOON + HOUR, "service": "db", "message": "ERROR later"},
]
COLOURED = (f"{p['time']} \x1b[1;36m{p['service']}\x1b[0m | {p['message']!a}" for p in PAST)


@pytest.mark.parametrize(
    "text",
    [json.dumps(PAST), json.dumps(PAST, indent=2), "\n".join(COLOURED)],
    ids=["an array on one line", "an indented array", "terminal colours"],
)
def test_evidence_is_found_however_it_is_laid_out(text):
    feed = text_feed("logs", text, [alert(), alert(service="web")])
    ((place, line),) = asyncio.run(feed.fetch(alert())).items()
    assert place == "logs:2" and "ERROR disk full" in line and "\x1b" not in line
    assert b"no route" in asyncio.run(feed.fetch(alert(service="web")))["logs:1"].encode()


def test_an_invented_cause_is_dropped():
    _, (ticket,), _, _ = run([alert()], LOGS, analyst=[invents_evidence()])
    assert (ticket["cause"], ticket["citations"]) == (None, [])
    assert "dropped" in ticket["notes"][0]


def test_the_simulated_day_meets_its_aims():
    day = generate_day()
    assert (len(day.alerts), list(day.truth.values()).count("archived")) == (200, 140)
    first, *_, last = (played.report for played in one_at_a_time(day, TriageSteps()).values())
    assert last["quality"]["accuracy"] >= 0.92
    assert last["quality"]["urgent_archived"] == 0
    assert round(first["mean_seconds"]) == 45 and last["mean_seconds"] < 10
    assert last["dollars"] <= 0.29 * first["dollars"]


def test_a_null_reason_is_not_stored_as_a_word():
    reply = '{"action": "analyse", "confidence": 1, "reason": null}'
    model = Mock({CLASSIFIER: lambda request: reply}).model(CLASSIFIER)
    assert asyncio.run(TriageSteps().classify(model, alert())) == ("analyse", "")


@pytest.mark.parametrize(
    "confidence", ["true", "false", "NaN", "Infinity", "-Infinity", "1e999", '"1"', "[1]", "null"]
)
def test_a_confidence_that_is_not_a_number_from_0_to_1_pages(confidence):
    reply = f'{{"action": "archive", "confidence": {confidence}, "reason": "Noise."}}'
    model = Mock({CLASSIFIER: lambda request: reply}).model(CLASSIFIER)
    ruling = asyncio.run(TriageSteps().classify(model, alert(severity="warning")))
    assert ruling == ("page", "The classifier failed. Its action or confidence is unusable.")
