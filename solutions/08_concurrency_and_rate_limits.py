# %% [markdown]
# Forty tickets reached the help desk overnight, and a model must summarise them before the morning
# meeting. One at a time is slow. All at once, the *provider*, the company that runs the model,
# shuts the door. You will build the three pieces that go between any team of agents and its model:
# a limit, a retry and a time-out. You need no experience of `asyncio`.
#
# By the end you can:
#
# - use `async`, `await` and `gather` to wait for many things at once;
# - keep to a provider's limits, and retry without making an outage worse;
# - explain why the slowest calls matter more than the mean, and cut them short.

# %%
import asyncio
import random
import statistics
import time

from agentlab import open_lab
from agentlab.core import ModelError, VirtualClock
from agentlab.course.lab08.scenario import Provider, plot_arrivals, plot_calls, plot_waits, tickets
from agentlab.display import table
from agentlab.mock.faults import slow

lab = open_lab("08")

# %% [markdown]
# ## 1 · Waiting for several things at once
#
# During a model call your program does nothing: it waits for a server. `asyncio` lets it start
# other work in that time. `async def` makes a function that can pause, and `await` marks where.


# %%
async def boil(what, seconds):
    print("start", what)
    await asyncio.sleep(seconds)  # pause here; anything else that is ready may run
    print("done ", what)
    return what.upper()


# %% [markdown]
# Calling it runs nothing. You get a **coroutine**: work that has not begun. `await` runs it and
# gives you its result. You can write `await` inside an `async def`, or straight in a notebook cell.

# %%
egg = boil("egg", 0.2)
print("so far, only a", type(egg).__name__)
await egg

# %% [markdown]
# Two `await`s in a row still take turns. To overlap, give the coroutines to `asyncio.gather`. It
# makes each a **task**, and the **event loop** runs one task whenever the others are paused.
# **Predict** the order of the four lines, the order of the results, and the time.

# %%
started = time.perf_counter()
results = await asyncio.gather(boil("rice", 0.6), boil("egg", 0.4))
print(results, f"{time.perf_counter() - started:.1f} s")

# %% [markdown]
# The egg finished first, but results come in the order that you asked. The whole took as long as
# the slower one. Now change one line to the ordinary `time.sleep`, and **predict** again.


# %%
async def boil_and_stare(what, seconds):
    print("start", what)
    time.sleep(seconds)
    print("done ", what)


started = time.perf_counter()
await asyncio.gather(boil_and_stare("rice", 0.6), boil_and_stare("egg", 0.4))
print(f"{time.perf_counter() - started:.1f} s")

# %% [markdown]
# No overlap. There is one thread, and tasks swap **only at an `await`**. A call that waits without
# one *blocks* them all. `model.ask` is such a call, so async code uses `await model.aask(prompt)`,
# and `achat` for `chat`.
#
# ### Exercise 1: wait for two things at once
#
# *4 minutes · easy*


# %% tags=["answer:prepare_reply"]
async def prepare_reply(ticket: str, summarise, find_order, draft) -> str:
    """Return a reply to the ticket, as soon as possible. Call each async function once:

    summarise(ticket)     -> summary
    find_order(ticket)    -> order
    draft(summary, order) -> the reply
    """
    summary, order = await asyncio.gather(summarise(ticket), find_order(ticket))
    return await draft(summary, order)


# %% tags=["check:prepare_reply"]
lab.check("prepare_reply", prepare_reply)

# %% [markdown] tags=["explain:prepare_reply"]
# What may overlap is decided by the data: the first two calls need only the ticket, and `draft`
# needs both results. There is no `await` inside the brackets of `gather`, since that would finish
# each call before `gather` saw it. The last line needs one, or the caller gets a coroutine.

# %% [markdown]
# That check simulated many seconds of waiting and took none. It ran on a **virtual clock**, which
# jumps ahead whenever every task is asleep. `clock.run(coroutine)` stands in for `asyncio.run`,
# which is how a script starts its event loop. The timings below use it, and are simulated.

# %%
clock = VirtualClock()
clock.run(boil("stock", 3 * 3600))
clock.now()

# %% [markdown]
# ## 2 · Forty tickets, eight slots
#
# Our provider allows eight calls at once. `simulate` runs a job against a fresh one. `lab.mock()`
# gives it new mock models, with a `clock` and a `meter` of their own. `slow` is a *fault*, which
# makes the mock misbehave on cue: here, about one call in seven takes three seconds longer than the
# rest.

# %%
TICKETS = tickets(40)


def simulate(job, **limits):
    mock = lab.mock()
    provider = Provider(mock.model("mock-assistant", slow(3, rate=0.15)), **limits)
    mock.clock.run(job(provider))
    print(provider)
    return provider


TICKETS[0]


# %%
async def one_by_one(provider):
    return [await provider.aask(ticket) for ticket in TICKETS]


in_turn = simulate(one_by_one, at_once=8)

# %% [markdown]
# Now gather all forty. The first exception would normally come out of `gather` and lose you the
# other results; `return_exceptions=True` puts each in the list. **Predict** how many succeed.


# %%
async def all_at_once(provider):
    calls = [provider.aask(ticket) for ticket in TICKETS]
    results = await asyncio.gather(*calls, return_exceptions=True)
    print("first:", results[0], "\nlast: ", repr(results[-1]))


flooded = simulate(all_at_once, at_once=8)

# %% [markdown]
# Thirty-two were refused, with HTTP status 429, "too many requests". The obvious cure is batches
# of eight.


# %%
async def in_batches(provider):
    for first in range(0, len(TICKETS), 8):
        await asyncio.gather(*[provider.aask(ticket) for ticket in TICKETS[first : first + 8]])


batched = simulate(in_batches, at_once=8)
plot_calls({"one by one": in_turn, "batches of eight": batched})

# %% [markdown]
# Better, but each batch waits for its slowest call while the other slots stand empty. A
# **semaphore** is a box of slots. `async with` waits for a free one, and gives it back at the end
# of the block, even after an exception. **Predict** when the tea starts.


# %%
async def breakfast():
    rings = asyncio.Semaphore(2)

    async def on_a_ring(what, seconds):
        async with rings:
            return await boil(what, seconds)

    return await asyncio.gather(on_a_ring("rice", 600), on_a_ring("egg", 300), on_a_ring("tea", 90))


VirtualClock().run(breakfast())

# %% [markdown]
# ### Exercise 2: fan out under a limit
#
# *7 minutes · medium*


# %% tags=["answer:fan_out"]
async def fan_out(work, items: list, limit: int) -> list:
    """Await work(item) once for each item, and return the results in the items' order.

    At most `limit` calls are in flight at once. When any one ends, the next item starts.
    If a call raises, its exception takes the place of its result, and the others carry on.
    """
    slots = asyncio.Semaphore(limit)

    async def one(item):
        async with slots:
            return await work(item)

    return await asyncio.gather(*[one(item) for item in items], return_exceptions=True)


# %% tags=["check:fan_out"]
lab.check("fan_out", fan_out)

# %% [markdown] tags=["explain:fan_out"]
# Every task starts at once, and all but `limit` of them pause at the one shared semaphore. `gather`
# keeps the order. The caller must now look for exceptions in the list, which is the price of not
# losing 39 paid answers to one failure. For a million items, start `limit` workers that each take
# the next item from a queue, so that you do not hold a million tasks.


# %%
def keep_the_slots_full():
    pooled = simulate(lambda provider: fan_out(provider.aask, TICKETS, 8), at_once=8)
    plot_calls({"batches of eight": batched, "your fan_out": pooled})


lab.demo("fan_out", keep_the_slots_full)

# %% [markdown]
# ## 3 · The retry storm
#
# A semaphore limits one program. Now the forty tickets are in forty programs that share one
# account, and start on the same stroke of nine. This provider takes eight requests a second, at
# most two in any quarter of a second, and **refused requests count too**.
#
# Each program tries up to eight times. `wait(attempt)` says how long it pauses after a refusal.


# %%
def rush(wait):
    async def one_program(provider, ticket):
        for attempt in range(8):
            try:
                return await provider.aask(ticket)
            except ModelError:
                await asyncio.sleep(wait(attempt))
        return "gave up"

    async def nine_o_clock(provider):
        await asyncio.gather(*[one_program(provider, ticket) for ticket in TICKETS])

    return simulate(nine_o_clock, per_second=8)


# %% [markdown]
# First they retry at once. Then they use **exponential backoff**: 1 second, 2, 4, and so on up to
# 30. **Predict** how many of the forty get an answer each way.

# %%
storm = rush(lambda attempt: 0)
waves = rush(lambda attempt: min(30, 2**attempt))

# %% [markdown]
# The first is a **retry storm**: the retries themselves keep the provider over its limit, so
# nobody else gets in, and more attempts would only make it last longer.
#
# Backoff alone serves only sixteen. Programs that failed together wait equally long and return
# together, to a provider that was idle in between. The cure is **jitter**: wait a *random* time, up
# to that ceiling.

# %%
random.seed(0)
spread = rush(lambda attempt: random.uniform(0, min(30, 2**attempt)))
plot_arrivals({"backoff": waves, "backoff with jitter": spread})

# %% [markdown]
# All forty, in a third of the time and with fewer requests.
#
# A real retry also reads the error. Some are *transient*: the same request may work later. And a
# server may say how long to stay away, in a `Retry-After` header. A `ModelError` carries both.

# %%
errors = [
    ModelError("Too many requests", status=429, retry_after=20),
    ModelError("Overloaded", status=503),
    ModelError("Wrong key", status=401),
    ModelError("No credit left", status=429, code="insufficient_quota"),
]
[(str(error), error.is_transient, error.retry_after) for error in errors]

# %% [markdown]
# ### Exercise 3: back off, with jitter
#
# *10 minutes · medium*
#
# A coroutine can be awaited only once, so this takes a function that makes a new one each time:
# `await with_backoff(lambda: model.aask(prompt))`.


# %% tags=["answer:with_backoff"]
async def with_backoff(call, attempts: int = 5, base: float = 1.0, cap: float = 30.0):
    """Return the result of `await call()`, making at most `attempts` calls in all.

    Retry only a ModelError whose `is_transient` is true. Raise any other error at once.
    If the last attempt fails, raise its error at once too.

    Before each retry, wait a random time between 0 and a ceiling. The ceiling is `base` seconds
    at first, and doubles for each later retry, but is never more than `cap`.
    If the error's `retry_after` is not None, wait that many seconds as well, however long it is.
    """
    for attempt in range(attempts - 1):
        try:
            return await call()
        except ModelError as error:
            if not error.is_transient:
                raise
            ceiling = min(cap, base * 2**attempt)
            await asyncio.sleep((error.retry_after or 0) + random.uniform(0, ceiling))
    return await call()


# %% tags=["check:with_backoff"]
lab.check("with_backoff", with_backoff)

# %% [markdown] tags=["explain:with_backoff"]
# The last attempt is outside the loop, so its error reaches the caller with no wait. The jitter is
# *added* to `retry_after`: with `max` of the two, everyone who was told "20 seconds" would return
# in the same instant. The cap applies to the ceiling, not to the drawn wait, for the same reason.
# And `except ModelError` is narrow on purpose. A bug in your own code will not heal with time.


# %%
def a_polite_rush():
    async def nine_o_clock(provider):
        # t=t ties each lambda to its own ticket; without it, all would send the last one
        programs = [with_backoff(lambda t=t: provider.aask(t), attempts=8) for t in TICKETS]
        await asyncio.gather(*programs, return_exceptions=True)

    random.seed(0)
    simulate(nine_o_clock, per_second=8)


lab.demo("with_backoff", a_polite_rush)

# %% [markdown]
# ## 4 · Steady and slow, or quick and uneven?
#
# The desk's home page shows eight summaries, fetched at once. You have a choice of two models.
# One always takes about 2.5 seconds. The other takes half a second, but one call in ten stalls for
# 15 more. Load forty pages with each. **Predict** which has the lower mean for a call, and which
# gives the quicker page.


# %%
async def timed(coroutine, times):
    now = asyncio.get_running_loop().time
    started = now()
    await coroutine
    times.append(now() - started)


def load_pages(mock, ask):
    calls, pages, prompts = [], [], tickets(8 * 40)

    async def page(eight):
        await asyncio.gather(*[timed(ask(prompt), calls) for prompt in eight])

    for first in range(0, len(prompts), 8):
        mock.clock.run(timed(page(prompts[first : first + 8]), pages))
    return calls, pages


# %%
def compare(runs):
    plot_waits({name: pages for name, (_, pages) in runs.items()}, of="pages")
    rows = [
        {
            "Model": name,
            "Mean call": statistics.mean(calls),
            "Median call": statistics.median(calls),
            "95% of calls within": statistics.quantiles(calls, n=20)[-1],
            "Mean page": statistics.mean(pages),
        }
        for name, (calls, pages) in runs.items()
    ]
    return table(rows, "Seconds, simulated.")


# %%
stalls = slow(15, rate=0.1)
runs = {}
for name, fault in {"steady": slow(2), "uneven": stalls}.items():
    mock = lab.mock()
    runs[name] = load_pages(mock, mock.model("mock-assistant", fault).aask)
compare(runs)

# %% [markdown]
# The uneven model has the quicker mean call, and far slower pages. A page waits for
# its slowest call, and the chance that none of eight stalls is 0.9⁸, or 43%. It feels worse than
# that, too. People plan around a steady wait; an uneven one looks like a fault, so they reload,
# which adds calls. Watch the slow end, the **tail**, and put a limit on it.
#
# `asyncio.wait_for` *cancels* a coroutine that takes too long, and raises `TimeoutError`.

# %%
try:
    await asyncio.wait_for(boil("stock", 3 * 3600), timeout=0.1)
except TimeoutError:
    print("gave up; 'done' will never be printed")

# %% [markdown]
# ### Exercise 4: time out, and fall back
#
# *6 minutes · easy*


# %% tags=["answer:ask_in_time"]
async def ask_in_time(prompt: str, primary, backup, seconds: float) -> tuple[str, str]:
    """Return (model.name, reply) from the primary model or, if that is late, from the backup.

    Call a model with `await model.aask(prompt)`. If the primary has not answered in `seconds`,
    cancel that call, and only then ask the backup. The backup gets `seconds` of its own;
    if it is late too, raise TimeoutError. Let any other error through.
    """
    try:
        return primary.name, await asyncio.wait_for(primary.aask(prompt), seconds)
    except TimeoutError:
        return backup.name, await asyncio.wait_for(backup.aask(prompt), seconds)


# %% tags=["check:ask_in_time"]
lab.check("ask_in_time", ask_in_time)

# %% [markdown] tags=["explain:ask_in_time"]
# The caller now has a promise: an answer or an error within twice `seconds`. Cancelling frees your
# slot, though a provider may still bill for the work it did. Catching only `TimeoutError` leaves
# a 429 to `with_backoff`, and keeps a wrong key from sending every call to the backup unnoticed.
# The name is returned because a backup is usually a weaker model, and someone should count its use.

# %% [markdown]
# Give the uneven model one second. The backup takes about 0.9 s, and never stalls.


# %%
def cut_the_tail():
    mock = lab.mock()
    primary = mock.model("mock-assistant", stalls)
    backup = mock.model("mock-backup-assistant", slow(0.4))
    guarded = load_pages(mock, lambda prompt: ask_in_time(prompt, primary, backup, 1))
    return compare(runs | {"uneven, with your fallback": guarded})


lab.demo("ask_in_time", cut_the_tail)

# %% [markdown]
# ## 5 · Keep the connection
#
# One more cost hides in the client. Here the real `openai` package calls the mock over real HTTP,
# on your own machine. An *endpoint* is what such a client needs: an address, a key and a model's
# name. Each connection has its own port number at our end, so we can count them.

# %%
from openai import AsyncOpenAI

at = lab.mock().endpoint("mock-assistant")


def new_client():
    return AsyncOpenAI(base_url=at.base_url, api_key=at.api_key, max_retries=0)


async def port_used(client, prompt):
    create = client.chat.completions.with_raw_response.create
    raw = await create(model=at.model, messages=[{"role": "user", "content": prompt}])
    return raw.http_response.extensions["network_stream"].get_extra_info("client_addr")[1]


# %%
fresh = []
for ticket in TICKETS[:10]:
    async with new_client() as client:
        fresh.append(await port_used(client, ticket))

async with new_client() as client:
    shared = [await port_used(client, ticket) for ticket in TICKETS[:10]]

print("Connections for ten calls, with a client for each:", len(set(fresh)))
print("Connections for ten calls, with one client:       ", len(set(shared)))

# %% [markdown]
# Across the internet, each new connection costs two or three round trips of TCP and TLS greetings
# before the request can leave. Make one client, and share it among all your tasks.
#
# Note `max_retries=0`. By default this client makes three attempts of its own, so five of yours
# would be fifteen. Retry in one place.
#
# ## The morning run
#
# Your three pieces nest: the limit outside, then the retry, then the time-out on each attempt. A
# task that is backing off keeps its slot, so refusals slow the whole job down, as they should.
# This provider has both limits, and the stalls.


# %%
async def morning_run(mock):
    primary = Provider(mock.model("mock-assistant", stalls), at_once=8, per_second=8)
    backup = mock.model("mock-backup-assistant")

    async def summarise(ticket):
        return await with_backoff(lambda: ask_in_time(ticket, primary, backup, 2))

    return await fan_out(summarise, TICKETS, limit=4), primary.log


# %%
def before_the_meeting():
    random.seed(0)
    mock = lab.mock()
    results, log = mock.clock.run(morning_run(mock))
    answers = [result for result in results if not isinstance(result, Exception)]
    print(f"{len(answers)} of {len(TICKETS)} summaries in {mock.clock.now():.1f} s (simulated)")
    print("Refusals retried:", sum(visit.outcome == "refused" for visit in log))
    print("From the backup: ", sum(name != "mock-assistant" for name, _ in answers))
    return table({"Model": name, "Summary": text} for name, text in answers[:4])


lab.demo(["fan_out", "with_backoff", "ask_in_time"], before_the_meeting)

# %% [markdown]
# None of your code knows about the virtual clock. Here it is on an ordinary event loop, with
# `lab.model`: the mock, or your real model if you set one in lab 00.


# %%
async def in_real_time():
    model = lab.model()
    return await fan_out(lambda t: with_backoff(lambda: model.aask(t)), TICKETS[:3], limit=2)


lab.demo(["fan_out", "with_backoff"], in_real_time)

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
# - **A missing `await`.** Nothing runs. Python warns that a coroutine "was never awaited".
# - **`asyncio.run` in a notebook.** A loop is already running, so it raises. Just `await`.
# - **A blocking call in a task.** If there is no async version, use `await asyncio.to_thread(f)`.
# - **A bare `except:`.** It also catches the cancellation, so a time-out cannot stop the task.
# - **Taking a semaphore for a rate limit.** Eight slots and 0.1 s a call is 80 requests a second.
#
# ## Further reading
#
# - [Coroutines and Tasks](https://docs.python.org/3/library/asyncio-task.html), in Python's manual.
# - [Exponential Backoff And
#   Jitter](https://aws.amazon.com/blogs/architecture/exponential-backoff-and-jitter/): several
#   kinds of jitter, compared by simulation.
# - [The Tail at Scale](https://research.google/pubs/the-tail-at-scale/): why fan-out makes rare
#   delays common, and what else to do about it.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Act out the event loop: you are the one cook, and you may turn to another pot
# only when you say "await". For jitter, have the whole room ask a question on the count of three,
# answer two people, and make the rest wait exactly five seconds. Then let them pick their own wait.
#
# **Ask.** Why does the morning run put the time-out inside the retry? What happens to the backup
# on the day that every primary call stalls? How many layers of your own stack retry?
#
# **Usual wrong answers.** `await` inside the brackets of `gather`. A semaphore made inside the
# inner function, or held around the whole `gather`. `time.sleep` in the backoff. A loop that ends
# without raising, and so returns `None`. `max(retry_after, jitter)`. No time limit on the backup.
#
# **If late.** A room that knows asyncio can start at section 2. Set section 5 as reading.
