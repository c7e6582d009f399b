"""Lab 22's worked answers, on failures that its checks leave out."""

import asyncio
import base64
import json

import pytest

pytest.importorskip("a2a")

from a2a.utils.signing import SignatureVerificationError

from agentlab.checking import Case
from agentlab.course import catalog
from agentlab.course.lab22.checks.peers import Caller, RemoteAgent, assess, card_for
from agentlab.course.lab22.parts.college import COPIED, OWN_WORK, compare_with_archive, new_keys
from agentlab.course.shared.jsonrpc_wire import local_client
from agentlab.support.hosting import hosted_at
from tests.labs.material import answer_in

pytestmark = pytest.mark.xdist_group("lab22")
CLEAR = {"overlap": 0, "source": "none"}


def solution(name):
    lab = catalog.get_lab("22")
    return answer_in(catalog.solution_notebook(lab), lab, lab.exercise(name))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (["COMPLETED", CLEAR], "0 reports"),
        ([CLEAR, "COMPLETED", "WORKING"], "TASK_STATE_WORKING"),
        (["INPUT_REQUIRED"], "TASK_STATE_INPUT_REQUIRED"),
        ([{"overlap": "low"}, "COMPLETED"], "TypeError"),
    ],
)
def test_events_out_of_order_or_of_the_wrong_kind_hold_the_essay(script, reason):
    remote = RemoteAgent()
    remote.script = script
    state, mock = asyncio.run(assess(solution("assessor"), Case("", 0, 5), remote, OWN_WORK))
    assert (state["decision"], mock.calls) == ("held", [])
    assert reason in state["note"]


@pytest.mark.parametrize(
    "header", [{"kid": "office", "alg": "none"}, {"kid": ["office"], "alg": "ES256"}, {}, []]
)
def test_a_card_with_an_odd_signature_header_is_refused(header):
    card = card_for("http://127.0.0.1")
    protected = base64.urlsafe_b64encode(json.dumps(header).encode()).decode().rstrip("=")
    card.signatures.add(protected=protected, signature="AA")
    with pytest.raises(SignatureVerificationError):
        asyncio.run(solution("connect")(card, {"office": new_keys()[1]}, None))


def test_a_task_that_hangs_can_be_cancelled():
    async def hangs(essay):
        await asyncio.Event().wait()

    service = solution("office_service")
    with (
        hosted_at(lambda url: service(card_for(url), hangs)) as url,
        local_client(headers={"A2A-Version": "1.0"}) as http,
    ):
        caller = Caller(Case("", 0, 5), http, url)
        message, at_once = caller.message({"text": OWN_WORK}), {"returnImmediately": True}
        task = caller.result("SendMessage", message=message, configuration=at_once)["task"]
        assert caller.result("CancelTask", id=task["id"])["status"]["state"].endswith("CANCELED")


def test_the_archive_finds_copying_whatever_its_case():
    assert json.loads(compare_with_archive(COPIED.upper()))["source"] == "Canals, 2029"
    for essay in OWN_WORK, "":
        assert json.loads(compare_with_archive(essay)) == CLEAR
