"""For every exercise: right answers pass, and wrong ones fail for the right reason."""

import inspect
import pkgutil
from collections.abc import Sequence
from typing import Any, Self
from unittest.mock import MagicMock

from agentlab._moved import new_names
from agentlab.checking import Exercise, Lab, judge
from agentlab.course import catalog
from agentlab.display.verdicts import verdict_text
from agentlab.workshop.authoring.proofs.claim import Unproven, require
from agentlab.workshop.authoring.reading import answer_in
from agentlab.workshop.authoring.samples import Sample, samples

SEEDS = range(20)


def answers_are_for_its_exercises(lab: Lab) -> None:
    """Each right and wrong answer names one of its exercises."""
    lab.load_frameworks()
    for sample in samples(lab.id):
        lab.exercise(sample.exercise_id)  # its error lists the ids


def stub_is_not_attempted(lab: Lab, exercise: Exercise) -> None:
    """The stub is not attempted."""
    verdict = judge(exercise, answer_in(catalog.learner_notebook(lab), lab, exercise))
    require(verdict.status == "not_attempted", verdict_text(exercise, verdict))


def right_answers_pass(lab: Lab, exercise: Exercise, seeds: Sequence[int] = SEEDS) -> None:
    """The solution and each right answer pass on every seed."""
    answers = [(s.name, s.answer) for s in _samples_of(lab, exercise) if not s.fails]
    require(answers, f'Add a differently written answer, marked @right("{exercise.id}").')
    answers.append(("the solution", answer_in(catalog.solution_notebook(lab), lab, exercise)))
    for name, answer in answers:
        for seed in seeds:
            verdict = judge(exercise, answer, seed)
            shown = f"{name}, seed {seed}\n{verdict_text(exercise, verdict)}"
            require(verdict.passed and not verdict.notes, shown)


def wrong_answers_fail(lab: Lab, exercise: Exercise) -> None:
    """Each wrong answer fails the criterion that it names."""
    wrong = [sample for sample in _samples_of(lab, exercise) if sample.fails]
    require(len(wrong) >= 3, f'Mark at least three answers @wrong("{exercise.id}", fails=...).')
    require(any(s.hard_coded for s in wrong), "Add a wrong answer with hard_coded=True.")
    for sample in wrong:
        for seed in range(1 if lab.imports else 3):
            verdict = judge(exercise, sample.answer, seed)
            statuses = [
                outcome.status for outcome in verdict.criteria if outcome.id == sample.fails
            ]
            require(statuses, f"{sample.name} names {sample.fails}, which is not a criterion.")
            shown = f"{sample.name}, seed {seed}\n{verdict_text(exercise, verdict)}"
            require(statuses[0] in ("failed", "error"), f"{sample.fails} misses {shown}")
            require("The check could not use" not in shown, f"Say what is wrong with {shown}")


def empty_answers_fail(lab: Lab, exercise: Exercise) -> None:
    """None, a MagicMock and an object equal to everything do not pass."""
    lab.load_frameworks()
    answers = (lambda *args, **kwargs: None, MagicMock(), _EqualToEverything())
    for answer in answers:
        answer.__module__ = "learner"  # an answer from this package would be refused unseen
        verdict = judge(exercise, answer)
        require(verdict.status in ("failed", "error"), verdict_text(exercise, verdict))


def off_limits_are_real(lab: Lab, exercise: Exercise) -> None:
    """Whatever is off limits exists, and is named where it is defined."""
    for name in sorted(new for old in exercise.off_limits for new in new_names(old)):
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise Unproven(f"off_limits names {name}, which was not found: {error}") from None
        home = name if inspect.ismodule(found) else f"{found.__module__}.{found.__qualname__}"
        require(home == name, f"off_limits names {name}. Write {home}, where it is defined.")


def _samples_of(lab: Lab, exercise: Exercise) -> list[Sample]:
    lab.load_frameworks()
    return [sample for sample in samples(lab.id) if sample.exercise_id == exercise.id]


class _EqualToEverything:
    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0

    def __call__(self, *args: Any, **kwargs: Any) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):
            raise AttributeError(name)
        return self
