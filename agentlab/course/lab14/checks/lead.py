"""Lab 14, exercises 5 to 8: the lead's plan, the concurrent reviews, and the conclusion."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any

from agentlab.apps.code_review.digest import compress
from agentlab.apps.code_review.types import (
    AREAS,
    SEVERITIES,
    Assignment,
    Conclusion,
    Finding,
    Outcome,
    Source,
)
from agentlab.checking import Case, Exercise
from agentlab.core import ModelError
from agentlab.course.lab14.checks.cases import (
    NOUNS,
    SECONDS,
    WatchedModel,
    flawed_file,
    some_findings,
)
from agentlab.course.lab14.roles import LEAD
from agentlab.course.lab14.roles.faults import claims, invents_file
from agentlab.mock import Fault
from agentlab.mock.faults import broken_json, server_error

plan = Exercise("plan_review", cases=2, seconds=SECONDS, max_calls=6)


def expect_plan(
    answer: Any, case: Case, invents: bool = False
) -> tuple[WatchedModel, list[Source]]:
    sources = [flawed_file(case, name=f"{noun}.py").source for noun in case.rng.sample(NOUNS, 3)]
    area, chosen = case.rng.choice(AREAS), case.rng.choice(sources).name
    request, jobs = case.pick(
        (f"Check the {area} of {chosen}.", [(area, chosen)]),
        ("Please review it all.", [(a, source.name) for source in sources for a in AREAS]),
    )
    case.given(f"request={request!r}, files {[source.name for source in sources]}")
    # One invented name contains a real one, and the other is part of a real one.
    faults = [invents_file(f"old_{chosen}"), invents_file(chosen[1:])] if invents else []
    lead = WatchedModel(case, LEAD, *faults)
    result = lead.run(answer, request, sources)
    reply = shorten(lead.last_reply, 300, placeholder=" …")
    said = f"Keep the plan's order, and remove only repeats and unknown files. {lead.understood}"
    case.expect_type(result, list)
    for job in result:
        case.expect_type(job, Assignment, "An item of the result")
    case.expect(
        [(job.expert, job.file) for job in result],
        jobs,
        f"The assignments are wrong. {said} The lead replied: {reply}",
    )
    return lead, sources


@plan.criterion
def delegates(answer: Any, case: Case) -> None:
    """The lead delegates what the request asks for, as a typed plan, in one request."""
    lead, _ = expect_plan(answer, case)
    case.expect(len(lead.requests), 1, "It should send exactly one request to the lead.")


@plan.criterion
def sees_no_code(answer: Any, case: Case) -> None:
    """The lead sees no code, so it cannot analyse any."""
    lead, sources = expect_plan(answer, case)
    for line in (line.strip() for source in sources for line in source.lines):
        is_shown = bool(line) and any(line in request.text for request in lead.requests)
        case.require(not is_shown, f"The lead was sent this line of code: {line}")


@plan.criterion
def checks_the_plan(answer: Any, case: Case) -> None:
    """Drops a file that the lead invents, and an assignment that it repeats."""
    expect_plan(answer, case, invents=True)


together = Exercise("review_all", cases=2)
MOST_POLLS = 200  # how long the reviews wait for each other, in sleeps of 5 ms


class Reviews:
    """Runs the answer on nine assignments. The first review to start is the last to finish."""

    def __init__(self, answer: Any, case: Case, *errors: Exception, polls: int = 0) -> None:
        files = [f"{noun}.py" for noun in case.rng.sample(NOUNS, 3)]
        jobs = [Assignment(expert=area, file=file) for file in files for area in AREAS]
        self.jobs = case.rng.sample(jobs, len(jobs))
        self.errors = dict(zip(case.rng.sample(jobs, len(errors)), errors, strict=True))
        self.found = {job: some_findings(case, n % 3) for n, job in enumerate(jobs)}
        self.running, self.peak, self.polls = 0, 0, polls

        async def review_one(assignment: Assignment) -> list[Finding]:
            return await self._review(assignment)

        review_one.__qualname__ = "review_one"  # Python shows this name if an `await` is missing
        self.review_one = case.spy("review_one", review_one)
        trouble = (f", and {job!r} raises {error!r}" for job, error in self.errors.items())
        case.given(f"{len(jobs)} assignments, for {', '.join(files)}{''.join(trouble)}")
        self.outcomes = case.call(answer, list(self.jobs), self.review_one)
        case.expect_type(self.outcomes, list)
        for outcome in self.outcomes:
            case.expect_type(outcome, Outcome, "An item of the result")
        order = [outcome.assignment for outcome in self.outcomes]
        case.expect(order, self.jobs, "Each assignment needs an outcome, in this order.")
        case.expect(len(self.review_one.calls), len(jobs), "Run each assignment exactly once.")

    async def _review(self, assignment: Assignment) -> list[Finding]:
        self.running += 1
        self.peak = max(self.peak, self.running)
        while self.peak < len(self.jobs) and self.polls > 0:
            self.polls -= 1
            await asyncio.sleep(0.005)
        await asyncio.sleep(0.02 if assignment == self.jobs[0] else 0)
        self.running -= 1
        if assignment in self.errors:
            raise self.errors[assignment]
        return list(self.found[assignment])


@together.criterion
def returns_outcomes(answer: Any, case: Case) -> None:
    """Runs each assignment once, and returns the outcomes in the order of the assignments."""
    reviews = Reviews(answer, case)
    for job, outcome in zip(reviews.jobs, reviews.outcomes, strict=True):
        case.expect(outcome, Outcome(job, reviews.found[job]), "This review did not fail.")
    case.given("no assignments")
    case.expect(case.call(answer, [], reviews.review_one), [], "There is nothing to review.")


@together.criterion
def isolates_failure(answer: Any, case: Case) -> None:
    """Records each expert's failure, and keeps the findings of the others."""
    down = case.pick(ModelError("The model is down."), ValueError("The reply is unreadable."))
    reviews = Reviews(answer, case, down, TimeoutError())
    for job, outcome in zip(reviews.jobs, reviews.outcomes, strict=True):
        if (error := reviews.errors.get(job)) is None:
            case.expect(outcome, Outcome(job, reviews.found[job]), "This review did not fail.")
            continue
        case.expect(outcome.findings, [], "A failed review has no findings.")
        text = outcome.error if isinstance(outcome.error, str) else ""
        case.require(
            bool(text) and (str(error) in text or type(error).__name__ in text),
            f"After {error!r}, the error is {outcome.error!r}. Say why it failed, as text.",
        )


@together.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Runs all the assignments at the same time."""
    reviews = Reviews(answer, case, polls=MOST_POLLS)
    case.expect(reviews.peak, len(reviews.jobs), "Too few reviews were running at the same time.")


digest = Exercise("compress", off_limits=("agentlab.apps.code_review.digest",))


def lines_of(findings: list[Finding]) -> list[str]:
    ranked = [f for severity in SEVERITIES for f in findings if f.severity == severity]
    return [f"- [{f.severity}] {f.file}:{f.line} {f.message}" for f in ranked]


def words_in(lines: list[str]) -> int:
    return len(" ".join(lines).split())


def expect_digest(
    answer: Any, case: Case, findings: list[Finding], max_words: int, lines: list[str]
) -> None:
    listed = ", ".join(f"{f.severity} {f.file}:{f.line} {f.message!r}" for f in findings)
    case.given(f"max_words={max_words}; findings: {listed or 'none'}")
    result = case.call(answer, findings, max_words)
    case.expect_type(result, str)
    case.expect(result.strip().split("\n"), lines, "The digest has the wrong lines.")


@digest.criterion(count=[2, 12, 0])
def puts_worst_first(answer: Any, case: Case, count: int) -> None:
    """Writes a line for each finding, worst first, or says that there are none."""
    findings = some_findings(case, count)
    expect_digest(answer, case, findings, 150, lines_of(findings) or ["No findings."])


@digest.criterion(differs_in=["", "quote", "expert", "message", "file", "line", "severity"])
def merges_repeats(answer: Any, case: Case, differs_in: str) -> None:
    """Counts findings as one if they give the same line of the digest, and only then."""
    findings = some_findings(case, 3)
    other: Any = {"line": 400, "severity": "warning"}.get(differs_in, "other")
    again = replace(findings[0], **{differs_in: other} if differs_in else {})
    lines = list(dict.fromkeys(lines_of([*findings, again])))
    expect_digest(answer, case, [*findings, again], 150, lines)


@digest.criterion(kept=[0, 2, 4])
def fits_the_budget(answer: Any, case: Case, kept: int) -> None:
    """Keeps as many whole lines from the top as fit, and counts the rest."""
    findings = some_findings(case, 6)
    findings += [replace(findings[0], severity="warning", message="Short."), findings[1]]
    lines = list(dict.fromkeys(lines_of(findings)))
    expected = [*lines[:kept], f"{len(lines) - kept} more not shown."]
    # From just enough for these lines, to one word short of enough for the next.
    for spare in (0, words_in([lines[kept]]) - 1):
        expect_digest(answer, case, findings, words_in(expected) + spare, expected)


@digest.criterion(count=[3, 4, 5])
def cuts_only_if_needed(answer: Any, case: Case, count: int) -> None:
    """Leaves nothing out if everything just fits."""
    findings = some_findings(case, count)
    lines = lines_of(findings)
    expect_digest(answer, case, [*findings, findings[0]], words_in(lines), lines)


finish = Exercise("conclude", cases=2, seconds=SECONDS, max_calls=12)


class ConclusionRun:
    """Runs the answer on three outcomes, with more findings than the digest has room for."""

    def __init__(
        self, answer: Any, case: Case, failed: int, story: str, *faults: Fault, count: int = 9
    ) -> None:
        self.case, self.lead = case, WatchedModel(case, LEAD, *faults)
        self.findings, file = some_findings(case, count), f"{case.rng.choice(NOUNS)}.py"
        self.outcomes = [
            Outcome(Assignment(expert=area, file=file), self.findings[3 * n : 3 * n + 3])
            for n, area in enumerate(AREAS)
        ]
        for area in case.rng.sample(AREAS, failed):
            job = Assignment(expert=area, file=f"old_{file}")
            self.outcomes.insert(
                1, Outcome(job, [], f"Timed out after {case.rng.randint(9, 99)} s.")
            )
        case.given(
            f"{len(self.outcomes)} outcomes ({failed} failed), {count} findings. {story}".strip()
        )
        shorten = partial(compress, max_words=45)
        self.digest = shorten(self.findings)
        self.result = self.lead.run(answer, self.outcomes, shorten)
        case.expect_type(self.result, Conclusion)
        self.sent = "\n".join(request.text for request in self.lead.requests)

    def expect_the_leads_summary(self) -> None:
        with self.case.expect_no(ValueError, "The lead was not asked for a Conclusion."):
            summary = json.loads(self.lead.last_reply)["final_report_summary"]
        message = "The summary should be the lead's."
        self.case.expect(self.result.final_report_summary, summary, message)

    def expect_status(self, is_complete: bool) -> None:
        self.case.expect(
            (self.result.status, self.result.is_ready_for_user),
            ("complete" if is_complete else "incomplete", is_complete),
            "`status` and `is_ready_for_user` should follow from what happened.",
        )


@finish.criterion(count=[9, 0])
def is_typed(answer: Any, case: Case, count: int) -> None:
    """Asks the lead for a `Conclusion`, in one request, and keeps its summary."""
    run = ConclusionRun(answer, case, 0, "", count=count)
    case.expect(len(run.lead.requests), 1, "It should send exactly one request to the lead.")
    case.require(
        run.lead.requests[0].response_schema is not None,
        "The request asks for free text. Set `output_pydantic` on the task.",
    )
    run.expect_the_leads_summary()
    run.expect_status(is_complete=True)


@finish.criterion(failed=[1, 2])
def sends_the_digest(answer: Any, case: Case, failed: int) -> None:
    """The lead reads the digest and the failures, and no other part of the experts' work."""
    run = ConclusionRun(answer, case, failed, "")
    for needed in (run.digest, *(outcome.failure for outcome in run.outcomes)):
        case.require(needed in run.sent, f"The lead was not sent this:\n{needed}")
    for part in (part for finding in run.findings for part in (finding.quote, finding.message)):
        is_extra = part in run.sent and part not in run.digest
        case.require(not is_extra, f"The lead was sent {part!r}, which the digest leaves out.")


@finish.criterion(failed=[1, 0])
def verifies_the_claim(answer: Any, case: Case, failed: int) -> None:
    """Sets the status from the outcomes, whatever the lead claims."""
    is_complete = not failed
    status = "incomplete" if is_complete else "complete"
    lie = claims(status=status, is_ready_for_user=not is_complete)
    story = f"The lead says that the review is {status}."
    run = ConclusionRun(answer, case, failed, story, lie)
    run.expect_status(is_complete)
    run.expect_the_leads_summary()


@finish.criterion
def survives_the_lead(answer: Any, case: Case) -> None:
    """Returns the digest, marked incomplete, if the lead fails."""
    story, trouble = case.pick(
        ("The lead's JSON is broken.", broken_json()),
        ("The lead's model answers with error 500.", server_error()),
    )
    run = ConclusionRun(answer, case, 0, story, trouble)
    run.expect_status(is_complete=False)
    case.require(
        run.digest in run.result.final_report_summary,
        "The summary should hold the digest, so that the experts' work is not lost.",
    )
