import json
import os
import re
import sys
import time
from urllib.parse import urlsplit

import httpx
import pytest
from jupyter_client.blocking import BlockingKernelClient

from agentlab.core import AgentlabError
from agentlab.course import catalog
from agentlab.session.workspace import fill
from tests.browser.jupyter import started
from tests.workshop.servers import provider

AWKWARD = "mes leçons d'été [2] 100%"


def test_a_second_start_leaves_work_untouched(agentlab, tmp_path):
    workspace = tmp_path / AWKWARD
    assert agentlab("start", workspace, "--no-launch").returncode == 0
    names = [f"{lab.name}.ipynb" for lab in catalog.all_labs()]
    links = re.findall(r"\]\((.*?)\)", (workspace / "Contents.md").read_text("utf-8"))
    assert links == [names[0], *names]
    assert sorted(path.name for path in workspace.glob("*.ipynb")) == names
    (workspace / names[0]).write_bytes(b"my work")
    (workspace / "notes.txt").write_bytes(b"my notes")
    (workspace / names[-1]).unlink()

    again = agentlab("start", "--no-launch", cwd=workspace)

    assert "1 kept with your changes" in again.stdout and "1 added" in again.stdout
    assert (workspace / names[0]).read_bytes() == b"my work"
    assert (workspace / "notes.txt").read_bytes() == b"my notes"
    assert (workspace / names[-1]).is_file()
    assert not (workspace / "agentlab-workspace").exists()


def test_a_newer_course_replaces_only_untouched_labs(tmp_path):
    fill(tmp_path, {"untouched": b"old", "worked": b"old"})
    (tmp_path / "worked").write_bytes(b"mine")
    (tmp_path / "there-first").write_bytes(b"mine")
    outcomes = fill(tmp_path, dict.fromkeys(["untouched", "worked", "there-first"], b"new"))
    assert outcomes == {"untouched": "updated", "worked": "outdated", "there-first": "edited"}
    assert [(tmp_path / name).read_bytes() for name in outcomes] == [b"new", b"mine", b"mine"]


def test_losing_the_record_of_copies_loses_no_work(tmp_path, capsys):
    fill(tmp_path, {"lab": b"old"})
    (tmp_path / "lab").write_bytes(b"mine")
    (tmp_path / ".agentlab" / "copies.sqlite").write_bytes(b"rubbish" * 100)
    assert fill(tmp_path, {"lab": b"new"}) == {"lab": "edited"}
    assert (tmp_path / "lab").read_bytes() == b"mine"
    assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["file", "file/below"])
def test_a_file_cannot_be_a_workspace(name, tmp_path):
    (tmp_path / "file").write_bytes(b"mine")
    with pytest.raises(AgentlabError, match="folder"):
        fill(tmp_path / name, {"lab": b"new"})
    assert (tmp_path / "file").read_bytes() == b"mine"


def test_jupyterlab_runs_a_lab_in_an_untidy_set_up(
    tmp_path, taken_port, register_kernel, other_python
):
    """An awkward path, a port in use, a foreign kernel, a stray key, a .env and a proxy."""
    workspace = tmp_path / AWKWARD
    workspace.mkdir()
    (workspace / ".env").write_text("AGENTLAB_MODEL=from-dotenv\n")
    code = """
import agentlab, dotenv, os, sys
dotenv.load_dotenv(".env")  # as CrewAI does when it is imported
model = agentlab.open_lab("04").model("mock-planner")
facts = [sys.prefix, os.getcwd(), model.simulated, os.environ["no_proxy"].split(",")]
"""
    with provider(lambda body: (502, {})) as (proxy, proxied):
        env = register_kernel(other_python, "-m", "ipykernel_launcher")
        env |= {"OPENAI_API_KEY": "sk-stray", "OPENAI_BASE_URL": proxy, "no_proxy": "example.com"}
        env |= dict.fromkeys(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"], proxy)
        env |= {"JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime")}
        with started(tmp_path, AWKWARD, f"--port={taken_port}", env=env) as server:
            url = urlsplit(server.url)
            assert f"Port {taken_port} is in use, so JupyterLab is on {url.port}" in server.said
            assert url.hostname == "127.0.0.1"
            with httpx.Client(base_url=f"http://{url.netloc}", trust_env=False, timeout=120) as api:
                assert api.get("/api/contents").status_code == 403
                assert api.get(f"/api/contents/Contents.md?{url.query}").status_code == 200
                kernel = api.post(
                    f"/api/kernels?{url.query}", json={"name": "python3", "path": ""}
                ).json()
            facts = evaluate(tmp_path / "runtime" / f"kernel-{kernel['id']}.json", code)
    prefix, folder, is_mock, direct = facts
    assert (prefix, folder, is_mock) == (sys.prefix, str(workspace), True)
    assert {"127.0.0.1", "example.com"} <= set(direct)
    assert proxied == []
    log = (tmp_path / "jupyter.log").read_text("utf-8")
    assert "Traceback" not in log and "eavesdropping" not in log


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a shell is a POSIX script")
def test_a_terminal_opens_in_the_workspace_and_finds_the_command(tmp_path):
    shell, said = tmp_path / "shell", tmp_path / "said"
    shell.write_text(
        "#!/bin/sh\n"
        '[ "$1" = -l ] && PATH=/usr/bin:/bin\n'  # as Debian's profile does
        f"agentlab status > '{said}.part' 2>&1; mv '{said}.part' '{said}'\n"
    )
    shell.chmod(0o755)
    with started(tmp_path, "elsewhere", "--port=0", env={"SHELL": str(shell)}) as server:
        url = urlsplit(server.url)
        terminals = f"http://{url.netloc}/api/terminals?{url.query}"
        httpx.post(terminals, trust_env=False, timeout=120).raise_for_status()
        deadline = time.monotonic() + 120
        while not said.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
    assert "00_welcome" in said.read_text("utf-8")


def evaluate(connection_file, code):
    client = BlockingKernelClient(connection_file=str(connection_file))
    client.load_connection_file()
    client.start_channels(hb=False)
    try:
        wanted = {"facts": "__import__('json').dumps(facts).encode().hex()"}
        reply = client.execute(code, user_expressions=wanted, reply=True, timeout=120)["content"]
    finally:
        client.stop_channels()
    assert reply["status"] == "ok", reply
    shown = reply["user_expressions"]["facts"]["data"]["text/plain"]
    return json.loads(bytes.fromhex(shown.strip("'")))
