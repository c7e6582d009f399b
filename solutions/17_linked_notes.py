# %% [markdown]
# You will build a notebook for a theatre's stage manager, in which each new note tags itself and
# links to older ones. Then you will measure whether the links were worth it.
#
# By the end you can:
#
# - answer a question whose answer shares no word with it, by following links;
# - choose a similarity threshold from evidence;
# - compare memories by what they find and by what they cost.

# %%
from agentlab import open_lab
from agentlab.core import count_tokens
from agentlab.course.lab17.scenario import EXAMPLE_PAIRS, JOTTINGS, QUESTIONS, draw_links
from agentlab.display import table
from agentlab.memory import Note, WordEmbedder

lab = open_lab("17")
model, embedder = lab.model("mock-note-keeper"), WordEmbedder()
print(*JOTTINGS, sep="\n")

# %% [markdown]
# Opening night is close, and someone asks: *which masks are safe for the ghost?* Find the answer in
# those notes yourself, and count how many you needed.
#
# Here is a search by embedding, as in lab 15. `embed` returns a NumPy array with one row for each
# text, so one `@` scores every note, and `argsort` gives their positions from lowest to highest.
# **Predict:** does it find the notes that you needed?


# %%
def plain_search(query, limit=3):
    scores = embedder.embed(JOTTINGS) @ embedder.embed([query])[0]
    return {JOTTINGS[n]: round(float(scores[n]), 2) for n in (-scores).argsort()[:limit]}


plain_search("Which masks are safe for the ghost?")

# %% [markdown]
# It finds who plays the ghost, and then noise. The note about latex is not like the *question*. It
# is like the *first hit*. A-MEM, a memory for agents modelled on a box of index cards, records that
# likeness when a note is written, so that a search can use it later.
#
# ## 1 · A note is more than its text

# %%
Note(id=1, text="Ines Okafor plays the ghost.", tags=["cast"])

# %% [markdown]
# `links` will hold the ids of other notes, and `context` what later notes have to add. (We leave
# `author` and `when` empty.) A model writes the tags, so nobody has to file anything by hand. Its
# reply needs tidying, as any model's does.

# %%
model.ask(JOTTINGS[0], system="Give tags for this note, separated by commas.")

# %% [markdown]
# ### Exercise 1: make a note, with an id and tags
#
# *6 minutes · easy*

# %% tags=["answer:make_note"]
from agentlab.core import Model
from agentlab.memory import Note


def make_note(text: str, notes: list[Note], model: Model) -> Note:
    """Return a new Note for `text`, with no links. Leave the list `notes` as it is.

    Its id is one above the highest id in `notes`, or 1 if there are none. Ids may have gaps.
    For its tags, call `model.ask(text, system=...)` once, asking for "tags" separated by "commas".
    Strip each tag and put it in lower case. Drop blanks and repeats, then keep the first three.
    """
    reply = model.ask(text, system="Give tags for this note, separated by commas.")
    tags = [tag.strip().lower() for tag in reply.split(",") if tag.strip()]
    note_id = max((note.id for note in notes), default=0) + 1
    return Note(note_id, text, tags=list(dict.fromkeys(tags))[:3])


# %% tags=["check:make_note"]
lab.check("make_note", make_note)

# %% [markdown] tags=["explain:make_note"]
# Links refer to ids, so two notes must never share one. `len(notes) + 1` breaks that as soon as a
# note is deleted from the middle. Lower case comes before dropping repeats, or "Props" and "props"
# would take two of the three places.

# %% [markdown]
# A tag can name what the text does not. None of these notes has the word "transport".


# %%
def by_tag():
    notes = [make_note(text, [], model) for text in JOTTINGS]
    moving = [note for note in notes if "transport" in note.tags]
    return table({"note": note.text, "tags": ", ".join(note.tags)} for note in moving)


lab.demo("make_note", by_tag)

# %% [markdown]
# ## 2 · Link on arrival
#
# In the paper, a model looks at the nearest old notes and chooses which to link. We use a common
# simplification, which costs no call: link when the similarity is above 0.7.
#
# ### Exercise 2: link a new note to the notes like it
#
# *8 minutes · medium*

# %% tags=["answer:link"]
from agentlab.memory import Embedder, Note


def link(new: Note, notes: list[Note], embedder: Embedder, threshold: float = 0.7) -> None:
    """Link `new` to each of the older `notes` whose similarity to it is above `threshold`.

    `embedder.embed(texts)` gives a vector for each text in a list; `a @ b` is their similarity.
    Embed each note's `.text`. Make at most three links, to the most similar notes, best first.
    A link goes both ways: append each note's id to the other's `.links`.
    `notes` may be empty. Do not reorder it, or add `new` to it.
    """
    vector, *others = embedder.embed([new.text, *(note.text for note in notes)])
    scores = {note.id: vector @ other for note, other in zip(notes, others, strict=True)}
    for old in sorted(notes, key=lambda note: -scores[note.id])[:3]:
        if scores[old.id] > threshold:
            new.links.append(old.id)
            old.links.append(new.id)


# %% tags=["check:link"]
lab.check("link", link)

# %% [markdown] tags=["explain:link"]
# The link back matters most: a question usually hits the old note, and the news is in the new one.
# The cap keeps one vague note from joining everything to everything. This version embeds every old
# note again each time; a real store keeps each vector beside its note.

# %% [markdown]
# Write all eighteen notes, one at a time. **Predict:** how many links does 0.7 give?


# %%
def notebook(threshold):
    notes = []
    for text in JOTTINGS:
        new = make_note(text, notes, model)
        link(new, notes, embedder, threshold)
        notes.append(new)
    return notes


lab.demo(["make_note", "link"], lambda: draw_links(notebook(0.7)))

# %% [markdown]
# One, between two notes that are almost the same sentence. That link has a use of its own, because
# the old note is now *wrong*. A-MEM lets a new note revise its neighbours, which it calls *memory
# evolution*. Here the model rewrites the old note's context, and its text stays as evidence.


# %%
def evolve():
    *older, new = notebook(0.7)
    for old in older:
        if old.id in new.links:
            instruction = "Say in one sentence what the second note changes in the first."
            old.context = model.ask(f"{old.text}\n{new.text}", system=instruction)
            print(f"{old.text}\n  context: {old.context}")


lab.demo(["make_note", "link"], evolve)

# %% [markdown]
# ## 3 · Whose 0.7?
#
# But the ghost is still not linked to the latex. A similarity is not a probability: each embedding
# model has its own scale, and a threshold copied from someone else's means nothing on yours. Look
# at pairs whose answer is known. These come from another production, so that we do not tune on the
# notes that we will test on.

# %%
rows = []
for first, second, related in EXAMPLE_PAIRS:
    a, b = embedder.embed([first, second])
    rows.append({"first": first, "second": second, "related": related, "similar": f"{a @ b:.2f}"})
table(rows)

# %% [markdown]
# No related pair reaches 0.7. Where would you draw the line?
#
# ### Exercise 3: calibrate the threshold
#
# *8 minutes · medium*

# %% tags=["answer:calibrate"]
from itertools import pairwise

from agentlab.memory import Embedder


def calibrate(pairs: list[tuple[str, str, bool]], embedder: Embedder) -> float:
    """Return the threshold that judges the most pairs rightly. A pair is (text, text, related).

    A threshold judges a pair to be related if the similarity of its texts is above it.
    The candidates are the points midway between neighbours in the sorted, distinct similarities.
    Of equally good candidates, return the lowest. There are at least two distinct similarities.
    """
    scored = []
    for first, second, related in pairs:
        a, b = embedder.embed([first, second])
        scored.append((float(a @ b), related))
    values = sorted({similarity for similarity, _ in scored})
    candidates = [(low + high) / 2 for low, high in pairwise(values)]
    return max(candidates, key=lambda t: sum((s > t) == related for s, related in scored))


# %% tags=["check:calibrate"]
lab.check("calibrate", calibrate)

# %% [markdown] tags=["explain:calibrate"]
# Every threshold between two neighbouring similarities judges these pairs alike, so one candidate a
# gap is enough, and the middle leaves the most margin for new pairs. Counting copes with groups
# that overlap, as real ones do. Eight pairs show the method; for real use, label a few hundred.


# %%
def calibrated():
    threshold = calibrate(EXAMPLE_PAIRS, embedder)
    print(f"threshold: {threshold:.2f}")
    draw_links(notebook(threshold))


lab.demo(["make_note", "link", "calibrate"], calibrated)

# %% [markdown]
# Now there is a graph. Trace the path from the scenery, note 6, to the reason that it is late.
#
# ## 4 · Follow the links
#
# ### Exercise 4: retrieve by following links
#
# *10 minutes · medium*

# %% tags=["answer:retrieve"]
from agentlab.memory import Embedder, Note


def retrieve(query: str, notes: list[Note], embedder: Embedder, limit: int) -> list[Note]:
    """Return at most `limit` notes, each once, or [] if there are no notes.

    First comes the note whose `.text` is most similar to the query. Then come the notes that it
    links to, in the order of its `.links`; then the notes that those link to, and so on.
    Skip a link to an id that is not in `notes`. Add nothing that links do not reach.
    """
    if not notes:
        return []
    scores = embedder.embed([note.text for note in notes]) @ embedder.embed([query])[0]
    by_id, found = {note.id: note for note in notes}, [notes[scores.argmax()]]
    for note in found:  # the loop also visits what it appends
        for note_id in note.links:
            if note_id in by_id and by_id[note_id] not in found:
                found.append(by_id[note_id])
    return found[:limit]


# %% tags=["check:retrieve"]
lab.check("retrieve", retrieve)

# %% [markdown] tags=["explain:retrieve"]
# This is a breadth-first walk: `found` is both the result and the list of notes still to visit.
# Near notes come before far ones, so the limit cuts the least promising. Every link has a link
# back, so without the `not in found` test the walk would never end.

# %% [markdown]
# ## What did it buy?
#
# Each of six questions lists the notes that it takes to answer it. *Recall* is the share of those
# that a memory sends to the model. (It is a score, and not lab 15's recall tier.) Sending more
# always helps recall, so count the tokens too.


# %%
def measure(name, fetch):
    recall = tokens = 0
    for question, needed in QUESTIONS.items():
        sent = list(fetch(question))
        recall += sum(JOTTINGS[n] in sent for n in needed) / len(needed)
        tokens += count_tokens("\n".join(sent))
    count = len(QUESTIONS)
    return {"memory": name, "recall": f"{recall / count:.2f}", "tokens": round(tokens / count)}


# %% [markdown]
# **Predict** the order of the four, by recall and by tokens.


# %%
def compare():
    notes = notebook(calibrate(EXAMPLE_PAIRS, embedder))
    memories = {
        "full history": lambda question: JOTTINGS,
        "last 3": lambda question: JOTTINGS[-3:],
        "plain search, 3": plain_search,
        "linked notes, 3": lambda question: [
            n.text for n in retrieve(question, notes, embedder, 3)
        ],
    }
    return table([measure(*memory) for memory in memories.items()], "Means of six questions")


lab.demo(["make_note", "link", "calibrate", "retrieve"], compare)

# %% [markdown]
# Links match the full history at a fraction of its tokens. Be suspicious: these notes were written
# to show links at their best.
#
# So here is the same comparison on data that was not. LoCoMo is a public set of very long
# conversations, with the turns that answer each question marked. These figures are for one of 663
# turns and 152 questions, with each turn a note in `agentlab.memory.LinkedNotes`, embedded by
# MiniLM. The search was tuned on another conversation. (`benchmarks/locomo.py` makes the table.)
#
# | Memory | Recall | Tokens |
# |---|---|---|
# | Full history | 1.00 | 28,286 |
# | Last 10 turns | 0.01 | 446 |
# | Plain search by words and embedding, 10 turns | 0.76 | 505 |
# | The same, with links above 0.7 | 0.75 | 503 |
# | The same, with links to the turn before and the turn after | 0.82 | 498 |
#
# **Similarity links did not help.** With ten places to fill, a linked note takes the place of
# another hit, and a turn that resembles a hit is often more small talk on the same subject. What
# helped was a humbler link, to the neighbouring turns: in a conversation, an answer follows its
# question. This tests our threshold rule, not the paper's links, which a model chooses. The lesson
# is to measure on your own data before you pay for a graph.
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
# - **Copying a threshold.** It belongs to one embedding model and one kind of text.
# - **Linking one way.** The old note never learns that it is out of date.
# - **Following links without a limit.** In a well-linked graph, that is the full history again.
# - **Tuning and testing on the same data.** The figure will flatter you.
#
# ## Further reading
#
# - [A-MEM: Agentic Memory for LLM Agents](https://arxiv.org/abs/2502.12110): notes, links and
#   memory evolution, with a model making each decision.
# - [Evaluating Very Long-Term Conversational Memory of LLM
#   Agents](https://arxiv.org/abs/2402.17753): LoCoMo, by Maharana and others.

# %% [markdown] tags=["teaching"]
# **Demonstrate.** Let the room answer the ghost question from the printed notes, and ask how they
# did it. Then draw the graph at 0.7, at the calibrated threshold, and at 0.1.
#
# **Ask.** Which is worse here, a missing link or a false one? What happens to `retrieve` when its
# first hit is wrong? Why do links win on the theatre and lose on LoCoMo?
#
# **Usual wrong answers.** The id is `len(notes) + 1`. The first three notes above the threshold are
# linked, not the best three. An id is used as a position in the list. The walk goes depth first, or
# stops after one step.
#
# **If late.** Read the threshold off the table together, and give out the solution of exercise 3.
