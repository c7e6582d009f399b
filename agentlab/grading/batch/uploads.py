"""Decide which marks go into which column of each platform's gradebook."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.batch.blackboard import BlackboardExport
from agentlab.grading.batch.brightspace import BrightspaceExport
from agentlab.grading.batch.canvas import CanvasExport
from agentlab.grading.batch.exports import Change, Column, Export, Mark, plain, title_of
from agentlab.grading.batch.gradebook import Gradebook, Learner
from agentlab.grading.batch.moodle import Worksheet
from agentlab.grading.batch.roster import Person
from agentlab.grading.batch.tables import Table
from agentlab.support.words import count, listed

Marks = Mapping[Learner, Mark]


def read_exports(paths: Mapping[str, Path | None]) -> list[Export]:
    """Read the file that is given for each platform."""
    kinds = (CanvasExport, BlackboardExport, BrightspaceExport, Worksheet)
    return [kind.read(path) for kind in kinds if (path := paths.get(kind.platform))]


@dataclass
class Uploads:
    """The files to import, all worked out before any is written."""

    tables: dict[str, Table] = field(default_factory=dict)  # by file name
    feedback: dict[str, dict[Learner, Person]] = field(default_factory=dict)  # Moodle's zips
    changes: list[Change] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)  # which column each mark went to
    notices: list[str] = field(default_factory=list)

    def add(
        self,
        export: Export,
        learners: Sequence[Learner],
        columns: Mapping[Column, Marks],
        suffix: str = "",
        downloads: Collection[Path] | None = None,
    ) -> None:
        """`suffix` and `downloads` are for a worksheet, which belongs to one assignment."""
        placed, platform = export.place(learners, downloads), export.platform.title()
        for learner in learners:
            if learner not in placed and any(learner in marks for marks in columns.values()):
                self.notices.append(
                    f"{learner.name} does not match exactly one row of the {platform} sheet. "
                    "Check that the sheet is this assignment's, or enter the mark yourself."
                )
        for column, marks in columns.items():
            for learner, mark in marks.items():
                if mark.is_excused and not export.excused:
                    self.notices.append(
                        f"Excuse {learner.name} in {platform} yourself ({column.name}): "
                        "its import cannot do that."
                    )
        self._fill(export, placed, columns, suffix)
        if isinstance(export, Worksheet):
            self.feedback[f"moodle-feedback{suffix}.zip"] = placed

    def add_new_gradebook(self, columns: Mapping[Column, Marks]) -> None:
        """With no export to fill, Canvas asks on import which assignment each column is."""
        # An empty cell would clear a grade that Canvas has already.
        marked = {
            learner
            for marks in columns.values()
            for learner, mark in marks.items()
            if mark.share is not None or mark.is_excused
        }
        export, placed = CanvasExport.of(sorted(marked, key=lambda one: one.name.casefold()))
        self._fill(export, placed, columns)

    def _fill(
        self,
        export: Export,
        placed: Mapping[Learner, Person],
        columns: Mapping[Column, Marks],
        suffix: str = "",
    ) -> None:
        by_row = {
            column: {placed[one]: mark for one, mark in marks.items() if one in placed}
            for column, marks in columns.items()
        }
        self.tables[f"{export.platform}-upload{suffix}.csv"], changes = export.fill(by_row)
        self.changes += changes


@dataclass(frozen=True)
class Destination:
    """Where one download's marks should go."""

    exports: Sequence[Export] = ()
    lab_ids: Sequence[str] = ()  # the only labs to upload
    assignment: str | None = None  # the column to fill

    def check(self) -> None:
        """Refuse a wrong name or missing points before any notebook runs."""
        for export in self.exports:
            if self.assignment:
                _with_points(export, export.named(self.assignment))

    def uploads(self, book: Gradebook, labs: Sequence[Lab]) -> Uploads:
        uploads, labs = Uploads(), [lab for lab in labs if lab.id in book.lab_ids]
        chosen = [lab for lab in labs if lab.id in self.lab_ids]
        if not self.lab_ids:
            chosen = _without_strays(book, labs, uploads.notices)
        groups = [chosen] if self.assignment and chosen else [[lab] for lab in chosen]
        for export in self.exports:
            columns = {}
            for group in _for_one_worksheet(groups, export, uploads.notices):
                column = self._column(export, group)
                columns[column] = _marks(book, group)
                kind = "a new" if column.position is None else "the"
                uploads.choices.append(
                    f"{export.platform.title()}: {listed(f'lab {lab.id}' for lab in group)} "
                    f'went into {kind} column "{column.name}", out of {plain(column.points or 0)}.'
                )
            uploads.add(export, book.learners, columns)
        if "canvas-upload.csv" not in uploads.tables:
            uploads.add_new_gradebook({self._new(group): _marks(book, group) for group in groups})
        return uploads

    def _column(self, export: Export, labs: Sequence[Lab]) -> Column:
        column = export.named(self.assignment) if self.assignment else export.column_of(labs[0])
        return _with_points(export, column)

    def _new(self, labs: Sequence[Lab]) -> Column:
        name = self.assignment or title_of(labs[0])
        return Column(None, name, name, sum(len(lab.exercises) for lab in labs))


def _with_points(export: Export, column: Column) -> Column:
    if not column.points or column.points < 0:
        raise AgentlabError(
            f'{export.path} does not say how many points "{column.name}" is out of: the number '
            "is missing, is zero, or could be read in two ways, as 1,000 can. Give the assignment "
            f"its points in {export.platform.title()}, shown as a score, and export it again."
        )
    return column


def _without_strays(book: Gradebook, labs: Sequence[Lab], notices: list[str]) -> list[Lab]:
    """A stray lab is one that few learners worked on, beside the one that the download is for."""
    marks = [entry for learner in book.learners for entry in learner.marks.values()]
    worked = Counter(e.lab for e in marks if set(e.statuses) != {"not_attempted"})
    most = max(worked.values(), default=0)
    if not most:
        worked = Counter(entry.lab for entry in marks)
        most = max(worked.values(), default=0)
    strays = [lab for lab in labs if worked[lab.id] < min(most, max(2, most / 2))]
    for lab in strays:
        names = [learner.name for learner in book.learners if lab.id in learner.marks]
        notices.append(
            f"Lab {lab.id} is left out of the upload, since it was probably handed in by mistake: "
            f"{count(len(names), 'learner')} attached it "
            f"({', '.join(names[:3])}{', ...' if names[3:] else ''}), and {worked[lab.id]} worked "
            f"on it. To upload it, use --lab {lab.id}."
        )
    return sorted((lab for lab in labs if lab not in strays), key=lambda lab: -worked[lab.id])


def _for_one_worksheet(
    groups: list[list[Lab]], export: Export, notices: list[str]
) -> list[list[Lab]]:
    if isinstance(export, Worksheet) and len(groups) > 1:
        notices.append(
            f"A Moodle worksheet holds one grade. It has lab {groups[0][0].id}. "
            "Choose another with --lab, or add the labs together with --assignment NAME."
        )
        return groups[:1]
    return groups


def _marks(book: Gradebook, labs: Sequence[Lab]) -> Marks:
    """Each learner's share of the labs' exercises. A file that was not graded is never a zero."""
    marks = {}
    for learner in book.learners:
        scores = [entry.score or 0 for lab in labs if (entry := learner.marks.get(lab.id))]
        may_be_missing = len(scores) < len(labs) and any(e.score is None for e in learner.entries)
        if scores and not may_be_missing:
            marks[learner] = Mark(sum(scores) / sum(len(lab.exercises) for lab in labs))
    return marks
