"""Who handed in what, and which file counts. It holds summaries; results stay in the store."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.checking.verdict import Status
from agentlab.grading.batch.collect import Found
from agentlab.grading.batch.naming import identity_key
from agentlab.grading.batch.platforms import Identity
from agentlab.grading.batch.roster import Person, Roster


@dataclass(eq=False, slots=True)
class Entry:
    """One file: a row of grades.csv."""

    found: Found
    identity: Identity
    key: str  # of its result in the store
    companions: Mapping[str, str]  # the digests of the files beside it, by path
    counts: bool = False  # whether it gives a mark
    lab: str | None = None
    score: int | None = None
    max_score: int | None = None
    statuses: tuple[Status, ...] = ()  # of each exercise
    published: tuple[str, ...] = ()  # exercises whose answer is the published solution's text


@dataclass(eq=False)
class Learner:
    name: str  # unique in the class
    entries: list[Entry]
    person: Person | None = None
    concerns: list[str] = field(default_factory=list)

    @property
    def identity(self) -> Identity:
        return self.entries[0].identity if self.entries else Identity(self.name, "file")

    @property
    def marks(self) -> dict[str, Entry]:
        """The file that counts for each lab."""
        return {entry.lab: entry for entry in self.entries if entry.lab and entry.counts}

    def ids_on(self, platform: str, downloads: Collection[Path] | None = None) -> list[str]:
        entries = (e for e in self.entries if downloads is None or e.found.source in downloads)
        identities = (entry.identity for entry in entries)
        return list(dict.fromkeys(i.id for i in identities if i.origin == platform and i.id))


@dataclass
class Gradebook:
    learners: list[Learner]
    missing: list[Person]  # on the roster, with no file
    ignored: list[Found]  # files that are not notebooks and stand in for none

    @property
    def rows(self) -> list[tuple[Learner, Entry]]:
        return [(learner, entry) for learner in self.learners for entry in learner.entries]

    @property
    def lab_ids(self) -> list[str]:
        return sorted({lab for learner in self.learners for lab in learner.marks})


def make_gradebook(entries: Iterable[Entry], roster: Roster, ignored: list[Found]) -> Gradebook:
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[identity_key(entry.identity)].append(entry)
    learners = _join_downloads([Learner(own[0].identity.name, own) for own in groups.values()])
    in_doubt: set[Person] = set()
    if roster.people:
        learners, in_doubt = _join_on_roster(learners, roster)
    _tell_namesakes_apart(learners, roster)
    accounted = in_doubt | {learner.person for learner in learners}
    missing = [person for person in roster.people if person not in accounted]
    return Gradebook(sorted(learners, key=lambda one: one.name.casefold()), missing, ignored)


def _join_downloads(learners: list[Learner]) -> list[Learner]:
    """One name in several Moodle downloads, each of another lab, is one learner."""
    by_name: dict[str, list[Learner]] = defaultdict(list)
    for learner in learners:
        if learner.identity.origin == "moodle":
            by_name[learner.name].append(learner)
    for same in by_name.values():
        downloads = {learner.identity.download for learner in same}
        labs = [lab for learner in same for lab in _best(learner)]
        if len(downloads) == len(same) and len(set(labs)) == len(labs):
            _join(same)
    return [learner for learner in learners if learner.entries]


def _join(same: Sequence[Learner]) -> None:
    for other in same[1:]:
        same[0].entries += other.entries
        other.entries = []


def _join_on_roster(learners: list[Learner], roster: Roster) -> tuple[list[Learner], set[Person]]:
    """Match learners to people, never by a guess. Also return the people who may have a file."""
    options = {learner: _people_for(learner, roster) for learner in learners}
    taken = {people[0] for people in options.values() if len(people) == 1}
    # A roster's numbers need not be the platform's. They are used unless a name says otherwise.
    numbers_agree = all(
        people[0] in roster.numbered(learner.identity.id)
        for learner, people in options.items()
        if len(people) == 1 and learner.identity.is_from_platform and learner.identity.id
    )
    claims: dict[Person, list[Learner]] = defaultdict(list)
    for learner, people in options.items():
        if not people and learner.identity.is_from_platform and numbers_agree:
            people += [one for one in roster.numbered(learner.identity.id) if one not in taken]
        if len(people) == 1:
            claims[people[0]].append(learner)
    for person, same in claims.items():
        if len({learner.identity.id for learner in same} - {""}) > 1:
            same = [learner for learner in same if person in roster.numbered(learner.identity.id)]
        if same:
            same[0].name, same[0].person = person.name, person
            _join(same)
    learners = [learner for learner in learners if learner.entries]
    in_doubt = set()
    for learner in learners:
        if not learner.person and options[learner]:
            in_doubt.update(options[learner])
            learner.concerns.append(
                "The name alone does not identify one person on the roster. Give the roster the "
                "platform's ids, or name the folder by the learner's id."
            )
        elif not learner.person:
            learner.concerns.append("Not on the roster.")
    return learners, in_doubt


def _people_for(learner: Learner, roster: Roster) -> list[Person]:
    identity, people = learner.identity, roster.named(learner.name)
    if identity.origin == "blackboard":  # its id is a username
        return list(roster.named(identity.id) or people)
    if identity.origin == "brightspace" and not people:  # some sites add the username to the name
        words = learner.name.split()
        return [
            person
            for login, name in ((words[:1], words[1:]), (words[-1:], words[:-1]))
            for person in roster.named(" ".join(name))
            if person in roster.named("".join(login))
        ]
    return [one for one in people if one in roster.numbered(identity.id)] or list(people)


def _tell_namesakes_apart(learners: Sequence[Learner], roster: Roster) -> None:
    bearers = Counter(learner.name.casefold() for learner in learners)
    on_roster = Counter(person.name.casefold() for person in roster.people)
    used: set[str] = set()
    for learner in learners:
        name = learner.name
        if max(bearers[name.casefold()], on_roster[name.casefold()]) > 1:
            known = (*learner.person.ids, *learner.person.logins) if learner.person else ()
            if mark := learner.identity.id or next(iter(known), ""):
                name = f"{name} ({mark})"
            learner.concerns.append("Another learner has this name. Their marks are kept apart.")
        while name.casefold() in used:
            name += "*"
        learner.name = name
        used.add(name.casefold())


def _best(learner: Learner) -> dict[str, Entry]:
    """The best file for each lab, and of equals the last."""
    graded = (entry for entry in learner.entries if entry.score is not None)
    return {e.lab: e for e in sorted(graded, key=lambda e: e.score or 0) if e.lab}


def count_the_best(learner: Learner) -> None:
    for lab, best in sorted(_best(learner).items()):
        best.counts = True
        files = [entry for entry in learner.entries if entry.lab == lab]
        if len(files) > 1:
            learner.concerns.append(
                f"{len(files)} files for lab {lab}. The best counts: {best.found.file}, "
                f"{best.score} of {best.max_score}."
            )
