"""Lab 23's client and view, against streams that go wrong."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from agentlab.core import ToolCall, system, user
from agentlab.course.lab23.parts.chat import SSE, Chat
from agentlab.course.lab23.parts.greenhouse import READINGS, ROLES, Greenhouse
from agentlab.course.lab23.parts.screen import Screen, StreamError, read_events
from agentlab.course.lab23.parts.view import live
from agentlab.mock import Mock

pytestmark = pytest.mark.xdist_group("lab23")


def frame(kind, **fields):
    return f"data: {json.dumps({'type': kind, **fields}, ensure_ascii=False)}\n\n".encode()


def content(text):
    return frame("TEXT_MESSAGE_CONTENT", messageId="m", delta=text)


START, FINISH = (frame(kind, threadId="t", runId="r") for kind in ("RUN_STARTED", "RUN_FINISHED"))
OPEN, CLOSE = (frame(f"TEXT_MESSAGE_{kind}", messageId="m") for kind in ("START", "END"))
DELTA = frame("STATE_DELTA", delta=[{"op": "replace", "path": "/tank", "value": 1}])


def chat_with(respond, **options):
    app = Starlette(routes=[Route("/", lambda request: respond(), methods=["POST"])])
    return Chat(app, **options)


def streaming(chunks, **options):
    return chat_with(lambda: StreamingResponse(chunks, media_type=SSE), **options)


@pytest.mark.parametrize(
    ("chunks", "complaint"),
    [
        ([], "dropped before RUN_FINISHED"),
        ([START, OPEN, CLOSE], "dropped before RUN_FINISHED"),
        ([START, OPEN[:20]], "dropped inside an event"),
        ([START, b'data: {"type": \n\n'], "Malformed event .not a JSON object"),
        ([START, b"data: [1]\n\n"], "Malformed event"),
        ([START, b"data: \xff\n\n"], "Malformed event"),
        ([START, frame("TEXT_MESSAGE_START", message_id="m")], "messageId: Field required"),
        ([OPEN], "event 1, TEXT_MESSAGE_START, precedes RUN_STARTED"),
        ([START, START], "inside a run"),
        ([START, content("Hi")], "message 'm', which is not open"),
        ([START, OPEN, CLOSE, CLOSE], "which is not open"),
        ([START, OPEN, FINISH], "before the END of message 'm'"),
        ([START, FINISH, OPEN], "after the end of the run"),
        ([START, frame("TOOL_CALL_ARGS", toolCallId="c", delta="{")], "call 'c', which is not"),
        ([START, frame("TOOL_CALL_RESULT", messageId="m", toolCallId="c", content="")], "precedes"),
        ([START, DELTA], "snapshot must come first"),
        ([START, frame("STATE_SNAPSHOT", snapshot={}), DELTA], "does not fit"),
    ],
)
def test_a_broken_stream_is_explained(chunks, complaint):
    with pytest.raises(StreamError, match=complaint):
        list(Screen().follow(chunks))


@settings(max_examples=50, deadline=None)
@given(st.lists(st.text(), max_size=4), st.integers(1, 60), st.sampled_from([b"\n", b"\r\n"]))
def test_text_survives_any_cutting_of_the_stream(words, size, newline):
    extras = [b": keep-alive\n\n", frame("NOT_INVENTED_YET"), b"id: 7\n"]
    wire = b"".join([START, *extras, OPEN, *map(content, words), CLOSE, FINISH])
    wire, screen = wire.replace(b"\n", newline), Screen()
    list(screen.follow(wire[at : at + size] for at in range(0, len(wire), size)))
    assert [message["content"] for message in screen.messages] == ["".join(words)]


@settings(max_examples=50, deadline=None)
@given(st.binary(max_size=30))
def test_noise_in_an_event_is_a_stream_error(noise):
    with pytest.raises(StreamError):
        list(read_events([b"data: x" + noise + b"\n\n"]))


def test_a_server_that_dies_leaves_an_error_the_text_so_far_and_no_server():
    def chunks():
        yield from (START, OPEN, content("Half"))
        raise OSError

    chat = streaming(chunks())
    chat.say("Hi")
    assert "The stream was dropped" in chat.screen.error
    assert chat.screen.messages[-1]["content"] == "Half"
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("hosted")]


def test_a_server_that_hangs_is_given_up_on():
    release = threading.Event()

    def chunks():
        yield START
        release.wait(60)

    chat = streaming(chunks(), seconds=0.2)
    try:
        chat.say("Hi")
    finally:
        release.set()
    assert chat.screen.error == "The agent has sent nothing for 0.2 s."


def test_a_response_that_is_no_stream_is_named():
    chat = chat_with(lambda: Response(status_code=503))
    chat.say("Hi")
    assert "got 503" in chat.screen.error


def test_the_widget_shows_markup_as_text_and_recovers_from_a_malformed_event():
    tag = "<b onclick=x>"
    chunks = [START, OPEN, content(tag), frame("STATE_SNAPSHOT", snapshot=tag), frame(tag)]
    view = live(streaming([*chunks, f"data: {tag}\n\n".encode()]))
    page, buttons, box, log = view.widget().children
    box.lines.value += f"{tag}\n"
    assert "Malformed event" in page.value
    assert page.value.count("&lt;b onclick=x&gt;") == 4
    assert tag not in page.value + log.value
    assert not box.problem.value and buttons.children[0].disabled


@pytest.mark.parametrize("amount", ["", "2.5", "-3", "4 or 5"])
def test_the_keeper_asks_rather_than_guess_an_amount(amount):
    house = Greenhouse()
    messages = [system(READINGS + json.dumps(house.state)), user(f"Water the figs {amount}")]
    reply = Mock(ROLES).model("mock-greenhouse-keeper").chat(messages, tools=[house.tool])
    assert "whole number" in reply.text and not reply.message.tool_calls


def test_an_impossible_watering_changes_nothing():
    house = Greenhouse()
    said = house.execute(ToolCall("c", "water", '{"bed": "figs", "litres": 61}'))
    assert "the tank holds 60" in said
    assert house.state == Greenhouse().state
