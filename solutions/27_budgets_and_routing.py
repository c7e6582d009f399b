# %% [markdown]
# A print shop has a model write its quotes, and the owner has just seen the bill. You will put a
# ceiling on it. Then you will try the usual advice for lowering it, and check each promise: a model
# that is 14 times cheaper, batches at half price, and weights a quarter of the size.
#
# By the end you can:
#
# - refuse a request before it costs too much, and warn once before the money runs out;
# - route easy work to a small model, and say what that costs in quality;
# - tell which work belongs in a batch.

# %%
from functools import partial

from agentlab import open_lab
from agentlab.core import Request
from agentlab.course.lab27.scenario import (
    HOUR,
    LARGE,
    ORDERS,
    PRICES,
    SMALL,
    OverBudget,
    QuoteJob,
    batch_service,
    plot_tradeoff,
    quoters,
    read_total,
    to_messages,
)
from agentlab.display import table

lab = open_lab("27")

# %% [markdown]
# `ORDERS` is a day's work: 100 made-up orders, each with its true total. `small` and `large` send
# an order and the price list to a mock model. Every cost and error rate of these two is simulated.

# %%
mock = lab.mock()
small, large = quoters(mock)

order = "200 flyers, 30 posters, 10% off, delivered"
print(large(order))
print(mock.meter.total)

# %% [markdown]
# ## 1 · Stop before you spend
#
# The owner allows half a cent for a request, and five cents for the day. Here is the obvious guard.
# This morning, a customer pastes a whole mail archive under an order. **Predict** the day's bill,
# and the number of alerts.

# %%
morning = [text for text, _ in ORDERS]
morning[90] += " > On Monday you wrote: see below." * 6000

mock, alerts = lab.mock(), []
small, large = quoters(mock)
for text in morning:
    large(text)
    if mock.meter.total.dollars >= 0.8 * 0.05:
        alerts.append("80% of the budget is gone")
    if mock.meter.total.dollars >= 0.05:
        break
print(mock.meter.total, "and", len(alerts), "alerts")

# %% [markdown]
# It alerts on every call past 80%, which teaches people to ignore it. And it looks at the meter
# after the money is gone, so one request took the day to several times its budget.
#
# You can know the most that a call will cost before you make it. `Request(messages).tokens` counts
# the input, and `max_tokens`, an option of `chat`, caps the output. A `Price` holds the dollars for
# a million tokens of each, and its `of` works out a cost. `to_messages` puts an order and the price
# list into messages.

# %%
print(LARGE)
for text in (morning[0], morning[90]):
    tokens = Request(to_messages(text)).tokens
    print(f"{tokens:>6,} tokens in, 100 out at most: ${LARGE.of(tokens, 100).dollars:.4f}")

# %% [markdown]
# ### Exercise 1: guard the budget
#
# *10 minutes · medium*

# %% tags=["answer:budget_guard"]
from collections.abc import Callable

from agentlab.core import Message, Model, Price, Reply, Request
from agentlab.course.lab27.scenario import OverBudget


class BudgetGuard:
    """Stands in front of a model. `per_request` and `budget` are limits in dollars."""

    def __init__(
        self, model: Model, price: Price, per_request: float, budget: float, alert: Callable
    ) -> None:
        """Keep the dollars spent so far in `self.spent`, starting from 0."""
        self.model, self.price, self.alert = model, price, alert
        self.per_request, self.budget = per_request, budget
        self.spent, self.has_alerted = 0.0, False

    def chat(self, messages: list[Message], max_tokens: int) -> Reply:
        """Return `model.chat(messages, max_tokens=max_tokens)`, if it is sure to be affordable.

        Its worst case is `price.of(Request(messages).tokens, max_tokens).dollars`. If that is above
        `per_request`, or would take `spent` above `budget`, raise OverBudget and make no call.
        After a call, add its real cost, `reply.usage.dollars`, to `spent`.
        The first time that `spent` is 80% of `budget` or more, call `alert(spent)`. Never again.
        """
        worst = self.price.of(Request(messages).tokens, max_tokens).dollars
        if worst > self.per_request:
            raise OverBudget("too large for one request")
        if self.spent + worst > self.budget:
            raise OverBudget("too little is left of the budget")
        reply = self.model.chat(messages, max_tokens=max_tokens)
        self.spent += reply.usage.dollars
        if self.spent >= 0.8 * self.budget and not self.has_alerted:
            self.has_alerted = True
            self.alert(self.spent)
        return reply


# %% tags=["check:budget_guard"]
lab.check("budget_guard", BudgetGuard)

# %% [markdown] tags=["explain:budget_guard"]
# The worst case admits a call, and the real cost goes in the books. Booking the worst case would
# close the shop with money unspent. Passing `max_tokens` on is what makes the worst case true.
# Two limits remain. Four characters a token is exact only for the mock, so with a real model use
# its tokenizer or leave a margin. And calls that overlap could all pass the test at once: they
# must reserve their worst case first, under a lock.


# %%
def guarded_morning():
    model, alerts, refused = mock.model("mock-large-quoter"), [], []
    guard = BudgetGuard(model, LARGE, 0.005, 0.05, alerts.append)
    for number, text in enumerate(morning):
        try:
            guard.chat(to_messages(text), 100)
        except OverBudget:
            refused.append(number)
    print(f"Spent ${guard.spent:.4f} (simulated), with {len(alerts)} alert. Refused: {refused}")


lab.demo("budget_guard", guarded_morning)

# %% [markdown]
# The archive, order 90, is refused unsent, and the budget holds. But the last customers of the day
# were turned away too. To serve them all, each quote must cost less.
#
# ## 2 · A model that is 14 times cheaper
#
# Here is the small model on three orders. Compare the last with the first quote of this lab.

# %%
print(SMALL)
for text in ("200 flyers", "a dozen posters", order):
    print(f"\n> {text}\n{small(text)}")

# %% [markdown]
# It fails in two ways. One is visible: there is no total, so `read_total` returns `None`, and you
# can *escalate* to the large model. The other is silent: it forgot the discount and the delivery.
# The only defence against that is to keep hard orders away from it.
#
# A *router* guesses how hard a request is, on a scale from 0 to 1. The guess must cost far less
# than the call, so ours counts words.


# %%
def complexity(order):
    return min(1.0, len(order.split()) / 40)


print(sum(complexity(text) < 0.3 for text, _ in ORDERS), "of", len(ORDERS), "score under 0.3")

# %% [markdown]
# ### Exercise 2: route by complexity
#
# *5 minutes · easy*

# %% tags=["answer:route"]
from collections.abc import Callable

from agentlab.course.lab27.scenario import read_total


def route(
    order: str, small: Callable, large: Callable, complexity: Callable, cutoff: float = 0.3
) -> str:
    """Return the reply of `small(order)` if `complexity(order)` is under `cutoff`, else of `large`.

    If the small model's reply has no total (`read_total(reply)` is None), return the large model's
    reply instead, whatever it says. Call a model only if you need it, and at most once.
    """
    if complexity(order) < cutoff:
        reply = small(order)
        if read_total(reply) is not None:
            return reply
    return large(order)


# %% tags=["check:route"]
lab.check("route", route)

# %% [markdown] tags=["explain:route"]
# There are two ideas here. Routing decides before the call, from the request. A *cascade* decides
# after it, from the reply, and pays both models when it escalates. The cascade is only as good as
# its test: this one catches a missing total, never a wrong one. `is not None` keeps a free order,
# whose total is 0.0, from counting as a failure.

# %% [markdown]
# **Predict:** 70% of the orders go to a model that is 14 times cheaper. How many times smaller is
# the bill? Take all orders to be the same size.

# %%
table(
    {"to the small model": f"{share:.0%}", "times cheaper": f"{1 / (1 - share + share / 14):.1f}"}
    for share in (0.5, 0.7, 0.9, 0.99, 1)
)

# %% [markdown]
# **2.9 times, not 14.** The 30% that stay on the large model cost what they always did, and they
# are now most of the bill. And that is arithmetic, which knows nothing of wrong quotes, or of calls
# that fail with a `ModelError`. Measure.
#
# ### Exercise 3: measure cost and quality together
#
# *8 minutes · medium*

# %% tags=["answer:measure"]
from collections.abc import Callable

from agentlab.core import Meter, ModelError
from agentlab.course.lab27.scenario import read_total


def measure(quote: Callable, orders: list[tuple[str, float]], meter: Meter) -> tuple[float, float]:
    """Call `quote(text)` once for each (text, true total). There is at least one order.

    Return (the mean dollars an order, the share of orders quoted rightly, from 0 to 1), unrounded.
    `meter.total.dollars` is a running total of all spending, and may not start at 0.
    A quote is right if `read_total(reply)` is less than half a cent from the true total.
    A reply with no total is wrong. So is a call that raises ModelError: carry on after it.
    """
    before, right = meter.total.dollars, 0
    for text, truth in orders:
        try:
            total = read_total(quote(text))
        except ModelError:
            continue
        right += total is not None and abs(total - truth) < 0.005
    return (meter.total.dollars - before) / len(orders), right / len(orders)


# %% tags=["check:measure"]
lab.check("measure", measure)

# %% [markdown] tags=["explain:measure"]
# The cost comes from the meter, not from the last reply, so an escalated order counts both of its
# calls. Failures stay in the denominator. Leave them out, and a model that answers only the easiest
# order scores 100%.

# %% [markdown]
# **Predict:** will the router do better or worse than 2.9 times?


# %%
def compare(**ways):
    results = {name: measure(way, ORDERS, mock.meter) for name, way in ways.items()}
    base, rows = results["large"][0], []
    for name, (cost, right) in results.items():
        money = {"1,000 orders": f"${1000 * cost:.3f}", "times cheaper": f"{base / cost:.1f}"}
        rows.append({"quoted by": name, **money, "right": f"{right:.0%}"})
    return table(rows, "Simulated")


def routed(order, cutoff=0.3):
    return route(order, small, large, complexity, cutoff)


lab.demo(["route", "measure"], lambda: compare(large=large, small=small, routed=routed))

# %% [markdown]
# Worse. The orders that stay on the large model are the long, dear ones, and an escalated order
# pays twice. The saving also has a price: six customers in a hundred get a wrong quote. The cut-off
# trades one for the other. (The small model alone beats 14 only because it leaves steps out.)


# %%
def try_cutoffs():
    cutoffs = (0, 0.1, 0.15, 0.3, 0.6, 1)
    plot_tradeoff({c: measure(partial(routed, cutoff=c), ORDERS, mock.meter) for c in cutoffs})


lab.demo(["route", "measure"], try_cutoffs)

# %% [markdown]
# There is nothing special about 0.3. Here 0.15 saves less and gets nothing wrong, and one wrong
# quote could cost the shop more than a year of these savings. The six are short orders with many
# steps, so a score that counts steps would do better. Try one: change `complexity` and run again.
#
# ### The cheapest model is no model
#
# A *pre-filter* is a rule that answers before any model is asked. It must match the whole request,
# and pass on whatever it is unsure of.

# %%
import re


def rules_first(order):
    plain = re.fullmatch(r"(?:How much for )?(\d+) (\w+)\??", order)
    if plain and plain[2] in PRICES:
        return f"TOTAL: ${int(plain[1]) * PRICES[plain[2]]:.2f}"
    return large(order)


lab.demo("measure", lambda: compare(large=large, rules_first=rules_first))

# %% [markdown]
# One pattern takes 30% off the bill, and gets nothing wrong.
#
# ## 3 · Half price, tomorrow
#
# "Batching saves 50%", people say. OpenAI and Anthropic do each sell a batch service at half the
# price, with results within 24 hours. `batch_service` simulates those terms, always at their
# slowest. **Predict:** which is cheaper, twenty batches of one order or one batch of twenty?


# %%
def in_batches_of(size):
    day, texts = lab.mock(), [text for text, _ in ORDERS[:20]]
    service = batch_service(day)
    batches = [{str(n): texts[n] for n in range(at, at + size)} for at in range(0, 20, size)]
    for ticket in [service.submit(batch) for batch in batches]:
        service.collect(ticket)
    return day


runs = {"at once": lab.mock(), "20 batches of 1": in_batches_of(1), "1 of 20": in_batches_of(20)}
_, ask_now = quoters(runs["at once"])
for text, _ in ORDERS[:20]:
    ask_now(text)
table(
    {"sent": n, "used": r.meter.total, "hours": round(r.clock.now() / HOUR)}
    for n, r in runs.items()
)

# %% [markdown]
# The same tokens, at the same discount. **The 50% is a provider's price for waiting.** It can run
# your work when its machines are idle. Grouping earns nothing in itself, so the question for each
# job is whether it can wait. (Packing several orders into one *prompt* is another matter. That
# shares the instructions, and risks mixing up the answers.)
#
# ### Exercise 4: batch what can wait
#
# *12 minutes · medium*

# %% tags=["answer:run_jobs"]
from collections.abc import Callable

from agentlab.course.lab27.scenario import BatchService, QuoteJob


def run_jobs(jobs: list[QuoteJob], ask_now: Callable, service: BatchService) -> dict[str, str]:
    """Return {job.id: its quote} for every job.

    Batch each job whose `can_wait` is at least `service.window`, in as few batches as possible.
    The others are urgent: get their quotes from `ask_now(job.order)` before you wait for anything.

    `service.submit({job.id: job.order, ...})` takes 1 to `service.max_size` jobs, and returns a
    ticket at once. `service.collect(ticket)` waits until that batch is a window old, and returns
    (id, quote) pairs in any order. Wait for one window in all, however many batches there are.
    A batch may lose a job. Get that job's quote from `ask_now`.
    """
    patient = [job for job in jobs if job.can_wait >= service.window]
    tickets = [
        service.submit({job.id: job.order for job in patient[start : start + service.max_size]})
        for start in range(0, len(patient), service.max_size)
    ]
    quotes = {job.id: ask_now(job.order) for job in jobs if job.can_wait < service.window}
    for ticket in tickets:
        quotes.update(service.collect(ticket))
    for job in patient:
        if job.id not in quotes:
            quotes[job.id] = ask_now(job.order)
    return quotes


# %% tags=["check:run_jobs"]
lab.check("run_jobs", run_jobs)

# %% [markdown] tags=["explain:run_jobs"]
# All the batches are handed in before the first wait, so their windows overlap. Results are filed
# by id: zip them with the jobs, and customers get each other's quotes with no error to show for it.
# The last loop starts from the jobs, not from the results, which is the only way to notice what is
# missing. A real program would also store its tickets, since a day is long enough for a restart.

# %% [markdown]
# Four orders in ten come by post, and can wait two days. **Predict** the saving on the whole day.


# %%
def post_and_counter(by_post):
    waits = [48 * HOUR if n % 10 < by_post else 60 for n in range(len(ORDERS))]
    jobs = [QuoteJob(f"job-{n}", ORDERS[n][0], wait) for n, wait in enumerate(waits)]
    day = lab.mock()
    run_jobs(jobs, quoters(day)[1], batch_service(day))
    return day.meter.total.dollars


def batch_saving():
    saved = {n: 1 - post_and_counter(n) / post_and_counter(0) for n in (4, 10)}
    return table([{"can wait": f"{n}0%", "saved": f"{saved[n]:.0%}"} for n in saved], "Simulated")


lab.demo("run_jobs", batch_saving)

# %% [markdown]
# About a fifth. As with routing, a discount applies only to the share that gets it.
#
# ## 4 · Smaller numbers
#
# If you run a model yourself, you pay for the memory that holds its *weights*, the billions of
# numbers that it learnt in training. *Quantization* stores each weight as a small whole number, and
# one *scale* for each block of weights to multiply it back by. The weights below are random, with a
# few large ones, as trained models tend to have. The rounding and its errors are real.

# %%
import numpy as np

rng = np.random.default_rng(0)
weights = rng.normal(0, 0.02, (512, 1024)).astype(np.float16)
weights.flat[rng.choice(weights.size, 50)] = 0.5  # the outliers


def quantize(weights, bits, block):
    blocks = weights.astype(np.float32).reshape(-1, block)
    scales = (abs(blocks).max(axis=1, keepdims=True) / (2 ** (bits - 1) - 1)).astype(np.float16)
    return np.round(blocks / scales).astype(np.int8), scales


codes, scales = quantize(weights, bits=4, block=32)
print("weights ", weights[0, :6].astype(float).round(4))
print("codes   ", codes[0, :6], "× a scale of", scales[0, 0])
print("restored", (codes * scales)[0, :6].astype(float).round(4))

# %% [markdown]
# A layer of a model multiplies its input by such a matrix. **Predict:** how far off is the product
# at 8 bits, and at 4? Does it matter whether the whole matrix shares one scale?

# %%
inputs = rng.normal(size=(1024, 64))
exact = weights @ inputs
rows = [{"bits": 16, "block size": "", "kB": weights.nbytes // 1000, "error": "0%"}]
for bits, block in [(8, weights.size), (8, 32), (4, weights.size), (4, 32)]:
    codes, scales = quantize(weights, bits, block)
    restored = (codes * scales.astype(float)).reshape(weights.shape)
    error = np.linalg.norm(restored @ inputs - exact) / np.linalg.norm(exact)
    size = (codes.size * bits // 8 + scales.nbytes) // 1000  # two 4-bit codes fit in a byte
    rows.append({"bits": bits, "block size": block, "kB": size, "error": f"{error:.1%}"})
table(rows)

# %% [markdown]
# Eight bits halve the size, at an error of under 1% with small blocks. Four bits come close to a
# quarter, at about 10%. With a single scale, the outliers set the size of the step, and at 4
# bits most weights round to zero. An error in one layer is not a share of wrong answers, though. To
# learn that, treat the quantized model as one more small model, and `measure` it.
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
# - **Checking the budget after the call.** One request can cost more than the day.
# - **No `max_tokens`.** Then there is no worst case to check.
# - **Quoting a price ratio as a saving.** Multiply by the share of the bill that it applies to.
# - **Reporting cost without quality.** The cheapest system answers nothing.
# - **Matching batch results by position.** They come back in any order, and some do not come back.
#
# ## Further reading
#
# - [FrugalGPT](https://arxiv.org/abs/2305.05176): cascades that try a cheap model first.
# - [RouteLLM](https://arxiv.org/abs/2406.18665): routers that are trained, where ours counts words.
# - [LLM.int8()](https://arxiv.org/abs/2208.07339): how outliers in a large model's activations
#   break simple quantization.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run the unguarded morning. Before the table of ratios, have everyone write down
# the saving from routing 70%: many write 10. Then show the small model's confident wrong total.
#
# **Ask.** What should a customer see when the guard refuses? Which point on the plot would you
# choose for quotes, and which for tagging mail? What share of your own work could wait a day?
#
# **Usual wrong answers.** The worst case is booked as spent. `max_tokens` is not passed on. The
# alert repeats. The router calls both models and then picks. The meter's earlier total is counted.
# Each batch is collected before the next is submitted, which takes a day for each.
#
# **If late.** Do exercise 2 at the front, and leave quantization as reading.
