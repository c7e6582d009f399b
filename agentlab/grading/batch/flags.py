"""The class's flags, for the instructor alone. They are kept until a file changes."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentlab.grading.audit import Flag, find_flags
from agentlab.grading.batch.gradebook import Gradebook, Learner
from agentlab.grading.batch.marking import Batch
from agentlab.grading.batch.published import PublishedSolutions

HEADINGS = {
    "no_answer": "Passed, but the answer is a stub or was not found",
    "published": "The published solution, apart from names and layout",
    "shared": "A long answer that these learners share",
}


@dataclass
class FlagGroup:
    """The learners who have one flag on one exercise, or who share one answer."""

    lab: str
    exercise: str
    kind: str
    learners: Sequence[Learner]

    @property
    def heading(self) -> str:
        return HEADINGS[self.kind]

    def __str__(self) -> str:
        names = ", ".join(learner.name for learner in self.learners[:5])
        more = f" and {len(self.learners) - 5:,} more" if len(self.learners) > 5 else ""
        return f"Lab {self.lab}, {self.exercise}. {self.heading}: {names}{more}"


def flag_groups(book: Gradebook, batch: Batch) -> list[FlagGroup]:
    """This also tells each entry which of its answers are the published solution's text."""
    graded = [
        (number, entry)
        for number, learner in enumerate(book.learners)
        for entry in learner.entries
        if entry.score is not None
    ]
    files = repr([(number, entry.key, entry.statuses) for number, entry in graded])
    digest, kept = hashlib.sha256(files.encode()).hexdigest(), batch.store.recall("flags")
    if not kept or kept["files"] != digest:
        results = ((number, batch.store.load(entry.key)) for number, entry in graded)
        published = PublishedSolutions(batch.labs, batch.solutions)
        kept = {
            "files": digest,
            "groups": _grouped(find_flags(results, batch.labs, batch.solutions, batch.given)),
            "published": [published.copied_in(batch.store.load(e.key)) for _, e in graded],
        }
        batch.store.remember("flags", kept)
    for (_, entry), exercises in zip(graded, kept["published"], strict=True):
        entry.published = tuple(exercises)
    return [
        FlagGroup(lab, exercise, kind, [book.learners[number] for number in numbers])
        for lab, exercise, kind, numbers in kept["groups"]
    ]


def _grouped(flags: Sequence[Flag[int]]) -> list[tuple[str, str, str, list[int]]]:
    groups: dict[tuple[str, str, str, tuple[int, ...]], list[int]] = {}
    for flag in flags:
        key = (flag.lab, flag.exercise, flag.kind, flag.group)
        groups.setdefault(key, []).append(flag.learner)
    return sorted((*key[:3], learners) for key, learners in groups.items())


def flag_rows(groups: Sequence[FlagGroup]) -> Iterator[Sequence[object]]:
    yield "learner", "lab", "exercise", "flag", "group", "meaning"
    for number, group in enumerate(groups, 1):
        for learner in group.learners:
            shared = number if group.kind == "shared" else None
            yield learner.name, group.lab, group.exercise, group.kind, shared, group.heading
