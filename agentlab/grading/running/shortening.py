"""Skip the lab's own demonstrations where they cannot matter. They are most of its running time."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from agentlab.grading.running.source import globals_used, scope_of, statements_of

# Ways to reach a variable without writing its name.
INDIRECT = {"globals", "locals", "vars", "dir", "eval", "exec", "get_ipython", "In", "Out", "_"}
KEEP_NO_SETTINGS = {"json", "time", "asyncio", "matplotlib.pyplot"}  # that a result could depend on


def shortened(cells: Sequence[str], demonstrations: Collection[str]) -> tuple[str, ...]:
    """Cut untouched demonstrations to their imports, unless another cell names what they define."""
    split = {cell: _split(cell) for cell in cells if cell in demonstrations}
    if not split:
        return tuple(cells)
    defined = INDIRECT.union(*(names for _, names in split.values()))
    if any(
        "__main__" in cell or defined & globals_used(cell) for cell in cells if cell not in split
    ):
        return tuple(cells)
    return tuple(split[cell][0] if cell in split else cell for cell in cells)


def could_matter_unseen(cells: Sequence[str], demonstrations: Collection[str]) -> bool:
    """Whether skipping them could change what an answer returns, with no error to show for it.

    It could if one changes something that it did not make, or if a string names what one defines.
    """
    shown = [cell for cell in cells if cell in demonstrations]
    nodes = [part for cell in shown for node, _ in statements_of(cell) for part in ast.walk(node)]
    imported = {
        (alias.asname or alias.name).partition(".")[0]: getattr(node, "module", None) or ""
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if alias.name not in KEEP_NO_SETTINGS
    }
    defined = set().union(*(_split(cell)[1] for cell in shown))
    return any(_changes(node, imported) for node in nodes) or any(
        defined & _names_in_strings(cell) for cell in cells if cell not in demonstrations
    )


def _changes(node: ast.AST, imported: Mapping[str, str]) -> bool:
    """`imported` gives the module that each imported name is from."""
    match node:
        case ast.Name("open") | ast.Attribute(attr="open" | "write_text" | "write_bytes" | "mkdir"):
            return True
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            return _root(node) in imported
        case ast.Expr(ast.Call(ast.Name(name))) if imported.get(name, "").startswith("agentlab"):
            return False  # one of the course's functions, called for what it shows
        case ast.Expr(ast.Call() | ast.Await()):
            return _root(node) in imported  # such as random.seed(1) or TOOLS.append(tool)
    return False


def _root(node: ast.AST) -> str:
    """The name that `a.b[0].c()` starts with, or "" for a new object, such as `A().b`."""
    while True:
        match node:
            case ast.Call(ast.Name(name)) if name[0].isupper():
                return ""
            case (
                ast.Call(inner)
                | ast.Expr(inner)
                | ast.Await(inner)
                | ast.Attribute(inner)
                | ast.Subscript(inner)
            ):
                node = inner
            case _:
                return node.id if isinstance(node, ast.Name) else ""


def _names_in_strings(cell: str) -> set[str]:
    """The names in annotations that are written as strings, such as "Section | None"."""
    nodes = [part for node, _ in statements_of(cell) for part in ast.walk(node)]
    hints = [getattr(node, key, None) for node in nodes for key in ("annotation", "returns")]
    return {
        word
        for hint in filter(None, hints)
        for part in ast.walk(hint)
        if isinstance(part, ast.Constant) and isinstance(part.value, str)
        for word in re.findall(r"\w+", part.value)
    }


@lru_cache(maxsize=2048)
def _split(demonstration: str) -> tuple[str, frozenset[str]]:
    """The part of it that always runs, and the names that the rest defines."""
    kept, defined = [], set()
    for node, text in statements_of(demonstration):
        if isinstance(node, ast.Import | ast.ImportFrom) or text.startswith("lab = open_lab("):
            kept.append(text)
        elif scope := scope_of(text):
            defined |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
        else:
            return demonstration, frozenset()
    return "\n".join(kept), frozenset(defined)
