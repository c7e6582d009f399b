"""The API as clients see it."""

import json

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import ValidationError
from pydantic import BaseModel

from agentlab.core import Clock, Fuse, Request, ToolCall, ToolSpec, user
from agentlab.core.wire import dump_request
from agentlab.mock import Answer, Mock, faults
from agentlab.mock.assistant import assistant
from agentlab.mock.http.server import MAX_BODY_BYTES

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
FUNCTION = {"name": "weather", "description": "The weather in a city.", "parameters": CITY}
WEATHER = {"type": "function", "function": FUNCTION}
ASK = {"model": "mock-assistant", "messages": [{"role": "user", "content": "Weather in Zürich?"}]}


def client_of(at, **options):
    return openai.OpenAI(base_url=at.base_url, api_key=at.api_key, **options)


@pytest.fixture
def client(mock):
    with client_of(mock.endpoint("mock-assistant")) as client:
        yield client


@pytest.fixture
def post(mock, http):
    url = f"{mock.endpoint('mock-assistant').base_url}/chat/completions"
    return lambda **changes: http.post(url, json=ASK | changes)


def test_the_official_client_runs_a_tool_loop(client, mock):
    first = client.chat.completions.create(**ASK, tools=[WEATHER])
    (call,) = first.choices[0].message.tool_calls
    assert (first.model, first.choices[0].finish_reason) == ("mock-assistant", "tool_calls")
    assert json.loads(call.function.arguments) == {"city": "Zürich"}
    result = {"role": "tool", "tool_call_id": call.id, "content": "sleet"}
    messages = [*ASK["messages"], first.choices[0].message, result]
    last = client.chat.completions.create(**ASK | {"messages": messages}, tools=[WEATHER])
    assert "sleet" in last.choices[0].message.content
    assert mock.meter.total.tokens == first.usage.total_tokens + last.usage.total_tokens
    assert [record.kind for record in mock.trace] == ["prompt", "reply"] * 2
    assert len(mock.calls) == 2


@pytest.mark.parametrize("options", [{}, {"tools": [WEATHER]}])
def test_a_stream_adds_up_to_the_whole_reply(client, options):
    whole = client.chat.completions.create(**ASK, **options)
    usage = {"include_usage": True}
    with client.chat.completions.stream(**ASK, **options, stream_options=usage) as stream:
        streamed = stream.get_final_completion()

    def gist(completion):
        (choice,) = completion.choices
        calls = [(c.id, c.function.arguments) for c in choice.message.tool_calls or ()]
        return choice.message.content, calls, choice.finish_reason, completion.usage

    assert gist(streamed) == gist(whole)


def test_the_official_client_parses_structured_output(client):
    class Place(BaseModel):
        city: str

    class Trip(BaseModel):
        place: Place
        nights: int

    messages = [{"role": "user", "content": "I stay 3 nights in Lima."}]
    reply = client.chat.completions.parse(**ASK | {"messages": messages}, response_format=Trip)
    assert reply.choices[0].message.parsed == Trip(place=Place(city="Lima"), nights=3)


def test_models_are_listed(client):
    assert [model.id for model in client.models.list()] == ["mock-assistant", "mock-echo"]
    assert client.models.retrieve("mock-echo").id == "mock-echo"
    with pytest.raises(openai.NotFoundError, match="mock-assistant"):
        client.models.retrieve("gpt-4o")


def test_every_role_name_and_text_part_arrives(post, mock):
    parts = [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]
    roles = ["system", "developer", "user", "assistant", "tool", "function"]
    messages = [{"role": r, "content": parts, "name": "ada", "tool_call_id": "1"} for r in roles]
    assert post(model="mock-echo", messages=messages).status_code == 200
    arrived = mock.calls[0].request.messages
    assert [m.role for m in arrived] == ["system", "system", "user", "assistant", "tool", "tool"]
    assert {(m.content, m.name) for m in arrived} == {("one\ntwo", "ada")}


def test_parallel_calls_can_be_turned_off(http):
    calls = (ToolCall("1", "a", "{}"), ToolCall("2", "b", "{}"))
    at = Mock({"mock-assistant": lambda request: Answer(tool_calls=calls)}).endpoint(ASK["model"])
    for allowed, count in ((True, 2), (False, 1)):
        body = ASK | {"parallel_tool_calls": allowed}
        reply = http.post(f"{at.base_url}/chat/completions", json=body).json()
        assert len(reply["choices"][0]["message"]["tool_calls"]) == count


IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
MALFORMED = [
    ({"messages": []}, "messages"),
    ({"messages": "Hi"}, "messages"),
    ({"messages": [{"role": "robot", "content": "Hi"}]}, "messages[0].role"),
    ({"messages": [{"role": "user"}]}, "messages[0].content"),
    ({"messages": [{"role": "user", "content": [IMAGE]}]}, "messages[0].content[0].type"),
    ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "messages[0].content"),
    ({"messages": [{"role": "tool", "content": "4"}]}, "messages[0].tool_call_id"),
    ({"model": None}, "model"),
    ({"temperature": 3}, "temperature"),
    ({"max_tokens": 0}, "max_tokens"),
    ({"n": 2}, "n"),
    ({"tools": [{"type": "function"}]}, "tools[0].function"),
    ({"tool_choice": "required"}, "tool_choice"),
    ({"tools": [WEATHER], "tool_choice": {"function": {"name": "other"}}}, "tool_choice"),
    ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
    ({"functions": [FUNCTION]}, "functions"),
]


@pytest.mark.parametrize(("changes", "param"), MALFORMED)
def test_a_malformed_request_is_located(post, mock, changes, param):
    reply = post(**changes)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, param)
    assert not mock.calls


@pytest.mark.parametrize(
    "data", [b"", b"{", b"[]", b"\xff\x00\xfe", b'{"n": NaN}', b"[" * 10**5], ids=len
)
def test_a_body_that_is_no_json_object_is_refused(mock, http, data):
    reply = http.post(f"{mock.endpoint('mock-echo').base_url}/chat/completions", content=data)
    assert reply.status_code == 400
    assert "JSON" in reply.json()["error"]["message"]


def test_body_sizes_and_chunks(mock, http):
    url = f"{mock.endpoint('mock-echo').base_url}/chat/completions"
    data = json.dumps(ASK).encode()
    assert http.post(url, content=iter([data[:9], data[9:]])).status_code == 200
    for body in (b" " * (MAX_BODY_BYTES + 1), iter([b" " * (MAX_BODY_BYTES // 2)] * 3)):
        reply = http.post(url, content=body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (413, "request_too_large")


def test_wrong_paths_and_methods(mock, http):
    base = mock.endpoint("mock-echo").base_url
    assert http.get(f"{base}/chat/completions").status_code == 405
    assert "/v1/chat/completions" in http.post(f"{base}/completions").json()["error"]["message"]
    assert http.get(base.removesuffix("/v1") + "/models").status_code == 404
    assert http.get(f"{base}//models/?limit=1").status_code == 200


def test_the_client_retries_faults_but_not_a_blown_fuse():
    mock = Mock({"mock-assistant": assistant}, fuse=Fuse(3))
    trouble = faults.rate_limited(retry_after=50, first=1), faults.server_error(first=1)
    client = client_of(mock.endpoint("mock-assistant", *trouble))
    assert client.chat.completions.create(**ASK).choices
    with pytest.raises(openai.BadRequestError, match="looping"):
        client.chat.completions.create(**ASK)
    assert [call.reply is not None for call in mock.calls] == [False, False, True, False]


@pytest.mark.parametrize(("clock", "milliseconds"), [(None, "1"), (Clock(), "2500")])
def test_a_client_really_waits_only_on_a_real_clock(http, clock, milliseconds):
    mock = Mock({"mock-assistant": assistant}, clock=clock)
    at = mock.endpoint("mock-assistant", faults.rate_limited(retry_after=2.5))
    reply = http.post(f"{at.base_url}/chat/completions", json=ASK)
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "3")
    assert reply.headers["retry-after-ms"] == milliseconds


def test_a_role_that_crashes_gives_a_500_and_prints_nothing(http, capfd):
    at = Mock({"mock-assistant": lambda request: 1 / 0}).endpoint("mock-assistant")
    reply = http.post(f"{at.base_url}/chat/completions", json=ASK)
    assert reply.status_code == 500
    assert "ZeroDivisionError" in reply.json()["error"]["message"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "changes",
    [{}, {"tools": [WEATHER]}, {"max_tokens": 2}, {"response_format": {"type": "json_object"}}],
)
def test_replies_and_chunks_fit_openais_schema(post, conforms, changes):
    conforms("chat_response", post(**changes).json())
    for options in (None, {"include_usage": True}):
        reply = post(**changes, stream=True, stream_options=options)
        assert reply.headers["content-type"] == "text/event-stream"
        *events, done = reply.text.strip().split("\n\n")
        assert done == "data: [DONE]"
        chunks = [json.loads(event.removeprefix("data: ")) for event in events]
        assert ("usage" in chunks[-1]) == bool(options)
        for chunk in chunks:
            conforms("chat_stream_chunk", chunk)


def test_errors_lists_and_our_own_requests_fit_openais_schema(post, mock, http, conforms):
    conforms("models_list", http.get(f"{mock.endpoint('mock-echo').base_url}/models").json())
    request = Request([user("Hi", "ada")], [ToolSpec(**FUNCTION)], "weather", CITY, 1, 7, 9, ["."])
    conforms("chat_request", {"model": "mock-echo"} | dump_request(request))
    mock.model("mock-assistant", faults.server_error(), faults.rate_limited(first=1))
    replies = [post(messages=[]), post(model="gpt-4o"), post(stream=True), post()]
    assert [reply.status_code for reply in replies] == [400, 404, 429, 500]
    for reply in replies:
        conforms("error", reply.json())
    with pytest.raises(ValidationError):
        conforms("chat_response", replies[0].json())


WORDS = st.sampled_from(
    [
        *("type", "properties", "required", "items", "enum", "$ref", "anyOf", "allOf", "default"),
        *("minimum", "minItems", "maxLength", "prefixItems", "const", "description", "pattern"),
        *("object", "array", "string", "integer", "number", "null", "#", "#/$defs/x", "city"),
        *("role", "content", "user", "tool", "text", "function", "name", "json_object", "("),
    ]
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
CALL = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
SCHEMA = CITY | {"properties": {"city": {"type": "string"}, "days": {"items": {"minimum": 1}}}}
RICH = ASK | {
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Weather in Oslo, days: 1, 2"}]},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: city is required"},
    ],
    "tools": [{"type": "function", "function": FUNCTION | {"parameters": SCHEMA}}],
    "tool_choice": "auto",
    "response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": SCHEMA}},
    **dict.fromkeys(["stop", "seed", "temperature", "max_tokens", "stream", "stream_options"]),
}


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=500)
@given(st.lists(st.tuples(st.integers(0, 999), ANYTHING), min_size=1, max_size=2), st.booleans())
def test_a_damaged_body_never_gives_a_500(http, damage, with_tools):
    body = json.loads(json.dumps(RICH | ({} if with_tools else {"tools": None})))
    for position, junk in damage:
        spots = list(places(body))
        holder, key = spots[position % len(spots)]
        holder[key] = junk
    at = Mock({"mock-assistant": assistant}).endpoint("mock-assistant")
    reply = http.post(f"{at.base_url}/chat/completions", content=json.dumps(body))
    assert reply.status_code in (200, 400, 404), reply.text
