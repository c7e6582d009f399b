"""Three kinds of flag, found in one pass over a class's results."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Generic, Literal, TypeVar

from agentlab.checking.exercise import Lab
from agentlab.grading.audit.shapes import Tokens, shape_of
from agentlab.grading.running import Result

Learner = TypeVar("Learner", bound=Hashable)
Kind = Literal["no_answer", "published", "shared"]

# Lengths are in runs of tokens that the lab does not itself provide. A line has about eight.
SHORTEST_SOLUTION = 30  # there are few ways to write anything shorter
SHORTEST_SHARED = 60
MOST_OF_IT = 0.95  # the share of a solution's runs that a copy holds

MESSAGES: dict[Kind, str] = {
    "no_answer": "It passed, but its code is a stub or could not be found.",
    "published": "It is the published solution, apart from names, type hints and layout.",
    "shared": "Another learner has the same long answer, apart from names, type hints and layout.",
}


@dataclass(frozen=True)
class Flag(Generic[Learner]):
    learner: Learner
    lab: str
    exercise: str
    kind: Kind
    # For "shared": all who have this answer, this learner too.
    group: tuple[Learner, ...] = field(default=(), hash=False)

    @property
    def message(self) -> str:
        """For the instructor. It names nobody."""
        return MESSAGES[self.kind]


def find_flags(
    results: Iterable[tuple[Learner, Result]],
    labs: Sequence[Lab],
    solutions: Callable[[Lab], Mapping[str, str]],
    demonstrations: Callable[[Lab], Collection[str]] = lambda lab: (),
) -> list[Flag[Learner]]:
    """Flag the answers in `results`, which may hold several files of one learner.

    `solutions` gives a lab's answer cells by exercise id. `demonstrations` gives the code that
    every learner was given, which is no evidence of copying.
    """
    by_id = {lab.id: lab for lab in labs}

    @cache
    def course_code(lab_id: str) -> tuple[set[Tokens], dict[str, set[Tokens]]]:
        lab = by_id[lab_id]
        given = set().union(*(shape_of(cell).runs() for cell in demonstrations(lab)))
        return given, {key: shape_of(code).runs() - given for key, code in solutions(lab).items()}

    flags: list[Flag[Learner]] = []
    holders: dict[tuple[str, str, int], dict[Learner, None]] = defaultdict(dict)
    for learner, result in results:
        if result.lab is None or result.lab not in by_id:
            continue
        given, published = course_code(result.lab)
        for verdict in result.verdicts:
            shape = shape_of(result.answers.get(verdict.id, ""))
            runs, solution = shape.runs() - given, published.get(verdict.id, set())
            if shape.is_stub or not shape.statements:
                if verdict.passed:
                    flags.append(Flag(learner, result.lab, verdict.id, "no_answer"))
            elif _is_copy(runs, solution):
                flags.append(Flag(learner, result.lab, verdict.id, "published"))
            elif len(runs) >= SHORTEST_SHARED:
                holders[result.lab, verdict.id, hash(shape)][learner] = None
    for (lab_id, exercise_id, _), learners in holders.items():
        if len(group := tuple(learners)) > 1:
            flags += [Flag(learner, lab_id, exercise_id, "shared", group) for learner in group]
    return list(dict.fromkeys(flags))


def _is_copy(runs: set[Tokens], solution: set[Tokens]) -> bool:
    return len(solution) >= SHORTEST_SOLUTION and len(runs & solution) >= MOST_OF_IT * len(solution)
