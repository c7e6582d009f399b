"""The data that the planner, the executor and the critic pass to each other."""

from dataclasses import dataclass
from enum import StrEnum

Contract = dict[str, str]  # section id → the section's text
Policy = dict[str, str]  # policy area → what we require of it


@dataclass(frozen=True)
class ChecklistItem:
    """One thing to check. The section id is None if the planner found no section for it."""

    policy_area: str
    contract_section_id: str | None


class Finding(StrEnum):
    """How the contract compares with one area of the policy."""

    MEETS = "meets"
    DEVIATES = "deviates"
    MISSING = "missing"


@dataclass(frozen=True)
class Comparison:
    """The executor's work on one item. `quote` is None when the clause is missing."""

    item: ChecklistItem
    finding: Finding
    quote: str | None
    explanation: str = ""


class Verdict(StrEnum):
    """The critic's decision. It is about the executor's work, and not about the contract."""

    APPROVE = "approve"
    REJECT = "reject"


@dataclass(frozen=True)
class ReviewResult:
    """The critic's judgement of one comparison."""

    verdict: Verdict
    comparison: Comparison
    reason: str


@dataclass(frozen=True)
class Report:
    """The result of a review. `escalated` has the last rejection of each unapproved item."""

    approved: list[Comparison]
    escalated: list[ReviewResult]
