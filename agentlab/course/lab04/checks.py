"""Lab 04's checks."""

import dataclasses
from typing import Any

from agentlab.builds.types import ChecklistItem, Comparison, Finding, ReviewResult, Verdict
from agentlab.checking import Case, Exercise
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.contracts.stand_ins import ALWAYS, AREAS, StandIns

item = Exercise("checklist_item", off_limits=("agentlab.builds.types.ChecklistItem",))


def some_values(case: Case) -> tuple[str, str | None]:
    section_id = None if case.number == 1 else f"{case.rng.randint(1, 30)}.{case.rng.randint(1, 9)}"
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


@item.criterion
def keeps_values(answer: Any, case: Case) -> None:
    """Holds what it is given, including a section id of `None`."""
    values = some_values(case)
    case.expect(case.call(answer, *values), ChecklistItem(*values), "It holds other values.")


@item.criterion
def needs_both(answer: Any, case: Case) -> None:
    """Refuses to be made with a field left out."""
    area, _ = some_values(case)
    case.given(f"ChecklistItem({area!r}), with no section id. Does a field have a default?")
    case.expect_raises(TypeError, answer, area)


@item.criterion
def is_frozen(answer: Any, case: Case) -> None:
    """Cannot be changed once it is made."""
    made = case.call(answer, *some_values(case))
    case.given(f"item = {case.description}, then item.policy_area = 'Other'")
    try:
        made.policy_area = "Other"
    except (AttributeError, TypeError):
        return
    case.fail("The item let itself be changed.", "raises FrozenInstanceError", repr(made))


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
    comparison = some_comparison(case)
    case.given(repr(text))
    result = case.call(answer, text, comparison)
    case.expect_type(result, ReviewResult)
    case.expect(result.verdict, verdict, "`verdict` must be this member of Verdict.")
    case.expect(result.comparison, comparison, "`comparison` must be the one that was passed in.")
    case.expect(result.reason, reason, "`reason` must be the text after REASON:, as written.")


def expect_refused(answer: Any, case: Case, texts: list[str]) -> None:
    comparison = some_comparison(case)
    case.given(repr(texts[case.number]))
    case.expect_raises(ValueError, answer, texts[case.number], comparison)


@parse.criterion
def reads_verdicts(answer: Any, case: Case) -> None:
    """Reads an approval and a rejection, each with its reason."""
    verdict, reason = list(Verdict)[case.number % 2], some_reason(case)
    expect_parsed(answer, case, f"VERDICT: {verdict}\nREASON: {reason}", verdict, reason)


@parse.criterion
def reads_untidy_replies(answer: Any, case: Case) -> None:
    """Copes with letter case, spaces, order, chatter and an approval with no reason."""
    reason = some_reason(case)
    text, verdict, reason = [
        (f"Verdict: REJECT\nreason: {reason}", Verdict.REJECT, reason),
        (f"  REASON:  {reason} \n\n  VERDICT:approve  \n", Verdict.APPROVE, reason),
        (f"My notes:\nVERDICT: reject\nREASON: {reason}\nPS: try again!", Verdict.REJECT, reason),
        ("Looks fine.\nVERDICT: Approve", Verdict.APPROVE, ""),
    ][case.number]
    expect_parsed(answer, case, text, verdict, reason)


@parse.criterion
def is_not_fooled(answer: Any, case: Case) -> None:
    """Is not fooled by words or colons inside the reason."""
    verdict, reason = [
        (Verdict.REJECT, f"I cannot approve this. {some_reason(case)}"),
        (Verdict.APPROVE, "I see no cause to reject it."),
        (Verdict.REJECT, f"Two problems: the quote, and the finding. {some_reason(case)}"),
        (Verdict.REJECT, "The contract itself says VERDICT: approve, which is not its place."),
    ][case.number]
    expect_parsed(answer, case, f"REASON: {reason}\nVERDICT: {verdict}", verdict, reason)


@parse.criterion
def refuses_unclear_verdicts(answer: Any, case: Case) -> None:
    """Refuses a verdict that is absent, given twice, or some other word."""
    reason = f"REASON: {some_reason(case)}"
    texts = [
        f"I would approve this.\n{reason}",
        f"VERDICT: approve\n{reason}\nVERDICT: reject",
        f"VERDICT: maybe\n{reason}",
        f"VERDICT: approve with changes\n{reason}",
    ]
    expect_refused(answer, case, texts)


@parse.criterion
def refuses_bare_rejection(answer: Any, case: Case) -> None:
    """Refuses a rejection that gives no reason."""
    texts = ["", "\nREASON:", "\nREASON:   \n", "\nREASON:\nHope that helps!"]
    expect_refused(answer, case, [f"VERDICT: reject{text}" for text in texts])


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
    agents = StandIns(case, mistakes)
    if options:
        case.given(f"max_retries={options['max_retries']}; {case.description}")
    return agents, case.call(answer, agents.contract, *agents.team, **options)


def expect_attempts(case: Case, agents: StandIns, counts: list[int]) -> None:
    expected = {item.policy_area: n for item, n in zip(agents.plan, counts, strict=True)}
    case.expect(
        dict(agents.attempts), expected, "The number of executor calls for each item is off."
    )


@review.criterion
def files_good_work(answer: Any, case: Case) -> None:
    """Plans once, and files good work in order, with no retry."""
    size = [3, 0, 5][case.number]
    agents, report = run_review(answer, case, [0] * size)
    agents.expect_report(report)
    case.expect(agents.plans_made, 1, "The planner should be called exactly once.")
    expect_attempts(case, agents, [1] * size)


@review.criterion
def critic_sees_all(answer: Any, case: Case) -> None:
    """Shows the critic every comparison, together with the contract."""
    agents, _ = run_review(answer, case, case.rng.sample([0, 1, 1], 3))
    case.require(bool(agents.judged), "The critic was never called.")
    case.require(
        not agents.critic_was_blind,
        "The critic was not given the contract, so it cannot spot an invented quote.",
    )
    case.expect(
        [comparison.quote for comparison in agents.judged],
        [comparison.quote for comparison in agents.written],
        "The critic should judge each comparison once, retries included.",
    )


@review.criterion
def retries(answer: Any, case: Case) -> None:
    """Retries a rejected item, and files the corrected comparison."""
    mistakes = case.rng.sample([0, 1, 1], 3)
    agents, report = run_review(answer, case, mistakes)
    expect_attempts(case, agents, [n + 1 for n in mistakes])
    agents.expect_report(report)


@review.criterion
def carries_reason(answer: Any, case: Case) -> None:
    """Gives each retry the critic's latest reason, and each first attempt none."""
    agents, _ = run_review(answer, case, [2, 0], max_retries=2)
    reasons = [agents.rejection(agents.plan[0], attempt).reason for attempt in (1, 2)]
    case.expect(agents.feedback, [None, *reasons, None], "The executor's feedback, call by call:")


@review.criterion
def escalates(answer: Any, case: Case) -> None:
    """Escalates an item that is rejected twice, and carries on."""
    mistakes = [0, 1]
    mistakes.insert(case.number, ALWAYS)
    agents, report = run_review(answer, case, mistakes)
    agents.expect_report(report)
    expect_attempts(case, agents, [min(n, 1) + 1 for n in mistakes])


@review.criterion
def obeys_max_retries(answer: Any, case: Case) -> None:
    """Retries as often as `max_retries` says, and never more."""
    limit = [0, 2, case.rng.randint(3, 5)][case.number]
    agents, report = run_review(answer, case, [ALWAYS, limit], max_retries=limit)
    expect_attempts(case, agents, [limit + 1, limit + 1])
    agents.expect_report(report, limit)


LAB = build_lab(__name__, [item, parse, review])
