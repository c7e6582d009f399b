"""A model replies in text. These functions turn that text into types, or refuse it."""

import json
from typing import Any

from agentlab.builds.types import ChecklistItem, Comparison, Finding, Policy, ReviewResult, Verdict
from agentlab.core import ModelError

UNREADABLE = "The executor's reply was not the JSON that was asked for."


def parse_plan(text: str, policy: Policy) -> list[ChecklistItem]:
    """Return one item for each policy area, in order. Raise ModelError if the reply lacks one."""
    try:
        planned = {i["policy_area"]: i["contract_section_id"] for i in _json_in(text)["items"]}
        sections = {area: planned[area] for area in policy}
    except (ValueError, KeyError, TypeError):
        raise ModelError(
            f"The planner's reply is not a plan for every policy area: {text[:200]!r}. "
            "Try again, or use a stronger model."
        ) from None
    return [ChecklistItem(area, None if s is None else str(s)) for area, s in sections.items()]


def parse_comparison(text: str, item: ChecklistItem) -> Comparison:
    """Parse the executor's reply. An unreadable one is marked, so that the critic rejects it."""
    try:
        fields = _json_in(text)
        finding = Finding(fields["finding"].strip().lower())
        quote = None if finding is Finding.MISSING else fields["quote"].strip()
        return Comparison(item, finding, quote, str(fields.get("explanation", "")))
    except (ValueError, KeyError, AttributeError):
        return Comparison(item, Finding.MISSING, None, UNREADABLE)


def parse_review(text: str, comparison: Comparison) -> ReviewResult:
    """Turn the critic's reply into a ReviewResult for `comparison`, or raise ValueError.

    The reply has a line "VERDICT: approve" or "VERDICT: reject", and may have a line
    "REASON: ...". They come in either order and in any letter case, perhaps with spaces around
    them. Ignore all other lines. The reason keeps its own letter case. If there is no REASON
    line, the reason is "".

    Raise ValueError if the reply is unclear, which means that it has:
    - no VERDICT line, or more than one;
    - anything other than "approve" or "reject" after "VERDICT:";
    - a rejection with no reason, since the executor could not act on it.
    """
    verdicts, reason = [], ""
    for line in text.splitlines():
        label, colon, value = line.partition(":")
        if colon and label.strip().upper() == "VERDICT":
            verdicts.append(value.strip().lower())
        elif colon and label.strip().upper() == "REASON":
            reason = value.strip()
    if len(verdicts) != 1:
        raise ValueError(f"expected one VERDICT line, found {len(verdicts)}")
    verdict = Verdict(verdicts[0])  # raises ValueError for any other word
    if verdict is Verdict.REJECT and not reason:
        raise ValueError("a rejection needs a REASON")
    return ReviewResult(verdict, comparison, reason)


def _json_in(text: str) -> Any:
    """Models often wrap JSON in a code fence or a sentence."""
    return json.loads(text[text.index("{") : text.rindex("}") + 1])
