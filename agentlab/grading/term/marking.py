"""Grade every assignment of a course, and work out each learner's standing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.grading.batch.collect import Found
from agentlab.grading.batch.directory import Directory
from agentlab.grading.batch.gradebook import Entry, Gradebook, Learner
from agentlab.grading.batch.marking import Batch, entries_to_regrade
from agentlab.grading.batch.moodle import Worksheet
from agentlab.grading.batch.roster import Roster, read_roster
from agentlab.grading.batch.space import NoRoom
from agentlab.grading.batch.uploads import read_exports
from agentlab.grading.term.course_file import Assignment, Course
from agentlab.grading.term.hand_marks import read_hand_marks
from agentlab.grading.term.people import Attempt, People, roster_from
from agentlab.grading.term.scoring import Grade, Scorer
from agentlab.support.words import count


class Term:
    """Making one reads and checks every input. Nothing runs or is written until `grade`."""

    def __init__(self, course: Course, batch: Batch) -> None:
        self.course, self.batch, self.assignments = course, batch, course.assignments
        self.notices: list[str] = []
        self.exports = read_exports(course.files)
        self.worksheets = {
            one: Worksheet.read(one.moodle) for one in self.assignments if one.moodle
        }
        self._entries: dict[tuple[Path, str], Entry] = {}
        self._ignored: list[Found] = []
        self._attempts: dict[tuple[Learner, Assignment], list[Attempt]] = defaultdict(list)
        self._in_doubt: set[tuple[Learner, Assignment]] = set()
        self.learners = self._find_learners()
        self._directory = Directory(self.learners)
        self._extensions = {one: self._extensions_of(one) for one in self.assignments}
        self._hand_marks = read_hand_marks(course, self._directory, self.notices)
        self._with_files = {assignment for _, assignment in self._attempts}
        marked = {m.assignment for own in self._hand_marks.values() for m in own if m.gives_points}
        self.collected = [one for one in self.assignments if one in self._with_files | marked]
        self.grades: dict[Learner, dict[Assignment, Grade]] = {}

    @property
    def book(self) -> Gradebook:
        missing = [one.person for one in self.learners if one.person and not one.entries]
        learners = [learner for learner in self.learners if learner.entries]
        return Gradebook(learners, missing, list(dict.fromkeys(self._ignored)))

    @property
    def out_of(self) -> float:
        """The most that a total can be so far."""
        return sum(assignment.worth for assignment in self.collected)

    def total(self, learner: Learner) -> float | None:
        """An excused assignment counts as the learner's average on the others."""
        grades = [self.grades[learner][one] for one in self.collected]
        grades = [grade for grade in grades if not grade.is_excused]
        worth = sum(grade.assignment.worth for grade in grades)
        if not worth or all(grade.points is None for grade in grades):
            return None
        earned = sum((g.points or 0) / g.assignment.points * g.assignment.worth for g in grades)
        return earned * self.out_of / worth

    def grade(self, regrade: Sequence[str], chosen: Sequence[Assignment]) -> None:
        """`regrade` names learners whose files for the chosen assignments are run again."""
        within = {a.entry for (_, one), own in self._attempts.items() if one in chosen for a in own}
        again = entries_to_regrade(regrade, self._directory) & within
        self.batch.grade(list(self._entries.values()), again)
        for learner in self.learners:
            self.grades[learner] = {one: self._score(learner, one) for one in self.assignments}
            self._note_concerns(learner)
        for assignment in self.collected:
            self._note_unknown_times(assignment)

    def _find_learners(self) -> list[Learner]:
        on_sheet = Roster(list(self.exports[0].rows) if self.exports else [])
        path = self.course.files.get("roster")
        roster = read_roster(path) if path else on_sheet
        downloads = [
            (one, key, self._list(one, key, paths, roster))
            for one in self.assignments
            for key, paths in (("submissions", one.submissions), ("resits", one.resits))
        ]
        if not roster.people:
            roster = roster_from(self._entries.values(), self.worksheets.values())
        people = People(roster)
        for one, key, entries in downloads:
            worksheet = self.worksheets.get(one) if key == "submissions" else None
            attempts, in_doubt = people.attempts(entries, key == "resits", worksheet)
            self._in_doubt.update((learner, one) for learner in in_doubt)
            for learner, own in attempts.items():
                self._attempts[learner, one] += own
        return people.learners

    def _list(self, one: Assignment, key: str, paths: list[Path], roster: Roster) -> list[Entry]:
        try:
            entries, ignored = self.batch.list_entries(paths, roster)
        except NoRoom:
            raise
        except AgentlabError as error:
            raise one.mistake([key], str(error)) from None
        if paths and not entries:
            self.notices.append(f"{one.place(key)}: there is no notebook in these paths.")
        self._ignored += ignored
        # Two assignments may name one folder.
        places = {path: path.resolve() for path in paths}
        return [
            self._entries.setdefault((places[e.found.source], e.found.file), e) for e in entries
        ]

    def _extensions_of(self, assignment: Assignment) -> dict[Learner, datetime]:
        extensions = {}
        for name, moment in assignment.settings.extensions.items():
            try:
                extensions[self._directory.find(name)] = moment
            except LookupError as error:
                raise assignment.mistake(["extensions", name], str(error)) from None
        return extensions

    def _score(self, learner: Learner, assignment: Assignment) -> Grade:
        key, extension = (learner, assignment), self._extensions[assignment].get(learner)
        grade = Grade(assignment, self._attempts.get(key, []), self._hand_marks.get(key, []))
        due = extension or assignment.settings.due
        scorer = Scorer(
            grade, due and assignment.local(due), bool(extension), self.batch.store.load
        )
        return scorer.score(assignment in self._with_files, key in self._in_doubt)

    def _note_concerns(self, learner: Learner) -> None:
        wanted = set()
        for one, grade in self.grades[learner].items():
            learner.concerns += [f"{one.name}: {concern}" for concern in grade.concerns]
            labs = {None, *(lab.id for lab in one.labs)}
            wanted |= {attempt.entry for attempt in grade.attempts if attempt.entry.lab in labs}
        learner.concerns += [
            f"{entry.found.source.name} contains this learner's lab {entry.lab}, which is not "
            "part of that assignment and does not count."
            for entry in learner.entries
            if entry not in wanted
        ]

    def _note_unknown_times(self, assignment: Assignment) -> None:
        rules = assignment.settings
        grades = [own[assignment] for own in self.grades.values()]
        counted = [one for grade in grades for one in grade.counted.values() if not one.is_resit]
        unknown = [a for a in counted if not a.submitted and a.entry.identity.origin != "canvas"]
        if rules.late_penalty or rules.max_days_late is not None:
            if not rules.due and any(attempt.submitted for attempt in counted):
                self.notices.append(f"{assignment.name} has no `due`, so nobody is late for it.")
            elif rules.due and unknown:
                self.notices.append(
                    f"{assignment.name}: the time of {count(len(unknown), 'file')} is not known, "
                    'so only "days late" in the hand marks can make them late.'
                )
