"""Record and replay."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import anthropic
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError, ModelError, ToolSpec, user
from agentlab.testing import Mock, Recorder, Replay, call, replies, script, tape_file
from tests.providers.stand_ins import gemini, standing_in

KEY = "sk-made-up-for-this-test"
LOOK = ToolSpec("look", "Look.", {"properties": {"a": {}, "b": {}}})


def recorder(path, role=lambda request: request.text.upper(), **options):
    return Recorder(Mock({"m": role}).model("m"), path, **options)


@pytest.fixture
def tape(tmp_path):
    model = recorder(tmp_path / "new" / "a.tape")
    model.ask("Grüße \ud83d", system="Be brief.", tools=[LOOK], temperature=0.5)
    model.ask("second")
    return model.path


def test_a_tape_is_readable_and_replays_whole_or_as_a_stream(tape):
    text = tape.read_text(encoding="utf-8")
    assert '"format": 1' in text and '"content": "Grüße' in text and '"simulated": true' in text
    replay = Replay(tape)
    assert replay.ask("Grüße \ud83d", "Be brief.", tools=[LOOK], temperature=0.5).endswith("\ud83d")
    assert list(replay.stream([user("second")])) == ["SECOND"]
    assert replay.meter.total.dollars == 0


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"system": "Be long."}, r'messages\[0\].content\n.*"Be brief."\n.*"Be long."'),
        ({"tools": [ToolSpec("look", "See.", LOOK.parameters)]}, "function.description"),
        ({"tools": [ToolSpec("look", "Look.", {"properties": {"b": {}, "a": {}}})]}, "order"),
        ({"temperature": 0.6}, "temperature\n    tape: 0.5\n    sent: 0.6"),
        ({"stop": ["x"]}, r"stop\[0\]\n    tape: \(nothing\)"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"response_schema": {}}, "response_format"),
    ],
)
def test_any_change_that_the_model_sees_is_refused_and_shown(tape, change, shown):
    asked = {"system": "Be brief.", "tools": [LOOK], "temperature": 0.5} | change
    with pytest.raises(ModelError, match=shown) as caught:
        Replay(tape).ask("Grüße \ud83d", **asked)
    assert (caught.value.status, caught.value.code) == (400, "not_on_tape")


def test_the_same_request_gets_its_replies_in_order(tmp_path):
    model = recorder(tmp_path / "a.tape", replies("one", "two"))
    assert [model.ask("Hi"), model.ask("Hi")] == ["one", "two"]
    replay = Replay(model.path)
    assert [replay.ask("Hi") for _ in range(3)] == ["one", "two", "two"]


def test_a_tape_is_added_to_and_is_replaced_only_when_there_is_something_new(tape):
    recorder(tape).ask("third")
    afresh = recorder(tape, replace=True)
    assert Replay(tape).count == 3
    afresh.ask("only")
    assert Replay(tape).count == 1


def test_a_recording_that_ends_anywhere_keeps_its_whole_exchanges(tape, caplog):
    recorder(tape).ask("dritte Größe")
    data = tape.read_bytes()
    start = data.rindex(b"\n{") + 2
    for end in range(start, len(data) - 1):
        tape.write_bytes(data[:end])
        assert Replay(tape).count == 2
    assert "middle of an exchange" in caplog.text
    recorder(tape).ask("fourth")
    assert Replay(tape).ask("fourth") == "FOURTH"


def test_damage_to_a_tape_with_one_exchange_a_line_is_not_taken_for_its_end(tape):
    lines = [json.dumps(entry) for entry in (tape_file.HEADER, *tape_file.read(tape)[0])]
    tape.write_text("\n".join(lines))
    assert Replay(tape).count == 2
    tape.write_text("\n".join([lines[0], lines[1][:-1] + ",}", lines[2]]))
    with pytest.raises(AgentlabError, match="damaged at line 2"):
        recorder(tape)


@pytest.mark.parametrize(("sent", "code"), [("Zoe\u0308 B", "u0308"), ("Zoë\xa0B", "xa0")])
def test_a_difference_that_cannot_be_seen_is_spelled_out(tape, sent, code):
    recorder(tape).ask("Zoë B")
    with pytest.raises(ModelError, match=code):
        Replay(tape).ask(sent)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer agentlab"),
        (lambda text: text.replace('"second"', "<<<<<<< HEAD"), r"damaged at line \d\d"),
        (lambda text: text.replace('"response"', '"reply"', 1), "damaged at line 5"),
        (lambda text: text + "rubbish", "damaged at line"),
        (lambda text: "My notes", "not a tape"),
        (lambda text: '{"cells": []}', "not a tape"),
    ],
)
def test_a_damaged_tape_is_refused_and_never_written_over(tape, damage, said):
    tape.write_text(text := damage(tape.read_text(encoding="utf-8")), encoding="utf-8")
    for use in (Replay, recorder):
        with pytest.raises(AgentlabError, match=said):
            use(tape)
    assert tape.read_text(encoding="utf-8") == text


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    model = recorder(tmp_path_factory.mktemp("tape") / "a.tape", script(call("look", a=1)))
    model.ask("Hi", tools=[LOOK])
    return model.path, model.path.read_text(encoding="utf-8").splitlines()


@settings(max_examples=300)
@given(st.integers(0, 99), st.sampled_from(["null", "7", '"x"', "[]", "{}", "[7]", "{", ""]))
def test_an_edited_tape_replays_or_gives_a_clear_error(sample, number, value):
    path, lines = sample
    number %= len(lines)
    edited = re.sub(r'(?<=": )[^,]*', value, lines[number])
    path.write_text("\n".join([*lines[:number], edited, *lines[number + 1 :]]), encoding="utf-8")
    try:
        reply = Replay(path).stream([user("Hi")], tools=[LOOK]).reply
    except AgentlabError:
        return
    assert reply.usage.calls == 1


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "agentlab", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.kill()


def talk(url, stream):
    """A tool round trip on each of the three APIs."""
    gpt = openai.OpenAI(base_url=f"{url}/v1", api_key="sk-the-clients-own-key")
    chat = {"model": "gpt", "tools": [{"type": "function", "function": {"name": "look"}}]}
    messages = [{"role": "user", "content": "Go"}]
    said = gpt.chat.completions.create(**chat, messages=messages).choices[0].message
    result = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "seen"}
    last = gpt.chat.completions.create(**chat, messages=[*messages, said, result], stream=stream)
    yield (
        "".join(c.choices[0].delta.content or "" for c in last)
        if stream
        else last.choices[0].message.content
    )

    first = gpt.responses.create(model="gpt", input="Go on")
    result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": "seen"}
    yield gpt.responses.create(
        model="gpt", previous_response_id=first.id, input=[result]
    ).output_text

    claude, asked = anthropic.Anthropic(base_url=url, api_key="x"), {"model": "c", "max_tokens": 99}
    (use,) = claude.messages.create(**asked, messages=messages).content
    result = {"type": "tool_result", "tool_use_id": use.id, "content": "seen"}
    messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    yield claude.messages.create(**asked, messages=messages).content[0].text


def test_serve_records_a_real_model_and_replays_it_after_being_killed(tmp_path, monkeypatch):
    tape = tmp_path / "a.tape"
    with standing_in(gemini, {"big": script(call("look"), f"Your key is {KEY}")}) as provider:
        for name, value in {"MODEL": "big", "BASE_URL": provider.url, "API_KEY": KEY}.items():
            monkeypatch.setenv(f"AGENTLAB_{name}", value)
        with serving("--record", tape) as url:
            assert list(talk(url, stream=True)) == [f"Your key is {KEY}"] * 3
    assert "sk-" not in tape.read_text(encoding="utf-8")
    with serving("--replay", tape) as url:
        assert list(talk(url, stream=False)) == ["Your key is [key]"] * 3
        with pytest.raises(openai.BadRequestError, match="not on the tape") as caught:
            openai.OpenAI(base_url=f"{url}/v1", api_key="x").responses.create(
                model="gpt", input="Go off"
            )
    assert json.dumps("Go on") in caught.value.body["message"]


def test_serve_takes_aliases_and_faults():
    options = ["--alias", "gpt-4o=mock-assistant", "--alias", "small=mock-embedding"]
    with serving(*options, "--fault", "rate_limited:first=2, retry_after=7") as url:
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="x", max_retries=0)
        for _ in range(2):
            with pytest.raises(openai.RateLimitError, match="in 7 s"):
                client.responses.create(model="gpt-4o", input="Hello")
        assert "mock model" in client.responses.create(model="gpt-4o", input="Hello").output_text
        assert client.embeddings.create(model="small", input="Hello").data
        assert "gpt-4o" in [model.id for model in client.models.list()]
        with pytest.raises(openai.NotFoundError):
            client.responses.create(model="gpt-5", input="Hello")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"fault": ["rate_limit"]}, "rate_limited"),
        ({"fault": ["slow:seconds=soon"]}, "seconds needs a number"),
        ({"fault": ["slow:often=1"]}, "often"),
        ({"fault": ["slow:rate=2"]}, "from 0 to 1"),
        ({"alias": ["gpt-4o"]}, "NAME=MODEL"),
        ({"alias": ["gpt-4o=mock-nobody"]}, "mock-assistant"),
        ({"record": "a.tape"}, "AGENTLAB_MODEL"),
        ({"record": "a.tape", "replay": "a.tape"}, "not both"),
        ({"replay": "a.tape", "fault": ["slow"]}, "for the mock"),
        ({"replay": "missing.tape"}, "missing.tape"),
    ],
)
def test_serve_names_a_bad_option(options, said):
    from agentlab.cli.serve import command

    with pytest.raises(AgentlabError, match=said):
        command(port=0, **options)
