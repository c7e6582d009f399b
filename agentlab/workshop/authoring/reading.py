"""Read a generated notebook, and take an answer out of it."""

import ast
import linecache
import sys
import types
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from agentlab.checking import Exercise, Lab
from agentlab.core import AgentlabError
from agentlab.grading.for_course import EXERCISE_TAGS


@cache
def read(path: Path) -> NotebookNode:
    if not path.is_file():
        raise AgentlabError(f"{path} is missing. Write it with `agentlab generate`.")
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    return notebook


def tagged(notebook: NotebookNode, tag: str) -> NotebookNode:
    cells: list[NotebookNode] = [c for c in notebook.cells if tag in c.metadata.get("tags", ())]
    if len(cells) != 1:
        raise AgentlabError(f"{len(cells)} cells are tagged {tag!r}. Run `agentlab generate`.")
    return cells[0]


def answer_in(path: Path, lab: Lab, exercise: Exercise, source: str | None = None) -> Any:
    """Run the answer's cell, or `source` in its place, after nothing but the imports above it."""
    lab.load_frameworks()
    notebook = read(path)
    cell = tagged(notebook, f"answer:{exercise.id}")
    module = types.ModuleType(f"answer_{path.parent.name}_{lab.id}_{exercise.id}")
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up
    for above in notebook.cells[: notebook.cells.index(cell)]:
        if above.cell_type == "code" and not any(
            tag.startswith(EXERCISE_TAGS) for tag in above.metadata.get("tags", ())
        ):
            body = ast.parse(above.source).body
            imports: list[ast.stmt] = [
                n for n in body if isinstance(n, ast.Import | ast.ImportFrom)
            ]
            exec(compile(ast.Module(imports, []), "<imports>", "exec"), vars(module))
    if exercise.name in vars(module):
        raise AgentlabError(f"An import above the answer is also called {exercise.name}.")
    filename, source = f"<{module.__name__}>", source or cell.source
    linecache.cache[filename] = (0, None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), vars(module))
    return vars(module)[exercise.name]
