"""Flags find copies and empty passes, and leave independent work alone."""

import pytest

from agentlab.course import catalog
from agentlab.grading.audit import find_flags
from agentlab.grading.for_course import demonstrations, solutions
from tests.grading.copies import DISGUISES, disguised, result_of, right_answers

LAB = catalog.get_lab("04")
SOLUTIONS = solutions(LAB)
KEPT = {name: code for _, name, code in right_answers(LAB)}
OWN = KEPT["answers_cold.parse_review"]


def flags(*answers, key="parse_review", status="passed", learners="abcdef"):
    results = [result_of(LAB, {key: code}, status) for code in answers]
    return find_flags(zip(learners, results, strict=False), [LAB], solutions, demonstrations)


def kinds(*answers, **options):
    return [(flag.learner, flag.kind) for flag in flags(*answers, **options)]


@pytest.mark.parametrize(
    "code",
    [
        "",
        "from somewhere import parse_review",
        "def parse_review(text, comparison):\n    'The brief.'\n    raise NotImplementedError",
        "def parse_review(*_): ...",
        "class Parser:\n    'The brief.'",
        "class Parser(Base):\n    def run(self):\n        return None",
    ],
)
def test_a_stub_is_flagged_only_if_it_passed(code):
    assert kinds(code) == [("a", "no_answer")]
    assert kinds(code, code, status="not_attempted") == []


@pytest.mark.parametrize("how", DISGUISES)
@pytest.mark.parametrize("key", ["parse_review", "review_contract"])
def test_a_disguised_solution_is_flagged_as_that_and_not_as_shared(key, how):
    copies = [disguised(SOLUTIONS[key], how, seed) for seed in (1, 2)]
    assert kinds(*copies, key=key) == [("a", "published"), ("b", "published")]


@pytest.mark.parametrize("status", ["passed", "failed"])
def test_a_long_answer_that_two_learners_share(status):
    other = OWN.replace("VERDICT", "RULING").replace("verdict", "ruling")
    found = flags(OWN, other, disguised(OWN, "all of those"), status=status)
    assert [(flag.learner, flag.kind, flag.group) for flag in found] == [
        ("a", "shared", ("a", "c")),
        ("c", "shared", ("a", "c")),
    ]


def test_two_files_of_one_learner_are_not_sharing():
    assert kinds(OWN, OWN, learners="aa") == []
    assert kinds(*[SOLUTIONS["parse_review"]] * 2, learners="aa") == [("a", "published")]


def test_a_short_answer_and_code_that_the_lab_gave_are_no_evidence():
    assert kinds(*[SOLUTIONS["checklist_item"]] * 2, key="checklist_item") == []
    given = next(cell for cell in demonstrations(LAB) if "def tutorial_review" in cell)
    assert kinds(given, given, key="review_contract", status="failed") == []


def test_independent_answers_are_not_flagged():
    results = [(name, result_of(LAB, {key: code})) for key, name, code in right_answers(LAB)]
    assert len(results) > 6 and find_flags(results, [LAB], solutions, demonstrations) == []


@pytest.mark.parametrize("code", ["x = " + "1 + " * 900 + "1", "x = 0x" + "f" * 9_000, "(" * 999])
def test_odd_code_is_no_crash(code):
    assert kinds(code, status="failed") == []
