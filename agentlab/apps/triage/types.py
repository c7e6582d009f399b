"""What the steps of the agent hand to each other."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from agentlab.support.words import normalized

SEVERITY_LABELS = ("severity", "level", "priority")
CRITICAL = frozenset(
    {"critical", "crit", "fatal", "emergency", "emerg", "alert", "disaster", "page", "urgent"}
    | {"p0", "p1", "sev0", "sev1"}
)
# `job` comes last: one job, such as an exporter, often covers many unrelated machines.
SERVICE_LABELS = (
    *("service", "app", "application", "instance", "host", "hostname", "node"),
    *("device", "name", "pod", "job"),
)
SCOPE_LABELS = ("env", "environment", "region", "cluster", "namespace")
SUMMARY_FIELDS = ("summary", "message", "msg", "title", "description", "text", "content")

Evidence = dict[str, str]  # a line's id, such as "logs:12", to its text


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def fold(text: str) -> str:
    """Text without its letter case and Unicode form, for comparing."""
    return (
        text.lower() if text.isascii() else normalized("NFKC", normalized("NFKC", text).casefold())
    )


def means_critical(severity: str) -> bool:
    return re.sub(r"[\W_]", "", fold(severity)) in CRITICAL


@dataclass(frozen=True)
class Alert:
    """One notification. `labels` say what it is about, and `annotations` describe it."""

    labels: dict[str, str]
    annotations: dict[str, str] = field(default_factory=dict)
    starts: float | None = None  # Unix time
    resolved: bool = False
    sender_id: str = ""
    copy: int = field(default=0, repr=False)  # tells apart equal alerts that have no time

    @property
    def id(self) -> str:
        return self.sender_id or self.series

    @property
    def name(self) -> str:
        return self.labels.get("alertname") or self.summary[:80] or "Unnamed alert"

    @property
    def summary(self) -> str:
        return _first(self.annotations, SUMMARY_FIELDS)

    @property
    def severity(self) -> str:
        return _first(self.labels, SEVERITY_LABELS).lower()

    @property
    def is_critical(self) -> bool:
        return any(means_critical(self.labels.get(label, "")) for label in SEVERITY_LABELS)

    @property
    def service(self) -> str:
        return _first(self.labels, SERVICE_LABELS)

    @property
    def scope(self) -> str:
        """Keeps a service apart from its namesake in another cluster."""
        return "/".join(self.labels.get(label, "") for label in SCOPE_LABELS)

    @property
    def series(self) -> str:
        """The same whenever this thing is wrong. Not the fingerprint, which a sender may omit."""
        return digest(self.labels, self.name)

    @property
    def episode(self) -> str:
        """The same from firing to resolved, and different the next time that it fires."""
        return digest(self.series, self.key if self.starts is None else float(self.starts))

    @property
    def key(self) -> str:
        """The same only if this very notification is read again."""
        return digest(vars(self))


def _first(values: dict[str, str], names: tuple[str, ...]) -> str:
    return next((values[name] for name in names if values.get(name)), "")


class Ruling(NamedTuple):
    action: str  # page, analyse or archive
    reason: str


@dataclass(frozen=True)
class Incident:
    """One problem and its ticket, however many alerts it sets off."""

    ticket: str
    service: str
    started: float | None
    paged: bool = False
    resolved: bool = False


class Citation(NamedTuple):
    id: str
    quote: str


@dataclass(frozen=True)
class Diagnosis:
    cause: str | None
    citations: list[Citation]
    guide: list[str]  # what the person on call should do


@dataclass(frozen=True)
class Feed:
    """Somewhere to look for evidence. An answer stays good for a slot of `fresh_for` seconds."""

    name: str
    fetch: Callable[[Alert], Awaitable[Evidence]] = field(repr=False)
    fresh_for: float = 60

    def key(self, alert: Alert) -> Hashable:
        slot = None if alert.starts is None else alert.starts // self.fresh_for
        return self.name, alert.service, slot


class TicketDesk(Protocol):
    def find(self, key: str) -> Incident | None: ...

    def create(self, key: str, alert: Alert) -> Incident: ...

    def page(self, incident: Incident, alert: Alert) -> Incident: ...


class Handled(NamedTuple):
    """What became of one alert."""

    id: str
    decision: str  # paged, ticketed or archived
    ticket: str | None
    reason: str
    seconds: float = 0.0
    seen_before: bool = False


class Bulletin(NamedTuple):
    """A partial result, told as soon as it is known."""

    kind: str  # page, ticket, evidence, cause or guide
    ticket: str
    text: str


class Unreadable(NamedTuple):
    file: str
    line: int
    reason: str
