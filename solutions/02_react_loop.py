# %% [markdown]
# A model can only write text. In this lab you wrap one in a loop that lets it query a database and
# use a calculator, choosing each step for itself. That loop is an *agent*, and most frameworks in
# this course have one inside.
#
# By the end you can:
#
# - name an agent's parts, and point to each in your own code;
# - read a model's next step out of untidy text;
# - write the loop in both of its forms, so that it always ends and never fakes success.

# %%
import json
import re

from agentlab import open_lab
from agentlab.core import Trace, assistant, system, tool, tool_result, user
from agentlab.course.lab02.scenario import (
    Action,
    FinalAnswer,
    OutOfSteps,
    analyst_tools,
    open_database,
    plan_prompt,
    react_prompt,
    run_tool,
    runs_on,
)
from agentlab.display import table

lab = open_lab("02")

# %% [markdown]
# ## A question that no model can answer

# %%
question = "How much did our revenue grow from 2023 to 2024?"
model = lab.model("mock-revenue-analyst")
model.ask(question)

# %% [markdown]
# The figures are in a SQLite database. Work out the answer now, so that you can mark the agent.

# %%
database = open_database()
database.execute("SELECT year, SUM(amount) FROM revenue GROUP BY year").fetchall()

# %% [markdown]
# A *tool* is a Python function with a name and a description that a model can read. Here are two.
# `run_tool` runs one by name, and returns its result, or its complaint, as text.

# %%
tools = analyst_tools(database)

print(run_tool(tools, "calculate", {"expression": "(1500000 - 1200000) / 1200000 * 100"}))
print(run_tool(tools, "calculate", {"expression": "open('notes.txt')"}))
print(run_tool(tools, "calculate", {"expression": "9 ** 9 ** 9"}))
print(run_tool(tools, "query_database", {"sql": "DELETE FROM revenue"}))

# %% [markdown]
# A model will write those arguments, so neither tool trusts them. The calculator reads arithmetic
# and never calls `eval`. The database tool can only read.
#
# ## Be the loop
#
# *ReAct*, for reason and act, is an agreement about text. The model writes a thought and an action.
# You run the action and write back what you observed. This *system prompt*, a first message with
# the role `system`, sets it up. `system(text)` and `assistant(text)` make messages, as `user(text)`
# does.

# %%
print(react_prompt(tools))

# %%
messages = [system(react_prompt(tools)), user(question)]
reply = model.chat(messages)
print(reply.text)

# %% [markdown]
# Nothing has run. The model has only *asked*. Do as it asks by hand, and add both sides of the
# exchange to the conversation. **Predict** its next action.

# %%
sql = "SELECT SUM(amount) FROM revenue WHERE year = 2023"
observation = run_tool(tools, "query_database", {"sql": sql})

messages += [assistant(reply.text), user(f"Observation: {observation}")]
print(model.chat(messages).text)

# %% [markdown]
# You have just played every part of an agent but the model.
#
# | Part | Its job | Here |
# |---|---|---|
# | Core: prompt, model, output parser | choose a step | `react_prompt`, `model`, and you reading |
# | Tools | touch the world | `tools` |
# | Memory | hold what has happened | `messages` |
# | Planning | decide what is still to do | the `Thought` line, one step at a time |
#
# ```mermaid
# flowchart LR
#     M[messages] --> L[model] --> P{parser}
#     P -- Action --> T[tool] -- Observation --> M
#     P -- Final Answer --> A[return]
# ```
#
# ## 1 · The parser
#
# First replace yourself as the reader. It looks easy, until the model misbehaves. A *fault* makes
# the mock do so on cue, and `lab.mock()` is the mock even if you have set a real model.
# **Predict:** what will a model write after its action, if it does not stop?

# %%
eager = lab.mock().model("mock-revenue-analyst", runs_on)
print(eager.ask(question, system=react_prompt(tools)))

# %% [markdown]
# That figure comes from nowhere. After an action, the likeliest next line is an observation, so the
# model wrote one. A parser that begins by looking for `Final Answer:` would hand that figure to
# your boss. Real models also change the letter case, put labels in bold, add code fences and spread
# JSON over several lines.
#
# One standard function will help. `raw_decode` reads the JSON value at the very start of a text,
# and says where it ended.

# %%
json.JSONDecoder().raw_decode('{"note": "a } inside"} and then anything at all')

# %% [markdown]
# ### Exercise 1: read the model's next step
#
# *16 minutes · hard*

# %% tags=["answer:parse_step"]
from agentlab.course.lab02.parts.parsing import parse_step

# %% tags=["check:parse_step"]
lab.check("parse_step", parse_step)

# %% [markdown] tags=["explain:parse_step"]
# "The first label decides" is what defeats an invented observation: nothing after the action is
# read at all. `raw_decode` settles long JSON, closing fences and braces in strings at one stroke,
# which no pattern for `{...}` can. The thought is skipped, since it is there for the model's own
# benefit. The errors are worded for the model, which is about to receive them.

# %% [markdown]
# ## 2 · The loop
#
# Your parser ignores the invention. But if the whole reply goes into `messages`, the model will
# read its own figure there and believe it. So cut it off at the source: `stop`, an option of both
# `ask` and `chat`, ends a reply just before any of the given texts.

# %%
print(eager.ask(question, system=react_prompt(tools), stop=["Observation:"]))

# %% [markdown]
# One more decision. A model may never say `Final Answer`, so the loop needs a **step limit**. It is
# tempting to return the last reply when the limit is reached, but the caller would take that for an
# answer. **Running out of steps is a failure**, and must look like one.
#
# ### Exercise 2: write the ReAct loop
#
# *12 minutes · medium*


# %% tags=["answer:react"]
def react(model, tools, question: str, parse, max_steps: int = 8) -> str:
    """Let the model work on the question, and return the text of its final answer.

    Start with `react_prompt(tools)` as the system message. At each step, call `model.chat`,
    stopping it at "Observation:", and read the reply's text with `parse` (as in exercise 1).
    - FinalAnswer: return its `.text`.
    - Action: the observation is `run_tool(tools, action.tool, action.arguments)`.
    - ValueError from `parse`: the observation is the error's message.
    Add the reply and a user message "Observation: ..." to the conversation, and go round again.

    Raise OutOfSteps if `max_steps` model calls bring no answer.
    """
    messages = [system(react_prompt(tools)), user(question)]
    for _ in range(max_steps):
        reply = model.chat(messages, stop=["Observation:"])
        try:
            step = parse(reply.text)
        except ValueError as error:
            observation = f"Error: {error}"
        else:
            if isinstance(step, FinalAnswer):
                return step.text
            observation = run_tool(tools, step.tool, step.arguments)
        messages += [assistant(reply.text), user(f"Observation: {observation}")]
    raise OutOfSteps(f"No answer after {max_steps} steps.")


# %% tags=["check:react"]
lab.check("react", react)

# %% [markdown] tags=["explain:react"]
# Nothing here mentions revenue or SQL: change the tools and it is another agent. A reply that
# cannot be parsed is treated like any other observation, and uses up a step, so a model that never
# learns the format still meets the cap. The only `return` is a final answer. Every other way out
# raises.

# %% [markdown]
# Run your loop with your parser, on a model that records into a new `Trace`. Step through it, and
# watch each prompt grow.


# %%
def watch_react():
    trace = Trace()
    print(react(lab.model("mock-revenue-analyst", trace), tools, question, parse_step))
    lab.show(trace)


lab.demo(["parse_step", "react"], watch_react)

# %% [markdown]
# ## 3 · The same loop, built in
#
# Today's model APIs do the format and the parsing for you. Pass `tools=`, and a request for a tool
# comes back as data. This is *native tool calling*. **Predict:** how many calls does it ask for?

# %%
reply = model.chat([user(question)], tools=tools)
reply.message.tool_calls

# %% [markdown]
# Two at once, since neither query depends on the other. So each call has an `id`, and its result
# goes back in a new kind of message that quotes it. The API refuses a conversation in which a call
# has no result, or a result has no call.

# %%
[tool_result(call, run_tool(tools, call.name, call.arguments)) for call in reply.message.tool_calls]

# %% [markdown]
# ### Exercise 3: write the native tool-calling loop
#
# *8 minutes · medium*


# %% tags=["answer:tool_loop"]
def tool_loop(model, tools, question: str, max_steps: int = 8) -> str:
    """Let the model work on the question with native tool calls, and return its answer.

    At each step, call `model.chat(messages, tools=tools)`. A reply with no tool calls is the
    answer: return its text. Otherwise add `reply.message` to the conversation, then a
    `tool_result` for each of its calls, holding whatever `run_tool` returns.

    Raise OutOfSteps if `max_steps` model calls bring no answer.
    """
    messages = [user(question)]
    for _ in range(max_steps):
        reply = model.chat(messages, tools=tools)
        if not reply.message.tool_calls:
            return reply.text
        messages.append(reply.message)
        for call in reply.message.tool_calls:
            messages.append(tool_result(call, run_tool(tools, call.name, call.arguments)))
    raise OutOfSteps(f"No answer after {max_steps} steps.")


# %% tags=["check:tool_loop"]
lab.check("tool_loop", tool_loop)

# %% [markdown] tags=["explain:tool_loop"]
# The prompt, the parser and `stop` have gone, and the rest is unchanged. The API still runs
# nothing: the tools, the memory and the cap remain yours. Prefer this form wherever a model offers
# it. The text form is for models that do not, and for understanding what frameworks put in their
# prompts.

# %%
another = "How much did revenue grow in the South in 2024?"
lab.demo("tool_loop", lambda: tool_loop(model, tools, another))

# %% [markdown]
# ## Or plan it all first
#
# Your loops consult the model after every step. *Plan-and-execute* asks once for all the steps, and
# plain code runs them. In the plan, `#1` stands for the result of step 1.


# %%
def plan_and_execute(model, tools, question):
    results = []
    for step in json.loads(model.ask(question, system=plan_prompt(tools))):
        arguments = {
            name: re.sub(r"#(\d+)", lambda number: results[int(number[1]) - 1], value)
            for name, value in step["arguments"].items()
        }
        results.append(run_tool(tools, step["tool"], arguments))
    return results[-1]


# %%
plan = model.ask(question, system=plan_prompt(tools))
try:
    print(*json.loads(plan), sep="\n")
except (ValueError, TypeError):
    print("No step can run, since this is not a JSON list:", plan)

# %% [markdown]
# Race it against your loop twice: on the usual database, and on one where somebody has renamed the
# table and left the tool's description as it was. **Predict** the winner of each.

# %%
renamed = open_database()
renamed.execute("ALTER TABLE revenue RENAME TO ledger")


def race():
    for name, data in [("usual", database), ("renamed", renamed)]:
        for agent in (plan_and_execute, tool_loop):
            analyst = lab.mock().model("mock-revenue-analyst")
            answer = agent(analyst, analyst_tools(data), question)
            cost = analyst.meter.total
            yield {"Table": name, "Agent": agent.__name__, "Cost": cost, "Answer": answer}


lab.demo("tool_loop", lambda: table(race()))

# %% [markdown]
# The plan is cheaper, and you could read it before anything ran. But it carried on past the first
# error. The loop saw that error, listed the tables and tried again, which nobody had programmed
# into it. Many systems do both: plan, and plan again when a step fails.
#
# ## Further: the same loop holds an interview
#
# *Optional.* A tool can be a person. `tool` makes one out of any function that has type hints and a
# docstring. This candidate follows a script: change an answer, and see what the interviewer does.

# %%
brief = """Interview the candidate, then score them on this rubric.
- How do you speed up a slow query? Listen for: plan, index
- How do you release a risky change? Listen for: test, rollback"""
script = [
    "I read the query plan, and add an index if it scans the table.",
    "Carefully.",
    "Well, I test it on a copy first.",
]


# %%
def interview():
    answers = iter(script)

    def ask_candidate(question: str) -> str:
        """Ask the candidate one question, and hear the answer."""
        answer = next(answers, "I have nothing to add.")
        print(f"Q: {question}\nA: {answer}\n")
        return answer

    print(tool_loop(lab.model("mock-interviewer"), [tool(ask_candidate)], brief))


lab.demo("tool_loop", interview)

# %% [markdown]
# It followed up the thin answer and let the full one be. (The mock listens for the rubric's words.
# A real model listens for their meaning.)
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
# - **Looking for the final answer first.** It may rest on an observation that the model made up.
# - **Sending the result without the request.** The model needs its own reply in the messages too.
# - **Running only `tool_calls[0]`.** One reply can hold several calls, and each needs a result.
# - **Returning something at the step limit.** Half-finished working then passes for an answer.
# - **`eval` as a calculator.** Whoever can influence the model's text can then run code as you.
#
# ## Further reading
#
# - [ReAct: Synergizing Reasoning and Acting in Language Models](https://arxiv.org/abs/2210.03629):
#   where the format comes from.
# - [ReWOO: Decoupling Reasoning from Observations for Efficient Augmented Language
#   Models](https://arxiv.org/abs/2305.18323): planning first, with placeholders for results.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Play "Be the loop" to the end, with a volunteer as the parser, before anyone
# writes code. Later, open the first and the last prompt of the trace: the whole history is sent
# every time.
#
# **Ask.** Who ran the SQL? What stops `DELETE`: the prompt, the model or the tool? What would you
# set `max_steps` to, and what would you measure to find out?
#
# **Usual wrong answers.** The parser lower-cases the whole reply, SQL and all, or matches `{.*}`
# and swallows an invented observation. The loop appends the observation but not the reply, or
# starts `messages` afresh at each step. `reply.message` is appended once for each call.
#
# **If late.** Give out exercise 1 with `lab.solution("parse_step")`, and skip the interview.
