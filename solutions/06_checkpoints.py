# %% [markdown]
# A long run will be cut short some day: by a deploy, a full memory, a closed laptop. Here you kill
# a review in mid-run, and make the next process carry on from that point. Then you meet two
# failures that saving does not cure.
#
# By the end you can:
#
# - save a run after every step, and resume it by its id without paying twice;
# - make an action safe to repeat, and pause a run for a person;
# - catch a bad plan before any work is built on it.

# %%
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from agentlab import open_lab
from agentlab.builds.agents import hire
from agentlab.builds.types import ChecklistItem, Comparison, Contract, Finding
from agentlab.course.lab06.scenario import sessions as course  # so no exercise waits on another
from agentlab.course.lab06.scenario import (
    CONTRACT,
    KEYWORDS,
    POLICY,
    Checkpoint,
    Crash,
    TicketService,
    Flow,
    ReviewProcess,
    State,
    Store,
    follow,
    merge,
    misnumbers_sections,
    review_flow,
)
from agentlab.display import table
from agentlab.graph import END, START, StepLimitError

lab = open_lab("06")

# %% [markdown]
# ## 1 · Killed at item seven
#
# `ReviewProcess` starts a second Python process on your computer. It runs lab 05's review over
# twelve items, and reports each model call: one to plan, then two an item, 25 in all. `kill` is the
# operating system's own. The process gets no exception and runs no `finally`. It just stops.


# %%
def kill_at_item_seven(process, say=print):
    with process:
        for call in process:
            say(call)
            if "item 7 " in call:
                status = process.kill()
                say(f"Killed after {process.calls} calls. Exit status: {status}")
    return process.calls


wasted = kill_at_item_seven(ReviewProcess())

# %% [markdown]
# Six items were finished and paid for. Start the review again. **Predict** its first call.

# %%
with ReviewProcess() as process:
    calls = list(process)
print("First call:", calls[0])
print("Paid for:", wasted + len(calls), "calls")

# %% [markdown]
# The state was in the memory of the dead process, so everything was bought again.
#
# But lab 05 left a run's whole position in two values: the state, and the name of the node that is
# due. Write those down after each step and you have a **checkpoint**. A **session** id says which
# run it belongs to. A `Store` keeps each session's latest checkpoint in a SQLite file, here a
# temporary one.
#
# Kill a process that saves, and look at what it leaves behind. **Predict** `due` and `cursor`.

# %%
store = Store()
kill_at_item_seven(ReviewProcess(store, "hosting-1"), say=lambda line: None)

left = store.load("hosting-1")
print("given:   ", list(left.given))
print("due:     ", left.due)
print("cursor:  ", left.state["cursor"])
print("approved:", [comparison.item.policy_area for comparison in left.state["approved"]])

# %% [markdown]
# Six results are safe, and the cursor, which counts from 0, points at item seven. Its executor had
# replied, but the process died before the save, so `execute` is still due. The checkpoint also
# keeps `given`, the input that the run began with. Without it, you could resume on a newer draft of
# the contract and never know that the two had been confused.
#
# ### Exercise 1: save every step, and resume
#
# *12 minutes · medium*

# %% tags=["answer:run_session"]
from agentlab.course.lab06.parts.sessions import run_session

# %% tags=["check:run_session"]
lab.check("run_session", run_session)

# %% [markdown] tags=["explain:run_session"]
# A new session is a checkpoint at the very beginning, so starting and resuming are one code path,
# and the rare one is tested every day. The save comes after `follow`, so it names work still to do,
# and the edge's choice is saved with it. State and position go in one save: with two, a death
# between them would pair a new state with an old position. END is saved like any other name, which
# is why a finished session costs nothing to ask for again.

# %% [markdown]
# Kill another process, and have your function finish its work, here in the notebook. Then ask for
# the same session once more.


# %%
def team(mock, *faults):
    """The planner, executor and critic. The faults are the planner's."""
    planner = mock.model("mock-planner", *faults)
    return hire(POLICY, planner, mock.model("mock-executor"), mock.model("mock-critic"))


given = {"contract": CONTRACT}


# %%
def take_over():
    store = Store()
    calls = kill_at_item_seven(ReviewProcess(store, "hosting-2"), say=lambda line: None)
    rows = [{"Run": "killed", "Model calls": calls, "Items in the report": "no report"}]
    for name in ("resumed", "asked again"):
        mock = lab.mock()
        state = run_session(review_flow(*team(mock)), given, store, "hosting-2")
        items = len(state["report"].approved)
        rows.append({"Run": name, "Model calls": len(mock.calls), "Items in the report": items})
    return table(rows)


lab.demo("run_session", take_over)

# %% [markdown]
# ## 2 · The step that runs twice
#
# A killed and resumed review costs 26 calls, not 39. But a whole one costs 25. The extra call is
# the step that was under way, which ran twice. For a model call that is a small fee. It is worse if
# the node has a **side effect**: it changes something outside the state.
#
# This node opens a ticket at the legal team's (simulated) desk for each of the five clauses that
# fall short.


# %%
def ticket_flow(desk):
    def tickets(state):
        for comparison in state["approved"]:
            if comparison.finding is not Finding.MEETS:
                desk.open(f"{comparison.item.policy_area}: {comparison.finding}")
        return {}

    review = review_flow(*team(lab.mock()))
    edges = review.edges | {"synthesize": "tickets", "tickets": END}
    return replace(review, nodes=review.nodes | {"tickets": tickets}, edges=edges)


# %% [markdown]
# From here on an exception, `Crash`, stands in for the kill. It strikes just after the third
# ticket, and the session is resumed. **Predict** the number of tickets. (`course.run_session` is
# the course's own answer to exercise 1.)

# %%
store, desk = Store(), TicketService(crashes=[3])
with suppress(Crash):
    course.run_session(ticket_flow(desk), given, store, "hosting-3")
course.run_session(ticket_flow(desk), given, store, "hosting-3")
desk.tickets

# %% [markdown]
# Eight. The checkpoint took the run back to the start of the node, but it could not take the desk
# back. Saving after each ticket would shrink the gap and not close it: a process can always die
# between an act and the note that it was done. A time-out leaves you in the same doubt. Was the
# request lost, or only the reply?
#
# So make the act **idempotent**: doing it twice has the same effect as doing it once. Many services
# take an *idempotency key* for this. The desk remembers each key, and answers a repeat with the
# ticket that it already has.

# %%
desk = TicketService()
desk.open("Fix the cap", key="a"), desk.open("Mend the cap", key="a"), desk.open("Other", key="b")

# %% [markdown]
# All the thought goes into choosing the key.
#
# ### Exercise 2: open each ticket once
#
# *8 minutes · medium*


# %% tags=["answer:file_tickets"]
def file_tickets(
    desk: TicketService, session: str, comparisons: list[Comparison]
) -> dict[str, str]:
    """Open a ticket for each comparison whose finding is not MEETS. Return {area: ticket id}.

        desk.open(text, key=...) -> the ticket's id

    `text` and `key` are strings, and `text` must name the comparison's item.policy_area.

    Each area of each session must end up with exactly one ticket, even though:
    - this function may be killed at any point, and run again in a new process;
    - the comparisons may then be in another order, with other quotes and explanations, and a
      clause that deviated may now be called missing, or the reverse;
    - other sessions use the same desk, and may have the very same findings;
    - desk.open may raise TimeoutError, whether or not it opened the ticket. Try each ticket
      up to three times, and let the third TimeoutError out.
    """
    tickets = {}
    for comparison in comparisons:
        if comparison.finding is Finding.MEETS:
            continue
        area = comparison.item.policy_area
        text = f"{area}: {comparison.finding}. {comparison.explanation}"
        for attempt in (1, 2, 3):
            try:
                tickets[area] = desk.open(text, key=f"{session}/{area}")
                break
            except TimeoutError:
                if attempt == 3:
                    raise
    return tickets


# %% tags=["check:file_tickets"]
lab.check("file_tickets", file_tickets)

# %% [markdown] tags=["explain:file_tickets"]
# The key names the *intent*: this area, in this review. It holds nothing that a second run could
# change, such as a model's finding, a position in a list, the time or a random id. (Python's `hash`
# of a string changes with each process, too.) The function remembers nothing, as its memory would
# die with it. The desk does the remembering, in the same act that opens the ticket, so there is no
# gap. And once a repeat is harmless, the retry after a time-out is safe as well.

# %% [markdown]
# ## 3 · Stopping on purpose
#
# A run that can survive a kill can also wait for a person, for a week if need be, with no process
# alive. `agentlab.graph` has checkpoints built in, and a node there can return `Pause(question)`.
# Put a sign-off after the review, which is itself a graph used as a node. `ReviewState` is the
# `TypedDict` of the review's keys, and the sign-off adds one more.

# %%
from agentlab.builds.on_graph import ReviewState, build_review_graph
from agentlab.graph import Checkpoints, Graph, Pause


class SignOffState(ReviewState):
    go_ahead: bool


def sign_off(state):
    short = [c for c in state["approved"] if c.finding is not Finding.MEETS]
    return Pause(f"{len(short)} clauses fall short. Send them to the legal team?")


# %%
def signed_review(mock):
    graph = Graph(SignOffState)
    graph.node("review", build_review_graph(*team(mock)))
    graph.node("sign_off", sign_off)
    graph.edge(START, "review")
    graph.edge("review", "sign_off")
    graph.edge("sign_off", END)
    return graph


# %%
checkpoints, monday = Checkpoints(), lab.mock()  # in memory; Checkpoints("file.db") is on disk
paused = signed_review(monday).run(given, checkpoints=checkpoints, session="hosting-4")
paused.question, len(monday.calls)

# %% [markdown]
# The call has returned, and nothing is waiting. Days later, a new graph with new agents gets the
# person's answer, which becomes the paused node's update. **Predict** its number of model calls.

# %%
friday, answer = lab.mock(), {"go_ahead": True}
done = signed_review(friday).run(given, checkpoints=checkpoints, session="hosting-4", answer=answer)
done.state["go_ahead"], len(friday.calls)

# %% [markdown]
# Zero: the review was read back, not done again. A conditional edge on `go_ahead` could now lead to
# the tickets, or to END.
#
# ## 4 · A mistake, faithfully saved
#
# Every item passes through one agent, the planner. It is the *hub*, and the others take its word.
# Suppose it numbers the sections as an older draft did, so that each is off by one. Give the critic
# five retries an item to put things right. **Predict:** how many does it use?


# %%
def findings(state):
    return dict(Counter(comparison.finding.value for comparison in state["report"].approved))


rows = []
for name, faults in [("sound", []), ("off by one", [misnumbers_sections()])]:
    mock = lab.mock()
    flow = review_flow(*team(mock, *faults), max_retries=5)
    state = course.run_session(flow, given, Store(), "hosting-5")
    rows.append({"Planner": name, "Model calls": len(mock.calls), "Approved": findings(state)})
table(rows)

# %% [markdown]
# Not one: it is the same 25 calls. The report says that the contract has no governing law, no cap
# on liability, none of the twelve, and the critic approved it all. The executor and the critic both
# read only the section that the plan names, and the clause is indeed not there. Two agents that
# share a false premise agree with each other.
#
# Say you notice early. You stop the run after its first step, mend the planner, and resume.
# **Predict** the findings.

# %%
store = Store()
with suppress(StepLimitError):
    broken = review_flow(*team(lab.mock(), misnumbers_sections()))
    course.run_session(broken, given, store, "hosting-6", max_steps=1)

mended = review_flow(*team(lab.mock()))
findings(course.run_session(mended, given, store, "hosting-6"))

# %% [markdown]
# The mended planner was never asked. The bad plan was a finished step, and the checkpoint kept it
# as carefully as a good one. **A checkpoint saves what happened, not what is true.**
#
# The plan needs its own check, before any executor runs, and that check must be *independent*: it
# goes back to the contract, by another method than the planner's. Plain keywords will do.

# %%
{area: KEYWORDS[area] for area in ["Governing Law", "Cap On Liability", "Insurance"]}

# %% [markdown]
# ### Exercise 3: check the plan against the contract
#
# *10 minutes · medium*


# %% tags=["answer:check_plan"]
def check_plan(
    plan: list[ChecklistItem], contract: Contract, keywords: dict[str, tuple[str, ...]]
) -> dict[str, str]:
    """Return {area: what is wrong, in your own words}. A sound plan gives {}.

    `keywords` has every area of the policy. A section is "on" an area if its text, put in lower
    case, contains any of that area's keywords. More than one section may be on an area.

    An area has a problem if:
    - the plan has no item for it, or more than one;
    - its item names a section that is not in the contract, or is not on the area;
    - its item's contract_section_id is None, although some section is on the area.
    """
    problems = {}
    for area, words in keywords.items():
        planned = [item.contract_section_id for item in plan if item.policy_area == area]
        found = [id_ for id_, text in contract.items() if any(w in text.lower() for w in words)]
        if len(planned) != 1:
            problems[area] = f"It is in the plan {len(planned)} times."
        elif planned[0] not in (found or [None]):
            where = ", ".join(found) or "no section"
            problems[area] = f"The plan says {planned[0]}, but its keywords are in {where}."
    return problems


# %% tags=["check:check_plan"]
lab.check("check_plan", check_plan)

# %% [markdown] tags=["explain:check_plan"]
# The loop is over the policy's areas, since a loop over the plan would take the planner's word for
# what needs checking. `found` is worked out without a look at the plan, and `found or [None]` is
# then the list of acceptable answers: one test covers a wrong section, an invented one and a false
# `None`. Keywords are crude. They pass a section that only mentions a word, and doubt a clause that
# is worded oddly. But they do not go wrong *in the same way* as the planner, and that is what a
# check is for.

# %% [markdown]
# ## All of it, in one run
#
# Wire your check in between the plan and the first executor, and your tickets in after the report.
# A plan with a problem ends the run, for a person to look at.


# %%
def guarded_flow(agents, desk, session):
    review = review_flow(*agents)
    nodes = {
        "check": lambda state: {"problems": check_plan(state["items"], CONTRACT, KEYWORDS)},
        "tickets": lambda state: {"tickets": file_tickets(desk, session, state["approved"])},
    }
    edges = {
        "plan": "check",
        "check": lambda state: END if state["problems"] else follow(review, "plan", state),
        "synthesize": "tickets",
        "tickets": END,
    }
    return replace(review, nodes=review.nodes | nodes, edges=review.edges | edges)


# %% [markdown]
# First the planner that is off by one.


# %%
def bad_plan():
    mock = lab.mock()
    flow = guarded_flow(team(mock, misnumbers_sections()), TicketService(), "hosting-7")
    problems = run_session(flow, given, Store(), "hosting-7")["problems"]
    rows = [{"Area": area, "Problem": problem} for area, problem in problems.items()]
    return table(rows, f"Model calls before it stopped: {len(mock.calls)}")


lab.demo(["run_session", "check_plan"], bad_plan)

# %% [markdown]
# Then a sound planner on a terrible day: two replies from the desk are lost, and the run crashes
# twice among the tickets.


# %%
def terrible_day():
    mock, store, desk = lab.mock(), Store(), TicketService(timeouts=[1, 6], crashes=[4, 9])
    for attempt in (1, 2, 3):
        try:
            state = run_session(guarded_flow(team(mock), desk, "last"), given, store, "last")
        except Crash:
            print(f"Run {attempt} crashed, with {len(desk.tickets)} tickets open.")
        else:
            print(f"Run {attempt} finished.")
    print(f"In all: {len(mock.calls)} model calls, {len(desk.tickets)} tickets.")
    return state["tickets"]


lab.demo(["run_session", "file_tickets", "check_plan"], terrible_day)

# %% [markdown]
# The command has sessions too. `agentlab review contract.txt --session first` saves every step, and
# the same line again resumes it. In lab 07 you build all this on LangGraph, and see which of these
# problems a framework takes off your hands.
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
# - **Saving in `finally`, or at exit.** A killed process runs neither. Save as you go.
# - **Saving the node that just ran.** On resuming it runs again, and its reducers add twice.
# - **A fresh key for each attempt.** A random id or a time makes every repeat look new.
# - **Resuming after mending an earlier step.** Its old result is saved. Start a new session.
# - **Asking the planner whether its plan is right.** It shares the premise that you are testing.
#
# ## Further reading
#
# - [Making retries safe with idempotent
#   APIs](https://aws.amazon.com/builders-library/making-retries-safe-with-idempotent-APIs/): keys,
#   from the side of the service that has to remember them.
# - [Atomic Commit In SQLite](https://www.sqlite.org/atomiccommit.html): what it takes for a save to
#   be all or nothing.
# - [Why Do Multi-Agent LLM Systems Fail?](https://arxiv.org/abs/2503.13657): a study of real
#   traces, in which missing and wrong verification are among the causes.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** The kill. Exit status -9 is SIGKILL; Windows shows 1. The process waits after
# each call until the notebook has read it, so it dies at the same point for everyone. Then draw one
# step as a line with three marks (act, merge, save), and have the room put the kill between each
# pair.
#
# **Ask.** Why 26 calls and not 25? Can any order of "act" and "save" give exactly once? What would
# you do if the desk took no keys (search for your own reference first, and accept a small race)?
# Which agent is the hub in a system that you know, and who checks it?
#
# **Usual wrong answers.** Saving before following the edge. Not saving END. Comparing `given` with
# the saved *state*. A key made of the area alone, or of the ticket's text. One count of tries
# shared by all tickets. Looping over the plan, so that a dropped area goes unseen.
#
# **If late.** Skip the pause, which labs 07 and 26 return to. Keep section 4: it is the part that
# no framework does for you.
