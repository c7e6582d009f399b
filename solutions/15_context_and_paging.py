# %% [markdown]
# You will build an on-call assistant that is told about a database time-out in March, sits through
# weeks of chatter, is restarted, and still knows the fix when the same alert fires in April.
#
# By the end you can:
#
# - keep a conversation of any length inside a fixed context window;
# - choose what belongs in the prompt and what belongs in a store;
# - give an agent tools that edit and search its own memory.

# %%
import tempfile
from pathlib import Path

from agentlab import open_lab
from agentlab.core import ModelError, Trace, user
from agentlab.course.lab15.scenario import (
    ALERT,
    DATABASE_TIMEOUT,
    INCIDENTS,
    PERSONA,
    loses_the_middle,
    routine,
    scenario,
)
from agentlab.display import table
from agentlab.memory import MemoryStore, PagingAgent, WordEmbedder, tokens_in
from agentlab.mock import Profile

lab = open_lab("15")

# %% [markdown]
# ## The window fills
#
# A model keeps nothing between calls. All that it knows of you is in the prompt, and a prompt has a
# largest size: the *context window*. Ours is 8,192 tokens. (The mock's token counts are simulated,
# at four characters each.)


# %%
def small_model(*faults, window=8_192, trace=None):
    return lab.mock(trace=trace).model("mock-paging-agent", *faults, profile=Profile(window))


model = small_model()
print(DATABASE_TIMEOUT, *routine(2), ALERT, sep="\n")

# %% [markdown]
# That is the month in short: one incident, a stream of routine lines, and an alert. The simplest
# memory sends all of it every time. **Predict:** a line is about 27 tokens. Does it survive 400?

# %%
for count in (100, 250, 400):
    history = [user(text) for text in [DATABASE_TIMEOUT, *routine(count), ALERT]]
    try:
        print(count, "lines:", model.chat(history).text)
    except ModelError as error:
        print(count, "lines:", error)

# %% [markdown]
# A larger window only postpones this, and fitting is not the same as being read. Real models tend
# to use the start and the end of a long prompt better than its middle. The mock has no such
# weakness, so here a fault *acts it out*: this illustrates the finding, and is no evidence for it.

# %%
inattentive = small_model(loses_the_middle)
for position in (0, 100, 200):
    texts = routine(200)
    texts.insert(position, DATABASE_TIMEOUT)
    print(f"fact at line {position}:", inattentive.chat([*map(user, texts), user(ALERT)]).text)

# %% [markdown]
# ## 1 · Keep the end, summarise the rest
#
# Keeping only the last N messages always fits, and forgets the incident. So replace the older ones
# with a summary. (Lab 10 did that for one job. This summary must last for weeks, taking in the one
# before it each time.) **Predict:** of one incident and thirty deploys, what does a summary keep?

# %%
older = "\n".join([DATABASE_TIMEOUT, *routine(30)])
print(model.ask(older, system="Summarise this."))

# %% [markdown]
# It kept what the text is *mostly about*. A memory needs the opposite: the rare lines that matter
# later. The instruction has to say so. The mock listens for "summarise", and for words such as
# "facts", "names" and "decisions".
#
# ### Exercise 1: keep the last N messages, and a summary of the rest
#
# *7 minutes · easy*

# %% tags=["answer:slide_window"]
from agentlab.core import Message, Model
from agentlab.memory.window import slide_window

# %% tags=["check:slide_window"]
lab.check("slide_window", slide_window)

# %% [markdown] tags=["explain:slide_window"]
# One position splits the list, which avoids the trap of `messages[-0:]`. The old summary is part of
# the text, so the summary *rolls*: each one is made from the last, and no call grows with the
# length of the conversation. The word limit keeps it from becoming a second history.

# %% [markdown]
# Feed it six incidents, each followed by twenty routine lines. **Predict:** are all six kept?


# %%
def rolling_summary():
    summary, recent = "", []
    for incident in INCIDENTS:
        arrived = [user(text) for text in [incident, *routine(20)]]
        summary, recent = slide_window(summary, recent + arrived, 4, model)
    print(summary.replace(". ", ".\n"))


lab.demo("slide_window", rolling_summary)

# %% [markdown]
# The oldest is gone. A summary of fixed size must drop something, and it chooses before anyone
# knows the question.
#
# ## 2 · Treat the window as RAM
#
# An operating system runs programs larger than its RAM by *paging*: moving data out to disk, and
# back when it is needed. MemGPT, a research system from 2023, does the same for a model. The model
# is the CPU, the context window is RAM, and a database is the disk.
#
# | Tier | Holds | Where | View that it gives |
# |---|---|---|---|
# | **Core memory** | a few named blocks of text | in every prompt | working: what is true now |
# | **Queue** | the latest messages, and a summary | in every prompt | recent: what just happened |
# | **Recall memory** | every message ever sent | on disk, searchable | long-term: what was said |
# | **Archival memory** | facts and documents | on disk, searchable | long-term: what was learnt |
#
# A `MemoryStore` keeps all four in SQLite: in a file if you give it a path, and otherwise in RAM.

# %%
store = MemoryStore()
store.set_block("persona", PERSONA)
store.blocks(), store.block_limit

# %% [markdown]
# MemGPT's second idea is that the *model* does the paging, by calling tools. A tool that refuses
# raises `ToolError`, and its message goes back to the model as the result. So write each refusal
# for a reader who will try again.
#
# ### Exercise 2: let the agent edit its core memory
#
# *12 minutes · medium*

# %% tags=["answer:core_tools"]
from agentlab.core import ToolError
from agentlab.memory.tools import StoreTools
from agentlab.memory.tools import CoreTools

# %% tags=["check:core_tools"]
lab.check("core_tools", CoreTools)

# %% [markdown] tags=["explain:core_tools"]
# `str.replace` does nothing, silently, when the old text is absent, and the model would believe
# that its edit was made. Counting first catches that, and also a match in two places. Both tools
# leave through `_save`, so neither can outgrow the block. Each refusal carries what the next
# attempt needs: the labels, the block's real text, or the name of another tool.

# %% [markdown]
# `PagingAgent` is lab 02's tool-calling loop, with a prompt that it builds from the store at every
# step. `.tools()` turns your methods into its tools. Nobody below says "remember".


# %%
def saves_unasked():
    store = MemoryStore()
    agent = PagingAgent(lab.model("mock-paging-agent"), store, tools=CoreTools(store).tools())
    for text in ["My name is Noor.", "My pager is ops-blue.", "My pager is now ops-red."]:
        agent.send(text)
        print(f"{text:26}", repr(store.blocks()["human"]))


lab.demo("core_tools", saves_unasked)

# %% [markdown]
# ## 3 · Search the disk
#
# To fetch a fact, the agent must find it. An *embedding* turns a text into a list of numbers, a
# *vector*, such that similar texts get similar vectors. For vectors of length 1 the dot product,
# `a @ b`, is the *cosine similarity*: 1 for the same direction, and about 0 for unrelated ones.
# **Predict** which text is nearest to "database timeout".

# %%
texts = ["the orders database hit a timeout", "Postgres stopped answering", "lunch is at noon"]
query, *vectors = WordEmbedder().embed(["database timeout", *texts])
print(len(query), "numbers a text")
table({"text": t, "similarity": f"{query @ v:.2f}"} for t, v in zip(texts, vectors, strict=True))

# %% [markdown]
# To a person the second text is a fine match. `WordEmbedder` needs no download, but it sees only
# shared words, so it rates that text no better than lunch. A trained model sees meaning:
# `agentlab.memory.MiniLM()` is one, with the same `embed` method (a 90 MB download, which nothing
# here needs). The store searches its archive by embedding and by words together.
#
# ### Exercise 3: let the agent reach what is outside the prompt
#
# *6 minutes · easy*

# %% tags=["answer:search_tools"]
from agentlab.core import ToolError
from agentlab.memory.tools import StoreTools
from agentlab.memory.tools import SearchTools

# %% tags=["check:search_tools"]
lab.check("search_tools", SearchTools)

# %% [markdown] tags=["explain:search_tools"]
# A search result lands in the window that you are trying to spare, so it is capped at three hits.
# "Nothing found." is information, where an empty string looks like a broken tool. The role matters
# in the log: what the user said is evidence, and what the assistant said may have been a guess.

# %% [markdown]
# ### Repair: everything in core memory
#
# Core memory is always visible, so it is tempting to raise its size and put a customer's whole
# account history there. **Predict** what it costs to say "Good morning".

# %%
account = [f"Order {7000 + n} was shipped to depot {n % 37} on day {n % 28}." for n in range(600)]

stuffed = MemoryStore(block_limit=100_000)
stuffed.set_block("human", "\n".join(account))
payer = small_model()
PagingAgent(payer, stuffed).send("Good morning.")
print(payer.meter.total)

# %% [markdown]
# Most of the window, on every call. Another hundred orders would leave no room for a message.
# The repair is to archive the history, and let the agent search on demand.


# %%
def repaired():
    store = MemoryStore()
    for order in account:
        store.archive(order)
    for text in ["Good morning.", "Where was order 7421 shipped?"]:
        payer = small_model()
        agent = PagingAgent(payer, store, tools=SearchTools(store).tools())
        print(agent.send(text), "|", payer.meter.total)


lab.demo("search_tools", repaired)

# %% [markdown]
# ## 4 · Make room
#
# The queue gets the *room* that core memory, the tools and the summary leave. At 70% full, the
# agent is warned of *memory pressure*, so that it can save what matters. When the queue overflows,
# its oldest messages are *evicted*: summarised and taken out of the prompt, but kept in recall.
#
# Where you cut matters. Here is one turn of a queue. **Predict:** what is wrong with keeping only
# its last two messages?

# %%
store = MemoryStore()
PagingAgent(model, store).send("My name is Noor.")
for message in store.queue():
    print(f"{message.role:10}{tokens_in([message]):3} tokens  {message}")

# %% [markdown]
# The prompt would open with the result of a call that nobody made, and real APIs refuse that. Cut
# between turns. And free plenty at once: each eviction costs a summary, so making just enough room
# would cost one on nearly every turn.
#
# ### Exercise 4: evict under pressure
#
# *10 minutes · medium*

# %% tags=["answer:evict"]
from agentlab.core import Message
from agentlab.memory import tokens_in
from agentlab.memory.window import evict

# %% tags=["check:evict"]
lab.check("evict", evict)

# %% [markdown] tags=["explain:evict"]
# Only a user's message is a candidate for the cut, which keeps every call with its result. If no
# candidate frees enough, the loop ends on the last one, so the turn being answered always stays.
# (`PagingAgent` shortens a turn that is too long by itself; the store keeps it whole.) The gap
# between "full" and "half" is what makes evictions rare.

# %% [markdown]
# ## March, a restart, April
#
# Now all four of your pieces, in a window of only 2,048 tokens, so that it fills quickly.


# %%
def on_call(store, trace=None):
    tools = CoreTools(store).tools() + SearchTools(store).tools()
    model = small_model(window=2_048, trace=trace)
    return PagingAgent(model, store, 2_048, tools=tools, evict=evict, slide_window=slide_window)


def march(store):
    store.set_block("persona", PERSONA)
    agent = on_call(store)
    agent.send("My name is Noor.")
    for number, incident in enumerate(INCIDENTS + scenario.LATER_INCIDENTS):
        for text in [incident, *routine(16, start=16 * number)]:
            agent.send(text)
    return [call.request.tokens for call in agent.model.mock.calls if call.request.tools]


# %%
def sawtooth():
    from matplotlib import pyplot as plt

    _, axes = plt.subplots(figsize=(7, 2.4), facecolor="white", layout="constrained")
    axes.plot(march(MemoryStore()))
    axes.axhline(2_048, color="black", linestyle="--")
    axes.set(xlabel="model call", ylabel="prompt tokens (simulated)", ylim=(0, 2_300))
    plt.show()


EVERYTHING = ["slide_window", "core_tools", "search_tools", "evict"]
lab.demo(EVERYTHING, sawtooth)

# %% [markdown]
# Each drop is an eviction, and no prompt reaches the dashed limit. Next, live through March on a
# real file and close it. A new agent opens the file, and it is an alert, not a person, that wakes
# it. In the trace, look for the fix in the first prompt. It is not there.


# %%
def april():
    with tempfile.TemporaryDirectory() as folder:
        with MemoryStore(Path(folder, "memory.db")) as store:
            march(store)
        with MemoryStore(Path(folder, "memory.db")) as store:  # only the file has survived
            trace = Trace()
            print(on_call(store, trace).send(ALERT, sender="monitoring"))
            print(on_call(store).send("What is my name?"))
            print(len(store.history()), "messages in recall,", len(store.queue()), "in the queue")
    lab.show(trace)


lab.demo(EVERYTHING, april)

# %% [markdown]
# The name came straight from core memory. The fix took a search, and another call to read the
# result. If you see a summary between the two, that result overflowed the queue: your `evict` and
# `slide_window` made room in the middle of the turn.
#
# ## Further: nested keys
#
# *Optional.* The MemGPT paper tests a chain of searches. There are 140 pairs of random ids, and a
# value may itself be a key. At depth 0 the answer is one look-up away, and at depth 4 it is five.
# In a window of 2,048 tokens, about a hundred pairs fit. **Predict** how "send what fits" does as
# depth grows.

# %%
from agentlab.course.lab15.scenario import puzzle, solved_by_paging, solved_in_prompt


def solved(method, depth, tries):
    wins = sum(method(small_model(window=2_048), puzzle(depth, n), 2_048) for n in range(tries))
    return f"{wins} of {tries}"


methods = {"send what fits": (solved_in_prompt, 50), "paging": (solved_by_paging, 3)}
rows = [{"depth": d} | {k: solved(m, d, n) for k, (m, n) in methods.items()} for d in range(5)]
table(rows, "Puzzles solved (simulated)")

# %% [markdown]
# A longer chain is more likely to need a pair that did not fit, while paging fetches each link as
# it goes. The mock follows any chain that it can see. In the paper, real models lost their way at
# depth even with every pair in the prompt.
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
# - **Trusting the summary.** It is a hint at what happened. Keep the messages, and search them.
# - **Using core memory as a database.** You pay for it on every call.
# - **An edit that fails silently.** The model goes on as if it had been made.
# - **One memory for all users.** Give each their own: `MemoryStore(path, user="noor")`.
#
# ## Further reading
#
# - [MemGPT: Towards LLMs as Operating Systems](https://arxiv.org/abs/2310.08560): the tiers, the
#   tools and the nested key-value task.
# - [Lost in the Middle: How Language Models Use Long Contexts](https://arxiv.org/abs/2307.03172):
#   the measurements that our fault acts out.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run `april` and open the first prompt in the trace: core blocks, summary, queue,
# and no fix. Then step to the search and its result. Show the sawtooth beside it.
#
# **Ask.** Which tier gets a user's allergy, and which their last 500 orders? The mock always
# searches before it gives up: what would you do about a real model that does not? A user asks to be
# forgotten: in how many places are they?
#
# **Usual wrong answers.** `messages[-n:]` with `n` of 0. The old summary is left out of the new
# one. The size test forgets the line break, or covers only append. Eviction pops single messages,
# or stops as soon as the queue fits.
#
# **If late.** Give out the solution of exercise 3, and skip the nested keys.
