"""`agentlab setup local-model`, with stand-ins for the hub, for conda and for llama.cpp."""

import sys

import pytest
import typer
from agentlab.core.openai_model import real_model
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Route
from typer.testing import CliRunner

from agentlab import servers
from agentlab.cli import setup as setup_command
from agentlab.core import AgentlabError, ModelError
from agentlab.servers import local_model, running, weights
from agentlab.servers.recipe import Step
from agentlab.servers.site import Site
from agentlab.support.hosting import hosted

GGUF = b"GGUF\x03\0\0\0"
SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
REPOSITORIES = {
    "acme/one-GGUF": ["README.md", "one-Q8_0.gguf"],
    "acme/many-GGUF": ["a.gguf", "b.gguf", "big-00001-of-00002.gguf"],
    "acme/plain": weights.TO_CONVERT,
    SMOL: weights.TO_CONVERT,
}

# It listens where it is told to, wants the key, and answers with the name of its model's file.
LLAMA_SERVER = """
import http.server, json, os, sys

def option(name):
    return sys.argv[sys.argv.index(name) + 1]

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        has_key = self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
        self.send_response(200 if has_key else 401)
        self.end_headers()
        said = os.path.basename(option("--model")) + " at " + option("--host")
        reply = {"choices": [{"message": {"role": "assistant", "content": said}}]}
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

http.server.HTTPServer((option("--host"), int(option("--port"))), Handler).serve_forever()
"""


@pytest.fixture(scope="module")
def hub():
    def about(request):
        name = "{owner}/{name}".format(**request.path_params)
        if name == "acme/behind-a-portal":
            return HTMLResponse("<h1>Welcome to the hotel</h1>")
        if name not in REPOSITORIES:
            return JSONResponse({}, 401)
        if not request.path_params["rest"]:
            return JSONResponse({"cardData": {"license": "other", "license_name": "acme-terms"}})
        files = REPOSITORIES[name]
        return JSONResponse([{"type": "file", "path": file, "size": 10**8} for file in files])

    with hosted(Starlette(routes=[Route("/api/models/{owner}/{name}{rest:path}", about)])) as url:
        yield url


@pytest.fixture
def setup(hub, tmp_path, monkeypatch):
    """setup("--model", ...) runs the command, and returns all that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENTLAB_SERVERS", str(tmp_path / "servers"))
    monkeypatch.setenv("AGENTLAB_MODEL", "local-model")
    monkeypatch.setenv("HF_ENDPOINT", hub)
    monkeypatch.setattr(local_model, "conda_packages", lambda *names: Step("Unpack", unpack))
    monkeypatch.setattr(local_model, "PROGRAMS_DISK_MB", 0)
    app = typer.Typer()
    app.command()(setup_command.command)

    def run(*args, name="local-model"):
        result = CliRunner().invoke(app, [name, *args])
        assert isinstance(result.exception, AgentlabError | None), result.exception
        return result.output + str(result.exception or "")

    yield run
    run("stop")


def unpack(site):
    program = site.prefix / "bin" / "llama-server"
    program.parent.mkdir(parents=True)
    program.with_suffix(".py").write_text(LLAMA_SERVER)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$0.py" "$@"\n')
    program.chmod(0o755)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_file_is_served_to_the_labs_remembered_and_replaced(setup, tmp_path):
    for name in ("my model.gguf", "other.GGUF"):
        (tmp_path / name).write_bytes(GGUF)
    assert "export AGENTLAB_MODEL=local-model" in setup("--model", "my model.gguf", "--yes")
    assert real_model().ask("Hi") == "my model.gguf at 127.0.0.1"

    first = servers.find("local-model")
    assert "Nothing was changed" in setup("--model", "other.GGUF")
    assert "does not exist" in setup("--model", "typo.gguf", "--yes")
    assert "my model.gguf" in setup("status")
    assert servers.find("local-model") == first

    assert "Unpack" not in setup("--model", "other.GGUF", "--yes")
    setup("restart")
    assert real_model().ask("Hi") == "other.GGUF at 127.0.0.1"

    setup("stop")
    with pytest.raises(AgentlabError, match="The local model is not running"):
        real_model()
    (tmp_path / "other.GGUF").unlink()
    assert "other.GGUF does not exist" in setup()
    assert not running.has_processes(Site("local-model"))
    setup("remove", "--yes")
    assert (tmp_path / "my model.gguf").read_bytes() == GGUF


def test_a_server_that_has_gone_is_named_with_its_fix(monkeypatch):
    with hosted(Starlette()) as url:
        monkeypatch.setenv("AGENTLAB_MODEL", "local-model")
        monkeypatch.setenv("AGENTLAB_LOCAL_MODEL_URL", url)
    with pytest.raises(ModelError, match="Start it with `agentlab setup local-model`"):
        real_model().ask("Hi")


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ((), ["Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf", "2,104 MB", "apache-2.0"]),
        (("--model", "acme/one-GGUF"), ["one-Q8_0.gguf", "370 MB", "acme-terms"]),
        (("--model", "acme/many-GGUF/B.gguf"), ["many-GGUF/b.gguf", "370 MB"]),
        (("--model", f"{weights.HUB}/acme/many-GGUF/resolve/main/a.gguf?download=1"), ["/a.gguf"]),
        (("--model", SMOL), [SMOL, "670 MB"]),
    ],
)
def test_size_and_licence_come_before_any_download(setup, options, facts):
    said = setup(*options)
    assert all(fact in said for fact in [*facts, "MIT (llama.cpp)", "Nothing was changed"]), said
    assert not Site("local-model").folder.exists()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is not a GGUF file"),
        (b'\x10\0\0\0\0\0\0\0{"a":', "is not a GGUF file"),
        (b"\n<!doctype html>", "It is a web page"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
)
def test_a_file_that_is_not_gguf_is_refused_at_once(setup, tmp_path, content, complaint):
    (tmp_path / "model.gguf").write_bytes(content)
    assert complaint in setup("--model", "model.gguf", "--yes")
    assert not (tmp_path / "servers").exists()


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [
        (".", "is not a file"),
        ("models/missing.gguf", "does not exist"),
        ("x" * 5000, "Give --model the path"),
        ("acme/unknown", "Check the spelling"),
        ("acme/many-GGUF", "It has: a.gguf, b.gguf."),
        ("acme/many-GGUF/c.gguf", "It has: a.gguf, b.gguf."),
        ("acme/plain", "only SmolLM2 can be converted"),
        ("acme/plain/model.safetensors", "is not a GGUF file"),
        ("acme/behind-a-portal", "sign-in page"),
    ],
    ids=lambda text: text[:30],
)
def test_a_name_that_gives_no_model_is_refused_at_once(setup, tmp_path, wanted, complaint):
    assert complaint in setup("--model", wanted, "--yes")
    assert not (tmp_path / "servers").exists()


def test_a_model_is_refused_where_it_would_be_ignored(setup):
    assert "takes no model" in setup("--model", "a.gguf", name="letta")
    assert "--model is used like this" in setup("remove", "--model", "a.gguf")
