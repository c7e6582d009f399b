"""Verdicts in plain words, for the exports that take text."""

from agentlab.checking.judge import SAME_MISTAKE
from agentlab.checking.verdict import Outcome, Status, Verdict
from agentlab.support.words import count

__all__ = ["STATUS_WORDS", "count", "evidence", "explain"]

STATUS_WORDS: dict[Status, str] = {
    "passed": "Passed",
    "failed": "Failed",
    "error": "Error",
    "timeout": "Ran out of time",
    "not_attempted": "Not attempted",
}


def explain(verdict: Verdict) -> str:
    """A line for each criterion, with the evidence under those that were not met."""
    lines = []
    for outcome in each_mistake_once(verdict):
        # An outcome comes from the learner's own process, so its status may be anything.
        lines.append(f"{STATUS_WORDS.get(outcome.status, 'Error')}: {outcome.label}")
        if outcome.message:
            lines.append(f"    {outcome.message}")
        lines += [f"    {label}: {text}" for label, text in evidence(outcome)]
    return "\n".join([*lines, *verdict.notes]) or STATUS_WORDS[verdict.status]


def each_mistake_once(verdict: Verdict) -> list[Outcome]:
    """The criteria's outcomes, where one that repeats an earlier mistake only points to it."""
    seen, outcomes = set(), []
    for outcome in verdict.criteria:
        # An exception's text may quote the case, but its type and its line stay the same.
        is_raised = outcome.status == "error" and outcome.where
        mistake = (
            outcome.message.partition(":")[0] if is_raised else outcome.message,
            outcome.where,
        )
        is_repeated = mistake in seen or outcome.message == SAME_MISTAKE
        if outcome.message and not outcome.hidden and is_repeated:
            outcome = Outcome(outcome.id, f"{outcome.label} (same cause as above)", outcome.status)
        seen.add(mistake)
        outcomes.append(outcome)
    return outcomes


def evidence(outcome: Outcome) -> list[tuple[str, str]]:
    if outcome.status in ("passed", "not_attempted"):
        return []
    parts = {
        "Case": outcome.case,
        "Expected": outcome.expected,
        "Actual": outcome.actual,
        "Where": outcome.where,
        "Printed": outcome.printed,
    }
    return [(label, text) for label, text in parts.items() if text]
