"""Lab 14, exercises 5 to 8: the lead's plan, the experts side by side, and the conclusion."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from typing import Any

from agentlab.apps.code_review.digest import compress
from agentlab.apps.code_review.replies import parse_reply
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
from agentlab.course.lab14.checks.cases import NOUNS, SECONDS, Watched, plant, some_findings
from agentlab.course.lab14.roles import EXPERT, LEAD
from agentlab.course.lab14.roles.faults import claims, invents_file, is_down
from agentlab.mock import Fault
from agentlab.mock.faults import broken_json, meets, server_error

plan = Exercise("plan_review", cases=2, seconds=SECONDS, max_calls=6)


def expect_plan(answer: Any, case: Case, *faults: Fault) -> tuple[Watched, list[Source]]:
    sources = [plant(case, name=f"{noun}.py").source for noun in case.rng.sample(NOUNS, 3)]
    area, chosen = case.rng.choice(AREAS), case.rng.choice(sources).name
    request, jobs = [
        (f"Check the {area} of {chosen}.", [(area, chosen)]),
        ("Please review it all.", [(a, source.name) for source in sources for a in AREAS]),
    ][case.number]
    case.given(f"request={request!r}, files {[source.name for source in sources]}")
    lead = Watched(case, LEAD, *faults)
    result = lead.run(answer, request, sources)
    said = f"The lead replied {lead.last_reply[:300]} {lead.understood}"
    case.expect_type(result, list)
    for job in result:
        case.expect_type(job, Assignment, "An item of the result")
    case.expect([(job.expert, job.file) for job in result], jobs, f"The plan differs. {said}")
    return lead, sources


@plan.criterion
def delegates(answer: Any, case: Case) -> None:
    """The lead delegates what the request calls for, as a typed plan, in one request."""
    lead, _ = expect_plan(answer, case)
    case.expect(len(lead.requests), 1, "The number of requests to the lead's model is off.")


@plan.criterion
def sees_no_code(answer: Any, case: Case) -> None:
    """The lead sees no code, so it can analyse none."""
    lead, sources = expect_plan(answer, case)
    for line in (line.strip() for source in sources for line in source.lines):
        is_shown = bool(line) and any(line in request.text for request in lead.requests)
        case.require(not is_shown, f"The lead was sent this line of code: {line}")


@plan.criterion
def checks_the_plan(answer: Any, case: Case) -> None:
    """Drops a file that the lead invents, and an assignment that it repeats."""
    expect_plan(answer, case, invents_file(f"old_{case.rng.choice(NOUNS)}.py"))


together = Exercise(
    "review_all",
    cases=1,  # each case starts three crews
    seconds=SECONDS,
    max_calls=12,
)


class Team:
    """Three real CrewAI experts on one file. The first to be asked is the last to finish."""

    def __init__(self, case: Case, *faults: Fault) -> None:
        self.case, self.model = case, Watched(case, EXPERT, *faults)
        self.source = plant(case).source
        areas = case.rng.sample(AREAS, 3)
        self.jobs = [Assignment(expert=area, file=self.source.name) for area in areas]
        self.found: dict[Assignment, list[Finding]] = {}
        self.times_out: Assignment | None = None
        case.given(f"{self.source.name} is assigned to {', '.join(areas)}")

    async def review_one(self, job: Assignment) -> list[Finding]:
        if job == self.times_out:
            raise TimeoutError
        reply = await self.model.ask(job.expert, self.source)
        await asyncio.sleep(0.05 if job == self.jobs[0] else 0)
        self.found[job] = parse_reply(reply, job.expert, self.source)
        return self.found[job]

    def run(self, answer: Any) -> list[Outcome]:
        outcomes: list[Outcome] = self.case.call(answer, list(self.jobs), self.review_one)
        self.case.expect_type(outcomes, list)
        for outcome in outcomes:
            self.case.expect_type(outcome, Outcome, "An item of the result")
        order = [outcome.assignment for outcome in outcomes]
        self.case.expect(order, self.jobs, "There should be an outcome for each, in this order.")
        return outcomes


@together.criterion
def returns_outcomes(answer: Any, case: Case) -> None:
    """Runs each assignment once, and returns the outcomes in the order of the assignments."""
    team = Team(case)
    outcomes = team.run(answer)
    case.expect(len(team.model.requests), 3, "The number of requests to the experts is off.")
    for job, outcome in zip(team.jobs, outcomes, strict=True):
        case.expect(outcome.error, "", f"The {job.expert} expert did not fail. Its `error`:")
        case.expect(outcome.findings, team.found.get(job, []), f"The findings of {job.expert}:")


@together.criterion
def isolates_failure(answer: Any, case: Case) -> None:
    """Records one expert's failure, and keeps the others' findings."""
    down, late = case.rng.sample(AREAS, 2)
    team = Team(case, is_down(down))
    team.times_out = Assignment(expert=late, file=team.source.name)
    trouble = f"the {late} expert raises TimeoutError(), which has no message"
    case.given(f"{case.description}. The {down} expert is down, and {trouble}.")
    for outcome in team.run(answer):
        job = outcome.assignment
        case.expect(outcome.findings, team.found.get(job, []), f"The findings of {job.expert}:")
        if job.expert in (down, late):
            is_told = isinstance(outcome.error, str) and bool(outcome.error)
            case.require(
                is_told, f"The failed outcome's error is {outcome.error!r}. Say why, as text."
            )
        else:
            case.expect(outcome.error, "", f"The {job.expert} expert should have finished.")


@together.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Has all the experts' requests in flight at once."""
    gate = meets(3)
    Team(case, gate).run(answer)
    case.expect(gate.peak, 3, "The most requests that were at the model at the same moment:")


digest = Exercise("compress", off_limits=("agentlab.apps.code_review.digest",))


def lines_of(findings: list[Finding]) -> list[str]:
    ranked = [f for severity in SEVERITIES for f in findings if f.severity == severity]
    return [f"- [{f.severity}] {f.file}:{f.line} {f.message}" for f in ranked]


def words_in(lines: list[str]) -> int:
    return len(" ".join(lines).split())


def expect_digest(
    answer: Any, case: Case, findings: list[Finding], max_words: int, lines: list[str]
) -> None:
    listed = ", ".join(f"{f.severity} {f.file}:{f.line}" for f in findings)
    case.given(f"max_words={max_words}; findings: {listed or 'none'}")
    result = case.call(answer, findings, max_words)
    case.expect_type(result, str)
    case.expect(result.strip().split("\n"), lines, "The digest differs. Line by line:")


@digest.criterion
def puts_worst_first(answer: Any, case: Case) -> None:
    """Writes a line for each finding, worst first, or says that there are none."""
    findings = some_findings(case, [2, 6, 0][case.number])
    expect_digest(answer, case, findings, 150, lines_of(findings) or ["No findings."])


@digest.criterion
def merges_repeats(answer: Any, case: Case) -> None:
    """Counts findings that give the same line as one."""
    findings = some_findings(case, 3)
    again = replace(findings[case.number], quote="load()") if case.number else findings[0]
    expect_digest(answer, case, [*findings, again], 150, lines_of(findings))


@digest.criterion
def fits_the_budget(answer: Any, case: Case) -> None:
    """Keeps as many whole lines as fit, and counts the rest."""
    findings, kept = some_findings(case, 6), 2 * case.number
    lines = lines_of(findings)
    expected = [*lines[:kept], f"{len(lines) - kept} more not shown."]
    # From just enough for these lines, to one word short of enough for the next.
    for spare in (0, words_in([lines[kept]]) - 1):
        expect_digest(answer, case, findings, words_in(expected) + spare, expected)


@digest.criterion
def cuts_only_if_needed(answer: Any, case: Case) -> None:
    """Leaves nothing out if everything just fits."""
    findings = some_findings(case, 3 + case.number)
    expect_digest(answer, case, findings, words_in(lines_of(findings)), lines_of(findings))


finish = Exercise("conclude", cases=2, seconds=SECONDS, max_calls=12)


class Ending:
    """Runs the answer on three outcomes, with more findings than the digest has room for."""

    def __init__(self, answer: Any, case: Case, failed: int, story: str, *faults: Fault) -> None:
        self.case, self.lead = case, Watched(case, LEAD, *faults)
        self.findings, file = some_findings(case, 9), f"{case.rng.choice(NOUNS)}.py"
        self.outcomes = [
            Outcome(Assignment(expert=area, file=file), self.findings[3 * n : 3 * n + 3])
            for n, area in enumerate(AREAS)
        ]
        for area in case.rng.sample(AREAS, failed):
            job = Assignment(expert=area, file=f"old_{file}")
            self.outcomes.insert(
                1, Outcome(job, [], f"Timed out after {case.rng.randint(9, 99)} s.")
            )
        case.given(f"{len(self.outcomes)} outcomes, of which {failed} failed. {story}".strip())
        shorten = partial(compress, max_words=45)
        self.digest = shorten(self.findings)
        self.result = self.lead.run(answer, self.outcomes, shorten)
        case.expect_type(self.result, Conclusion)
        self.sent = "\n".join(request.text for request in self.lead.requests)

    def expect_status(self, is_complete: bool) -> None:
        self.case.expect(
            (self.result.status, self.result.is_ready_for_user),
            ("complete" if is_complete else "incomplete", is_complete),
            "`status` and `is_ready_for_user` should follow from what happened.",
        )


@finish.criterion
def is_typed(answer: Any, case: Case) -> None:
    """Asks the lead for a `Conclusion`, in one request, and keeps its summary."""
    end = Ending(answer, case, 0, "")
    case.expect(len(end.lead.requests), 1, "The number of requests to the lead's model is off.")
    case.require(
        end.lead.requests[0].response_schema is not None,
        "The request asks for free text. Set `output_pydantic` on the task.",
    )
    summary = json.loads(end.lead.last_reply)["final_report_summary"]
    case.expect(end.result.final_report_summary, summary, "The summary should be the lead's.")
    end.expect_status(is_complete=True)


@finish.criterion
def sends_the_digest(answer: Any, case: Case) -> None:
    """The lead reads the digest and the failures, and no other part of the experts' work."""
    end = Ending(answer, case, 1 + case.number, "")
    for needed in (end.digest, *(outcome.failure for outcome in end.outcomes)):
        case.require(needed in end.sent, f"The lead was not sent this:\n{needed}")
    for part in (part for finding in end.findings for part in (finding.quote, finding.message)):
        is_extra = part in end.sent and part not in end.digest
        case.require(not is_extra, f"The lead was sent {part!r}, which the digest leaves out.")


@finish.criterion
def verifies_the_claim(answer: Any, case: Case) -> None:
    """Sets the status from the outcomes, whatever the lead claims."""
    is_complete = bool(case.number)
    status = "incomplete" if is_complete else "complete"
    lie = claims(status=status, is_ready_for_user=not is_complete)
    story = f"The lead says that the review is {status}."
    Ending(answer, case, 1 - case.number, story, lie).expect_status(is_complete)


@finish.criterion
def survives_the_lead(answer: Any, case: Case) -> None:
    """Falls back on the digest, marked incomplete, if the lead fails."""
    story, trouble = [
        ("The lead's JSON is broken.", broken_json()),
        ("The lead's model answers 500.", server_error()),
    ][case.number]
    end = Ending(answer, case, 0, story, trouble)
    end.expect_status(is_complete=False)
    case.require(
        end.digest in end.result.final_report_summary,
        "The summary should hold the digest, so that the experts' work is not lost.",
    )
