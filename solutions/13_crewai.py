# %% [markdown]
# You will staff a restaurant with CrewAI: a host at the door, a researcher and a writer for the
# menu, a manager over them, and a panel that votes on tonight's special.
#
# In CrewAI you describe people and jobs, and it writes the prompts and runs the loops. That saves
# code, and hides what is sent. So all through this lab you will read the requests.
#
# By the end you can:
#
# - build a crew with tools, and keep its retries from doing a thing twice;
# - pass work from one task to the next, and end with typed data;
# - put a manager in charge, bound it, and say what it costs;
# - tell which crews run concurrently.

# %%
from collections import Counter

from agentlab import open_lab
from agentlab.apps.clients import crewai_llm
from agentlab.core import Trace
from agentlab.course.lab13.scenario import (
    Ballot,
    Kitchen,
    MenuCard,
    Restaurant,
    fails_after_booking,
    never_satisfied,
    turns,
)
from agentlab.mock.faults import meets

lab = open_lab("13")

# %% [markdown]
# `open_lab` has turned CrewAI's telemetry off, so now it can be imported.

# %%
from crewai import Agent, BaseLLM, Crew, Process, Task
from crewai.tools import tool
from crewai.utilities.converter import ConverterError

# %% [markdown]
# ## 1 · The host
#
# An **Agent** is who works: a `role`, a `goal`, a `backstory` and a model. A **Task** is one job
# for an agent (not an asyncio task). A **Crew** runs a list of tasks. `crewai_llm` points
# CrewAI's own OpenAI client at an *endpoint*, here the mock's address on this machine.

# %%
mock = lab.mock()
host = Agent(
    role="the host of a restaurant",
    goal="Seat every guest.",
    backstory="You never promise a table that you have not booked.",
    llm=crewai_llm(mock.endpoint("mock-host")),
)
task = Task(description="A guest writes: {wish}", expected_output="Your reply.", agent=host)
crew = Crew(agents=[host], tasks=[task])

# %% [markdown]
# Scripts call `crew.kickoff()`. That raises where an event loop is running, as in a notebook or an
# `async def`, so await `kickoff_async()`. The optional `inputs` fill the braces in a task, and the
# result's `.raw` is the last task's text. **Predict** where the role and the goal end up.

# %%
wish = "Please book a table for 2 people on 2031-05-14 at 19:00. My name is Ines."
result = await crew.kickoff_async(inputs={"wish": wish})
print(mock.calls[0].request, "\n[reply]", result.raw, sep="\n")

# %% [markdown]
# An agent is a system prompt, and a task is a user message. This host has no way to book. The
# restaurant has two plain functions, and `tool` makes a CrewAI tool from a function's name, type
# hints and docstring. CrewAI then runs the loop: ask the model, run the tool, send the result.
#
# Two helpers keep the demonstrations short.


# %%
def hire(role, endpoint, **options):
    return Agent(role=role, goal="Do your job.", backstory="", llm=crewai_llm(endpoint), **options)


def job(description, agent=None, **options):
    return Task(description=description, expected_output="Your answer.", agent=agent, **options)


# %% [markdown]
# Tonight the model is unreliable: each time it should confirm a booking, it answers with error 500.
# **Predict** how many tables Ines ends up with.

# %%
mock, restaurant = lab.mock(), Restaurant()
tools = [tool(function) for function in restaurant.tools]
host = hire("the host", mock.endpoint("mock-host", fails_after_booking()), tools=tools)
try:
    await Crew(agents=[host], tasks=[job(wish, host)]).kickoff_async()
except Exception as error:
    print(type(error).__name__, "after", len(mock.calls), "requests")
restaurant.bookings

# %% [markdown]
# Three tables, and she was told of none. There are two layers of retries. The OpenAI client sends a
# failed request three times, which runs no tool. Then CrewAI **starts the task again from the
# top**, with no memory of the booking. The agent's `max_retry_limit` says how often, and is 2
# unless you set it.
#
# ### Exercise 1: take a booking, once
#
# *8 minutes · easy*


# %% tags=["answer:reserve"]
async def reserve(llm: BaseLLM, functions: list, wish: str) -> str:
    """Have a host on `llm` deal with a guest's `wish`, and return the text of its reply.

    `functions` are the restaurant's plain functions. The host needs them all, as tools.
    If the model fails, let the exception out. Even then, never book a second table.

    In every exercise, the crew runs unattended: it waits for no person and no rate limit.
    Build the Agent, Task and Crew yourself: an answer cannot use `hire` or `job`.
    """
    host = Agent(
        role="the host of a restaurant",
        goal="Find a free table, book it, and give the guest the reference.",
        backstory="You never promise a table that you have not booked.",
        llm=llm,
        tools=[tool(function) for function in functions],
        max_retry_limit=0,
    )
    task = Task(description=wish, expected_output="Your reply to the guest.", agent=host)
    result = await Crew(agents=[host], tasks=[task]).kickoff_async()
    return result.raw


# %% tags=["check:reserve"]
lab.check("reserve", reserve)

# %% [markdown] tags=["explain:reserve"]
# `max_retry_limit=0` removes the retry that repeats tools, and keeps the client's, which does not.
# The caller must still take an exception to mean "a table may be booked". The fuller cure is a
# booking tool that, asked twice for the same guest and time, returns the first reference.

# %% [markdown]
# Try it on two guests. With a real model, CrewAI raises an error if a reply is empty or does not
# fit the requested type, so the demonstrations print that error and go on.


# %%
async def print_result(run):
    try:
        print(await run)
    except (ValueError, ConverterError) as error:
        print("CrewAI could not use the model's reply:", error)


# %%
async def two_guests():
    restaurant, llm = Restaurant(), crewai_llm(lab.endpoint("mock-host"))
    for guest in (restaurant.guest(), restaurant.guest(fits=False)):
        print(guest, end="\n  → ")
        await print_result(reserve(llm, restaurant.tools, str(guest)))


lab.demo("reserve", two_guests)

# %% [markdown]
# ## 2 · The menu
#
# Each dish needs a card. The facts are in the kitchen's notes.

# %%
kitchen = Kitchen()
kitchen.search_notes("leek tart")

# %% [markdown]
# A program will print the cards, so they should be data. Give a task a pydantic class as
# `output_pydantic`, and CrewAI sends its schema, validates the reply, and puts the object in the
# result's `.pydantic`. **Predict** the allergens on the card of a writer who works alone.

# %%
writer = hire("writer", lab.mock().endpoint("mock-menu-writer"))
task = job("Write the menu card for Leek Tart.", writer, output_pydantic=MenuCard)
(await Crew(agents=[writer], tasks=[task]).kickoff_async()).pydantic

# %% [markdown]
# The card is valid, and useless. At least `MenuCard` allows `None`. Had `allergens` been a plain
# list, the model would have had to guess, or write `[]`, which a guest reads as "safe".
#
# The writer needs a researcher. By default a crew's process is *sequential*: its tasks run in
# order, and each is sent the outputs of those before it. There is another way to share work. An
# agent with `allow_delegation=True` gets tools that hand its task to a coworker, chosen by role.
#
# Why not let both help each other? **Predict** what happens to a dish that has no notes.

# %%
mock, search = lab.mock(), [tool(kitchen.search_notes)]
helpful = {"allow_delegation": True}
researcher = hire("researcher", mock.endpoint("mock-dish-researcher"), tools=search, **helpful)
writer = hire("writer", mock.endpoint("mock-menu-writer"), **helpful)
tasks = [job("Research Eel Surprise.", researcher), job("Write its menu card.", writer)]
await Crew(agents=[researcher, writer], tasks=tasks).kickoff_async()
turns(mock)

# %% [markdown]
# The researcher asked the writer, and the writer asked the researcher. That is eight requests to
# learn what the first search showed. It ended there because CrewAI gives no delegation tools to an
# agent that is doing a coworker's task. When you know the order of the work, put it in the list of
# tasks, and leave delegation off.
#
# ### Exercise 2: research, then write
#
# *10 minutes · medium*


# %% tags=["answer:write_card"]
async def write_card(researcher_llm: BaseLLM, writer_llm: BaseLLM, search_notes, dish: str):
    """Have a researcher and then a writer, each on its own model, make the card for `dish`.

    - The researcher alone has the function `search_notes`, as a tool. It searches for what its
      task's description says, so name the dish there.
    - The writer is sent what the researcher found. It alone is asked for a MenuCard.
    - Work never goes round in a circle, even if the kitchen has no notes on the dish.

    Return the writer's MenuCard as it is.
    """
    researcher = Agent(
        role="researcher",
        goal="Find a dish's supplier, allergens and price.",
        backstory="You report what the kitchen's notes say, or that there are none.",
        llm=researcher_llm,
        tools=[tool(search_notes)],
    )
    writer = Agent(
        role="writer",
        goal="Write menu cards.",
        backstory="You use only the facts that you are given, and null for any that you lack.",
        llm=writer_llm,
    )
    research = Task(description=f"Research {dish}.", expected_output="The facts.", agent=researcher)
    write = Task(
        description=f"Write the menu card for {dish}.",
        expected_output="The card.",
        agent=writer,
        output_pydantic=MenuCard,
    )
    crew = Crew(agents=[researcher, writer], tasks=[research, write])
    return (await crew.kickoff_async()).pydantic


# %% tags=["check:write_card"]
lab.check("write_card", write_card)

# %% [markdown] tags=["explain:write_card"]
# No line passes the facts on: the order of `tasks` does. In a longer crew every task would be sent
# all the earlier outputs, and `context=[research]` on a task narrows that to the ones you name. The
# type goes on the last task, since the crew's result is that task's.

# %% [markdown]
# In the trace, find the researcher's words in the writer's prompt. What did CrewAI add round them?


# %%
async def one_card():
    trace, names = Trace(), ("mock-dish-researcher", "mock-menu-writer")
    llms = [crewai_llm(lab.endpoint(name, trace)) for name in names]
    await print_result(write_card(*llms, kitchen.search_notes, "Leek Tart"))
    print(trace.usage)
    lab.show(trace)


lab.demo("write_card", one_card)

# %% [markdown]
# ## 3 · The manager
#
# Sometimes the order of the work depends on what turns up. Under `Process.hierarchical` a manager,
# CrewAI's name for lab 09's supervisor, receives each task, and delegates parts of it. Leave out
# the task's `agent=`, or that agent is the only coworker it is offered. The mock's manager, like a
# real one, knows coworkers by role.
#
# `manager_llm=` has CrewAI make the manager. This one is never satisfied with a draft.
# **Predict** how the run ends.


# %%
def staff(endpoint_of):
    search = [tool(kitchen.search_notes)]
    researcher = hire("researcher", endpoint_of("mock-dish-researcher"), tools=search)
    return researcher, hire("writer", endpoint_of("mock-menu-writer"))


# %%
mock = lab.mock()
crew = Crew(
    agents=list(staff(mock.endpoint)),
    tasks=[job("Get the menu card for Leek Tart written.")],
    process=Process.hierarchical,
    manager_llm=crewai_llm(mock.endpoint("mock-kitchen-manager", never_satisfied())),
)
print((await crew.kickoff_async()).raw)
print(mock.meter.total)

# %% [markdown]
# It ends with a good card, no error, and 52 calls. An agent gets `max_iter` turns with its tools in
# each task, 25 unless you set it. Then CrewAI takes the tools away and demands an answer. **Running
# out of turns looks like success**, except on the bill. (CrewAI does cut short a run of identical
# tool calls, but this manager words each complaint anew.)
#
# To set the bound, make the manager yourself and pass it as `manager_agent=`. It is the one agent
# that should have `allow_delegation=True`. It may have no tools of its own, and is not listed in
# `agents`.
#
# ### Exercise 3: put a manager in charge
#
# *10 minutes · medium*


# %% tags=["answer:manage_card"]
async def manage_card(llm: BaseLLM, researcher: Agent, writer: Agent, dish: str) -> MenuCard:
    """Have a manager on `llm` get the card for `dish` from these two agents, and return it.

    The manager delegates both the research and the writing. Name the dish in the task's
    description, which it passes on.

    Leave it room to ask for one rewrite. However hard to please it is, it hands work over at
    most four times in all, and you still return a MenuCard.
    """
    manager = Agent(
        role="kitchen manager",
        goal="Have the facts researched, and then the card written from them.",
        backstory="You delegate everything, and pass on all that a coworker needs to know.",
        llm=llm,
        allow_delegation=True,
        max_iter=4,
    )
    task = Task(
        description=f"Get the menu card for {dish} written.",
        expected_output="The card.",
        output_pydantic=MenuCard,
    )
    crew = Crew(
        agents=[researcher, writer],
        tasks=[task],
        process=Process.hierarchical,
        manager_agent=manager,
    )
    return (await crew.kickoff_async()).pydantic


# %% tags=["check:manage_card"]
lab.check("manage_card", manage_card)

# %% [markdown] tags=["explain:manage_card"]
# Four turns are research, a draft and two rewrites. The count starts again for each task, and each
# worker has a `max_iter` of its own, so the bounds multiply. CrewAI turns `allow_delegation` on for
# a manager in any case; writing it tells the reader who may delegate.

# %% [markdown]
# The sequence made a card in three calls. **Predict** the number under a contented manager.


# %%
async def managed_card():
    trace = Trace()
    llm = crewai_llm(lab.endpoint("mock-kitchen-manager", trace))
    workers = staff(lambda name: lab.endpoint(name, trace))
    await print_result(manage_card(llm, *workers, "Leek Tart"))
    return turns(trace)


lab.demo("manage_card", managed_card)

# %% [markdown]
# With one task it is seven, for the same card. The workers share nothing, so the manager writes the
# facts out again, and its last call turns prose into a `MenuCard`. Pay for a manager only when you
# cannot write the order down.
#
# ## 4 · Tonight's special
#
# Three tasters are to agree on a dish. Some tutorials offer `Process.consensual` for this.

# %%
list(Process)

# %% [markdown]
# There is no such process. Build agreement yourself: independent, typed ballots, counted in code.
# `context=[]` keeps a taster from seeing the earlier votes.

# %%
CHOICE = """Vote for tonight's special.
- Mussel Stew: seafood, warming
- Trout Pie: rich, filling
- Walnut Salad: light, vegetarian"""


def panel(endpoint, **options):
    tastes = ("seafood", "light dishes", "warming dishes")
    tasters = [hire(f"a taster who likes {taste}", endpoint) for taste in tastes]
    return tasters, [job(CHOICE, t, context=[], output_pydantic=Ballot, **options) for t in tasters]


# %% [markdown]
# No ballot needs another, and a manager's staff sound like people who work side by side.
# **Predict** how many requests are open at once. `meets(3)` has the mock wait, here for up to a
# second, until there are three, so that the answer does not depend on your machine.

# %%
mock = lab.mock()
tasters, ballots = panel(mock.endpoint("mock-taster", meets(3, seconds=1)))
manager = hire("manager", mock.endpoint("mock-kitchen-manager"))
crew = Crew(agents=tasters, tasks=ballots, process=Process.hierarchical, manager_agent=manager)
await crew.kickoff_async()
print(f"{mock.peak_in_flight} at once, {len(mock.calls)} calls, {mock.clock.now():.1f} simulated s")

# %% [markdown]
# **Hierarchical does not mean concurrent.** It says who decides, and the tasks still take turns.
# What overlaps is a task with `async_execution=True`. Each needs an agent of its own. A crew may
# end with at most one such task, so these are followed by an ordinary one, which waits for them:
# the chef's casting vote.

# %%
mock = lab.mock()
tasters, ballots = panel(mock.endpoint("mock-taster", meets(3)), async_execution=True)
chef = hire("a chef who likes rich dishes", mock.endpoint("mock-taster"))
casting = job(CHOICE, chef, context=[], output_pydantic=Ballot)
await Crew(agents=[*tasters, chef], tasks=[*ballots, casting]).kickoff_async()
print(f"{mock.peak_in_flight} at once, {len(mock.calls)} calls, {mock.clock.now():.1f} simulated s")

votes = Counter(ballot.output.pydantic.dish for ballot in ballots)
dish, count = votes.most_common(1)[0]
print(dict(votes), "→", dish if count > len(ballots) / 2 else casting.output.pydantic.dish)

# %% [markdown]
# Each task keeps its own result in `.output`. The rule for agreement is your code: two of three
# agree, so the chef's vote is not needed tonight.
#
# ## Two settings that wait
#
# | Setting | What it does | Mind |
# |---|---|---|
# | `max_rpm`, on a crew or an agent | Caps requests a minute. | It then sleeps a full minute. |
# | `human_input=True`, on a task | Has a person review the answer. | It reads standard input. |
#
# The first suits a batch job on a small quota, and not a guest at the door. It counts only its own
# crew or agent, so it does not replace lab 08's backoff. The second suits a terminal: on a server
# nobody types, and the job hangs or fails. A check waits for neither, and names the cause.


# %%
async def thrifty_host(llm, functions, wish):
    tools = [tool(function) for function in functions]
    host = Agent(role="the host", goal="Book.", backstory="", llm=llm, tools=tools, max_rpm=1)
    return (await Crew(agents=[host], tasks=[job(wish, host)]).kickoff_async()).raw


lab.check_example("reserve", thrifty_host)

# %% [markdown]
# Lab 14 is a project on CrewAI: a lead and three experts who review real code.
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
# - **`kickoff()` in a notebook.** Await `kickoff_async()`.
# - **Leaving out `llm=`.** CrewAI then asks for `OPENAI_API_KEY`. You need the argument, not a key.
# - **Default retries round a tool that changes something.** The task starts again, tool and all.
# - **Delegation for everyone.** A stuck worker passes the job on, and you pay for each pass.
# - **Taking a result for a success.** `max_iter` ends in an answer, and a type checks only shape.
#
# ## Further reading
#
# - [Processes](https://docs.crewai.com/concepts/processes), in CrewAI's manual: sequential and
#   hierarchical.
# - [Tasks](https://docs.crewai.com/concepts/tasks): context, async execution and typed output.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Take a show of hands on the number of tables before running the unreliable host.
# Later, put the three calls of `write_card` beside the seven of `manage_card`, and ask what the
# other four bought.
#
# **Ask.** Which of your own tools would be safe to run three times? How could a caller learn that
# a manager ran out of turns? Three tasters on one model vote alike: how much is that worth?
#
# **Usual wrong answers.** Plain functions in `tools=`, without `tool`. Returning the crew's result
# in place of its `.raw` or `.pydantic`. The dish only in the agent's goal. `agent=writer` on the
# managed task, which hides the researcher. `max_iter` on the workers and not on the manager.
#
# **If late.** Do exercise 1 together, and leave section 4 as reading. Lab 14 needs exercises 1 and
# 2 and the async tasks, but no manager.
