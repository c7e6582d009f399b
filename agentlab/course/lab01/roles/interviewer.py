"""The role behind `mock-interviewer`: it asks a rubric's questions, listens, and scores."""

import re

from agentlab.core import Request, ToolSpec
from agentlab.course.shared.tool_protocol import results_by_argument
from agentlab.mock import Answer, cannot
from agentlab.mock.limits import caveat
from agentlab.mock.reading import NEGATED
from agentlab.mock.skills import call_to
from agentlab.mock.text import keywords

RUBRIC_LINE = re.compile(r"(?im)^[^\w\n]*(\w.*\?) *listen for:? *(.+)")
CLAUSE_END = re.compile(r"[.,;!?]|\bbut\b")


def interviewer(request: Request) -> Answer | str:
    """A point for each thing heard. An answer that misses some gets one follow-up question."""
    brief = "\n".join(m.content for m in request.messages if m.role in ("system", "user"))
    rubric = RUBRIC_LINE.findall(brief)
    ask = next(filter(asks_questions, request.tools), None)
    if not (rubric and ask and ask.parameters.get("properties")):
        raise cannot("it needs a tool to ask with, and lines like “Why? Listen for: a, b”.")
    heard = results_by_argument(request)
    report = []
    for question, listed in rubric:
        points = missed = [point.strip(" .") for point in listed.split(",")]
        for prompt in (question, f"Tell me more. {question}"):
            if missed and prompt not in heard:
                argument = next(iter(ask.parameters["properties"]))
                return Answer(tool_calls=(call_to(request, ask.name, {argument: prompt}),))
            missed = [p for p in missed if not keywords(p) <= _affirmed(heard[prompt])]
        note = f" Not heard: {', '.join(missed)}." if missed else ""
        report.append(f"{len(points) - len(missed)}/{len(points)} {question}{note}")
    skipped = [line.strip("-* ") for line in RUBRIC_LINE.sub("", brief).splitlines() if "?" in line]
    return "\n".join(report) + caveat(skipped)


def asks_questions(tool: ToolSpec) -> bool:
    return bool(re.search(r"(?i)\bask|question", tool.description))


def _affirmed(answer: str) -> set[str]:
    """ "I never test it" earns no point for "test"."""
    return keywords(" ".join(NEGATED.split(clause)[0] for clause in CLAUSE_END.split(answer)))
