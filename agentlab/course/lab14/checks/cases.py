"""What lab 14's checks share: seeded source files and findings, and a mock model to watch."""

import re
from dataclasses import dataclass
from typing import Any

from agentlab.apps.clients import crewai_llm
from agentlab.apps.code_review import prompts
from agentlab.apps.code_review.types import AREAS, SEVERITIES, Finding, Source
from agentlab.checking import Case
from agentlab.core import Request
from agentlab.course.lab14.roles import ROLES
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Fault

SECONDS = 30.0  # for a check on CrewAI: far more than it needs, even on a busy machine
NOUNS = ("cart", "coupon", "parcel", "refund", "review", "invoice", "voucher", "wishlist")
# For each area: a serious flaw, its fix, and a minor flaw. Each is one line of a function's body.
LINES = {
    "security": ("return eval({0})", "return int({0})", "return eval('1 + 1') * {0}"),
    "performance": ("return sorted({0})[0]", "return min({0})", "return sum([n for n in {0}])"),
    "style": ("return {0} == None", "return {0} is None", "l = {0}"),
}


@dataclass(frozen=True)
class FlawedFile:
    """A file, the same file with its flaws fixed, and the lines of each area's flaws."""

    source: Source
    fixed: Source
    serious: dict[str, set[int]]
    minor: set[int]


def flawed_file(case: Case, each: int = 1, name: str = "") -> FlawedFile:
    """A file with `each` serious flaws and one minor flaw for every area, in a seeded order."""
    name = name or f"{case.rng.choice(NOUNS)}.py"
    kinds = [(area, kind) for area in AREAS for kind in [0] * each + [2]]
    flawed = ["", f"LABEL = f'{{__name__}} {case.rng.randint(100, 999)}'"]
    flawed[:0] = ["# Part of the shop."] * case.rng.randint(1, 6)
    fixed = list(flawed)
    minor: set[int] = set()
    serious: dict[str, set[int]] = {area: set() for area in AREAS}
    for number, (area, kind) in enumerate(case.rng.sample(kinds, len(kinds))):
        noun = f"{case.rng.choice(NOUNS)}_{case.rng.randint(10, 99)}"
        for lines, body in ((flawed, LINES[area][kind]), (fixed, LINES[area][1])):
            lines += ["", f"def _step_{number}({noun}):", f"    {body.format(noun)}"]
        (minor if kind else serious[area]).add(len(flawed))
    return FlawedFile(
        Source(name, "\n".join(flawed)), Source(name, "\n".join(fixed)), serious, minor
    )


def some_findings(case: Case, count: int) -> list[Finding]:
    """Findings of every severity, shuffled, each with its own line, quote and message."""
    findings = []
    for number, line in enumerate(case.rng.sample(range(1, 400), count)):
        noun, padding = case.rng.choice(NOUNS), "very " * case.rng.randint(0, 3)
        quote, message = f"{noun}_{line}.load()", f"Step {line} is {padding}fragile."
        severity, area = SEVERITIES[number % 4], case.rng.choice(AREAS)
        findings.append(Finding(area, severity, f"{noun}.py", line, quote, message))
    return case.rng.sample(findings, count)


def cited_lines(reply: str) -> set[int]:
    return {int(number) for number in re.findall(r"\bline (\d+)", reply)}


class WatchedModel:
    """One mock model, on the case's trace and fuse, and the requests that reached it."""

    def __init__(self, case: Case, name: str, *faults: Fault) -> None:
        self.case = case
        self.mock = mock_in(case, ROLES)
        self.endpoint = self.mock.endpoint(name, *faults)

    @property
    def llm(self) -> Any:
        return crewai_llm(self.endpoint)

    @property
    def requests(self) -> list[Request]:
        return [call.request for call in self.mock.calls]

    @property
    def last_reply(self) -> str:
        replies = [call.reply for call in self.mock.calls if call.reply]
        self.case.require(bool(replies), "No request reached the model that you were given.")
        return replies[-1].text

    @property
    def understood(self) -> str:
        """A sentence for a failure's message, that shows which instructions the mock recognised."""
        told = [name for call in self.mock.calls if call.reply for name in call.reply.directives]
        return (
            f"From your prompt, the mock understood: {'; '.join(dict.fromkeys(told)) or 'nothing'}."
        )

    def run(self, answer: Any, *args: Any) -> Any:
        """Call an answer that makes an agent of its own on this model."""
        advice = "No request reached the model that you were given. Did the agent get `llm=llm`?"
        try:
            result = self.case.call(answer, self.llm, *args)
        except Exception as error:
            self.case.require("OPENAI_API_KEY" not in str(error), advice)
            raise
        self.case.require(bool(self.requests), f"{advice} Is an `except` hiding a mistake?")
        return result

    def expert(self, area: str) -> Any:
        """The course's own expert, so that no exercise depends on the first."""
        from crewai import Agent

        who = prompts.expert(area)
        return Agent(role=who.role, goal=who.goal, backstory=who.backstory, llm=self.llm)
