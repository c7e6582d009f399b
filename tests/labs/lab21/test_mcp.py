"""Lab 21's saved server, and its client when a server is broken."""

import asyncio
import runpy
import sys
import tomllib
from importlib.metadata import requires

import psutil
import pytest

pytest.importorskip("mcp")

import httpx
from mcp.client.streamable_http import streamable_http_client
from packaging.requirements import Requirement
from starlette.responses import Response

from agentlab.core import AgentlabError, ToolError
from agentlab.course import catalog
from agentlab.course.lab21.checks.peers import transport_to_server_that
from agentlab.course.lab21.parts.library import Library
from agentlab.course.lab21.parts.saving import save_server
from agentlab.support.hosting import hosted
from tests.labs.material import answer_in

pytestmark = pytest.mark.xdist_group("lab21")
GREETING = "Café"
SHELF = object()


def helper():
    return GREETING, httpx.URL("/books").path, Response.__name__


def uses_a_helper(http):
    return helper()


def uses_an_object(http):
    return SHELF


@pytest.fixture(scope="module")
def call_once():
    lab = catalog.get_lab("21")
    return answer_in(catalog.solution_notebook(lab), lab, lab.exercise("call_once"))


def test_a_saved_server_brings_its_helpers_constants_and_imports(tmp_path):
    config = save_server(uses_a_helper, tmp_path / "my server.py")
    (path,) = config["mcpServers"]["library"]["args"]
    assert runpy.run_path(path)["uses_a_helper"](None) == ("Café", "/books", "Response")


def test_a_saved_server_states_the_version_of_mcp_that_the_course_uses(tmp_path):
    save_server(uses_a_helper, path := tmp_path / "server.py")
    first, *lines = path.read_text(encoding="utf-8").partition("\n# ///\n")[0].splitlines()
    metadata = tomllib.loads("\n".join(line.removeprefix("# ") for line in lines))
    needs = {need.name: need.specifier for need in map(Requirement, metadata["dependencies"])}
    (ours,) = {
        need.specifier for need in map(Requirement, requires("agentlab")) if need.name == "mcp"
    }
    assert (first, set(needs)) == ("# /// script", {"mcp", "httpx"})
    assert needs["mcp"] == ours and "2.0" not in needs["mcp"]


def test_a_saved_server_without_the_course_asks_for_a_library(tmp_path, monkeypatch):
    save_server(uses_a_helper, path := tmp_path / "server.py")
    monkeypatch.delenv("LIBRARY_URL", raising=False)
    monkeypatch.setitem(sys.modules, Library.__module__, None)
    with pytest.raises(SystemExit, match="Set LIBRARY_URL"):
        runpy.run_path(str(path), run_name="__main__")


def test_saving_never_overwrites_and_names_what_it_cannot_take(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text("my work")
    with pytest.raises(AgentlabError, match="exists already"):
        save_server(uses_a_helper, mine)
    with pytest.raises(AgentlabError, match="`SHELF`"):
        save_server(uses_an_object, tmp_path / "other.py")
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "my work"


@pytest.mark.parametrize("behaviour", ["dies", "hangs", "garbles"])
def test_a_broken_server_is_named_and_leaves_no_process(call_once, behaviour):
    before = set(psutil.Process().children())
    with pytest.raises(ToolError, match="no answer to renew"):
        asyncio.run(call_once(transport_to_server_that(behaviour, 1), "renew", {}, 0.1))
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    "app",
    [
        Response(status_code=500),
        Response('{"jsonrpc": "2.', media_type="application/json"),
        Response("event: message\n", media_type="text/event-stream"),
    ],
    ids=["down", "malformed", "dropped stream"],
)
def test_a_broken_http_server_is_named(call_once, app):
    with hosted(app) as url, pytest.raises(ToolError, match="no answer to renew"):
        asyncio.run(call_once(streamable_http_client(url), "renew", {}, 0.5))


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"book_id": "964", "member": "Ada"}'])
def test_the_library_refuses_a_malformed_hold(body):
    library = Library()
    reply = library.respond(httpx.Request("POST", "http://127.0.0.1/holds", content=body))
    assert (reply.status_code, library.holds) == (400, [])
