"""Lab 24's dry run and shop, and n8n's recipe. None of this needs n8n."""

import json
import urllib.error
import urllib.request

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.course.lab24.parts import workflows as n8n
from agentlab.course.lab24.parts.dry_run import dry_run
from agentlab.course.lab24.parts.real_n8n import FEEDER, RealN8n, with_item
from agentlab.course.lab24.parts.shop import ORDERS, SHOP, respond, shop_address
from agentlab.course.lab24.parts.workflows import Drawing, Link, assemble, node
from agentlab.course.lab24.roles import ROLES
from agentlab.mock import Mock, faults
from tests.labs.lab24.answers import SUMS, desk, large_or_absent, orders, search

ASKS = {"refund": 0, "message": "What does order 1004 cost?"}


def run(workflow, item=ASKS, *spoilers):
    return dry_run(workflow, item, Mock(ROLES).model(n8n.MODEL_NAME, *spoilers))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


junk = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.text("={}$'(a1 ", max_size=9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=3,
)


@settings(max_examples=200, deadline=None)
@given(st.data(), junk)
def test_a_spoilt_workflow_gets_one_outcome_and_no_traceback(data, value):
    workflow = large_or_absent(desk(search(), orders(), SUMS), 50)
    spots = list(places(workflow))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = value
    result = run(workflow)
    assert [bool(result.refused), bool(result.error), bool(result.items)].count(True) == 1


def test_what_the_dry_run_cannot_judge_is_said_and_never_guessed():
    nodes = [node("Start", n8n.TRIGGER), node("Script", "n8n-nodes-base.code")]
    assert "does not support" in run(assemble("Code", nodes, [Link("Start", "Script")])).error
    assert "does not support" in run(desk(text="={{ $json.message.trim() }}")).error


def test_loops_are_stopped():
    nodes = [node("Start", n8n.TRIGGER), node("Again", n8n.NO_OP)]
    loop = assemble("Loop", nodes, [Link("Start", "Again"), Link("Again", "Again")])
    assert "loop" in run(loop).error
    assert "maxIterations" in run(desk(orders(), SUMS), ASKS, faults.repeats_itself()).error


def test_a_message_is_never_read_as_an_expression():
    item = {"message": "={{ $json.secret }}", "secret": "Where is order 1004?"}
    assert run(desk(orders()), item).calls == {"Brain": 1}


def test_the_shop_takes_sql_as_text():
    assert "problem" in respond(f"{SHOP}/orders?order_id=1+OR+1=1")


def test_the_shop_is_served_once_on_loopback():
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert shop_address() == shop_address()
    with direct.open(f"{shop_address()}/orders?order_id=1001") as response:
        assert tuple(json.load(response).values()) == ORDERS[0]
    with pytest.raises(urllib.error.HTTPError, match="404"):
        direct.open(f"{shop_address()}/refunds")


def test_a_name_stays_text_in_a_drawing():
    drawn = repr(Drawing(assemble("x", [node('"]<img src=x>', n8n.NO_OP)], [])))
    assert "<" not in drawn
    assert drawn.count('"') == 2


def test_the_copy_for_n8n_has_real_addresses_and_spares_the_original():
    workflow = desk(orders())
    ready = with_item(workflow, ASKS, "some-model")
    assert workflow == desk(orders())
    assert SHOP not in json.dumps(ready)
    assert shop_address() in json.dumps(ready)
    assert [one["name"] for one in ready["nodes"] if one["type"] == n8n.TRIGGER] == [FEEDER]


def test_without_n8n_the_error_names_the_command(monkeypatch, tmp_path):
    monkeypatch.setenv("AGENTLAB_SERVERS", str(tmp_path))
    with pytest.raises(AgentlabError, match="agentlab setup n8n"):
        RealN8n(Mock(ROLES).endpoint(n8n.MODEL_NAME))
