"""`agentlab setup local-model`, with stand-ins for the hub, for conda and for Ollama."""

import json
import os
import struct
import sys

import pytest
import typer
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from typer.testing import CliRunner

from agentlab import servers
from agentlab.cli import setup as setup_command
from agentlab.core import AgentlabError, ModelError
from agentlab.providers import real_model
from agentlab.servers import chat_templates, local_model, running, weights
from agentlab.servers.recipe import Step
from agentlab.servers.site import Site
from agentlab.support.hosting import hosted

pytestmark = pytest.mark.xdist_group("local-model")  # two at once would race for its usual port
SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
REPOSITORIES = {
    "acme/one-GGUF": ["README.md", "one-Q8_0.gguf"],
    "acme/many-GGUF": ["a.gguf", "b.gguf", "big-00001-of-00002.gguf"],
    "acme/plain": weights.TO_CONVERT,
    SMOL: weights.TO_CONVERT,
}

# It listens where it is told to, and answers with the Modelfile and the settings that it was given.
OLLAMA = """
import http.server, json, os, pathlib, sys

store = pathlib.Path(os.environ["OLLAMA_MODELS"])
if sys.argv[1] == "create":
    for folder in ("manifests", "blobs"):
        (store / folder).mkdir(parents=True, exist_ok=True)
    (store / "Modelfile").write_bytes(pathlib.Path(sys.argv[4]).read_bytes())
    (store / "manifests/imported").write_text("sha256:kept")
    (store / "blobs/sha256-kept").touch()
    (store / "blobs/sha256-spare").touch()
    sys.exit()

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        made = (store / "Modelfile").read_text() if body else ""
        if self.path == "/api/create":
            Handler.parameters = body["parameters"]
        said = f"{made} {getattr(Handler, 'parameters', '')} at {host}"
        reply = {"choices": [{"message": {"role": "assistant", "content": said}}]}
        reply["template"] = made if "TEMPLATE" in made else "{{ .Prompt }}"
        self.send_response(500 if self.path == "/api/generate" and "huge.gguf" in made else 200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

host, port = os.environ["OLLAMA_HOST"].split(":")
http.server.HTTPServer((host, int(port)), Handler).serve_forever()
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


def gguf(jinja="<|im_start|>"):
    key, text = b"tokenizer.chat_template", jinja.encode()
    pair = struct.pack(f"<Q{len(key)}sIQ", len(key), key, 8, len(text)) + text
    return b"GGUF" + struct.pack("<IQQ", 3, 0, 1) + pair + b"enable_thinking, in the weights"


@pytest.fixture(scope="module")
def hub():
    def about(request):
        name = "{owner}/{name}".format(**request.path_params)
        if name == "acme/behind-a-portal":
            return HTMLResponse("<h1>Welcome to the hotel</h1>")
        if name not in REPOSITORIES:
            return JSONResponse({}, 401)
        if not request.path_params["rest"]:
            card = {"license": "other", "license_name": "acme-terms"}
            return JSONResponse({"id": name, "cardData": card})
        facts = {"type": "file", "size": 10**8, "oid": "0"}
        return JSONResponse([facts | {"path": file} for file in REPOSITORIES[name]])

    def file(request):
        if request.path_params["file"] == "b.gguf":
            return Response(status_code=403)
        return Response(gguf(), headers={"ETag": "1", "X-Repo-Commit": "0" * 40})

    routes = [
        Route("/api/models/{owner}/{name}{rest:path}", about),
        Route("/{owner}/{name}/resolve/main/{file}", file),
    ]
    with hosted(Starlette(routes=routes)) as url:
        yield url


@pytest.fixture
def setup(hub, tmp_path, monkeypatch):
    """setup("--model", ...) runs the command, and returns all that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENTLAB_SERVERS", str(tmp_path / "servers"))
    monkeypatch.setenv("AGENTLAB_MODEL", "local-model")
    monkeypatch.setenv("HF_ENDPOINT", hub)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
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
    program = site.prefix / "bin" / "ollama"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.with_suffix(".py").write_text(OLLAMA)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$0.py" "$@"\n')
    program.chmod(0o755)


@posix_only
def test_a_file_is_served_to_the_labs_remembered_and_replaced(setup, tmp_path, monkeypatch):
    for name in ("my model.gguf", "other.GGUF"):
        (tmp_path / name).write_bytes(gguf())
    said = setup("--model", "my model.gguf", "--yes")
    assert "export AGENTLAB_MODEL=local-model" in said and "no password" in said
    reply = real_model().ask("Hi")
    assert "my model.gguf" in reply and ".Tools" in reply
    assert reply.endswith("{'num_ctx': 8192, 'num_thread': 0} at 127.0.0.1")
    assert [path.name for path in tmp_path.rglob("sha256-*")] == ["sha256-kept"]

    first = servers.find("local-model")
    assert "Nothing was changed" in setup("--model", "other.GGUF")
    assert "does not exist" in setup("--model", "typo.gguf", "--yes")
    assert "my model.gguf" in setup("status")
    assert "Import" not in setup("--model", "my model.gguf", "--yes")
    assert servers.find("local-model") == first
    os.utime(tmp_path / "my model.gguf", (0, 0))
    assert "Import" in setup("install", "--model", "my model.gguf", "--yes")

    assert "Unpack" not in setup("install", "--model", "other.GGUF", "--yes")
    with pytest.raises(AgentlabError, match="The local model is not running"):
        real_model()
    (tmp_path / "other.GGUF").unlink()  # Ollama has its own copy
    monkeypatch.setenv("LLAMA_ARG_CTX_SIZE", "2048")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "two")
    assert "LLAMA_ARG_THREADS is not a whole number" in setup("restart")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "2")
    setup("restart")
    reply = real_model().ask("Hi")
    assert "other.GGUF" in reply and "{'num_ctx': 2048, 'num_thread': 2}" in reply
    setup("remove", "--yes")
    assert (tmp_path / "my model.gguf").read_bytes() == gguf()


@posix_only
def test_a_model_that_cannot_chat_or_load_leaves_nothing_running(setup, tmp_path):
    (tmp_path / "base.gguf").write_bytes(gguf(""))
    (tmp_path / "huge.gguf").write_bytes(gguf())
    for name, complaint in [("base.gguf", "no chat template"), ("huge.gguf", "cannot load")]:
        assert complaint in setup("--model", name, "--yes")
        assert not running.has_processes(Site("local-model"))


@posix_only
def test_a_model_is_fetched_from_the_hub_and_a_failure_can_be_taken_up_again(setup):
    assert "it continues from this step" in setup("--model", "acme/many-GGUF/b.gguf", "--yes")
    assert "is running" in setup("--model", "acme/one-GGUF", "--yes")
    assert "acme/one-GGUF/one-Q8_0.gguf" in real_model().ask("Hi")


@posix_only
def test_an_install_of_llama_cpp_is_upgraded_after_a_yes_and_keeps_its_model(setup, tmp_path):
    site, model = Site("local-model"), tmp_path / "mine.gguf"
    (site.prefix / "bin").mkdir(parents=True)
    (site.prefix / "bin/llama-server").touch()
    done = ["Fetch llama.cpp=9222=cpu*, python=3.11, uv>=0.10 from conda-forge", f"Use {model}"]
    choice = {"repository": "", "files": [str(model)], "licence": "mine", "download_mb": 0}
    site.state_file.write_text(json.dumps({"format": 1, "choice": choice, "steps_done": done}))
    assert "installed by an earlier agentlab" in setup("status")
    assert "mine.gguf does not exist" in setup("--yes")
    model.write_bytes(gguf())
    assert "replaces it with Ollama" in setup()
    assert (site.prefix / "bin/llama-server").exists()
    assert "is running" in setup("--yes")
    assert "mine.gguf" in real_model().ask("Hi")


@pytest.mark.parametrize(
    ("jinja", "family"),
    [
        ("<|im_start|>user", chat_templates.CHATML),
        ("<|im_start|>{% if enable_thinking %}", chat_templates.QWEN3),
        ("<|im_start|>system You are SmolLM", chat_templates.SMOLLM2),
        ("<|start_header_id|>", chat_templates.LLAMA3),
        ("<start_of_turn>", chat_templates.GEMMA),
        ("<|im_start|>user<|im_sep|>", None),
        ("[INST]", None),
    ],
)
def test_the_family_is_read_from_the_files_own_template(tmp_path, jinja, family):
    (tmp_path / "model.gguf").write_bytes(gguf(jinja))
    assert chat_templates.family_of(tmp_path / "model.gguf") == family


def test_a_server_that_has_gone_is_named_with_its_fix(monkeypatch):
    with hosted(Starlette()) as url:
        monkeypatch.setenv("AGENTLAB_MODEL", "local-model")
        monkeypatch.setenv("AGENTLAB_LOCAL_MODEL_URL", url)
    with pytest.raises(ModelError, match="Start it with `agentlab setup local-model`"):
        real_model().ask("Hi")


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ((), ["Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf", "1,859 MB", "apache-2.0"]),
        (("--model", "acme/one-GGUF"), ["one-Q8_0.gguf", "125 MB", "acme-terms"]),
        (("--model", "acme/many-GGUF/B.gguf"), ["many-GGUF/b.gguf", "125 MB"]),
        (("--model", f"{weights.HUB}/acme/many-GGUF/resolve/main/a.gguf?download=1"), ["/a.gguf"]),
        (("--model", SMOL), [SMOL, "425 MB"]),
    ],
)
def test_size_and_licence_come_before_any_download(setup, options, facts):
    said = setup(*options)
    assert all(fact in said for fact in [*facts, "MIT (Ollama)", "Nothing was changed"]), said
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
