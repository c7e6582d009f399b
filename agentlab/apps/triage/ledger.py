"""The agent's memory from run to run. An alert, its ticket and its page commit together."""

import json
import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from agentlab.apps.triage.types import Alert, Diagnosis, Handled, Incident, digest, fold

# A sender that never reports an end must still be able to page again, a day later.
SAME_PROBLEM_FOR = 24 * 3600.0
# `episodes.series` holds _series(alert), and `tickets.scope` holds _place(alert). Rows from before
# those ignored letter case hold `alert.series` and `alert.scope`, so queries ask for both.
SCHEMA = """
CREATE TABLE IF NOT EXISTS alerts (key TEXT PRIMARY KEY, decision, ticket, reason, body);
CREATE INDEX IF NOT EXISTS alerts_of_ticket ON alerts (ticket);
CREATE TABLE IF NOT EXISTS episodes (id TEXT PRIMARY KEY, series, decision, ticket, starts, ended);
CREATE INDEX IF NOT EXISTS episodes_of_series ON episodes (series, ended, starts);
CREATE INDEX IF NOT EXISTS episodes_of_ticket ON episodes (ticket, ended, series);
CREATE TABLE IF NOT EXISTS tickets (
    id TEXT PRIMARY KEY, key UNIQUE, scope, service, started, title, paged, resolved, diagnosis);
CREATE INDEX IF NOT EXISTS tickets_of_service ON tickets (scope, service, resolved, started);
CREATE INDEX IF NOT EXISTS tickets_of_place ON tickets (scope, resolved, started);
CREATE TABLE IF NOT EXISTS pages (ticket, body);
"""
INCIDENTS = "SELECT id, service, started, paged, resolved FROM tickets"
EPISODES = "SELECT decision, ticket, starts FROM episodes WHERE ticket IS NOT NULL"


class TicketedEpisode(NamedTuple):
    decision: str
    ticket: str
    starts: float | None


class TriageLedger:
    """Also the agent's TicketDesk. With no database, it keeps everything in memory."""

    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        if database is None:
            database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            database.executescript(SCHEMA)
        self._database, self._sql = database, database.execute

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._sql("BEGIN IMMEDIATE")
        with self._database:
            yield

    def is_empty(self) -> bool:
        return self._sql("SELECT 1 FROM alerts LIMIT 1").fetchone() is None

    def recall(self, alert: Alert) -> Handled | None:
        """What was decided when this very notification was read before."""
        query = "SELECT decision, ticket, reason FROM alerts WHERE key = ?"
        row = self._sql(query, [alert.key]).fetchone()
        return Handled(alert.id, row[0], row[1], row[2], seen_before=True) if row else None

    def earlier(self, alert: Alert) -> TicketedEpisode | None:
        """The episode that `alert` repeats or resolves: its own, or an open one of its series."""
        if alert.starts is None:
            span = (-math.inf, math.inf)
        elif alert.resolved:  # a late resolve must not end a newer episode
            span = (-math.inf, alert.starts)
        else:
            span = (alert.starts - SAME_PROBLEM_FOR, alert.starts + SAME_PROBLEM_FOR)
        series = (_series(alert), alert.series)
        still_open = f"{EPISODES} AND series IN (?, ?) AND ended = 0 AND starts"
        row = (
            self._sql(f"{EPISODES} AND id = ?", [alert.episode]).fetchone()
            or self._sql(
                f"{still_open} BETWEEN ? AND ? ORDER BY starts DESC LIMIT 1", [*series, *span]
            ).fetchone()
            or self._sql(f"{still_open} IS NULL LIMIT 1", series).fetchone()
        )
        return TicketedEpisode(*row) if row else None

    def near(self, alert: Alert, window: float) -> list[Incident]:
        """The open incidents that `alert` might be part of."""
        if alert.starts is None or not alert.service:
            return []
        query = f"{INCIDENTS} WHERE resolved = 0 AND started BETWEEN ?1 AND ?2 AND scope ="
        span = (alert.starts - window, alert.starts + window)
        rows = self._sql(
            f"{query} ?3 UNION ALL {query} ?4 AND service = ?5",
            [*span, _place(alert), alert.scope, alert.service],
        )
        return [replace(_incident(*row), service=alert.service) for row in rows]

    def record(
        self, alert: Alert, handled: Handled, earlier: TicketedEpisode | None = None
    ) -> Handled:
        decision, ticket, series = handled.decision, handled.ticket, _series(alert)
        self._sql(
            "INSERT INTO alerts VALUES (?, ?, ?, ?, ?)",
            [alert.key, decision, ticket, handled.reason, _body(alert)],
        )
        if ticket or alert.resolved:
            # A resolve that overtook its firing is remembered, and `ended` stays set.
            starts = earlier.starts if earlier else alert.starts
            self._sql(
                "INSERT INTO episodes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET decision = excluded.decision, ticket = excluded.ticket",
                [alert.episode, series, decision, ticket, starts, alert.resolved],
            )
        if ticket and alert.resolved:
            self._sql(
                "UPDATE episodes SET ended = 1 WHERE ticket = ? AND ended = 0 AND series IN (?, ?)",
                [ticket, series, alert.series],
            )
        if ticket:
            self._sql(
                "UPDATE tickets SET resolved = NOT EXISTS"
                " (SELECT 1 FROM episodes WHERE ticket = tickets.id AND ended = 0) WHERE id = ?",
                [ticket],
            )
        return handled

    def find(self, key: str) -> Incident | None:
        row = self._sql(f"{INCIDENTS} WHERE key = ?", [key]).fetchone()
        return _incident(*row) if row else None

    def create(self, key: str, alert: Alert) -> Incident:
        (last,) = self._sql("SELECT coalesce(max(rowid), 0) FROM tickets").fetchone()
        ticket = f"T-{last + 1:04}"
        self._sql(
            "INSERT INTO tickets VALUES (?, ?, ?, ?, ?, ?, 0, 0, NULL)",
            [ticket, key, _place(alert), alert.service, alert.starts, alert.name],
        )
        return Incident(ticket, alert.service, alert.starts)

    def page(self, incident: Incident, alert: Alert) -> Incident:
        self._sql("UPDATE tickets SET paged = 1 WHERE id = ?", [incident.ticket])
        self._sql("INSERT INTO pages VALUES (?, ?)", [incident.ticket, _body(alert)])
        return replace(incident, paged=True)

    def is_diagnosed(self, ticket: str) -> bool:
        query = "SELECT diagnosis IS NOT NULL FROM tickets WHERE id = ?"
        return bool(self._sql(query, [ticket]).fetchone()[0])

    def diagnose(self, ticket: str, diagnosis: Diagnosis, notes: list[str]) -> None:
        citations = [citation._asdict() for citation in diagnosis.citations]
        fields = vars(diagnosis) | {"citations": citations, "notes": notes}
        self._sql("UPDATE tickets SET diagnosis = ? WHERE id = ?", [json.dumps(fields), ticket])

    def tickets(self) -> Iterator[dict[str, Any]]:
        columns = "id, title, service, started, paged, resolved, diagnosis"
        rows = self._sql(f"SELECT {columns} FROM tickets ORDER BY rowid")
        for ticket, title, service, started, paged, resolved, diagnosis in rows:
            bodies = self._sql("SELECT body FROM alerts WHERE ticket = ? ORDER BY rowid", [ticket])
            yield {
                "ticket": ticket,
                "title": title,
                "service": service,
                "started": iso_time(started),
                "status": "resolved" if resolved else "open",
                "paged": bool(paged),
                **json.loads(diagnosis or "{}"),
                "alerts": [json.loads(body) for (body,) in bodies],
            }

    def pages(self, skip: int = 0) -> Iterator[dict[str, Any]]:
        for ticket, body in self._sql("SELECT ticket, body FROM pages WHERE rowid > ?", [skip]):
            yield {"ticket": ticket, **json.loads(body)}

    def archive(self) -> Iterator[dict[str, Any]]:
        query = "SELECT reason, body FROM alerts WHERE ticket IS NULL ORDER BY rowid"
        for reason, body in self._sql(query):
            yield {**json.loads(body), "reason": reason}


def iso_time(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat()


def _series(alert: Alert) -> str:
    return digest({fold(name): fold(text) for name, text in alert.labels.items()}, fold(alert.name))


def _place(alert: Alert) -> str:
    return digest(fold(alert.scope), fold(alert.service))


def _incident(ticket: str, service: str, started: float | None, paged: int, over: int) -> Incident:
    return Incident(ticket, service, started, bool(paged), bool(over))


def _body(alert: Alert) -> str:
    """Alertmanager's own shape, so that the archive can be read back as alerts."""
    return json.dumps(
        {
            "id": alert.id,
            "status": "resolved" if alert.resolved else "firing",
            "startsAt": iso_time(alert.starts),
            "labels": alert.labels,
            "annotations": alert.annotations,
        }
    )
