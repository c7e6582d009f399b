# %% [markdown]
# You will staff a small restaurant with [AutoGen](https://microsoft.github.io/autogen/) agents: a
# host who books tables, two analysts in the back office, and an inbox. The framework supplies the
# loops that you have been writing by hand. It leaves you two decisions: **who speaks next, and when
# it ends.**
#
# By the end you can:
#
# - give an AutoGen agent tools, and enough turns to use them;
# - stop a team on success, and on failure, and tell the two apart;
# - let a model choose the speaker;
# - port code from AutoGen 0.2, which many tutorials still show.

# %%
from autogen_agentchat.agents import AssistantAgent, UserProxyAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.messages import BaseChatMessage
from autogen_agentchat.teams import RoundRobinGroupChat, SelectorGroupChat

from agentlab import open_lab
from agentlab.apps.clients import autogen_client
from agentlab.course.lab11.scenario import Bills, Restaurant, never_satisfied, staff

lab = open_lab("11")

# %% [markdown]
# ## 1 · The host
#
# The restaurant has two tools. They are plain functions: AutoGen writes each one's spec from its
# type hints and docstring, so you need no pydantic class as you did in lab 03.

# %%
restaurant = Restaurant()
guest = restaurant.guest()
for function in restaurant.tools:
    print(f"{function.__name__}: {function.__doc__}")
print(guest)

# %% [markdown]
# An `AssistantAgent` is a name, a model client and some tools. `autogen_client` returns AutoGen's
# own `OpenAIChatCompletionClient`, pointed at an address on this machine. `await agent.run(...)`
# returns a result with every message of the run. This prints what was said, without the tool calls
# in between.


# %%
def transcript(result):
    for message in result.messages:
        if isinstance(message, BaseChatMessage):
            print(f"{message.source:>10}: {message.to_text()}")
    if result.stop_reason:
        print("   stopped:", result.stop_reason)


# %% [markdown]
# **Predict:** does the guest get a table?

# %%
client = autogen_client(lab.endpoint("mock-host"))
agent = AssistantAgent("host", model_client=client, tools=restaurant.tools)

transcript(await agent.run(task=str(guest)))
restaurant.bookings

# %% [markdown]
# It sounds like a yes, and nothing is booked. By default an agent makes **one** request, runs the
# tools that the model asked for, and returns their raw output as its reply. Two options change
# that:
#
# | Option | Effect |
# |---|---|
# | `max_tool_iterations=n` | Up to `n` requests, until the model replies in words |
# | `reflect_on_tool_use=True` | If it would end on a tool's output, one more request to word it |
#
# ### Exercise 1: a host who finishes the booking
#
# *5 minutes · easy*

# %% tags=["answer:make_host"]
from autogen_agentchat.agents import AssistantAgent


def make_host(client, tools: list) -> AssistantAgent:
    """Return an agent that uses `client` and `tools`. Do not run it.

    In one run it must find a table, book it, and end on the model's own reply to the guest, not on
    a tool's raw output. If the model asks for tools for ever, the run ends within six requests.
    """
    return AssistantAgent(
        "host",
        model_client=client,
        tools=tools,
        system_message="Find a free table, book it, and give the guest the reference.",
        max_tool_iterations=4,
    )


# %% tags=["check:make_host"]
lab.check("make_host", make_host)

# %% [markdown] tags=["explain:make_host"]
# A booking takes three requests: find, book, reply. A fourth leaves room to mend one bad call.
# `reflect_on_tool_use` alone is not enough: the extra request may not call a tool, so the host
# would say that a table is free and book nothing.


# %%
async def two_guests():
    restaurant = Restaurant()
    for guest in (restaurant.guest(), restaurant.guest(fits=False)):
        host = make_host(autogen_client(lab.endpoint("mock-host")), restaurant.tools)
        transcript(await host.run(task=str(guest)))
    return restaurant.bookings


lab.demo("make_host", two_guests)

# %% [markdown]
# Each guest got a new agent. An agent remembers its runs, so a shared one would send the first
# guest's details along with the second's.
#
# ## 2 · The back office
#
# The owner wants the median bill. A model should not work that out in its head, so a **coder**
# writes a script and a **supervisor** judges the result. (Unlike lab 09's, this one does not choose
# who speaks.) Look at the third bill: a card was declined.

# %%
bills = Bills(declined=True)
task = "What is the median of the column total in bills.csv?"
print(*bills.csv.splitlines()[:5], sep="\n")

# %% [markdown]
# The tool `bills.run_python` really runs a script: in a subprocess, in a temporary folder, for ten
# seconds at most. That contains mistakes, but it is **not a sandbox**, so these demonstrations stay
# on the mock. For a real model's code, use a container, as AutoGen's
# `DockerCommandLineCodeExecutor` does.


# %%
def office(*faults):
    mock = lab.mock()
    supervisor = AssistantAgent(
        "supervisor",
        autogen_client(mock.endpoint("mock-bills-supervisor", *faults)),
        system_message="Check the coder's work. End your final answer with APPROVED.",
    )
    coder_client = autogen_client(mock.endpoint("mock-bills-coder"))
    return [supervisor, AssistantAgent("coder", coder_client, tools=[bills.run_python])]


# %% [markdown]
# A *team*, or *group chat*, is agents who share one conversation. In a `RoundRobinGroupChat` they
# speak in turn until a *termination condition* is met. **Predict:** who says APPROVED first?

# %%
team = RoundRobinGroupChat(office(), termination_condition=TextMentionTermination("APPROVED"))
transcript(await team.run(task=task))

# %% [markdown]
# The card machine did, by way of an error message. The team reports that it stopped on approval,
# and there is no median. The condition reads every message, including the task.
#
# | Piece | Meaning |
# |---|---|
# | `TextMentionTermination(word, sources=[name])` | The word, from agents of these names only |
# | `MaxMessageTermination(n)` | `n` messages; the task is one of them |
# | `a \| b` | Whichever is met first. Python's `a or b` is just `a` |
# | `max_turns=n`, on the team | `n` turns, of all the agents together |
#
# With none of them, a team talks until your money runs out.
#
# ### Exercise 2: a team that stops for the right reason
#
# *10 minutes · medium*

# %% tags=["answer:make_analysts"]
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat


def make_analysts(supervisor_client, coder_client, run_python) -> RoundRobinGroupChat:
    """Return a team of a supervisor, who speaks first, and a coder who has the tool `run_python`.

    - Tell the supervisor to "end with APPROVED" when it has the figure. The run stops there.
    - That word in the task, or in a script's output, does not stop it.
    - The coder has time to mend one failed script.
    - If the supervisor never approves, the run ends within twelve requests in all.
    """
    supervisor = AssistantAgent(
        "supervisor",
        supervisor_client,
        system_message="Accept only what a script printed. State it and end with APPROVED.",
    )
    coder = AssistantAgent("coder", coder_client, tools=[run_python])
    approved = TextMentionTermination("APPROVED", sources=["supervisor"])
    return RoundRobinGroupChat(
        [supervisor, coder], termination_condition=approved | MaxMessageTermination(8)
    )


# %% tags=["check:make_analysts"]
lab.check("make_analysts", make_analysts)

# %% [markdown] tags=["explain:make_analysts"]
# One condition is for success and one for failure. Eight messages are the task, three scripts and
# four turns of the supervisor, so the last script still gets judged. `sources` narrows the risk but
# does not remove it: a supervisor who writes "NOT APPROVED" would end the run too. Where that
# matters, have it reply with typed data, and test a field.

# %% [markdown]
# Run your team twice: as it is, and with a supervisor whom nothing convinces.


# %%
async def two_evenings():
    for faults in ([], [never_satisfied]):
        mock = lab.mock()
        supervisor = autogen_client(mock.endpoint("mock-bills-supervisor", *faults))
        coder = autogen_client(mock.endpoint("mock-bills-coder"))
        transcript(await make_analysts(supervisor, coder, bills.run_python).run(task=task))
        print()
    print(f"The last script that ran:\n{bills.scripts[-1]}")


lab.demo("make_analysts", two_evenings)

# %% [markdown]
# Neither run raised. Only `stop_reason` says which one succeeded, so code that uses a team's result
# must read it.
#
# ## 3 · The inbox
#
# Guests write in about all sorts of things, and three desks each know one subject.

# %%
desks = list(staff())
for desk in desks:
    print(f"{desk.name}\n  handles: {desk.handles}\n  notes:   {desk.notes}")

# %% [markdown]
# Taking turns would be silly here. A `SelectorGroupChat` asks a model, before each turn, who should
# speak: lab 09's supervisor pattern. Every agent below is told exactly what it handles.
# **Predict:** who gets the question?

# %%
mock = lab.mock()
clerk = autogen_client(mock.endpoint("mock-inbox-clerk"))
agents = [AssistantAgent(d.name, clerk, system_message=f"{d.handles} {d.notes}") for d in desks]
team = SelectorGroupChat(agents, autogen_client(mock.endpoint("mock-inbox-selector")), max_turns=1)

transcript(await team.run(task="Which bus stops nearby?"))

# %% [markdown]
# The wrong desk. When a framework surprises you, read the request that it sent.

# %%
print(mock.calls[0].request.text)

# %% [markdown]
# The selector never sees a system message. It sees each agent's `description`, and all three have
# the default. Another default matters here: a team remembers who spoke last, even between runs, and
# leaves that agent off the list unless you pass `allow_repeated_speaker=True`.
#
# ### Exercise 3: an inbox that picks the right desk
#
# *8 minutes · medium*

# %% tags=["answer:make_inbox"]
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import SelectorGroupChat


def make_inbox(selector_client, clerk_client, desks: list) -> SelectorGroupChat:
    """Return a team with an agent for each desk. A desk has `name`, `handles` and `notes`.

    - `selector_client` picks the desk that handles the question.
    - That desk alone replies, on `clerk_client`, given its own notes and no others. The run ends.
    - The team is run again for the guest's next question, which may be for the same desk.
    """
    agents = [
        AssistantAgent(desk.name, clerk_client, description=desk.handles, system_message=desk.notes)
        for desk in desks
    ]
    return SelectorGroupChat(agents, selector_client, max_turns=1, allow_repeated_speaker=True)


# %% tags=["check:make_inbox"]
lab.check("make_inbox", make_inbox)

# %% [markdown] tags=["explain:make_inbox"]
# A description is written for the selector, and a system message for the agent. Choosing costs one
# request for every turn, and that request holds the whole conversation. When a rule can choose,
# pass `selector_func` and save it, as the last section does.


# %%
async def three_questions():
    selector = autogen_client(lab.endpoint("mock-inbox-selector"))
    team = make_inbox(selector, autogen_client(lab.endpoint("mock-inbox-clerk")), desks)
    for question in [
        "Which bus stops nearby?",
        "Are there parking spaces?",
        "What does soup cost?",
    ]:
        reply = (await team.run(task=question)).messages[-1]
        print(f"{question} → {reply.source}: {reply.to_text()}")


lab.demo("make_inbox", three_questions)

# %% [markdown]
# ## 4 · The job that never finished
#
# The restaurant's nightly job was written for AutoGen 0.2. Version 0.4 was a rewrite, and the
# version here descends from it. The job's two settings no longer exist:

# %%
try:
    UserProxyAgent("owner", human_input_mode="NEVER", max_consecutive_auto_reply=3)
except TypeError as error:
    print(error)

# %% [markdown]
# So somebody deleted arguments until the error went away. **Predict** what this does at three in
# the morning. It is safe to try here, because a check refuses to wait for a keyboard.


# %%
def hasty_port(supervisor, coder, human_input_mode, max_consecutive_auto_reply, ask):
    return RoundRobinGroupChat(
        [supervisor, UserProxyAgent("owner"), coder],
        termination_condition=TextMentionTermination("APPROVED", sources=["supervisor"]),
        max_turns=max_consecutive_auto_reply,
    )


lab.check_example("port_job", hasty_port)

# %% [markdown]
# The supervisor spoke, and the coder never got a turn. In 0.2, a `UserProxyAgent` with `"NEVER"`
# was a robot. Now it is always a person: on its turn it calls `input()`, or the function that you
# pass as `input_func`. A second defect waits behind that one: the old limit counted one agent's
# replies, and `max_turns` counts everybody's.
#
# ### Exercise 4: port the nightly job
#
# *10 minutes · medium*

# %% tags=["answer:port_job"]
from autogen_agentchat.agents import UserProxyAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat


def port_job(
    supervisor, coder, human_input_mode: str, max_consecutive_auto_reply: int, ask
) -> RoundRobinGroupChat:
    """Return a team of the two given agents that does what the old settings meant in this job.

    The supervisor opens, and judges every reply of the coder, including the last. The run stops
    when the supervisor, and nobody else, says APPROVED. Nothing ever reads standard input.

    human_input_mode: with "NEVER", nobody is asked. With "ALWAYS", the owner speaks after each
        reply of the coder, before the supervisor. `ask(prompt)` returns the owner's words.
    max_consecutive_auto_reply: how many replies the coder gets if approval never comes.
    """
    members = [supervisor, coder]
    if human_input_mode == "ALWAYS":
        members.append(UserProxyAgent("owner", input_func=ask))
    return RoundRobinGroupChat(
        members,
        termination_condition=TextMentionTermination("APPROVED", sources=[supervisor.name]),
        max_turns=max_consecutive_auto_reply * len(members) + 1,
    )


# %% tags=["check:port_job"]
lab.check("port_job", port_job)

# %% [markdown] tags=["explain:port_job"]
# Port the meaning, not the name. "Never ask a person" means that no person is in the team. A limit
# on one agent becomes that many rounds of the whole team, and one more turn for the verdict.


# %%
async def tonight():
    transcript(await port_job(*office(), "NEVER", 3, ask=None).run(task=task))


lab.demo("port_job", tonight)

# %% [markdown]
# ## Further: the monthly report
#
# *Optional.* [FinRobot](https://arxiv.org/abs/2405.14767) divides financial analysis among
# specialised agents. Here is a small team in that manner. A retriever fetches the accounts, a
# summariser shortens them, and a person has the last word. The owner's replies are scripted: remove
# `input_func` to type your own.


# %%
def fetch_accounts() -> str:
    """Fetch the restaurant's accounts."""
    return (
        "Revenue rose to 48,200 euros. Food costs rose faster than revenue, so profit fell to "
        "3,100 euros. Wages were unchanged. The terrace reopened."
    )


replies = iter(["Summarise it in one sentence.", "APPROVED"])
client = autogen_client(lab.endpoint("mock-assistant"))
members = [
    AssistantAgent("retriever", client, tools=[fetch_accounts]),
    AssistantAgent("summariser", client, system_message="Summarise the accounts."),
    UserProxyAgent("owner", input_func=lambda prompt: next(replies, "APPROVED")),
]

# %% [markdown]
# The coordinator is a function from the messages so far to the next speaker. The route is known in
# advance, so no model is paid to choose it, and none can skip the owner.


# %%
def coordinate(messages):
    return {"user": "retriever", "summariser": "owner"}.get(messages[-1].source, "summariser")


signed = TextMentionTermination("APPROVED", sources=["owner"])
team = SelectorGroupChat(
    members, client, selector_func=coordinate, termination_condition=signed, max_turns=5
)
transcript(await team.run(task="Fetch the accounts."))

# %% [markdown]
# Every agent in a team hears everything, and speaks only when it is given a turn. Lab 12 drops
# both.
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
# - **Taking a tool's output for the answer.** By default an agent stops after one round of tools.
# - **A stop word without `sources`, or without a cap.** The first ends too soon, the second never.
# - **Not reading `stop_reason`.** Running out of turns looks just like success.
# - **One team for all users.** Agents keep the conversation. Build anew, or `await team.reset()`.
# - **Following a 0.2 tutorial.** `llm_config` and `initiate_chat` give it away.
#
# ## Further reading
#
# - [Migration Guide for v0.2 to
#   v0.4](https://microsoft.github.io/autogen/stable/user-guide/agentchat-user-guide/migration-guide.html):
#   each old feature beside its new form.
# - [AutoGen: Enabling Next-Gen LLM Applications via Multi-Agent
#   Conversation](https://arxiv.org/abs/2308.08155): the idea, with the old API.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run the first back-office team and let the room find who said APPROVED. Then
# print the selector's request: it is the habit to take away from this lab.
#
# **Ask.** The host said that a table was free: how would you find out in production that nothing
# was booked? What should the nightly job do when it runs out of turns?
#
# **Usual wrong answers.** `max_tool_iterations=2`, which books and then shows raw output. No system
# message for the supervisor, which then says AutoGen's default word, TERMINATE. `handles` in the
# system message. `max_turns` without the supervisor's last turn.
#
# **If late.** Do exercise 1 at the front, and skip the monthly report.
