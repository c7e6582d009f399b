# %% [markdown]
# A client wants a blog post about keeping bees on a roof. It must be researched, written and
# edited. You will organise that work in six ways, called **orchestration patterns**, and race them
# against a single agent. They differ in two things only: *who decides what happens next*, and *who
# is shown what*.
#
# By the end you can:
#
# - write the parallel, supervisor, hierarchical and network patterns in plain Python;
# - choose among six patterns by their calls, tokens and latency (the wait);
# - say when "many agents cost 5 to 10 times as much as one" is true, and when it is not.

# %%
import asyncio
import json

from agentlab import open_lab
from agentlab.core import Message, user
from agentlab.course.lab09.scenario import (
    BALLOT,
    BEES,
    Agent,
    Newsroom,
    Team,
    plot_costs,
    plot_growth,
)
from agentlab.display import table

lab = open_lab("09")

# %% [markdown]
# ## The newsroom
#
# An `Agent` is a name, a prompt and a model. `await agent.reply(messages)` makes one model call on
# a list of messages, and returns a `Message`: the text is in `.content`, and the agent's name in
# `.name`. **An agent remembers nothing.** It knows its prompt and the list that you pass.
#
# The researcher's prompt holds the client's notes (all made up). Some are beside the point, and
# two are hearsay.

# %%
room = Newsroom(lab.mock().model)
print(room.task.content, room.researcher.prompt, sep="\n\n")

# %% [markdown]
# To be fair, every pattern gets a fresh newsroom, a fresh virtual clock and the same inspection.
# `brief.problems` is plain code that looks for unanswered questions and for hearsay. Every cost
# and time in this lab is **simulated**: a mock call takes 0.4 s, plus 1 s for each 80 tokens that
# it writes.


# %%
def measure(pattern, brief=BEES):
    mock = lab.mock()
    room = Newsroom(mock.model, brief)
    post = mock.clock.run(pattern(room)).content
    used, seconds = mock.meter.total, mock.clock.now()
    costs = {"calls": used.calls, "tokens": used.tokens, "seconds": seconds}
    return costs | {"dollars": used.dollars, "post": post, "trace": room.trace}


def report(pattern, show_post=False):
    run = measure(pattern)
    if show_post:
        print(run["post"], end="\n\n")
    print(f"{run['trace'].usage}, in {run['seconds']:.1f} s")
    print("Who spoke:", ", ".join(step.sender for step in run["trace"]))
    print("Problems:", BEES.problems(run["post"]) or "none")


# %% [markdown]
# Here is the one to beat: a single agent with the notes and all the instructions in its prompt.


# %%
async def one_agent(room):
    return await room.soloist.reply([room.task])


report(one_agent, show_post=True)

# %% [markdown]
# ## 1 · Sequential: an assembly line
#
# Your code fixes the order, and each agent gets only what it needs.


# %%
async def sequential(room):
    facts = await room.researcher.reply([room.task])
    draft = await room.writer.reply([room.task, facts])
    return await room.editor.reply([draft])


report(sequential, show_post=True)

# %% [markdown]
# The same post, at over three times the wait, since it is written out three times. **Predict** what
# comes out if the facts are not passed on.


# %%
async def dropped_baton(room):
    await room.researcher.reply([room.task])
    return await room.editor.reply([await room.writer.reply([room.task])])


report(dropped_baton, show_post=True)

# %% [markdown]
# A title and nothing else. The mock writes only from what it is shown. A real model would fill the
# gap with fluent guesses, which is harder to notice.
#
# ## 2 · Parallel: a section each
#
# The four questions do not depend on each other. `BEES.parts` is a list of four tasks, with one
# question in each.
#
# ```mermaid
# flowchart LR
#     A[part 1] --> RA[researcher] --> WA[writer] --> E[editor]
#     B[part 2] --> RB[researcher] --> WB[writer] --> E
# ```
#
# ### Exercise 1: work on every section at once
#
# *5 minutes · easy*


# %% tags=["answer:parallel"]
async def parallel(parts: list[Message], researcher, writer, editor) -> Message:
    """Make a section from each part, and return the editor's reply to the list of sections.

    For each part, the researcher replies to [part], then the writer replies to [part, facts].
    No part waits for another. The editor gets the sections in the parts' order.
    """

    async def section(part):
        facts = await researcher.reply([part])
        return await writer.reply([part, facts])

    return await editor.reply(await asyncio.gather(*map(section, parts)))


# %% tags=["check:parallel"]
lab.check("parallel", parallel)

# %% [markdown] tags=["explain:parallel"]
# What is gathered is the whole chain for one part. Two gathers, one for research and one for
# writing, give the same post, but hold every writer back for the slowest researcher. One agent can
# serve four calls at once because it keeps no state. With forty parts, use lab 08's `fan_out`.

# %% [markdown]
# **Predict:** against the assembly line, do the seconds go up or down? And the tokens?


# %%
async def in_parallel(room):
    return await parallel(room.brief.parts, room.researcher, room.writer, room.editor)


lab.demo("parallel", lambda: report(in_parallel))

# %% [markdown]
# Quicker, since four short texts are written side by side. Dearer, since the notes are sent four
# times.
#
# ## 3 · Supervisor: a model picks the route
#
# So far your code chose every step. A **supervisor** is an agent that reads the work so far and
# names who goes next. It knows its workers only by the descriptions in its prompt. (AutoGen calls
# it a selector, and CrewAI a manager.)

# %%
print(room.supervisor.prompt, end="\n\n")
facts = await room.researcher.reply([room.task])
print("Shown the task:          ", (await room.supervisor.reply([room.task])).content)
print("Shown the task and facts:", (await room.supervisor.reply([room.task, facts])).content)

# %% [markdown]
# Its choice is a model's text, so it may name someone who does not exist, or never say DONE.
#
# ### Exercise 2: let a supervisor choose who is next
#
# *8 minutes · medium*


# %% tags=["answer:supervise"]
async def supervise(task: Message, supervisor, workers: dict, max_turns: int) -> Message:
    """Run the workers that the supervisor names. At "DONE", return the history's last message.

    The history starts as [task]. The supervisor replies to it with exactly "DONE" or a key of
    `workers`; raise ValueError for anything else. The named worker then takes a turn: it replies
    to the history, and its reply is added. The supervisor's own replies are not added.
    If the supervisor names a worker after `max_turns` turns have been taken, raise RuntimeError.
    """
    history = [task]
    while (choice := (await supervisor.reply(history)).content) != "DONE":
        if choice not in workers:
            raise ValueError(f"The supervisor said {choice!r}. The workers are {list(workers)}.")
        if len(history) > max_turns:
            raise RuntimeError(f"Not done after {max_turns} turns.")
        history.append(await workers[choice].reply(history))
    return history[-1]


# %% tags=["check:supervise"]
lab.check("supervise", supervise)

# %% [markdown] tags=["explain:supervise"]
# The model proposes and your code disposes: the choice is looked up in a closed list, and the limit
# is counted outside the model. The supervisor is asked once more after the last allowed turn, so
# work that just fits is not thrown away. Running out of turns raises, because returning the last
# message would pass off unfinished work as a post.

# %% [markdown]
# Run it twice. The second time, the writer is told to leave out hearsay. **Predict** who is not
# needed.


# %%
async def supervised(room):
    return await supervise(room.task, room.supervisor, room.workers, max_turns=6)


async def with_a_better_writer(room):
    room.writer.prompt += " Leave out hearsay."
    return await supervised(room)


def two_routes():
    for pattern in (supervised, with_a_better_writer):
        print(" → ".join(step.sender for step in measure(pattern)["trace"]))


lab.demo("supervise", two_routes)

# %% [markdown]
# The route follows the work, with no change to your loop. That is what the extra calls buy.
#
# ## 4 · Hierarchical: teams of teams
#
# One supervisor reads everything, which stops working when there is too much to read. In a
# **hierarchy** each lead splits its task, and sees only its own members' results. A `Team` has a
# `lead`, and `members`: a dict from name to an `Agent` or another `Team`.
#
# ```mermaid
# flowchart TD
#     chief --> office & field
#     office --> money & law
#     field --> safety & harvest
# ```
#
# Shown a task alone, a lead replies with a plan in JSON. Shown results too, it edits them together.

# %%
plan = await room.company.lead.reply([room.task])
json.loads(plan.content)

# %% [markdown]
# ### Exercise 3: hand work down a tree
#
# *7 minutes · medium*


# %% tags=["answer:delegate"]
async def delegate(task: Message, unit: Agent | Team) -> Message:
    """Return the unit's result for the task. Anything but a Team just replies to [task].

    A Team's lead replies to [task] with a plan: a JSON object from member's name to text.
    Each member in the plan gets user(text) as its task, and they all work at the same time.
    The team's result is the lead's reply to the task followed by their results, in plan order.
    """
    if not isinstance(unit, Team):
        return await unit.reply([task])
    plan = json.loads((await unit.lead.reply([task])).content)
    jobs = [delegate(user(text), unit.members[name]) for name, text in plan.items()]
    return await unit.lead.reply([task, *await asyncio.gather(*jobs)])


# %% tags=["check:delegate"]
lab.check("delegate", delegate)

# %% [markdown] tags=["explain:delegate"]
# From above, a team looks like an agent: a task goes in and one message comes out. So one function
# serves any depth. It needs no turn limit, since work only moves down a finite tree. Each layer
# adds two calls to the wait, and one more retelling in which a detail can be lost. In production,
# validate the plan as you did the supervisor's choice.


# %%
async def hierarchical(room):
    return await delegate(room.task, room.company)


lab.demo("delegate", lambda: report(hierarchical))

# %% [markdown]
# ## 5 · Network: nobody in charge
#
# In a **network**, every peer hears every other. Here each of three has a third of the notes, so
# none can write the post alone.

# %%
for peer in room.peers:
    draft = await peer.reply([room.task])
    print(f"{peer.name}:", BEES.problems(draft.content))

# %% [markdown]
# With no boss to say DONE, they need rules: a fixed number of rounds, and then a vote.
#
# ### Exercise 4: let equals debate, then vote
#
# *10 minutes · medium*


# %% tags=["answer:debate"]
async def debate(task: Message, peers: list, ballot: Message, rounds: int) -> Message:
    """Hold `rounds` rounds (one or more) and a vote. Return the winner's last draft.

    The history starts as [task]. In a round, all peers reply to it at the same time, and then
    their drafts are added in the peers' order.
    To vote, all peers reply at the same time to the history followed by `ballot`. A vote counts
    only if it is exactly the `.name` of another peer. Most votes wins, and in a tie the one who
    comes first in `peers`. If no vote counts, raise ValueError.
    """
    history = [task]
    for _ in range(rounds):
        drafts = await asyncio.gather(*[peer.reply(history) for peer in peers])
        history += drafts
    votes = await asyncio.gather(*[peer.reply([*history, ballot]) for peer in peers])
    names = {peer.name for peer in peers}
    valid = [vote.content for vote in votes if vote.content in names - {vote.name}]
    if not valid:
        raise ValueError("No vote counted.")
    return max(drafts, key=lambda draft: valid.count(draft.name))


# %% tags=["check:debate"]
lab.check("debate", debate)

# %% [markdown] tags=["explain:debate"]
# The history changes only between rounds, so nobody gains by speaking last, and nobody sees a vote
# before casting one. The models vote, but code counts. `max` returns the first of equals, which
# makes a tie repeatable. With no valid vote it would crown the first peer, hence the error.

# %% [markdown]
# **Predict** the winner after two rounds: chatty, terse or careful?


# %%
async def network(room, rounds=2):
    return await debate(room.task, room.peers, BALLOT, rounds)


lab.demo("debate", lambda: lab.show(measure(network)["trace"]))

# %% [markdown]
# After one exchange, all three have heard about every question. Careful wins by two votes to one:
# chatty kept the hearsay, and terse ran out of words.
#
# ## 6 · Custom: whatever the job needs
#
# Most real systems mix patterns, and use plain code wherever it will do. This one filters the
# facts in Python, and pays for the editor only if the inspection fails.


# %%
async def custom(room):
    found = await room.researcher.reply([room.task])
    sound = [line for line in found.content.splitlines() if "Some say" not in line]
    draft = await room.writer.reply([room.task, user("\n".join(sound))])
    return await room.editor.reply([draft]) if room.brief.problems(draft.content) else draft


report(custom)

# %% [markdown]
# ## The race
#
# **Predict** which of the six uses the most tokens, and which is the slowest.

# %%
EXERCISES = ["parallel", "supervise", "delegate", "debate"]
PATTERNS = [one_agent, sequential, in_parallel, supervised, hierarchical, network, custom]
NAMES = ["one agent", "sequential", "parallel", "supervisor", "hierarchical", "network", "custom"]


def race(brief=BEES):
    return {name: measure(pattern, brief) for name, pattern in zip(NAMES, PATTERNS, strict=True)}


lab.demo(EXERCISES, lambda: plot_costs(race()))

# %% [markdown]
# ## Do many agents cost 5 to 10 times as much as one?
#
# You will often read so. Divide each pattern's cost by the single agent's. A ratio depends on both
# of its halves, so try it again with 300 more notes to read.


# %%
def times_one_agent():
    small, large = race(), race(BEES.with_archive(300))
    rows = [
        {
            "Pattern": name,
            "Problems": len(BEES.problems(small[name]["post"])),
            "Tokens": f"{small[name]['tokens'] / small['one agent']['tokens']:.1f}×",
            "Dollars": f"{small[name]['dollars'] / small['one agent']['dollars']:.1f}×",
            "Tokens, long notes": f"{large[name]['tokens'] / large['one agent']['tokens']:.1f}×",
        }
        for name in NAMES
    ]
    return table(rows, "Multiples of one agent's cost, simulated.")


lab.demo(EXERCISES, times_one_agent)

# %% [markdown]
# With short notes, the claim fits the four patterns that you wrote: about 5 to 9 times the tokens.
# It is too high for the sequential and custom ones. In dollars the four are closer to one agent,
# since most of their extra tokens are input, which is cheaper than output. With long notes, *no*
# pattern reaches 5: what counts then is how often the notes are sent. And all seven posts pass the
# same inspection. So "5 to 10 times" describes some designs on some tasks. It is not a law.
#
# What can take a team far past that range is a shared history. Let a writer and an editor pass one
# post back and forth. **Predict:** if 10 turns cost 1 unit, what do 20 cost?


# %%
async def back_and_forth(room, shown):
    history = [room.task, await room.researcher.reply([room.task])]
    for agent in [room.writer, room.editor] * 10:
        history.append(await agent.reply(shown(history)))
    return history[-1]


def running_total(shown):
    turns = measure(lambda room: back_and_forth(room, shown))["trace"][1:]
    return [sum(step.usage.tokens for step in turns[:n]) for n in range(1, len(turns) + 1)]


# %%
curves = {
    "the whole history": running_total(lambda history: history),
    "the task and the latest message": running_total(lambda history: [history[0], history[-1]]),
}
plot_growth(curves, step="turns", of="total tokens")
alone = measure(one_agent)["tokens"]
for name, total in curves.items():
    print(f"{name}: 20 turns cost {total[19] / total[9]:.1f}× what 10 do,", end=" ")
    print(f"and {total[19] / alone:.0f}× one agent (simulated)")

# %% [markdown]
# Turn *n* resends all the messages before it, so *n* turns send about 1 + 2 + … + *n* messages:
# *n*²/2. The growth is **quadratic**, and doubling the turns tends towards four times the tokens.
# Some providers charge less for text that they have just seen, which lowers the curve but keeps its
# shape.
#
# This race cannot tell you about *quality*. The mock copies facts, and is as good at three jobs as
# at one. A real model may do better with one job at a time, and that has to be measured on your own
# task. Start with one agent, and add a pattern when you can name what it buys:
#
# | Pattern | Who decides the route | Worth it when |
# |---|---|---|
# | Sequential | your code | the steps are known, and each needs its own prompt or check |
# | Parallel | your code | the parts are independent and the wait matters |
# | Supervisor | one model | the next step depends on the last result |
# | Hierarchical | a model in each team | no one agent can read everything |
# | Network | nobody: rounds and a vote | the peers really know different things |
# | Custom | code and models | you know where the others waste their calls |
#
# Last, your turn to be the client. Change the questions, or add a note. `lab.model` is the mock, or
# your real model if you set one in lab 00. The mock answers a question only if one note has its
# words, and otherwise names the words that it could not follow.

# %%
from dataclasses import replace

mine = replace(BEES, questions=("What happens in winter?", "What does the queen do?"))
print((await sequential(Newsroom(lab.model, mine))).content)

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
# - **No baseline.** Without the single agent's figures, any team looks like a success.
# - **Expecting an agent to remember.** If it is not in the list, the agent has not seen it.
# - **Showing everyone everything.** It is the easiest code to write, and its cost is quadratic.
# - **Taking parallel for cheap.** It shortens the wait, and every branch pays for its own prompt.
#
# ## Further reading
#
# - [Building effective agents](https://www.anthropic.com/engineering/building-effective-agents):
#   workflows against agents, and the case for the simplest thing that works.
# - [Improving Factuality and Reasoning in Language Models through Multiagent
#   Debate](https://arxiv.org/abs/2305.14325): the network pattern, on real models.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Take bets on the race before anyone runs it. Open the network's trace, and
# compare the input tokens of the first call and the last. Change the editor's description in
# `room.supervisor.prompt` to "makes tea", and ask the supervisor about a draft with hearsay in it.
#
# **Ask.** Why do long notes make the network look cheaper? Which patterns could run for ever, were
# it not for a limit? What would you have to measure before paying for the hierarchy?
#
# **Usual wrong answers.** One `gather` for research and another for writing. A `for` loop that
# ends without asking the supervisor a last time. Passing the chief's task down in place of the
# plan's text. Adding drafts to the history during a round. A tie settled by who was voted for
# first.
#
# **If late.** Show the solution to exercise 3 with `lab.solution("delegate")`, and go to the race.
