"""Blackboard's gradebook download, and the file for its upload."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

from agentlab.grading.batch.exports import Cells, Column, Export, amount, with_comment
from agentlab.grading.batch.naming import squash
from agentlab.grading.batch.roster import Person, person_in
from agentlab.grading.batch.tables import Table, read_table, whole

# Such as "Homework 2 [Total Pts: 20 Score] |1672899".
ASSIGNMENT = re.compile(r"(?P<name>.*)\[[^\[\]:]*:(?P<about>[^\[\]]*)\] *\|\w+", re.DOTALL)
# Only a download of one column has these.
COMMENT_COLUMNS = ("gradingnotes", "notesformat", "feedbacktolearner", "feedbackformat")


@dataclass
class BlackboardExport(Export):
    platform = "blackboard"

    @classmethod
    def read(cls, path: Path) -> "BlackboardExport":
        header, *rows = read_table(
            path, _from_header, "a column called Username. In the gradebook, choose Download."
        )
        at = [squash(cell) for cell in header].index("username")
        people = {
            Person(person.name, (whole(row[at]), *person.ids), person.logins): row
            for row in rows
            if row[at] and (person := person_in(header, row))
        }
        columns = [
            Column(position, heading, match["name"].strip(), _points(match["about"]))
            for position, heading in enumerate(header)
            if (match := ASSIGNMENT.fullmatch(heading))
        ]
        return cls(path, header, people, columns)

    def table(self, grades: Cells, comments: Cells) -> Table:
        names = [squash(cell) for cell in self.header]
        first = [n for n, name in enumerate(names) if name in ("lastname", "firstname", "username")]
        last = [n for n, name in enumerate(names) if name in COMMENT_COLUMNS]
        headings = [column.heading for column in grades]
        table = [[*(self.header[n] for n in first), *headings, *(self.header[n] for n in last)]]
        for person, cells in self.rows.items():
            row = list(cells)
            for given in comments.values():
                if person in given and "feedbacktolearner" in names:
                    at = names.index("feedbacktolearner")
                    row[at] = with_comment(row[at], html.escape(given[person], quote=False))
            marks = (column[person] for column in grades.values())
            table.append([*(row[n] for n in first), *marks, *(row[n] for n in last)])
        return table


def _points(about: str) -> float | None:
    # In a column that shows percentages, a number could be taken either way.
    points, _, shown_as = about.strip().partition(" ")
    if shown_as.casefold() == "percentage":
        return None
    return amount(re.sub(r",(?=\d{3}\b)", "", points))


def _from_header(rows: Table) -> Table:
    starts = (n for n, row in enumerate(rows[:20]) if "username" in map(squash, row))
    return rows[next(starts, len(rows)) :]
