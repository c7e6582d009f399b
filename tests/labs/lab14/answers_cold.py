"""Answers written from the learner's notebook alone."""

import asyncio
from dataclasses import replace

from crewai import Agent, Crew, Task

from agentlab.apps.code_review.replies import FINDING_FORMAT, parse_reply
from agentlab.apps.code_review.types import SEVERITIES, Conclusion, Outcome
from agentlab.workshop.authoring.samples import right, wrong


@right("hire_expert")
def in_few_words(area, llm):
    return Agent(
        role=f"{area.title()} auditor",
        goal=f"Stick to {area}. No nitpicks: just the critical stuff.",
        backstory=f"Use bullets. Keep to a 200-word maximum. Format: {FINDING_FORMAT}",
        llm=llm,
    )


@wrong("prove", fails="forgets_impossible_lines")
def waits_for_an_index_error(finding, source):
    try:
        line = source.lines[finding.line - 1]
    except (IndexError, TypeError):
        return replace(finding, severity="warning", line=None)
    quote = "".join(finding.quote.split())
    return (
        finding
        if quote and quote in "".join(line.split())
        else replace(finding, severity="warning")
    )


@wrong("consult", fails="survives_rambling")
async def falls_back_on_an_earlier_reply(area, source, ask, prove):
    feedback, found = "", None
    for _ in range(3):
        try:
            found = [prove(f, source) for f in parse_reply(await ask(feedback), area, source)]
        except ValueError as error:
            feedback = str(error)
            continue
        feedback = "\n".join(f.quote for f in found if f.severity == "warning")
        if not feedback:
            break
    if found is None:
        raise ValueError("unreadable")
    return found


@wrong("review_all", fails="returns_outcomes")
async def none_for_no_error(assignments, review_one):
    async def one(a):
        try:
            return Outcome(a, await review_one(a), None)
        except Exception as e:
            return Outcome(a, [], f"{type(e).__name__}: {e}")

    return await asyncio.gather(*map(one, assignments))


@right("compress")
def leaves_out_a_missing_line(findings, max_words=150):
    lines = []
    for s in SEVERITIES:
        for f in findings:
            line = f"- [{s}] {f.file}{'' if f.line is None else f':{f.line}'} {f.message}"
            if f.severity == s and line not in lines:
                lines.append(line)
    if len(" ".join(lines).split()) <= max_words:
        return "\n".join(lines) or "No findings."
    kept = []
    while len(" ".join(lines[: len(kept) + 1]).split()) + 4 <= max_words:
        kept.append(lines[len(kept)])
    return "\n".join([*kept, f"{len(lines) - len(kept)} more not shown."])


@wrong("conclude", fails="verifies_the_claim")
async def only_ever_downgrades(llm, outcomes, compress):
    digest = compress([f for o in outcomes for f in o.findings])
    failures = "\n".join(o.failure for o in outcomes if o.failure)
    lead = Agent(role="lead", goal="Sum up", backstory="", llm=llm)
    task = Task(
        description=f"{digest}\n{failures}",
        expected_output="Verdict",
        agent=lead,
        output_pydantic=Conclusion,
    )
    try:
        said = (await Crew(agents=[lead], tasks=[task]).kickoff_async()).pydantic
    except Exception:
        return Conclusion(status="incomplete", final_report_summary=digest, is_ready_for_user=False)
    return (
        said.model_copy(update={"status": "incomplete", "is_ready_for_user": False})
        if failures
        else said
    )


@wrong("consult", fails="survives_rambling")
async def only_says_try_again(area, source, ask, prove):
    feedback = ""
    for attempt in range(3):
        reply = await ask(feedback)
        try:
            found = [prove(f, source) for f in parse_reply(reply, area, source)]
        except ValueError:
            if attempt == 2:
                raise
            feedback = "Please try again."
            continue
        bad = [f for f in found if f.severity == "warning"]
        if not bad:
            break
        feedback = "Not in the file: " + ", ".join(f.quote for f in bad)
    return found
