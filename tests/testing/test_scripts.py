"""Scripts and rules, as roles of a Mock."""

import pytest

from agentlab.core import ModelError, assistant, system, tool_result, user
from agentlab.testing import Mock, call, replies, rules, script


def model_of(role):
    return Mock({"m": role}).model("m")


def converse(model, *messages):
    """Run a tool loop in which every tool says "weather: sleet"."""
    messages = list(messages)
    while (said := model.chat(messages).message).tool_calls:
        messages += [said, *(tool_result(made, "weather: sleet") for made in said.tool_calls)]
    return [*messages, said]


def test_a_script_follows_each_conversation_from_its_start():
    model = model_of(script(["Wait.", call("a", name="Zoë"), call("b")], {"done": True}))
    for question in ("One", "Two"):
        _, first, _, _, last = converse(model, user(question))
        assert (str(first), last.content) == ('Wait.\na({"name": "Zoë"})\nb({})', '{"done": true}')
        assert len({made.id for made in first.tool_calls}) == 2


def test_replies_go_by_the_call():
    model = model_of(replies("bad", "good"))
    assert [model.ask("Same"), model.ask("Same")] == ["bad", "good"]
    with pytest.raises(ModelError, match="needs turn 3, and it has 2"):
        model.ask("Same")


def test_a_script_that_runs_out_says_where():
    with pytest.raises(ModelError, match=r"run out.*turn 2.*And then\?") as caught:
        model_of(script("Hi")).chat([user("Hi"), assistant("Hi"), user("And then?")])
    assert not caught.value.is_transient


def test_rules_pick_by_the_last_question_and_do_not_loop_on_a_result():
    model = model_of(rules({"WEATHER": call("sky"), r"book\b": script(call("book"), "Booked.")}))
    chat = converse(model, system("Book nothing."), user("The weather?"))
    assert chat[-1].content == "sky says: weather: sleet."
    chat = converse(model, *chat, user("Then book a taxi."))
    assert chat[-1].content == "Booked."
    assert len({made.id for message in chat for made in message.tool_calls}) == 2
    with pytest.raises(ModelError, match=r"No rule matches 'Sing'.*WEATHER"):
        model.ask("Sing")


@pytest.mark.parametrize(
    "make", [lambda: script(7), lambda: script(call("a", when={1})), lambda: rules({"(": "x"})]
)
def test_a_mistake_is_raised_where_it_is_written(make):
    with pytest.raises((TypeError, ValueError)):
        make()
