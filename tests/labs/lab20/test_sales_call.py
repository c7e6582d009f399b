"""Lab 20's simulator and its chat, without a browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError, ModelError
from agentlab.course.lab20.parts.chat import ChatWidget, sales_chat
from agentlab.course.lab20.parts.playbook import Customer, long_call
from agentlab.course.lab20.parts.simulator import PAUSED, SalesCall
from agentlab.course.lab20.roles import ROLES
from agentlab.mock import Mock, faults
from tests.labs.lab20.answers import by_index, by_pattern, by_running_total

TROUBLE, TRIAL, SIGN = "Any trouble with the oven?", "Have a free trial.", "Will you sign?"


def new_call(customer=None, mock=None, **options):
    models, pieces = (mock or Mock(ROLES)).model, (by_index, by_pattern, by_running_total)
    return SalesCall(models, customer or Customer(), *pieces, **options)


@pytest.mark.parametrize(("difficulty", "outcome"), [("medium", "sold"), ("hard", "")])
def test_difficulty_decides_whether_a_pitch_sells(difficulty, outcome):
    call = new_call(Customer(difficulty=difficulty))
    for line in (TROUBLE, TROUBLE, TRIAL, SIGN):
        call.say(line)
    assert (call.trust, call.outcome) == (4, outcome)


def test_personality_and_style_change_the_reply():
    line = "Dreadful weather today."
    assert new_call(Customer("friendly", style="terse")).say(line).reply == "I like a wet day."
    assert new_call().say(line).reply == "Hmm. I would rather talk about the oven."


def test_a_long_call_stays_under_the_cap_and_remembers_the_price():
    mock = Mock(ROLES)
    call = new_call(mock=mock)
    turns = [call.say(line) for line in long_call()]
    assert "Earlier you said 340" in turns[-1].reply
    assert max(made.request.tokens for made in mock.calls) <= call.cap


def test_distress_reaches_neither_the_customer_nor_the_coach():
    mock = Mock(ROLES)
    call = new_call(mock=mock)
    assert call.say("The price... I am panicking").reply == PAUSED
    call.say(TROUBLE)
    heard = [made.request.text for made in mock.calls if made.model.startswith("mock-sales")]
    assert len(heard) == 2 and "panicking" not in "".join(heard)


@settings(max_examples=25, deadline=None)
@given(st.text(min_size=1, max_size=600).filter(str.split))
def test_any_line_gets_a_reply(line):
    assert new_call().say(line).reply


def test_bad_input_names_its_cause():
    with pytest.raises(AgentlabError, match="easy, medium, hard"):
        Customer(difficulty="brutal")
    with pytest.raises(AgentlabError, match="1 to 600 characters"):
        new_call().say("oven " * 200)
    with pytest.raises(AgentlabError, match="cap of 10 tokens"):
        new_call(cap=10).say(TROUBLE)
    with pytest.raises(ModelError, match="unclear"):
        new_call(mock=Mock(ROLES | {"mock-trainee-reader": lambda request: "Hm"})).say(TROUBLE)


def test_a_failed_turn_loses_nothing_and_can_be_sent_again():
    mock = Mock(ROLES)
    mock.model("mock-sales-coach", faults.server_error(first=1))
    chat = ChatWidget(new_call, new_call(mock=mock))
    chat.box.lines.value += f"{TROUBLE}\n"
    assert "not sent" in chat.box.problem.value and TROUBLE in chat.box.problem.value
    assert (chat.call.turns, chat.call.trust) == ([], 0)
    chat.box.retry.click()
    assert (chat.box.problem.value, chat.call.trust) == ("", 2)


def test_a_finished_call_takes_no_more_lines_until_it_is_restarted():
    chat = ChatWidget(new_call, new_call())
    for line in ["You fool."] * 3 + [TROUBLE]:
        chat.box.lines.value += f"{line}\n"
    assert "This call is over (hung up)" in chat.box.problem.value
    chat.again.click()
    chat.box.retry.click()
    assert "Trust 2 of 4" in chat.state.value


def test_what_a_model_says_stays_text():
    hostile = dict.fromkeys(["mock-sales-customer", "mock-sales-coach"], lambda _: "<img src=x>")
    call = new_call(mock=Mock(ROLES | hostile))
    view = sales_chat(lambda customer: call, ["<img src=y> oven"])
    chat = ChatWidget(new_call, call)
    for html in (view.html, chat.transcript.value, chat.coach.value):
        assert "&lt;img src=x&gt;" in html and "<img" not in html
    assert "Customer: <img src=x>" in view.text
