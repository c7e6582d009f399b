"""The JupyterHub configuration.

The trial makes two accounts and a group, and removes them. So it runs only as root, and only
when it is told of an environment with the course and JupyterHub that all accounts may read:

HUB_PYTHON=/opt/agentlab/env/bin/python pytest -m on_demand tests/workshop/test_hub.py
"""

import json
import os
import runpy
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from traitlets.config import Config

from agentlab.core import AgentlabError

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "deploy/jupyterhub/jupyterhub_config.py"
HUB_PYTHON = os.environ.get("HUB_PYTHON")
LAB = "21_mcp.ipynb"  # it starts loopback servers
LONGEST_HOME = 43  # characters, as the manual says
# Keeps a server open in the kernel, and says who and where it is.
HOLD_A_PORT = """
import getpass
from starlette.applications import Starlette
from agentlab.support.hosting import hosted
held = hosted(Starlette())
print("held", getpass.getuser(), held.__enter__())
"""


@pytest.fixture
def config(monkeypatch):
    config = Config()
    monkeypatch.setattr(os, "umask", lambda mask: 0)
    monkeypatch.setenv("AGENTLAB_API_KEY", "the instructor's key")
    monkeypatch.setenv("AGENTLAB_LABS", "/srv/my-labs")
    runpy.run_path(str(CONFIG), {"get_config": lambda: config})
    return config


def test_the_hub_gives_jupyterlab_what_start_does(config, monkeypatch):
    from agentlab.workshop import jupyter

    given = {}

    def note(arguments, **settings):
        given.update(argument[2:].split("=", 1) for argument in arguments)
        given.update({f"ServerApp.{name}": str(value) for name, value in settings.items()})
        raise OSError

    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setattr(jupyter.LabApp, "serverapp_class", None)
    monkeypatch.setattr(jupyter.LabApp, "initialize_server", note)
    with pytest.raises(AgentlabError):
        jupyter.serve(Path(), 0, False)
    the_hubs_own = {"ip", "port", "port_retries", "root_dir", "base_url", "default_url", "token"}
    the_hubs_own |= {"open_browser", "allow_root", "log_level", "transport_encryption"}
    shared = {name: text for name, text in given.items() if name.split(".")[1] not in the_hubs_own}
    on_the_hub = dict(argument[2:].split("=", 1) for argument in config.Spawner.args)
    for name, text in shared.items():
        assert Path(on_the_hub[name]) == Path(text), name
    assert config.Spawner.default_url == given["LabApp.default_url"]


def test_learners_get_the_own_labs_but_not_the_key(config):
    assert config.Spawner.environment["AGENTLAB_LABS"] == "/srv/my-labs"
    assert "the instructor's key" not in config.Spawner.environment.values()


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


@contextmanager
def account(name, password, homes, *options):
    run("useradd", "--create-home", "--base-dir", homes, *options, name, check=True)
    try:
        (homes / name).chmod(0o755)  # as on many systems: the configuration must do the hiding
        run("chpasswd", input=f"{name}:{password}", check=True)
        yield
    finally:
        run("userdel", "--force", name, check=True)


@contextmanager
def hub(folder, group):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        url, inner, api = (f"http://127.0.0.1:{s.getsockname()[1]}" for s in sockets)
    trial = folder / "trial_config.py"
    trial.write_text(
        f"load_subconfig({str(CONFIG)!r})\n"
        f"c.JupyterHub.bind_url, c.JupyterHub.hub_bind_url = {url!r}, {inner!r}\n"
        f"c.ConfigurableHTTPProxy.api_url = {api!r}\n"
        "c.Spawner.args = [*c.Spawner.args, '--LabApp.expose_app_in_browser=True']\n"
    )
    path = os.pathsep.join([str(Path(HUB_PYTHON).parent), os.environ["PATH"]])  # for the proxy
    env = {"PATH": path, "LANG": "C.UTF-8", "AGENTLAB_HUB_GROUP": group}
    with (folder / "hub.log").open("wb") as log:
        command = [HUB_PYTHON, "-m", "jupyterhub", "-f", trial]
        process = psutil.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        while b"JupyterHub is now running" not in (folder / "hub.log").read_bytes():
            assert process.poll() is None, (folder / "hub.log").read_text()
            time.sleep(0.5)
        yield url, process
    finally:
        started = [process, *process.children(recursive=True)] if process.poll() is None else []
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        for left in psutil.wait_procs(started, timeout=30)[1]:
            with suppress(psutil.NoSuchProcess):
                left.kill()


def sign_in(browser, url, name, password):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(300_000)
    page.goto(f"{url}/hub/login")
    page.fill("[name=username]", name)
    page.fill("[name=password]", password)
    with page.expect_response(lambda response: response.request.method == "POST") as answer:
        page.click("#login_submit")
    return page, answer.value.status


@pytest.mark.on_demand
@pytest.mark.skipif(not HUB_PYTHON or os.geteuid() != 0, reason="needs root and HUB_PYTHON")
def test_two_learners_work_at_once_and_apart(tmp_path):
    from playwright.sync_api import sync_playwright

    from tests.browser import jupyter

    group, password = f"trial{secrets.token_hex(3)}", secrets.token_urlsafe()
    with ExitStack() as stack:
        homes = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        homes.chmod(0o755)
        first, second = f"{group}a", group.ljust(LONGEST_HOME - len(f"{homes}/"), "b")
        run("groupadd", group, check=True)
        stack.callback(run, "groupdel", group, check=True)
        for name in (first, second):
            stack.enter_context(account(name, password, homes, "--groups", group))
        url, process = stack.enter_context(hub(tmp_path, group))
        chromium = stack.enter_context(sync_playwright()).chromium
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = stack.enter_context(
            closing(chromium.launch(executable_path=jupyter.CHROMIUM, args=flags))
        )
        workspace = {name: homes / name / "agentlab-workspace" for name in (first, second)}

        assert sign_in(browser, url, first, "a wrong password")[1] == 403
        pages = {name: sign_in(browser, url, name, password)[0] for name in (first, second)}
        for page in pages.values():
            page.locator(".jp-MarkdownViewer h1").wait_for()
            page.locator("#jupyterlab-splash").wait_for(state="detached")
        # The first has solved the lab, and the second has not begun.
        shutil.copyfile(ROOT / "solutions" / LAB, workspace[first] / LAB)
        for page in pages.values():
            jupyter.open_lab(page, LAB[:2])
        for page in pages.values():
            page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        held = {}
        for name, page in pages.items():
            jupyter.wait_until_idle(page)
            cells = page.evaluate(f"{jupyter.PANEL}.model.toJSON().cells")
            assert all(c["execution_count"] for c in cells if c["cell_type"] == "code")
            assert not [o for c in cells for o in c.get("outputs", []) if "traceback" in o]
            tag = next(t for c in cells for t in c["metadata"].get("tags", []) if "check:" in t)
            output = jupyter.run_cell(page, tag, HOLD_A_PORT).locator(".jp-OutputArea-output")
            _, who, held[name] = output.inner_text().split()
            assert who == name
            jupyter.screenshot(page, tmp_path / f"{name}.png")
        assert held[first] != held[second]
        assert [httpx.get(at, trust_env=False).status_code for at in held.values()] == [404, 404]

        def passes(name):
            shown = run(
                *(HUB_PYTHON, "-m", "agentlab", "status", "--json"),
                **as_user(name, workspace[name]),
                check=True,
            )
            labs = json.loads(shown.stdout)["labs"]
            return [e["passed"] for lab in labs if lab["id"] == LAB[:2] for e in lab["exercises"]]

        def as_user(name, cwd):
            env = {"HOME": str(homes / name), "PATH": os.defpath, "LC_ALL": "C"}
            return {"user": name, "group": name, "extra_groups": [], "cwd": cwd, "env": env}

        assert (set(passes(first)), set(passes(second))) == ({True}, {False})

        for name, other in [(first, second), (second, first)]:
            assert run("cat", workspace[name] / LAB, **as_user(name, homes)).returncode == 0
            refused = run("cat", workspace[other] / LAB, **as_user(name, homes))
            assert "Permission denied" in refused.stderr
            assert pages[name].request.get(f"{url}/user/{name}/files/{LAB}").status == 200
            assert pages[name].request.get(f"{url}/user/{other}/files/{LAB}").status == 403
        listening = {
            connection.laddr.ip
            for started in (process, *process.children(recursive=True))
            for connection in started.net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
        assert listening == {"127.0.0.1"}

        run("gpasswd", "--delete", second, group, check=True)
        assert sign_in(browser, url, second, password)[1] == 403
