"""Where the class stands: the figures of the class page."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlab.checking.exercise import Lab
from agentlab.grading.batch.gradebook import Gradebook, Learner
from agentlab.grading.batch.store import Store
from agentlab.grading.running import Result
from agentlab.support.words import count

CRITERIA_SHOWN = 8


class Look(NamedTuple):
    """Something that the instructor should look at."""

    learner: Learner
    file: str
    what: str


@dataclass
class LabFigures:
    """Over the files that count, so a learner is in each figure once."""

    lab: Lab
    scores: list[int] = field(default_factory=list)
    statuses: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    unmet: Counter[tuple[str, str]] = field(default_factory=Counter)  # by exercise and label

    def __str__(self) -> str:
        out_of, learners = len(self.lab.exercises), count(len(self.scores), "learner")
        return f"Lab {self.lab.id}: mean {self.mean:.1f} of {out_of} over {learners}."

    def add(self, result: Result) -> None:
        self.scores.append(result.score or 0)
        for verdict in result.verdicts:
            self.statuses[verdict.id][verdict.status] += 1
            self.unmet.update(
                (verdict.id, outcome.label)
                for outcome in verdict.criteria
                if outcome.status not in ("passed", "not_attempted")
            )

    @property
    def distribution(self) -> list[int]:
        return [self.scores.count(score) for score in range(len(self.lab.exercises) + 1)]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def most_failed(self) -> list[tuple[tuple[str, str], int]]:
        return self.unmet.most_common(CRITERIA_SHOWN)


@dataclass
class Overview:
    labs: list[LabFigures]
    not_graded: list[Look] = field(default_factory=list)
    concerns: list[Look] = field(default_factory=list)


def survey(book: Gradebook, labs: Sequence[Lab], store: Store) -> Overview:
    marked = book.lab_ids
    figures = {lab.id: LabFigures(lab) for lab in labs if lab.id in marked}
    overview = Overview(list(figures.values()))
    for learner in book.learners:
        overview.concerns += [Look(learner, "", concern) for concern in learner.concerns]
        for entry in learner.entries:
            result, file = store.load(entry.key), entry.found.file
            if result.status != "graded":
                overview.not_graded.append(Look(learner, file, result.reason or ""))
            if result.notes:
                overview.concerns.append(Look(learner, file, " ".join(result.notes)))
            if entry.counts and entry.lab:
                figures[entry.lab].add(result)
    return overview
