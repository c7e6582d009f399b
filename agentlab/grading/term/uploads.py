"""A term's marks, in the files that the platforms import."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentlab.core import AgentlabError
from agentlab.grading.batch.exports import Column, Export, Mark, plain
from agentlab.grading.batch.uploads import Marks, Uploads
from agentlab.grading.term.course_file import Assignment
from agentlab.grading.term.marking import Term
from agentlab.grading.term.scoring import Grade


class TermUploads:
    """Making one finds each assignment's column, so that a wrong name is refused before grading."""

    def __init__(self, term: Term, chosen: Sequence[Assignment]) -> None:
        self._term, self._uploads = term, Uploads()
        self._assignments = [one for one in term.collected if one in chosen]
        self._columns = [
            (export, {one: self._column(export, one) for one in self._assignments})
            for export in term.exports
        ]
        self._columns += [
            (sheet, {one: self._column(sheet, one)})
            for one, sheet in term.worksheets.items()
            if one in self._assignments
        ]

    def _column(self, export: Export, assignment: Assignment) -> Column:
        try:
            column = export.named(assignment.name)
        except AgentlabError as error:
            raise assignment.mistake(["name"], str(error)) from None
        platform, points = export.platform.title(), plain(assignment.points)
        if not column.points or column.points < 0:
            column = replace(column, points=assignment.points)
            self._uploads.notices.append(
                f"{export.path} gives no points for {assignment.name}, so the upload is out of "
                f"the course file's {points}. Check the assignment's points in {platform}."
            )
        elif column.points != assignment.points:
            self._uploads.notices.append(
                f"{assignment.name} is out of {points} in the course file and out of "
                f"{plain(column.points)} in {platform}, so the upload is scaled."
            )
        self._uploads.choices.append(
            f'{platform}: {assignment.name} went into the column "{column.name}", '
            f"out of {plain(column.points or 0)}."
        )
        return column

    def filled(self) -> Uploads:
        uploads, learners = self._uploads, self._term.learners
        for export, columns in self._columns:
            marks = {column: self._marks(one) for one, column in columns.items()}
            if export.platform == "moodle":
                (one,) = columns
                uploads.add(export, learners, marks, self._suffix(one), one.submissions)
            else:
                uploads.add(export, learners, marks)
        if not self._columns:
            new = {
                Column(None, a.name, a.name, a.points): self._marks(a) for a in self._assignments
            }
            uploads.add_new_gradebook(new)
        return uploads

    def _suffix(self, assignment: Assignment) -> str:
        words = re.findall(r"[a-z0-9]+", assignment.name.lower())
        return f"-{self._term.assignments.index(assignment) + 1}-{'-'.join(words)[:50]}".rstrip("-")

    def _marks(self, assignment: Assignment) -> Marks:
        grades = {learner: own[assignment] for learner, own in self._term.grades.items()}
        return {learner: _mark(g) for learner, g in grades.items() if g.text or g.hand_marks}


def _mark(grade: Grade) -> Mark:
    share = None if grade.points is None else grade.points / grade.assignment.points
    comments = [f"{mark.comment} ({mark.by})" for mark in grade.hand_marks if mark.comment]
    return Mark(share, " ".join(comments), grade.is_excused)
