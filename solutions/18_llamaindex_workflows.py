# %% [markdown]
# An insurer's claims office has three piles of paper: notes of telephone calls, a handbook, and
# letters from customers. You will put a model to work on each with LlamaIndex (0.14), a framework
# that grew up around documents. Each pile has its own way of tempting a program to hide a gap.
#
# By the end you can:
#
# - write an event-driven workflow that fans out, retries and gathers;
# - answer from an index, and name the sources that were really used;
# - extract typed data in which a missing field stays missing.

# %%
from agentlab import open_lab

lab = open_lab("18")

# %%
from datetime import date

import openai
from llama_index.core import PromptTemplate
from llama_index.core.workflow import Context, StartEvent, StopEvent, Workflow, step
from pydantic import BaseModel

from agentlab.course.lab18.scenario import (
    LETTERS,
    Note,
    Summary,
    call_notes,
    fails_on,
    handbook,
    index_of,
    llamaindex_llm,
)
from agentlab.display.tables import table

# %% [markdown]
# `llamaindex_llm` makes LlamaIndex's own `OpenAILike` client, pointed at the mock. `acomplete`
# sends it one prompt.

# %%
notes = call_notes(3)
llm = llamaindex_llm(lab.endpoint("mock-note-taker"))
reply = await llm.acomplete(f"Summarise in one sentence: {notes[0]}")
print(notes[0], reply.text, sep="\n→ ")

# %% [markdown]
# ## 1 · The notes: steps that wait for events
#
# A LlamaIndex *workflow* has no list of what follows what. Each *step*, a method, takes one type of
# *event* and returns another, and those type annotations are the wiring: a step's return type must
# name every event that it returns or sends. A run begins with a `StartEvent`, which holds the
# arguments of `run`, and ends when any step returns a `StopEvent`.
#
# Events are pydantic classes, as in lab 03. Two are ready for you: `Note(position, text,
# attempt=1)` and `Summary(position, text)`, whose text may be `None`. This workflow uses them to
# count words.


# %%
class WordCount(Workflow):
    @step
    async def split(self, ctx: Context, ev: StartEvent) -> Note | None:
        await ctx.store.set("count", len(ev.notes))  # the store is shared by one run's steps
        for position, text in enumerate(ev.notes):
            ctx.send_event(Note(position=position, text=text))  # many events from one step

    @step(num_workers=4)  # up to four notes at once
    async def count(self, ev: Note) -> Summary:
        return Summary(position=ev.position, text=f"{len(ev.text.split())} words")

    @step
    async def gather(self, ctx: Context, ev: Summary) -> StopEvent | None:
        done = ctx.collect_events(ev, [Summary] * await ctx.store.get("count"))
        if done is None:  # not all here yet; this step runs again for the next one
            return None
        return StopEvent(result=sorted(summary.text for summary in done))


await WordCount().run(notes=notes)

# %% [markdown]
# **Predict:** what does it return on a day with no calls?

# %%
try:
    print(await WordCount(timeout=1).run(notes=[]))
except Exception as error:
    print(type(error).__name__)

# %% [markdown]
# Nothing. No `Note` was sent, so no `Summary` came, so `gather` never ran. That is how event-driven
# code fails: it waits. (The default time-out is 45 seconds.) **Every path must end in an event.**
#
# That goes for errors too. An exception in one step ends the whole run, and the finished summaries
# are lost with it. Here is the error that you will have to catch. `fails_on` makes the mock fail so
# many times on a note. `max_retries=0` turns off the client's own retries, so that the workflow
# alone decides.

# %%
at = lab.mock().endpoint("mock-note-taker", fails_on({notes[0]: 1}))
try:
    await llamaindex_llm(at, max_retries=0).acomplete(notes[0])
except openai.APIError as error:
    print(type(error).__name__)

# %% [markdown]
# A step may return the type that it takes, which makes a loop. So a retry can be an event:
#
# ```mermaid
# flowchart LR
#     A([StartEvent]) --> split -- Note --> summarise -- Summary --> gather --> Z([StopEvent])
#     summarise -- "Note, attempt + 1" --> summarise
#     split -- no notes --> Z
# ```
#
# ### Exercise 1: summarise the day's notes
#
# *14 minutes · hard*

# %% tags=["answer:build_summariser"]
import openai
from llama_index.core.workflow import Context, StartEvent, StopEvent, Workflow, step

from agentlab.course.lab18.scenario import Note, Summary


def build_summariser(llm) -> Workflow:
    """Define a Workflow class here, and return an instance of it.

    `await workflow.run(notes=[...])` gives a list: the text of the model's summary of each note,
    in the notes' order. No notes give [].

    - One `llm.acomplete` call holds one note. At least three notes can be with the model at once.
    - If a call raises openai.APIError, try that note again with no wait: three attempts in all.
    - A note that fails all three has None in its place. The other summaries are kept.
    """

    class Summariser(Workflow):
        @step
        async def split(self, ctx: Context, ev: StartEvent) -> Note | StopEvent | None:
            await ctx.store.set("count", len(ev.notes))
            for position, text in enumerate(ev.notes):
                ctx.send_event(Note(position=position, text=text))
            return None if ev.notes else StopEvent(result=[])

        @step(num_workers=4)
        async def summarise(self, ev: Note) -> Note | Summary:
            try:
                reply = await llm.acomplete(f"Summarise in one sentence: {ev.text}")
            except openai.APIError:
                if ev.attempt < 3:
                    return Note(position=ev.position, text=ev.text, attempt=ev.attempt + 1)
                return Summary(position=ev.position, text=None)
            return Summary(position=ev.position, text=reply.text)

        @step
        async def gather(self, ctx: Context, ev: Summary) -> StopEvent | None:
            done = ctx.collect_events(ev, [Summary] * await ctx.store.get("count"))
            if done is None:
                return None
            return StopEvent(result=[s.text for s in sorted(done, key=lambda s: s.position)])

    return Summariser()


# %% tags=["check:build_summariser"]
lab.check("build_summariser", build_summariser)

# %% [markdown] tags=["explain:build_summariser"]
# Every `Note` ends as exactly one `Summary`, even a note that failed, so `gather` always gets its
# count. The attempt number travels in the event: a counter on `self` would be shared by notes that
# run at the same time. A retried note finishes late, which is why `position` travels too.
# LlamaIndex also has `@step(retry_policy=...)`, which can wait between attempts. On its own it ends
# the whole run when the attempts are used up, and here one bad note should not cost the others.

# %% [markdown]
# A bad afternoon: the first note fails twice, and the second every time.


# %%
async def bad_afternoon():
    mock = lab.mock()
    at = mock.endpoint("mock-note-taker", fails_on({notes[0]: 2, notes[1]: 99}))
    summaries = await build_summariser(llamaindex_llm(at, max_retries=0)).run(notes=notes)
    print(*summaries, f"{len(mock.calls)} calls", sep="\n")


lab.demo("build_summariser", bad_afternoon)

# %% [markdown]
# ## 2 · The handbook: retrieved is not cited
#
# An *index* stores each passage with an *embedding*: a list of numbers that is close to those of
# similar texts. A *retriever* returns the passages nearest to a question. `index_of` builds
# LlamaIndex's `VectorStoreIndex`, with embeddings that only reflect shared words.

# %%
index = index_of(handbook())
hits = await index.as_retriever(similarity_top_k=3).aretrieve("What is the flood excess?")
table({"source": hit.metadata["source"], "score": hit.score, "text": hit.text} for hit in hits)

# %% [markdown]
# (An *excess* is the part of a loss that the customer pays.) A *query engine* retrieves and then
# asks the model. Tutorials print its `source_nodes` as the answer's sources. The handbook says
# nothing of earthquakes. **Predict:** how many sources does this answer have?

# %%
reader = llamaindex_llm(lab.endpoint("mock-handbook-reader"))
engine = index.as_query_engine(llm=reader, similarity_top_k=3)
response = await engine.aquery("What is the earthquake excess?")
print(response, [hit.metadata["source"] for hit in response.source_nodes])

# %% [markdown]
# Three sources for no answer. Something is always nearest, and `source_nodes` is only what was
# retrieved. To learn what was *used*, number the passages and have the model cite the numbers.

# %%
prompt = """Answer from these passages only. Cite each one that you use, like [1].
[1] Pets are not covered.
[2] The fire excess is £50.
What is the fire excess?"""
(await reader.acomplete(prompt)).text

# %% [markdown]
# A citation is model output like any other, so it needs checking.
#
# ### Exercise 2: answer with the sources that were used
#
# *10 minutes · medium*

# %% tags=["answer:ask_handbook"]
import re

from agentlab.course.lab18.scenario import NOT_FOUND


async def ask_handbook(question: str, index, llm) -> tuple[str, list[str]]:
    """Return the model's reply, and the "source" of each passage that it cites.

    Retrieve the three best passages. Make one model call, whose prompt tells the model to cite,
    has a line `[1] text` for each passage, numbered from 1, and the question on a line of its own.

    List the sources in the order of their first citation, each once. If the reply cites nothing,
    or cites any number that it was not given, return (NOT_FOUND, []).
    """
    hits = dict(enumerate(await index.as_retriever(similarity_top_k=3).aretrieve(question), 1))
    passages = "\n".join(f"[{number}] {hit.text}" for number, hit in hits.items())
    rule = "Answer from these passages only. Cite each one that you use, like [1]."
    reply = (await llm.acomplete(f"{rule}\n{passages}\n{question}")).text
    cited = [int(number) for number in re.findall(r"\[(\d+)\]", reply)]
    if not cited or any(number not in hits for number in cited):
        return NOT_FOUND, []
    return reply, list(dict.fromkeys(hits[number].metadata["source"] for number in cited))


# %% tags=["check:ask_handbook"]
lab.check("ask_handbook", ask_handbook)

# %% [markdown] tags=["explain:ask_handbook"]
# The model only ever writes a number. The source's name comes from the index, so it cannot be made
# up. A dict is safer than a list here: `hits[number - 1]` would turn a false `[0]` into the last
# passage. This proves that a cited passage exists, not that it supports the sentence; that takes a
# critic, as in lab 04. LlamaIndex's `CitationQueryEngine` does the numbering for you, but leaves
# the checking to you as well.


# %%
async def two_questions():
    for peril in ("flood", "earthquake"):
        print(await ask_handbook(f"What is the {peril} excess?", index, reader))


lab.demo("ask_handbook", two_questions)

# %% [markdown]
# ## 3 · The letters: valid is not true
#
# Four letters have come in, as bytes. Read two of them.

# %%
for name in ("no_amount.txt", "which_month.txt"):
    print(LETTERS[name].decode(), end="\n\n")

# %% [markdown]
# `astructured_predict` sends a pydantic class to the model as a schema, and returns an instance of
# it. **Predict:** what is René's amount? In which month was Inês's loss?


# %%
class TutorialClaim(BaseModel):
    claimant: str
    policy_number: str
    loss_date: date
    amount: float


clerk = llamaindex_llm(lab.mock().endpoint("mock-claims-reader"))
template = PromptTemplate("Extract the claim from this letter.\n{text}")
rows = []
for name, data in LETTERS.items():
    claim = await clerk.astructured_predict(
        TutorialClaim, template, text=data.decode(errors="ignore")
    )
    rows.append({"letter": name} | {field: str(value) for field, value in claim})
table(rows)

# %% [markdown]
# Four valid objects, of which one can be trusted. The mock is built to do what real models often do
# in this corner:
#
# - René gave no amount, and Björn no policy number. The schema demanded both, so they were made up.
# - `03/04/2031` is 3 April in London and 4 March in New York. The model picked one.
# - Björn's file is not UTF-8, and `errors="ignore"` took a letter out of his name.
#
# The cure is to divide the work. The model *finds* each value and copies it as written, or says
# that there is none. Python *checks* and *converts* it. Start with the conversion:
# `datetime.strptime("9 Feb 2031", "%d %b %Y")` reads one spelling, or raises `ValueError`.
#
# ### Exercise 3: read a date, or admit that you cannot
#
# *6 minutes · easy*
#
# *Optional.* This one is plain Python. To stay within the lab's 50 minutes, copy it from
# `lab.solution("read_date")`.

# %% tags=["answer:read_date"]
from datetime import date, datetime


def read_date(text: str) -> date | None:
    """Return the one date that `text` can mean, or None if there are none or several.

    Read these spellings, in any letter case and with any spaces around them:
        2031-03-14    14 March 2031    14 Mar 2031    March 14, 2031    14/03/2031    03/14/2031

    With slashes, either number may be the month: 03/04/2031 is None, but 04/04/2031 is a date.
    """
    readings = set()
    for spelling in ("%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y"):
        try:
            readings.add(datetime.strptime(text.strip(), spelling).date())
        except ValueError:
            continue
    return readings.pop() if len(readings) == 1 else None


# %% tags=["check:read_date"]
lab.check("read_date", read_date)

# %% [markdown] tags=["explain:read_date"]
# Returning the first spelling that fits would be a guess, decided by the order of a tuple. Trying
# them all makes the doubt visible as a set of two. A spelling that is not on the list gives `None`,
# which costs a person a minute; a wrong date can put a loss outside the period of cover.

# %% [markdown]
# For the bytes, `decode(data, "the letter")` detects the encoding, and refuses what is not text.
# An old Windows code page can only be guessed, so `decode` prints the one that it chose.
#
# For the gaps, a field of type `str | None` lets the model say "none". It may still make something
# up, but a copied value has a property that you can test: it is in the letter. You need both. A
# model that may not say "none" can copy the wrong thing, and that passes the test.
#
# ### Exercise 4: extract a claim, and leave its gaps
#
# *10 minutes · medium*

# %% tags=["answer:extract_claim"]
from llama_index.core import PromptTemplate
from pydantic import BaseModel

from agentlab.support.files import decode
from agentlab.course.lab18.scenario import Claim, read_amount


async def extract_claim(data: bytes, llm, read_date) -> Claim:
    """Have the model read a letter. Return Claim(claimant, policy_number, loss_date, amount).

    `data` may be in any encoding that `decode` reads. Give your pydantic class those four field
    names, each for text or None. Convert the date with `read_date(text)` and the amount with
    `read_amount(text)`: both take text, and may give None.

    A field is None if the letter lacks it or is unclear, or if the model's value is empty or is
    not in the letter. The other fields are kept.
    """

    class AsWritten(BaseModel):
        claimant: str | None
        policy_number: str | None
        loss_date: str | None
        amount: str | None

    text = decode(data, "the letter")
    prompt = PromptTemplate("Copy each value exactly as written, or give null.\n{text}")
    form = await llm.astructured_predict(AsWritten, prompt, text=text)
    found = {name: value for name, value in form if value and value in text}
    return Claim(
        found.get("claimant"),
        found.get("policy_number"),
        read_date(found.get("loss_date", "")),
        read_amount(found.get("amount", "")),
    )


# %% tags=["check:extract_claim"]
lab.check("extract_claim", extract_claim)

# %% [markdown] tags=["explain:extract_claim"]
# There are two types on purpose. `AsWritten` is what a model can honestly give: text, or nothing.
# `Claim` is what the office needs. Had the model been asked for a `date`, it would have settled
# `03/04/2031` out of sight, and its answer could not be looked for in the letter. `value and` is
# needed because the empty string is in every text. The test has limits: `250` is in `£1,250`, and
# so is a true value that was put in the wrong field.

# %% [markdown]
# The same four letters, on your code. The last column is the morning's telephone calls.


# %%
async def morning_post():
    clerk, rows = llamaindex_llm(lab.endpoint("mock-claims-reader")), []
    for name, data in LETTERS.items():
        fields = vars(await extract_claim(data, clerk, read_date))
        gaps = [field for field, value in fields.items() if value is None]
        rows.append({"letter": name, **fields, "ask the customer for": ", ".join(gaps)})
    return table(rows)


lab.demo(["read_date", "extract_claim"], morning_post)

# %% [markdown]
# The mock finds values only after labels that it knows, such as `Policy no:`. A real model also
# finds them in running prose, and your checks on its answer stay the same.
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
# - **A path that ends in no event.** The run waits for its time-out. Make failure an event.
# - **Retries on top of retries.** Left on, the client's own retries multiply the workflow's.
# - **Leaving out `llm=` or `embed_model=`.** LlamaIndex then falls back to OpenAI's service.
# - **Required fields for optional facts.** The model must write something, so it does.
#
# ## Further reading
#
# - [LlamaIndex Workflows](https://developers.llamaindex.ai/python/llamaagents/workflows/): the
#   makers' introduction, and why they chose events over edges.
# - [Enabling Large Language Models to Generate Text with
#   Citations](https://arxiv.org/abs/2305.14627): how to measure whether a citation supports its
#   sentence.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Run `WordCount` on no notes and let the room say which step is waiting. Then show
# the table of tutorial claims before anyone has read the letters, and ask which rows are wrong.
#
# **Ask.** Where are the edges of this workflow, compared with lab 05's graph? What does a wrong
# date cost, and what does a missing one? Who works through the gaps?
#
# **Usual wrong answers.** The failed note returns `None`, so `gather` starves. `Note` is missing
# from the retrying step's return annotation. Summaries come back in order of arrival. All three
# hits are listed as sources. `read_date` returns the first reading. `loss_date` is typed `date`.
# The prompt never asks for citations. The fields are plain `str`.
#
# **If late.** Give out exercise 3's solution, and skip the bad afternoon.
