"""What a check found. These are plain records, so they cross processes as JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

Status = Literal["passed", "failed", "error", "timeout", "not_attempted"]

BEST_FIRST: tuple[Status, ...] = ("passed", "failed", "error", "timeout", "not_attempted")


@dataclass(frozen=True)
class Outcome:
    """How one criterion went. One that was never reached is `not_attempted`."""

    id: str
    label: str
    status: Status
    message: str = ""
    case: str = ""
    expected: str = ""
    actual: str = ""
    where: str = ""  # the learner's own line, or the last steps of the trace
    printed: str = ""
    hidden: bool = False  # only the instructor may see its message and its case

    def for_learner(self) -> "Outcome":
        if not self.hidden:
            return self
        message = "This criterion is hidden, so its case is not shown." if self.message else ""
        return Outcome(self.id, self.label, self.status, message, hidden=True)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "hidden" or value}


@dataclass(frozen=True)
class Verdict:
    """How one exercise went."""

    id: str
    status: Status
    criteria: tuple[Outcome, ...] = ()
    notes: tuple[str, ...] = ()
    still_running: bool = False  # the answer ignored its time limit and keeps a thread busy

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def for_learner(self) -> "Verdict":
        return replace(self, criteria=tuple(outcome.for_learner() for outcome in self.criteria))

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "criteria": [outcome.to_json() for outcome in self.criteria],
            "notes": list(self.notes),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Verdict":
        criteria = tuple(Outcome(**outcome) for outcome in data["criteria"])
        return cls(data["id"], data["status"], criteria, tuple(data.get("notes", ())))
