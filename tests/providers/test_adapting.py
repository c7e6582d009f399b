"""The client and the relay, against a stand-in for each provider."""

import json
import threading
from contextlib import ExitStack

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import Message, ModelError, Price, ToolCall, tool, tool_result, user
from agentlab.core.wire import dump_message, load_message
from agentlab.mock import Mock, faults
from agentlab.mock.serving import endpoint
from agentlab.providers import OpenAIModel
from agentlab.providers.chunks import Assembly, chunks_of, heading
from agentlab.testing import assistant, call, script
from tests.providers import stand_ins
from tests.providers.stand_ins import PROVIDERS, THINKING, refused, standing_in

each_provider = pytest.mark.parametrize("name", PROVIDERS)
PLACE = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = script(
    ["Let me look.", call("weather", city="Oslo"), call("weather", city="Lima")], "Wet."
)


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    return "sleet"


@pytest.fixture
def connect():
    with ExitStack() as servers:

        def connect(provider, role=assistant, **options):
            server = servers.enter_context(
                standing_in(PROVIDERS.get(provider, provider), {"big": role})
            )
            return OpenAIModel("big", server.url, "sk-test", **options), server

        yield connect


def answering(*answer):
    return lambda path, body, behind: answer


def client_of(model):
    at = endpoint(model)
    return openai.OpenAI(base_url=at.base_url, api_key=at.api_key, max_retries=0)


def test_only_what_the_caller_set_is_sent_and_a_limit_for_the_cap(connect):
    model, server = connect("plain")
    model.ask("Hi")
    model.ask("Hi", temperature=0, tools=[weather], max_tokens=50)
    bare, full = (body for _, body, _ in server.seen)
    assert set(bare) == {"model", "messages", "max_tokens"}
    assert set(full) - set(bare) == {"temperature", "tools"} and full["max_tokens"] == 50


@each_provider
@pytest.mark.parametrize("streamed", [False, True])
def test_a_tool_loop_works_and_each_refusal_comes_once(connect, name, streamed):
    first, server = connect(name, WEATHER)
    options = {"tools": [weather], "temperature": 0, "seed": 1}
    for model in (first, OpenAIModel("big", server.url, "sk-test")):
        server.seen.clear()
        send = (lambda *a, m=model, **k: m.stream(*a, **k).reply) if streamed else model.chat
        messages = [user("Weather?", name="Ada")]
        reply = send(messages, **options)
        made = reply.message.tool_calls
        assert [json.loads(c.arguments)["city"] for c in made] == ["Oslo", "Lima"]
        assert (reply.text, reply.finish_reason) == ("Let me look.", "tool_calls")
        messages += [reply.message, *(tool_result(c, "sleet") for c in made)]
        assert send(messages, **options).text == "Wet."
    assert [status for *_, status in server.seen] == [200, 200]


@each_provider
@pytest.mark.parametrize("stream", [False, True])
def test_a_framework_that_rebuilds_messages_loses_nothing(connect, name, stream):
    model, _ = connect(name, WEATHER)
    completions = client_of(model).chat.completions
    function = {"name": "weather", "parameters": PLACE}
    asked = {"model": "big", "tools": [{"type": "function", "function": function}]}
    messages = [{"role": "user", "content": "Weather?"}]
    if stream:
        with completions.stream(**asked, messages=messages) as events:
            said = events.get_final_completion().choices[0].message
    else:
        said = completions.create(**asked, messages=messages).choices[0].message
    spaced = [json.dumps(json.loads(c.function.arguments), indent=1) for c in said.tool_calls]
    calls = tuple(
        ToolCall(c.id, "weather", a) for c, a in zip(said.tool_calls, spaced, strict=True)
    )
    rebuilt = [Message("assistant", tool_calls=calls), *(tool_result(c, "sleet") for c in calls)]
    reply = completions.create(**asked, messages=[*messages, *map(dump_message, rebuilt)])
    assert reply.choices[0].message.content == "Wet."
    assert [record.kind for record in model.trace] == ["prompt", "reply"] * 2


@pytest.mark.parametrize("name", ["gemini", "deepseek", "openai"])
def test_what_was_attached_is_stored_with_a_message(connect, name):
    model, _ = connect(name, WEATHER)
    said = model.chat([user("Weather?")], tools=[weather]).message
    stored = load_message(json.loads(json.dumps(dump_message(said))))
    after_a_restart, _ = connect(name, WEATHER)
    messages = [user("Weather?"), stored, *(tool_result(c, "sleet") for c in said.tool_calls)]
    assert after_a_restart.chat(messages, tools=[weather]).text == "Wet."


@each_provider
def test_stop_is_applied_by_someone(connect, name):
    model, _ = connect(name, lambda request: "Action: look\nObservation: made up")
    assert model.ask("Go", stop=["Observation:"]) == "Action: look\n"
    assert "".join(model.stream([user("Go")], stop="\nObs")) == "Action: look"


@each_provider
@pytest.mark.parametrize(
    "schema", [{}, PLACE, PLACE | {"properties": {"city": {"minimum": 1}}}], ids=len
)
def test_json_is_enforced_or_else_asked_for(connect, name, schema):
    def role(request):
        if request.response_schema is not None:
            return '{"city": "Oslo"}'
        is_asked = "JSON" in request.text and (not schema or "city" in request.text)
        return 'Here:\n```json\n{"city": "Oslo"}\n```' if is_asked else "Oslo"

    model, _ = connect(name, role)
    assert json.loads(model.ask("Where?", response_schema=schema)) == {"city": "Oslo"}


def test_a_schema_is_made_strict_before_it_is_given_up(connect):
    model, server = connect("anthropic")
    model.ask("I live in Oslo.", response_schema=PLACE | {"properties": {"n": {"minimum": 1}}})
    model.ask("I live in Oslo.", response_schema=PLACE)
    assert server.seen[-1][1]["response_format"]["json_schema"]["strict"] is True


def test_a_change_that_alters_replies_is_announced_once(connect, caplog):
    model, _ = connect("openai")
    for _ in range(2):
        model.ask("Hi", temperature=0.5, stop=["x"])
    (notice,) = caplog.messages
    assert "`temperature` is left out" in notice and "only the default" in notice


def test_a_wrong_value_is_reported_and_a_useless_change_forgotten(connect):
    def provider(path, body, behind):
        if body.get("temperature", 0) > 1:
            return refused("temperature: must be less than or equal to 1", "temperature")
        if "seed" in body["messages"][0]["content"]:
            return refused("Your prompt about a seed was flagged.")
        return behind(path, body)

    model, server = connect(provider)
    with pytest.raises(ModelError, match="less than or equal"):
        model.ask("Hi", temperature=1.5)
    with pytest.raises(ModelError, match="flagged"):
        model.ask("A seed", seed=3)
    model.ask("Hi", temperature=0.5, seed=3)
    assert (server.seen[-1][1]["temperature"], server.seen[-1][1]["seed"]) == (0.5, 3)


def test_a_model_that_is_only_on_the_responses_api(connect):
    def provider(path, body, behind):
        if path == stand_ins.CHAT:
            return refused("This model is only supported in v1/responses.", "model", 404)
        return behind(path, body)

    model, _ = connect(provider, script("One two three"))
    assert list(model.stream([user("Count")])) == ["One", " two", " three"]
    assert model.chat([user("Count")], max_tokens=1).finish_reason == "length"


def test_thinking_that_only_the_total_shows_counts_against_the_cap(connect):
    model, _ = connect("gemini", script("Hello"), price=Price(0, 1e6), max_dollars=2.5 * THINKING)
    model.ask("Hi", max_tokens=10)
    assert model.stream([user("Hi")], max_tokens=10).reply.usage.output_tokens == THINKING + 2
    with pytest.raises(ModelError, match="spending cap"):
        model.ask("Hi", max_tokens=10)
    assert OpenAIModel.spent == model.meter.total.dollars == 2 * (THINKING + 2)


def test_a_limit_spent_on_thinking_is_an_error_and_is_billed(connect):
    model, _ = connect("deepseek", price=Price(0, 1e6), max_dollars=1000)
    with pytest.raises(ModelError, match=r"300 tokens.*Raise max_tokens"):
        model.ask("Hi", max_tokens=300)
    assert OpenAIModel.spent == model.meter.total.dollars == 300


FAILED = {"message": {"content": ""}, "finish_reason": "error"}


@pytest.mark.parametrize(
    ("answer", "advice", "is_transient"),
    [
        (refused("Oops", None, 429, code="credit_balance_exhausted"), "no credit", False),
        (refused("Oops", None, 429, type="insufficient_quota"), "no credit", False),
        (refused("Oops: your credit balance is too low"), "no credit", False),
        ((400, [refused("Oops: API key not valid.")[1]]), "AGENTLAB_API_KEY", False),
        (refused("Oops: wrong key sk-te***st", status=401), "AGENTLAB_API_KEY", False),
        (refused("Oops: prompt is too long, see max_tokens"), "Shorten", False),
        ((429, [refused("Oops: quota. Please retry in 7.5s.")[1]]), "Wait", True),
        (refused("Oops", status=200, code=429), "Wait", True),
        ((200, {"choices": [FAILED | {"error": {"message": "Oops"}}]}), "Try again later", True),
        ((200, [{"choices": [{"delta": {"content": "A"}}]}, {"error": "Oops"}]), "later", True),
        ((404, {"error": "Oops"}), "AGENTLAB_MODEL", False),
        ((422, {"detail": [{"msg": "Oops"}]}), "rejected the request", False),
        ((502, "<html>Oops</html>"), "Try again later", True),
    ],
)
def test_an_error_keeps_its_message_and_gets_the_right_advice(
    connect, answer, advice, is_transient
):
    model, server = connect(answering(*answer))
    with pytest.raises(ModelError, match=r"It said: .*Oops") as caught:
        model.ask("Hi")
    assert advice in str(caught.value) and "sk-te" not in str(caught.value)
    assert (caught.value.is_transient, len(server.seen), OpenAIModel.spent) == (is_transient, 1, 0)


def test_the_relay_passes_every_option_and_field_both_ways(connect):
    choice = {"message": {"content": "A cat.", "own": 1}, "logprobs": {"content": []}}
    model, server = connect(answering(200, {"choices": [choice] * 2, "provider": "far"}))
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    asked = {
        "model": "big",
        "messages": [
            {"role": "developer", "content": "Look."},
            {"role": "user", "content": [image]},
        ],
        "tools": [{"type": "function", "function": {"name": "zoom", "strict": True}}],
        **{"top_p": 0.3, "n": 2, "reasoning_effort": "low", "max_completion_tokens": 9},
    }
    reply = client_of(model).chat.completions.create(**asked, extra_body={"top_k": 4})
    assert server.seen[0][1] == asked | {"top_k": 4}
    assert (reply.provider, len(reply.choices), reply.choices[1].message.own) == ("far", 2, 1)


def test_the_relay_passes_a_stream_on_before_it_has_ended(mock_behind):
    first_word_is_read = threading.Event()

    class Waits:
        now = staticmethod(lambda: 0.0)

        def sleep_until(self, moment):
            assert moment < 0.41 or first_word_is_read.wait(60)

    model = mock_behind(clock=Waits())
    pieces = []
    messages = [{"role": "user", "content": "Go"}]
    for chunk in client_of(model).chat.completions.create(
        model="big", messages=messages, stream=True
    ):
        if text := chunk.choices[0].delta.content:  # no chunk of usage, which it did not ask for
            pieces.append(text)
            first_word_is_read.set()
    assert pieces == ["First", " second", " third"]
    assert pytest.approx(OpenAIModel.spent) == model.meter.total.dollars != 0


def test_a_dropped_stream_is_an_error_and_may_have_been_billed(mock_behind):
    stream, pieces = mock_behind(faults.drops_stream()).stream([user("Go")]), []
    with pytest.raises(ModelError, match="broke off") as caught:
        pieces.extend(stream)
    assert pieces == ["First", " second"] and caught.value.is_transient and OpenAIModel.spent > 0
    with pytest.raises(ModelError, match="no reply"):
        _ = stream.reply


@pytest.fixture
def mock_behind():
    def connect(*troubles, **options):
        at = Mock({"big": script("First second third")}, **options).endpoint("big", *troubles)
        return OpenAIModel("big", at.base_url)

    return connect


@given(
    st.text(), st.lists(st.text(min_size=1), max_size=3), st.sampled_from(["own", "none", "zero"])
)
def test_chunks_add_up_to_their_completion_however_calls_are_numbered(text, arguments, numbering):
    calls = tuple(ToolCall(f"id{n}", "look", said) for n, said in enumerate(arguments))
    message = Message("assistant", text, None, calls, attached={"thought": "hm"})
    whole = heading("big") | {"choices": [{"message": dump_message(message), "finish_reason": "x"}]}
    assembly = Assembly()
    for chunk in chunks_of(whole):
        for part in (chunk["choices"] or [{"delta": {}}])[0]["delta"].get("tool_calls", ()):
            if numbering == "none":
                del part["index"]
            elif numbering == "zero":
                part["index"] = 0
        assembly.add(chunk)
    rebuilt = load_message(assembly.completion["choices"][0]["message"])
    assert (rebuilt, rebuilt.attached) == (message, message.attached)
