"""The class list, and which of its people a name or number stands for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.grading.batch.naming import spelling, squash
from agentlab.grading.batch.tables import Table, read_table, whole

HEADINGS = {
    "name": "(full|student|learner|display|sortable)?name|student|learner"
    "|vollstandigername|nomcomplet|nombrecompleto",
    "first": "(students?|learners?|user|legal)?(first|given|fore)names?|first"
    "|vorname|prenom|nombre",
    "last": "(students?|learners?|user|legal)?(last|family|sur)names?|last"
    "|nachname|familienname|nom|nomdefamille|apellidos?",
    "id": "(student|learner|user|sisuser|canvas|canvasuser|orgdefined)?id(number)?|identifier|sid"
    "|student(number|no)|matrikelnummer",
    "login": "(student|learner)?(e?mail(address|adresse)?|(sis)?login(id)?|username|netid)",
}
# Rows of a Canvas export, and those that people add under a table.
NOT_PEOPLE = {"pointspossible", "studenttest", "teststudent", "total", "totals", "average"}


@dataclass(frozen=True)
class Person:
    name: str
    ids: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()


class Roster:
    def __init__(self, people: Sequence[Person] = ()) -> None:
        self.people = list(dict.fromkeys(people))
        self._by_name: dict[str, list[Person]] = defaultdict(list)
        self._by_id: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            words = re.split(r"[\s,]+", person.name)
            # Every rotation, so that "Lovelace, Ada" and Canvas's "lovelaceada" find Ada Lovelace.
            names = ["".join(words[turn:] + words[:turn]) for turn in range(len(words[:20]))]
            names += [*person.logins, *(login.partition("@")[0] for login in person.logins)]
            for name in set(map(squash, names)) - {""}:
                self._by_name[name].append(person)
            for key in set(map(_id_key, person.ids)) - {""}:
                self._by_id[key].append(person)

    def named(self, text: str) -> list[Person]:
        """Everyone whose name, login or id this is. The same spelling outranks a near one."""
        near = self._by_name.get(squash(text), [])
        exact = [person for person in near if spelling(person.name) == spelling(text)]
        return exact or near or self.numbered(text)

    def numbered(self, text: str) -> list[Person]:
        return self._by_id.get(_id_key(text), [])


def _id_key(text: str) -> str:
    return squash(text).removeprefix("participant").lstrip("0")  # spreadsheets drop leading zeros


def read_roster(path: Path) -> Roster:
    header, *rows = read_table(
        path,
        _from_header,
        "a header with Name, or First name and Last name (ID and Email help), "
        "then a row for each learner, saved as CSV.",
    )
    _require_names(path, header, rows)
    return Roster([person for row in rows if (person := person_in(header, row))])


def _require_names(path: Path, header: Sequence[str], rows: Table) -> None:
    """Refuse a roster whose names are under headings that are not known: it would match nobody."""
    meanings = set(map(_meaning, header))
    if "name" in meanings or {"first", "last"} <= meanings:
        return
    for heading, *cells in zip(header, *rows, strict=True):
        words = {cell for cell in cells if len(cell) > 1 and not re.search(r"[\d@]", cell)}
        if not _meaning(heading) and len(words) > len(cells) / 2:
            raise AgentlabError(
                f"The column {heading[:80]!r} in {path} seems to hold names, but its heading is "
                "not recognised. Call the name columns Name, or First name and Last name."
            )


def person_in(header: Sequence[str], row: Sequence[str]) -> Person | None:
    cells: dict[str, list[str]] = defaultdict(list)
    for heading, cell in zip(header, row, strict=True):
        if cell:
            # Brightspace writes # before an id or a username.
            cells[_meaning(heading)].append(" ".join(cell.removeprefix("#").split()))
    first, last, full = cells["first"][:1], cells["last"][:1], cells["name"][:1]
    if first and full and not last and squash(first[0]) not in squash(full[0]):
        last = full  # beside a first name, "Name" is the family name
    parts = first + last if first and last else full or first or last
    name = " ".join(parts or cells["login"][:1] or cells["id"][:1])
    if not squash(name) or squash(name) in NOT_PEOPLE:
        return None
    return Person(name, tuple(map(whole, cells["id"])), tuple(cells["login"]))


def _meaning(heading: str) -> str:
    word = squash(heading)
    return next((kind for kind, forms in HEADINGS.items() if re.fullmatch(forms, word)), "")


def _from_header(rows: Table) -> Table:
    known = [sum(bool(_meaning(cell)) for cell in row) for row in rows[:20]]
    return rows[known.index(max(known)) :] if any(known) else []
