"""A hidden criterion counts like any other, and its cases are for the instructor alone."""

import json

from agentlab.checking import Exercise, judge
from agentlab.grading.running import Result

halve = Exercise("halve", "Halve it", ("a", "b", "c"))


@halve.hidden_criterion
def keeps_the_half(answer, case):
    """Keeps fractions."""
    case.given("the number 4711")
    case.expect(case.call(answer, 4711), 2355.5, "4711 is odd.")


@halve.criterion
def halves(answer, case):
    """Halves an even number."""
    case.expect(case.call(answer, 8), 4, "Not half.")


def test_it_runs_last_counts_and_is_marked_in_the_stored_result():
    result = Result("50", verdicts=(judge(halve, lambda n: print(n) or n // 2),))
    stored = result.to_json()
    criteria = stored["exercises"][0]["criteria"]
    assert [(c["id"], c["status"], c.get("hidden")) for c in criteria] == [
        ("halves", "passed", None),
        ("keeps_the_half", "failed", True),
    ]
    assert result.score == 0 and Result.from_json(stored) == result


def test_a_learner_sees_its_label_and_status_and_nothing_of_its_case():
    result = Result("50", verdicts=(judge(halve, lambda n: print(n) or 0),))
    shown = result.for_learner()
    assert "4711" in json.dumps(result.to_json()) and "4711" not in json.dumps(shown.to_json())
    visible, hidden = shown.verdicts[0].criteria
    assert visible == result.verdicts[0].criteria[0]
    assert (hidden.label, hidden.status) == ("Keeps fractions", "failed")
