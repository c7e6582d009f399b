"""What lab 14 shows: findings, calls in time, and the project's checklist read from the calls."""

from collections import Counter
from collections.abc import Iterable, Sequence

from agentlab.apps.code_review.types import Finding, Source
from agentlab.course.lab14.roles import EXPERT, LEAD
from agentlab.course.lab14.roles.briefing import HEADING, read
from agentlab.display import View, table
from agentlab.mock import Call, Mock


def findings_table(findings: Iterable[Finding]) -> View:
    return table(
        {"severity": f.severity, "where": f.place, "quote": f.quote, "why": f.message}
        for f in findings
    )


def timeline(mock: Mock) -> View:
    rows = (
        {"who": _who(call), "start": call.started, "end": call.started + call.reply.seconds}
        for call in sorted(mock.calls, key=lambda call: (call.started, _who(call)))
        if call.reply
    )
    return table(rows, "Simulated seconds.")


def audit(mock: Mock, sources: Sequence[Source]) -> View:
    """Judge a whole review by the requests that reached the mock, and by nothing else."""
    lead, experts = ([c for c in mock.calls if c.model == name] for name in (LEAD, EXPERT))
    code = {line.strip() for source in sources for line in source.lines if len(line.strip()) > 15}
    seen = sum(any(line in call.request.text for call in lead) for line in code)
    exchanged = sum(call.reply.usage.tokens for call in experts if call.reply)
    last = lead[-1].request
    fields = list((last.response_schema or {}).get("properties", ()))
    most = max(Counter(_who(call) for call in experts if call.reply).values(), default=0)
    items = {
        "Experts run concurrently": (
            mock.peak_in_flight > 1,
            f"{'at least 3' if mock.peak_in_flight >= 3 else mock.peak_in_flight} requests at once",
        ),
        "The lead delegates, and analyses nothing": (
            bool(experts) and not seen,
            f"{seen} lines of code in its {len(lead)} requests",
        ),
        "Context is compressed before synthesis": (
            last.tokens < exchanged / 2,
            f"it read {last.tokens:,} tokens; the experts used {exchanged:,}",
        ),
        "Completion is typed data": ("status" in fields, ", ".join(fields) or "no schema was sent"),
        "Loops are bounded": (0 < most <= 3, f"at most {most} replies for one assignment"),
    }
    rows = (
        {"item": item, "met": "yes" if is_met else "NO", "evidence": evidence}
        for item, (is_met, evidence) in items.items()
    )
    return table(rows, "From the requests that reached the mock. Tokens are simulated.")


def _who(call: Call) -> str:
    if call.model == LEAD:
        return "lead"
    heading = HEADING.search(call.request.text)
    file = heading[0].partition(": ")[2].strip() if heading else "no file"
    return f"{' and '.join(read(call.request).areas)}, {file}"
