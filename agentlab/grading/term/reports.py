"""A term's reports: all those of one download, with standings, history and written answers."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentlab.grading.batch import pages
from agentlab.grading.batch.exports import plain
from agentlab.grading.batch.gradebook import Learner
from agentlab.grading.batch.marking import Batch
from agentlab.grading.batch.reports import Reports
from agentlab.grading.batch.tables import csv_lines
from agentlab.grading.batch.uploads import Uploads
from agentlab.grading.running.notebook import read_notebook
from agentlab.grading.term import hand_marks, history
from agentlab.grading.term.course_file import Assignment, Course, Item
from agentlab.grading.term.marking import Term
from agentlab.grading.term.scoring import NOTHING, Grade
from agentlab.grading.term.uploads import TermUploads
from agentlab.support.words import count


def grade_term(
    course: Course, batch: Batch, folder: Path, chosen: Sequence[Assignment], regrade: Sequence[str]
) -> Reports:
    """Grade the whole course. Only the chosen assignments go into the uploads."""
    term = Term(course, batch)
    uploads = TermUploads(term, chosen)
    term.grade(regrade, chosen)
    report = TermReports(term, uploads.filled(), folder)
    report.write()
    return report


class Answer(NamedTuple):
    learner: Learner
    file: str
    text: str
    hand_marks: Sequence[hand_marks.HandMark]
    is_marked: bool


class TermReports(Reports):
    package = __package__

    def __init__(self, term: Term, uploads: Uploads, folder: Path) -> None:
        self.term, self._history = term, history.History(term)
        super().__init__(term.book, term.batch, uploads, folder)
        self.answers = {
            (assignment, item): list(self._answers(assignment, item))
            for assignment in term.collected
            for item in assignment.items
            if item.question
        }

    def everyone(self) -> Sequence[Learner]:
        return self.term.learners

    def compare(self) -> bool:
        self.changes += self._history.changes
        self.notices += [*self.term.notices, *self._history.notices]
        # The folder may also hold the reports on a download that is no part of this course.
        absences = self.earlier.absences(self.book)
        self.notices += absences
        return self._history.has_removals or bool(absences)

    def write(self) -> None:
        super().write()
        self._history.save()

    def write_marks(self) -> None:
        super().write_marks()
        self.output.write("term.csv", csv_lines(self._term_rows()))
        self.write_sheet("history.csv", [history.HEADER, *self._history.rows])
        if self.answers:
            self.output.write("questions.html", self.page("questions.html", report=self))
            self.write_sheet("to-mark.csv", self._rows_to_mark())

    def feedback_page(self, learner: Learner) -> Iterator[str]:
        def files(grade: Grade) -> object:
            counted = [attempt.entry for attempt in grade.counted.values()]
            entries = [attempt.entry for attempt in grade.attempts]
            return pages.files_for_learner(entries, counted, self.batch.store)

        return self.page(
            "feedback.html",
            name=learner.name,
            grades=[self.term.grades[learner][one] for one in self.term.collected],
            files_of=files,
            total=self.term.total(learner),
            out_of=self.term.out_of,
        )

    def headlines(self) -> list[str]:
        lines = []
        for assignment in self.term.collected:
            grades = [own[assignment] for own in self.term.grades.values()]
            marks = [grade.points for grade in grades if grade.points is not None]
            line = f"{assignment.name}: {count(len(marks), 'mark')}"
            if marks:
                line += f", mean {statistics.fmean(marks):.1f} of {plain(assignment.points)}"
            if waiting := sum(grade.is_waiting for grade in grades):
                line += f", and {waiting:,} waiting for you"
            lines.append(f"{line}.")
            if absent := sum(grade.reason == NOTHING for grade in grades):
                lines[-1] += f" {count(absent, 'learner')} handed in nothing."
        if unmarked := len(list(self._rows_to_mark())) - 1:
            page = self.output.folder / "questions.html"
            lines.append(f"{count(unmarked, 'written answer')} to mark, in {page}.")
        return lines

    def _term_rows(self) -> Iterator[Sequence[object]]:
        yield "learner", *(one.name for one in self.term.assignments), "total"
        for learner, grades in self.term.grades.items():
            total = self.term.total(learner)
            marks = (grade.text for grade in grades.values())
            yield learner.name, *marks, None if total is None else plain(total)

    def _answers(self, assignment: Assignment, item: Item) -> Iterator[Answer]:
        for learner, grades in self.term.grades.items():
            grade = grades[assignment]
            if item.question and (attempt := grade.counted.get(item.lab.id)):
                found = attempt.entry.found
                notebook = read_notebook(self.batch.spool.read(found.digest), found.name)
                marks = [mark for mark in grade.hand_marks if mark.item is item]
                is_marked = any(m.points is not None for m in marks) or not grade.lines
                text = item.question.answer_in(notebook)
                yield Answer(learner, found.file, text, marks, is_marked or grade.is_excused)

    def _rows_to_mark(self) -> Iterator[Sequence[object]]:
        yield hand_marks.COLUMNS
        for (assignment, item), answers in self.answers.items():
            for answer in answers:
                if item.points and not answer.is_marked:
                    named = (answer.learner.name, assignment.name, item.name)
                    yield *named, *[""] * (len(hand_marks.COLUMNS) - len(named))
