# %% [markdown]
# An *agent* is a program that senses, decides and acts, over and over. This lab is about the middle
# word: who decides, and knowing what? You will race five agents that have no language model at all.
# Then you will build a hiring assistant that has one, and hand it control a little at a time.
#
# By the end you can:
#
# - tell five kinds of agent apart by what each one knows;
# - write a prompt whose reply code can read, and chain it to a second;
# - let a model's opinion steer a loop that is still sure to end;
# - choose the least autonomy that does a job.

# %%
import json
from collections import Counter

from agentlab import open_lab
from agentlab.course.lab01.scenario import (
    MAPPED_MINUTES,
    Polished,
    best_step,
    deliver,
    distance,
    draw,
    edit_advert,
    grade_advert,
    run_agent,
)

lab = open_lab("01")

# %% [markdown]
# ## Five robots and the post
#
# A robot carries the post across an office, from **S** to **G**. A square takes a minute, but a
# crowded one (**~**) takes five, and the door (**d**) sticks, which no map shows.
#
# An agent is a function. It gets a *percept*, all that it senses right now, and returns the next
# square. A **simple reflex** agent applies a rule to that percept and to nothing else.


# %%
def reflex(percept):
    return min(percept.exits, key=distance)  # step towards the goal


trips = {"simple reflex": deliver(reflex)}
draw(trips)

# %% [markdown]
# It walks into the dead end, steps back, and walks in again until its battery is flat. The same
# percept always gets the same action.
#
# A **model-based** agent keeps a picture of the world, here a count of where it has been. ("Model"
# means that picture, not a language model.)

# %%
visits = Counter()


def model_based(percept):
    visits[percept.here] += 1
    return min(percept.exits, key=lambda square: (visits[square], distance(square)))


trips["model-based"] = deliver(model_based)

# %% [markdown]
# The next two look ahead. `best_step` searches the map for the cheapest route, given a cost for
# each square. A **goal-based** agent plans a way to arrive, and to it all squares are alike. A
# **utility-based** agent also knows that some ways are better than others.


# %%
def goal_based(percept):
    return best_step(percept.here, cost=lambda square: 1)


def utility_based(percept):
    return best_step(percept.here, cost=MAPPED_MINUTES.get)


trips |= {"goal-based": deliver(goal_based), "utility-based": deliver(utility_based)}

# %% [markdown]
# A **learning** agent changes with experience. This one corrects its map, and gets a day's
# practice.

# %%
believed = dict(MAPPED_MINUTES)


def learning(percept):
    believed[percept.here] = percept.minutes  # how long this square really took
    return best_step(percept.here, cost=believed.get)


deliver(learning)
trips["learning, day 2"] = deliver(learning)

# %% [markdown]
# **Predict:** which robots push through the crowd, and which meets the sticking door?

# %%
draw(trips)

# %% [markdown]
# Each robot beats the one before because it *knows* one more thing: its past, the map, what
# matters, what went wrong yesterday. A language model on its own is like the first robot. It reacts
# to one prompt and keeps nothing. Whatever else it should know, your code must supply.
#
# ## Who picks the next step?
#
# With a model in the program, there is a second question: how much of the route does the model
# choose? That is its *autonomy*.
#
# | Level | Who picks the next step | Model calls | Where |
# |---|---|---|---|
# | 1 · Chain | your code, the same every time | fixed | exercise 2 |
# | 2 · Branching workflow | a model's reply, among your paths | bounded | exercise 3 |
# | 3 · Tool-using agent | the model, among functions that you offer | it decides | section 4 |
# | 4 · Many agents | several models, which also pick who works next | they decide | section 4 |
#
# Every level rests on one skill: getting a reply that code can read.
#
# ## 1 · A prompt with an output format
#
# You are hiring, and want interview questions.

# %%
job = """We are hiring a data engineer to look after our nightly reports.
You have experience with Python, SQL, Airflow and data modelling."""

model = lab.model("mock-recruiter")
print(model.ask(f"Write interview questions for this job.\n{job}"))

# %% [markdown]
# Fine for a person, awkward for a program. So ask for JSON. **Predict:** can `json.loads` read the
# reply?

# %%
reply = model.ask(f"Write 2 interview questions for this job, in JSON.\n{job}")
print(reply)
try:
    json.loads(reply)
except ValueError as error:
    print("\njson.loads says:", error)

# %% [markdown]
# There is JSON in there, wrapped in good manners and in a shape that the model chose. Real models
# do the same. Whatever you leave unsaid, the model decides.
#
# ### Exercise 1: ask for a format that code can read
#
# *6 minutes · easy*
#
# Use your own words. If the mock misses something, the check lists what it did recognise.


# %% tags=["answer:questions_prompt"]
def questions_prompt(job: str, count: int) -> str:
    """Return a prompt that asks for `count` interview questions about `job`. Call no model here.

    `json.loads` must be able to read the whole reply, and give a list of `count` dicts,
    each with exactly the keys "skill" and "question".
    """
    return (
        f"Write {count} interview questions for the job below.\n"
        'Reply with a JSON list of objects with the keys "skill" and "question", '
        "and nothing else.\n\n"
        f"<job>\n{job}\n</job>"
    )


# %% tags=["check:questions_prompt"]
lab.check("questions_prompt", questions_prompt)

# %% [markdown] tags=["explain:questions_prompt"]
# The prompt has a task, a format and the data, in that order. The format names the container, the
# keys, and what to leave out. The tags are not magic: they show where your words end and someone
# else's begin. A prompt makes a format likely, never certain, so the next step still checks.

# %%
lab.demo("questions_prompt", lambda: print(model.ask(questions_prompt(job, 3))))

# %% [markdown]
# ## 2 · A chain
#
# Interviewers also need a *rubric*: what earns each score. **Predict:** the model has just written
# the questions, so what does this get?

# %%
print(model.ask("Now write a scoring rubric for those questions."))

# %% [markdown]
# Each call starts from nothing. In a *chain*, your code carries one call's output into the next
# call's prompt. Between them goes a *gate*, a plain test that stops bad output from travelling on.
#
# ```mermaid
# flowchart LR
#     J[job] --> Q[model: questions] --> G{gate}
#     G -- good --> R[model: rubric]
#     G -- bad --> E[ValueError]
# ```
#
# ### Exercise 2: chain two calls, with a gate between them
#
# *8 minutes · easy*


# %% tags=["answer:interview_kit"]
def interview_kit(model, job: str, count: int, make_prompt) -> tuple[list[dict], str]:
    """Turn a job description into questions, and the questions into a rubric, in two model calls.

    1. Send `make_prompt(job, count)`, a prompt like exercise 1's, and parse the reply as JSON.
    2. If it is not JSON, or does not hold exactly `count` items, raise ValueError at once.
    3. Ask, in your own words, for a scoring rubric for those questions.

    Return the pair (the parsed questions, the rubric's text).
    """
    questions = json.loads(model.ask(make_prompt(job, count)))
    if not isinstance(questions, list) or len(questions) != count:
        raise ValueError(f"Expected a list of {count} questions, and got: {questions}")
    listed = "\n".join(item["question"] for item in questions)
    return questions, model.ask(f"Write a scoring rubric for these questions:\n{listed}")


# %% tags=["check:interview_kit"]
lab.check("interview_kit", interview_kit)

# %% [markdown] tags=["explain:interview_kit"]
# `json.loads` is half of the gate, since its error is a kind of `ValueError`. Without the gate, a
# bad first reply would still get a tidy rubric, and the mistake would surface in an interview. One
# big prompt could ask for both things, but would leave you nowhere to stand between them.

# %% [markdown]
# Run it with your own prompt. Then change the skills in `job`, and run both cells again.


# %%
def make_kit():
    try:
        _, rubric = interview_kit(model, job, 3, questions_prompt)
        print(rubric)
    except (ValueError, KeyError, TypeError) as error:  # a real model may ignore the format
        print("No rubric: the questions were not in the format that you asked for.", error)


lab.demo(["questions_prompt", "interview_kit"], make_kit)

# %% [markdown]
# ## 3 · A reply picks the branch
#
# The job needs an advert too. One model grades it out of ten, and another edits it. The score
# decides what happens next, stop or go round again, which makes this a *branching workflow*.

# %%
advert = "We are hiring a data engineer. You are a SQL ninja in a fast-paced world."
facts = "The job is based in Leeds. Apply to jobs@example.com."
grader, editor = lab.model("mock-advert-grader"), lab.model("mock-advert-editor")


def grade(text):
    return grade_advert(grader, text)


def revise(text, feedback):
    return edit_advert(editor, text, feedback, facts)


# %% [markdown]
# The obvious loop is `while score < 9`. Watch eight rounds before you trust it. **Predict:** in
# which round does it reach 9?

# %%
draft = advert
for round_number in range(8):
    result = grade(draft)
    print(round_number, result)
    draft = revise(draft, result.feedback)

# %% [markdown]
# Never. Nobody told the editor the salary, so it pads; the grader objects to the padding; the
# editor takes it out. A `while` loop would pay for that for ever. And notice that a later draft can
# be *worse* than an earlier one.
#
# ### Exercise 3: revise until it is good enough, or stop
#
# *12 minutes · medium*


# %% tags=["answer:polish"]
def polish(draft: str, grade, revise, target: int = 9, max_revisions: int = 4) -> Polished:
    """Revise a draft until it scores `target` or more, at most `max_revisions` times.

    grade(text) returns an object with `.score` and `.feedback`. Grade each draft exactly once,
    the first and the last included.
    revise(text, feedback) returns a new draft. Give it the latest draft and that draft's feedback.

    Return Polished(text, score, met_target) for the draft that scored best.
    """
    result = grade(draft)
    best, best_score = draft, result.score
    for _ in range(max_revisions):
        if result.score >= target:
            break
        draft = revise(draft, result.feedback)
        result = grade(draft)
        if result.score > best_score:
            best, best_score = draft, result.score
    return Polished(best, best_score, met_target=best_score >= target)


# %% tags=["check:polish"]
lab.check("polish", polish)

# %% [markdown] tags=["explain:polish"]
# The loop has two exits. The model controls one, the score, and you control the other, `range`. So
# the worst case is known before it runs: `1 + 2 * max_revisions` calls. Grading straight after
# revising means that no draft is paid for and then left unread. `met_target` lets the caller tell
# "good" from "the best I could do".

# %%
lab.demo("polish", lambda: polish(advert, grade, revise))

# %% [markdown]
# It stops, keeps the 8 and admits that it missed. What it lacks is a fact, not more rounds.

# %%
facts += " The salary is £58,000."
lab.demo("polish", lambda: polish(advert, grade, revise))

# %% [markdown]
# ## 4 · The model picks the steps
#
# You had to notice that the salary was missing. At level 3 the model can *decide* to look it up.
# You offer functions, called *tools*, and it reads their docstrings. `run_agent` runs whichever it
# asks for, until it answers, and prints a line for each model call. You write that loop in lab 02.
#
# **Predict** which tools it calls for this advert. Then take out the place, and run it again.


# %%
def look_up_pay() -> str:
    """Look up what the job pays."""
    return "The salary is £58,000."


def look_up_place() -> str:
    """Look up where the work is."""
    return "The job is based in Leeds."


# %%
task = """Make this advert say where the work is and what it pays. Reply with the advert only.
<advert>We are hiring a data engineer. The job is based in Leeds.</advert>"""

agent = lab.model("mock-advert-agent")
finished = run_agent(agent, task, [look_up_place, look_up_pay])

# %% [markdown]
# It fetched only what was missing, and no `if` of yours told it to. At level 4 there are several
# agents, and one chooses to pass work to another. Suppose that only payroll may read salaries.
# **Predict** the number of model calls.


# %%
def ask_payroll(question: str) -> str:
    """Ask the payroll agent what a job pays."""
    return run_agent(lab.model("mock-payroll-clerk"), question, [look_up_pay])


finished = run_agent(agent, task, [look_up_place, ask_payroll])

# %% [markdown]
# The same advert, for twice the calls. (Lab 09 builds whole teams.) Each level copes with more that
# you did not foresee. Each also has more ways to go wrong that no test of yours tried.
#
# ## No model at all
#
# There is a level 0, too. Does an advert state a salary? Here is that test without a model.


# %%
def states_pay(text):
    return any(sign in text for sign in "£$€")


states_pay(facts), states_pay("We offer a competitive salary.")

# %% [markdown]
# It is free and instant, and gives the same answer tomorrow. If you can write the rule down, write
# a function. Go up one level only when you can name an input that the level below gets wrong.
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
# - **Starting with an agent.** If you can list the steps, a chain is cheaper and easier to test.
# - **Writing "those" or "as above" in a new call.** The model has no above. Send it again.
# - **Trusting the format because you asked for it.** Put a gate after every call that code reads.
# - **A loop that only a model can end.** Add a cap, and report which of the two ended it.
#
# ## Further reading
#
# - Russell and Norvig, [Artificial Intelligence: A Modern Approach](https://aima.cs.berkeley.edu/),
#   chapter 2: the five kinds of agent.
# - [Building effective agents](https://www.anthropic.com/engineering/building-effective-agents):
#   workflows against agents, and when to use neither.
# - [Self-Refine: Iterative Refinement with Self-Feedback](https://arxiv.org/abs/2303.17651):
#   exercise 3, with one model in both parts.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Show the first floor plan and take bets on the other four before you draw them.
# Then build exercise 1's prompt live, one clause at a time, and run the check after each.
#
# **Ask.** How did the learning robot do on day 1, and why? Which level is the last "agent" that you
# saw advertised? What input would `states_pay` get wrong, and is that worth a model?
#
# **Usual wrong answers.** The prompt lacks its `f`, so the model sees `{job}`. It asks for JSON but
# not for JSON alone. The rubric prompt holds the job instead of the questions. `polish` returns the
# last draft, or revises once more after its last grading.
#
# **If late.** Run the robots without reading their code, and set exercise 2 as homework.
