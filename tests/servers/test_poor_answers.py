"""The labs' demonstrations, on a stand-in for the local model that answers badly."""

import ast
import asyncio
import inspect
import json
import re

import nbformat
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from agentlab.core import ModelError, user
from agentlab.course import catalog
from agentlab.course.lab01.parts import office
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.providers import OpenAIModel, real_model
from agentlab.providers.chunks import chunk, completed, heading
from agentlab.session.session import Session
from agentlab.support.hosting import hosted
from tests.servers.outcomes import foreign_errors

HI = {"role": "user", "content": "Hi"}


def says(text, ending="stop", **more):
    message = {"role": "assistant", "content": text, **more}
    return JSONResponse({"choices": [{"message": message, "finish_reason": ending}]})


def never_ends(body):
    return says('{"items": [' + "and so on " * 300, "length")


def says_nothing(body):
    return says(None)


def writes_the_wrong_json(body):
    return says('{"score": "high", "items": [1], "finding": null}')


def calls(name, arguments, body):
    function = {"name": name, "arguments": arguments}
    call = {"id": f"call_{len(body['messages'])}", "type": "function", "function": function}
    return says("", "tool_calls", tool_calls=[call])


def calls_tools_for_ever(body):
    return calls("search", "{", body) if body.get("tools") else says("")


def repeats_a_call(body):
    """The last tool that it is offered, with a word for every argument, whatever the result."""
    if not body.get("tools"):
        return says("That's correct.")
    tool = body["tools"][-1]["function"]
    arguments = dict.fromkeys(tool["parameters"].get("properties", ()), "something")
    return calls(tool["name"], json.dumps(arguments), body)


def calls_no_tool(body):
    return says("I have booked that for you.")


def only_plans(body):
    if "You plan a contract review" not in body["messages"][0]["content"]:
        return says("I am happy to help with that!")
    items = [{"policy_area": area, "contract_section_id": [7]} for area in POLICY]
    return says(json.dumps({"items": items}))


def is_full(body):
    error = {"code": 400, "type": "exceed_context_size_error", "message": "request is too large"}
    return JSONResponse({"error": error}, 400)


@pytest.fixture(scope="module")
def stand_in():
    async def complete(request):
        app.state.seen.append(body := await request.json())
        return app.state.answer(body)

    def loaded(request):
        return JSONResponse({"models": [{"name": "local-model:latest", "context_length": 8192}]})

    routes = [Route("/v1/chat/completions", complete, methods=["POST"]), Route("/api/ps", loaded)]
    app = Starlette(routes=routes)
    with hosted(app) as app.state.url:
        yield app.state


@pytest.fixture
def server(stand_in, monkeypatch):
    stand_in.seen, stand_in.answer = [], lambda body: says("Hello")
    monkeypatch.setenv("AGENTLAB_MODEL", "Local-Model")
    monkeypatch.setenv("AGENTLAB_LOCAL_MODEL_URL", stand_in.url)
    return stand_in


# Lab 06 counts calls across crashes, so it demonstrates on the mock alone.
TRIALS = {
    "00": [never_ends, says_nothing],
    "01": [never_ends, writes_the_wrong_json, calls_tools_for_ever, repeats_a_call, is_full],
    "02": [never_ends, says_nothing, calls_no_tool, calls_tools_for_ever, repeats_a_call, is_full],
    "03": [says_nothing, calls_tools_for_ever, repeats_a_call],
    "04": [never_ends, writes_the_wrong_json, only_plans],
    "05": [only_plans, is_full],
    "07": [never_ends, says_nothing],
    "11": [calls_no_tool, says_nothing, calls_tools_for_ever, repeats_a_call],
    "13": [calls_no_tool, says_nothing, writes_the_wrong_json, repeats_a_call],
    "19": [calls_no_tool, says_nothing, calls_tools_for_ever, repeats_a_call],
    "21": [calls_no_tool, says_nothing, calls_tools_for_ever, repeats_a_call],
}
# Cells that are slow, use only the mock, and define nothing that a later cell needs.
SKIPPED = re.compile(
    r"^(\S.*|    )?await [Cc]rew\W|^lab.demo\(.*(from_a_file|two_evenings|tonight)", re.MULTILINE
)


def run_cell(source, names, loop):
    code = compile(source, "<cell>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(waiting := eval(code, names)):
        loop.run(waiting)


@pytest.mark.parametrize("lab_id", TRIALS)
def test_a_poor_answer_ends_in_the_labs_own_handling(server, lab_id, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Session, "_open", {})
    for slow in ("check", "check_example"):  # they use only the mock
        monkeypatch.setattr(Session, slow, lambda *args: None)
    monkeypatch.setattr(Session, "_has_passed", lambda *args: True)
    monkeypatch.setattr(office, "draw", lambda trips: None)  # or a window would open
    notebook = nbformat.read(catalog.solution_notebook(catalog.get_lab(lab_id)), as_version=4)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    cells = [cell for cell in cells if not SKIPPED.search(cell)]
    names = {"__name__": "__main__"}
    with asyncio.Runner() as loop:
        for server.answer in TRIALS[lab_id]:
            server.seen, asking = [], []
            for source in cells:
                before = len(server.seen)
                try:
                    run_cell(source, names, loop)
                except ModelError:  # a notebook shows its message, with no traceback
                    if server.answer is not is_full:  # no answer to show
                        raise
                asking += [source] * (len(server.seen) > before)
            assert foreign_errors(capsys.readouterr().out) == [], server.answer.__name__
            assert 0 < len(server.seen) < 150, server.answer.__name__
            cells = asking  # the other cells would only do the same again


def test_it_is_free_whatever_was_set_for_a_hosted_model(server, monkeypatch):
    hosted_model = {"MAX_DOLLARS": "0", "INPUT_PRICE": "9", "BASE_URL": f"{server.url}/elsewhere"}
    for name, value in hosted_model.items():
        monkeypatch.setenv(f"AGENTLAB_{name}", value)
    monkeypatch.setattr(OpenAIModel, "spent", 0.5)
    model = real_model()
    assert model.ask("Hi") == "Hello"
    assert (model.meter.total.dollars, OpenAIModel.spent) == (0, 0.5)


def test_a_reply_has_a_limit_and_json_is_asked_for_in_a_way_that_both_engines_obey(server):
    real_model().ask("Hi", response_schema={})
    completed(real_model().exchange({"messages": [HI], "max_completion_tokens": 7}))
    assert [body["max_tokens"] for body in server.seen] == [1024, 7]
    assert server.seen[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}


def reads_all_that_fits(body):
    choice = {"message": {"content": "Yes."}, "finish_reason": "stop"}
    return JSONResponse({"choices": [choice], "usage": {"prompt_tokens": 8192}})


@pytest.mark.parametrize(
    ("answer", "prompt", "requests"),
    [(is_full, "Hi", 1), (calls_no_tool, "word " * 6000, 0), (reads_all_that_fits, "语" * 9000, 1)],
    ids=["llama.cpp says so", "too long by its size", "Ollama cut it"],
)
def test_a_full_context_has_the_same_code_as_the_mocks(server, answer, prompt, requests):
    server.answer = answer
    with pytest.raises(ModelError, match="does not fit the model's context") as caught:
        real_model().ask(prompt)
    assert (caught.value.code, len(server.seen)) == ("context_length_exceeded", requests)


def writes_for_ever(body):
    async def events():
        while True:
            yield f"data: {json.dumps(chunk(heading('local-model'), {'content': 'on '}))}\n\n"
            await asyncio.sleep(0.01)

    return StreamingResponse(events(), media_type="text/event-stream")


def test_a_slow_reply_is_cut_short_whether_or_not_it_is_streamed(server, monkeypatch):
    server.answer, model = writes_for_ever, real_model()
    monkeypatch.setattr(model, "_writing_seconds", 0.05)
    reply = model.chat([user("Hi")])
    assert (reply.finish_reason, set(reply.text.split())) == ("length", {"on"})
    *pieces, ending, _ = model.exchange({"messages": [HI], "stream": True})
    assert {piece["choices"][0]["delta"]["content"] for piece in pieces} == {"on "}
    assert ending["choices"][0]["finish_reason"] == "length"
