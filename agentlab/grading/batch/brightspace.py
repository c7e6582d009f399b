"""Brightspace's grade export, and the file for its import."""

import re
from dataclasses import dataclass
from pathlib import Path

from agentlab.grading.batch.exports import Cells, Column, Export, amount
from agentlab.grading.batch.naming import squash
from agentlab.grading.batch.roster import person_in
from agentlab.grading.batch.tables import Table, read_table

# Such as "Homework 2 Points Grade <Numeric MaxPoints:20 Weight:10>".
ASSIGNMENT = re.compile(
    r"(?P<name>.*) Points Grade( *<Numeric MaxPoints:(?P<points>[^ >]*)[^<]*>)?", re.IGNORECASE
)
KEYS = ("orgdefinedid", "username")


@dataclass
class BrightspaceExport(Export):
    platform = "brightspace"

    @classmethod
    def read(cls, path: Path) -> "BrightspaceExport":
        header, *rows = read_table(
            path,
            _from_header,
            "the column OrgDefinedId or Username. In Grades, choose Export, "
            "with Points grade, Last Name and First Name.",
        )
        people = {person: row for row in rows if (person := person_in(header, row))}
        columns = [
            Column(position, heading, match["name"].strip(), amount(match["points"] or ""))
            for position, heading in enumerate(header)
            if (match := ASSIGNMENT.fullmatch(heading))
        ]
        return cls(path, header, people, columns)

    def table(self, grades: Cells, comments: Cells) -> Table:
        """The import takes keys and grades alone, with no names."""
        names = [squash(cell) for cell in self.header]
        keys = [names.index(key) for key in KEYS if key in names]
        headings = [column.heading for column in grades]
        return [
            [*(self.header[n] for n in keys), *headings, "End-of-Line Indicator"],
            *(
                [*(row[n] for n in keys), *(cells[person] for cells in grades.values()), "#"]
                for person, row in self.rows.items()
            ),
        ]


def _from_header(rows: Table) -> Table:
    starts = (n for n, row in enumerate(rows[:20]) if set(KEYS) & set(map(squash, row)))
    return rows[next(starts, len(rows)) :]
