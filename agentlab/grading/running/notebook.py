"""Read a notebook's cells, however it was saved.

This reads the JSON itself: nbformat would refuse files over faults, such as a repeated cell id,
that have no bearing on the code.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from agentlab.core import AgentlabError
from agentlab.grading.running.limits import MB
from agentlab.grading.running.scripts import cells_of_script
from agentlab.support.files import decode

MAX_NOTEBOOK_BYTES = 256 * MB
MAX_CODE_CHARACTERS = 2_000_000
MAX_CODE_CELLS = 2_000
OPENS_A_LAB = re.compile(r"^lab = open_lab\(", re.MULTILINE)
SAVE_AGAIN = "Save the notebook from Jupyter as an .ipynb file, and use that."


@dataclass(frozen=True)
class Notebook:
    cells: tuple[str, ...]  # the code cells, in order
    prose: str
    label: str | None = None  # the lab that its metadata names
    starts: tuple[int, ...] = ()  # for a script: each cell's first line in the file, if known
    is_script: bool = False

    def place(self, index: int) -> str:
        """What to call a cell in a message."""
        start = sum(self.starts[index : index + 1])
        return f"The code at line {start}" if start else f"Code cell {index + 1}"

    def where(self, index: int, line: int, text: str) -> str:
        if start := sum(self.starts[index : index + 1]):
            return f"line {start + line - 1}: {text}"
        return f"{self.place(index)}, line {line}: {text}"


def read_notebook(data: bytes, name: str) -> Notebook:
    """Raise AgentlabError, with the cause and the fix, unless `data` is a notebook with code."""
    text = _text(data, name)
    may_be_script = name.lower().endswith(".py") or OPENS_A_LAB.search(text, 0, 100_000)
    is_script = may_be_script and not text[:1000].lstrip().startswith(("{", "<"))
    notebook = _from_script(text, name) if is_script else _from_json(text, name)
    if not any(source.strip() for source in notebook.cells):
        raise AgentlabError(f"{name} has no code in it. Check that it is the right file.")
    if len(notebook.cells) > MAX_CODE_CELLS or sum(map(len, notebook.cells)) > MAX_CODE_CHARACTERS:
        raise _too_much_code(name)
    return notebook


def _too_much_code(name: str) -> AgentlabError:
    return AgentlabError(
        f"{name} is over the limit of {MAX_CODE_CELLS:,} code cells or "
        f"{MAX_CODE_CHARACTERS:,} characters of code. Remove what the lab does not need."
    )


def _from_script(text: str, name: str) -> Notebook:
    if len(text) > MAX_CODE_CHARACTERS:
        raise _too_much_code(name)
    cells = cells_of_script(text, name)
    starts = tuple(line for line, _ in cells)
    return Notebook(tuple(cell for _, cell in cells), text, starts=starts, is_script=True)


def _from_json(text: str, name: str) -> Notebook:
    document = _parse(text, name)
    cells = _cells(document)
    if cells is None:
        raise AgentlabError(f"{name} is JSON, but not a notebook. {SAVE_AGAIN}")
    code = tuple(_source(cell) for cell in cells if cell.get("cell_type") == "code")
    prose = "\n".join(_source(cell) for cell in cells if cell.get("cell_type") != "code")
    label = document
    for key in ("metadata", "agentlab", "lab"):
        label = label.get(key) if isinstance(label, dict) else None
    return Notebook(code, prose, label if isinstance(label, str) else None)


def _text(data: bytes, name: str) -> str:
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise AgentlabError(
            f"{name} is over the limit of {MAX_NOTEBOOK_BYTES // MB} MB. "
            "Clear its outputs and save it again."
        )
    try:
        return decode(data, name)
    except AgentlabError as error:
        cause = str(error).rpartition(". ")[0]  # its advice is meant for plain text
        raise AgentlabError(f"{cause}. {SAVE_AGAIN}") from None


def _parse(text: str, name: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if "\n<<<<<<< " in text:
            cause = "has an unresolved merge conflict in it"
        elif text[:1000].lstrip().startswith("{"):
            cause = f"is cut off or damaged ({error})"
        else:
            cause = "is not a notebook: it may be a script or an exported page"
        raise AgentlabError(f"{name} {cause}. {SAVE_AGAIN}") from None


def _cells(document: Any) -> list[dict[str, Any]] | None:
    if not isinstance(document, dict):
        return None
    sheets = [document] if "cells" in document else document.get("worksheets")  # nbformat 3
    if not isinstance(sheets, list) or not all(
        isinstance(sheet, dict) and isinstance(sheet.get("cells"), list) for sheet in sheets
    ):
        return None
    return [cell for sheet in sheets for cell in sheet["cells"] if isinstance(cell, dict)]


def _source(cell: dict[str, Any]) -> str:
    source = cell.get("source", cell.get("input"))
    parts = source if isinstance(source, list) else [source]
    lines = [part for part in parts if isinstance(part, str)]
    # Some writers of nbformat 3 left the ends off their lines.
    bare = "input" in cell and not any(line.endswith("\n") for line in lines)
    text = ("\n" if bare else "").join(lines).replace("\r\n", "\n")
    return text.encode(errors="replace").decode()  # JSON can hold half a character
