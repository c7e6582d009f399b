"""The sheet of hand marks and comments. People write it, and this program only reads it."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.grading.batch.directory import Directory
from agentlab.grading.batch.exports import amount, plain
from agentlab.grading.batch.gradebook import Learner
from agentlab.grading.batch.naming import squash
from agentlab.grading.batch.tables import MAX_BYTES, Table, read_table, whole
from agentlab.grading.term.course_file import Assignment, Course, Item
from agentlab.support.files import read_text
from agentlab.support.words import printable

COLUMNS = ("learner", "assignment", "item", "points", "adjust", "days late", "comment", "by")
HEADINGS = {squash(column): column for column in COLUMNS}
LINE, OVERFLOW = "(line)", "(overflow)"  # two columns that are added while reading


@dataclass(frozen=True)
class HandMark:
    learner: Learner
    assignment: Assignment
    item: Item | None  # None for the whole assignment
    points: float | None
    is_excused: bool
    adjust: float | None
    days_late: int | None
    comment: str
    by: str

    @property
    def action(self) -> str:
        """What the row does to the mark, in words."""
        subject = self.item.name if self.item else "the mark"
        parts = [
            "excused" if self.is_excused else "",
            "" if self.points is None else f"set {subject} to {plain(self.points)}",
            "" if self.adjust is None else f"changed {subject} by {self.adjust:+g}",
            "" if self.days_late is None else f"set the days late to {self.days_late}",
        ]
        return ", ".join(filter(None, parts)) or f"commented on {subject}"

    @property
    def gives_points(self) -> bool:
        return self.points is not None or self.adjust is not None

    @property
    def decides(self) -> list[str]:
        """What no other row for this learner and assignment may decide too."""
        is_set = self.points is not None or self.is_excused
        subject = f"the points for {self.item.name if self.item else self.assignment.name}"
        return [subject] * is_set + ["the days late"] * (self.days_late is not None)


HandMarks = dict[tuple[Learner, Assignment], list[HandMark]]


def read_hand_marks(course: Course, directory: Directory, notices: list[str]) -> HandMarks:
    marks: HandMarks = defaultdict(list)
    seen: dict[object, _Row] = {}
    for path in course.sheets:
        for row in _rows(path, notices):
            try:
                mark = _hand_mark(row, course, directory)
            except (LookupError, ValueError) as error:
                raise AgentlabError(printable(f"{row.place}: {error}")) from None
            for what in (*mark.decides, mark):
                first = seen.setdefault((mark.learner, mark.assignment, what), row)
                if first is not row:
                    does = "says the same" if what is mark else f"gives {what} too"
                    raise AgentlabError(f"{row.place}: {first.place} {does}. Keep one of them.")
            marks[mark.learner, mark.assignment].append(mark)
    return marks


@dataclass
class _Row:
    path: Path
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def place(self) -> str:
        lines = _filled_lines(read_text(self.path, MAX_BYTES))
        return f"{self.path}, line {lines[min(int(self[LINE]), len(lines) - 1)]}"

    def number(self, column: str) -> float | None:
        if self[column] and amount(self[column]) is None:
            raise ValueError(
                f'"{self[column][:80]}" under {column} is not a plain number. '
                "Write it like 7 or 7.5, with at most two decimal places."
            )
        return amount(self[column])


def _rows(path: Path, notices: list[str]) -> Iterator[_Row]:
    """The rows that say something. Others may be waiting for a marker."""
    header, *rows = read_table(path, _from_header, f"this header: {','.join(COLUMNS)}")
    names = [HEADINGS.get(squash(heading), heading) for heading in header[:-2]]
    absent = [column for column in COLUMNS if column not in names]
    for position, name in enumerate(names):
        if name in COLUMNS and names.count(name) > 1:
            raise AgentlabError(f'{path} has two columns called "{name}". Keep one of them.')
        if name not in COLUMNS and any(row[position] for row in rows):
            if near := difflib.get_close_matches(name.lower(), absent, n=1, cutoff=0.7):
                raise AgentlabError(f'{path} has a column {name!r}. Call it "{near[0]}".')
            notices.append(
                f"The column {name[:80]!r} in {path} is not recognised, so it is ignored."
            )
    for cells in rows:
        row = _Row(path, dict(zip([*names, LINE, OVERFLOW], cells, strict=True)))
        if any(row[key] for key in ("points", "adjust", "days late", "comment", OVERFLOW)):
            yield row


def _hand_mark(row: _Row, course: Course, directory: Directory) -> HandMark:
    if row[OVERFLOW]:
        raise ValueError("It has more cells than the header. Put quotes around text with a comma.")
    for column in ("learner", "assignment", "by"):
        if not row[column]:
            raise ValueError(
                f'Fill in "{column}". Each row must say whose mark it is, and who gave it.'
            )
    learner = directory.find(whole(row["learner"]))
    assignment = course.assignment(row["assignment"])
    item = assignment.item(row["item"]) if row["item"] else None
    is_excused = row["points"].casefold() in ("ex", "excused")
    points, days = None if is_excused else row.number("points"), row.number("days late")
    most = item.points if item else assignment.points
    if row["points"].startswith(("+", "-", "−")):
        raise ValueError('To add or take away points, use the column "adjust".')
    if points is not None and points > float(plain(most)):
        raise ValueError(
            f"{plain(points)} is more than the {plain(most)} points of "
            f'{item.name if item else assignment.name}. For a bonus, use the column "adjust".'
        )
    if abs(adjust := row.number("adjust") or 0) > assignment.points:
        raise ValueError(f"{adjust:g} is more than all the points of {assignment.name}.")
    if item and (is_excused or days is not None):
        raise ValueError('EX and "days late" are for a whole assignment. Leave "item" empty.')
    if days is not None and (days < 0 or not days.is_integer()):
        raise ValueError('"days late" must be a whole number, and 0 means on time.')
    days_late = None if days is None else int(days)
    return HandMark(
        learner,
        assignment,
        item,
        points,
        is_excused,
        adjust or None,
        days_late,
        row["comment"],
        row["by"],
    )


def _from_header(rows: Table) -> Table:
    """Each row also gets the count of filled lines above it, and any cells past the header's."""
    table: Table = []
    header: Sequence[str] = ()
    lines = 0
    for row in rows:
        if not header and {"learner", "assignment"} <= set(map(squash, row)):
            header = row
        elif header and row != header:
            cells = [*row, *[""] * len(header)][: len(header)]
            table.append([*cells, str(lines), "".join(row[len(header) :])])
        lines += len(_filled_lines(" ".join(row)))
    return [[*header, LINE, OVERFLOW], *(table or [[""]])] if header else []


def _filled_lines(text: str) -> list[int]:
    lines = enumerate(text.split("\n"), 1)
    return [number for number, line in lines if re.search(r'[^\s,;|"]', line)]
