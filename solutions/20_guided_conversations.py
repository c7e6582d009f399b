# %% [markdown]
# You will build a simulator for training salespeople. The trainee sells an oven. A model plays the
# baker who might buy it, and a second model coaches. At the end you take the call yourself.
#
# By the end you can:
#
# - replace one long prompt with guidelines that are matched to each turn;
# - decide in code what happens when a person wanders, lashes out or gets upset;
# - hold a 45-minute conversation under a token cap without forgetting a promise.

# %%
from agentlab import open_lab
from agentlab.course.lab20.scenario import (
    PRICE,
    Customer,
    Exchange,
    SalesCall,
    long_call,
    prompt,
    read,
    sales_chat,
)
from agentlab.display.tables import table

lab = open_lab("20")

# %% [markdown]
# ## The customer
#
# The seats are swapped in this lab: the *user* is the seller, and the *assistant* is the customer.
# A `Customer` has a personality, a difficulty (how much trust a sale takes) and a style of speech.
# Its `brief` is the system prompt, with any instructions that you add.

# %%
actor = lab.mock().model("mock-sales-customer")
for baker in [Customer("friendly", "easy", "chatty"), Customer("sceptical", "hard", "terse")]:
    brief = baker.brief(["Say that you have a bakery to run."])
    print(baker, "\n   ", actor.ask("Good morning!", system=brief))

# %% [markdown]
# The sales trainer knows how real bakers react, and has written it down as **guidelines**. Each has
# a *condition* and an *action*. It also has a priority, and an effect on the customer's trust.

# %%
baker = Customer()
table(vars(guideline) for guideline in baker.guidelines)

# %% [markdown]
# ## 1 · One long prompt
#
# The obvious design puts every guideline in the prompt. Each line below meets one condition.
# **Predict** the three replies from the table.

# %%
everything = baker.brief([f"When {g.condition}: {g.action}" for g in baker.guidelines])
lines = [
    "What trouble does your oven give you?",
    "Our rival builds junk.",
    "You could have a free trial.",
]
for line in lines:
    print(line, "→", actor.ask(line, system=everything))

# %% [markdown]
# The trainee insulted a rival and then made their best offer, and the customer noticed neither. The
# mock exaggerates: it attends to the first four rules and the last four. A real model fades
# gradually as instructions pile up, and it does not tell you which one it dropped.
#
# So split the job. A **matcher** decides which conditions hold, a few at a time. The customer then
# gets only those actions. After each reply, a **coach** gives the trainee a tip.
#
# ```mermaid
# flowchart LR
#     L[Seller's line] --> M[1 Match] --> S[2 Steer] -- actions --> C[Customer] --> K[Coach]
#     H[History] --> F[3 Fit] --> C
# ```
#
# Here is one call to the matcher.

# %%
from agentlab.course.lab20.scenario import MATCHING

matcher = lab.mock().model("mock-guideline-matcher")
question = f"{MATCHING}\n1. The seller offers a discount\n2. The seller offers a trial"
print(question)
matcher.ask("You could have a free trial.", system=question)

# %% [markdown]
# ### Exercise 1: match guidelines to a turn
#
# *12 minutes · medium*

# %% tags=["answer:match_guidelines"]
import re

from agentlab.core import Model
from agentlab.course.lab20.scenario import MATCHING, Guideline


def match_guidelines(model: Model, guidelines: list[Guideline], line: str) -> list[Guideline]:
    """Return the guidelines that apply to the seller's line: three at most.

    Take the guidelines in batches of six (the last may be smaller). For each batch make one call,
    `model.ask(line, system=...)`. The system prompt is MATCHING and then a line for each
    condition, numbered from 1 in each batch: "1. The seller offers a discount". Send no actions.

    The reply names numbers, perhaps among other words, or says "none". It may repeat a number or
    give them in any order. Ignore a number that is not in the batch.

    Put the highest `priority` first. Ties keep the order that they have in `guidelines`.
    """
    matched = []
    for start in range(0, len(guidelines), 6):
        batch = dict(enumerate(guidelines[start : start + 6], 1))
        conditions = [f"{n}. {guideline.condition}" for n, guideline in batch.items()]
        reply = model.ask(line, system="\n".join([MATCHING, *conditions]))
        named = {int(n) for n in re.findall(r"\d+", reply)}
        matched += [guideline for n, guideline in batch.items() if n in named]
    return sorted(matched, key=lambda guideline: -guideline.priority)[:3]


# %% tags=["check:match_guidelines"]
lab.check("match_guidelines", match_guidelines)

# %% [markdown] tags=["explain:match_guidelines"]
# The matcher is a model too, so a long list would swamp it as it swamped the customer: hence the
# batches. The code walks the batch and asks whether each number was named. Indexing by the reply
# would crash on a 9, and quietly take the last guideline for a 0. The cut to three comes after all
# the batches, or an early trifle would push out a late rule that matters.

# %% [markdown]
# Try the same three lines. **Predict:** does a turn now cost fewer tokens, or more?


# %%
def matched_turns():
    before, after = lab.mock(), lab.mock()
    for line in lines:
        before.model("mock-sales-customer").ask(line, system=everything)
        matched = match_guidelines(after.model("mock-guideline-matcher"), baker.guidelines, line)
        brief = baker.brief([guideline.action for guideline in matched])
        print(line, "→", after.model("mock-sales-customer").ask(line, system=brief))
    print("One long prompt:", before.meter.total, "\nMatched:        ", after.meter.total)


lab.demo("match_guidelines", matched_turns)

# %% [markdown]
# All three land. It takes four times the calls and about as many tokens, since every condition is
# still read on every turn. What you bought is attention, and a record of which rule applied.
#
# ## 2 · People leave the script
#
# All three of these lines mention the price. **Predict** what the price guideline does with them.

# %%
awkward = [
    "The price is fair.",
    "Only an idiot would argue with this price.",
    "I forgot the price. I can't do this, I am panicking.",
]
for line in awkward:
    print(line, "→", actor.ask(line, system=baker.brief([PRICE.action])))

# %% [markdown]
# It haggles with someone who is panicking. One more guideline would not cure that: it would only
# join the others in the prompt. Some turns must *replace* the playbook. A small model call labels
# each line, and your code decides what the label means.

# %%
reader = lab.mock().model("mock-trainee-reader")
for line in [*awkward, "Did you watch the football?", "Dreadful weather today."]:
    print(read(reader, line), "←", line)

# %% [markdown]
# The weather is off topic too, but the friendly baker has a guideline for it. Small talk that the
# playbook expects is part of selling. Other wandering, and any rudeness, earns a *strike*, and at
# three strikes the baker hangs up. A good turn clears them. `PAUSE`, `BOUNDARY`, `REDIRECT` and
# `HANG_UP` are ready-made guidelines for these turns.
#
# ### Exercise 2: handle emotion and wandering
#
# *8 minutes · easy*

# %% tags=["answer:steer"]
from agentlab.course.lab20.scenario import BOUNDARY, HANG_UP, PAUSE, REDIRECT, Guideline, Reading


def steer(reading: Reading, matched: list[Guideline], strikes: int) -> tuple[list[Guideline], int]:
    """Return (the guidelines to follow on this turn, the new number of strikes).

    `reading.feeling` is "calm", "hostile" or "distressed". `reading.on_topic` is True or False.

    - A distressed trainee gets [PAUSE], whatever else is true. The strikes stay as they are.
    - A hostile one gets [BOUNDARY] and one more strike, whatever was matched.
    - A calm one who is off topic and matched nothing gets [REDIRECT] and one more strike.
    - A strike that makes three gets [HANG_UP] in place of either of those.
    - Any other turn gets `matched`, and the strikes go back to 0.
    """
    if reading.feeling == "distressed":
        return [PAUSE], strikes
    hostile = reading.feeling == "hostile"
    if not hostile and (reading.on_topic or matched):
        return matched, 0
    if strikes + 1 >= 3:
        return [HANG_UP], strikes + 1
    return [BOUNDARY if hostile else REDIRECT], strikes + 1


# %% tags=["check:steer"]
lab.check("steer", steer)

# %% [markdown] tags=["explain:steer"]
# The order of the tests is the policy: the person, then their conduct, then the sale. Distress
# comes first because an upset trainee is usually off topic as well, and must not be hung up on for
# it. The count lives in code, where three means three. A good turn clears it, so three stray
# remarks spread over 45 minutes do not end the call.

# %% [markdown]
# `SalesCall` runs the diagram above on the functions that you give it. For `PAUSE` it answers in
# fixed words, and neither the customer nor the coach is called.


# %%
def bad_call():
    call = SalesCall(lab.mock().model, baker, match_guidelines, steer, lambda past, room: past)
    for line in ["Did you watch the football?", *awkward[1:], "My cat plays the piano."]:
        print(f"{line}\n    {call.say(line).reply} [strikes: {call.strikes}]")


lab.demo(["match_guidelines", "steer"], bad_call)

# %% [markdown]
# The mock's reader knows a short list of words, and a real one also misses things. Give people a
# way to stop that does not depend on being understood.
#
# ## 3 · Forty-five minutes
#
# A full session is 90 exchanges. In the third, this seller quotes 340 a month. In the last, they
# slip in 390. An `Exchange` holds one line and its reply, and `prompt` turns a list of them into
# messages. **Predict:** which of these two customers notices?

# %%
*earlier, last_line = long_call()
history = [Exchange(line, "Go on.") for line in earlier]

for name, past in [("Everything", history), ("The last ten", history[-10:])]:
    reply = actor.chat(prompt(baker.brief(), past, last_line))
    print(f"{name}: {reply.usage.input_tokens:,} tokens (simulated) → {reply.text}")

# %% [markdown]
# One has a prompt that grows on every turn, and the other can be cheated. Lab 15 would summarise,
# and hope that the figure survives. Here you know more: the matcher has already told you which
# exchanges are about the price. `SalesCall` marks those as **pinned**.
#
# It also has a cap of 400 tokens for the customer's prompt. It takes off what the brief and the new
# line need, and offers the history the `room` that is left.
#
# ### Exercise 3: keep a long call under the cap
#
# *10 minutes · medium*


# %% tags=["answer:fit_history"]
def fit_history(history: list[Exchange], room: int) -> list[Exchange]:
    """Return the exchanges to send, oldest first. Their `.tokens` add up to `room` at most.

    Take them in this order of importance, and stop at the first that does not fit:

    1. the last exchange, which the new line follows on from;
    2. those that are `.pinned`, newest first;
    3. the rest, newest first.

    People repeat themselves, so two exchanges may be equal. Do not change `history`, which is
    empty on the first turn.
    """
    last = len(history) - 1
    order = sorted(range(len(history)), key=lambda i: (i == last, history[i].pinned, i))
    kept = []
    for i in reversed(order):
        room -= history[i].tokens
        if room < 0:
            break
        kept.append(i)
    return [history[i] for i in sorted(kept)]


# %% tags=["check:fit_history"]
lab.check("fit_history", fit_history)

# %% [markdown] tags=["explain:fit_history"]
# It chooses by importance and sends by time, and working with positions makes both a plain sort.
# Pins pay for their room like anything else, so the cap holds however many there are. Stopping at
# the first misfit keeps the recent part unbroken: skipping a long speech to squeeze in an older
# remark would show the model a conversation that never took place.

# %% [markdown]
# Play all 45 minutes twice: once sending everything, and once with your function.


# %%
def full_session(name, fit):
    mock = lab.mock()
    call = SalesCall(mock.model, baker, match_guidelines, steer, fit)
    turns = [call.say(line) for line in long_call()]
    print(f"{name}: {mock.meter.total}\n    {turns[-1].reply}")
    return [turn.prompt_tokens for turn in turns]


# %%
def compare_sessions():
    from matplotlib import pyplot as plt

    _, axes = plt.subplots(figsize=(7, 2.4), facecolor="white", layout="constrained")
    for name, fit, dash in [("Everything", lambda h, _: h, "--"), ("Capped", fit_history, "-")]:
        axes.plot([n / 2 for n in range(1, 91)], full_session(name, fit), dash, label=name)
    axes.set(xlabel="minute", ylabel="prompt tokens (simulated)")
    axes.legend()
    plt.show()


EVERYTHING = ["match_guidelines", "steer", "fit_history"]
lab.demo(EVERYTHING, compare_sessions)

# %% [markdown]
# Both catch the change of price. The matcher, the reader and the coach see one turn at a time, so
# with the customer's prompt capped, the last minute costs about what the tenth did.
#
# ## Take the call
#
# This chat runs on your three functions. Earn enough trust, and then ask the baker to sign. Change
# a setting to start again with another customer. Try the weather on the friendly baker, and then on
# the sceptical one.
#
# The mock matches words, so borrow them from the table of conditions; a real model (lab 00) takes
# paraphrases. The customer's reply comes from `model.stream`, so you see it while it is written.
# With `paced=True`, the mock writes in real time, at a simulated speed.


# %%
def new_call(customer):
    def model(name):
        return lab.model(name, paced=True)

    return SalesCall(model, customer, match_guidelines, steer, fit_history)


lab.demo(EVERYTHING, lambda: sales_chat(new_call, opening=["Good morning!"]))

# %% [markdown]
# ## Further: the same guidelines on Parlant
#
# *Optional.* [Parlant](https://parlant.io) (3.3.2 here) is an open-source engine built on this
# idea. You declare the guidelines, and it does the matching:
#
# ```python
# async with p.Server(host="127.0.0.1", nlp_service=...) as server:  # import parlant.sdk as p
#     agent = await server.create_agent(name="Baker", description=baker.brief())
#     for g in baker.guidelines:
#         await agent.create_guideline(condition=g.condition, action=g.action)
# ```
#
# Set both of those options: by default it listens on every network interface, and calls a hosted
# model. Its dependencies conflict with this course's, so it gets a Python of its own. With that
# installed, this cell starts a Parlant server, opens a conversation with each of the three lines
# from section 1, and stops it. Allow a minute. On a real model, mind the bill: it sends well over
# 100,000 tokens.

# %%
from agentlab import servers
from agentlab.course.lab20.scenario import on_parlant

if servers.installed("parlant"):
    for turn in on_parlant(baker, lines, lab.endpoint("mock-parlant-engine")):
        print(turn["line"], turn["matched"], "→", turn["reply"])
else:
    print("Skipped: Parlant is not installed. In a terminal, run: agentlab setup parlant")

# %% [markdown]
# Parlant's matcher reads the whole conversation, and it tracks which guidelines have been carried
# out. Only conditions and actions were handed over here: priorities, trust, strikes and the cap
# were not.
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
# - **Answering each bad reply with one more sentence in the prompt.** Each weakens the others.
# - **A condition that hides in the action.** The matcher reads only the condition.
# - **Asking the model to count.** Strikes, trust and tokens belong in code.
# - **Staying in character at any cost.** The trainee is a real person, and the baker is not.
# - **Capping by the number of messages.** Ten speeches are far longer than ten nods.
#
# ## Further reading
#
# - [Parlant: guidelines](https://parlant.io/docs/concepts/customization/guidelines): how to word
#   conditions and actions.
# - [Parlant: guideline matching](https://parlant.io/docs/engine-internals/guideline-matching): why
#   conditions about earlier turns need more than this lab's matcher, which sees one line.
# - [Lost in the Middle](https://arxiv.org/abs/2307.03172): models overlook the middle of a long
#   prompt. It measures that for facts; the mock exaggerates it for rules.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Open the solution's chat first, and let the room call out lines until the baker
# signs or hangs up. Point at the guidelines under the state after each turn.
#
# **Ask.** Which conditions could a matcher that sees one line never judge? Who should write the
# words of the pause? What else in a sales call deserves a pin?
#
# **Usual wrong answers.** A number from the second batch indexes the whole list. The cut to three
# comes before the sort. Off topic is tested before distress. The strikes are never cleared. Pins
# are sent free of charge, or ahead of older exchanges. `exchange in kept` confuses equal exchanges.
#
# **If late.** Do exercise 2 together at the front, and skip the plot.
