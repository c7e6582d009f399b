"""Right and wrong answers that prove a lab's checks."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from agentlab.course import catalog, own

OWN_ANSWERS = "own_answers"
Answer = TypeVar("Answer", bound=Callable[..., Any])


@dataclass(frozen=True)
class Sample:
    lab_id: str
    exercise_id: str
    name: str
    answer: object
    fails: str | None  # the criterion that must catch it; None for a right answer
    hard_coded: bool


_samples: list[Sample] = []


def right(exercise_id: str) -> Callable[[Answer], Answer]:
    """Mark an answer that must pass."""
    return wrong(exercise_id, fails=None)


def wrong(
    exercise_id: str, fails: str | None, hard_coded: bool = False
) -> Callable[[Answer], Answer]:
    """Mark an answer that must not meet the criterion `fails`."""

    def keep(answer: Answer) -> Answer:
        lab_id = answer.__module__.rpartition(".lab")[2][:2]
        _samples.append(Sample(lab_id, exercise_id, answer.__name__, answer, fails, hard_coded))
        return answer

    return keep


def samples(lab_id: str) -> list[Sample]:
    root = catalog.home_of(lab_id)
    is_own = lab_id in own.IDS
    package, files = (
        (OWN_ANSWERS, f"lab{lab_id}") if is_own else (f"tests.labs.lab{lab_id}", "answers")
    )
    if str(root) not in sys.path:
        sys.path.append(str(root))
    for path in sorted(root.joinpath(*package.split(".")).glob(f"{files}*.py")):
        importlib.import_module(f"{package}.{path.stem}")
    return [sample for sample in _samples if sample.lab_id == lab_id]
