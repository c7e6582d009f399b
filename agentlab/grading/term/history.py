"""What changed since the last run, and who changed it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from agentlab.grading.batch.exports import Change
from agentlab.grading.term.marking import Term
from agentlab.grading.term.scoring import Grade

HEADER = ("time", "learner", "assignment", "old", "new", "by", "what")


@dataclass
class Record:
    """A mark, and enough about it to say later why it changed."""

    mark: str = ""
    files: list[str] = field(default_factory=list)  # the digests of what was handed in
    results: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)  # each hand mark's author and effect

    @classmethod
    def of(cls, grade: Grade) -> "Record":
        entries = [attempt.entry for attempt in grade.attempts]
        files = [digest for e in entries for digest in (e.found.digest, *e.companions.values())]
        return cls(
            grade.text,
            sorted(digest[:16] for digest in files),
            sorted(" ".join(entry.statuses) for entry in entries),
            [[m.by, m.action + (m.comment and f": {m.comment}")] for m in grade.hand_marks],
        )

    def causes(self, old: "Record") -> Iterator[tuple[str, str]]:
        """Who did what between the old record and this one."""
        added = [(by, what) for by, what in self.rows if [by, what] not in old.rows]
        removed = [(by, what) for by, what in old.rows if [by, what] not in self.rows]
        yield from added
        yield from (("", f"removed the row in which {by} {what}") for by, what in removed)
        if not old.mark or self.mark == old.mark:
            return
        if self.files != old.files:
            yield "", "the files that were handed in changed"
        elif self.results != old.results:
            yield "", "the same files were graded again"
        elif not added and not removed:
            yield "", "the course file's rules changed, or the files were graded again"


class History:
    """It is kept in the store, so editing or deleting history.csv loses nothing."""

    def __init__(self, term: Term) -> None:
        self._store = term.batch.store
        kept = self._store.recall("term") or {"marks": [], "history": []}
        before = {(learner, name): Record(**record) for learner, name, record in kept["marks"]}
        self._now = {
            (learner.name, assignment.name): Record.of(grade)
            for learner, grades in term.grades.items()
            for assignment, grade in grades.items()
        }
        self.rows: list[list[str]] = kept["history"]
        self.changes: list[Change] = []
        self.notices: list[str] = []
        self.has_removals = False
        time = datetime.now(UTC).astimezone(term.course.zone).isoformat(timespec="seconds")
        for key in self._now | before:
            self._compare(time, key, before.get(key, Record()), self._now.get(key))

    def _compare(self, time: str, key: tuple[str, str], old: Record, new: Record | None) -> None:
        if new is None:
            causes = [("", "the learner or the assignment is no longer in the course")]
            new, causes = Record(), causes if old.mark else []
        else:
            causes = list(new.causes(old))
        self.rows += [[time, *key, old.mark, new.mark, by, what] for by, what in causes]
        if old.mark and old.mark != new.mark:
            why = "; ".join(f"{by} {what}".strip() for by, what in causes)
            self.changes.append(Change(*key, old.mark, new.mark or "no mark", why))
            self.has_removals |= not new.mark
        if old.rows and new.rows and old.files != new.files:
            self.notices.append(
                f"{key[0]}'s files for {key[1]} changed after they were marked by hand. "
                "The hand marks still apply, so check that they should."
            )

    def save(self) -> None:
        marks = [[*key, asdict(record)] for key, record in self._now.items()]
        self._store.remember("term", {"marks": marks, "history": self.rows})
