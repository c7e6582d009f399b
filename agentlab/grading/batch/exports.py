"""A gradebook that a platform exported: its people, its columns, and filling them in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.batch.gradebook import Learner
from agentlab.grading.batch.naming import spelling
from agentlab.grading.batch.roster import Person, Roster
from agentlab.grading.batch.tables import Table
from agentlab.support.words import listed, printable

NO_GRADE = {"", "-", "needs grading", "needs marking", "in progress"}
# Words that a column may have beside "Lab 4" and still be that lab's.
PLAIN_WORDS = {"lab", "notebook", "exercises", "assignment", "submission", "code", "autograded"}


@dataclass(frozen=True)
class Column:
    position: int | None  # None for one that the export does not have yet
    heading: str
    name: str  # the assignment's, without what the platform adds to it
    points: float | None


class Mark(NamedTuple):
    share: float | None  # of the column's points; None leaves the grade as it is
    comment: str = ""
    is_excused: bool = False


class Change(NamedTuple):
    """A mark or grade that was given already, and what takes its place."""

    learner: str
    where: str
    old: str
    new: str
    why: str = ""

    def __str__(self) -> str:
        why = f" ({self.why})" if self.why else ""
        return f"{self.learner}, {self.where}: was {self.old}, now {self.new}{why}"


Cells = Mapping[Column, Mapping[Person, str]]


@dataclass
class Export(ABC):
    platform: ClassVar[str]
    excused: ClassVar[str | None] = None  # how an import says so, if it can

    path: Path
    header: list[str]
    rows: dict[Person, list[str]]  # a person's first id is the one in the platform's downloads
    columns: list[Column]

    @abstractmethod
    def table(self, grades: Cells, comments: Cells) -> Table:
        """The file to import, with these columns and no other grades."""

    def new_column(self, name: str, points: float) -> Column | None:
        """A column that the import would create, if the platform can do that."""
        return None

    def written(self, points: float, column: Column) -> str:
        return plain(points)

    def kept(self, cell: str) -> str:
        """A grade that does not change, as the import needs it."""
        value = amount(cell)
        return cell.replace(",", ".") if value is not None and "." not in cell else cell

    def named(self, name: str) -> Column:
        found = [c for c in self.columns if spelling(name) in map(spelling, (c.name, c.heading))]
        if len(found) == 1:
            return found[0]
        if found:
            raise AgentlabError(
                f"{self.path} has {len(found)} assignments called {name!r}. "
                f"Give the whole heading: {_quoted([c.heading for c in found])}."
            )
        raise AgentlabError(
            f"{self.path} has no assignment called {name!r}. It has "
            f"{_quoted([c.name for c in self.columns])}. Use one of these names, "
            f"or create the assignment in {self.platform.title()} and export again."
        )

    def column_of(self, lab: Lab) -> Column:
        """The one column that is surely this lab's, or a new one if none could be."""
        number = re.compile(rf"\blab[ _-]*0*{int(lab.id)}\b(?![.,]\d)", re.IGNORECASE)
        own_words = PLAIN_WORDS | _words(f"{lab.name} {lab.title}")
        possible = [
            column
            for column in self.columns
            if number.search(column.name) or _words(lab.title) == _words(column.name)
        ]
        sure = [c for c in possible if _words(number.sub("", c.name)) <= own_words]
        if len(sure) == 1:
            return sure[0]
        if not possible and (new := self.new_column(title_of(lab), len(lab.exercises))):
            return new
        raise AgentlabError(
            f"It is not clear which assignment in {self.path} is lab {lab.id}. It has "
            f"{_quoted([c.name for c in possible or self.columns])}. Name the right one with "
            "--assignment NAME. The results are saved, so that run will be quick."
        )

    def place(
        self, learners: Sequence[Learner], downloads: Collection[Path] | None = None
    ) -> dict[Learner, Person]:
        """Whose row is whose: by the platform's id alone, else by a login or name that fits one.

        Only ids from `downloads` are used, if it is given.
        """
        # The number in a Brightspace download is not in its export.
        has_ids = self.platform != "brightspace"
        own_ids = {one: one.ids_on(self.platform, downloads) if has_ids else [] for one in learners}
        roster = Roster(list(self.rows))
        by_id = {person.ids[0].casefold(): person for person in self.rows if person.ids}
        placed: dict[Person, Learner] = {}
        for learner in sorted(learners, key=lambda learner: not own_ids[learner]):
            if ids := own_ids[learner]:
                rows = [by_id[one.casefold()] for one in ids if one.casefold() in by_id]
            elif learner.person in self.rows:
                rows = [learner.person]
            else:
                known = learner.person or Person(learner.name)
                matches = [
                    *map(roster.named, (*known.logins, learner.name, learner.identity.name)),
                    # Moodle's numbers are for one assignment, so no roster has them.
                    *map(roster.numbered, () if self.platform == "moodle" else known.ids),
                ]
                rows = next((match for match in matches if len(match) == 1), [])
            if rows:
                placed.setdefault(rows[0], learner)
        return {learner: person for person, learner in placed.items()}

    def fill(self, marks: Mapping[Column, Mapping[Person, Mark]]) -> tuple[Table, list[Change]]:
        """The file to import, and each grade in the export that it would change."""
        grades: dict[Column, dict[Person, str]] = {column: {} for column in marks}
        changes = []
        for column, given in marks.items():
            for person, row in self.rows.items():
                old = "" if column.position is None else row[column.position]
                new = self._grade(given.get(person, Mark(None)), old, column)
                grades[column][person] = self.kept(old) if new is None else new
                is_same = new is None or (amount(old) is not None and amount(old) == amount(new))
                if not is_same and old.casefold() not in NO_GRADE:
                    where = f"{column.name} in {self.platform.title()}"
                    changes.append(Change(person.name, where, old, grades[column][person]))
        comments = {
            column: {person: mark.comment for person, mark in given.items() if mark.comment}
            for column, given in marks.items()
        }
        return self.table(grades, comments), changes

    def _grade(self, mark: Mark, old: str, column: Column) -> str | None:
        if old.casefold() in ("ex", "exempt"):  # excused on the platform
            return None
        if mark.is_excused:
            return self.excused
        if mark.share is None or column.points is None:
            return None
        return self.written(mark.share * column.points, column)


def title_of(lab: Lab) -> str:
    return f"Lab {lab.id}: {lab.title}"


def amount(cell: str) -> float | None:
    """A number such as 7.5, 7,5, 1,000.00 or 1.000,00. "1,000" could mean two things: None."""
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", cell).translate(str.maketrans("−．", "-."))
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    if grouped := re.fullmatch(r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    is_number = re.fullmatch(r"[+-]?(\d{1,9}([.,]\d+)?|[.,]\d+)", text)
    return float(text.replace(",", ".")) if is_number else None


def plain(points: float) -> str:
    """To two decimal places, without zeros at the end."""
    return f"{points + 1e-9:.2f}".rstrip("0").rstrip(".")  # so that a half rounds up


def with_comment(earlier: str, comment: str) -> str:
    """What a marker wrote on the platform stays."""
    return earlier if comment in earlier else f"{earlier} {comment}".strip()


def _words(text: str) -> set[str]:
    return {word.lstrip("0") for word in re.findall(r"[^\W_]+", text.casefold())}


def _quoted(names: Sequence[str]) -> str:
    return printable(listed(f'"{name}"' for name in names)) if names else "no assignments"
