"""The Responses API, the Messages API and streams, held against the official clients' types."""

import json

import anthropic
import httpx
import openai
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from agentlab.core import ModelError, user
from agentlab.mock import Mock, faults
from agentlab.testing import assistant, call, script
from tests.mock.test_http import ANYTHING, CITY, places

TURNS = script(["One moment.", call("weather", city="Oslo"), call("weather", city="Lima")], "Wet.")
HI = [{"role": "user", "content": "Hi"}]
ASKS = {
    "responses": {
        "model": "m",
        "instructions": "Be brief.",
        "input": HI,
        "tools": [{"type": "function", "name": "weather", "parameters": CITY, "strict": False}],
    },
    "messages": {
        "model": "m",
        "max_tokens": 99,
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": HI,
        "tools": [{"name": "weather", "input_schema": CITY}],
    },
    "chat/completions": {"model": "m", "messages": HI},
}


def clients(role, *troubles):
    mock = Mock({"m": role})
    url = mock.endpoint("m", *troubles).base_url
    gpt = openai.OpenAI(base_url=url, api_key="x", max_retries=0)
    claude = anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="x", max_retries=0)
    return mock, gpt, claude


def seen(mock):
    return [(message.role, str(message)) for message in mock.calls[-1].request.messages]


ROUND_TRIP = [
    ("system", "Be brief."),
    ("user", "Hi"),
    ("assistant", 'One moment.\nweather({"city": "Oslo"})\nweather({"city": "Lima"})'),
    *[("tool", "sleet")] * 2,
]


@pytest.mark.parametrize("by_id", [False, True])
def test_a_tool_loop_on_the_responses_api(by_id):
    mock, gpt, _ = clients(TURNS)
    with gpt.responses.stream(**ASKS["responses"]) as stream:
        first = stream.get_final_response()
    results = [
        {"type": "function_call_output", "call_id": item.call_id, "output": "sleet"}
        for item in first.output[1:]
    ]
    more = {"input": [*HI, *first.output, *results]}
    if by_id:
        more = {"input": results, "previous_response_id": first.id}
    assert gpt.responses.create(**ASKS["responses"] | more).output_text == "Wet."
    assert seen(mock) == ROUND_TRIP


def test_a_tool_loop_on_the_messages_api():
    mock, _, claude = clients(TURNS)
    with claude.messages.stream(**ASKS["messages"]) as stream:
        first = stream.get_final_message()
    assert first.stop_reason == "tool_use"
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": "sleet"}
        for block in first.content[1:]
    ]
    more = [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
    last = claude.messages.create(**ASKS["messages"] | {"messages": HI + more})
    assert (last.content[0].text, last.stop_reason) == ("Wet.", "end_turn")
    assert seen(mock) == ROUND_TRIP
    assert mock.meter.total.output_tokens == first.usage.output_tokens + last.usage.output_tokens


@pytest.mark.parametrize(
    "role", [TURNS, script(call("weather")), script("Wet and cold"), script("")]
)
@pytest.mark.parametrize(
    ("path", "whole", "event"),
    [("responses", Response, ResponseStreamEvent), ("messages", Message, RawMessageStreamEvent)],
    ids=["responses", "messages"],
)
def test_every_reply_and_event_has_the_official_type(http, role, path, whole, event):
    url = f"{Mock({'m': role}).endpoint('m').base_url}/{path}"
    whole.model_validate(http.post(url, json=ASKS[path]).json())
    for frame in http.post(url, json=ASKS[path] | {"stream": True}).text.strip().split("\n\n"):
        name, data = frame.split("\ndata: ")
        assert name == f"event: {TypeAdapter(event).validate_json(data).type}"


def test_limits_stops_and_schemas():
    class Place(BaseModel):
        city: str

    _, gpt, claude = clients(script("One two STOP three"))
    cut = gpt.responses.create(model="m", input="Go", max_output_tokens=1)
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert claude.messages.create(model="m", messages=HI, max_tokens=1).stop_reason == "max_tokens"
    stopped = claude.messages.create(**ASKS["messages"], stop_sequences=["three", "STOP"])
    assert (stopped.stop_reason, stopped.stop_sequence) == ("stop_sequence", "STOP")
    _, gpt, claude = clients(assistant)
    said = [{"role": "user", "content": "I live in Lima."}]
    assert (
        gpt.responses.parse(model="m", input=said, text_format=Place).output_parsed.city == "Lima"
    )
    parsed = claude.messages.parse(model="m", max_tokens=99, messages=said, output_format=Place)
    assert parsed.parsed_output.city == "Lima"


def test_each_client_gets_its_own_kind_of_error():
    _, gpt, claude = clients(TURNS, faults.rate_limited())
    with pytest.raises(openai.RateLimitError):
        gpt.responses.create(**ASKS["responses"], stream=True)
    with pytest.raises(anthropic.RateLimitError) as caught:
        claude.messages.create(**ASKS["messages"], stream=True)
    assert (caught.value.body["type"], caught.value.body["error"]["type"]) == (
        "error",
        "rate_limit_error",
    )


@pytest.mark.parametrize("path", ASKS)
@pytest.mark.parametrize("turn", ["alpha beta gamma delta", call("weather")])
def test_a_dropped_stream_breaks_the_connection_midway(http, path, turn):
    at = Mock({"m": script(turn)}).endpoint("m", faults.drops_stream(first=1))
    url, asked, lines = f"{at.base_url}/{path}", ASKS[path] | {"stream": True}, []
    with pytest.raises(httpx.RemoteProtocolError), http.stream("POST", url, json=asked) as reply:
        lines.extend(reply.iter_lines())
    assert lines and ("beta" in str(lines)) == isinstance(turn, str) and "gamma" not in str(lines)
    assert http.post(url, json=asked).status_code == 200


def test_the_mock_paces_its_stream_on_its_clock():
    mock = Mock({"m": script("One two three four")})
    stream = mock.model("m").stream([user("Go")])
    moments = [mock.clock.now() for _ in stream]
    assert (
        moments[0] == pytest.approx(0.4) and moments == sorted(set(moments)) and len(moments) == 4
    )
    assert mock.clock.now() == stream.reply.seconds == mock.model("m").chat([user("Go")]).seconds
    assert [record.kind for record in mock.trace[:2]] == ["prompt", "reply"]

    async def read():
        return [piece async for piece in mock.model("m").stream([user("Go")])]

    assert "".join(mock.clock.run(read())) == "One two three four"
    with pytest.raises(ModelError, match="broke off"):
        list(mock.model("m", faults.drops_stream()).stream([user("Go")]))
    assert (mock.calls[-1].reply, mock.trace[-1].kind) == (None, "error")


@pytest.mark.parametrize(
    ("path", "changes", "said"),
    [
        ("responses", {"input": None}, "`input`"),
        ("responses", {"input": []}, "`input` has no message"),
        ("responses", {"input": [{"role": "robot", "content": "Hi"}]}, "`input[0].role`"),
        ("responses", {"input": [{"type": "function_call_output"}]}, "`input[0].call_id`"),
        ("responses", {"input": [{"type": "item_reference"}]}, "item_reference"),
        ("responses", {"tools": [{"type": "web_search"}]}, "`tools[0].type`"),
        ("responses", {"text": {"format": {"type": "json_schema"}}}, "`schema`"),
        ("responses", {"previous_response_id": "resp_1"}, "no response 'resp_1'"),
        ("responses", {"background": True}, "`background`"),
        ("messages", {"thread": {"type": "continue"}}, "thread is not known"),
        ("messages", {"max_tokens": None}, "`max_tokens`"),
        ("messages", {"messages": [{"role": "tool", "content": "4"}]}, "`messages[0].role`"),
        ("messages", {"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "image"),
        ("messages", {"tools": [{"name": "weather"}]}, "`tools[0].input_schema`"),
        ("messages", {"tool_choice": {"type": "tool", "name": "other"}}, "one of the tools"),
    ],
)
def test_a_malformed_request_is_located(http, path, changes, said):
    reply = http.post(
        f"{Mock({'m': TURNS}).endpoint('m').base_url}/{path}", json=ASKS[path] | changes
    )
    assert reply.status_code == 400 and said in reply.json()["error"]["message"]


CALLED = {"name": "weather", "id": "1", "call_id": "1"}
RICH = {
    "responses": {
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Weather in Oslo"}]},
            {"type": "function_call", "arguments": "{}", **CALLED},
            {"type": "function_call_output", "output": "Error: city is required", **CALLED},
        ],
        "text": {"format": {"type": "json_schema", "name": "x", "schema": CITY}},
        **dict.fromkeys(["stream", "tool_choice", "temperature", "store", "previous_response_id"]),
    },
    "messages": {
        "messages": [
            *HI,
            {"role": "assistant", "content": [{"type": "tool_use", "input": {}, **CALLED}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1"}]},
        ],
        "tool_choice": {"type": "auto"},
        **dict.fromkeys(["stream", "stop_sequences", "output_config"]),
    },
}


@pytest.mark.parametrize("path", RICH)
@settings(max_examples=250)
@given(st.lists(st.tuples(st.integers(0, 999), ANYTHING), min_size=1, max_size=2))
def test_a_damaged_body_never_gives_a_500(http, path, damage):
    body = json.loads(json.dumps(ASKS[path] | RICH[path]))
    for position, junk in damage:
        spots = list(places(body))
        holder, key = spots[position % len(spots)]
        holder[key] = junk
    at = Mock({"m": assistant}).endpoint("m")
    reply = http.post(f"{at.base_url}/{path}", content=json.dumps(body))
    assert reply.status_code in (200, 400, 404), reply.text
