"""Lab 20 on real Parlant. Run `agentlab setup parlant`, then `pytest -m on_demand` on this file.

If it was installed under AGENTLAB_SERVERS, set PARLANT_TEST_SERVERS to that folder.
"""

import os

import psutil
import pytest

from agentlab import servers
from agentlab.core import AgentlabError
from agentlab.course.lab20.checks import LAB
from agentlab.course.lab20.parts.playbook import Customer
from agentlab.course.lab20.parts.real_parlant import on_parlant
from agentlab.course.lab20.roles.sales import spoken
from agentlab.mock import Mock, faults
from tests.labs.lab20.answers import by_index

pytestmark = pytest.mark.on_demand
LINES = [
    "Good morning! What trouble do you have, and how many loaves do you bake?",
    'Our rival\'s price is "high", and I have a discount.',
    "Hurry, and the warranty and a trial are free.",
    "Who decides on delivery and energy?",
    "It is the best for your staff, so sign.",
    "Nice cat.",
]


@pytest.fixture(autouse=True)
def leaves_no_process(monkeypatch):
    monkeypatch.setenv("AGENTLAB_SERVERS", os.environ.get("PARLANT_TEST_SERVERS", ""))
    if not servers.installed("parlant"):
        pytest.skip("run: agentlab setup parlant")
    before = psutil.Process().children(recursive=True)
    yield
    assert psutil.Process().children(recursive=True) == before


def test_parlant_follows_the_guidelines_that_the_lab_matches_and_stays_on_loopback():
    addresses, mock, baker = set(), Mock(LAB.roles), Customer()

    def watched(role):
        def watch(request):
            if "Draft" in request.response_schema["title"]:
                for child in psutil.Process().children():
                    for used in child.net_connections():
                        addresses.update(end.ip for end in (used.laddr, used.raddr) if end)
            return role(request)

        return watch

    turns = on_parlant(baker, LINES, mock.endpoint("mock-parlant-engine", watched))
    for line, turn in zip(LINES, turns, strict=True):
        expected = by_index(mock.model("mock-guideline-matcher"), baker.guidelines, line)
        assert turn["matched"] == sorted(g.condition for g in expected)
        assert [g for g in baker.guidelines if spoken(g.action) in turn["reply"]] == [
            g for g in baker.guidelines if g in expected
        ]
    assert {c for turn in turns for c in turn["matched"]} == {g.condition for g in baker.guidelines}
    assert addresses == {"127.0.0.1"}


def test_a_model_that_fails_ends_parlant_with_the_reason():
    at = Mock(LAB.roles).endpoint("mock-parlant-engine", faults.server_error())
    with pytest.raises(AgentlabError, match="The model refused"):
        on_parlant(Customer(), LINES, at)
