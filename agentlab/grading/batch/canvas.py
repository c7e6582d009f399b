"""Canvas's gradebook export, and the file for its import."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab.grading.batch.exports import Cells, Column, Export, amount, plain
from agentlab.grading.batch.gradebook import Learner
from agentlab.grading.batch.naming import squash
from agentlab.grading.batch.roster import Person, person_in
from agentlab.grading.batch.tables import Table, read_table, whole

STUDENT_COLUMNS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
POINTS_POSSIBLE = "Points Possible"
ASSIGNMENT = re.compile(r"(.*)\(\d+\)", re.DOTALL)


@dataclass
class CanvasExport(Export):
    platform = "canvas"
    excused = "EX"

    @classmethod
    def read(cls, path: Path) -> "CanvasExport":
        header, *rows = read_table(
            path, _from_header, "the columns Student, ID and Section. Use Grades > Export."
        )
        labelled = (row for row in rows if squash(POINTS_POSSIBLE) in map(squash, row))
        points = next(labelled, [""] * len(header))
        at = [squash(cell) for cell in header].index("id")
        for row in rows:
            row[at] = whole(row[at])
        people = {
            Person(person.name, (row[at], *person.ids), person.logins): row
            for row in rows
            if row[at] and (person := person_in(header, row))
        }
        columns = [
            Column(position, heading, match[1].strip(), amount(points[position]))
            for position, heading in enumerate(header)
            if (match := ASSIGNMENT.fullmatch(heading))
        ]
        return cls(path, header, people, columns)

    @classmethod
    def of(cls, learners: Sequence[Learner]) -> tuple["CanvasExport", dict[Learner, Person]]:
        """In place of an export: a gradebook of these learners, with no assignments yet."""
        people = {one: Person(one.name, (*one.ids_on("canvas"), "")) for one in learners}
        rows = {person: [person.name, person.ids[0]] for person in people.values()}
        return cls(Path(), STUDENT_COLUMNS[:2], rows, []), people

    def new_column(self, name: str, points: float) -> Column:
        return Column(None, name, name, points)

    def table(self, grades: Cells, comments: Cells) -> Table:
        at = {squash(cell): position for position, cell in enumerate(self.header)}
        known = [at.get(squash(column)) for column in STUDENT_COLUMNS[1:]]
        return [
            [*STUDENT_COLUMNS, *(column.heading for column in grades)],
            [POINTS_POSSIBLE, "", "", "", "", *(plain(column.points or 0) for column in grades)],
            *(
                [
                    person.name,
                    *("" if position is None else row[position] for position in known),
                    *(cells[person] for cells in grades.values()),
                ]
                for person, row in self.rows.items()
            ),
        ]


def _from_header(rows: Table) -> Table:
    starts = (n for n, row in enumerate(rows[:20]) if {"id", "section"} <= set(map(squash, row)))
    return rows[next(starts, len(rows)) :]
