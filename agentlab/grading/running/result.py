"""What grading one notebook found."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentlab.checking.verdict import Verdict
from agentlab.core import AgentlabError

FORMAT = 1


@dataclass(frozen=True)
class Result:
    """One point an exercise. A notebook that could not be graded has no score, never a zero."""

    lab: str | None
    status: Literal["graded", "not_graded"] = "graded"
    reason: str | None = None  # why it was not graded, and the fix
    verdicts: tuple[Verdict, ...] = ()
    answers: Mapping[str, str] = field(default_factory=dict)  # exercise id -> its source text
    notes: tuple[str, ...] = ()  # things worth an instructor's look

    @classmethod
    def not_graded(cls, reason: str, lab: str | None = None) -> "Result":
        return cls(lab, "not_graded", reason)

    @property
    def score(self) -> int | None:
        return sum(verdict.passed for verdict in self.verdicts) if self.status == "graded" else None

    @property
    def max_score(self) -> int | None:
        return len(self.verdicts) if self.status == "graded" else None

    def for_learner(self) -> "Result":
        """The same marks, without the messages and cases of hidden criteria."""
        return replace(self, verdicts=tuple(verdict.for_learner() for verdict in self.verdicts))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "lab": self.lab,
            "status": self.status,
            "reason": self.reason,
            "score": self.score,
            "max_score": self.max_score,
            "exercises": [verdict.to_json() for verdict in self.verdicts],
            "answers": dict(self.answers),
            "notes": list(self.notes),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Result":
        if data.get("format") != FORMAT:
            raise AgentlabError(
                f"This result has format {data.get('format')!r}, and this version of agentlab "
                f"reads format {FORMAT}. Grade the notebook again."
            )
        return cls(
            data["lab"],
            data["status"],
            data["reason"],
            tuple(Verdict.from_json(verdict) for verdict in data["exercises"]),
            data.get("answers", {}),
            tuple(data.get("notes", ())),
        )
