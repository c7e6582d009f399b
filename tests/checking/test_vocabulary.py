"""Tables of cases, spies, and exceptions that a criterion expects."""

import pytest

from agentlab.checking import Exercise, judge
from agentlab.core import ModelError, VirtualClock


def verdict_of(test, answer, **table):
    exercise = Exercise("f", max_calls=5)
    test.__doc__ = "It works."
    exercise.criterion(**table)(test)
    return judge(exercise, answer).criteria[0]


def test_a_table_makes_one_case_a_row_and_an_answer_cannot_change_it():
    seen, lists = [], [[1], [2], [3], [4]]

    def test(answer, case, items, letter):
        seen.append((case.number, list(items), letter, case.pick("odd", "even")))
        answer(items)

    verdict_of(test, list.clear, items=lists, letter="abcd")
    assert seen[::3] == [(0, [1], "a", "odd"), (3, [4], "d", "even")]
    assert lists == [[1], [2], [3], [4]]


@pytest.mark.parametrize("table", [{"a": [1, 2], "b": [1]}, {"a": []}])
def test_a_ragged_or_empty_table_is_refused(table):
    with pytest.raises(ValueError, match="one value for each"):
        verdict_of(lambda answer, case, **_: None, print, **table)


def routes(answer, case):
    small, large = case.spy("small"), case.spy("large", lambda order: f"{order}: $4")
    reply = case.call(answer, "tea", small, large)
    case.expect_calls(large.call("tea"))
    case.expect((reply, large.received), ("tea: $4", ["tea"]), "Return its reply.")


def test_an_argument_is_the_same_by_name_as_by_position():
    assert verdict_of(routes, lambda order, small, large: large(order=order)).status == "passed"


def test_other_calls_are_shown_as_they_were_written():
    outcome = verdict_of(routes, lambda order, small, large: small(order, n=2) or large(order))
    assert (outcome.expected, outcome.actual) == (
        "[large('tea')]",
        "[small('tea', n=2), large('tea')]",
    )


def test_a_wrong_call_names_the_function_that_the_learner_knows():
    outcome = verdict_of(routes, lambda order, small, large: large())
    assert "TypeError: large(): missing a required argument: 'order'" in outcome.message


def test_calls_of_a_spy_blow_the_fuse():
    outcome = verdict_of(routes, lambda order, small, large: [small() for _ in range(9)])
    assert outcome.message.startswith("Runaway")


def raising(error):
    def answer():
        raise error

    return answer


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (RuntimeError("x {y}"), "failed"),
        (KeyError(), "error"),
        (NotImplementedError(), "not_attempted"),
    ],
)
def test_expect_no_explains_only_its_own_kind(error, status):
    def test(answer, case):
        with case.expect_no(RuntimeError, "It gave up: {error}"):
            case.call(answer)

    outcome = verdict_of(test, raising(error))
    assert outcome.status == status
    assert (outcome.message == "It gave up: x {y}") is (status == "failed")


def test_attempt_returns_the_error_but_a_stub_is_still_not_attempted():
    def test(answer, case):
        case.expect_type(case.attempt(RuntimeError, answer), RuntimeError)

    assert verdict_of(test, raising(RuntimeError())).status == "passed"
    assert verdict_of(test, raising(NotImplementedError())).status == "not_attempted"


@pytest.mark.parametrize(
    ("mistake", "shown"),
    [
        (lambda tool: tool(1, 2), "TypeError: look_up() takes 1 positional"),
        (lambda tool: tool, "<function look_up>"),
        (lambda tool: VirtualClock(), "<VirtualClock object>"),
        (lambda tool: tool(None), "Your code raised ModelError: No key."),
    ],
)
def test_a_failure_does_not_show_where_the_check_keeps_its_helpers(mistake, shown):
    exercise = Exercise("use")

    @exercise.criterion
    def uses_it(answer, case):
        """Uses the tool."""

        def look_up(key):
            raise ModelError("No key.")

        case.expect(case.call(answer, look_up), 1, "It is not one.")

    (outcome,) = judge(exercise, mistake).criteria
    assert shown in outcome.message + outcome.actual
