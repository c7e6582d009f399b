"""The form of an expert's reply, and its reader."""

import re

from agentlab.apps.code_review.types import Finding, Source

FINDING_FORMAT = """Write each finding like this:
- [high|medium|low] line N: `code copied from that line` What is wrong, and the fix.
If there are none, write: No findings."""

BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")
SEVERITY = r"(critical|high|medium|low)(?: severity| priority)?"
LINE = r"(?:lines? ?|L)(\d{1,9})(?:\s*[-–]\s*\d+)?"
GAP = r"[^\w`]{0,8}"
OPENING = re.compile(
    rf"(?:\d+[.)])?{GAP}(?:{SEVERITY}{GAP}{LINE}|{LINE}{GAP}{SEVERITY})\b[\s\])*:,–—-]*", re.I
)
QUOTE = re.compile(r"(?<!`)(`{1,5})(?!`)(.+?)\1(?!`)")
NOTHING = re.compile(r"(?i)\W*(?:none|no (?:[\w-]+ ){0,3}(?:findings|issues|problems)[\w ]*+)\W*")


def parse_reply(reply: str, area: str, source: Source) -> list[Finding]:
    """Read the findings that an expert claims. Raise ValueError if the reply is unclear."""
    findings, says_none = [], False
    for line in reply.split("\n"):
        if opening := OPENING.match(line.strip()):
            severity = (opening[1] or opening[4]).lower().replace("critical", "high")
            quote, message = _quote_and_message(line.strip()[opening.end() :])
            number = int(opening[2] or opening[3])
            findings.append(Finding(area, severity, source.name, number, quote, message))
        elif NOTHING.fullmatch(line):
            says_none = True
        elif BULLET.match(line) and not says_more(line):
            raise ValueError(f"This bullet has no severity and line number: {line[:200]!r}")
    if not findings and not says_none:
        raise ValueError(f"The reply is neither findings nor 'No findings': {reply[:200]!r}")
    return findings


def says_more(reply: str) -> bool:
    """Whether the expert says that it ran out of room."""
    return bool(re.search(r"(?m)^[^\w\n]*MORE[^\w\n]*$", reply))


def _quote_and_message(text: str) -> tuple[str, str]:
    quote = QUOTE.search(text)
    if quote and quote.start() == 0:
        return quote[2].strip(), text[quote.end() :].lstrip(" :–—-") or text
    return quote[2].strip() if quote else "", text
