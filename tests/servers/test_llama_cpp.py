"""Labs 00 to 07 on real llama.cpp, with a model so small that most of its answers are poor.

It installs both in a temporary folder. To use an install that you have, and keep it, set
LOCAL_MODEL_TEST_SERVERS to its AGENTLAB_SERVERS folder. Add -s to see what the demos said.
"""

import os
import subprocess
import sys

import httpx
import nbformat
import psutil
import pytest
from agentlab.core.openai_model import real_model
from nbclient import NotebookClient

from agentlab import servers
from agentlab.core import ModelError, user
from agentlab.course import catalog
from tests.servers.outcomes import foreign_errors

pytestmark = pytest.mark.on_demand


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
            setup_local_model("--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--yes")
            yield
        finally:
            setup_local_model("stop")


def test_it_listens_on_loopback_and_wants_its_key():
    server = servers.find("local-model")
    sockets = psutil.Process(server.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    reply = httpx.post(f"{server.url}/v1/chat/completions", json={}, trust_env=False)
    assert reply.status_code == 401


def test_the_converted_model_makes_sense_and_keeps_to_its_limits():
    model, question = real_model(), "What is the capital of Peru?"
    assert "Lima" in model.ask(question, max_tokens=12)
    reply = model.chat([user("Count from 1 to 1000")], max_tokens=5)
    assert (reply.finish_reason, reply.usage.dollars) == ("length", 0)
    assert model.ask(question, response_schema={}, max_tokens=12).startswith("{")
    with pytest.raises(ModelError, match="does not fit the model's context"):
        model.ask("word " * 9000)


def test_a_slow_reply_is_cut_short_before_it_times_out(monkeypatch):
    monkeypatch.setenv("AGENTLAB_TIMEOUT", "15")
    endless = (
        "Write interview questions for this job.\n"
        "We are hiring a data engineer to look after our nightly reports.\n"
        "You have experience with Python, SQL, Airflow and data modelling."
    )
    reply = real_model().chat([user(endless)], max_tokens=7000)
    assert reply.finish_reason == "length" and reply.usage.output_tokens < 7000


@pytest.mark.parametrize("lab_id", ["00", "01", "02", "03", "04", "05", "06", "07"])
def test_the_demonstrations_end_in_the_labs_own_handling(lab_id, tmp_path):
    lab = catalog.get_lab(lab_id)
    notebook = nbformat.read(catalog.solution_notebook(lab), as_version=4)
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path)  # raises if a cell does
    nbformat.write(notebook, tmp_path / "ran.ipynb")
    shown = [
        output.get("text") or output.data.get("text/plain", "")
        for cell in notebook.cells
        for output in cell.get("outputs", ())
    ]
    print(*(text for text in shown if "The demo" in text), sep="\n")
    assert foreign_errors("\n".join(shown)) == []
    assert not any("The demo was stopped after" in text for text in shown)
    assert sum(text.startswith("✓ Passed") for text in shown) == len(lab.exercises)
