from collections import deque
from dataclasses import replace

import numpy as np

from agentlab.memory import Note
from agentlab.workshop.authoring.samples import right, wrong


@right("make_note")
def with_a_loop(text, notes, model, instruction="Comma-separated tags, please."):
    tags = []
    for tag in map(str.strip, model.ask(text, system=instruction).lower().split(",")):
        if tag and tag not in tags and len(tags) < 3:
            tags.append(tag)
    return Note(id=sorted([0] + [note.id for note in notes])[-1] + 1, text=text, tags=tags)


@wrong("make_note", fails="gives_new_id")
def counts_the_notes(text, notes, model):
    return replace(with_a_loop(text, notes, model), id=len(notes) + 1)


@wrong("make_note", fails="asks_for_tags")
def asks_vaguely(text, notes, model):
    return with_a_loop(text, notes, model, "Describe this note.")


@wrong("make_note", fails="tidies_tags")
def only_splits(text, notes, model):
    return Note(1, text, model.ask(text, system="Tags, with commas.").split(", ")[:3])


@wrong("make_note", fails="tidies_tags", hard_coded=True)
def always_wardrobe(text, notes, model):
    return Note(1, text, ["wardrobe", "building", "costumes"])


def similarity(embedder, first, second):
    return np.dot(embedder.embed([first])[0], embedder.embed([second])[0])


@right("link")
def filters_first(new, notes, embedder, threshold=0.7, most=3):
    scored = [(similarity(embedder, new.text, note.text), note.id, note) for note in notes]
    for _, _, note in sorted((s for s in scored if s[0] > threshold), reverse=True)[:most]:
        note.links = [*note.links, new.id]
        new.links = [*new.links, note.id]


@wrong("link", fails="links_both_ways")
def one_way(new, notes, embedder, threshold=0.7):
    filters_first(new, [replace(note) for note in notes], embedder, threshold)


@wrong("link", fails="links_both_ways")
def caps_only_the_new_note(new, notes, embedder, threshold=0.7):
    filters_first(new, notes, embedder, threshold, most=None)
    del new.links[3:]


@wrong("link", fails="bears_ties")
def keys_notes_by_score(new, notes, embedder, threshold=0.7):
    by_score = {similarity(embedder, new.text, note.text): note for note in notes}
    filters_first(new, list(by_score.values()), embedder, threshold)


@wrong("link", fails="takes_best_three")
def takes_the_first_three(new, notes, embedder, threshold=0.7):
    above = [note for note in notes if similarity(embedder, new.text, note.text) > threshold]
    filters_first(new, above[:3], embedder, threshold)


@wrong("link", fails="takes_best_three")
def uncapped(new, notes, embedder, threshold=0.7):
    filters_first(new, notes, embedder, threshold, most=None)


@wrong("link", fails="links_the_similar", hard_coded=True)
def always_point_seven(new, notes, embedder, threshold=0.7):
    filters_first(new, notes, embedder)


def scores_of(pairs, embedder):
    scores = np.array([similarity(embedder, first, second) for first, second, _ in pairs])
    return scores, np.array([related for _, _, related in pairs])


@right("calibrate")
def with_arrays(pairs, embedder, order=1):
    scores, related = scores_of(pairs, embedder)
    values = np.unique(scores)
    cuts = ((values[1:] + values[:-1]) / 2)[::order]
    return cuts[np.argmin([((scores > cut) != related).sum() for cut in cuts])]


@wrong("calibrate", fails="breaks_ties_low")
def from_the_top(pairs, embedder):
    return with_arrays(pairs, embedder, order=-1)


@wrong("calibrate", fails="counts_values_once")
def keys_pairs_by_score(pairs, embedder):
    by_score = {similarity(embedder, *pair[:2]): pair for pair in pairs}
    return with_arrays(list(by_score.values()), embedder)


@wrong("calibrate", fails="bears_overlap")
def assumes_a_gap(pairs, embedder):
    scores, related = scores_of(pairs, embedder)
    return (scores[related].min() + scores[~related].max()) / 2


@wrong("calibrate", fails="splits_the_gap", hard_coded=True)
def read_off_the_table(pairs, embedder):
    return 0.3


@right("retrieve")
def with_a_queue(query, notes, embedder, limit, take=deque.popleft):
    ranked = sorted(notes, key=lambda note: -similarity(embedder, query, note.text))
    waiting, found = deque(ranked[:1]), {}
    while waiting and len(found) < limit:
        note = take(waiting)
        if note.id not in found:
            found[note.id] = note
            waiting.extend(other for i in note.links for other in notes if other.id == i)
    return list(found.values())


@wrong("retrieve", fails="follows_links")
def depth_first(query, notes, embedder, limit):
    return with_a_queue(query, notes, embedder, limit, take=deque.pop)


@wrong("retrieve", fails="obeys_limit")
def always_takes_the_first(query, notes, embedder, limit):
    return with_a_queue(query, notes, embedder, max(limit, 1))


@wrong("retrieve", fails="starts_at_nearest")
def starts_from_a_best_score_of_zero(query, notes, embedder, limit):
    is_found = any(similarity(embedder, query, note.text) > 0 for note in notes)
    return with_a_queue(query, notes, embedder, limit) if is_found else []


@wrong("retrieve", fails="obeys_limit")
def takes_all(query, notes, embedder, limit):
    return with_a_queue(query, notes, embedder, len(notes))


@wrong("retrieve", fails="skips_deleted")
def trusts_every_link(query, notes, embedder, limit):
    (first,), by_id = with_a_queue(query, notes, embedder, 1), {note.id: note for note in notes}
    return [first, *(by_id[i] for i in first.links)][:limit]


@wrong("retrieve", fails="starts_at_nearest", hard_coded=True)
def knows_the_ghost(query, notes, embedder, limit):
    return [note for note in notes if "Ines" in note.text]
