"""The demonstrations of the first labs, on a stand-in for llama.cpp that answers badly."""

import json

import nbformat
import pytest
from agentlab.core.openai_model import OpenAIModel, real_model
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from agentlab.core import ModelError
from agentlab.course import catalog
from agentlab.course.contracts.scenario import POLICY
from agentlab.course.one_agent import office
from agentlab.session.session import Session
from agentlab.support.hosting import hosted
from tests.servers.outcomes import foreign_errors


def says(text, ending="stop", **more):
    message = {"role": "assistant", "content": text, **more}
    return JSONResponse({"choices": [{"message": message, "finish_reason": ending}]})


def never_ends(body):
    return says('{"items": [' + "and so on " * (body["max_tokens"] // 3), "length")


def says_nothing(body):
    return says(None)


def writes_the_wrong_json(body):
    return says('{"score": "high", "items": [1], "finding": null}')


def calls_tools_for_ever(body):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{"}}
    return says("", "tool_calls", tool_calls=[call])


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

    app = Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])
    with hosted(app) as app.state.url:
        yield app.state


@pytest.fixture
def server(stand_in, monkeypatch):
    stand_in.seen, stand_in.answer = [], lambda body: says("Hello")
    monkeypatch.setenv("AGENTLAB_MODEL", "Local-Model")
    monkeypatch.setenv("AGENTLAB_LOCAL_MODEL_URL", stand_in.url)
    return stand_in


# Labs 06 and 07 demonstrate on the mock alone.
TRIALS = {
    "00": [never_ends, says_nothing],
    "01": [never_ends, writes_the_wrong_json, calls_tools_for_ever, is_full],
    "02": [never_ends, says_nothing, calls_tools_for_ever, is_full],
    "03": [says_nothing, calls_tools_for_ever],
    "04": [never_ends, writes_the_wrong_json, only_plans],
    "05": [only_plans, is_full],
}


@pytest.mark.parametrize(
    ("lab_id", "answer"), [(lab, answer) for lab, answers in TRIALS.items() for answer in answers]
)
def test_a_poor_answer_ends_in_the_labs_own_handling(
    server, lab_id, answer, monkeypatch, tmp_path, capsys
):
    server.answer = answer
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Session, "_open", {})
    monkeypatch.setattr(Session, "check", lambda *args: None)  # slow, and they use only the mock
    monkeypatch.setattr(Session, "_has_passed", lambda *args: True)
    monkeypatch.setattr(office, "draw", lambda trips: None)  # or a window would open
    notebook = nbformat.read(catalog.solution_notebook(catalog.get_lab(lab_id)), as_version=4)
    names = {"__name__": "__main__"}
    for cell in notebook.cells:
        try:
            exec(cell.source if cell.cell_type == "code" else "", names)
        except ModelError:  # a notebook shows its message, with no traceback
            if answer not in (is_full, calls_tools_for_ever):  # these leave a cell no answer
                raise
        except NameError:
            if answer is not is_full:  # the cell that sets the name got no reply
                raise
    assert foreign_errors(capsys.readouterr().out) == []
    assert 0 < len(server.seen) < 100


def test_it_is_free_whatever_was_set_for_a_hosted_model(server, monkeypatch):
    hosted_model = {"MAX_DOLLARS": "0", "INPUT_PRICE": "9", "BASE_URL": f"{server.url}/elsewhere"}
    for name, value in hosted_model.items():
        monkeypatch.setenv(f"AGENTLAB_{name}", value)
    monkeypatch.setattr(OpenAIModel, "spent", 0.5)
    model = real_model()
    assert model.ask("Hi") == "Hello"
    assert (model.meter.total.dollars, OpenAIModel.spent) == (0, 0.5)


def test_a_reply_has_a_limit_and_json_is_asked_for_in_the_way_that_llama_cpp_obeys(server):
    real_model().ask("Hi", response_schema={})
    (body,) = server.seen
    assert body["max_tokens"] == 1024
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_a_full_context_has_the_same_code_as_the_mocks(server):
    server.answer = is_full
    with pytest.raises(ModelError, match="does not fit the model's context") as caught:
        real_model().ask("Hi")
    assert caught.value.code == "context_length_exceeded"
