"""One real service at a time, called as the coordinator calls it."""

import sqlite3
from contextlib import closing

import httpx
import pytest

from agentlab.apps.observing import receiving, tracing
from agentlab.apps.reference.failures import Impostor, Unreachable
from agentlab.apps.reference.fleet import fleet_for, signing_keys
from agentlab.apps.reference.processes import ServiceProcess
from agentlab.apps.reference.recovery import with_recovery
from agentlab.apps.reference.service_calls import ServiceCaller
from agentlab.apps.review.session import open_session
from agentlab.course.lab33.parts.mishaps import losing_first_reply
from agentlab.course.lab33.roles import ROLES, cast_from
from agentlab.course.shared.contracts.documents import SHORT_CONTRACT, SHORT_POLICY
from agentlab.mock import Mock


@pytest.fixture
def mock():
    return Mock(ROLES)


@pytest.fixture
def caller(mock, tmp_path):
    session, cast = open_session(tmp_path, "acme", {}), cast_from(mock)
    with (
        receiving() as receiver,
        tracing("coordinator", receiver.url, local_only=True) as traced,
        fleet_for(SHORT_CONTRACT, SHORT_POLICY, cast, session, receiver.url, {}) as fleet,
    ):
        yield ServiceCaller(fleet.services, fleet.keys, traced, print, own={})


def test_an_impostor_is_refused_and_is_sent_nothing(caller, mock):
    item = {"policy_area": "Insurance", "contract_section_id": None}
    comparison = {"item": item, "finding": "missing", "quote": None}
    job = {"policy": SHORT_POLICY, "contract": {}, "comparison": comparison}
    critic = caller.services["critic"]
    critic.settings["key"], its_own_key = signing_keys()
    with pytest.raises(Impostor, match="Refused the critic"):
        caller.job("critic", **job)
    assert (mock.calls, critic.restarts) == ([], 0)

    caller.keys["critic"] = its_own_key  # so it was the key, and nothing else, that stopped it
    assert caller.job("critic", **job).startswith("VERDICT: approve")


def test_a_register_that_dies_after_filing_does_not_file_again(caller, tmp_path):
    caller.own["with_recovery"] = losing_first_reply(with_recovery)
    assert caller.tool("register", "file_report", key="k", report='{"a": 1}') == "1"
    assert caller.services["register"].restarts == 1
    with closing(sqlite3.connect(tmp_path / "register.db")) as register:
        assert register.execute("SELECT * FROM filings").fetchall() == [(1, "k", '{"a": 1}')]

    without_secret = httpx.URL(caller.services["register"].address()).copy_with(path="/mcp")
    assert httpx.post(without_secret, json={}, trust_env=False, timeout=60).status_code == 404


def test_a_service_that_cannot_start_says_why():
    with receiving() as receiver:
        service = ServiceProcess("library", "agentlab.no_such_module:app", receiver.url)
        try:
            with pytest.raises(Unreachable, match=r"did not start.*no_such_module"):
                service.address()
        finally:
            service.stop()
