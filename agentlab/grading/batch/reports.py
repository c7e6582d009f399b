"""Write everything that a batch hands back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from agentlab.grading.batch import moodle, pages, records
from agentlab.grading.batch.earlier import EarlierRun
from agentlab.grading.batch.exports import Change
from agentlab.grading.batch.flags import flag_groups, flag_rows
from agentlab.grading.batch.gradebook import Gradebook, Learner
from agentlab.grading.batch.junit import junit_parts
from agentlab.grading.batch.marking import Batch
from agentlab.grading.batch.output import Output
from agentlab.grading.batch.overview import survey
from agentlab.grading.batch.tables import csv_lines
from agentlab.grading.batch.uploads import Uploads

EXCEL_READS_UTF8 = "\ufeff"


class Reports:
    """The reports on one run. A term's reports extend these."""

    package = "agentlab.grading.batch"  # whose templates come first

    def __init__(self, book: Gradebook, batch: Batch, uploads: Uploads, folder: Path) -> None:
        self.book, self.batch, self.uploads = book, batch, uploads
        self.output, self.earlier = Output(folder, batch.store), EarlierRun.in_folder(folder)
        self.notices = self.output.notices
        self.overview = survey(book, batch.labs, batch.store)
        self.flags = flag_groups(book, batch)
        self.pages = pages.page_names(self.everyone())
        self.changes: list[Change] = []  # since the last run
        self._labs = {lab.id: lab for lab in batch.labs}

    def everyone(self) -> Sequence[Learner]:
        """Those who get a feedback page."""
        return self.book.learners

    def compare(self) -> bool:
        """Note what differs from the last run, and return whether to keep its reports."""
        self.changes += self.earlier.changes(self.book)
        absences = self.earlier.absences(self.book)
        self.notices += absences
        return bool(self.changes or absences)

    def write(self) -> None:
        book, store, output = self.book, self.batch.store, self.output
        new_settings = self.earlier.new_settings(self.batch.about)
        self.notices += [*self.uploads.notices, *new_settings]
        if self.compare() or new_settings:
            output.keep_earlier()
        self.write_marks()
        self.write_sheet("flags.csv", flag_rows(self.flags))
        suites = ((f"{who.name}: {e.found.name}", store.load(e.key)) for who, e in book.rows)
        output.write("junit.xml", junit_parts(suites))
        for learner, name in self.pages.items():
            output.write(name, self.feedback_page(learner))
        for name, table in self.uploads.tables.items():
            output.write(name, csv_lines(table))
        for name, placed in self.uploads.feedback.items():
            paths = {person: output.folder / self.pages[one] for one, person in placed.items()}
            output.write_bytes(name, moodle.feedback_zip(paths))
        output.note_leftovers(still_to_write=("class.html", "results.json"))
        output.write("class.html", self.page("class.html", report=self))
        # Last, since the next run compares itself with this file.
        output.write("results.json", records.results_json(book, store, self.batch.about))

    def write_marks(self) -> None:
        self.output.write("grades.csv", csv_lines(records.grade_rows(self.book)))
        self.write_sheet("marks.csv", records.mark_rows(self.book))

    def write_sheet(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        self.output.write(name, chain([EXCEL_READS_UTF8], csv_lines(rows)))

    def feedback_page(self, learner: Learner) -> Iterator[str]:
        """The template is given this learner's files and nothing else of the class."""
        files = pages.files_for_learner(learner.entries, learner.marks.values(), self.batch.store)
        return self.page("feedback.html", name=learner.name, files=files)

    def page(self, template: str, **values: object) -> Iterator[str]:
        return pages.template(self.package, template).generate(labs=self._labs, **values)

    def headlines(self) -> list[str]:
        """The figures that the terminal shows."""
        return [str(figures) for figures in self.overview.labs]
