"""One learner's mark for one assignment, from their files, the rules and the hand marks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from agentlab.checking import Lab, Verdict
from agentlab.grading.batch.exports import plain
from agentlab.grading.batch.gradebook import Entry
from agentlab.grading.running import Result
from agentlab.grading.term.course_file import Assignment, Item
from agentlab.grading.term.hand_marks import HandMark
from agentlab.grading.term.people import Attempt
from agentlab.support.words import count, listed

NOTHING = "Nothing was handed in."


@dataclass
class Line:
    item: Item
    points: float | None  # None while it waits for a readable file or a marker
    is_by_hand: bool = False


@dataclass
class Grade:
    """`points` is None if there is no mark, and `reason` then says why."""

    assignment: Assignment
    attempts: Sequence[Attempt]
    hand_marks: Sequence[HandMark]
    counted: dict[str, Attempt] = field(default_factory=dict)  # by lab
    lines: list[Line] = field(default_factory=list)
    late: list[tuple[str, float]] = field(default_factory=list)  # why, and the points lost
    concerns: list[str] = field(default_factory=list)  # for the instructor
    points: float | None = None
    reason: str = ""

    @property
    def is_excused(self) -> bool:
        return any(mark.is_excused for mark in self.hand_marks)

    @property
    def is_waiting(self) -> bool:
        return self.points is None and not self.is_excused and self.reason not in ("", NOTHING)

    @property
    def text(self) -> str:
        return "EX" if self.is_excused else "" if self.points is None else plain(self.points)


@dataclass
class Scorer:
    grade: Grade
    due: datetime | None  # for this learner, on the course's clocks
    has_extension: bool
    load: Callable[[str], Result]

    def __post_init__(self) -> None:
        self.assignment, self.rules = self.grade.assignment, self.grade.assignment.settings

    def score(self, is_collected: bool, is_in_doubt: bool) -> Grade:
        grade, hand_marks = self.grade, self.grade.hand_marks
        for lab in self.assignment.labs:
            self._score_lab(lab)
        whole = [mark.points for mark in hand_marks if not mark.item and mark.points is not None]
        is_marked_by_hand = any(mark.gives_points for mark in hand_marks)
        waiting = [line.item for line in grade.lines if line.points is None]
        if grade.is_excused:
            grade.reason = "Excused."
        elif whole:
            self._finish(whole[0])
            grade.lines, grade.late = [], []
        elif waiting:
            labs = sorted({item.lab.id for item in waiting} - grade.counted.keys())
            grade.reason = (
                f"A file could not be graded, and it may be lab {listed(labs)}."
                if labs
                else f"Waiting for a hand mark on {listed(item.name for item in waiting)}."
            )
        elif grade.counted or is_marked_by_hand:
            earned = sum(line.points or 0 for line in grade.lines)
            self._finish(earned - sum(lost for _, lost in grade.late))
            if absent := [lab.id for lab in self.assignment.labs if lab.id not in grade.counted]:
                grade.concerns.append(f"No graded file for lab {listed(absent)}.")
        else:
            grade.lines = []
            self._score_nothing(is_collected, is_in_doubt)
        return grade

    def _finish(self, points: float) -> None:
        points += sum(mark.adjust or 0 for mark in self.grade.hand_marks)
        self.grade.points = float(plain(max(0, points)))

    def _score_nothing(self, is_collected: bool, is_in_doubt: bool) -> None:
        if is_in_doubt:
            self.grade.reason = (
                "A file matches this learner's name, but it is not clear whose it is."
            )
        elif is_collected:
            self.grade.reason = NOTHING
            is_over = not self.due or self.due < self.assignment.local(datetime.now(UTC))
            if self.rules.missing == "zero" and is_over:
                self.grade.points = 0

    def _score_lab(self, lab: Lab) -> None:
        grade = self.grade
        files = [one for one in grade.attempts if one.entry.lab in (lab.id, None)]
        chosen = self._choose([one for one in files if one.entry.score is not None], lab)
        if chosen:
            grade.counted[lab.id], chosen.entry.counts = chosen, True
        earned = self._earned(chosen.entry, lab) if chosen else {}
        by_hand = {mark.item: mark.points for mark in grade.hand_marks if mark.points is not None}
        lines = []
        for item in (item for item in self.assignment.items if item.lab is lab):
            if item in by_hand:
                lines.append(Line(item, by_hand[item], is_by_hand=True))
            elif item in earned:
                lines.append(Line(item, earned[item]))
            elif item.points or not item.question:
                lines.append(Line(item, None if files and item.points else 0))
        grade.lines += lines
        if chosen and (share := self._penalty(days := self._days_late(chosen))):
            why = f"Lab {lab.id} was {count(days, 'day')} late, which costs {share:.0%}"
            grade.late.append((why, share * sum(line.points or 0 for line in lines)))
        if chosen and self._lacks_its_time(chosen):
            taken = "on time, because of the extension" if self.has_extension else "one day late"
            grade.concerns.append(
                f"Canvas says that lab {lab.id} was late, but not by how much. It counts as "
                f'{taken}. To change that, fill in "days late" in the hand marks.'
            )

    def _choose(self, files: Sequence[Attempt], lab: Lab) -> Attempt | None:
        """A resit takes the place of all earlier files, even if it is worse."""
        resits = [one for one in files if one.is_resit]

        def rank(one: Attempt) -> tuple[object, ...]:
            kept = 1 - self._penalty(self._days_late(one))
            points = kept * sum(self._earned(one.entry, lab).values())
            when = (one.order, one.submitted or datetime.min)
            return (when, points) if self.rules.attempt == "latest" else (points, when)

        if len(files) < 2:
            return next(iter(files), None)
        chosen = max(resits or files, key=rank)
        if len({one.entry.found.digest for one in files}) > 1:
            self.grade.concerns.append(
                f"{len(files)} files for lab {lab.id}. The "
                f"{'resit' if resits else self.rules.attempt} counts: {chosen.entry.found.file}."
            )
        return chosen

    def _earned(self, entry: Entry, lab: Lab) -> dict[Item, float]:
        shares = {verdict.id: self._share(verdict) for verdict in self.load(entry.key).verdicts}
        exercises = (
            item for item in self.assignment.items if item.lab is lab and not item.question
        )
        return {item: item.points * shares.get(item.id, 0) for item in exercises}

    def _share(self, verdict: Verdict) -> float:
        if verdict.passed or not self.rules.partial_credit:
            return verdict.passed
        met = sum(outcome.status == "passed" for outcome in verdict.criteria)
        return met / max(1, len(verdict.criteria))

    def _days_late(self, attempt: Attempt) -> int:
        for mark in self.grade.hand_marks:
            if mark.days_late is not None:
                return mark.days_late
        if attempt.is_resit:
            return 0
        if not (attempt.submitted and self.due):
            return int(attempt.entry.identity.late and not self.has_extension)
        after = attempt.submitted.replace(second=0) - self.due
        is_late = after > timedelta(minutes=self.rules.grace_minutes)
        return math.ceil(after / timedelta(days=1)) if is_late else 0

    def _lacks_its_time(self, attempt: Attempt) -> bool:
        is_given = any(mark.days_late is not None for mark in self.grade.hand_marks)
        is_late = attempt.entry.identity.late and not attempt.is_resit
        return is_late and not is_given and self._penalty(1) > 0

    def _penalty(self, days: int) -> float:
        """The share of the points that is lost."""
        if self.rules.max_days_late is not None and days > self.rules.max_days_late:
            return 1
        return min(1, days * self.rules.late_penalty / 100)
