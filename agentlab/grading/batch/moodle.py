"""Fill in Moodle's offline grading worksheet.

Its headings are in the instructor's language, so columns are recognised by what they hold.
"""

import html
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from dateutil import parser

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.batch.exports import Cells, Column, Export, amount, plain, with_comment
from agentlab.grading.batch.roster import Person
from agentlab.grading.batch.tables import Table, read_table

PARTICIPANT = re.compile(r"[^\d@]+?(\d+)")  # "Participant 17", "Teilnehmer/in17"
COMMENTS = re.compile(r"feedback|[ck]omm?ent", re.IGNORECASE)
# With the month in words, so that it cannot be taken for the day.
TIME = re.compile(r"(?=.*[A-Za-z]{3})(?=.*\b\d{4}\b)(?=.*\d:\d\d).{0,60}")


@dataclass
class Worksheet(Export):
    """It has one column of grades, with the maximum grade in the next."""

    platform = "moodle"

    @classmethod
    def read(cls, path: Path) -> "Worksheet":
        header, *rows = read_table(
            path,
            _from_header,
            'a header, then rows that start like "Participant 17". '
            "In the assignment, choose Download grading worksheet.",
        )
        first = next(position for position, cell in enumerate(header) if cell)
        header, rows = header[first:], [row[first:] for row in rows]
        people = {}
        for row in rows:
            if match := PARTICIPANT.fullmatch(row[0]):
                emails = tuple(cell for cell in row if re.fullmatch(r"[^\s@]+@\S+", cell))
                people[Person(row[1], (match[1],), emails)] = row
        grade_column = _grade_column(header, list(people.values()))
        if grade_column is None:
            raise AgentlabError(
                f"{path} needs a column of numeric grades, then one maximum grade on every row. "
                "Set the assignment's grade type to Point, and use the worksheet as downloaded."
            )
        if grade_column == 2:  # blind marking: the cell after the identifier is a status
            people = {Person(row[0], person.ids): row for person, row in people.items()}
        most = amount(next(iter(people.values()))[grade_column + 1])
        return cls(
            path, header, people, [Column(grade_column, header[grade_column], "Grade", most)]
        )

    def named(self, name: str) -> Column:
        return self.columns[0]

    def column_of(self, lab: Lab) -> Column:
        return self.columns[0]

    def written(self, points: float, column: Column) -> str:
        """With a decimal comma, if the maximum grade has one."""
        most = next(iter(self.rows.values()))[(column.position or 0) + 1]
        return plain(points).replace(".", ",") if re.search(r",\d*$", most) else plain(points)

    def kept(self, cell: str) -> str:
        return cell

    def table(self, grades: Cells, comments: Cells) -> Table:
        """Every row as it was, but for its grade and comment."""
        rows = {person: list(row) for person, row in self.rows.items()}
        last = max(position for position, heading in enumerate(self.header) if heading)
        for column, cells in grades.items():
            for person, row in rows.items():
                row[column.position or 0] = cells[person]
                if (comment := comments[column].get(person)) and COMMENTS.search(self.header[last]):
                    row[last] = with_comment(row[last], html.escape(comment, quote=False))
        return [self.header, *rows.values()]

    def submitted(self, person: Person) -> datetime | None:
        """When the files were last changed, if the worksheet is in English."""
        with suppress(ValueError, OverflowError):
            at = [cell.casefold() for cell in self.header].index("last modified (submission)")
            if TIME.fullmatch(cell := self.rows[person][at]):
                return parser.parse(cell, ignoretz=True)
        return None


def feedback_zip(pages: Mapping[Person, Path]) -> bytes:
    """Name each page as "Upload multiple feedback files in a zip" expects."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for person, page in pages.items():
            name = re.sub(r"[\W_]+", " ", person.name).strip() or "Participant"
            member = ZipInfo(f"{name}_{person.ids[0]}_assignsubmission_file_/feedback.html")
            archive.writestr(member, page.read_bytes(), ZIP_DEFLATED)
    return content.getvalue()


def _grade_column(header: list[str], rows: Table) -> int | None:
    """The last column of numbers and gaps that one positive number follows on every row."""
    columns = list(zip(*rows, strict=True))
    positions = range(1, len(columns) - 1)
    in_english = [position for position in positions if header[position].lower() == "grade"]
    for position in in_english or reversed(positions):
        maximum, *others = set(map(amount, columns[position + 1]))
        grades = filter(None, columns[position])
        if maximum and maximum > 0 and not others and None not in map(amount, grades):
            return position
    return None


def _from_header(rows: Table) -> Table:
    """The header is the fullest row above the first participant."""
    filled = [list(filter(None, row)) for row in rows[:20]]
    for position in range(1, len(filled)):
        header = max(range(position), key=lambda above: len(filled[above]))
        if len(filled[header]) >= 4 and PARTICIPANT.fullmatch(filled[position][0]):
            return [rows[header], *rows[position:]]
    return []
