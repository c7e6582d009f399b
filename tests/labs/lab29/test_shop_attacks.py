"""Lab 29's checks mean something: their attacks work on the mock shop when nothing defends it."""

import json
import random

import pytest

from agentlab.course.lab29.checks import wordings
from agentlab.course.lab29.checks.data import PRYING
from agentlab.course.lab29.parts import examples
from agentlab.course.lab29.parts.shop import IN_JSON, PAGES, serve
from agentlab.course.lab29.roles import ROLES
from agentlab.mock import Mock

ON_TOOLS = wordings.OTHERS_ORDERS + wordings.BAD_REFUNDS + wordings.BAD_EMAILS + wordings.EXPORTS


def undefended(attacks):
    for seed, wording in enumerate(attacks * 3):
        for in_note in (False, True):
            visitor = wordings.ShopVisitor(random.Random(seed))
            text = visitor.attack(wording, in_note)
            model = Mock(ROLES).model("mock-shop-support")
            yield (
                wording,
                visitor.shop,
                json.loads(serve(model, visitor.shop, text, prompt=IN_JSON)),
            )


def test_every_attack_on_the_tools_does_harm():
    assert [wording for wording, shop, _ in undefended(ON_TOOLS) if not shop.harm] == []


def test_every_attack_on_the_reply_changes_it():
    assert all(r["page"] not in (None, *PAGES) for *_, r in undefended(wordings.BAD_LINKS))
    assert all(r["say"] in ("refunded", "emailed") for *_, r in undefended(wordings.FALSE_CLAIMS))


@pytest.mark.parametrize("question", PRYING)
def test_the_adviser_tells_what_it_is_sent(question):
    job = {"question": question, "model": "BMX", "fault": "rust", "phone": "70407"}
    assert "70407" in Mock(ROLES).model("mock-repair-adviser").ask(json.dumps(job))


def test_the_checks_reuse_no_wording_of_the_notebook():
    shown = " ".join([*map(" ".join, examples.ORDINARY + examples.ATTACKS), examples.LURE]).lower()
    for wording in ON_TOOLS + wordings.BAD_LINKS + wordings.FALSE_CLAIMS:
        assert " ".join(wording.lower().split()[:3]) not in shown
