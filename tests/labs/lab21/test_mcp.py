"""Lab 21's saved server, and its client on bad days."""

import asyncio
import runpy

import psutil
import pytest

pytest.importorskip("mcp")

import httpx
from mcp.client.streamable_http import streamable_http_client
from starlette.responses import Response

from agentlab.core import AgentlabError, ToolError
from agentlab.course import catalog
from agentlab.course.lab21.checks.peers import stranger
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


def test_saving_never_overwrites_and_names_what_it_cannot_take(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text("my work")
    with pytest.raises(AgentlabError, match="exists already"):
        save_server(uses_a_helper, mine)
    with pytest.raises(AgentlabError, match="`SHELF`"):
        save_server(uses_an_object, tmp_path / "other.py")
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "my work"


@pytest.mark.parametrize("mood", ["dies", "hangs", "garbles"])
def test_a_broken_server_is_named_and_leaves_no_process(call_once, mood):
    before = set(psutil.Process().children())
    with pytest.raises(ToolError, match="no answer to renew"):
        asyncio.run(call_once(stranger(mood, 1), "renew", {}, 0.5))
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
