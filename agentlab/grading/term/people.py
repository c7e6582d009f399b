"""One learner for each person, across all of a term's downloads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agentlab.grading.batch.gradebook import Entry, Learner, make_gradebook
from agentlab.grading.batch.moodle import Worksheet
from agentlab.grading.batch.naming import spelling
from agentlab.grading.batch.roster import Person, Roster


@dataclass(frozen=True)
class Attempt:
    """A file that was handed in for an assignment."""

    entry: Entry
    order: int  # of its download in the course file
    is_resit: bool
    submitted: datetime | None


def roster_from(entries: Iterable[Entry], worksheets: Iterable[Worksheet]) -> Roster:
    """In place of a class list: everyone who is on a worksheet or handed something in."""
    identities = [entry.identity for entry in entries]
    # Moodle's numbers are for one assignment, so they cannot follow a learner through the term.
    numbered = {
        (who.origin, who.id): who for who in identities if who.id and who.origin != "moodle"
    }
    people = [Person(who.name, (who.id,)) for who in numbered.values()]
    people += [Person(row.name, (), row.logins) for sheet in worksheets for row in sheet.rows]
    known = Roster(people)
    others = (who.name for who in identities if who.origin == "moodle" or not who.id)
    names: dict[str, str] = {}
    for name in others:
        if not known.named(name):
            names.setdefault(spelling(name), name)  # so that a later download renames nobody
    return Roster([*people, *map(Person, names.values())])


class People:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._learners: dict[Person | str, Learner] = {}
        bearers = Counter(person.name.casefold() for person in roster.people)
        for number, person in enumerate(roster.people, 1):
            name = person.name
            if bearers[name.casefold()] > 1:
                name += f" ({(*person.ids, *person.logins, number)[0]})"
            self._learners[person] = Learner(name, [], person)

    @property
    def learners(self) -> list[Learner]:
        return sorted(self._learners.values(), key=lambda learner: learner.name.casefold())

    def attempts(
        self, entries: Sequence[Entry], is_resit: bool, worksheet: Worksheet | None
    ) -> tuple[dict[Learner, list[Attempt]], set[Learner]]:
        """Whose each file is, and the learners who may own a file that fits several names."""
        by_source: dict[Path, list[Entry]] = defaultdict(list)
        for entry in entries:
            by_source[entry.found.source].append(entry)
        attempts: dict[Learner, list[Attempt]] = defaultdict(list)
        in_doubt: set[Learner] = set()
        for order, download in enumerate(by_source.values()):
            senders = make_gradebook(download, self._roster, []).learners
            rows = worksheet.place(senders) if worksheet else {}
            for sender in senders:
                row = rows.get(sender) if sender.identity.origin == "moodle" else None
                learner = self._learner(sender, row)
                if not learner.person:
                    in_doubt.update(map(self._learners.__getitem__, self._named(sender)))
                on_sheet = worksheet.submitted(row) if worksheet and row else None
                for entry in sender.entries:
                    submitted = entry.identity.submitted or on_sheet
                    attempts[learner].append(Attempt(entry, order, is_resit, submitted))
                    if entry not in learner.entries:
                        learner.entries.append(entry)
        return attempts, in_doubt

    def _named(self, sender: Learner) -> list[Person]:
        return self._roster.named(sender.identity.name)

    def _learner(self, sender: Learner, row: Person | None) -> Learner:
        """A worksheet's email address tells two learners of one name apart."""
        by_email = [
            one for login in (row.logins if row else ()) for one in self._roster.named(login)
        ]
        if person := by_email[0] if len(by_email) == 1 else sender.person:
            return self._learners[person]
        name = sender.name
        if self._named(sender):  # it must not pass for one of those on the roster
            name += " (not matched)"
        return self._learners.setdefault(spelling(name), Learner(name, [], None, sender.concerns))
