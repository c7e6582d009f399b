"""A simulated day at an online shop: 200 alerts, 140 of them false, and the evidence about them.

Some alerts are written to mislead, in both directions. How many is a choice made here, so accuracy
on this day demonstrates the method and measures nothing about real alerts.
"""

import json
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from agentlab.apps.triage.types import Alert
from agentlab.support.writing import write_whole

MIDNIGHT = datetime(2026, 3, 9, tzinfo=UTC).timestamp()
SERVICES = ("checkout", "search", "payments", "catalog", "login", "shipping")
# What went wrong, as the log has it, and what put it right last time.
CAUSES = (
    ("connection pool exhausted, 0 of 50 free", "Raise the pool size and restart the workers."),
    ("certificate expired for the upstream proxy", "Renew the certificate and reload the proxy."),
    ("no space left on the data volume", "Delete old snapshots."),
    ("worker killed, out of memory in the image cache", "Cap the image cache."),
)
# Each kind of alert: its name, severity and summary.
OUTAGE = (
    ("HighLatency", "warning", "p99 latency is {n}00 ms and rising"),
    ("HighErrorRate", "critical", "{n}% of requests are failing"),
    ("QueueBacklog", "warning", "{n}00 jobs are waiting"),
    ("HealthCheck", "warning", "the health check is failing"),
)
MISLABELLED_OUTAGE = ("SyntheticOrder", "info", "customers cannot finish an order")
SLOW_BURN = (
    ("DiskFilling", "warning", "the disk will be full in {n} hours"),
    ("BackupMissing", "warning", "last night's backup failed"),
)
LOOKS_HARMLESS = ("MemorySpike", "warning", "memory reached 9{d}% and recovered")
HARMLESS = (
    LOOKS_HARMLESS,
    ("CpuSpike", "warning", "brief CPU spike to 9{d}%"),
    ("HighLatency", "warning", "p99 latency was {n}00 ms and is back to normal"),
    ("BatchLoad", "warning", "load is high during the scheduled export"),
    ("PodRestarted", "info", "one pod was moved to another node"),
)
LOOKS_HARMFUL = (
    ("HealthCheck", "warning", "the health check is failing"),
    ("HighErrorRate", "critical", "error rate reached {n}% and recovered"),
)
HEARTBEAT = ("Watchdog", "none", "always firing, to show that alerting works")


@dataclass
class SimulatedDay:
    alerts: list[Alert] = field(default_factory=list)
    truth: dict[str, str] = field(default_factory=dict)  # kept apart from the alerts
    evidence: dict[str, str] = field(default_factory=dict)  # the text of each feed

    def save(self, folder: Path) -> list[tuple[Path, bool]]:
        """Write the day as files, keeping any that exist. Returns each, and whether it is new."""
        records = (
            {"id": a.id, "startsAt": _stamp(a.starts or 0), "labels": a.labels}
            | {"annotations": a.annotations}
            for a in self.alerts
        )
        files = {
            "alerts.jsonl": "\n".join(map(json.dumps, records)),
            "truth.csv": "\n".join(map(",".join, [("id", "expected"), *self.truth.items()])),
        } | {f"{name}.txt": text for name, text in self.evidence.items()}
        written = [(folder / name, not (folder / name).exists()) for name in files]
        for path in (path for path, is_new in written if is_new):
            write_whole(path, files[path.name] + "\n")
        return written


def generate_day(seed: int = 0, number: int = 0) -> SimulatedDay:
    """`number` moves the day along the calendar, so that days can follow each other."""
    rng, midnight = random.Random(f"{seed} {number}"), MIDNIGHT + number * 86_400
    drafts: list[tuple[float, dict[str, str], str, str]] = []
    errors = []

    def fire(kind: tuple[str, str, str], service: str, at: float, due: str, **more: str) -> None:
        labels = {"alertname": kind[0], "severity": kind[1], "service": service, "env": "prod"}
        summary = kind[2].format(n=rng.randint(11, 48), d=rng.randint(0, 9))
        drafts.append((at, labels | more, summary, due))

    def somewhere() -> tuple[str, float]:
        return rng.choice(SERVICES), midnight + rng.randrange(900, 85_000)

    for _ in range(12):
        service, at = somewhere()
        errors.append(f"{_stamp(at - 40)} {service} ERROR {rng.choice(CAUSES)[0]}")
        for step, kind in enumerate(OUTAGE):
            errors.append(f"{_stamp(at + 70 * step - 9)} {service} ERROR request timed out")
            fire(kind, service, at + 70 * step, "paged" if kind[1] == "critical" else "ticketed")
    for kind in (MISLABELLED_OUTAGE,) * 2 + SLOW_BURN * 3 + (LOOKS_HARMLESS,) * 4:
        service, at = somewhere()
        cause = {MISLABELLED_OUTAGE: CAUSES[1], LOOKS_HARMLESS: CAUSES[3]}.get(kind, CAUSES[2])
        errors.append(f"{_stamp(at - 40)} {service} ERROR {cause[0]}")
        fire(kind, service, at, "paged" if kind == MISLABELLED_OUTAGE else "ticketed")
    for hour in range(24):
        fire(HEARTBEAT, "monitoring", midnight + hour * 3600, "archived")
    for more in [{"env": "staging"}] * 30 + [{"maintenance": "true"}] * 16:
        kind = rng.choice([OUTAGE[0], *OUTAGE[2:]])
        service, at = somewhere()
        fire(kind, service, at, "archived", **more)
    for kind in HARMLESS * 12 + LOOKS_HARMFUL * 5:
        fire(kind, *somewhere(), "archived")

    day = SimulatedDay(evidence=_evidence(rng, midnight, errors))
    drafts.sort(key=lambda draft: draft[0])
    for n, (at, labels, summary, due) in enumerate(drafts, 200 * number + 1):
        labels["pod"] = f"{labels['service']}-{rng.getrandbits(20):05x}"
        day.alerts.append(Alert(labels, {"summary": summary}, at, sender_id=f"A{n:03}"))
        day.truth[f"A{n:03}"] = due
    return day


def _evidence(rng: random.Random, midnight: float, errors: list[str]) -> dict[str, str]:
    ticks = [(_stamp(midnight + 300 * n), service) for n in range(288) for service in SERVICES]
    logs = [f"{at} {service} INFO served {rng.randint(200, 900)} requests" for at, service in ticks]
    metrics = [f"{at} {service} cpu={rng.randint(20, 60)}%" for at, service in ticks]
    history = [
        f"{_stamp(midnight - rng.randint(3, 90) * 86_400)[:10]} {service} {cause}. Fix: {fix}"
        for service in SERVICES
        for cause, fix in rng.sample(CAUSES, 3)
    ]
    feeds = {"logs": logs + errors, "metrics": metrics, "history": history}
    return {name: "\n".join(sorted(lines)) for name, lines in feeds.items()}


def _stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"
