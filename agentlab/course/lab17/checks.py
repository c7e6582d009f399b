"""Lab 17's checks."""

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab17.scenario import JOTTINGS
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Mock

if TYPE_CHECKING:
    from agentlab.memory import Note

SUBJECT = "The subject."
OLD_LINKS = (7, 5, 6)


class FixedEmbedder:
    """An embedder that gives each text a chosen similarity to SUBJECT."""

    name = "fixed"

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
    case.expect(
        (note.text, note.links), (text, []), "The note should have the given text, and no links."
    )
    case.expect_unchanged()
    return note, notes, mock


@make.criterion(count=[4, 0, 7])
def gives_new_id(answer: Any, case: Case, count: int) -> None:
    """Keeps the text, and gives an id one above the highest."""
    note, notes, _ = made_note(answer, case, count, "props")
    case.expect(note.id, max([0, *(old.id for old in notes)]) + 1, "The note has the wrong id.")


@make.criterion
def asks_for_tags(answer: Any, case: Case) -> None:
    """Asks the model once, for this note's tags, separated by commas."""
    note, _, mock = made_note(answer, case, 1, "props")
    case.expect(len(mock.calls), 1, "It should call the model exactly once.")
    said = {message.role: message.content for message in mock.calls[0].request.messages}
    case.expect(said.get("user"), note.text, "The prompt should be the note's text alone.")
    case.require(
        all(word in said.get("system", "").lower() for word in ("tag", "comma")),
        "The instruction, in `system=`, should say “tags” and “commas”.",
    )


@make.criterion(
    reply=[
        "Props,FRONT of house ,  cast, set",
        "set, Set, cast, set, props",
        " , set,, cast,\n",
        "",
    ],
    tags=[["props", "front of house", "cast"], ["set", "cast", "props"], ["set", "cast"], []],
)
def tidies_tags(answer: Any, case: Case, reply: str, tags: list[str]) -> None:
    """Keeps the first three distinct tags, in lower case, with no blanks."""
    case.expect(made_note(answer, case, 1, reply)[0].tags, tags, "The note has the wrong tags.")


linking = Exercise("link")


def linked(
    answer: Any, case: Case, similarities: list[float], expected: list[float], **options: float
) -> tuple["Note", list["Note"]]:
    embedder = FixedEmbedder(case, case.rng.sample(similarities, len(similarities)))
    new, *notes = some_notes(case, [SUBJECT, *embedder.texts])
    for note in notes:
        note.links += OLD_LINKS
    by_id = {note.id: s for s, note in zip(embedder.similarities, notes, strict=True)}
    threshold = options.get("threshold", "left at its default")
    case.given(f"threshold {threshold}; similarity to the new note {new.id}, by id: {by_id}")
    case.call(answer, new, notes, embedder, **options)
    case.expect_unchanged()
    found = [by_id.get(link) if isinstance(link, Hashable) else None for link in new.links]
    if found != expected or len(set(new.links)) != len(
        expected
    ):  # tied notes may come in any order
        best = sorted(by_id, key=by_id.__getitem__, reverse=True)[: len(expected)]
        case.fail("The new note has the wrong links.", repr(best), repr(new.links))
    return new, notes


@linking.criterion(
    scores=[[0.2, 0.69, 0.704], [0.1, 0.35, 0.45], [0.0, 0.3], [-0.9, 1.0], [0.8, 0.85]],
    options=[{}, {"threshold": 0.4}, {"threshold": 0.0}, {}, {"threshold": 0.9}],
    above=[[0.704], [0.45], [0.3], [1.0], []],
)
def links_the_similar(
    answer: Any, case: Case, scores: list[float], options: dict[str, float], above: list[float]
) -> None:
    """Links the notes above the threshold, which is 0.7 unless another is given."""
    linked(answer, case, scores, above, **options)


@linking.criterion(above=[[0.9, 0.8], [0.95, 0.9, 0.85, 0.8, 0.75]])
def links_both_ways(answer: Any, case: Case, above: list[float]) -> None:
    """Adds the link to the old note too, and keeps the links that it had."""
    new, notes = linked(answer, case, [0.3, *above], above[:3])
    expected = {note.id: [*OLD_LINKS, *[new.id] * (note.id in new.links)] for note in notes}
    case.given(f"{case.description}. Each old note's links were {list(OLD_LINKS)}")
    case.expect({note.id: note.links for note in notes}, expected, "An old note has wrong links.")


@linking.criterion(count=[8, 0, 8])
def takes_best_three(answer: Any, case: Case, count: int) -> None:
    """Makes at most three links, best first, and none when there are no notes."""
    scores = [n / 100 for n in case.rng.sample(range(72, 99), count)]
    linked(answer, case, scores, sorted(scores, reverse=True)[:3])


@linking.criterion(tied=[0.5, 0.75], above=[[0.8], [0.8, 0.75, 0.75]])
def bears_ties(answer: Any, case: Case, tied: float, above: list[float]) -> None:
    """Handles two notes that are equally similar to the new one."""
    linked(answer, case, [tied, tied, 0.8], above)


calibration = Exercise("calibrate")


def expect_threshold(answer: Any, case: Case, labels: str) -> None:
    """`labels` says which pairs are related, from least to most similar. "|" is the best cut.

    Pairs with no space between their letters have the same similarity.
    """
    groups, below = labels.replace("|", "").split(), labels.split().index("|")
    start = case.rng.randint(5, 55)
    values = [n / 100 for n in sorted(case.rng.sample(range(start, start + 40), len(groups)))]
    scored = [(s, label == "y") for s, group in zip(values, groups, strict=True) for label in group]
    embedder = FixedEmbedder(case, [similarity for similarity, _ in scored])
    pairs = [(SUBJECT, text, yes) for text, (_, yes) in zip(embedder.texts, scored, strict=True)]
    case.given(f"(similarity, related) of each pair, sorted here: {scored}")
    result = case.call(answer, case.rng.sample(pairs, len(pairs)), embedder)
    case.expect_type(result.item() if type(result).__module__ == "numpy" else result, float)
    expected = (values[below - 1] + values[below]) / 2
    case.expect(round(float(result), 4), round(expected, 4), "This is not the best threshold.")


@calibration.criterion(labels=["n | y", "n n n | y y", "n n | y y y y"])
def splits_the_gap(answer: Any, case: Case, labels: str) -> None:
    """Picks the middle of the gap between unrelated and related pairs."""
    expect_threshold(answer, case, labels)


@calibration.criterion(
    labels=[
        "n y n n n | y y y",
        "n n | y y y n y",
        "y n n n | y y y n",
        "n n n n n n y n n | n",
        "y | y y",
        "y | n",
    ]
)
def bears_overlap(answer: Any, case: Case, labels: str) -> None:
    """Makes the fewest mistakes when no threshold is perfect."""
    expect_threshold(answer, case, labels)


@calibration.criterion(labels=["n | y n y y", "n n n | y n y n y"])
def breaks_ties_low(answer: Any, case: Case, labels: str) -> None:
    """Takes the lowest of equally good thresholds."""
    expect_threshold(answer, case, labels)


@calibration.criterion(labels=["nn | y y", "n n nn | y y", "n y nn | y", "n | ny y"])
def counts_values_once(answer: Any, case: Case, labels: str) -> None:
    """Counts every pair, but puts no threshold between two equal similarities."""
    expect_threshold(answer, case, labels)


retrieval = Exercise("retrieve")


def expect_walk(
    answer: Any, case: Case, links: list[list[int]], limit: int, expected: list[int]
) -> None:
    """`links` and `expected` hold positions. The note at position 0 is nearest to the query."""
    from agentlab.memory import Note

    best = case.pick(0.6, 0.9, -0.1)
    embedder = FixedEmbedder(
        case, [best - 0.55 + 0.05 * n if n else best for n in range(len(links))]
    )
    notes = some_notes(case, embedder.texts)
    for note, targets in zip(notes, links, strict=True):
        note.links = [notes[n].id if n < len(notes) else 404 for n in targets]
    graph = {note.id: list(note.links) for note in notes}
    nearest = f"note {notes[0].id} is nearest to the query, at {best}" if notes else "no notes"
    case.given(f"limit={limit}; {nearest}; links by id: {graph}")
    found = case.call(answer, SUBJECT, case.rng.sample(notes, len(notes)), embedder, limit)
    case.expect_type(found, list)
    for note in found:
        case.expect_type(note, Note, "An item of the result")
    ids = [notes[n].id for n in expected]
    order = "Start at the nearest note, follow only `.links`, in order, and take each note once."
    advice = f"Return at most {limit}." if len(found) > limit else order
    case.expect([note.id for note in found], ids, f"These are the wrong notes, by id. {advice}")
    case.expect({note.id: note.links for note in notes}, graph, "It changed the notes' links.")


@retrieval.criterion(links=[[[]] * 5, [], [[], [0], []]])
def starts_at_nearest(answer: Any, case: Case, links: list[list[int]]) -> None:
    """Starts from the note nearest to the query, and adds none that it does not link to."""
    expect_walk(answer, case, links, 3, [0] if links else [])


@retrieval.criterion(
    links=[
        [[1, 2], [0, 3, 2], [0, 1], [1, 4], [3], []],
        [[1], [0, 2], [1, 3], [2, 4], [3, 5], [4]],
        [[2, 1], [0, 3, 4], [0, 5, 4], [1], [1, 2], [2]],
        [[4, 1, 6, 3, 5, 2], *[[0]] * 6],
    ],
    found=[[0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5], [0, 2, 1, 5, 4, 3], [0, 4, 1, 6, 3, 5, 2]],
)
def follows_links(answer: Any, case: Case, links: list[list[int]], found: list[int]) -> None:
    """Follows links, then links of links, and takes each note once."""
    expect_walk(answer, case, links, 9, found)


@retrieval.criterion(limit=[2, 1, 3, 4, 0])
def obeys_limit(answer: Any, case: Case, limit: int) -> None:
    """Stops at `limit` notes."""
    expect_walk(answer, case, [[3, 1, 2], [0], [0], [0]], limit, [0, 3, 1, 2][:limit])


@retrieval.criterion
def skips_deleted(answer: Any, case: Case) -> None:
    """Skips a link to a note that has been deleted."""
    expect_walk(answer, case, [[9, 1], [0], []], 2, [0, 1])


LAB = build_lab(__name__, [make, linking, calibration, retrieval])
