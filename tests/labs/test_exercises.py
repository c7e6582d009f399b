"""For every exercise: right answers pass, wrong ones fail for the right reason."""

import pytest

from agentlab.workshop.authoring.proofs import checks
from tests.labs.material import each_exercise, each_lab

FIRST_SEEDS, FIRST_FRAMEWORK_SEEDS = 3, 2


def first_seeds(lab):
    return FIRST_FRAMEWORK_SEEDS if lab.imports else FIRST_SEEDS


@each_lab
def test_each_kept_answer_names_an_exercise(lab):
    checks.answers_are_for_its_exercises(lab)


@each_exercise
def test_the_stub_is_not_attempted(lab, exercise):
    checks.stub_is_not_attempted(lab, exercise)


@each_exercise
def test_right_answers_pass(lab, exercise):
    checks.right_answers_pass(lab, exercise, checks.SEEDS[: first_seeds(lab)])


@pytest.mark.on_demand
@each_exercise
def test_right_answers_pass_on_the_other_seeds(lab, exercise):
    checks.right_answers_pass(lab, exercise, checks.SEEDS[first_seeds(lab) :])


@each_exercise
def test_what_is_off_limits_exists(lab, exercise):
    checks.off_limits_are_real(lab, exercise)


@each_exercise
def test_wrong_answers_fail_the_criterion_they_should(lab, exercise):
    checks.wrong_answers_fail(lab, exercise)


@each_exercise
def test_empty_and_agreeable_answers_do_not_pass(lab, exercise):
    checks.empty_answers_fail(lab, exercise)
