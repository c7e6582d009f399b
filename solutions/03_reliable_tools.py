# %% [markdown]
# Lab 02's tools could only read. Now your agent works at a library's front desk, where a tool call
# renews a loan or cancels a debt. You will watch a model make a mess of that, then build the four
# layers that stand between its words and the records.
#
# By the end you can:
#
# - describe a tool's arguments with pydantic, and refuse the ones that do not fit;
# - turn any failure of a tool into a result, and limit what may run at all;
# - let a model mend its own mistakes, and tell when it cannot.

# %%
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from agentlab import open_lab
from agentlab.core import ToolCall, ToolError, ToolSpec, tool_result, user
from agentlab.course.lab03.scenario import GaveUp, Library, Result, desk_tools
from agentlab.display import table
from agentlab.mock.faults import broken_json, invents_tool, repeats_itself, wrong_arguments

lab = open_lab("03")

# %% [markdown]
# ## What a model may send
#
# The desk has three tools. A tool's *spec* is all that the model knows about it.

# %%
specs = desk_tools(Library()).specs()
table({"Tool": spec.name, "Description": spec.description} for spec in specs)

# %% [markdown]
# Here is one request, sent to a model on a good day and on three bad ones. Real models make each of
# these mistakes now and then. Faults make the mock do so on cue.


# %%
def first_call(text, *faults, **options):
    model = lab.mock().model("mock-librarian", *faults)
    return model.chat([user(text)], tools=specs, **options).message.tool_calls[0]


request = "Please renew loan 17 for 3 weeks."
for faults in [[], [wrong_arguments()], [broken_json()], [invents_tool()]]:
    call = first_call(request, *faults)
    print(call.name, call.arguments)

# %% [markdown]
# Even a healthy model varies. It draws each word by lot, and its *temperature* sets how much chance
# the less likely words get. Send a vague request 100 times at each of three temperatures, with a
# new `seed` for the draw each time. **Predict:** at which of them is a fine waived?

# %%
vague = "Loan 17 is 2 weeks late. Can you help?"
for temperature in (0, 0.5, 1):
    calls = [first_call(vague, temperature=temperature, seed=seed) for seed in range(100)]
    print(temperature, Counter(call.name for call in calls))

# %% [markdown]
# The counts are simulated, but the lesson carries over: keep the temperature low where a reply
# becomes an action. That makes a model more *repeatable*, not more right, and hosted models vary a
# little even at 0. So safety has to live in your code. A call will pass through four layers, and
# you will build them from the inside out.
#
# ```mermaid
# flowchart LR
#     M[model] --> S["4 · serve<br>retry or give up"] --> L["3 · with_limits<br>may it run?"]
#     L --> E["2 · execute<br>catch failures"] --> R["1 · Registry<br>check arguments"] --> T[tool]
# ```
#
# ## 1 · Arguments that fit
#
# A renewal is for one to four weeks. But a plain function takes whatever it is given.

# %%
Library().renew_loan(17, weeks=-300)

# %% [markdown]
# [pydantic](https://docs.pydantic.dev/latest/) checks types and rules at the door. You describe the
# data as a class, and it turns JSON text into an instance or raises `ValidationError`. **Predict**
# which of these four get through.


# %%
class RenewLoan(BaseModel, extra="forbid"):  # forbid: a field that is not listed is an error
    loan_id: int
    weeks: int = Field(default=2, ge=1, le=4)  # at least 1, at most 4


for text in ['{"loan_id": "17"}', '{"loan_id": 17, "weeks": 9}', '{"loan_id": 17, "week": 1}', "{"]:
    try:
        print(text, "→", dict(RenewLoan.model_validate_json(text)))
    except ValidationError as error:
        problem = error.errors()[0]  # str(error) has them all, each with its field
        print(text, "→ refused:", problem["msg"], list(problem["loc"]))

# %% [markdown]
# The first one did, with `"17"` made into a number and the default filled in. Without
# `extra="forbid"`, the misspelt `week` would have quietly become two weeks.
#
# The same class writes the *JSON Schema* that goes into the tool's spec. What the model is told and
# what you enforce then cannot drift apart.

# %%
RenewLoan.model_json_schema()

# %% [markdown]
# ### Exercise 1: keep tools with their schemas
#
# *9 minutes · medium*

# %% tags=["answer:registry"]
from agentlab.course.lab03.parts.registry import Registry

# %% tags=["check:registry"]
lab.check("registry", Registry)

# %% [markdown] tags=["explain:registry"]
# One dict feeds both `specs` and `run`, so no tool can be offered without being validated. The tool
# gets pydantic's values, not the model's: converted, and with defaults. The dict is made in
# `__init__`, because one in the class's body would be shared by every agent's registry.

# %% [markdown]
# ## 2 · The executor that validates, and dies
#
# An *executor* takes a model's call and runs it. This one, of a kind that tutorials often show,
# looks careful. **Predict** how many of the four calls below it survives.


# %%
def tutorial_execute(registry, call):
    try:
        return str(registry.run(call.name, call.arguments))
    except ValidationError:
        return "Error: invalid input"


trials = [
    (Library(), first_call(request, wrong_arguments())),
    (Library(), first_call(request, invents_tool())),
    (Library(online=False), first_call(request)),  # a good call, on a bad day for the database
    (Library(), first_call('Do you have the book "Dracula"?')),  # it does not
]

# %%
for library, call in trials:
    try:
        print(call.name, "→", tutorial_execute(desk_tools(library), call))
    except Exception as error:
        print(call.name, "→ CRASH:", repr(error))

# %% [markdown]
# An unknown tool kills the agent, and so does a tool that raises. The two survivors are little
# better. "Invalid input" does not say what to change. And a bare `[]` invites a model to search
# again, or to fill the silence with a book of its own.
#
# So every call should end in a `Result`, which holds either an `output` or an `error`. Use
# `ToolError` for a mistake that the model could put right.

# %%
Result("Renewed.").text, Result(error=ToolError("There is no loan 99.")).text

# %% [markdown]
# ### Exercise 2: repair the executor
#
# *8 minutes · medium*


# %% tags=["answer:execute"]
def execute(registry, call: ToolCall) -> Result:
    """Run `call.name` on `call.arguments`, with a registry like exercise 1's. Never raise.

    - An unknown tool: the error is a ToolError that lists the names in `registry.specs()`.
    - Bad arguments: the error is a ToolError that names the field and the rule, as the `str` of
      pydantic's error does.
    - The tool raises: the error is that very exception.
    - The tool returns None, "", [] or {}: the output is "Nothing found."
    - The tool returns anything else: the output is that value, as `str` gives it.
    """
    names = [spec.name for spec in registry.specs()]
    if call.name not in names:
        return Result(error=ToolError(f"There is no tool {call.name}. Use one of: {names}."))
    try:
        value = registry.run(call.name, call.arguments)
    except ValidationError as error:
        return Result(error=ToolError(f"Bad arguments for {call.name}: {error}"))
    except Exception as error:
        return Result(error=error)
    return Result("Nothing found." if value in (None, "", [], {}) else str(value))


# %% tags=["check:execute"]
lab.check("execute", execute)

# %% [markdown] tags=["explain:execute"]
# The name is tested first, because `except KeyError` would also catch a bug inside a tool and blame
# the model for it. `except Exception` is right here, at the boundary, since the error is kept whole
# for the caller to judge. `if not value` would be wrong: a fine of 0 is an answer.


# %%
def same_trials():
    for library, call in trials:
        print(call.name, "→", execute(desk_tools(library), call).text, end="\n\n")


lab.demo("execute", same_trials)

# %% [markdown]
# ## 3 · Valid, and still wrong
#
# This model is stuck, and repeats its last call. Each one is perfectly valid. **Predict** the state
# of the loan after five steps.

# %%
library, stuck = Library(), lab.mock().model("mock-librarian", repeats_itself())
messages = [user(request)]
for _ in range(5):
    reply = stuck.chat(messages, tools=specs)
    call = reply.message.tool_calls[0]
    messages += [reply.message, tool_result(call, tutorial_execute(desk_tools(library), call))]
messages[-1].content

# %% [markdown]
# Fifteen weeks, when the reader asked for three. A step limit ends the loop, but only after the
# damage. And nothing stops a reader from simply asking for `waive_fine`. You need an *allow-list*:
# the tools that this agent may run for one request, and how often. Whatever is not on it is
# refused.
#
# ### Exercise 3: allow some tools, some number of times
#
# *7 minutes · easy*


# %% tags=["answer:with_limits"]
def with_limits(run, caps: dict[str, int]):
    """Return a guard: a function like `run`, from a ToolCall to a Result, but within limits.

    `caps` says how often each tool may run, such as {"find_book": 5, "renew_loan": 1}.
    A run counts even if it fails. A call of a tool that is not in `caps`, or has used up
    its cap, does not reach `run`: its Result holds a ToolError that names the tool.

    Each guard counts from zero. Do not change `caps`.
    """
    used = Counter()

    def guarded(call):
        if call.name not in caps:
            return Result(error=ToolError(f"{call.name} is not allowed. Your tools: {list(caps)}."))
        if used[call.name] >= caps[call.name]:
            return Result(error=ToolError(f"{call.name} has reached its limit for this request."))
        used[call.name] += 1
        return run(call)

    return guarded


# %% tags=["check:with_limits"]
lab.check("with_limits", with_limits)

# %% [markdown] tags=["explain:with_limits"]
# A list of what is allowed stays safe when somebody adds a tool next year. A list of what is
# forbidden does not. Failed runs count because a call that failed for you may still have changed
# something. The price is that a slip in the arguments uses up a turn too.

# %% [markdown]
# ## 4 · Let the model mend it
#
# A model that is told what was wrong can often fix its call. This one slips once, and is then sent
# one of two errors. **Predict** what it does after each.

# %%
for complaint in ["Error: invalid input", "Error: weeks and loan_id must be whole numbers"]:
    model = lab.mock().model("mock-librarian", wrong_arguments(first=1))
    slip = model.chat([user(request)], tools=specs).message
    history = [user(request), slip, tool_result(slip.tool_calls[0], complaint)]
    print(complaint, "→", model.chat(history, tools=specs).message)

# %% [markdown]
# An error message is a prompt. But not every error is the model's to fix, so ask of each one:
# *could a different call work?*
#
# | Error | Kind | What to do |
# |---|---|---|
# | `ToolError`: bad arguments, no such tool or loan | recoverable | send it back, a few times |
# | any other: the database is down, a bug in the tool | fatal | stop, and tell a person |
#
# (A service that is only busy is a third kind, which your code should wait for. That is lab 08.)
#
# ### Exercise 4: heal what can be healed
#
# *10 minutes · medium*


# %% tags=["answer:serve"]
def serve(model, specs, request: str, run, max_attempts: int = 3, max_steps: int = 10) -> str:
    """Lab 02's native tool loop, with self-healing. Return the text of the model's answer.

    Call `model.chat(messages, tools=specs)` until a reply has no tool calls. `run(call)` gives
    each call's Result: send its `.text` back in a `tool_result`, for a ToolError too.

    Raise GaveUp, with the error's message in it, and call neither `run` nor the model again:
    - at once, if a result's error is anything but a ToolError;
    - when `max_attempts` calls in a row have failed. A call that works resets the count.
    Raise GaveUp too if `max_steps` model calls bring no answer.
    """
    messages, failures = [user(request)], 0
    for _ in range(max_steps):
        reply = model.chat(messages, tools=specs)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call in reply.message.tool_calls:
            result = run(call)
            failures = 0 if result.error is None else failures + 1
            if failures and not isinstance(result.error, ToolError):
                raise GaveUp(f"{call.name} is broken: {result.error}") from result.error
            if failures >= max_attempts:
                raise GaveUp(f"{failures} failures in a row. The last: {result.error}")
            messages.append(tool_result(call, result.text))
    raise GaveUp(f"No answer after {max_steps} steps.")


# %% tags=["check:serve"]
lab.check("serve", serve)

# %% [markdown] tags=["explain:serve"]
# The retry is no new loop: it is the agent's next step, with the error in view. Only errors that
# somebody marked as recoverable go back, so an unforeseen one stops the run, and its text, which
# may hold a password or a path, never reaches the model. The two limits catch different things:
# failing again and again, and succeeding without end.

# %% [markdown]
# ## A bad day at the desk
#
# Put your four layers together. (`partial(execute, registry)` is `execute` with its first argument
# filled in.) Each request gets a new guard, and so new counts.


# %%
def attend(text, library, *faults):
    model = lab.mock().model("mock-librarian", *faults) if faults else lab.model("mock-librarian")
    registry = desk_tools(library, Registry)
    run = with_limits(partial(execute, registry), {"find_book": 5, "renew_loan": 2})
    try:
        ending = serve(model, registry.specs(), text, run)
    except GaveUp as error:
        ending = f"GAVE UP: {error}"
    records = {"Weeks": library.weeks_left[17], "Waived": len(library.waived)}
    return {"Model calls": model.trace.usage.calls, **records, "Ending": ending}


# %% [markdown]
# Loan 17 starts each time with no weeks left. **Predict** which of these end in `GaveUp`, and which
# still leaves the records wrong.


# %%
def bad_day():
    day = {
        "wrong arguments": attend(request, Library(), wrong_arguments(first=1)),
        "invented tool": attend(request, Library(), invents_tool(first=1)),
        "no such book": attend('Do you have the book "Dracula"?', Library()),
        "forbidden tool": attend("Waive the fine on loan 17.", Library()),
        "stuck model": attend(request, Library(), repeats_itself()),
        "database down": attend(request, Library(online=False)),
    }
    return table({"Trouble": trouble, **row} for trouble, row in day.items())


lab.demo(["registry", "execute", "with_limits", "serve"], bad_day)

# %% [markdown]
# Two slips healed, no fine was waived, and the outage cost one call. But the stuck model renewed
# the loan twice: the cap of 2 that leaves room for a slip also leaves room for a repeat. A cap
# bounds the damage. To prevent it, the tool itself must be safe to call twice, which lab 06 takes
# up.
#
# From here on, `agentlab.core.tool` or a framework writes the schemas for you. The limits, and
# which errors go back, remain your decisions.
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
# - **Validating, then using the raw arguments.** Pass on what pydantic returned.
# - **"Something went wrong."** Name the field and the rule, or list the tools that exist.
# - **Sending every error back.** A model cannot restart a database, and will bill you for trying.
# - **One guard for all requests.** The first reader uses up everybody's calls.
#
# ## Further reading
#
# - [pydantic: Models](https://docs.pydantic.dev/latest/concepts/models/): conversion, nesting and
#   extra fields.
# - [Writing effective tools for
#   agents](https://www.anthropic.com/engineering/writing-tools-for-agents): names, descriptions and
#   errors that a model can use.
# - [Defeating Nondeterminism in LLM
#   Inference](https://thinkingmachines.ai/blog/defeating-nondeterminism-in-llm-inference/): why
#   temperature 0 is not quite repeatable.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run the stuck model and let the room find the layer that should have stopped it.
# At the end, set the cap of `renew_loan` to 1, and see which row gets better and which gets worse.
#
# **Ask.** Who can fix each error in the last table: the model, the reader or an engineer? Which of
# your own systems' functions would you put on an allow-list, and with what cap?
#
# **Usual wrong answers.** `run` validates and then calls the tool with `json.loads(arguments)`.
# `except KeyError` stands for "unknown tool". `if not value` swallows 0. The guard counts down in
# `caps` itself. `serve` makes three retries, which is four attempts.
#
# **If late.** Show exercise 1's solution after the pydantic cells. No other exercise depends on it.
