"""The state that the two graph builds share. It holds what were the loop's local variables."""

import operator
from typing import Annotated, TypedDict

from agentlab.builds.types import ChecklistItem, Comparison, Contract, Policy, Report, ReviewResult


class ReviewState(TypedDict):
    """A run's input is {"contract": contract}, and its result is state["report"]."""

    contract: Contract
    items: list[ChecklistItem]
    cursor: int  # the index of the item under review
    retries: int  # how often that item has been sent back
    feedback: str | None  # why it was last sent back
    comparison: Comparison  # the executor's latest work
    approved: Annotated[list[Comparison], operator.add]
    escalated: Annotated[list[ReviewResult], operator.add]
    report: Report


def most_steps(policy: Policy, max_retries: int) -> int:
    """Return the most steps that a review can need: a plan, two per attempt, and a report."""
    return 1 + 2 * len(policy) * (1 + max_retries) + 1
