"""What every lab must show before a learner meets it. A proof's docstring is its claim."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial

from agentlab.checking import Lab
from agentlab.core import AgentlabError
from agentlab.workshop.authoring.proofs import checks, running, shape
from agentlab.workshop.authoring.proofs.claim import Unproven

OF_A_LAB = (
    shape.notebooks_are_current,
    shape.outputs_are_clean,
    shape.has_its_sections,
    shape.quiz_cannot_be_guessed,
    checks.answers_are_for_its_exercises,
    running.untouched_lab_runs,
    running.solution_runs,
)
OF_AN_EXERCISE = (
    shape.has_its_cells_and_hints,
    checks.stub_is_not_attempted,
    checks.right_answers_pass,
    checks.wrong_answers_fail,
    checks.empty_answers_fail,
    checks.off_limits_are_real,
)


def attempt_all(lab: Lab) -> Iterator[tuple[str, str]]:
    """Each claim, with what stands against it, or with "" if it holds."""
    for of_a_lab in OF_A_LAB:
        yield inspect.getdoc(of_a_lab) or "", _attempt(partial(of_a_lab, lab))
    for exercise in lab.exercises:
        for proof in OF_AN_EXERCISE:
            yield f"{exercise.id}: {inspect.getdoc(proof)}", _attempt(partial(proof, lab, exercise))


def _attempt(proof: Callable[[], None]) -> str:
    try:
        proof()
    except (Unproven, AgentlabError) as error:
        return str(error)
    except Exception as error:  # the author's own code runs in a proof
        return f"{type(error).__name__}: {error}"
    return ""
