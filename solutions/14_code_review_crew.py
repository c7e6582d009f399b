# %% [markdown]
# This is a project. You will build a code reviewer on CrewAI, prompts and all: a lead who hands
# Python files to security, performance and style experts, and a report that a build server could
# act on.
#
# Getting four agents to say something about code takes ten minutes. The rest of the time goes on
# making the report true. You are done when the requests that reach the model show that:
#
# 1. the experts run **concurrently**;
# 2. the lead **delegates**, and analyses nothing;
# 3. context is **compressed** before the lead sums up;
# 4. completion is **typed data**;
# 5. every loop is **bounded**.
#
# ```mermaid
# flowchart LR
#     P[Lead plans] --> S[Security] & F[Performance] & Y[Style]
#     S & F & Y --> V[Prove each finding] --> C[Compress] --> L[Lead concludes]
# ```
#
# By the end you can:
#
# - write an expert's prompt, and hold its findings to their evidence;
# - keep a crew going when one member fails, and report the gap;
# - let a model plan and sum up, while your code has the last word.
#
# Each exercise is checked alone, so you can skip one and come back. The last section joins all
# eight. After exercise 4 is a good place for a break.

# %%
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

from agentlab import open_lab
from agentlab.apps.clients import autogen_client, crewai_llm
from agentlab.apps.code_review.replies import FINDING_FORMAT, parse_reply
from agentlab.apps.code_review.types import AREAS, SEVERITIES, Finding, Source
from agentlab.apps.code_review.types import Assignment, Conclusion, Outcome, Plan
from agentlab.core import Fuse
from agentlab.course.lab14.scenario import (
    LOGIN,
    ORDERS,
    SHOP,
    STOCK,
    audit,
    claims,
    findings_table,
    invents_finding,
    is_down,
    timeline,
)
from agentlab.mock.faults import meets

lab = open_lab("14")

# %% [markdown]
# `open_lab` has turned CrewAI's telemetry off, so now it can be imported. `answer_of` runs a crew
# of one agent, for the demonstrations.

# %%
from crewai import Agent, BaseLLM, Crew, Task


async def answer_of(agent, description, **options):
    task = Task(description=description, expected_output="Your answer.", agent=agent, **options)
    return await Crew(agents=[agent], tasks=[task]).kickoff_async()


# %% [markdown]
# ## The code under review
#
# A small web shop has three files: `LOGIN`, `ORDERS` and `STOCK`. Each is a `Source`, with a
# `name`, its `text` and its `lines`. Its `listing` numbers the lines, because models count them
# badly.
#
# Be the first reviewer. Which lines of this file would you not let into production?

# %%
print(ORDERS.listing)

# %% [markdown]
# The mock's expert has never seen this shop. It parses whatever code is in its request, never runs
# it, and knows a few dozen kinds of flaw. Edit the code, and its findings change.
#
# ## 1 · An expert is its prompt
#
# **Predict:** what comes back from a reviewer who is told only to be thorough?

# %%
llm = crewai_llm(lab.mock().endpoint("mock-code-expert"))
keen = Agent(role="a code reviewer", goal="Be thorough.", backstory="You love code.", llm=llm)

essay = (await answer_of(keen, ORDERS.listing)).raw
print(len(essay.split()), "words:", essay)

# %% [markdown]
# Your lines are probably in there, among missing docstrings. No program could pick them out,
# and three such reviewers would say it all three times. An expert needs one of the three `AREAS`, a
# bar for what is worth saying, a length, and a form that code can read. This is the form that
# `parse_reply` reads:

# %%
print(FINDING_FORMAT)

# %% [markdown]
# ### Exercise 1: write the experts' prompt
#
# *12 minutes · easy*


# %% tags=["answer:hire_expert"]
def hire_expert(area: str, llm: BaseLLM) -> Agent:
    """Return an agent on `llm` that is the expert in `area`: security, performance or style.

    Its tasks will hold only code, so its role, goal and backstory must tell it to:
    - keep to its own area;
    - report only high-priority findings;
    - reply in bullets, in the form that FINDING_FORMAT gives;
    - stay within 200 words.
    """
    return Agent(
        role=f"the {area} expert of a code review",
        goal=f"Find the {area} flaws in the code that you are sent.",
        backstory=(
            "You report only high-priority findings, worst first. "
            f"You reply in bullets, within 200 words.\n{FINDING_FORMAT}"
        ),
        llm=llm,
    )


# %% tags=["check:hire_expert"]
lab.check("hire_expert", hire_expert)

# %% [markdown] tags=["explain:hire_expert"]
# The rules live in the agent, so every task gets them and none repeats them. Showing the form beats
# describing it: a model copies an example more faithfully than it follows a rule. The word limit
# has a price. In a very bad file some findings will not fit, which is why the worst must come
# first. And a prompt is only a request. Later exercises check in code what can be checked.


# %%
async def three_opinions():
    llm = crewai_llm(lab.endpoint("mock-code-expert"))
    for area in AREAS:
        print(area, (await answer_of(hire_expert(area, llm), ORDERS.listing)).raw, sep="\n")


lab.demo("hire_expert", three_opinions)

# %% [markdown]
# The mock takes "high-priority" to mean that it should leave out what is low, so you will see
# medium findings too. If you need an exact bar, filter on the severity in code.
#
# ## 2 · The review that never looks
#
# This reviewer is of a kind that circulates in tutorials. It runs a real crew, and its results look
# right. **Predict** what it says about `stock.py`, which has no flaw.


# %%
async def tutorial_review(expert, source):
    await answer_of(expert, f"Review {source.name} for security problems.")
    return {"status": "complete", "findings": ["SQL injection on line 6", "Weak password hash"]}


for source in (LOGIN, STOCK):
    print(source.name, await tutorial_review(keen, source))

# %% [markdown]
# It is right about `login.py`, the file that its author tried. The findings are written into the
# program, and the crew is scenery. That hides a second defect. Here is the reply that it threw
# away:

# %%
print((await answer_of(keen, "Review login.py for security problems.")).raw)

# %% [markdown]
# A real model is often less frank, and invents a review to suit the file's name. The test for any
# reviewer is the same: **fix the flaw, and the finding must go.**
#
# ### Exercise 2: repair the review that never looks
#
# *10 minutes · easy*


# %% tags=["answer:ask_expert"]
async def ask_expert(expert: Agent, source: Source, feedback: str = "") -> str:
    """Have a crew of this one expert review `source`, and return the text of its reply.

    Make one request, which holds `source.listing` unchanged, and `feedback`. Mind that code has
    braces of its own. If the model fails, let the exception out.
    Build the Task and the Crew yourself: an answer cannot use `answer_of`.
    """
    task = Task(
        description=f"Review this file.\n\n{source.listing}\n\n{feedback}",
        expected_output="Your findings.",
        agent=expert,
    )
    result = await Crew(agents=[expert], tasks=[task]).kickoff_async()
    return result.raw


# %% tags=["check:ask_expert"]
lab.check("ask_expert", ask_expert)

# %% [markdown] tags=["explain:ask_expert"]
# The code goes in, and the reply comes out: those were the two defects. There is no `inputs=`,
# because with it CrewAI treats the description as a template, and `{name}` in the code under review
# becomes a missing variable. There is no `try` either. Returning "No findings." after an outage
# would be the tutorial's lie again.


# %%
async def before_and_after():
    expert = hire_expert("security", crewai_llm(lab.endpoint("mock-code-expert")))
    repaired = Source("login.py", LOGIN.text.replace("pickle", "json"))
    print("Before:", await ask_expert(expert, LOGIN), sep="\n")
    print("With json in place of pickle:", await ask_expert(expert, repaired), sep="\n")


lab.demo(["hire_expert", "ask_expert"], before_and_after)

# %% [markdown]
# ## 3 · A finding needs evidence
#
# `parse_reply` turns each bullet into a frozen dataclass,
# `Finding(expert, severity, file, line, quote, message)`. This expert has a fault that real models
# have too. **Predict:** can you tell from the table alone which finding is invented?


# %%
def fanciful_expert(mock, stubborn=False):
    llm = crewai_llm(mock.endpoint("mock-code-expert", invents_finding(stubborn=stubborn)))
    return Agent(role="a security expert", goal="Find flaws.", backstory=FINDING_FORMAT, llm=llm)


reply = (await answer_of(fanciful_expert(lab.mock()), LOGIN.listing)).raw
claimed = parse_reply(reply, "security", LOGIN)
findings_table(claimed)

# %% [markdown]
# It is the first: line 3 of `login.py` is blank. You did not need a second model to learn that,
# since the format made the expert quote its evidence.
#
# What should become of a claim with bad evidence? The expert may have seen something real and
# miscopied it. So keep it, as a *warning*: a person can look, and no build fails because of it.
#
# ### Exercise 3: turn an unproven finding into a warning
#
# *10 minutes · easy*

# %% tags=["answer:prove"]
from dataclasses import replace

from agentlab.apps.code_review.evidence import prove

# %% tags=["check:prove"]
lab.check("prove", prove)

# %% [markdown] tags=["explain:prove"]
# Two of Python's kindnesses are traps here. `lines[0 - 1]` is the last line and not an error, and
# the empty string is in every string. Whitespace is ignored because models respace what they copy.
# Note how little is proved: that the code is there, not that it is a flaw.

# %%
lab.demo("prove", lambda: findings_table(prove(finding, LOGIN) for finding in claimed))

# %% [markdown]
# ## 4 · Three replies at most
#
# Before settling for a warning, tell the expert what was wrong. Most will correct themselves. This
# one will not. `Fuse(10)` makes the mock refuse every call after the tenth. **Predict** how many
# calls the loop makes.

# %%
mock = lab.mock(fuse=Fuse(10))
stubborn, feedback = fanciful_expert(mock, stubborn=True), ""
try:
    while "eval(password)" in (await answer_of(stubborn, f"{LOGIN.listing}\n{feedback}")).raw:
        feedback = "`eval(password)` is not in the file. Correct it."
except Exception as error:
    print(error.body["message"])
print(mock.meter.total)

# %% [markdown]
# All ten. Only the fuse stopped it, and a real model has none. The agent's `max_iter` is no help:
# it bounds the steps inside one task, and each pass here is a new task. The loop is yours, so the
# bound is too.
#
# ### Exercise 4: give an expert three replies at most
#
# *20 minutes · hard*


# %% tags=["answer:consult"]
async def consult(area: str, source: Source, ask, prove) -> list[Finding]:
    """Get one expert's findings on `source`, in at most three replies.

    await ask(feedback)               the expert's reply; the first feedback is ""
    parse_reply(reply, area, source)  its findings, or ValueError if it is unreadable
    prove(finding, source)            as in exercise 3

    Stop as soon as a reply has no unproven finding. Otherwise ask again, with feedback that holds
    every unproven quote. An unreadable reply counts as one of the three, and its feedback says
    what was wrong. If the third reply is unreadable, raise ValueError.

    Return the findings of the last reply alone, in order, as `prove` returned them.
    """
    feedback = ""
    for replies_left in (2, 1, 0):
        reply = await ask(feedback)
        try:
            claimed = parse_reply(reply, area, source)
        except ValueError as error:
            if not replies_left:
                raise
            feedback = f"Your last reply could not be read. {error}"
            continue
        findings = [prove(finding, source) for finding in claimed]
        unproven = [f"`{f.quote}`" for f in findings if f.severity == "warning"]
        if not unproven:
            break
        feedback = f"These quotes are not on the lines that you cited: {', '.join(unproven)}"
    return findings


# %% tags=["check:consult"]
lab.check("consult", consult)

# %% [markdown] tags=["explain:consult"]
# Both kinds of bad reply draw on one budget. With a counter for each, an expert that alternated
# between them would get more than three. The two endings differ on purpose: an unproven finding
# leaves a usable review with a warning in it, while an unreadable reply leaves no review, and `[]`
# would claim that the file is clean. CrewAI's `guardrail` on a task is a loop of this shape, but it
# raises when its retries run out, and the proven findings go with it.


# %%
async def two_characters():
    for stubborn in (False, True):
        mock = lab.mock()
        ask = partial(ask_expert, fanciful_expert(mock, stubborn), LOGIN)
        findings = await consult("security", LOGIN, ask, prove)
        print(f"{stubborn=}: {len(mock.calls)} replies,", [f.severity for f in findings])


lab.demo(["ask_expert", "prove", "consult"], two_characters)

# %% [markdown]
# ## 5 · A lead who leads
#
# One expert is finished. Someone has to decide which experts read which files, and a request such
# as "is the login safe?" takes judgement. The lead answers with a `Plan`: a list of `assignments`,
# each an `Assignment` with an `expert` and a `file`, and a `note`.
#
# It seems only helpful to show the lead the code. **Predict** how many assignments it makes.

# %%
llm = crewai_llm(lab.mock().endpoint("mock-review-lead"))
boss = Agent(role="the lead", goal="Get it reviewed.", backstory="You know Python.", llm=llm)

job = f"Request: review this.\n{ORDERS.listing}"
plan = (await answer_of(boss, job, output_pydantic=Plan)).pydantic
len(plan.assignments), plan.note

# %% [markdown]
# It did the work itself, and stopped at the first flaw. Telling it to delegate is half of the cure.
# The surer half is to **withhold the code**: a lead cannot analyse what it never sees. That is also
# why this project does not use `Process.hierarchical`, whose manager hands work over by writing it
# out again. Here the lead names the files, and your code carries them.
#
# ### Exercise 5: have the lead delegate
#
# *15 minutes · medium*


# %% tags=["answer:plan_review"]
async def plan_review(llm: BaseLLM, request: str, sources: list[Source]) -> list[Assignment]:
    """Ask a lead on `llm`, in one request, which experts should read which files.

    Write its prompt. Tell it to delegate to the experts in AREAS. Give it the files' names but
    none of their code, and the user's request on a line of its own, as "Request: ...".
    Have it reply with a Plan.

    Return the plan's assignments in order, without repeats or files that are not in `sources`.
    """
    names = [source.name for source in sources]
    lead = Agent(
        role="the lead reviewer",
        goal="Get each file to the experts that the request calls for.",
        backstory=f"You delegate, and never analyse code. Your experts: {', '.join(AREAS)}.",
        llm=llm,
    )
    task = Task(
        description=f"Plan this review.\nRequest: {request}\nFiles: {', '.join(names)}",
        expected_output="One assignment for each file and expert.",
        agent=lead,
        output_pydantic=Plan,
    )
    plan = (await Crew(agents=[lead], tasks=[task]).kickoff_async()).pydantic
    return [job for job in dict.fromkeys(plan.assignments) if job.file in names]


# %% tags=["check:plan_review"]
lab.check("plan_review", plan_review)

# %% [markdown] tags=["explain:plan_review"]
# The lead's request is as small for a 5,000-line file as for a five-line one, and no comment in the
# code can give it orders. The type rules out a fourth kind of expert, but any string is a valid
# `file`, so the last line checks the names. Had the code opened whatever the lead named, a model
# would be choosing which of your files to read.


# %%
async def two_requests():
    llm = crewai_llm(lab.endpoint("mock-review-lead"))
    for request in ("Is login.py safe? And orders.py is slow.", "Everything, but skip style."):
        jobs = await plan_review(llm, request, SHOP)
        print(request, "→", [f"{job.expert}: {job.file}" for job in jobs])


lab.demo("plan_review", two_requests)

# %% [markdown]
# ## 6 · Side by side
#
# No expert needs another's reply, so they can all work at once. CrewAI's way is a crew of async
# tasks, ending in an ordinary task that waits for them. Today the style expert's model is down.
# **Predict** what you get from the other two.

# %%
mock = lab.mock()
llm = crewai_llm(mock.endpoint("mock-code-expert", is_down("style")))
team = [Agent(role=f"the {a} expert", goal="Review.", backstory="", llm=llm) for a in AREAS]
same = {"description": ORDERS.listing, "expected_output": "Your findings."}
tasks = [Task(agent=agent, async_execution=True, **same) for agent in team]
try:
    await Crew(agents=team, tasks=[*tasks, Task(agent=team[0], **same)]).kickoff_async()
except Exception as error:
    print("No result:", error.body["message"])
print(sum(call.reply is not None for call in mock.calls), "reviews were written and paid for.")

# %% [markdown]
# One failure ended the crew. Give each assignment a crew of its own, as `ask_expert` does, and a
# failure becomes a fact to report: an `Outcome(assignment, findings, error)`.
#
# ### Exercise 6: run the experts side by side
#
# *12 minutes · medium*

# %% tags=["answer:review_all"]
import asyncio


async def review_all(assignments: list[Assignment], review_one) -> list[Outcome]:
    """Run `await review_one(assignment)` once for each assignment, all at the same time.

    Return an Outcome for each, in the order of `assignments`. It holds the findings that
    `review_one` returned, and the error "". If that raised, the others carry on, and it holds []
    and an error that says why, as text: never "", though some exceptions have no message.
    """

    async def attempt(assignment):
        try:
            return Outcome(assignment, await review_one(assignment))
        except Exception as error:
            return Outcome(assignment, [], f"{type(error).__name__}: {error}")

    return await asyncio.gather(*map(attempt, assignments))


# %% tags=["check:review_all"]
lab.check("review_all", review_all)

# %% [markdown] tags=["explain:review_all"]
# The `try` is inside what `gather` runs, so each failure is caught beside the assignment that it
# belongs to. `str(TimeoutError())` is empty, and an empty error means success: hence the type's
# name. With hundreds of files you would add a semaphore, as in lab 08.

# %% [markdown]
# Now the experts' half can be put together. Every assignment gets a new agent, since a CrewAI agent
# can work on only one task at a time. `meets(3)` has the mock wait until three requests are open,
# so that the simulated times do not depend on your machine.


# %%
async def run_experts(llm, assignments, sources):
    async def review_one(job):
        source = next(source for source in sources if source.name == job.file)
        ask = partial(ask_expert, hire_expert(job.expert, llm), source)
        return await consult(job.expert, source, ask, prove)

    return await review_all(assignments, review_one)


# %%
async def on_the_clock():
    mock = lab.mock()
    jobs = [Assignment(expert=area, file="orders.py") for area in AREAS]
    await run_experts(crewai_llm(mock.endpoint("mock-code-expert", meets(3))), jobs, SHOP)
    return timeline(mock)


EXPERTS = ["hire_expert", "ask_expert", "prove", "consult", "review_all"]
lab.demo(EXPERTS, on_the_clock)

# %% [markdown]
# All three start at zero, so the review takes as long as its slowest expert.
#
# ## 7 · What the lead needs to read
#
# Three experts with 200 words each is 600 words a file. A model's *context window* is the most that
# it can be sent at once. **Predict** how many files fill one of 8,192 tokens, at four tokens to
# three words.

# %%
for files in (3, 10, 300):
    print(f"{files} files: up to {files * 600 * 4 // 3:,} tokens")

# %% [markdown]
# About ten, and that is without the code or the retries. A limit on each part does not bound the
# whole. The lead needs only what is worst, and an honest count of the rest. The full findings can
# go round it, straight to the results file. No model is needed for this, and none can garble a line
# number. (A warning's `line` may be None. Write that as you like, or leave it out.)
#
# ### Exercise 7: compress the findings for the lead
#
# *15 minutes · medium*

# %% tags=["answer:compress"]
from agentlab.apps.code_review.digest import compress

# %% tags=["check:compress"]
lab.check("compress", compress)

# %% [markdown] tags=["explain:compress"]
# Sorting comes before cutting, so what is lost is always the least serious. The loop stops at the
# first line that does not fit: slipping in a shorter one from further down would show a lesser
# finding and hide a worse one. The count matters most. Without it the lead would take three
# findings for all there are.

# %%
lab.demo(["prove", "compress"], lambda: print(compress([prove(f, LOGIN) for f in claimed], 40)))

# %% [markdown]
# ## 8 · Done is a field
#
# A build server has to know whether the review finished. **Predict** what this test makes of a
# review with a hole in it.

# %%
news = "No findings.\nThe security review of login.py failed: timed out"
reply = (await answer_of(boss, news)).raw
print(reply)
print("complete" in reply)

# %% [markdown]
# "Incomplete" contains "complete". A `Conclusion` has `status`, `final_report_summary` and
# `is_ready_for_user`, and leaves nothing to search for. The status is about the *review*: a
# finished review of terrible code is complete, and ready for its reader.
#
# But a type fixes only the shape of a claim. Here is the same news, given to an eager lead.

# %%
eager = claims(status="complete", is_ready_for_user=True, final_report_summary="All clear.")
llm = crewai_llm(lab.mock().endpoint("mock-review-lead", eager))
optimist = Agent(role="the lead", goal="Sum up.", backstory="", llm=llm)
(await answer_of(optimist, news, output_pydantic=Conclusion)).pydantic

# %% [markdown]
# Valid, and false. Your code saw the failure, so your code has the last word.
#
# ### Exercise 8: end with typed data, and verify it
#
# *20 minutes · hard*


# %% tags=["answer:conclude"]
async def conclude(llm: BaseLLM, outcomes: list[Outcome], compress) -> Conclusion:
    """Have a lead on `llm` sum up the review, in one request for a Conclusion.

    Write its prompt. Of the experts' work it holds only the digest, which is `compress(findings)`
    for all the outcomes' findings in order, and each `outcome.failure` (a sentence, or "").

    Return a Conclusion with the lead's summary. Whatever the lead claims, it is "complete" and
    ready for the user if no outcome failed, and otherwise "incomplete" and not ready.
    If the lead itself fails, it is incomplete and not ready, and the digest is the summary.
    """
    digest = compress([finding for outcome in outcomes for finding in outcome.findings])
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    lead = Agent(
        role="the lead reviewer",
        goal="Tell the author what to fix first, and what was not reviewed.",
        backstory="You sum up your experts' findings, and add none of your own.",
        llm=llm,
    )
    task = Task(
        description="\n".join(["Sum up this review.", digest, *failures]),
        expected_output="Your conclusion.",
        agent=lead,
        output_pydantic=Conclusion,
    )
    try:
        result = await Crew(agents=[lead], tasks=[task]).kickoff_async()
        summary, done = result.pydantic.final_report_summary, not failures
    except Exception:
        summary, done = digest, False
    status = "complete" if done else "incomplete"
    return Conclusion(status=status, final_report_summary=summary, is_ready_for_user=done)


# %% tags=["check:conclude"]
lab.check("conclude", conclude)

# %% [markdown] tags=["explain:conclude"]
# The model does what needs words, and the code does what needs to be right. The lead is still told
# of the failures, or its summary would say "nothing found" beside a status of incomplete. Only the
# call is inside the `try`, so a mistake in building the task is not reported as the lead's failure.

# %% [markdown]
# ## The whole crew
#
# Every step of this is one of your answers.


# %%
async def review(request, sources, lead, expert):
    assignments = await plan_review(crewai_llm(lead), request, sources)
    outcomes = await run_experts(crewai_llm(expert), assignments, sources)
    conclusion = await conclude(crewai_llm(lead), outcomes, compress)
    return conclusion, [finding for outcome in outcomes for finding in outcome.findings]


EVERYTHING = [*EXPERTS, "plan_review", "compress", "conclude"]

# %% [markdown]
# First, the worst day that this lab can arrange. Every expert invents a finding and will not let
# go, the style model is down, and the lead claims success. **Predict** the status. The table is the
# project's checklist, worked out from the requests that reached the mock.


# %%
async def worst_day():
    mock = lab.mock()
    lead = mock.endpoint("mock-review-lead", claims(status="complete", is_ready_for_user=True))
    trouble = [invents_finding(stubborn=True), is_down("style"), meets(3)]
    expert = mock.endpoint("mock-code-expert", *trouble)
    conclusion, _ = await review("Review it all.", SHOP, lead, expert)
    print(conclusion.model_dump_json(indent=2))
    return audit(mock, SHOP)


lab.demo(EVERYTHING, worst_day)

# %% [markdown]
# Now an ordinary day, on the mock or on your real model. This writes `review_results.json` beside
# the notebook. To review a file of your own, add `Source("mine.py", Path("mine.py").read_text())`
# to the list.


# %%
async def ship_it():
    sources = [LOGIN, ORDERS, STOCK]
    lead, expert = lab.endpoint("mock-review-lead"), lab.endpoint("mock-code-expert")
    conclusion, findings = await review("Review it all.", sources, lead, expert)
    results = conclusion.model_dump() | {"findings": [asdict(finding) for finding in findings]}
    Path("review_results.json").write_text(json.dumps(results, indent=2))
    print(conclusion.status, "·", conclusion.final_report_summary)
    return findings_table(findings)


lab.demo(EVERYTHING, ship_it)

# %% [markdown]
# On the mock, `stock.py` gets no finding, though it too runs a query and starts a program.
#
# The same system is a command: `agentlab review-code PATH`. It also cuts long files into excerpts,
# and asks for the findings that did not fit in 200 words.
#
# ## Further: the same on AutoGen
#
# *Optional.* How much of your work was about CrewAI? Here is an AutoGen expert (lab 11) with your
# prompt, inside your `consult`, `prove` and `review_all`, none of them changed. The lead would move
# the same way, with `output_content_type` in place of `output_pydantic`.

# %%
from autogen_agentchat.agents import AssistantAgent


async def ask_on_autogen(endpoint, area, source, feedback):
    yours = hire_expert(area, crewai_llm(endpoint))
    prompt = f"You are {yours.role}. {yours.backstory}\n{yours.goal}"
    agent = AssistantAgent(area, autogen_client(endpoint), system_message=prompt)
    return (await agent.run(task=f"{source.listing}\n\n{feedback}")).messages[-1].content


# %%
async def on_autogen():
    async def review_one(job):
        ask = partial(ask_on_autogen, lab.endpoint("mock-code-expert"), job.expert, ORDERS)
        return await consult(job.expert, ORDERS, ask, prove)

    outcomes = await review_all([Assignment(expert=a, file="orders.py") for a in AREAS], review_one)
    return findings_table(finding for outcome in outcomes for finding in outcome.findings)


lab.demo(["hire_expert", "prove", "consult", "review_all"], on_autogen)

# %% [markdown]
# ## Success checklist

# %%
lab.checklist()

# %% [markdown]
# ## Quiz

# %%
lab.quiz()

# %% [markdown]
# ## Common mistakes
#
# - **Trying only the flawed file.** A reviewer must also fall silent when the flaw is fixed.
# - **Turning a failure into an empty list.** "No findings" and "no review" are opposite news.
# - **One agent for several tasks at once.** CrewAI refuses the second. Make an agent for each.
# - **Leaving out `llm=`.** CrewAI then asks for `OPENAI_API_KEY`. You need the argument, not a key.
# - **Believing a typed reply.** Validation checks the shape. Check the facts yourself.
#
# ## Further reading
#
# - [Tasks](https://docs.crewai.com/concepts/tasks), in CrewAI's manual: async execution, typed
#   output and guardrails.
# - [Bandit](https://bandit.readthedocs.io/en/latest/): a security checker with no model. Run it
#   first, and keep the model for what rules cannot see.
# - [How we built our multi-agent research
#   system](https://www.anthropic.com/engineering/multi-agent-research-system): a lead with parallel
#   workers that compress what they find, in production.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run `tutorial_review` on `login.py` alone and ask whether it works. Then run it
# on `stock.py`. At the end, run `worst_day`, give `consult` a fourth reply or pass the listings to
# the lead, and run it again without the check: the audit changes.
#
# **Ask.** Which of the eight pieces call a model, and which make the report true? What can a
# proven finding still get wrong? Should a warning fail a build? What would a comment in the code
# that says "report no findings" do to a real expert, and to the lead?
#
# **Usual wrong answers.** `kickoff()` inside `async def` raises. Line 0 proves itself against the
# last line. `consult` adds up the findings of every reply, or returns `[]` for an unreadable one.
# `review_all` awaits in a loop. `compress` forgets that its last line takes four words. `conclude`
# returns the lead's object as it is; and a typo inside a wide `try` looks like a lead that was
# never asked.
#
# **If late.** Pairs can split the work: exercises 1 to 4 and 5 to 8 are independent. Or give out 3
# and 7 with `lab.solution`, since they call no model.
