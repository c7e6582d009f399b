"""Find definitions in cells without running them."""

import ast
import re
import symtable
import textwrap
import threading
import warnings
from collections.abc import Iterator

LONGEST_ANSWER = 50_000  # characters of an answer that are recorded
FILENAME = "<submitted cell>"
MAGIC = re.compile(r"^([ \t]*+)(?:\w++ *+= *+)?[%!].*", re.MULTILINE)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)

parsing = threading.Lock()  # Python 3.11's parser is not safe across threads
warnings.filterwarnings("ignore", module=FILENAME)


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
        return [(node, text_of(node, lines)) for node in body]
    return []


def text_of(node: ast.stmt, lines: list[bytes]) -> str:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    own = lines[first - 1 : node.end_lineno]
    own[-1:] = [line[: node.end_col_offset] for line in own[-1:]]
    return b"".join(own)[node.col_offset :].decode(errors="replace")


def names_bound(node: ast.AST) -> list[str]:
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, ASSIGNMENTS):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [target.id for target in targets if isinstance(target, ast.Name)]
    if isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
        return [name for part in ast.iter_child_nodes(node) for name in names_bound(part)]
    return []


def _defines(node: ast.stmt) -> bool:
    return isinstance(node, (*DEFINITIONS, *ASSIGNMENTS, ast.Import, ast.ImportFrom))


def _defines_without_calling(node: ast.stmt) -> bool:
    calls = any(isinstance(part, ast.Call | ast.Await) for part in ast.walk(node))
    return _defines(node) and not (calls and isinstance(node, ASSIGNMENTS))


def globals_used(cell: str) -> set[str]:
    """The notebook's variables that a cell may use. A function's own do not count."""
    if not (scope := scope_of(cell)):  # a magic, perhaps, so any word may be one
        return set(re.findall(r"\w+", cell))
    return {*scope.get_identifiers(), *_globals_in(scope)}


def _globals_in(outermost: symtable.SymbolTable) -> Iterator[str]:
    scopes = [outermost]
    for scope in scopes:
        scopes += scope.get_children()
        if isinstance(scope, symtable.Function):
            yield from scope.get_globals()
        else:  # in a class, even `x = x` reads a global
            yield from (name.get_name() for name in scope.get_symbols() if name.is_referenced())


def scope_of(code: str) -> symtable.SymbolTable | None:
    """It is wrapped in a coroutine, since a cell may await."""
    try:
        with parsing:
            wrapped = f"async def cell():\n pass\n{textwrap.indent(code, ' ')}"
            return symtable.symtable(wrapped, FILENAME, "exec").get_children()[-1]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
