import json

import pytest

from agentlab.apps.review.contract import load_contract
from agentlab.apps.review.examples import SAMPLES
from agentlab.apps.review.sections import split_sections
from agentlab.course.shared.contracts.documents import CONTRACT, POLICY
from agentlab.course.shared.contracts.faults import invents_quote
from tests.review.reviewing import review

BUILDS = ["pseudocode", "dataclasses", "graph", "langgraph"]


def always(verdict):
    return lambda role: lambda request: f"VERDICT: {verdict}\nREASON: Because."


def assert_builds_agree(contract, **faults):
    first, *others = (review(contract, build=build, **faults) for build in BUILDS)
    assert others == [first] * 3
    return first


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_the_four_builds_give_the_same_report(path):
    assert [item.policy_area for item in assert_builds_agree(load_contract(path))] == list(POLICY)


def test_the_four_builds_agree_on_real_contracts(shared_data):
    paths = sorted((shared_data / "cuad").glob("*.txt"))
    assert paths
    for path in paths:
        assert_builds_agree(load_contract(path))


def test_the_four_builds_agree_when_an_agent_goes_wrong():
    assert assert_builds_agree(CONTRACT, executor=[invents_quote()]) == review(CONTRACT)
    items = assert_builds_agree(CONTRACT, executor=[invents_quote("Insurance", stubborn=True)])
    assert [item.policy_area for item in items if item.status == "escalated"] == ["Insurance"]
    items = assert_builds_agree(CONTRACT, critic=[always("reject")])
    assert {item.status for item in items} == {"escalated"}


def test_an_invented_quote_is_escalated_even_if_the_critic_approves():
    items = review(CONTRACT, executor=[invents_quote()], critic=[always("approve")])
    assert {(i.status, i.explanation) for i in items} == {
        ("escalated", "The quote is not in the contract.")
    }


def test_a_contract_with_no_headings_or_sentences_is_still_reviewed():
    text = "words " * 3000 + "and this agreement is governed by the laws of Delaware " + "so " * 900
    law, *others = review(split_sections(text))
    assert law.finding == "meets" and law.quote in text and len(law.quote) < 1_500
    assert {item.finding for item in others} == {"missing"}


def test_from_the_examples_to_a_report_under_an_edited_policy(agentlab, tmp_path):
    folder = tmp_path / "mes contrats d'été"
    assert agentlab("review", "--examples", folder).returncode == 0
    policy = folder / "policy.toml"
    policy.write_text(policy.read_text("utf-8").replace("Delaware or New York", "Ohio"), "utf-8")
    assert f"Kept {policy}" in agentlab("review", "--examples", folder).stdout

    done = agentlab("review", folder / "hosting.txt", "--policy", policy, "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["simulated"]) == (0, "", True)
    assert [item["policy_area"] for item in report["items"]] == list(POLICY)
    assert report["items"][0] == {
        "policy_area": "Governing Law",
        "section_id": "12",
        "quote": "This Agreement is governed by the laws of the State of Delaware.",
        "finding": "deviates",
        "status": "approved",
        "explanation": "The clause does not name Ohio.",
    }


def test_the_text_report_says_who_wrote_it_and_shows_no_control_codes(agentlab, tmp_path):
    (tmp_path / "c.txt").write_text("This Agreement is governed by \x07[red]Delaware law.")
    text = " ".join(agentlab("review", "c.txt").stdout.split())
    for said in ("mock model", "not legal advice", "1 meets, 0 deviates, 11 missing", "[red]"):
        assert said in text
    assert "\x07" not in text


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "--examples"),
        (["c.pdf"], "is a PDF"),
        ([SAMPLES / "letter.txt", "--build=pseudocode", "--session=a"], "graph or langgraph"),
    ],
)
def test_a_refusal_has_no_traceback_and_no_report(args, said, agentlab, tmp_path):
    (tmp_path / "c.pdf").write_bytes(b"%PDF-1.7")
    done = agentlab("review", *args, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr and "Traceback" not in done.stderr
