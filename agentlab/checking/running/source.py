"""Find definitions in cells without running them."""

import ast
import re
import threading
import warnings
from collections.abc import Sequence

from agentlab.checking.exercise import Lab

LONGEST_ANSWER = 50_000  # characters of an answer that are recorded
FILENAME = "<submitted cell>"
MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!].*", re.MULTILINE)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)

parsing = threading.Lock()  # Python 3.11's parser is not safe across threads
warnings.filterwarnings("ignore", module=FILENAME)


def answers_in(cells: Sequence[str], lab: Lab) -> dict[str, str]:
    """The text of each exercise's answer, as the notebook last defines it."""
    answers = {}
    for exercise in lab.exercises:
        for cell in reversed(cells):
            statements = statements_of(cell) if exercise.name in cell else []
            if texts := [text for node, text in statements if exercise.name in _names(node)]:
                answers[exercise.id] = texts[-1]
                break
    return answers


def cut_down(cell: str) -> str:
    """Less of a cell that stopped its kernel, so that an answer outlives a bad neighbour.

    Statements that define nothing go first, then assignments that call something, then the rest.
    """
    statements = statements_of(cell)
    for keeps in (_defines, _defines_without_calling):
        kept = [text for node, text in statements if keeps(node)]
        if len(kept) < len(statements):
            return "\n".join(kept)
    return ""


def statements_of(cell: str) -> list[tuple[ast.stmt, str]]:
    for text in (cell, MAGIC.sub(r"\1pass", cell)):
        try:
            with parsing:
                body = ast.parse(text, FILENAME).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        lines = text.encode().splitlines(keepends=True)  # the parser counts columns in bytes
        return [(node, _text(node, lines)) for node in body]
    return []


def _text(node: ast.stmt, lines: list[bytes]) -> str:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    own = lines[first - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    return b"".join(own)[node.col_offset :].decode(errors="replace")


def _names(node: ast.stmt) -> list[str]:
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, ASSIGNMENTS):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [target.id for target in targets if isinstance(target, ast.Name)]
    return []


def _defines(node: ast.stmt) -> bool:
    return isinstance(node, (*DEFINITIONS, *ASSIGNMENTS, ast.Import, ast.ImportFrom))


def _defines_without_calling(node: ast.stmt) -> bool:
    calls = any(isinstance(part, ast.Call | ast.Await) for part in ast.walk(node))
    return _defines(node) and not (calls and isinstance(node, ASSIGNMENTS))
