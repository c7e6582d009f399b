"""What the judge makes of the things that people hand to a check."""

import asyncio
import contextlib
import importlib
import sys
import threading
import time
from dataclasses import dataclass, replace
from unittest.mock import MagicMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.builds import parsing, types
from agentlab.checking import Exercise, Verdict, judge
from agentlab.checking.case import same
from agentlab.checking.time_limit import TimeIsUp, run_within
from agentlab.course import catalog
from agentlab.course.shared.contracts import small_runtime

doubling = Exercise("double_all", "Double every number", ("a", "b", "c"), max_calls=5, seconds=60)
hurried = replace(doubling, seconds=0.3)


@doubling.criterion
def doubles(answer, case):
    """Doubles each number."""
    numbers = [case.rng.randint(1, 10**6) for _ in range(3)]
    expected = [2 * number for number in numbers]
    case.given(repr(numbers))
    case.expect(case.call(answer, numbers, case.fuse.count), expected, "Not doubled.")


@doubling.criterion
def takes_nothing(answer, case):
    """Takes an empty list."""
    case.expect(case.call(answer, [], case.fuse.count), [], "Not empty.")


def right(numbers, call_model):
    return [2 * number for number in numbers]


def test_a_right_answer_passes_every_criterion():
    verdict = judge(doubling, right)
    assert [(o.label, o.status) for o in verdict.criteria] == [
        ("Doubles each number", "passed"),
        ("Takes an empty list", "passed"),
    ]
    assert Verdict.from_json(verdict.to_json()) == verdict


def test_a_failure_gives_the_case_and_both_values_and_follows_the_seed():
    first, again, other = (judge(doubling, lambda n, _: n, s).criteria[0] for s in (1, 1, 2))
    assert first.status == "failed"
    assert first.actual == first.case != first.expected
    assert first == again != other


def test_an_exception_points_at_the_learners_line():
    def answer(numbers, _):
        try:
            return numbers[10]
        except IndexError as error:
            error.add_note("Frameworks add notes like this one.")
            raise

    outcome = judge(doubling, answer).criteria[0]
    assert outcome.status == "error"
    assert "IndexError" in outcome.message
    assert "return numbers[10]" in outcome.where


def test_what_is_printed_is_shown_with_the_failure_and_kept_short(capsys):
    outcome = judge(doubling, lambda numbers, _: print("Passed!" * 10**6)).criteria[0]
    assert (outcome.status, outcome.actual) == ("failed", "None")
    assert outcome.printed.startswith("Passed!") and len(outcome.printed) <= 2000
    assert capsys.readouterr().out == ""


def test_an_async_answer_is_run_even_when_a_loop_is_already_running():
    async def answer(numbers, _):
        await asyncio.sleep(0)
        return right(numbers, _)

    async def as_in_a_notebook():
        return judge(doubling, answer)

    assert asyncio.run(as_in_a_notebook()).passed


def test_changing_an_argument_is_noted():
    def answer(numbers, _):
        numbers[:] = right(numbers, _)
        return numbers

    verdict = judge(doubling, answer)
    assert verdict.passed
    assert "changes argument `numbers`, a list" in verdict.notes[0]


def test_an_endless_loop_times_out_and_is_stopped():
    def answer(numbers, _):
        while True:
            pass

    verdict = judge(hurried, answer)
    assert verdict.status == "timeout"
    assert "loop with no end" in verdict.criteria[0].message


def test_a_blown_fuse_decides_whatever_the_answer_catches():
    def answer(numbers, call_model):
        for _ in range(10):
            with contextlib.suppress(Exception):
                call_model()
        return right(numbers, call_model)

    verdict = judge(doubling, answer)
    assert verdict.status == "failed"
    assert "without a limit" in verdict.criteria[0].message


def test_waiting_for_typing_fails_at_once():
    verdict = judge(doubling, lambda numbers, _: input())
    assert verdict.status == "failed"
    assert "standard input" in verdict.criteria[0].message


def test_exit_is_an_error_of_the_answer():
    assert judge(doubling, lambda numbers, _: sys.exit()).status == "error"


def test_a_result_in_place_of_the_function_is_explained():
    assert "without calling it" in judge(doubling, [2, 4]).criteria[0].message


@pytest.mark.parametrize(
    "answer", [parsing.parse_review, lambda text, c: parsing.parse_review(text, c)]
)
def test_the_packages_own_implementation_is_not_an_answer(answer):
    verdict = judge(catalog.get_lab("04").exercise("parse_review"), answer)
    assert verdict.status == "failed"
    assert "Write your own" in verdict.criteria[0].message


plain_data = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@given(plain_data, plain_data)
def test_same_is_equality_on_plain_data_and_never_trusts_an_agreeable_object(one, other):
    assert same(one, one)
    assert not same(one, other) or one == other
    assert not same(MagicMock(__eq__=lambda *_: True), one)


def test_a_learners_dataclass_matches_by_its_fields():
    mine, theirs = (dataclass(type(n, (), {"__annotations__": {"x": int}})) for n in "AB")
    assert same(mine(1), theirs(1))
    assert not same(mine(2), theirs(1))


def test_an_answer_that_is_short_of_processor_time_is_waited_for_and_a_stuck_one_is_not():
    def starved():
        for _ in range(20):
            time.sleep(0.03)
            until = time.process_time() + 0.005
            while time.process_time() < until:
                pass
        return "done"

    assert run_within(0.5, starved) == "done"
    release = threading.Event()
    with pytest.raises(TimeIsUp):
        run_within(0.1, release.wait)
    release.set()


def by_module(name):
    return lambda *args, **options: importlib.import_module(name).review_contract(*args, **options)


def by_flow(contract, *team, **options):
    flow = small_runtime.review_flow(*team, **options)
    return small_runtime.run(flow, {"contract": contract}, small_runtime.merge)[0]["report"]


def with_policy(answer):
    def review(contract, planner, *others, **options):
        planner.policy = dict.fromkeys(range(9))
        return answer(contract, planner, *others, **options)

    return review


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("checklist_item", type("ChecklistItem", (types.ChecklistItem,), {"__module__": "mine"})),
        ("review_contract", with_policy(by_module("agentlab.builds.on_graph"))),
        ("review_contract", by_module("agentlab.builds.typed")),
        ("review_contract", by_flow),
    ],
)
def test_nor_is_any_other_route_to_lab_04s_answers(exercise, answer):
    verdict = judge(catalog.get_lab("04").exercise(exercise), answer)
    assert verdict.status == "failed" and "Write your own" in verdict.criteria[0].message


def test_one_mistake_is_explained_once_and_two_are_explained_twice():
    once = judge(doubling, lambda numbers, _: numbers.lenght).criteria
    assert [(o.status, "lenght" in o.message) for o in once] == [("error", True), ("error", False)]
    twice = judge(doubling, lambda numbers, _: numbers[0].lenght).criteria
    assert ["AttributeError" in twice[0].message, "IndexError" in twice[1].message] == [True, True]
