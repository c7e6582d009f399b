"""Lab 17's checks."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab17.scenario import JOTTINGS
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Mock

if TYPE_CHECKING:
    from agentlab.memory import Note

SUBJECT = "The subject."


class Placed:
    """An embedder that puts each text at a chosen similarity to SUBJECT."""

    name = "placed"

    def __init__(self, case: Case, similarities: Sequence[float]) -> None:
        self.case, self.similarities = case, similarities
        self.texts = case.rng.sample(JOTTINGS, len(similarities))

    def embed(self, texts: Sequence[str]) -> Any:
        import numpy as np

        if isinstance(texts, str):
            self.case.fail("embed() takes a list of texts. For one, write embed([text])[0].")
        texts = list(texts)
        vectors = np.zeros((len(texts), 1 + len(self.texts)))
        for vector, text in zip(vectors, texts, strict=True):
            if text == SUBJECT:
                vector[0] = 1
            elif text in self.texts:
                position = self.texts.index(text)
                vector[0] = self.similarities[position]
                vector[1 + position] = math.sqrt(1 - vector[0] ** 2)
            else:
                self.case.fail(f"Embed each text just as it is. The embedder was given {text!r}.")
        return vectors


def some_notes(case: Case, texts: Sequence[str]) -> list["Note"]:
    from agentlab.memory import Note  # here, so that listing the labs loads no numpy

    ids = case.rng.sample(range(10, 99), len(texts))
    return [Note(note_id, text) for note_id, text in zip(ids, texts, strict=True)]


make = Exercise("make_note")


def made_note(answer: Any, case: Case, count: int, reply: str) -> tuple[Any, list["Note"], Mock]:
    from agentlab.memory import Note

    text, *texts = case.rng.sample(JOTTINGS, count + 1)
    notes = sorted(some_notes(case, texts), key=lambda note: note.id)
    notes = notes[2:] + notes[:2]  # the highest id is at neither end
    mock = mock_in(case, {"mock-tagger": lambda _: reply})
    case.given(f"{text!r}, notes with ids {[n.id for n in notes]}, and the reply {reply!r}")
    note = case.call(answer, text, notes, mock.model("mock-tagger"))
    case.expect_type(note, Note)
    case.expect((note.text, note.links), (text, []), "The note's text and links:")
    case.expect_unchanged()
    return note, notes, mock


@make.criterion
def gives_new_id(answer: Any, case: Case) -> None:
    """Keeps the text, and gives an id one above the highest."""
    note, notes, _ = made_note(answer, case, [4, 0, 7][case.number], "props")
    case.expect(note.id, max([0, *(old.id for old in notes)]) + 1, "The id is off.")


@make.criterion
def asks_for_tags(answer: Any, case: Case) -> None:
    """Asks the model once, for this note's tags, separated by commas."""
    note, _, mock = made_note(answer, case, 1, "props")
    case.expect(len(mock.calls), 1, "The number of model calls is off.")
    said = {message.role: message.content for message in mock.calls[0].request.messages}
    case.expect(said.get("user"), note.text, "The prompt should be the note's text alone.")
    case.require(
        all(word in said.get("system", "").lower() for word in ("tag", "comma")),
        "The instruction, in `system=`, should say “tags” and “commas”.",
    )


@make.criterion
def tidies_tags(answer: Any, case: Case) -> None:
    """Keeps the first three distinct tags, in lower case, with no blanks."""
    a, b, c, d = case.rng.sample(["props", "sound", "front of house", "cast", "money", "set"], 4)
    reply, tags = [
        (f"{a.title()},{b.upper()} ,  {c}, {d}", [a, b, c]),
        (f"{a}, {a.title()}, {b}, {a}, {c}", [a, b, c]),
        (f" , {a},, {b},\n", [a, b]),
    ][case.number]
    case.expect(made_note(answer, case, 1, reply)[0].tags, tags, "The tags differ.")


linking = Exercise("link")


def linked(
    answer: Any, case: Case, similarities: list[float], expected: list[float], **options: float
) -> tuple["Note", list["Note"]]:
    embedder = Placed(case, case.rng.sample(similarities, len(similarities)))
    new, *notes = some_notes(case, [SUBJECT, *embedder.texts])
    for note in notes:
        note.links.append(5)
    id_at = {s: note.id for s, note in zip(embedder.similarities, notes, strict=True)}
    by_id = {note.id: s for s, note in zip(embedder.similarities, notes, strict=True)}
    threshold = options.get("threshold", "left at its default")
    case.given(f"threshold {threshold}; similarity to the new note {new.id}, by id: {by_id}")
    case.call(answer, new, notes, embedder, **options)
    case.expect_unchanged()
    case.expect(new.links, [id_at[s] for s in expected], "The new note's links differ.")
    return new, notes


@linking.criterion
def links_the_similar(answer: Any, case: Case) -> None:
    """Links the notes above the threshold, which is 0.7 unless another is given."""
    if case.number == 1:
        linked(answer, case, [0.1, 0.35, 0.45], [0.45], threshold=0.4)
    elif case.number == 2:
        linked(answer, case, [0.0, 0.3], [0.3], threshold=0.0)  # equal to it is not above it
    else:
        above = [round(case.rng.uniform(0.71, 0.95), 2)]
        linked(answer, case, [0.2, 0.69, *above], above)


@linking.criterion
def links_both_ways(answer: Any, case: Case) -> None:
    """Adds the link to the old note too, and keeps the links that it had."""
    new, notes = linked(answer, case, [0.3, 0.8, 0.9], [0.9, 0.8])
    expected = {note.id: [5, new.id] if note.id in new.links else [5] for note in notes}
    case.given(f"{case.description}. Each old note's links were [5]")
    case.expect({note.id: note.links for note in notes}, expected, "The old notes' links differ.")


@linking.criterion
def takes_best_three(answer: Any, case: Case) -> None:
    """Makes at most three links, best first, and none in an empty notebook."""
    scores = [] if case.number == 1 else [n / 100 for n in case.rng.sample(range(72, 99), 8)]
    linked(answer, case, scores, sorted(scores, reverse=True)[:3])


@linking.criterion
def bears_ties(answer: Any, case: Case) -> None:
    """Copes with two notes that are equally similar to the new one."""
    tied = case.rng.randint(0, 60) / 100
    linked(answer, case, [tied, tied, 0.8], [0.8])


calibration = Exercise("calibrate")


def expect_threshold(answer: Any, case: Case, labels: str, below: int, tie: bool = False) -> None:
    """`labels` runs from least to most similar, and the best cut has `below` pairs under it."""
    start = case.rng.randint(5, 55)
    scores = [n / 100 for n in sorted(case.rng.sample(range(start, start + 40), len(labels)))]
    if tie:
        scores[below - 2] = scores[below - 1]
    embedder, related = Placed(case, scores), [label == "y" for label in labels]
    pairs = [(SUBJECT, text, yes) for text, yes in zip(embedder.texts, related, strict=True)]
    case.given(f"(similarity, related), here sorted: {list(zip(scores, related, strict=True))}")
    result = case.call(answer, case.rng.sample(pairs, len(pairs)), embedder)
    case.expect_type(result.item() if type(result).__module__ == "numpy" else result, float)
    expected = (scores[below - 1] + scores[below]) / 2
    case.expect(round(float(result), 4), round(expected, 4), "The threshold differs.")


@calibration.criterion
def splits_the_gap(answer: Any, case: Case) -> None:
    """Picks the middle of the gap between unrelated and related pairs."""
    below = case.rng.randint(1, 4)
    expect_threshold(answer, case, "n" * below + "y" * case.rng.randint(1, 4), below)


@calibration.criterion
def bears_overlap(answer: Any, case: Case) -> None:
    """Makes the fewest mistakes when no threshold is perfect."""
    expect_threshold(answer, case, *[("nynnnyyy", 5), ("nnyyyny", 2), ("ynnnyyyn", 4)][case.number])


@calibration.criterion
def breaks_ties_low(answer: Any, case: Case) -> None:
    """Takes the lowest of equally good thresholds."""
    below = case.rng.randint(1, 3)
    expect_threshold(answer, case, "n" * below + "ynyy", below)


@calibration.criterion
def counts_values_once(answer: Any, case: Case) -> None:
    """Finds no candidate between two equal similarities."""
    below = case.rng.randint(2, 4)
    expect_threshold(answer, case, "n" * below + "yy", below, tie=True)


retrieval = Exercise("retrieve")


def expect_walk(
    answer: Any, case: Case, links: list[list[int]], limit: int, expected: list[int]
) -> None:
    """`links` and `expected` hold positions. The note at position 0 is nearest to the query."""
    from agentlab.memory import Note

    embedder = Placed(case, [0.6 if n == 0 else 0.05 * n for n in range(len(links))])
    notes = some_notes(case, embedder.texts)
    for note, targets in zip(notes, links, strict=True):
        note.links = [notes[n].id if n < len(notes) else 404 for n in targets]
    graph = {note.id: list(note.links) for note in notes}
    nearest = f"note {notes[0].id} is nearest to the query" if notes else "no notes"
    case.given(f"limit={limit}; {nearest}; links by id: {graph}")
    found = case.call(answer, SUBJECT, case.rng.sample(notes, len(notes)), embedder, limit)
    case.expect_type(found, list)
    for note in found:
        case.expect_type(note, Note, "An item of the result")
    case.expect([n.id for n in found], [notes[n].id for n in expected], "The ids found differ.")
    case.expect({note.id: note.links for note in notes}, graph, "It changed the notes' links.")


@retrieval.criterion
def starts_at_nearest(answer: Any, case: Case) -> None:
    """Starts from the note nearest to the query, and adds none that is not linked."""
    size = [5, 0, 3][case.number]
    expect_walk(answer, case, [[] for _ in range(size)], 3, [0] if size else [])


@retrieval.criterion
def follows_links(answer: Any, case: Case) -> None:
    """Follows links, then links of links, and takes each note once."""
    expect_walk(answer, case, [[1, 2], [0, 3, 2], [0, 1], [1, 4], [3], []], 9, [0, 1, 2, 3, 4])


@retrieval.criterion
def obeys_limit(answer: Any, case: Case) -> None:
    """Stops at `limit` notes."""
    limit = [2, 1, 3][case.number]
    expect_walk(answer, case, [[3, 1, 2], [0], [0], [0]], limit, [0, 3, 1][:limit])


@retrieval.criterion
def skips_deleted(answer: Any, case: Case) -> None:
    """Skips a link to a note that has been deleted."""
    expect_walk(answer, case, [[9, 1], [0], []], 2, [0, 1])


LAB = build_lab(__name__, [make, linking, calibration, retrieval])
