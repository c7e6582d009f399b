"""The labs' demonstrations on real Ollama, with a small model whose answers are often poor.

It installs both in a temporary folder, and takes hours on two cores. To use an install that you
have, and keep it, set LOCAL_MODEL_TEST_SERVERS to its AGENTLAB_SERVERS folder. LOCAL_MODEL_TEST
names another model. Add -s to see what the demos said.
"""

import json
import os
import subprocess
import sys

import httpx
import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from agentlab import servers
from agentlab.core import ModelError, tool, tool_result, user
from agentlab.course import catalog
from agentlab.providers import real_model
from tests.servers.outcomes import foreign_errors

pytestmark = pytest.mark.on_demand
MODEL = os.environ.get("LOCAL_MODEL_TEST") or "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LABS = ["00", "01", "02", "03", "04", "05", "06", "07", "11", "13", "19", "21"]


def setup_local_model(*args):
    subprocess.run([sys.executable, "-m", "agentlab", "setup", "local-model", *args], check=True)


@pytest.fixture(scope="module", autouse=True)
def local_model(tmp_path_factory):
    folder = os.environ.get("LOCAL_MODEL_TEST_SERVERS") or tmp_path_factory.mktemp("servers")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTLAB_SERVERS", str(folder))
        patch.setenv("AGENTLAB_MODEL", "local-model")
        patch.setenv("LLAMA_ARG_THREADS", "1")
        try:
            setup_local_model("--model", MODEL, "--yes")
            yield
        finally:
            setup_local_model("stop")


def test_it_listens_on_loopback_and_refuses_other_web_sites():
    server = servers.find("local-model")
    sockets = psutil.Process(server.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    for header in ({"Origin": "https://example.com"}, {"Host": "example.com"}):
        reply = httpx.get(f"{server.url}/v1/models", headers=header, trust_env=False)
        assert reply.status_code == 403


def test_the_model_calls_a_tool_and_answers_from_its_result():
    def get_weather(city: str) -> str:
        """Get the weather in a city."""

    model, messages = real_model(), [user("What is the weather in Oslo?")]
    asking = model.chat(messages, tools=[tool(get_weather)]).message
    (call,) = asking.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("get_weather", {"city": "Oslo"})
    messages += [asking, tool_result(call, "Snow, at 3 degrees.")]
    assert "snow" in model.chat(messages, tools=[tool(get_weather)]).text.lower()


def test_the_converted_model_makes_sense_and_keeps_to_its_limits():
    model, question = real_model(), "What is the capital of Peru?"
    assert "Lima" in model.ask(question, max_tokens=12)
    reply = model.chat([user("Count from 1 to 1000")], max_tokens=5)
    assert (reply.finish_reason, reply.usage.dollars) == ("length", 0)
    assert model.ask(question, response_schema={}, max_tokens=12).startswith("{")
    with pytest.raises(ModelError, match="does not fit the model's context"):
        model.ask("word " * 9000)


def test_a_slow_reply_is_cut_short_before_it_times_out(monkeypatch):
    monkeypatch.setenv("AGENTLAB_TIMEOUT", "60")
    endless = "Write a story of 5,000 words about a ferry."
    reply = real_model().chat([user(endless)], max_tokens=7000)
    assert reply.finish_reason == "length" and reply.usage.output_tokens < 7000


@pytest.mark.parametrize("lab_id", LABS)
def test_the_demonstrations_end_in_the_labs_own_handling(lab_id, tmp_path):
    lab = catalog.get_lab(lab_id)
    notebook = nbformat.read(catalog.solution_notebook(lab), as_version=4)
    NotebookClient(notebook, timeout=3600).execute(cwd=tmp_path)  # raises if a cell does
    nbformat.write(notebook, tmp_path / "ran.ipynb")
    shown = [
        output.get("text") or output.data.get("text/plain", "")
        for cell in notebook.cells
        for output in cell.get("outputs", ())
    ]
    print(*(text for text in shown if "The demo" in text), sep="\n")
    assert foreign_errors("\n".join(shown)) == []
    assert sum(text.startswith("✓ Passed") for text in shown) == len(lab.exercises)
