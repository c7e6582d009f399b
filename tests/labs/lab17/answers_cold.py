"""Answers to lab 17 that were written from the learner's notebook alone."""

from itertools import pairwise

from agentlab.memory import Note
from agentlab.workshop.authoring.samples import right, wrong


@right("make_note")
def note_by_dict(text, notes, model):
    reply = model.ask(text, system="Give tags for this note, separated by commas.")
    tags = dict.fromkeys(t.strip().lower() for t in reply.split(",") if t.strip())
    return Note(id=max((n.id for n in notes), default=0) + 1, text=text, tags=list(tags)[:3])


@right("make_note")
def note_by_loop(text, notes, model):
    tags = []
    for tag in model.ask(text, system="Return comma-separated tags.").lower().split(","):
        if tag.strip() and tag.strip() not in tags and len(tags) < 3:
            tags.append(tag.strip())
    return Note(id=sorted([0] + [n.id for n in notes])[-1] + 1, text=text, tags=tags)


@wrong("make_note", fails="gives_new_id")
def note_after_the_last(text, notes, model):
    tags = note_by_dict(text, notes, model).tags
    return Note(id=notes[-1].id + 1 if notes else 1, text=text, tags=tags)


@wrong("make_note", fails="tidies_tags")
def note_sorts_its_tags(text, notes, model):
    reply = model.ask(text, system="Give tags for this note, separated by commas.")
    tags = sorted({t.strip().lower() for t in reply.split(",") if t.strip()})
    return Note(id=max((n.id for n in notes), default=0) + 1, text=text, tags=tags[:3])


@right("link")
def link_by_sorting(new, notes, embedder, threshold=0.7):
    vector, *others = embedder.embed([new.text] + [n.text for n in notes])
    scored = sorted(zip(others, notes, strict=True), key=lambda p: -(p[0] @ vector))
    for other, old in scored[:3]:
        if other @ vector > threshold:
            new.links.append(old.id)
            old.links.append(new.id)


@right("link")
def link_by_matrix(new, notes, embedder, threshold=0.7):
    scores = embedder.embed([n.text for n in notes]) @ embedder.embed([new.text])[0]
    for i in [i for i in scores.argsort()[::-1] if scores[i] > threshold][:3]:
        new.links += [notes[i].id]
        notes[i].links += [new.id]


@wrong("link", fails="bears_ties")
def link_sorts_tuples(new, notes, embedder, threshold=0.7):
    vector = embedder.embed([new.text])[0]
    scored = [(embedder.embed([n.text])[0] @ vector, n) for n in notes]
    for score, old in sorted(scored, reverse=True)[:3]:
        if score > threshold:
            new.links.append(old.id)
            old.links.append(new.id)


@wrong("link", fails="links_the_similar")
def link_embeds_a_string(new, notes, embedder, threshold=0.7):
    for old in notes:
        if embedder.embed(new.text)[0] @ embedder.embed(old.text)[0] > threshold:
            new.links.append(old.id)
            old.links.append(new.id)


@wrong("link", fails="links_the_similar")
def link_ignores_threshold(new, notes, embedder, threshold=0.7):
    link_by_sorting(new, notes, embedder)


def _scored(pairs, embedder):
    return [(float(embedder.embed([a])[0] @ embedder.embed([b])[0]), r) for a, b, r in pairs]


@right("calibrate")
def calibrate_by_max(pairs, embedder):
    scored = _scored(pairs, embedder)
    middles = [(a + b) / 2 for a, b in pairwise(sorted({s for s, _ in scored}))]
    return max(middles, key=lambda t: sum((s > t) == r for s, r in scored))


@right("calibrate")
def calibrate_by_errors(pairs, embedder):
    firsts, seconds, related = zip(*pairs, strict=True)
    scores = (embedder.embed(list(firsts)) * embedder.embed(list(seconds))).sum(axis=1)
    values = sorted(set(scores))
    middles = [values[i] + (values[i + 1] - values[i]) / 2 for i in range(len(values) - 1)]
    return min((((scores > t) != related).sum(), t) for t in middles)[1]


@wrong("calibrate", fails="counts_values_once")
def calibrate_keeps_repeats(pairs, embedder):
    scored = _scored(pairs, embedder)
    middles = [(a + b) / 2 for a, b in pairwise(sorted(s for s, _ in scored))]
    return max(middles, key=lambda t: sum((s > t) == r for s, r in scored))


@wrong("calibrate", fails="breaks_ties_low")
def calibrate_takes_the_highest(pairs, embedder):
    scored = _scored(pairs, embedder)
    middles = [(a + b) / 2 for a, b in pairwise(sorted({s for s, _ in scored}))]
    return max((sum((s > t) == r for s, r in scored), t) for t in middles)[1]


def _nearest(query, notes, embedder):
    vector = embedder.embed([query])[0]
    return max(notes, key=lambda n: embedder.embed([n.text])[0] @ vector)


@right("retrieve")
def retrieve_by_growing_list(query, notes, embedder, limit):
    if not notes:
        return []
    by_id, found = {n.id: n for n in notes}, [_nearest(query, notes, embedder)]
    for note in found:
        for other in note.links:
            if other in by_id and by_id[other] not in found:
                found.append(by_id[other])
    return found[:limit]


@right("retrieve")
def retrieve_by_queue(query, notes, embedder, limit):
    waiting, found = [_nearest(query, notes, embedder).id] if notes else [], {}
    while waiting and len(found) < limit:
        wanted = waiting.pop(0)
        for note in notes:
            if note.id == wanted and wanted not in found:
                found[wanted] = note
                waiting += note.links
    return list(found.values())


@wrong("retrieve", fails="follows_links")
def retrieve_eats_the_links(query, notes, embedder, limit):
    if not notes:
        return []
    by_id, found = {n.id: n for n in notes}, [_nearest(query, notes, embedder)]
    waiting = found[0].links
    while waiting and len(found) < limit:
        note = by_id.get(waiting.pop(0))
        if note and note not in found:
            found.append(note)
            waiting.extend(note.links)
    return found[:limit]


@wrong("retrieve", fails="follows_links")
def retrieve_one_hop(query, notes, embedder, limit):
    if not notes:
        return []
    by_id, first = {n.id: n for n in notes}, _nearest(query, notes, embedder)
    return [first, *(by_id[i] for i in first.links if i in by_id)][:limit]
