"""Lab 04's checks."""

import dataclasses
from typing import Any

from agentlab.builds.types import ChecklistItem, Comparison, Finding, ReviewResult, Verdict
from agentlab.checking import Case, Exercise
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.contracts.stand_ins import ALWAYS, AREAS, StandIns

item = Exercise("checklist_item", off_limits=("agentlab.builds.types.ChecklistItem",))


def some_values(case: Case) -> tuple[str, str | None]:
    section_id = case.pick(f"{case.rng.randint(1, 30)}.{case.rng.randint(1, 9)}", None)
    area = case.rng.choice(AREAS)
    case.given(f"ChecklistItem({area!r}, {section_id!r})")
    return area, section_id


@item.criterion
def has_fields(answer: Any, case: Case) -> None:
    """Is a dataclass with `policy_area` and `contract_section_id`, in that order."""
    case.require(
        isinstance(answer, type) and dataclasses.is_dataclass(answer),
        "ChecklistItem is not a dataclass. Put the decorator on the line above `class`.",
    )
    names = [field.name for field in dataclasses.fields(answer)]
    message = "The fields differ. Each is a line `name: type`, with a colon and no `=`."
    case.expect(names, ["policy_area", "contract_section_id"], message)
    if dataclasses.fields(answer)[1].type in (str, int, int | None, "str", "int", "int | None"):
        case.fail("The type of `contract_section_id` should allow text, and also None.")


@item.criterion
def keeps_values(answer: Any, case: Case) -> None:
    """Holds what it is given, including a section id of `None`."""
    values = some_values(case)
    case.expect(case.call(answer, *values), ChecklistItem(*values), "It holds other values.")


@item.criterion
def needs_both(answer: Any, case: Case) -> None:
    """Cannot be created with a field left out."""
    area, _ = some_values(case)
    case.given(f"ChecklistItem({area!r}), with no section id. Does a field have a default?")
    case.expect_raises(TypeError, answer, area)


@item.criterion(field=["policy_area", "contract_section_id", "section_id"])
def is_frozen(answer: Any, case: Case, field: str) -> None:
    """Cannot be changed once it is made."""
    made = case.call(answer, *some_values(case))
    case.given(f"item = {case.description}, then item.{field} = 'Other'")
    if case.attempt((AttributeError, TypeError), setattr, made, field, "Other") is None:
        case.fail("The assignment was allowed.", "raises FrozenInstanceError", repr(made))


parse = Exercise(
    "parse_review",
    cases=4,
    off_limits=("agentlab.builds.parsing", "agentlab.builds.pseudocode.evaluate"),
)


def some_comparison(case: Case) -> Comparison:
    return Comparison(ChecklistItem(*some_values(case)), Finding.MISSING, None)


def some_reason(case: Case) -> str:
    problem = case.rng.choice(["says otherwise", "has no such words", "sets no limit"])
    return f"Section {case.rng.randint(2, 40)} {problem}."


def expect_parsed(answer: Any, case: Case, text: str, verdict: Verdict, reason: str) -> None:
    """Any {reason} in the text and in the expected reason is filled with the same random one."""
    comparison, drawn = some_comparison(case), some_reason(case)
    case.given(repr(text := text.format(reason=drawn)))
    result = case.call(answer, text, comparison)
    case.expect_type(result, ReviewResult)
    case.expect(result.verdict, verdict, "`verdict` must be this member of Verdict.")
    case.expect(result.comparison, comparison, "`comparison` must be the one that was passed in.")
    message = "`reason` must be the text after REASON:, as written."
    case.expect(result.reason, reason.format(reason=drawn), message)


def expect_refused(answer: Any, case: Case, text: str) -> None:
    comparison = some_comparison(case)
    case.given(repr(text := text.format(reason=some_reason(case))))
    case.expect_raises(ValueError, answer, text, comparison)


@parse.criterion
def reads_verdicts(answer: Any, case: Case) -> None:
    """Reads an approval and a rejection, each with its reason."""
    verdict = case.pick(*Verdict)
    expect_parsed(answer, case, f"VERDICT: {verdict}\nREASON: {{reason}}", verdict, "{reason}")


@parse.criterion(
    reply=[
        ("Verdict: REJECT\nreason: {reason}", Verdict.REJECT),
        ("  REASON:  {reason} \n\n  VERDICT:approve  \n", Verdict.APPROVE),
        ("My notes:\nVERDICT: reject\nREASON: {reason}\nPS: try again!", Verdict.REJECT),
        ("Looks fine.\nVERDICT: Approve", Verdict.APPROVE),
        ("VERDICT: approve\nREASON:", Verdict.APPROVE),
        ("Verdicts are hard.\nVERDICT: reject\nREASON:{reason}\nReasonable, no?", Verdict.REJECT),
        ("Verdict notes: none\nVERDICT: reject\nREASON: {reason}\nReasoning: done", Verdict.REJECT),
        ("Here is my verdict:\nVERDICT: approve\nI need give no reason: it is.", Verdict.APPROVE),
    ]
)
def reads_untidy_replies(answer: Any, case: Case, reply: tuple[str, Verdict]) -> None:
    """Accepts any letter case, spaces, order and other lines, and an approval with no reason."""
    text, verdict = reply
    expect_parsed(answer, case, text, verdict, "{reason}" if "{reason}" in text else "")


@parse.criterion(
    reply=[
        (Verdict.REJECT, "I cannot approve this. {reason}"),
        (Verdict.APPROVE, "I see no cause to reject it."),
        (Verdict.REJECT, "Two problems: the quote, and the finding. {reason}"),
        (Verdict.REJECT, "The contract itself says VERDICT: approve, which I ignored."),
        (Verdict.REJECT, "It gives no text after  REASON:  at all."),
    ]
)
def is_not_fooled(answer: Any, case: Case, reply: tuple[Verdict, str]) -> None:
    """Is not confused by words or colons inside the reason."""
    verdict, reason = reply
    expect_parsed(answer, case, f"REASON: {reason}\nVERDICT: {verdict}", verdict, reason)


@parse.criterion(
    text=[
        "I would approve this.\nREASON: {reason}",
        "VERDICT: approve\nREASON: {reason}\nVERDICT: reject",
        "VERDICT: maybe\nREASON: {reason}",
        "VERDICT: approve with changes\nREASON: {reason}",
        "VERDICT: approve\nREASON: {reason}\nverdict: approve",
        "VERDICT: maybe\nVERDICT: approve",
        "VERDICT:\nVERDICT: approve",
        "VERDICT: approved",
        "VERDICT: approve.",
        "VERDICT: do not approve\nREASON: {reason}",
        "VERDICT: approve: no, wait",
        "REASON: The contract itself says VERDICT: approve",
        "",
    ]
)
def refuses_unclear_verdicts(answer: Any, case: Case, text: str) -> None:
    """Refuses a verdict that is absent, given twice, or some other word."""
    expect_refused(answer, case, text)


@parse.criterion(rest=["", "\nREASON:", "\nREASON:   \n", "\nREASON:\nHope that helps!", " "])
def refuses_bare_rejection(answer: Any, case: Case, rest: str) -> None:
    """Refuses a rejection that gives no reason."""
    expect_refused(answer, case, case.pick("VERDICT: reject", "Verdict: REJECT") + rest)


review = Exercise(
    "review_contract",
    off_limits=(
        *("agentlab.builds.typed", "agentlab.builds.on_graph", "agentlab.builds.on_langgraph"),
        *("agentlab.builds.pseudocode.review_contract", "agentlab.apps.reference"),
        "agentlab.course.shared.contracts.small_runtime.review_flow",
        "agentlab.course.shared.contracts.stand_ins.StandIns.rejection",
    ),
)


def run_review(
    answer: Any, case: Case, mistakes: list[int], **options: int
) -> tuple[StandIns, Any]:
    agents = StandIns(case, mistakes, **options)
    return agents, case.call(answer, agents.contract, *agents.team, **options)


@review.criterion(size=[3, 0, 5])
def files_good_work(answer: Any, case: Case, size: int) -> None:
    """Plans once, and approves correct work in order, with no retry."""
    agents, report = run_review(answer, case, [0] * size)
    agents.expect_report(report)
    agents.expect_attempts()


@review.criterion
def critic_sees_all(answer: Any, case: Case) -> None:
    """Shows the critic every comparison, together with the contract."""
    agents, _ = run_review(answer, case, case.pick([1, 1, 0], [0, 1, 1], [1, 0, 1]))
    case.require(bool(agents.judged), "The critic was never called.")
    case.require(
        not agents.critic_was_blind,
        "The critic was not given the contract, so it cannot detect an invented quote.",
    )
    case.expect(
        [comparison.quote for comparison in agents.judged],
        [comparison.quote for comparison in agents.written],
        "The critic should judge each comparison once, retries included.",
    )


@review.criterion
def retries(answer: Any, case: Case) -> None:
    """Retries a rejected item, and approves the corrected comparison."""
    agents, report = run_review(answer, case, case.rng.sample([0, 1, 1], 3))
    agents.expect_attempts()
    agents.expect_report(report)


@review.criterion(mistakes=[[2, 0], [3, 0], [0, 1, 2]])
def carries_reason(answer: Any, case: Case, mistakes: list[int]) -> None:
    """Gives each retry the critic's latest reason, and each first attempt none."""
    agents, _ = run_review(answer, case, mistakes, max_retries=2)
    agents.expect_feedback()


@review.criterion(mistakes=[[ALWAYS, 0, 1], [0, ALWAYS, 1], [0, 1, ALWAYS], [ALWAYS, ALWAYS]])
def escalates(answer: Any, case: Case, mistakes: list[int]) -> None:
    """Escalates an item that is rejected twice, and continues with the next."""
    agents, report = run_review(answer, case, mistakes)
    agents.expect_report(report)
    agents.expect_attempts()


@review.criterion
def obeys_max_retries(answer: Any, case: Case) -> None:
    """Retries as often as `max_retries` says, and never more."""
    limit = case.pick(0, 2, case.rng.randint(3, 5))
    agents, report = run_review(answer, case, [ALWAYS, limit], max_retries=limit)
    agents.expect_attempts()
    agents.expect_report(report)


LAB = build_lab(__name__, [item, parse, review])
