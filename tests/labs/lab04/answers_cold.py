"""Answers written from the learner's notebook alone."""

import re
from dataclasses import dataclass

from agentlab.builds.agents import synthesize_report
from agentlab.builds.types import ReviewResult, Verdict
from agentlab.workshop.authoring.samples import right, wrong


@right("checklist_item")
@dataclass(frozen=True)
class ChecklistItem:
    policy_area: str
    contract_section_id: str | None


@right("checklist_item")
@dataclass(frozen=True, slots=True)
class Slotted:
    policy_area: str
    contract_section_id: "str | None"


@wrong("checklist_item", fails="is_frozen")
@dataclass
class Thawed:
    policy_area: str
    contract_section_id: str | None


@wrong("checklist_item", fails="has_fields")
@dataclass(frozen=True)
class Assigned:
    policy_area = str
    contract_section_id = str


@right("parse_review")
def parse_review(text, comparison):
    verdicts, reason = [], ""
    for line in text.splitlines():
        label, _, rest = line.partition(":")
        if label.strip().lower() == "verdict":
            verdicts.append(rest.strip().lower())
        elif label.strip().lower() == "reason":
            reason = rest.strip()
    if len(verdicts) != 1:
        raise ValueError("need one verdict")
    verdict = Verdict(verdicts[0])
    if verdict is Verdict.REJECT and not reason:
        raise ValueError("no reason")
    return ReviewResult(verdict, comparison, reason)


@right("parse_review")
def by_regex(text, comparison):
    (word,) = re.findall(r"(?im)^ *verdict:(.*)$", text)
    found = re.search(r"(?im)^ *reason:(.*)$", text)
    reason = found[1].strip() if found else ""
    if word.strip().lower() == "reject" and not reason:
        raise ValueError(text)
    return ReviewResult(verdict=Verdict(word.strip().lower()), comparison=comparison, reason=reason)


@wrong("parse_review", fails="reads_verdicts")
def lowers_everything(text, comparison):
    return parse_review(text.lower(), comparison)


@wrong("parse_review", fails="reads_verdicts")
def verdict_as_text(text, comparison):
    result = parse_review(text, comparison)
    return ReviewResult(result.verdict.value, comparison, result.reason)


@wrong("parse_review", fails="refuses_bare_rejection")
def regex_reads_next_line(text, comparison):
    (word,) = re.findall(r"(?im)^\s*verdict:\s*(.*)$", text)
    found = re.search(r"(?im)^\s*reason:\s*(.*)$", text)
    reason = found[1].strip() if found else ""
    if word.strip().lower() == "reject" and not reason:
        raise ValueError(text)
    return ReviewResult(Verdict(word.strip().lower()), comparison, reason)


@wrong("parse_review", fails="refuses_unclear_verdicts")
def first_word_only(text, comparison):
    return parse_review(re.sub(r"(?im)^( *verdict: *\w+).*$", r"\1", text), comparison)


@right("review_contract")
def review_contract(contract, planner, executor, critic, max_retries=1):
    approved, escalated = [], []
    for item in planner.decompose(contract):
        feedback = None
        for _ in range(max_retries + 1):
            comparison = executor.review(item, contract, feedback=feedback)
            result = critic.evaluate(comparison, contract)
            if result.verdict is Verdict.APPROVE:
                approved.append(comparison)
                break
            feedback = result.reason
        else:
            escalated.append(result)
    return synthesize_report(approved, escalated)


@right("review_contract")
def recursive(contract, planner, executor, critic, max_retries=1):
    def settle(item, feedback, left):
        result = critic.evaluate(executor.review(item, contract, feedback), contract)
        if result.verdict == Verdict.REJECT and left:
            return settle(item, result.reason, left - 1)
        return result

    results = [settle(item, None, max_retries) for item in planner.decompose(contract)]
    return synthesize_report(
        approved=[r.comparison for r in results if r.verdict == Verdict.APPROVE],
        escalated=[r for r in results if r.verdict == Verdict.REJECT],
    )


@wrong("review_contract", fails="retries")
def one_attempt_short(contract, planner, executor, critic, max_retries=1):
    return review_contract(contract, planner, executor, critic, max(max_retries - 1, 0))


@wrong("review_contract", fails="escalates")
def escalates_the_comparison(contract, planner, executor, critic, max_retries=1):
    report = review_contract(contract, planner, executor, critic, max_retries)
    return synthesize_report(report.approved, [r.comparison for r in report.escalated])


@wrong("review_contract", fails="retries")
def shares_the_retries(contract, planner, executor, critic, max_retries=1):
    approved, escalated, retries = [], [], 0
    for item in planner.decompose(contract):
        result = critic.evaluate(executor.review(item, contract), contract)
        while result.verdict is Verdict.REJECT and retries < max_retries:
            retries += 1
            result = critic.evaluate(executor.review(item, contract, result.reason), contract)
        if result.verdict is Verdict.APPROVE:
            approved.append(result.comparison)
        else:
            escalated.append(result)
    return synthesize_report(approved, escalated)
