import asyncio
import contextlib
import re
from dataclasses import replace

from crewai import Agent, Crew, Task

from agentlab.apps.code_review import digest, evidence
from agentlab.apps.code_review.replies import FINDING_FORMAT, parse_reply
from agentlab.apps.code_review.types import AREAS, SEVERITIES, Assignment, Conclusion, Outcome, Plan
from agentlab.workshop.authoring.samples import right, wrong

BAR, LIMIT = "Skip minor issues.", "Never write more than two hundred words."


def expert_with(area, llm, *rules):
    backstory = " ".join(rules)
    return Agent(role="Reviewer", goal=f"Look at {area} alone.", backstory=backstory, llm=llm)


@right("hire_expert")
def in_other_words(area, llm):
    others = " and ".join(other for other in AREAS if other != area)
    form = "Give a bulleted list, and quote the line."
    return expert_with(area, llm, f"Ignore {others}.", BAR, LIMIT, form)


@wrong("hire_expert", fails="keeps_to_its_area", hard_coded=True)
def always_security(area, llm):
    return expert_with("security", llm, BAR, LIMIT, FINDING_FORMAT)


@wrong("hire_expert", fails="skips_trifles")
def sets_no_bar(area, llm):
    return expert_with(area, llm, LIMIT, FINDING_FORMAT)


@wrong("hire_expert", fails="uses_the_format")
def forgets_the_f_string(area, llm):
    return expert_with(area, llm, BAR, LIMIT, "Use bullets. {FINDING_FORMAT}")


@wrong("hire_expert", fails="is_brief")
def only_says_be_brief(area, llm):
    return expert_with(area, llm, BAR, "Be brief.", FINDING_FORMAT)


@wrong("hire_expert", fails="keeps_to_its_area")
def forgets_the_model(area, llm):
    return Agent(role=area, goal=BAR, backstory=LIMIT + FINDING_FORMAT)


async def kickoff(agent, description, inputs=None, **options):
    task = Task(description=description, expected_output="A reply.", agent=agent, **options)
    return await Crew(agents=[agent], tasks=[task]).akickoff(inputs)


@right("ask_expert")
async def through_inputs(expert, source, feedback=""):
    inputs = {"note": feedback, "code": source.listing}
    return str(await kickoff(expert, "{note}\n{code}", inputs))


@wrong("ask_expert", fails="sends_the_code")
async def sends_the_name(expert, source, feedback=""):
    return (await kickoff(expert, f"Review {source.name}. {feedback}")).raw


@wrong("ask_expert", fails="sends_the_code")
async def makes_the_code_a_template(expert, source, feedback=""):
    return (await kickoff(expert, source.listing + "\n{note}", {"note": feedback})).raw


@wrong("ask_expert", fails="follows_the_code", hard_coded=True)
async def same_findings(expert, source, feedback=""):
    await through_inputs(expert, source, feedback)
    return "- [high] line 6: `db.execute` SQL injection."


@wrong("ask_expert", fails="carries_feedback")
async def drops_feedback(expert, source, feedback=""):
    return await through_inputs(expert, source)


@wrong("ask_expert", fails="carries_feedback")
async def sends_feedback_without_the_code(expert, source, feedback=""):
    return (await kickoff(expert, feedback or source.listing)).raw


@wrong("ask_expert", fails="carries_feedback")
async def makes_the_feedback_a_template(expert, source, feedback=""):
    return (await kickoff(expert, "{code}\n" + feedback, {"code": source.listing})).raw


@wrong("ask_expert", fails="lets_failure_out")
async def hides_the_outage(expert, source, feedback=""):
    with contextlib.suppress(Exception):
        return await through_inputs(expert, source, feedback)
    return "No findings."


def squeeze(text):
    return re.sub(r"\s", "", text)


@right("prove")
def by_lookup(finding, source):
    line = dict(enumerate(source.lines, 1)).get(finding.line)
    if line and finding.quote.strip() and squeeze(finding.quote) in squeeze(line):
        return finding
    return replace(finding, severity="warning", line=None if line is None else finding.line)


@wrong("prove", fails="warns_of_the_unproven")
def anywhere_in_the_file(finding, source):
    return finding if squeeze(finding.quote) in squeeze(source.text) else by_lookup(finding, source)


@wrong("prove", fails="warns_of_the_unproven")
def ignores_letter_case(finding, source):
    proved = by_lookup(replace(finding, quote=finding.quote.lower()), source)
    return replace(proved, quote=finding.quote)


@wrong("prove", fails="warns_of_the_unproven")
def takes_a_blank_line_for_no_line(finding, source):
    proved = by_lookup(finding, source)
    return proved if proved.line and source.lines[proved.line - 1] else replace(proved, line=None)


@wrong("prove", fails="forgets_impossible_lines")
def tests_the_quote_before_the_line(finding, source):
    return by_lookup(finding, source) if finding.quote else replace(finding, severity="warning")


@wrong("prove", fails="ignores_whitespace")
def to_the_letter(finding, source):
    is_there = finding.quote in source.text
    return by_lookup(finding, source) if is_there else replace(finding, severity="warning")


@wrong("prove", fails="keeps_the_proven")
def counts_from_zero(finding, source):
    return by_lookup(finding, replace(source, text=source.text.partition("\n")[2]))


@wrong("prove", fails="forgets_impossible_lines", hard_coded=True)
def knows_the_example(finding, source):
    return replace(finding, severity="warning") if finding.quote == "eval(password)" else finding


@wrong("prove", fails="keeps_the_proven")
def borrows_the_proof(finding, source):
    return evidence.prove(finding, source)


@right("consult")
async def by_recursion(area, source, ask, prove, feedback="", left=3):
    try:
        findings = [prove(f, source) for f in parse_reply(await ask(feedback), area, source)]
    except ValueError:
        if left == 1:
            raise
        return await by_recursion(area, source, ask, prove, "Use the format.", left - 1)
    doubts = "\n".join(f.quote for f in findings if f.severity == "warning")
    if doubts and left > 1:
        return await by_recursion(area, source, ask, prove, f"Not there:\n{doubts}", left - 1)
    return findings


@wrong("consult", fails="stops_at_three")
async def until_it_agrees(area, source, ask, prove):
    return await by_recursion(area, source, ask, prove, left=10**6)


@wrong("consult", fails="trusts_proof")
async def always_asks_again(area, source, ask, prove):
    await ask("")
    return await by_recursion(area, source, ask, prove, left=2)


@wrong("consult", fails="names_the_unproven", hard_coded=True)
async def names_the_example(area, source, ask, prove):
    return await by_recursion(area, source, lambda f: ask(f and "Not eval(password)"), prove)


@wrong("consult", fails="names_the_unproven")
async def repeats_the_first_feedback(area, source, ask, prove):
    sent = []

    def ask_again(feedback):
        sent.append(feedback)
        return ask(sent[:2][-1])

    return await by_recursion(area, source, ask_again, prove)


@wrong("consult", fails="names_the_unproven")
async def adds_up_the_replies(area, source, ask, prove):
    proved = []
    await by_recursion(area, source, ask, lambda *args: proved.append(prove(*args)) or proved[-1])
    return proved


@wrong("consult", fails="survives_rambling")
async def unreadable_is_clean(area, source, ask, prove):
    with contextlib.suppress(ValueError):
        return await by_recursion(area, source, ask, prove)
    return []


async def ask_for_plan(llm, request, files, order="Hand each file to the right experts."):
    lead = Agent(role="Lead", goal=order, backstory="You have a team.", llm=llm)
    lines = "\n".join(f"* {file}" for file in files)
    result = await kickoff(lead, f"{lines}\nRequest: {request}", output_json=Plan)
    return Plan(**result.json_dict).assignments


@right("plan_review")
async def as_json(llm, request, sources, **options):
    names, kept = [source.name for source in sources], []
    for job in await ask_for_plan(llm, request, names, **options):
        if job.file in names and job not in kept:
            kept.append(job)
    return kept


@wrong("plan_review", fails="delegates")
async def never_says_delegate(llm, request, sources):
    return await as_json(llm, request, sources, order="Get it done.")


@wrong("plan_review", fails="delegates", hard_coded=True)
async def plans_it_all_itself(llm, request, sources):
    return [Assignment(expert=area, file=source.name) for source in sources for area in AREAS]


@wrong("plan_review", fails="sees_no_code")
async def shows_the_code(llm, request, sources):
    return await ask_for_plan(llm, request, [source.listing for source in sources])


@wrong("plan_review", fails="checks_the_plan")
async def trusts_the_plan(llm, request, sources):
    return await ask_for_plan(llm, request, [source.name for source in sources])


@wrong("plan_review", fails="checks_the_plan")
async def matches_part_of_a_name(llm, request, sources):
    names = [source.name for source in sources]
    jobs = dict.fromkeys(await ask_for_plan(llm, request, names))
    return [job for job in jobs if job.file in ", ".join(names)]


@right("review_all")
async def with_returned_exceptions(assignments, review_one, say=repr):
    results = await asyncio.gather(*map(review_one, assignments), return_exceptions=True)
    return [
        Outcome(job, [], say(result)) if isinstance(result, Exception) else Outcome(job, result)
        for job, result in zip(assignments, results, strict=True)
    ]


@wrong("review_all", fails="overlaps")
async def one_by_one(assignments, review_one):
    return [(await with_returned_exceptions([job], review_one))[0] for job in assignments]


@wrong("review_all", fails="isolates_failure")
async def empty_error(assignments, review_one):
    return await with_returned_exceptions(assignments, review_one, say=str)


@wrong("review_all", fails="isolates_failure")
async def never_says_why(assignments, review_one):
    return await with_returned_exceptions(assignments, review_one, say=lambda error: "failed")


@wrong("review_all", fails="overlaps")
async def one_file_at_a_time(assignments, review_one):
    done = {}
    for file in {job.file for job in assignments}:
        jobs = [job for job in assignments if job.file == file]
        done |= zip(jobs, await with_returned_exceptions(jobs, review_one), strict=True)
    return [done[job] for job in assignments]


@wrong("review_all", fails="returns_outcomes")
async def takes_no_findings_for_a_failure(assignments, review_one):
    outcomes = await with_returned_exceptions(assignments, review_one)
    return [o if o.findings or o.error else replace(o, error="No result.") for o in outcomes]


@wrong("review_all", fails="returns_outcomes", hard_coded=True)
async def always_orders(assignments, review_one):
    jobs = [Assignment(expert=area, file="orders.py") for area in AREAS]
    return await with_returned_exceptions(jobs, review_one)


def lines_of(findings):
    lines = []
    for severity in SEVERITIES:
        for f in findings:
            line = f"- [{f.severity}] {f.file}:{f.line} {f.message}"
            if f.severity == severity and line not in lines:
                lines.append(line)
    return lines


@right("compress")
def from_the_bottom(findings, max_words=150):
    lines = lines_of(findings)
    for cut in range(len(lines) + 1):
        text = "\n".join(lines[: len(lines) - cut] + [f"{cut} more not shown."] * bool(cut))
        if len(text.split()) <= max_words:
            return text or "No findings."
    raise AssertionError


@wrong("compress", fails="puts_worst_first")
def alphabetical(findings, max_words=150):
    return "\n".join(sorted(lines_of(findings))) or "No findings."


@wrong("compress", fails="merges_repeats")
def keeps_repeats(findings, max_words=150):
    ranked = sorted(findings, key=lambda f: SEVERITIES.index(f.severity))
    return "\n".join(lines_of([f])[0] for f in ranked) or "No findings."


@wrong("compress", fails="fits_the_budget", hard_coded=True)
def always_150(findings, max_words=150):
    return from_the_bottom(findings)


@wrong("compress", fails="merges_repeats")
def merges_by_place(findings, max_words=150):
    return from_the_bottom(list({f.place: f for f in findings}.values()), max_words)


@wrong("compress", fails="fits_the_budget")
def counts_repeats_as_not_shown(findings, max_words=150):
    text = from_the_bottom(findings, max_words)
    return re.sub(r"\d+ more", f"{len(findings) - text.count('- [')} more", text)


@wrong("compress", fails="fits_the_budget")
def skips_to_a_shorter_line(findings, max_words=150):
    lines, kept = lines_of(findings), []
    if len(" ".join(lines).split()) <= max_words:
        return from_the_bottom(findings, max_words)
    for line in lines:
        if len(" ".join([*kept, line]).split()) <= max_words - 4:
            kept.append(line)
    return "\n".join([*kept, f"{len(lines) - len(kept)} more not shown."])


@wrong("compress", fails="cuts_only_if_needed")
def always_saves_room(findings, max_words=150):
    return from_the_bottom(findings, max(4, max_words - 4))


@wrong("compress", fails="puts_worst_first")
def borrows_the_digest(findings, max_words=150):
    return digest.compress(findings, max_words)


def all_findings(outcomes):
    return [finding for outcome in outcomes for finding in outcome.findings]


async def ask_the_lead(llm, outcomes, text):
    lead = Agent(role="Lead", goal="Sum up.", backstory="", llm=llm, max_retry_limit=0)
    failures = " ".join(outcome.failure for outcome in outcomes)
    return (await kickoff(lead, f"{failures}\n{text}", output_pydantic=Conclusion)).pydantic


def corrected(said, outcomes):
    ready = not any(outcome.error for outcome in outcomes)
    facts = {"status": "complete" if ready else "incomplete", "is_ready_for_user": ready}
    return said.model_copy(update=facts)


@right("conclude")
async def by_correcting(llm, outcomes, compress):
    text = compress(all_findings(outcomes))
    with contextlib.suppress(Exception):
        return corrected(await ask_the_lead(llm, outcomes, text), outcomes)
    return Conclusion(status="incomplete", final_report_summary=text, is_ready_for_user=False)


@wrong("conclude", fails="verifies_the_claim")
async def believes_the_lead(llm, outcomes, compress):
    return await ask_the_lead(llm, outcomes, compress(all_findings(outcomes)))


@wrong("conclude", fails="survives_the_lead")
async def dies_with_the_lead(llm, outcomes, compress):
    return corrected(await believes_the_lead(llm, outcomes, compress), outcomes)


@wrong("conclude", fails="sends_the_digest")
async def sends_everything(llm, outcomes, compress):
    return await by_correcting(llm, outcomes, lambda found: f"{compress(found)}\n{found}")


@wrong("conclude", fails="verifies_the_claim")
async def drops_the_summary_after_a_failure(llm, outcomes, compress):
    said = await by_correcting(llm, outcomes, compress)
    summary = {"final_report_summary": compress(all_findings(outcomes))}
    return said if said.is_ready_for_user else said.model_copy(update=summary)


@wrong("conclude", fails="is_typed")
async def takes_no_findings_for_incomplete(llm, outcomes, compress):
    said = await by_correcting(llm, outcomes, compress)
    return said if all_findings(outcomes) else said.model_copy(update={"status": "incomplete"})


@wrong("conclude", fails="is_typed", hard_coded=True)
async def always_complete(llm, outcomes, compress):
    return Conclusion(status="complete", final_report_summary="Done.", is_ready_for_user=True)
