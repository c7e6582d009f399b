"""Turn the server that a learner wrote in a notebook into a file that any MCP client can start."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError

# Inline script metadata (PEP 723). It must not list agentlab: on PyPI that is another project.
HEADER = """\
# /// script
# requires-python = ">=3.11"
# dependencies = ["mcp>=1.30,<2", "httpx"]
# ///
# This server needs version 1 of the mcp package. Version 2 has no mcp.server.fastmcp.
"""
MAIN = """\
if __name__ == "__main__":
    import os

    import httpx

    url = os.environ.get("LIBRARY_URL")
    if not url:
        try:
            from agentlab.course.lab21.parts.library import library_url
        except ImportError:
            raise SystemExit("Set LIBRARY_URL, or run this with the course's Python.") from None
        url = library_url()  # a practice library, inside this process
    {name}(httpx.Client(base_url=url, trust_env=False)).run("stdio")
"""


def save_server(factory: Callable[..., Any], path: str | Path) -> dict[str, Any]:
    """Write `factory` and what it uses to a new file. Return a client's configuration for it."""
    path = Path(path).resolve()
    name = factory.__name__
    parts = [HEADER, *_source_of(factory, {name}), MAIN.format(name=name)]
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write("\n\n".join(parts))
    except FileExistsError:
        raise AgentlabError(f"{path} exists already. Delete it, or choose another name.") from None
    except OSError as error:
        raise AgentlabError(f"Cannot write {path}: {error.strerror}. Choose a new place.") from None
    return {"mcpServers": {"library": {"command": sys.executable, "args": [str(path)]}}}


def _source_of(function: Any, seen: set[str]) -> list[str]:
    """The function's text, after a definition of each of the notebook's names that it reads."""
    source = textwrap.dedent(inspect.getsource(function))
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)}
    above = []
    for name in sorted(({node.id for node in names} - own) & function.__globals__.keys()):
        if name not in seen:
            seen.add(name)
            above += _definition(name, function.__globals__[name], function.__module__, seen)
    return [*above, source]


def _definition(name: str, value: Any, notebook: str, seen: set[str]) -> list[str]:
    if inspect.ismodule(value):
        return [f"import {value.__name__}{f' as {name}' * (name != value.__name__)}\n"]
    home, original = getattr(value, "__module__", notebook), getattr(value, "__name__", "")
    if home != notebook and getattr(sys.modules.get(home), original, None) is value:
        return [f"from {home} import {original}{f' as {name}' * (name != original)}\n"]
    if inspect.isfunction(value) and original == name:
        return _source_of(value, seen)
    if isinstance(value, str | int):
        return [f"{name} = {value!r}\n"]
    raise AgentlabError(
        f"Cannot copy `{name}` from the notebook to a file. Define it inside your function."
    )
