# %% [markdown]
# A network operations centre, or NOC, is the desk that watches a company's systems. This one gets
# 200 alerts a day, and 70% of them are false. You will build the agent that reads them first. For
# each alert it **pages** the engineer on call, opens a **ticket** for the morning, or **archives**
# it. For each ticket it looks for the root cause and writes a guide to the response.
#
# By the end you can:
#
# - put rules, grouping and a model in the order that spends least;
# - make every failure of the agent end with a person, not with silence;
# - gather evidence quickly, and refuse a cause that the evidence does not show;
# - judge a filter by what it misses, as well as by its accuracy.
#
# The Japanese internet company DeNA is reported to have built an agent of this shape. It started at
# 45 seconds an alert against a target of 10, and reached 92% filter accuracy, a response in 3
# minutes instead of 15, and a bill of 350 dollars a month instead of 1,200. We have not verified
# those figures. Ours come from a generated day, a mock model and a virtual clock, so **every figure
# below is simulated**.

# %%
import asyncio
from collections import Counter
from collections.abc import Hashable

from agentlab import open_lab
from agentlab.apps.triage.agent import TriageSteps
from agentlab.apps.triage.prompts import ANALYST_PROMPT, CLASSIFIER_PROMPT
from agentlab.apps.triage.prompts import describe, read_diagnosis, read_json
from agentlab.apps.triage.types import Alert, Diagnosis, Evidence, Feed
from agentlab.apps.triage.types import Incident, Ruling, TicketDesk
from agentlab.core import Model, ModelError, VirtualClock
from agentlab.course.lab32.scenario import (
    PowerCut,
    PracticeDesk,
    generate_day,
    invents_evidence,
    one_at_a_time,
    play_day,
    slow_feeds,
)
from agentlab.display import table
from agentlab.mock import faults

lab = open_lab("32")

# %% [markdown]
# ## Monday's alerts
#
# An `Alert` has `labels`, which say what it is about, and the time that it `starts`, in seconds.
# Its `name`, `service`, `severity` and `summary` are there for short, and `is_critical` knows the
# many words for the top severity. Read ten alerts. Which would you get out of bed for?

# %%
day = generate_day()


def listing(alerts):
    return table(
        {"id": a.id, "minute": int(a.starts % 86_400 // 60), "name": a.name, "service": a.service}
        | {"env": a.labels["env"], "severity": a.severity, "summary": a.summary}
        for a in alerts
    )


listing(day.alerts[:10])

# %% [markdown]
# The generator also knows what each alert deserved. That goes in `day.truth`, which only the
# scoring reads. The agent and the models never see it. An alert that deserved a page is *urgent*,
# whatever its severity says. One that deserved a page or a ticket is *real*.

# %%
Counter(day.truth.values())

# %% [markdown]
# The first version of the agent is thorough. For every alert it opens a ticket, pages if the
# severity is critical, fetches the logs (8 s), the metrics (7 s) and the history of past incidents
# (29 s), and asks a model for the cause. `play_day` runs it over the whole day.

# %%
table([play_day(day).row], "The first version (simulated)")

# %% [markdown]
# *Accuracy* is the share of alerts on the right side of one line: real alerts kept, false ones
# archived. *Missed* counts the real alerts that were archived, and the two columns in seconds
# are an alert's latency. This version misses nothing, and buries the team under 200 tickets. It
# also fails to page for two urgent alerts, whose severity is too low.
#
# **Predict** the accuracy of an agent that archives everything, unread.

# %%
table([play_day(day, prefilter=lambda alert: "asleep").row], "Archive everything (simulated)")

# %% [markdown]
# More than twice as accurate, instant and free. It also slept through all 60 real alerts. From here
# on, never read the first column without the second.
#
# That cell shows how you will work, too: give `play_day` a function, and it replaces that one
# step of the first version. There are six steps to write. The cheap ones go first, so that the
# costly ones see fewer alerts. In lab 01's terms this is a workflow: a model chooses, but only
# among your routes.
#
# ```mermaid
# flowchart LR
#     R[1 Rules] --> G[2 Group] --> C[3 Classify]
#     R -- noise --> A[Archive]
#     C -- noise --> A
#     C -- "page or analyse" --> T[6 Ticket]
#     T --> F[4 Fetch] --> M[Analyst] --> E[5 Check]
# ```
#
# ## 1 · What needs no model
#
# Some noise announces itself. A *heartbeat* fires all day on purpose, to show that alerting works.
# Staging is not production. A machine under maintenance is meant to be off.

# %%
print(Counter(alert.labels["env"] for alert in day.alerts))
print("heartbeats:", sum(alert.name == "Watchdog" for alert in day.alerts))
print("in maintenance:", sum("maintenance" in alert.labels for alert in day.alerts))

# %% [markdown]
# A rule is exact and free, but nobody reviews what it throws away. Here is a hasty one, and three
# alerts from production. **Predict** which of them it archives.


# %%
def hasty_rule(alert):
    return "test" in alert.labels.get("env", "") or bool(alert.labels.get("maintenance"))


for labels in [
    {"env": "prod-latest"},
    {"env": "prod", "maintenance": "false"},
    {"env": "prod", "maintenance": "true", "severity": "critical"},
]:
    print(hasty_rule(Alert(labels)), "←", labels)

# %% [markdown]
# All three. "latest" contains "test", and the text "false" is true to Python. The third is a
# maintenance label that somebody forgot to take off, on a machine that is now on fire.
#
# ### Exercise 1: archive known noise by rule
#
# *10 minutes · easy*

# %% tags=["answer:prefilter"]
from agentlab.apps.triage.steps import prefilter

# %% tags=["check:prefilter"]
lab.check("prefilter", prefilter)

# %% [markdown] tags=["explain:prefilter"]
# The test for a critical alert comes first, so it also guards any rule that is added later. Each
# rule needs positive proof of noise: `env != "prod"` would archive an alert that merely lacks the
# label. And it returns a reason, not `True`, so that the archive can say which rule to blame.

# %%
lab.demo("prefilter", lambda: table([play_day(day, prefilter=prefilter).row], "Simulated"))

# %% [markdown]
# ## 2 · Four alerts, one problem
#
# When a service breaks, every monitor on it has something to say. Here are the minutes around the
# day's first outage.

# %%
outage = next(a for a in day.alerts if a.is_critical and day.truth[a.id] == "paged")
storm = [a for a in day.alerts if a.service == outage.service]
storm = [a for a in storm if -70 <= a.starts - outage.starts <= 140]
listing(storm)

# %% [markdown]
# That *storm* of alerts is one *incident*, and it should be one ticket. The agent meets alerts one
# at a time and cannot wait to see what follows, so grouping is a question asked of each new alert:
# do you belong to an incident that is already open? This is what it knows about one:

# %%
Incident(ticket="T-0001", service="search", started=4_000)

# %% [markdown]
# Grouping can go wrong in two ways. Split one incident, and someone closes a spare ticket. Merge
# two, and the second hides behind a ticket that is already being ignored. So when in doubt, split.
#
# ### Exercise 2: group alerts into incidents
#
# *15 minutes · medium*

# %% tags=["answer:find_incident"]
from agentlab.apps.triage.steps import find_incident

# %% tags=["check:find_incident"]
lab.check("find_incident", find_incident)

# %% [markdown] tags=["explain:find_incident"]
# The window is measured from the incident's start, not from its latest alert. Otherwise a noisy
# service would keep one incident open all day, and swallow each new problem. `abs` is there because
# alerts arrive out of order. Two alerts with no service both have `""`, which is equal and means
# nothing.

# %% [markdown]
# The agent uses a window of ten minutes. **Predict** what a window of a whole day would do to the
# number of pages. The day has 14 urgent alerts, from 14 separate problems.


# %%
def with_window(minutes):
    incidents, paged = [], set()
    for alert in (a for a in day.alerts if day.truth[a.id] != "archived"):
        incident = find_incident(alert, incidents, 60 * minutes)
        if incident is None:
            incident = Incident(alert.id, alert.service, alert.starts)
            incidents.append(incident)
        if day.truth[alert.id] == "paged":
            paged.add(incident)  # one page for each incident
    return {"window, minutes": minutes, "tickets": len(incidents), "pages": len(paged)}


lab.demo("find_incident", lambda: table(map(with_window, [1, 10, 24 * 60]), "The 60 real alerts"))

# %% [markdown]
# The widest window has the tidiest numbers, because most outages no longer page anyone.
#
# ## 3 · What needs judgement
#
# No rule can tell "p99 latency is rising" from "p99 latency is back to normal" in every wording.
# That is a job for a model. `describe` turns an alert into its prompt, and `read_json` finds the
# object in its reply, or raises `ValueError`.

# %%
print(CLASSIFIER_PROMPT, end="\n\n")
model = lab.model("mock-alert-classifier")
for alert in [outage, next(a for a in day.alerts if a.name == "CpuSpike")]:
    print(alert.summary, "→", read_json(model.ask(describe(alert), system=CLASSIFIER_PROMPT)))

# %% [markdown]
# The mock goes by severity and a short list of words. Here is a classifier around it, whose author
# took care that it should never crash. Then the provider has a bad day, and fails one call in two.
# **Predict** what the team notices.


# %%
async def quiet_classify(model, alert):
    try:
        reply = read_json(await model.aask(describe(alert), system=CLASSIFIER_PROMPT))
        return Ruling(reply["action"], reply["reason"])
    except Exception:
        return Ruling("archive", "could not classify")


bad_day = [faults.server_error(rate=0.5)]
table([play_day(day, classify=quiet_classify, faults=bad_day).row], "Simulated")

# %% [markdown]
# They notice a peaceful shift. Look at *missed* and *urgent not paged*. The two mistakes do not
# cost the same: a needless page costs someone's sleep, and a missed one costs an outage. So
# archiving must be the hardest result to get, and a failure must escalate to a person. Between
# paging and archiving lies *analyse*, which opens a ticket and wakes nobody.
#
# ### Exercise 3: classify, and fail towards a person
#
# *20 minutes · medium*

# %% tags=["answer:classify"]
from agentlab.apps.triage.steps import classify

# %% tags=["check:classify"]
lab.check("classify", classify)

# %% [markdown] tags=["explain:classify"]
# There is one way to reach archive: the call worked, the reply is usable, the model is sure, and
# the alert is not critical. That last guard is code, so no wording in an alert can talk its way
# past it. A confidence of 90 is refused, not read as "very sure". A model's confidence is only its
# own say-so: before you rely on 0.8, measure how often it is right at 0.8.

# %% [markdown]
# Give yours the same bad day, and then a good one.


# %%
def both_days():
    return table(
        {"provider": name} | play_day(day, classify=classify, faults=trouble).row
        for name, trouble in [("failing", bad_day), ("healthy", [])]
    )


lab.demo("classify", both_days)

# %% [markdown]
# Now a failing provider shows up as a flood of pages, and no urgent alert goes unpaged. Accuracy
# is only 70% even on the good day, because this run has no rules in front of the model. We will
# come back to the four misses.
#
# ## 4 · Three places to look
#
# An alert says what hurts. To learn why, the agent asks three *feeds*. Each returns lines of
# evidence, under ids that a person can look up. As in lab 08, `clock.run` stands in for
# `asyncio.run`, in virtual time.

# %%
feeds, clock, evidence = slow_feeds(day), VirtualClock(), {}
for feed in feeds:
    evidence |= clock.run(feed.fetch(outage))
    print(f"{clock.now():2.0f} s: have the {feed.name}")

table({"id": line_id, "line": line} for line_id, line in evidence.items())

# %% [markdown]
# No feed needs another's answer, so this is a fan-out, as in lab 08. And some answers keep: the
# logs are stale in a minute, but a service's history is good all day. `feed.key(alert)` captures
# that. It is equal for two alerts exactly when one answer will do for both.

# %%
later = [alert for alert in day.alerts if alert.service == outage.service][-1]
{feed.name: feed.key(outage) == feed.key(later) for feed in feeds}

# %% [markdown]
# One more thing. During an outage, the log store may be part of the outage. Two feeds out of three
# are still worth having, as long as the ticket says which one is missing.
#
# ### Exercise 4: fetch in parallel, and cache
#
# *25 minutes · hard*

# %% tags=["answer:fetch_evidence"]
from agentlab.apps.triage.steps import fetch_evidence

# %% tags=["check:fetch_evidence"]
lab.check("fetch_evidence", fetch_evidence)

# %% [markdown] tags=["explain:fetch_evidence"]
# Each feed has its own `wait_for`, so a slow one costs only its own lines. A fetch that raises
# never reaches the assignment, so a failure is not cached, and "missing" is simply "not in the
# cache afterwards". `return_exceptions=True` keeps one failure from ending the `gather`. An empty
# answer is different from none: it says that the feed looked and found nothing.

# %% [markdown]
# In turn, the feeds took 44 s. **Predict** the time for the outage, and then for the later alert.


# %%
def time_the_fetches():
    cache = {}
    for alert in (outage, later):
        clock = VirtualClock()
        lines, _ = clock.run(fetch_evidence(feeds, alert, cache, timeout=30))
        print(f"{alert.id}: {len(lines)} lines in {clock.now():.0f} s (simulated)")


lab.demo("fetch_evidence", time_the_fetches)

# %% [markdown]
# ## 5 · A cause that can be checked
#
# A second model, the *analyst*, reads the evidence. It returns a `Diagnosis`: a `cause`, a list of
# `citations` that each have an `id` and a `quote`, and a `guide` for the engineer.


# %%
def diagnose(analyst):
    return read_diagnosis(analyst.ask(describe(outage, evidence), system=ANALYST_PROMPT))


vars(diagnose(lab.model("mock-alert-analyst")))

# %% [markdown]
# Asked for a cause, a model tends to supply one. This analyst has been made to invent it.

# %%
invented = diagnose(lab.mock().model("mock-alert-analyst", invents_evidence()))
citation = invented.citations[0]
print("cause:", invented.cause)
print("cited:", citation)
print("the line exists:", citation.id in evidence)
print("the line says:", evidence[citation.id])

# %% [markdown]
# The id is real, so a check of ids would pass it, and a tired engineer would roll back a release
# that never happened. "Cause not known" is a better ticket than that, so the diagnosis must pass
# a gate.
#
# ### Exercise 5: hold the cause to the evidence
#
# *12 minutes · medium*

# %% tags=["answer:check_cause"]
from agentlab.apps.triage.steps import check_cause

# %% tags=["check:check_cause"]
lab.check("check_cause", check_cause)

# %% [markdown] tags=["explain:check_cause"]
# One bad citation sinks the cause, since you cannot tell how much rested on it. The sound ones
# stay, because those lines are still worth reading. Two empty things need care: a blank quote is
# in every line, and "all citations are sound" is true when there are none. This proves that the
# quotes exist. It does not prove that the cause follows from them, or that the guide is wise.

# %%
lab.demo("check_cause", lambda: vars(check_cause(invented, evidence)))

# %% [markdown]
# ## 6 · One ticket, one page
#
# A sender repeats an alert until it is resolved, and an agent that was killed reads its input
# again. So filing must be idempotent, as in lab 06. Here the idempotency key is `alert.episode`,
# made from the labels and the start time: the same for a repeat, and new when the same thing breaks
# next week.
#
# But now there are two side effects. Below, the power goes just after the ticket is created, and
# the agent runs again. **Predict** the number of tickets, and of pages.


# %%
def file_if_new(desk, alert, urgent, incident):
    if found := incident or desk.find(alert.episode):
        return found  # already dealt with
    incident = desk.create(alert.episode, alert)
    return desk.page(incident, alert) if urgent else incident


# %%
def with_a_power_cut(file):
    desk = PracticeDesk(dies_after="create")
    try:
        file(desk, outage, True, None)
    except PowerCut:
        file(desk, outage, True, None)
    print(f"tickets: {len(desk.tickets)}, pages: {len(desk.pages)}")


with_a_power_cut(file_if_new)

# %% [markdown]
# No duplicate, and nobody woken. That a ticket exists does not show that the work was finished.
# The same early return loses the page when a warning opens the ticket and a critical alert joins
# it, which is just how the storm in section 2 went.
#
# ### Exercise 6: one ticket, one page
#
# *12 minutes · medium*

# %% tags=["answer:file_ticket"]
from agentlab.apps.triage.steps import file_ticket

# %% tags=["check:file_ticket"]
lab.check("file_ticket", file_ticket)

# %% [markdown] tags=["explain:file_ticket"]
# It describes an end state, and does whatever is still lacking: a ticket, then a page. Each side
# effect has its own test, and both tests read the desk, not a variable that dies with the process.
# This relies on one agent at a time, and on a desk that records a page as it sends it. With a
# separate paging service, give that service the key as well, so that it can drop a duplicate.

# %%
lab.demo("file_ticket", lambda: with_a_power_cut(file_ticket))

# %% [markdown]
# ## Your agent takes the shift
#
# All six steps are now yours. First watch it handle the storm. It does not keep its results until
# the end: each one *streams* out, as an event, as soon as it is known.

# %%
EVERYTHING = ["prefilter", "find_incident", "classify"]
EVERYTHING += ["fetch_evidence", "check_cause", "file_ticket"]


def my_steps():
    return TriageSteps(prefilter, find_incident, classify, fetch_evidence, check_cause, file_ticket)


def announce(seconds, event):
    print(f"{seconds:4.1f} s  {event.ticket}  {event.kind:8}  {event.text}")


# %%
def watch_the_storm():
    alerts = storm[1:] + storm  # the critical alert comes first, and the sender repeats itself
    run = play_day(day, alerts, watch=announce, **vars(my_steps()))
    print(f"{len(alerts)} alerts, {len(run.tickets)} ticket, {run.pages} page (simulated time)")


lab.demo(EVERYTHING, watch_the_storm)

# %% [markdown]
# The page goes out in the first second. The cause follows half a minute later, while the engineer
# is still finding a laptop. But this agent takes one alert at a time, so a second outage in that
# half minute would wait for its page. At a busier desk, investigate in a separate task.
#
# Now the whole day, adding one optimisation at a time. The last row runs the classifier on a model
# at a tenth of the price. **Predict** which row saves the most time, and which first misses a real
# alert.


# %%
def the_whole_day():
    runs = one_at_a_time(day, my_steps())
    costs = [run.report["dollars"] for run in runs.values()]
    cuts = [f"{1 - cost / costs[0]:.0%}" for cost in costs[-2:]]
    caption = f"Simulated. Cost is cut by {cuts[0]}, and by {cuts[1]} with the small classifier."
    return table([{"agent": name} | run.row for name, run in runs.items()], caption)


lab.demo(EVERYTHING, the_whole_day)

# %% [markdown]
# Read it column by column.
#
# - **Latency.** The mean falls from 45 s to under 3 s, mostly through work not done: the plain
#   rules save the most. Parallel fetching and the cache cut what is left to a third. The mean meets
#   a target of 10 s, but the tail does not, since the slowest alert still takes 31 s.
# - **Cost.** Those two save nothing, since the feeds are free and the tokens are the same.
#   The small classifier saves a lot, and looks harmless only because it is the same mock. A real
#   one would need its misses counted again.
# - **Misses.** The classifier brings accuracy to 93%, and pages for two outages whose severity was
#   too low. It is also the first row to lose anything. Here is what it lost.


# %%
def what_was_missed():
    decided = play_day(day, **vars(my_steps())).decisions
    return listing(a for a in day.alerts if decided[a.id] == "archived" != day.truth[a.id])


lab.demo(EVERYTHING, what_was_missed)

# %% [markdown]
# These are memory leaks, and they read exactly like the day's harmless spikes. No prompt could
# tell them apart: the difference is in the logs, which the classifier never sees. That is the price
# of deciding before you fetch.
#
# Nor is 93% a fact about the world. The generator decides how many alerts mislead. On 1,000 real
# log lines from the BlueGene/L supercomputer, this agent with this mock does no better than the
# rule "FATAL is an alert": `docs/triage.md` has the figures. Before you let any filter archive, run
# it beside the people on call for some weeks, and count what it would have missed.
#
# The same agent is a command, which keeps its state in a folder and reads Prometheus Alertmanager's
# payloads, JSON Lines and CSV. Try it in a terminal. Then run the second line again: it
# remembers every alert, so it calls no model and pages nobody.
#
# ```sh
# agentlab triage --examples monday
# agentlab triage monday/alerts.jsonl --out shift --logs monday/logs.txt --truth monday/truth.csv
# ```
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
# - **Reporting accuracy alone.** The rarer real alerts are, the better doing nothing scores.
# - **A quiet default.** `except: archive` turns the agent's outage into yours.
# - **Investigating before paging.** The engineer could have been getting up meanwhile.
# - **Caching a failure.** One timeout then reads as "no history" for the rest of the day.
# - **Deleting the noise.** Keep it, with the reason. It is the only place to find your misses.
#
# ## Further reading
#
# - [Monitoring Distributed Systems](https://sre.google/sre-book/monitoring-distributed-systems/),
#   in Google's SRE book: what deserves to wake a person.
# - [Alertmanager](https://prometheus.io/docs/alerting/latest/alertmanager/): grouping, inhibition
#   and silences, all without a model. Use them first.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run the first version and "archive everything" side by side, and have the room
# vote on accuracy alone. End on the missed memory leaks, next to a harmless spike with the same
# words.
#
# **Ask.** How many needless pages is one missed outage worth? Who reads the archive? What would it
# cost to fetch the logs before classifying, and which misses would that cure? What happens to
# grouping when a database fails and six services alert?
#
# **Usual wrong answers.** `env != "prod"` archives alerts with no label. `if not alert.starts`
# refuses time 0. `reply["confidence"]` raises on an absent key. One `wait_for` round the whole
# `gather`. `if cache.get(key)` fetches empty answers again. `all([])` keeps an uncited cause. The
# result of `desk.page` is thrown away.
#
# **If late.** Break after exercise 3. Exercises 4 to 6 do not depend on each other, so three groups
# can take one each and share.
