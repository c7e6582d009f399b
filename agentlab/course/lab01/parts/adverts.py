"""Two roles that work on a job advert, and the functions that lab 01 calls them through."""

import json
import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, TypeAdapter

from agentlab.core import Model, Request
from agentlab.mock import cannot
from agentlab.mock.limits import refusal, unfollowed
from agentlab.mock.text import sentences
from agentlab.support.local_server import LOCAL_MODEL

# These calls are made in loops, and the local model may never stop. Others may need room to think.
LONGEST_REPLIES = {LOCAL_MODEL: 300}  # tokens
JARGON = re.compile(r"(?i)\b(?:rock ?star|ninja|guru|fast-paced|competitive|work hard)\b")
MONEY = r"(?i)(?:[$€£]|\b(?:USD|EUR|GBP)) ?\d|\dk? ?(?:[$€£]|USD|EUR|GBP|dollars|euros|pounds)"
# What an advert must say: how a grader spots it, and what an editor writes who does not know it.
ESSENTIALS = {
    "where the work is": (
        r"(?i)\b(?:(?:based|located|office is|office) in|(?<!not )remote)\b",
        "It is a fast-paced place.",
    ),
    "how to apply": (r"(?i)\bapply (?:at|to|by)\b|\w@\w", "A true ninja will find us."),
    "what it pays": (MONEY, "We offer a competitive salary."),
}
LOOKS_FOR = dict(zip(ESSENTIALS, ("“based in”", "“apply to”", "a sum of money"), strict=True))


@dataclass(frozen=True)
class Grade:
    score: Annotated[int, Field(ge=0, le=10)]
    feedback: str


@dataclass(frozen=True)
class Polished:
    text: str
    score: int
    met_target: bool


GRADES = TypeAdapter(Grade)


def grade_advert(model: Model, advert: str) -> Grade:
    """A reply that cannot be read scores 0, so that it is never taken for a good grade."""
    reply = model.ask(
        "Score this job advert from 0 to 10. It should be free of jargon, and say where the work "
        'is, how to apply and what it pays. Reply with JSON only: {"score": 0, "feedback": "the '
        f'one thing to fix next"}}.\n<advert>{advert}</advert>',
        response_schema=GRADES.json_schema(),
        max_tokens=LONGEST_REPLIES.get(model.name),
    )
    try:
        return GRADES.validate_json(reply)
    except ValueError:
        return Grade(0, "The grader's reply was not the JSON that was asked for.")


def edit_advert(model: Model, advert: str, feedback: str, facts: str) -> str:
    return model.ask(
        "Revise the advert to meet the feedback, using these facts. Reply with the advert only.\n"
        f"<advert>{advert}</advert>\n<feedback>{feedback}</feedback>\n<facts>{facts}</facts>",
        max_tokens=LONGEST_REPLIES.get(model.name),
    )


def advert_grader(request: Request) -> str:
    """Two points off for each problem, and feedback on the first."""
    advert = _tagged("advert", request)
    problems = [f"Cut the jargon: “{found[0]}”."] if (found := JARGON.search(advert)) else []
    problems += [
        f"Say {what}. (The mock looks for {LOOKS_FOR[what]}.)"
        for what, (sign, _) in ESSENTIALS.items()
        if not re.search(sign, advert)
    ]
    return json.dumps({"score": 10 - 2 * len(problems), "feedback": [*problems, "None."][0]})


def advert_editor(request: Request) -> str:
    """Does only what the feedback asks. If a fact is missing, it adds a vague sentence."""
    parts, feedback = sentences(_tagged("advert", request)), _tagged("feedback", request).lower()
    feedback = feedback.partition("(the mock")[0]
    if left := unfollowed(feedback, JARGON, "cut remove jargon say none", *ESSENTIALS):
        return refusal(left, can=f"cut jargon, or say {', '.join(ESSENTIALS)}")
    if "jargon" in feedback:
        parts = [part for part in parts if not JARGON.search(part)]
    facts = sentences(_tagged("facts", request))
    for what, (sign, padding) in ESSENTIALS.items():
        if what in feedback:
            parts.append(next((fact for fact in facts if re.search(sign, fact)), padding))
    return " ".join(parts)


def _tagged(tag: str, request: Request) -> str:
    text, is_closed, _ = request.text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    if not is_closed:
        raise cannot(f"it looks for the {tag} between <{tag}> and </{tag}>.")
    return text
