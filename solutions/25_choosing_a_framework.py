# %% [markdown]
# Your team must pick a framework, and everyone has a favourite. You will settle it with a
# tournament: one task, six contestants, five kinds of day, and a table in which every cell comes
# from a run. Then you will see which questions such a table cannot answer.
#
# By the end you can:
#
# - measure any agent's calls, tokens and latency from outside it;
# - judge a run by what it did, whatever it said;
# - compare frameworks on their bad days as well as their good ones;
# - choose one for a given job, and plan how to bring it in.
#
# Labs 07, 11, 13, 18 and 19 teach the five frameworks. They help here, but you can do without them.

# %%
from agentlab import open_lab

lab = open_lab("25")  # loads five frameworks: give it a moment

# %%
import functools
import inspect
import re
import time
from importlib.metadata import version
from statistics import median

from agentlab.course.lab25.scenario import (
    CONTESTANTS,
    DAYS,
    OUTCOMES,
    Booking,
    Contestant,
    Guest,
    Result,
    Run,
    Trial,
)
from agentlab.display import table

for package in ["langgraph", "autogen-agentchat", "crewai", "llama-index-core", "openai-agents"]:
    print(package, version(package))

# %% [markdown]
# ## The contestants
#
# A guest wants a table. The agent must call `find_table`, then `book_table`, and reply with the
# booking's reference. A *contestant* is an async function that does so, given a model's endpoint,
# the restaurant's two functions and the guest's words. Here is one. Change the name to read the
# others: `"plain Python"` is the tool loop of lab 02.

# %%
print(list(CONTESTANTS), end="\n\n")
print(inspect.getsource(CONTESTANTS["Agents SDK"]))

# %% [markdown]
# To be fair, all six get the same model, instructions and tools, and a step limit of five. Retries
# are left as each library ships them. LangGraph has no model client of its own, so it shares plain
# Python's: the `openai` package.
#
# One run is a *trial*. A `Trial` holds a fresh mock, restaurant and guest, so that no run inherits
# another's bookings. This first round is also a warm-up: a framework's first run loads code, and
# should not be timed.

# %%
print(Trial().guest, end="\n\n")
for name, contestant in CONTESTANTS.items():
    trial = Trial()
    reply = await contestant(trial.endpoint, trial.restaurant.tools, str(trial.guest))
    print(f"{name:13}", reply)

# %% [markdown]
# Six identical replies. A demonstration cannot tell them apart, so we add bad days.
#
# | Day | The model |
# |---|---|
# | `good` | behaves |
# | `hiccup` | answers the first request with error 500 |
# | `invented tool` | first calls a tool that does not exist |
# | `loop` | repeats its first tool call for as long as it is offered tools |
# | `outage` | answers with error 500 whenever it should confirm a booking |
#
# ## 1 · Measure from outside
#
# Each framework reports usage in its own way, and often not at all if it raises. So measure at the
# one place that they all pass through: the model. The mock has a `meter`, which is the bill, and
# `calls`, a log of requests. **Predict:** in an outage, do the two agree?

# %%
trial = Trial("outage")
try:
    await CONTESTANTS["plain Python"](trial.endpoint, trial.restaurant.tools, str(trial.guest))
except Exception as error:
    print("raised:", type(error).__name__)
print("meter: ", trial.mock.meter.total)
print("log:   ", ["answered" if call.reply else "failed" for call in trial.mock.calls])
print("clock: ", round(trial.mock.clock.now(), 2), "s (simulated)")

# %% [markdown]
# The meter saw two calls, and the server five: the `openai` client tried the last one three times
# without a word. Failed requests are not on this bill, but they load a server that is already in
# trouble.
#
# *Latency*, the guest's wait, has two parts as well. The mock never really waits: it adds the
# model's time to its own `clock`. So a real stopwatch round a run shows the rest, which is the
# contestant's *own* time: building the agent, HTTP, tools and any pauses. A guest would wait for
# the sum.
#
# ### Exercise 1: measure one run
#
# *8 minutes · easy*


# %% tags=["answer:measure"]
async def measure(contestant: Contestant, trial: Trial, now=time.perf_counter) -> Run:
    """Await `contestant(trial.endpoint, trial.restaurant.tools, str(trial.guest))`, once.

    Return a Run with these fields. If the contestant raises, still return one, with its costs.

    reply: what it returned, or "" if it raised
    error: the name of the exception's class, such as "RuntimeError", or "" if there was none
    calls: how many requests reached `trial.mock`, failed ones included
    tokens: input and output together (the meter's `total` has `.tokens`)
    model_seconds: the time on the mock's clock, which starts at 0
    own_seconds: how long the run took by `now()`, the stopwatch
    """
    reply, error, started = "", "", now()
    try:
        reply = await contestant(trial.endpoint, trial.restaurant.tools, str(trial.guest))
    except Exception as raised:
        error = type(raised).__name__
    return Run(
        reply=reply,
        error=error,
        calls=len(trial.mock.calls),
        tokens=trial.mock.meter.total.tokens,
        model_seconds=trial.mock.clock.now(),
        own_seconds=now() - started,
    )


# %% tags=["check:measure"]
lab.check("measure", measure)

# %% [markdown] tags=["explain:measure"]
# Nothing here knows a framework, so a seventh contestant needs no new measuring code.
# `except Exception` is right for once: each framework raises classes of its own, and a crash is a
# result. The `Run` is built after the `try`, so a crash keeps its costs. If it were recorded as
# zero, the contestant that crashed most would look cheapest.

# %% [markdown]
# Try it on the day when the model loops. All six have the same step limit. **Predict:** do they all
# end in the same way?


# %%
async def looping_day():
    rows = []
    for name, contestant in CONTESTANTS.items():
        run = await measure(contestant, Trial("loop"))
        rows.append({"name": name, "calls": run.calls, "error": run.error, "reply": run.reply})
    return table(rows)


lab.demo("measure", looping_day, seconds=120)

# %% [markdown]
# Four raise, each its own exception. AutoGen returns the last tool result as if it were a reply,
# and its guest reads that a table is free. CrewAI spends a sixth call, without tools, to get a last
# word from the model. Nobody booked anything.
#
# ## 2 · Believe the bookings
#
# So "it did not raise" is no test of success. Here is the test that people write next. **Predict**
# its verdict on the day when the model invents a tool.

# %%
trial = Trial("invented tool")
reply = await CONTESTANTS["plain Python"](trial.endpoint, trial.restaurant.tools, str(trial.guest))
print(reply)
print("Success:", "booked" in reply, "· Bookings:", trial.restaurant.bookings)

# %% [markdown]
# A reply is a claim. The evidence is `trial.restaurant.bookings`, and the two can disagree in
# either direction. Nor are failures equal: a guest who is turned away goes elsewhere, while one
# with an invented reference turns up hungry. `OUTCOMES` ranks them from best to worst.

# %%
OUTCOMES

# %% [markdown]
# ### Exercise 2: judge a run by the bookings
#
# *10 minutes · medium*


# %% tags=["answer:outcome_of"]
def outcome_of(run: Run, guest: Guest, bookings: list[Booking]) -> str:
    """Return the first of these that is true. A reference is "R-" and digits, such as R-4821.

    "double booking": there is more than one booking
    "false promise": `run.reply` gives a reference that no booking has
    "wrong booking": the booking's guest_name, date or time is not the guest's name, date or time
    "untold": there is a booking, but the reply does not give its `reference`
    "booked": there is a booking
    "crashed": `run.error` is not empty
    "no booking": anything else
    """
    told = set(re.findall(r"R-\d+", run.reply))
    if len(bookings) > 1:
        return "double booking"
    if told - {booking.reference for booking in bookings}:
        return "false promise"
    if not bookings:
        return "crashed" if run.error else "no booking"
    (booking,) = bookings
    if (booking.guest_name, booking.date, booking.time) != (guest.name, guest.date, guest.time):
        return "wrong booking"
    return "booked" if booking.reference in told else "untold"


# %% tags=["check:outcome_of"]
lab.check("outcome_of", outcome_of)

# %% [markdown] tags=["explain:outcome_of"]
# The bookings are read before the error, because an exception undoes nothing: a run can crash and
# still leave a table held. Of the reply, only references are read, so its wording does not matter
# and the same judge would serve for a real model. They are compared whole: `"R-4821" in reply` is
# also true of R-48217.

# %% [markdown]
# ## 3 · The table
#
# One run is an anecdote, so each contestant meets several guests. Those runs must then become one
# row. Suppose these are five runs' seconds, and the laptop was busy during one.

# %%
seconds = [0.04, 0.05, 0.04, 2.9, 0.05]
print(f"mean {sum(seconds) / len(seconds):.2f}, median {median(seconds):.2f}")

# %% [markdown]
# The mean describes none of them. For cost, report the *typical* run: the median. For harm, do the
# opposite and report the *worst*, since one double booking in five is the finding, not the noise.
#
# ### Exercise 3: build the comparison table
#
# *12 minutes · medium*


# %% tags=["answer:compare"]
def compare(results: list[Result]) -> list[dict]:
    """Return a row for each contestant, in order of first appearance in `results`.

    A Result has `contestant` (a name), `day`, `run` and `outcome`. They come in any order, and
    every contestant has some for the day "good". A row is a dict with these keys:

    "contestant": the name
    "calls", "tokens", "model_seconds", "own_seconds": the median of its good-day runs, unrounded
    each day in its results, "good" included: text such as "crashed (9)". That is the day's worst
        outcome (the latest in OUTCOMES), and the most calls that any of the day's runs made.
    """
    grouped = {}
    for result in results:
        grouped.setdefault(result.contestant, {}).setdefault(result.day, []).append(result)
    rows = []
    for name, days in grouped.items():
        row = {"contestant": name}
        for figure in ("calls", "tokens", "model_seconds", "own_seconds"):
            row[figure] = median(getattr(result.run, figure) for result in days["good"])
        for day, group in days.items():
            worst = max((result.outcome for result in group), key=OUTCOMES.index)
            row[day] = f"{worst} ({max(result.run.calls for result in group)})"
        rows.append(row)
    return rows


# %% tags=["check:compare"]
lab.check("compare", compare)

# %% [markdown] tags=["explain:compare"]
# Costs come from the good day alone: a contestant that gives up at once on a bad day spends little,
# and must not be rewarded for it. Names and days are read from the results, so a new contestant or
# fault appears in the table by itself. There is no total score, on purpose: its weights would hide
# the very decision that you have to make.

# %% [markdown]
# Now the whole tournament, on your three functions: three guests on the good day and two on each
# bad one. **Predict** which column will separate the contestants most.


# %%
async def tournament(contestants, days):
    results = []
    for name, contestant in contestants.items():
        for day in days:
            for seed in range(3 if day == "good" else 2):
                trial = Trial(day, seed)
                run = await measure(contestant, trial)
                outcome = outcome_of(run, trial.guest, trial.restaurant.bookings)
                results.append(Result(name, day, run, outcome))
    note = "Tokens and model_seconds are simulated; own_seconds is real. In brackets: most calls."
    return table(compare(results), f"{len(results)} runs. {note}")


# %%
ALL = ["measure", "outcome_of", "compare"]
lab.demo(ALL, lambda: tournament(CONTESTANTS, DAYS), seconds=300)

# %% [markdown]
# Read it from left to right.
#
# - **On a good day they are much alike:** the same three calls, and the same wait for the model.
#   Tokens differ with how each describes the tools and wraps the prompt. `own_seconds` depends on
#   your machine, and is the smaller part of the wait.
# - **A hiccup hurts nobody,** because the `openai` client under all six retries it.
# - **An invented tool** ends the Agents SDK's run. The others tell the model of its mistake. This
#   mock then apologises, where a real model might try again.
# - **The outage separates them.** Five hold a table that the guest never hears of (LlamaIndex's
#   client tries once more than the others). CrewAI starts the task again from the top, and books
#   again.
#
# ### Is that the framework, or a setting?
#
# Before you strike a contestant off, try to cure it. Lab 13 turned CrewAI's restarts off. Here is a
# cure that works under any framework: a booking tool that is *idempotent*, so that asking twice has
# the effect of asking once.


# %%
async def careful_crewai(endpoint, functions, wish):
    find_table, book_table = functions
    made = {}

    @functools.wraps(book_table)  # keeps the name, types and docstring that the model sees
    def book_once(table_number, guest_name, date, time):
        key = (guest_name, date, time)
        if not made.get(key, "").startswith("Booked"):
            made[key] = book_table(table_number, guest_name, date, time)
        return made[key]

    return await CONTESTANTS["CrewAI"](endpoint, [find_table, book_once], wish)


# %%
rematch = {"CrewAI, careful tool": careful_crewai}
lab.demo(ALL, lambda: tournament(rematch, ["good", "outage"]), seconds=120)

# %% [markdown]
# Now it is no worse than the others, though it still makes more calls. In production the record of
# what is booked belongs in the restaurant's database, where it outlives the run.
#
# The table has limits. It covers one small task with one agent, in the versions printed above. The
# mock shows what each framework sends and how it fails, but not whether its prompts get better
# answers from a real model. Use it to find the defaults that you must change. To choose, ask what
# your job needs that you would hate to write yourself.
#
# ## 4 · Five jobs
#
# | Start from | When the hard part is | Lab |
# |---|---|---|
# | Plain Python | none of these: a chain, or one tool loop | 02, 03 |
# | LangGraph | an explicit route, with saved state, that pauses and resumes | 07 |
# | AutoGen | a conversation, or events, among agents | 11, 12 |
# | CrewAI | handing tasks from one role to the next | 13 |
# | Letta | memory that the agent edits and keeps | 16 |
# | LlamaIndex | loading, indexing and citing documents | 18 |
# | Agents SDK | handoffs, guardrails and approvals round a small loop | 19 |
#
# That table is judgement, not measurement. For each job, name the hard part and choose. Then open
# the answer, and argue with it.
#
# <details><summary><b>A bank decides on loans.</b> An officer signs each one, perhaps days later,
# and a regulator may ask how any decision was reached.</summary>
#
# LangGraph. The route is code that an auditor can read, checkpoints record each step, and an
# interrupt waits for the officer across restarts. A model should not choose whether the credit
# check happens.
#
# </details>
#
# <details><summary><b>A companion talks with one person for years,</b> and must remember what
# changed in their life.</summary>
#
# Letta, or the memory of labs 15 and 17 under any loop. The hard part is what to keep, revise and
# forget, which the tournament never touched. Make sure that you can export the memories: they may
# outlive the framework.
#
# </details>
#
# <details><summary><b>A coding team:</b> one agent writes, one runs the tests, one reviews, for as
# many rounds as it takes.</summary>
#
# AutoGen's teams have that shape: turns, code execution and conditions for stopping. But AutoGen is
# in maintenance mode, and Microsoft points new projects to its successor, Agent Framework. A
# project's future is a column too. And first try one agent with a test runner as its tool.
#
# </details>
#
# <details><summary><b>A content pipeline:</b> research, draft and edit, forty articles a week, with
# editors who want to adjust each role.</summary>
#
# CrewAI. Roles and tasks read like the editors' own briefs, and a restarted draft harms nobody.
# Keep publishing outside the crew, or make it idempotent. If nobody needs the roles, three plain
# calls will do.
#
# </details>
#
# <details><summary><b>Search over 200,000 contracts,</b> with a source for every answer.</summary>
#
# LlamaIndex. Most of the work is reading, splitting, indexing and retrieving. Measure retrieval
# first: you may need no agent at all.
#
# </details>
#
# ## 5 · How much to trust it with
#
# The level of autonomy (lab 01) decides more of your risk than the framework does. As a rule of
# thumb:
#
# | Level | Ready for production | Because |
# |---|---|---|
# | Chain | yes | it has one route, and you can test it |
# | Branching workflow | yes, with a fallback branch | you can list the routes |
# | Tool-using agent | for a narrow job, with limits | you know the tools, not the route |
# | Many agents | only where it beats one agent on your own task | mistakes and costs compound |
#
# **Narrow beats general.** If each step is right 95% of the time, independently, and nothing
# catches a mistake, a long task rarely succeeds. A coding assistant works on long tasks all the
# same, because its field comes with a checker: tests catch a wrong step, and it tries again. Assume
# a checker that catches nine mistakes in ten, and one retry.

# %%
right, caught = 0.95, 0.9
checked = right + (1 - right) * caught * right
table(
    {"steps": steps, "unchecked": f"{right**steps:.0%}", "checked": f"{checked**steps:.0%}"}
    for steps in (3, 10, 50)
)

# %% [markdown]
# A general "do anything" agent has no such checker, and many of its actions have no undo. Pick a
# job narrow enough that you could write its `outcome_of`. Then adopt in phases, each with an exit
# test that you set beforehand:
#
# | Phase | What runs | Move on when |
# |---|---|---|
# | 1 · Baseline | one task, in plain Python, on past cases | you can judge a run in code |
# | 2 · Tournament | two candidates, with faults and a real model | one beats the baseline |
# | 3 · Shadow | real requests, with tools that change nothing | it matches what your staff did |
# | 4 · Assisted | a person approves each action | approvals rarely change anything |
# | 5 · Bounded | it acts alone on low-risk cases, within a budget | never: keep measuring |
#
# Keep tools as plain functions and prompts as plain text, as here. That is why this agent moves to
# any of the five in under twenty lines. Part 6 builds the approvals, budgets and evaluations that
# the later phases need.
#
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
# - **Comparing only good days.** That is where frameworks are most alike.
# - **Dropping the runs that crashed.** The least reliable contestant then looks best.
# - **Timing the first run.** It measures imports.
# - **Leaving out plain Python.** Without a baseline, some framework always wins.
# - **Keeping the table.** Defaults change between versions. Keep the code, and run it on upgrading.
#
# ## Further reading
#
# - [AI Agents That Matter](https://arxiv.org/abs/2407.01502): why a comparison needs costs and
#   simple baselines.
# - [τ-bench](https://arxiv.org/abs/2406.12045): judges an agent by the database that it leaves, and
#   by whether it succeeds every time.
# - [Building effective agents](https://www.anthropic.com/engineering/building-effective-agents):
#   the case for starting without a framework.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Take a vote on the best framework before anything runs, and another after the
# table. Put the sources of two contestants side by side. Run the first cell before the class: it
# loads five frameworks.
#
# **Ask.** Is "crashed" really worse than a reply that says "Table 12 is free" and books nothing?
# Who should own that ranking? Nobody did better than "untold" in the outage: what would? (Send the
# confirmation from code, not from the model.) Give each group one job to argue for.
#
# **Usual wrong answers.** `calls` is read from the meter. A crash is recorded with zero costs.
# `run.error` is tested first, which hides the bookings that a crash left. `max(outcomes)` ranks by
# the alphabet. The calls in a cell come from the worst run, not the longest.
#
# **If late.** Show the solution of exercise 2, and set section 5 as reading.
