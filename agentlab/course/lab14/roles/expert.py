"""The mock's code expert. It finds what its prompt asks for, and writes it as the prompt says."""

import re
from functools import lru_cache

from agentlab.core import Request
from agentlab.course.lab14.roles.analysis import RULES, WORST_FIRST, Code, Flaw, analyse
from agentlab.course.lab14.roles.briefing import Briefing, read
from agentlab.mock import Answer, cannot
from agentlab.mock.limits import caveat, unfollowed

NO_CODE = "I was sent no code, and I cannot open files. Put the listing in the task."
LOOK_FOR = re.compile(r"(?i)\b(?:(?:review|check|look)(?: \S{1,60}){0,3} for|find) ([^.\n]{1,200})")
ANYTHING = "all any every problem issue flaw code file"
ALREADY_REPORTED = re.compile(r"(?i)already reported.*((?:\n- .*)+)")


def code_expert(request: Request) -> Answer:
    if request.response_schema is not None:
        raise cannot("mock-code-expert writes text. Ask it for bullets, not for a typed output.")
    briefing = read(request)
    # With no area that it knows, it runs every rule, and says what it did not look for.
    left = (
        [] if briefing.areas else unfollowed(" ".join(LOOK_FOR.findall(briefing.prose)), ANYTHING)
    )
    return Answer(review(briefing) + caveat(left), directives=_recognised(briefing))


def review(briefing: Briefing) -> str:
    if not briefing.code.strip():
        return NO_CODE
    try:
        areas = tuple(briefing.areas or RULES)
        flaws = _flaws(briefing.code, briefing.is_excerpt, areas)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"I cannot parse this as Python, which is all that I read: {error}"
    reported = "".join(ALREADY_REPORTED.findall(briefing.prose))
    lines = [
        _write(flaw, briefing)
        for flaw in flaws
        if not (briefing.only_serious and flaw.severity == "low")
        and f"line {flaw.line}: `{flaw.quote}`" not in reported
    ]
    return ("\n" if briefing.bullets else " ").join(_fit(lines, briefing)) or "No findings."


@lru_cache(maxsize=8)  # a follow-up sends the same code again
def _flaws(text: str, is_excerpt: bool, areas: tuple[str, ...]) -> list[Flaw]:
    code = Code(text, is_excerpt)
    flaws = [flaw for area in areas for flaw in analyse(code, area)]
    return sorted(flaws, key=lambda flaw: WORST_FIRST.index(flaw.severity))


def _write(flaw: Flaw, briefing: Briefing) -> str:
    quote = f"`{flaw.quote}` " if briefing.quotes else ""
    if briefing.bullets:
        return f"- [{flaw.severity}] line {flaw.line}: {quote}{flaw.message}"
    return (
        f"I would also like to draw your attention to line {flaw.line}, where I noticed "
        f"{quote or 'something '}that I would rate as {flaw.severity}. {flaw.message}"
    )


def _fit(lines: list[str], briefing: Briefing) -> list[str]:
    """Keep whole findings while they fit the word limit, and say so if asked to."""
    room = briefing.word_limit
    if room is None or len(" ".join(lines).split()) <= room:
        return lines
    ending = ["MORE"] if re.search(r"\bMORE\b", briefing.prose) else []
    kept: list[str] = []
    for line in lines:
        room -= len(line.split())
        if room < len(ending) and kept:
            break
        kept.append(line)
    return kept + ending


def _recognised(briefing: Briefing) -> tuple[str, ...]:
    found = {
        f"area: {' and '.join(briefing.areas)}": briefing.areas,
        "bullets": briefing.bullets,
        "quote the code": briefing.quotes,
        "high priority only": briefing.only_serious,
        f"word limit: {briefing.word_limit}": briefing.word_limit,
    }
    return tuple(name for name, is_there in found.items() if is_there)
