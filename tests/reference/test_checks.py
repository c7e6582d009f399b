"""The DeepEval checks can fail, and say why."""

from dataclasses import replace

import pytest

from agentlab.apps.review.report import Item
from agentlab.course.lab33.roles import JUDGE, ROLES
from agentlab.course.shared.contracts.documents import SHORT_CONTRACT
from agentlab.mock import Mock

CAP = Item("Cap On Liability", "3", SHORT_CONTRACT["3"], "deviates", "approved", "")
NOTE = "Cap On Liability deviates."


@pytest.mark.parametrize(
    ("item", "note", "judge", "failed", "reason"),
    [
        (CAP, NOTE, ROLES[JUDGE], [], ""),
        (replace(CAP, quote="There is no cap."), NOTE, ROLES[JUDGE], ["quotes"], "0 of 1"),
        (CAP, "All is well.", ROLES[JUDGE], ["note"], "leaves out Cap On Liability"),
        (CAP, "", ROLES[JUDGE], ["note"], "Not judged"),
        (CAP, NOTE, lambda request: "Lovely!", ["note"], "Not judged"),
    ],
    ids=["sound", "invented quote", "silent note", "no note", "unreadable judge"],
)
def test_checks(item, note, judge, failed, reason):
    from agentlab.apps.reference.checks import run_checks

    checks = run_checks(SHORT_CONTRACT, [item], note, Mock({JUDGE: judge}).model(JUDGE))
    failures = [check for check in checks if not check["passed"]]
    assert [check["name"] for check in failures] == failed
    assert all(reason in check["reason"] for check in failures)
