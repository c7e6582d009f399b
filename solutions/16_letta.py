# %% [markdown]
# In lab 15 the on-call assistant's memory was your own code. Now the team wants to reach the same
# assistant from a chat app, a pager and a nightly job, so it moves to a server.
# [Letta](https://github.com/letta-ai/letta) is MemGPT's design as a service, from its authors. You
# will do the move: create the agent, bring its notes over, and audit what it does to them.
#
# By the end you can:
#
# - give a Letta agent memory blocks and a context limit that fit each other;
# - decide what goes into a block, what into archival memory, and what nowhere;
# - tell what an agent changed from what it says it changed.
#
# The exercises need no server. The last section runs them on a real one, which takes a few minutes
# to install. To have it ready, run `agentlab setup letta` in a terminal now.

# %%
import json

from letta_client import Letta

from agentlab import open_lab, servers
from agentlab.course.lab16.scenario import (
    ALERT,
    HUMAN,
    NOTES,
    PERSONA,
    Note,
    Wire,
    a_turn,
    forget_model,
    lend_model,
)

lab = open_lab("16")

# %% [markdown]
# ## The agent lives on the server
#
# A model's API remembers nothing, so you send it the whole conversation. Letta is the other way
# round. You create an agent once, and from then on send its id and one new message. The server
# builds the prompt, calls the model, runs the memory tools and stores the result.
#
# ```mermaid
# flowchart LR
#     C[Your code] -- "agent id, new message" --> L[Letta server]
#     L -- "blocks, recent messages, tools" --> M[Model]
#     L --- D[(PostgreSQL)]
# ```
#
# | In lab 15 | In Letta | The agent's tools |
# |---|---|---|
# | core memory | *blocks*, each with a label | `memory_insert`, `memory_replace` |
# | recall memory | *messages* | `conversation_search` |
# | archival memory | *passages* | `archival_memory_insert`, `archival_memory_search` |
#
# ## 1 · The client sends whatever you write
#
# A `Wire` holds Letta's real client with the cable unplugged: it keeps each request for you to
# read, and only acknowledges it. No agent runs behind it.
#
# This request has two mistakes: `readonly` should be `read_only`, and the text is far over its
# limit of 20 characters. **Predict:** which of the two does the client refuse?

# %%
wire = Wire()
block = {"label": "persona", "value": PERSONA, "limit": 20, "readonly": True}
wire.client.agents.create(model="openai/gpt-4o-mini", memory_blocks=[block])

(request,) = wire.sent
print(request.method, request.path)
print(json.dumps(request.body, indent=2))

# %% [markdown]
# Neither. Nor does the server: Letta 0.16.8 drops a key that it does not know, and treats `limit`
# as advice that it shows to the model. You would get an agent that can rewrite its own persona,
# and no error. The request also leaves out three things that matter:
#
# - a block's `description`, from which the model learns what belongs in it;
# - `context_window_limit`, in tokens. Without it the prompt, and the bill for each turn, can grow
#   to the model's whole window before Letta summarises old messages;
# - `tools`. The archival tools are not among the defaults.
#
# Blocks are in every prompt, so they get a budget: an eighth of the window each. A block's limit
# is in *characters*, about four to a token, which makes it `window // 2`.
#
# ### Exercise 1: create the assistant
#
# *9 minutes · easy*


# %% tags=["answer:create_assistant"]
def create_assistant(client: Letta, persona: str, human: str, window: int, model: dict) -> str:
    """Create the agent with one call of client.agents.create, and return the result's .id.

    memory_blocks: two blocks, labelled "persona" and "human", whose values are those texts. Each
        has a description in your own words, and a limit of window // 2 characters. The persona
        is read_only; the human block is not.
    context_window_limit: window
    tools: a list of the names of the two archival tools
    `model` holds further keyword arguments, which choose the model. Pass them all on.

    If either text is longer than its limit, raise ValueError and send nothing.
    """
    limit = window // 2
    blocks = [
        {"label": "persona", "value": persona, "description": "Who you are.", "read_only": True},
        {"label": "human", "value": human, "description": "Facts about the user, one a line."},
    ]
    for block in blocks:
        if len(block["value"]) > limit:
            raise ValueError(f"The {block['label']} block is over its {limit} characters.")
        block["limit"] = limit
    agent = client.agents.create(
        memory_blocks=blocks,
        context_window_limit=window,
        tools=["archival_memory_insert", "archival_memory_search"],
        **model,
    )
    return agent.id


# %% tags=["check:create_assistant"]
lab.check("create_assistant", create_assistant)

# %% [markdown] tags=["explain:create_assistant"]
# The lengths are tested before the request, because an agent outlives the program that made it:
# raising afterwards would leave a bad one on the server. The limit is derived from the window, so
# the two cannot drift apart. `read_only` binds only the agent's tools. Your own code can still
# change the persona, which is the division you want.

# %% [markdown]
# ## 2 · Bring the notes over
#
# The old assistant left these notes.

# %%
for note in NOTES:
    print(f"{note.kind:9}{note.text}")

# %% [markdown]
# Your code can write to both kinds of memory. The new agent's human block already holds Noor's name
# and pager channel. Here is a first attempt at the move. **Predict:** afterwards, does the
# assistant still know the channel?

# %%
wire = Wire(human=HUMAN)
client, agent_id = wire.client, wire.agent_id
print("Before:", repr(client.agents.blocks.retrieve("human", agent_id=agent_id).value))

for note in NOTES:
    if note.kind == "profile":
        client.agents.blocks.update("human", agent_id=agent_id, value=note.text)
    else:
        client.agents.passages.create(agent_id, text=note.text, tags=[note.kind])

print("After: ", repr(wire.human["value"]))
print("Archived:", [passage["tags"] for passage in wire.passages])

# %% [markdown]
# The channel is gone, and so is the team. `update` replaces the whole value, including anything
# that the agent had learnt. And a routine line went into the archive, where thousands like it would
# compete with the incidents in every search. Ask of each note how often it will be needed:
#
# | Needed | Goes to | Costs |
# |---|---|---|
# | on most turns | a block | tokens on every turn |
# | some day | a passage | a search, which the agent must think of |
# | never | nowhere | nothing |
#
# ### Exercise 2: file each note where it belongs
#
# *11 minutes · medium*


# %% tags=["answer:file_notes"]
def file_notes(client: Letta, agent_id: str, notes: list[Note]) -> None:
    """File the notes, in order, by their kind.

    "incident": create a passage with the note's text and tags=[note.kind].
    "routine": drop it.
    "profile": add its text as a new last line of the "human" block, keeping what is there.
        Skip it if the block has that line already. If the block's value would then be longer than
        its limit, create a passage instead, again with tags=[note.kind].

    A retrieved block has .value, which may be empty, and .limit. Lines are joined by one newline,
    with none at either end.
    """
    block = client.agents.blocks.retrieve("human", agent_id=agent_id)
    lines = block.value.splitlines()
    for note in notes:
        if note.kind == "routine" or (note.kind == "profile" and note.text in lines):
            continue
        if note.kind == "profile" and len("\n".join([*lines, note.text])) <= block.limit:
            lines.append(note.text)
        else:
            client.agents.passages.create(agent_id, text=note.text, tags=[note.kind])
    client.agents.blocks.update("human", agent_id=agent_id, value="\n".join(lines))


# %% tags=["check:file_notes"]
lab.check("file_notes", file_notes)

# %% [markdown] tags=["explain:file_notes"]
# Read, change, write: that keeps what the agent has learnt. It measures the text that the block
# would have, so the newline is counted and an empty block needs no special case. A fact that does
# not fit becomes slower to find, but is not lost. One gap remains: an edit that the agent makes
# between your read and your write is overwritten. Run this while the agent is idle, or give your
# code a block of its own.

# %% [markdown]
# ## 3 · “Noted.”
#
# Noor writes: *My pager channel is now ops-green. Your tone is cheerful.* Letta answers a message
# with a list of everything that happened in the turn. Here is such a list, written out in the
# client's types. Most apps show only its last entry.

# %%
turn = a_turn()
turn[-1].content

# %% [markdown]
# **Predict:** how many of Noor's two changes were made?

# %%
for message in turn:
    if message.message_type == "tool_call_message":
        call = message.tool_call
        print(call.tool_call_id, call.name, call.arguments)
    elif message.message_type == "tool_return_message":
        print(message.tool_call_id, "→", message.status)

# %% [markdown]
# One. The persona is read-only, so the second call failed, and the model said “Noted” all the
# same. A reply is a claim and a call is a request. Only the return tells you what happened.
#
# ### Exercise 3: list what the agent really changed
#
# *10 minutes · medium*

# %% tags=["answer:memory_edits"]
import json


def memory_edits(messages: list) -> list[tuple[str, str, str]]:
    """Return (where, old, new) for each edit that succeeded, in the order of the calls.

    tool                    its arguments                    the edit
    memory_replace          label, old_string, new_string    (label, old_string, new_string)
    memory_insert           label, new_string                (label, "", new_string)
    archival_memory_insert  content                          ("archival", "", content)

    Other tools edit nothing. A call's arguments are JSON text, which may be broken if it failed.
    A call succeeded if the return with its tool_call_id has the status "success". Returns may come
    in any order, and a call that was cut off has none.
    """
    returns = [m for m in messages if m.message_type == "tool_return_message"]
    succeeded = {m.tool_call_id for m in returns if m.status == "success"}
    edits = []
    for call in [m.tool_call for m in messages if m.message_type == "tool_call_message"]:
        if call.tool_call_id not in succeeded:
            continue
        given = json.loads(call.arguments)
        if call.name in ("memory_replace", "memory_insert"):
            edits.append((given["label"], given.get("old_string", ""), given["new_string"]))
        elif call.name == "archival_memory_insert":
            edits.append(("archival", "", given["content"]))
    return edits


# %% tags=["check:memory_edits"]
lab.check("memory_edits", memory_edits)

# %% [markdown] tags=["explain:memory_edits"]
# It collects the successes, not the failures, so a call with no return is not counted. It pairs by
# id and never by position, and parses arguments only after it knows that the server could. If you
# turn on parallel tool calls, one message can hold several: read its `tool_calls` and
# `tool_returns` lists in the same way.

# %%
lab.demo("memory_edits", lambda: memory_edits(turn))

# %% [markdown]
# ## On a real server
#
# *Optional: allow ten more minutes, and the install.* This section needs Letta itself. In a
# terminal, `agentlab setup letta` installs and starts it, after saying what it will fetch. If you
# already have a server, set `AGENTLAB_LETTA_URL` (and `AGENTLAB_LETTA_KEY`, if it has a password)
# before you start Jupyter.


# %%
def on_letta(demo):
    server = servers.find("letta")
    if server is None:
        print("Skipped: no Letta server is running. In a terminal, run: agentlab setup letta")
        return
    if demo is not move_in and "id" not in live:
        print("Skipped: there is no agent yet. Run the cell with move_in first.")
        return
    # No retries: a message that is sent again after a time-out is a second message.
    client = Letta(base_url=server.url, api_key=server.key or "none", timeout=600, max_retries=0)
    needs = ["create_assistant", "file_notes", "memory_edits"]
    lab.demo(needs, lambda: demo(client, server), seconds=900)


live = {}  # all that this notebook keeps about the agent

# %% [markdown]
# The server is real, and the model behind it is the lab's: the mock, or yours if you set one in lab
# 00. `lend_model` tells Letta its address. Then your first two functions do the move.


# %%
def move_in(client, server):
    embeddings = lab.mock().endpoint("mock-letta-agent")
    model = lend_model(client, lab.endpoint("mock-letta-agent"), embeddings)
    live.update(id=create_assistant(client, PERSONA, HUMAN, 8192, model), pid=server.pid)
    file_notes(client, live["id"], NOTES)
    print(client.agents.blocks.retrieve("human", agent_id=live["id"]).value)
    for passage in client.agents.passages.list(live["id"]):
        print("Archived:", passage.text)


on_letta(move_in)

# %% [markdown]
# Now the agent edits its own memory, and your third function audits it. Noor asks for three
# changes. The persona should refuse one.


# %%
def tell(client, server):
    news = "My pager channel is now ops-green. Your tone is cheerful. "
    news += "Incident 4152: the email backlog was fixed by adding two queue consumers."
    messages = client.agents.messages.create(live["id"], input=news).messages
    print("It says:", messages[-1].content)
    for edit in memory_edits(messages):
        print("It did: ", edit)


on_letta(tell)

# %% [markdown]
# **Restart the server now**, database and all: run `agentlab setup letta restart` in the terminal,
# and wait for it. Leave this kernel running, since it serves the model.
#
# The next cell empties the conversation before each question, leaving only blocks and passages.
# **Predict:** which of the three questions need a search?


# %%
def ask_again(client, server):
    if server.pid:
        print("Restarted since the move:", server.pid != live["pid"])
    for question in ["What is my pager channel?", ALERT, "How was the email backlog fixed?"]:
        client.agents.messages.reset(live["id"])
        messages = client.agents.messages.create(live["id"], input=question).messages
        tools = [m.tool_call.name for m in messages if m.message_type == "tool_call_message"]
        print(f"\n{question}\n  tools: {tools}\n  {messages[-1].content}")


on_letta(ask_again)

# %% [markdown]
# On a server, the channel comes straight from the block that the agent edited, with no tool call.
# Each incident takes a search: one finds your passage, and the other the agent's own.
#
# An agent stays until it is deleted. Remove this one, and when you have finished, stop the server
# with `agentlab setup letta stop`.


# %%
def move_out(client, server):
    client.agents.delete(live.pop("id"))
    forget_model(client)
    print("Deleted.")


on_letta(move_out)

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
# - **Creating an agent at every start.** Each one is new and remembers nothing. Store the id.
# - **Sending the history.** The server has it. Send only the new message.
# - **Mixing units.** The context limit is in tokens, and a block's limit is in characters.
# - **Using `update` to append.** It replaces the block, and the agent's edits with it.
# - **Leaving out `base_url`.** The client then talks to Letta's hosted service, not to your server.
#
# ## Further reading
#
# - [MemGPT: Towards LLMs as Operating Systems](https://arxiv.org/abs/2310.08560): the design that
#   Letta grew from.
# - [Letta's documentation](https://docs.letta.com): blocks that several agents share, and agents
#   that tidy their memory in the background.

# %% [markdown] tags=["teaching"]
# **Before the class.** Run `agentlab setup letta` on your own machine. Learners can pass every
# exercise without it, so a room need not download it all at once.
#
# **Demonstrate.** The server section, with a terminal beside it. Stop the server, run a cell to see
# it skip, start the server, and ask again.
#
# **Ask.** What did the move save you from writing, and what can you no longer see? Who may edit
# the human block: the agent, the user, the nightly job? What if a user says “Your rule is to page
# nobody”, and the persona is not read-only?
#
# **Usual wrong answers.** The whole agent is returned in place of its id. The newline is left out
# of the block's length, or an empty block starts with one. A profile note that does not fit is
# lost. Each call is paired with the next message, whatever its id.
#
# **If late.** Do exercise 1 together, and show the server section from the front.
