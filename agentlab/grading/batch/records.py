"""The files that scripts and spreadsheets read: grades.csv, results.json and marks.csv."""

import json
from collections.abc import Iterator, Mapping, Sequence

from agentlab.grading.batch.gradebook import Gradebook, Learner
from agentlab.grading.batch.store import Store


def grade_rows(book: Gradebook) -> Iterator[Sequence[object]]:
    yield "learner", "lab", "file", "status", "score", "max_score"
    for learner, entry in book.rows:
        status = "not_graded" if entry.score is None else "graded"
        yield learner.name, entry.lab, entry.found.file, status, entry.score, entry.max_score


def mark_rows(book: Gradebook) -> Iterator[Sequence[object]]:
    """A row for each learner, with the mark that counts for each lab."""
    labs = book.lab_ids
    yield "learner", "id", *(f"lab {lab}" for lab in labs), "note"
    for learner in book.learners:
        marks = learner.marks
        scores = [marks[lab].score if lab in marks else None for lab in labs]
        ids = learner.person.ids if learner.person else ()
        yield learner.name, (*ids, learner.identity.id)[0], *scores, _note(learner)
    for person in book.missing:
        yield person.name, (*person.ids, "")[0], *(None for _ in labs), "Handed in nothing."


def _note(learner: Learner) -> str:
    refused = [f"Not graded: {e.found.name}." for e in learner.entries if e.score is None]
    late = ["Late."] if any(entry.identity.late for entry in learner.entries) else []
    return " ".join([*refused, *late, *learner.concerns])


def results_json(book: Gradebook, store: Store, about: Mapping[str, object]) -> Iterator[str]:
    """One submission a line, so that the class is never in memory at once."""
    missing = [person.name for person in book.missing]
    yield json.dumps({"format": 1, **about, "missing": missing})[:-1] + ', "submissions": ['
    separator = "\n"
    for learner in book.learners:
        for entry in learner.entries:
            record = {"learner": learner.name, "file": entry.found.file}
            result = store.load(entry.key).to_json()
            extras = {"counts": entry.counts, "same_as_solution": entry.published}
            yield separator + json.dumps({**record, **result, **extras})
            separator = ",\n"
    yield "\n]}\n"
