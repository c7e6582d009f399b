"""Alerts for the checks, drawn from a case's seed."""

from agentlab.apps.triage.types import Alert
from agentlab.checking import Case

STEPS = ("agentlab.apps.triage.steps",)


def some_alert(case: Case, starts: float | None = None, **labels: str) -> Alert:
    """An ordinary warning. A label given as "" is left out."""
    usual = {
        "alertname": case.rng.choice(["DiskFilling", "HighLatency", "QueueBacklog", "PodCrash"]),
        "severity": "warning",
        "service": case.rng.choice(["billing", "maps", "mail", "video", "chat"]),
    }
    chosen = {name: text for name, text in (usual | labels).items() if text}
    return Alert(chosen, {"summary": f"the reading is {case.rng.randint(100, 999)}"}, starts)
