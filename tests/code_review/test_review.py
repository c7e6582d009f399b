"""The whole review, on both frameworks and as a command."""

import asyncio
import json
import shutil
import sysconfig
from collections import Counter
from pathlib import Path

import pytest

from agentlab.apps.code_review.frameworks import FRAMEWORKS
from agentlab.apps.code_review.report import as_text
from agentlab.apps.code_review.review import review_code
from agentlab.apps.code_review.types import AREAS, Source
from agentlab.core import AgentlabError
from agentlab.course.lab14.parts.shop import LOGIN, ORDERS, SHOP, STOCK
from agentlab.course.lab14.parts.views import audit
from agentlab.course.lab14.roles import EXPERT, LEAD, ROLES
from agentlab.course.lab14.roles.faults import claims, invents_finding, is_down
from agentlab.mock import Answer, Mock, Profile
from agentlab.mock.faults import broken_json, fault, meets

pytestmark = pytest.mark.xdist_group("code_review")
on_both = pytest.mark.parametrize("framework", FRAMEWORKS)
TEN_MODULES = "pdb pydoc shelve tarfile subprocess uuid webbrowser timeit trace smtplib"


def review(sources, framework="autogen", expert=(), lead=(), profile=None, **options):
    mock = Mock(ROLES)
    endpoints = dict.fromkeys(AREAS, mock.endpoint(EXPERT, *expert, profile=profile))
    endpoints["lead"] = mock.endpoint(LEAD, *lead)
    return asyncio.run(review_code(sources, FRAMEWORKS[framework], endpoints, **options)), mock


def places(result):
    return {(finding.expert, finding.file, finding.line) for finding in result.findings}


@on_both
def test_the_experts_overlap_and_the_lead_sees_no_code(framework):
    gate = meets(3, seconds=120)
    result, mock = review([ORDERS], framework, [gate])
    lines = {"security": (9, 15), "performance": (7, 23), "style": (4, 16)}
    assert places(result) == {(area, "orders.py", n) for area in AREAS for n in lines[area]}
    assert (result.conclusion.status, result.conclusion.is_ready_for_user) == ("complete", True)
    assert gate.met
    assert not any(f.quote in mock.calls[-1].request.text for f in result.findings)


def test_a_fix_removes_its_finding_and_clean_code_has_none():
    before, _ = review([LOGIN, STOCK])
    after, _ = review([Source(LOGIN.name, LOGIN.text.replace("pickle", "json"))])
    assert places(before) - places(after) == {("security", "login.py", 18)}
    assert {finding.file for finding in before.findings} == {"login.py"}


@on_both
def test_a_failed_expert_makes_it_incomplete_whatever_the_lead_claims(framework):
    boast = claims(status="complete", is_ready_for_user=True)
    result, _ = review([LOGIN], framework, [is_down("style")], [boast])
    assert (result.conclusion.status, result.conclusion.is_ready_for_user) == ("incomplete", False)
    assert result.problems == [
        "The style review of login.py failed: The style expert's model is down (simulated)."
    ]
    assert {finding.expert for finding in result.findings} == {"security"}


@on_both
def test_a_failed_lead_loses_no_finding(framework):
    result, _ = review([LOGIN], framework, lead=[broken_json()])
    assert (result.conclusion.status, len(result.findings)) == ("incomplete", 4)
    assert "lead's summary failed" in result.problems[0]


@on_both
def test_a_small_context_is_a_failure_and_not_a_review_of_less(framework):
    result, _ = review([LOGIN], framework, profile=Profile(context_limit=100))
    assert (len(result.problems), result.findings) == (3, [])


def test_a_model_that_is_down_is_not_asked_about_every_file():
    many = [Source(f"{n}.py", "x = 1") for n in range(30)]
    result, mock = review(many, expert=[is_down("style")], focus="style")
    assert len(mock.calls) < 10
    assert all(source.name in result.problems[0] for source in many)


@pytest.mark.parametrize(("stubborn", "replies", "warnings"), [(False, 2, 0), (True, 3, 1)])
def test_an_invention_is_withdrawn_or_becomes_a_warning(stubborn, replies, warnings):
    result, mock = review([LOGIN], expert=[invents_finding(stubborn=stubborn)], focus="security")
    assert Counter(call.model for call in mock.calls) == {LEAD: 2, EXPERT: replies}
    assert Counter(f.severity for f in result.findings) == Counter(
        high=2, medium=1, warning=warnings
    )


def test_an_expert_that_rambles_gets_three_replies_and_fails():
    rambles = fault("rambles", lambda role, request: Answer("Nice \x1b[2J code."))
    result, mock = review([STOCK], expert=[rambles])
    assert (len(mock.calls), len(result.problems)) == (10, 3)
    assert "\x1b" not in as_text(result)


def test_a_file_larger_than_the_context_loses_no_finding():
    padding = "".join(f"def _f{n}(x):\n    return x + {n}\n" for n in range(1200))
    dense = "".join(f"def _g{n}(x):\n    return run(x)\n" for n in range(70))
    source = Source("big.py", f"from os import system as run\n{padding}{dense}")
    result, _ = review([source], profile=Profile(context_limit=8192), focus="security")
    assert result.problems == []
    assert [f.line for f in result.findings] == list(range(2403, 2542, 2))


def test_the_focus_narrows_the_review():
    result, _ = review(SHOP, focus="Why is orders.py slow?")
    assert places(result) == {("performance", "orders.py", 7), ("performance", "orders.py", 23)}
    with pytest.raises(AgentlabError, match="nothing to review"):
        review(SHOP, lead=[claims(assignments=[])], focus="style")


def test_the_audit_notices_a_crew_that_breaks_every_rule():
    mock = Mock(ROLES)
    for _ in range(4):
        mock.model(EXPERT).ask(LOGIN.listing)
    mock.model(LEAD).ask(LOGIN.listing * 9)
    assert audit(mock, SHOP).text.count(" NO ") == 5


def test_the_command_writes_the_contract_and_never_runs_the_code(agentlab, tmp_path):
    (tmp_path / "app.py").write_text("open('ran', 'w')\neval(input())\n")
    run = agentlab("review-code", "app.py")
    results = json.loads((tmp_path / "review_results.json").read_text())
    assert (run.returncode, results["status"], results["is_ready_for_user"]) == (
        0,
        "complete",
        True,
    )
    (finding,) = results["findings"]
    expected = {"expert": "security", "severity": "high", "file": "app.py", "line": 2}
    assert finding.items() >= expected.items()
    assert finding["message"] in results["final_report_summary"]
    assert len(run.stderr.splitlines()) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app.py", "review_results.json"]


def test_the_command_reaches_a_real_model_and_reports_a_broken_file(agentlab, tmp_path):
    def one_model(request):
        return ROLES[EXPERT if request.response_schema is None else LEAD](request)

    server = Mock({"theirs": one_model})
    env = {"AGENTLAB_MODEL": "theirs", "AGENTLAB_BASE_URL": server.endpoint("theirs").base_url}
    (tmp_path / "login.py").write_text(LOGIN.text)
    (tmp_path / "broken.py").write_text("def f(:")
    run = agentlab("review-code", ".", "--framework", "AutoGen", "--out", "out/r.json", env=env)
    results = json.loads((tmp_path / "out" / "r.json").read_text())
    assert (run.returncode, results["status"], results["model"]) == (1, "incomplete", "theirs")
    assert (len(results["findings"]), len(server.calls)) == (4, 4)
    assert "broken.py, line 1: syntax error" in run.stdout


@pytest.mark.on_demand
def test_every_line_cited_in_ten_standard_modules_shows_its_quote(agentlab, tmp_path):
    for name in TEN_MODULES.split():
        shutil.copy(Path(sysconfig.get_path("stdlib"), f"{name}.py"), tmp_path)
    assert agentlab("review-code", ".").returncode == 0
    findings = json.loads((tmp_path / "review_results.json").read_text())["findings"]
    assert {finding["expert"] for finding in findings} == set(AREAS)
    for finding in findings:
        lines = (tmp_path / finding["file"]).read_text("utf-8").split("\n")
        assert finding["severity"] != "warning"
        assert finding["quote"] in lines[finding["line"] - 1]
