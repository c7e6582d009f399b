"""A scripted planner, executor and critic for checks. They record how they were used."""

from collections import Counter
from collections.abc import Sequence

from agentlab.builds.types import (
    ChecklistItem,
    Comparison,
    Contract,
    Finding,
    Report,
    ReviewResult,
    Verdict,
)
from agentlab.checking import Case

AREAS = ["Audit Rights", "Insurance", "Governing Law", "Renewal Term", "Payment", "Non-Compete"]
ALWAYS = 99


class StandIns:
    """Plays planner, executor and critic.

    `mistakes[i]` is how many invented quotes the executor gives for item i before a true one.
    The critic rejects a quote that is not in the contract that it is shown. The contract has no
    section for the third item. `options` holds the review's `max_retries`, if the check sets it.
    """

    def __init__(self, case: Case, mistakes: Sequence[int], **options: int) -> None:
        self._case, self.options = case, options
        areas = case.rng.sample(AREAS, len(mistakes))
        ids = [str(number) for number in case.rng.sample(range(1, 40), len(mistakes))]
        self.contract = {id_: f"Clause {case.rng.randrange(100, 1000)}." for id_ in ids}
        self.plan = list(map(ChecklistItem, areas, [*ids[:2], None, *ids[3:]]))
        self._text, self._mistakes = dict(self.contract), dict(zip(areas, mistakes, strict=True))
        self.plans_made = 0
        self.attempts: Counter[str] = Counter()  # area → calls to the executor
        self.feedback: list[str | None] = []  # what each call to the executor carried
        self.written: list[Comparison] = []
        self.judged: list[Comparison] = []
        self.critic_was_blind = False
        items = list(map(_describe, self.plan, mistakes)) or ["an empty plan"]
        case.given("; ".join([*(f"{name}={value}" for name, value in options.items()), *items]))

    @property
    def team(self) -> tuple["StandIns", "StandIns", "StandIns"]:
        return self, self, self

    def decompose(self, contract: Contract) -> list[ChecklistItem]:
        self._note("planner", f"{len(self.plan)} items")
        self.plans_made += 1
        return list(self.plan)

    def review(
        self, item: ChecklistItem, contract: Contract, feedback: str | None = None
    ) -> Comparison:
        self._note("executor", f"{item.policy_area}, feedback={feedback!r}")
        self._case.expect(contract, self._text, "The executor was not given the contract.")
        self.attempts[item.policy_area] += 1
        self.feedback.append(feedback or None)
        self.written.append(self.comparison(item, self.attempts[item.policy_area]))
        return self.written[-1]

    def evaluate(self, comparison: Comparison, contract: Contract) -> ReviewResult:
        self._case.expect_type(comparison, Comparison, "What the critic was given")
        self.judged.append(comparison)
        self.critic_was_blind |= contract != self._text
        result = _judge(comparison, contract)
        self._note("critic", f"{comparison.item.policy_area}, {result.verdict}")
        return result

    def comparison(self, item: ChecklistItem, attempt: int) -> Comparison:
        """What the executor writes on that attempt, counting from 1."""
        if attempt <= self._mistakes[item.policy_area]:
            return Comparison(item, Finding.MEETS, f"Invented {item.policy_area} quote {attempt}.")
        if item.contract_section_id is None:
            return Comparison(item, Finding.MISSING, None)
        return Comparison(item, Finding.DEVIATES, self._text[item.contract_section_id])

    def rejection(self, item: ChecklistItem, attempt: int) -> ReviewResult:
        return _judge(self.comparison(item, attempt), self._text)

    def attempts_needed(self, item: ChecklistItem) -> int:
        return 1 + min(self._mistakes[item.policy_area], self.options.get("max_retries", 1))

    def expect_attempts(self) -> None:
        """Fail unless there was one plan, and each item had the attempts that it needed."""
        self._case.expect(self.plans_made, 1, "The planner should be called exactly once.")
        needed = {item.policy_area: self.attempts_needed(item) for item in self.plan}
        message = "The executor was called the wrong number of times for an item."
        self._case.expect(dict(self.attempts), needed, message)

    def expect_feedback(self) -> None:
        expected = [
            self.rejection(item, earlier).reason if earlier else None
            for item in self.plan
            for earlier in range(self.attempts_needed(item))
        ]
        message = (
            "This is the feedback in each call of the executor. A retry should get the critic's "
            "latest reason, and an item's first attempt should get None."
        )
        self._case.expect(self.feedback, expected, message)

    def expect_report(self, report: Report) -> None:
        """Fail unless `report` is what a correct review of this team's work gives."""
        self._case.expect_type(report, Report)
        last = [self.rejection(item, self.attempts_needed(item)) for item in self.plan]
        approved = [result.comparison for result in last if result.verdict is Verdict.APPROVE]
        escalated = [result for result in last if result.verdict is Verdict.REJECT]
        for comparison in report.approved:
            self._case.expect_type(comparison, Comparison, "An entry of `approved`")
        for result in report.escalated:
            self._case.expect_type(result, ReviewResult, "An entry of `escalated`")
        self._case.expect(
            [_brief(comparison) for comparison in report.approved],
            [_brief(comparison) for comparison in approved],
            "The wrong comparisons were approved.",
        )
        self._case.expect(
            [_brief(result.comparison) for result in report.escalated],
            [_brief(result.comparison) for result in escalated],
            "The wrong results were escalated.",
        )
        self._case.expect(report, Report(approved, escalated), "The agents' work was changed.")

    def _note(self, agent: str, what: str) -> None:
        self._case.fuse.count()
        self._case.trace.add("call", agent, content=what)


def _judge(comparison: Comparison, contract: Contract) -> ReviewResult:
    if contract and comparison.quote not in (None, *contract.values()):
        return ReviewResult(Verdict.REJECT, comparison, f"Not in the text: {comparison.quote}")
    return ReviewResult(Verdict.APPROVE, comparison, "Correct.")


def _describe(item: ChecklistItem, mistakes: int) -> str:
    wrong = {0: "right at once", 1: "wrong once", 2: "wrong twice", ALWAYS: "always wrong"}
    name = item.policy_area + ("" if item.contract_section_id else " (which has no section)")
    return f"{name} is {wrong.get(mistakes, f'wrong {mistakes} times')}"


def _brief(comparison: Comparison) -> str:
    return f"{comparison.item.policy_area}: {comparison.quote}"
