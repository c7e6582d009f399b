"""The best verdict so far on each exercise, kept outside the kernel."""

from dataclasses import astuple, replace

from agentlab.checking.exercise import Exercise, Lab
from agentlab.checking.verdict import BEST_FIRST, Outcome, Status, Verdict
from agentlab.grading.running.undefined import Raised

MOST_NOTES = 20
MOST_ERRORS = 200


class Scoresheet:
    def __init__(self, lab: Lab) -> None:
        self._exercises = {exercise.id: exercise for exercise in lab.exercises}
        self._best: dict[str, Verdict] = {}
        self._notes: dict[str, None] = {}  # ordered, and a replay repeats none
        self._provisional: set[str] = set()  # verdicts from before the thorough run
        self.errors: dict[Raised, None] = {}
        self.being_judged: dict[str, str] = {}  # the code of each exercise's latest answer
        self.answers: dict[str, str] = {}  # the code that earned its best verdict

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
        is_provisional = verdict.id in self._provisional
        if earlier and at_the_end and verdict.passed and not earlier.passed:
            self.note(f"{verdict.id} did not pass at its check, but did after the last cell.")
        if not earlier or (_rank(verdict), not is_provisional) < (_rank(earlier), True):
            self._best[verdict.id] = verdict
            self._provisional.discard(verdict.id)
            self.answers[verdict.id] = self.being_judged.get(verdict.id, "")

    def start_again(self) -> None:
        """Keep the verdicts, but let a new one replace its equal: it will explain more."""
        self._provisional = set(self._best)
        self.errors.clear()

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

    def note_error(self, raised: Raised) -> None:
        if len(self.errors) < MOST_ERRORS:
            self.errors[raised] = None

    def notes(self) -> list[str]:
        """A cell's error is worth a look only if it may have cost a mark."""
        if self.is_perfect():
            return list(self._notes)
        shown = {outcome.where for verdict in self.verdicts() for outcome in verdict.criteria} - {
            ""
        }
        # The check of an answer that is missing can only fail, and its verdict says so already.
        missing = [f"NameError: name {e.name!r}" for e in self._exercises.values()]
        errors = [
            f"{raised.place} raised {raised.error}"
            + (raised.where and f" ({raised.where.removeprefix(f'{raised.place}, ')})")
            for raised in self.errors
            if raised.where not in shown and not raised.error.startswith(tuple(missing))
        ]
        return [*self._notes, *errors[: MOST_NOTES // 4]]

    def mentions(self, error: str) -> bool:
        """Whether a cell or a check met this error."""
        messages = [outcome.message for verdict in self.verdicts() for outcome in verdict.criteria]
        return any(error in text for text in (*messages, *(r.error for r in self.errors)))

    def is_perfect(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts())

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
