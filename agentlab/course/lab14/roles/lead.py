"""The mock's lead reviewer. The type that it is asked for tells it whether to plan or sum up."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

from agentlab.apps.code_review.types import AREAS, SEVERITIES
from agentlab.core import Request
from agentlab.course.lab14.roles.briefing import AREA_WORDS, DECLINES, Briefing, areas_in, read
from agentlab.course.lab14.roles.expert import review
from agentlab.mock import Answer, cannot
from agentlab.mock.limits import caveat, unfollowed

REQUEST = re.compile(r"(?i)\brequest: *(.+)")
AREA = re.compile(rf"(?i)\b(?:{'|'.join(AREA_WORDS.values())})\b")
USUAL_WORDS = (
    "review check look find code file all every everything full only problem issue focus but"
)
LISTED_FILE = re.compile(r"(?m)^- (.+) \(\d+ lines\)$")
FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.py\b")
DIGEST_LINE = re.compile(rf"- \[({'|'.join(SEVERITIES)})\] (.+?:(?:\d+|None)|\S+\.py) (.*)")
LEFT_OUT = re.compile(r"(?m)^\s*(\d+) more not shown")
GAP = re.compile(
    r"(?m)(The \w+ review of .+?) failed|^Not reviewed: (?!The \w+ review)(.+?)(?:\. |$)"
)


def review_lead(request: Request) -> Answer:
    briefing, fields = read(request), (request.response_schema or {}).get("properties", {})
    if "assignments" in fields:
        told = ("delegate",) if briefing.delegates else ()
        return Answer(json.dumps(_plan(briefing, request.text)), directives=told)
    if "final_report_summary" in fields:
        return Answer(json.dumps(_conclude(briefing.prose)))
    if request.response_schema is not None:
        raise cannot("mock-review-lead fills in a Plan or a Conclusion, and no other type.")
    return Answer(f"Here are my thoughts. {_conclude(briefing.prose)['final_report_summary']}")


def _plan(briefing: Briefing, text: str) -> dict[str, object]:
    if not briefing.delegates:
        own = review(replace(briefing, prose="Within 50 words."))
        return {"assignments": [], "note": f"I will do this myself. {own}"}
    listed = REQUEST.sub("", text)
    files = list(dict.fromkeys(LISTED_FILE.findall(listed) or FILE_NAME.findall(listed)))
    request = " ".join(REQUEST.findall(briefing.prose))
    jobs = _jobs(request, files)
    note = f"{len(jobs)} assignments." if files else "I was given no file names."
    left = unfollowed(request.casefold(), AREA, DECLINES, USUAL_WORDS, *files)
    return {
        "assignments": [{"expert": area, "file": file} for file, area in jobs],
        "note": " ".join(f"{note}{caveat(left)}".split()),
    }


def _jobs(request: str, files: list[str]) -> list[tuple[str, str]]:
    """Each sentence adds the areas and files that it names. One that names neither adds none."""
    wanted: set[tuple[str, str]] = set()
    unwanted: set[str] = set()
    for sentence in re.split(r"[.?!;]\s+", request.casefold()):
        named = [file for file in files if _is_named(file, sentence)]
        about = re.sub(r"\S+\.py\b", "", sentence)
        areas = areas_in(about, wanted=True)
        unwanted.update(areas_in(about, wanted=False))
        if named or areas:
            wanted |= {(file, area) for file in named or files for area in areas or AREAS}
    jobs = [(file, area) for file in files for area in AREAS if area not in unwanted]
    return [job for job in jobs if job in wanted or not wanted]


def _is_named(file: str, sentence: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(PurePosixPath(file).name.casefold())}\b", sentence))


def _conclude(prose: str) -> dict[str, object]:
    findings = DIGEST_LINE.findall(prose)
    gaps = [f"{failed} failed" if failed else unread for failed, unread in GAP.findall(prose)]
    if findings:
        counts = Counter(severity for severity, _, _ in findings)
        parts = [f"{counts[severity]} {severity}" for severity in SEVERITIES if counts[severity]]
        parts += [f"{number} more that I was not shown" for number in LEFT_OUT.findall(prose)]
        _, place, message = min(findings, key=lambda finding: SEVERITIES.index(finding[0]))
        summary = f"Findings: {', '.join(parts)}. Start at {place}. {message}"
    elif re.search(r"(?m)No findings\.", prose):
        summary = (
            "Nothing was found in what was reviewed." if gaps else "The experts found nothing."
        )
    else:
        summary = "I was given no digest of findings, so I have nothing to sum up."
    if gaps:
        summary = f"This review is incomplete. {'. '.join(gaps)}. {summary}"
    return {
        "status": "incomplete" if gaps else "complete",
        "final_report_summary": summary,
        "is_ready_for_user": not gaps,
    }
