"""The best verdict so far on each exercise, kept outside the kernel."""

from dataclasses import astuple, replace

from agentlab.checking.exercise import Exercise, Lab
from agentlab.checking.verdict import BEST_FIRST, Outcome, Status, Verdict

MOST_NOTES = 20


class Scoresheet:
    def __init__(self, lab: Lab) -> None:
        self._exercises = {exercise.id: exercise for exercise in lab.exercises}
        self._best: dict[str, Verdict] = {}
        self._notes: dict[str, None] = {}  # ordered, and a replay repeats none
        self._errors: dict[str, str] = {}

    def record(self, verdict: Verdict, at_the_end: bool = False) -> None:
        """Raise ValueError for a verdict that the judge could not have given."""
        criteria = self._exercises[verdict.id].criteria
        texts = [*verdict.notes, *(text for o in verdict.criteria for text in astuple(o)[:-1])]
        passed = [outcome.id for outcome in verdict.criteria if outcome.status == "passed"]
        if (
            verdict.status not in BEST_FIRST
            or [o.hidden for o in verdict.criteria] != [c.hidden for c in criteria]
            or not all(isinstance(text, str) for text in texts)
            or (verdict.passed and passed != [criterion.id for criterion in criteria])
        ):
            raise ValueError("not a verdict")
        if verdict.still_running:  # its advice to restart the kernel has been taken
            verdict = replace(verdict, notes=(), still_running=False)
        earlier = self._best.get(verdict.id)
        if earlier and at_the_end and verdict.passed and not earlier.passed:
            self.note(f"{verdict.id} did not pass at its check, but did after the last cell.")
        if not earlier or _rank(verdict) < _rank(earlier):
            self._best[verdict.id] = verdict

    def record_mishap(self, exercise: Exercise, status: Status, what: str) -> Verdict:
        """Give a verdict on a check that its kernel did not survive."""
        message = f"The check could not finish: your code {what}."
        outcomes = _untried(exercise)
        first = [replace(outcome, status=status, message=message) for outcome in outcomes[:1]]
        verdict = Verdict(exercise.id, status, (*first, *outcomes[1:]))
        self.record(verdict)
        return verdict

    def note(self, text: str) -> None:
        if len(self._notes) < MOST_NOTES:
            self._notes[text] = None

    def note_error(self, place: str, error: str) -> None:
        if len(self._errors) < MOST_NOTES // 4:
            self._errors[place] = f"{place} raised {error[:200]}"

    def notes(self) -> list[str]:
        """A cell's error is worth a look only if it may have cost a mark."""
        is_perfect = all(verdict.passed for verdict in self.verdicts())
        return [*self._notes, *(() if is_perfect else self._errors.values())]

    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(
            self._best.get(exercise.id) or Verdict(exercise.id, "not_attempted", _untried(exercise))
            for exercise in self._exercises.values()
        )


def _rank(verdict: Verdict) -> tuple[int, int]:
    """Between two verdicts of one status, the one that got further makes better feedback."""
    met = sum(outcome.status == "passed" for outcome in verdict.criteria)
    return BEST_FIRST.index(verdict.status), -met


def _untried(exercise: Exercise) -> tuple[Outcome, ...]:
    return tuple(c.outcome("not_attempted") for c in exercise.criteria)
