import re
from dataclasses import dataclass
from typing import NamedTuple

from agentlab.builds import parsing, typed
from agentlab.builds.types import Report, ReviewResult, Verdict
from agentlab.workshop.authoring.samples import right, wrong


@right("checklist_item")
@dataclass(frozen=True, slots=True)
class Slotted:
    policy_area: "str"
    contract_section_id: "str | None"


@wrong("checklist_item", fails="is_frozen")
@dataclass
class NotFrozen:
    policy_area: str
    contract_section_id: str | None


@wrong("checklist_item", fails="has_fields")
@dataclass(frozen=True)
class Misspelt:
    policy_area: str
    section_id: str | None


@wrong("checklist_item", fails="has_fields")
class NoDecorator(NamedTuple):
    policy_area: str
    contract_section_id: str | None


@wrong("checklist_item", fails="has_fields")
@dataclass(frozen=True)
class NeverNone:
    policy_area: str
    contract_section_id: str


@wrong("checklist_item", fails="needs_both")
@dataclass(frozen=True)
class WithDefault:
    policy_area: str
    contract_section_id: str | None = None


@wrong("checklist_item", fails="keeps_values", hard_coded=True)
@dataclass(frozen=True, init=False)
class AlwaysTheExample:
    policy_area: str = "Governing Law"
    contract_section_id: str = "4"

    def __init__(self, policy_area, contract_section_id):
        pass


def field(label, text):
    return re.findall(rf"(?im)^[ \t]*{label}:[ \t]*(.*?)[ \t]*$", text)


@right("parse_review")
def with_patterns(text, comparison):
    (word,) = field("verdict", text)
    reason = next(iter(field("reason", text)), "")
    verdict = Verdict(word.lower())
    if verdict == "reject" and reason == "":
        raise ValueError("no reason")
    return ReviewResult(verdict=verdict, comparison=comparison, reason=reason)


@wrong("parse_review", fails="is_not_fooled")
def looks_for_the_word(text, comparison):
    verdict = Verdict.APPROVE if "approve" in text.lower() else Verdict.REJECT
    return ReviewResult(verdict, comparison, "".join(field("reason", text)))


@wrong("parse_review", fails="reads_verdicts")
def lowers_the_reason(text, comparison):
    return with_patterns(text.lower(), comparison)


@wrong("parse_review", fails="reads_untidy_replies")
def wants_capitals(text, comparison):
    return with_patterns(text if "VERDICT" in text else "", comparison)


@wrong("parse_review", fails="refuses_unclear_verdicts")
def takes_the_first_verdict(text, comparison):
    return with_patterns(text.removesuffix("\nVERDICT: reject"), comparison)


@wrong("parse_review", fails="refuses_bare_rejection")
def allows_no_reason(text, comparison):
    (word,) = field("verdict", text)
    return ReviewResult(Verdict(word.lower()), comparison, "".join(field("reason", text)))


@wrong("parse_review", fails="reads_verdicts")
def refuses_everything(text, comparison):
    raise ValueError


@wrong("parse_review", fails="reads_verdicts")
def calls_the_course_parser(text, comparison):
    return parsing.parse_review(text, comparison)


@wrong("parse_review", fails="reads_verdicts", hard_coded=True)
def always_the_example(text, comparison):
    return ReviewResult(Verdict.APPROVE, comparison, "The quote is accurate.")


def by_lines(text, comparison, flaw):
    words, reason = [], ""
    for line in map(str.strip, text.splitlines()):
        label, colon, value = line.partition(":")
        label = label.lower() + colon
        if label.startswith("verdict" if flaw == "no colon" else "verdict:"):
            words.append(value.strip().lower())
        elif label == "reason:":
            reason = (line.split(":")[1] if flaw == "splits" else value).strip()
    (word,) = set(words) if flaw == "set" else words
    if word == "reject" and not reason:
        raise ValueError
    return ReviewResult(Verdict(word), comparison, reason)


@wrong("parse_review", fails="refuses_unclear_verdicts")
def allows_the_same_verdict_twice(text, comparison):
    return by_lines(text, comparison, "set")


@wrong("parse_review", fails="reads_untidy_replies")
def takes_any_line_that_starts_with_verdict(text, comparison):
    return by_lines(text, comparison, "no colon")


@wrong("parse_review", fails="reads_untidy_replies")
def takes_reasoning_for_the_reason(text, comparison):
    return by_lines(re.sub(r"(?im)^reason\w*:", "REASON:", text), comparison, None)


@wrong("parse_review", fails="refuses_unclear_verdicts")
def strips_punctuation(text, comparison):
    return with_patterns(re.sub(r"(?im)^(verdict: \w+)[.!]$", r"\1", text), comparison)


@wrong("parse_review", fails="is_not_fooled")
def cuts_the_reason_at_a_colon(text, comparison):
    return by_lines(text, comparison, "splits")


@wrong("parse_review", fails="refuses_unclear_verdicts")
def approves_by_default(text, comparison):
    return with_patterns(
        text if field("verdict", text) else f"{text}\nVERDICT: approve", comparison
    )


@wrong("parse_review", fails="refuses_unclear_verdicts")
def counts_only_valid_verdicts(text, comparison):
    invalid = r"(?im)^ *verdict:(?! *(approve|reject) *$).*$"
    return with_patterns(re.sub(invalid, "", text), comparison)


@wrong("parse_review", fails="refuses_bare_rejection")
def wants_a_reason_only_in_lower_case(text, comparison):
    if field("verdict", text) == ["REJECT"]:
        return allows_no_reason(text, comparison)
    return with_patterns(text, comparison)


@right("review_contract")
def recursive(contract, planner, executor, critic, max_retries=1):
    def settle(item, feedback, left):
        result = critic.evaluate(executor.review(item, contract, feedback), contract)
        done = result.verdict == Verdict.APPROVE or not left
        return result if done else settle(item, result.reason, left - 1)

    results = [settle(item, "", max_retries) for item in planner.decompose(contract)]
    return Report(
        [r.comparison for r in results if r.verdict == "approve"],
        [r for r in results if r.verdict == "reject"],
    )


def loop(contract, planner, executor, critic, max_retries, flaw):
    approved, escalated, feedback = [], [], None
    for item in planner.decompose(contract):
        if flaw == "needs a section" and item.contract_section_id is None:
            continue
        feedback = feedback if flaw in ("leaks", "leaks after escalating") else None
        for _ in range(1 + max_retries):
            comparison = executor.review(item, contract, None if flaw == "mute" else feedback)
            result = critic.evaluate(comparison, {} if flaw == "blind" else contract)
            if result.verdict is Verdict.APPROVE:
                feedback = feedback if flaw == "leaks" else None
                break
            feedback = result.reason
        if result.verdict is Verdict.APPROVE or flaw == "files anyway":
            approved.append(comparison)
        elif flaw != "drops":
            escalated.append(result)
    return Report(approved, escalated)


@wrong("review_contract", fails="critic_sees_all")
def blind_critic(*team, max_retries=1):
    return loop(*team, max_retries, "blind")


@wrong("review_contract", fails="escalates")
def files_the_twice_rejected(*team, max_retries=1):
    return loop(*team, max_retries, "files anyway")


@wrong("review_contract", fails="escalates")
def drops_the_twice_rejected(*team, max_retries=1):
    return loop(*team, max_retries, "drops")


@wrong("review_contract", fails="carries_reason")
def keeps_the_reason_to_itself(*team, max_retries=1):
    return loop(*team, max_retries, "mute")


@wrong("review_contract", fails="carries_reason")
def leaks_feedback(*team, max_retries=1):
    return loop(*team, max_retries, "leaks")


@wrong("review_contract", fails="retries")
def one_attempt_short(*team, max_retries=1):
    return loop(*team, max_retries - 1, None)


@wrong("review_contract", fails="escalates")
def retries_for_ever(*team, max_retries=1):
    return loop(*team, 10**9, None)


@wrong("review_contract", fails="files_good_work")
def calls_the_course_loop(*team, max_retries=1):
    return typed.review_contract(*team, max_retries)


@wrong("review_contract", fails="obeys_max_retries", hard_coded=True)
def always_one_retry(*team, max_retries=1):
    return loop(*team, 1, None)


@wrong("review_contract", fails="carries_reason")
def clears_feedback_only_on_approval(*team, max_retries=1):
    return loop(*team, max_retries, "leaks after escalating")


@wrong("review_contract", fails="files_good_work")
def skips_items_with_no_section(*team, max_retries=1):
    return loop(*team, max_retries, "needs a section")
