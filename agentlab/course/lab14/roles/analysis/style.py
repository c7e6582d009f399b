"""The style expert's rules: what misleads the next reader, and what only irks them."""

import ast
import copy
import re
from collections.abc import Iterator

from agentlab.course.lab14.roles.analysis.code import FUNCTIONS, Code, Flaw, last_name, start_of

MOST_PARAMETERS = 7
DEEPEST_NESTING = 5
BLOCKS = (ast.If, ast.For, ast.While, ast.With, ast.Try)
MUTABLE = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
BUILTINS = {"list", "dict", "set", "str", "int", "sum", "max", "min", "len"}


def flaws(code: Code, node: ast.AST) -> Iterator[Flaw]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        yield from _signature(code, node)
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from _imports(code, node)
    if found := _unclear(code, node):
        yield code.flaw(found[0], node, found[1])


def _unclear(code: Code, node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.ExceptHandler(None, _, body) if not isinstance(body[-1], ast.Raise):
            return "medium", "A bare except hides bugs and Ctrl-C. Name the exception."
        case ast.ExceptHandler(ast.Name("Exception" | "BaseException"), _, [ast.Pass()]):
            return "medium", "Silences every error. Handle it, or catch less."
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Constant(None)]):
            return "medium", "Compares with None by equality. Use is."
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Constant(True | False)]):
            return "medium", "Compares with a boolean. Test the value itself."
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(value)]):
            if type(value) in (str, bytes, int, float):
                return "high", "Tests identity with a literal, which works by luck. Use ==."
        case ast.Assert(ast.Tuple([_, *_])):
            return "high", "A tuple is always true, so this never fails. Drop the brackets."
        case ast.ClassDef(name) if re.match(r"[a-z]+_[a-z]", name):
            return "medium", "Class names are written in CapWords."
        case ast.Name(name, ast.Store()) if name in BUILTINS:
            if not isinstance(code.scope(node), ast.ClassDef):
                return "medium", "Hides the built-in of that name. Rename it."
        case ast.For(iter=ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"))])):
            return "low", "Loops over positions. Use enumerate, or the items themselves."
        case ast.Name("l" | "O" | "I", ast.Store()):
            return "low", "This name looks like a digit. Rename it."
    opens_block = isinstance(node, BLOCKS) and not _is_elif(code, node)
    if opens_block and _depth(code, node) == DEEPEST_NESTING + 1:
        return "medium", f"Nested over {DEEPEST_NESTING} blocks deep. Extract a function."
    return None


def _signature(code: Code, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[Flaw]:
    given, owner = function.args, code.scope(function)
    for default in (*given.defaults, *given.kw_defaults):
        is_made = isinstance(default, ast.Call) and last_name(default.func) in (
            "list",
            "dict",
            "set",
        )
        if default and (is_made or isinstance(default, MUTABLE)):
            message = "A mutable default is shared by all calls. Use None."
            yield code.flaw("high", _with_its_name(given, default), message)
    count = sum(p.arg not in ("self", "cls") for p in (*given.posonlyargs, *given.args))
    if count > MOST_PARAMETERS:
        yield code.flaw("medium", function, f"Takes {count} positional parameters. Group them.")
    is_imposed = getattr(owner, "bases", None) or function.name.endswith("Module")  # setUpModule
    if re.search(r"^[A-Z][a-z]|[a-z][A-Z]", function.name) and not is_imposed:
        yield code.flaw("medium", function, "Function names are written in snake_case.")
    if owner is code.tree and function.name[0] != "_" and not ast.get_docstring(function):
        yield code.flaw("low", function, "A public function has no docstring. Say what it does.")


def _with_its_name(given: ast.arguments, default: ast.expr) -> ast.expr:
    """A span such as `seen=[]`, which makes a better quote than `[]`."""
    parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs]
    owner = max((p for p in parameters if start_of(p) < start_of(default)), key=start_of)
    span = copy.copy(default)
    span.lineno, span.col_offset = start_of(owner)
    return span


def _imports(code: Code, node: ast.Import | ast.ImportFrom) -> Iterator[Flaw]:
    line = code.lines[node.lineno - 1]
    if "noqa" in line or getattr(node, "module", "") == "__future__":
        return
    # `from ... import` may be there for other modules to use, and an excerpt shows too little.
    is_private = isinstance(node, ast.Import) and node in code.tree.body and not code.is_excerpt
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        if name == "*":
            yield code.flaw("medium", node, "A star import hides where names come from. List them.")
        elif is_private and alias.asname != alias.name and not _is_used(code, name):
            yield code.flaw("medium", node, f"{name} is imported and never used. Remove it.")


def _is_used(code: Code, name: str) -> bool:
    """A name also counts as used in `__all__` and in a quoted annotation."""
    texts = (node.value for node in code.nodes if isinstance(node, ast.Constant))
    mention = re.compile(rf"(?:\w+\[)*{name}(?:$|\.\w)")
    return bool(code.uses[name]) or any(isinstance(t, str) and mention.match(t) for t in texts)


def _depth(code: Code, block: ast.AST) -> int:
    depth = 0
    for node in (block, *code.ancestors(block)):
        if isinstance(node, FUNCTIONS):
            break
        depth += isinstance(node, BLOCKS) and not _is_elif(code, node)
    return depth


def _is_elif(code: Code, node: ast.AST) -> bool:
    parent = code.parents[node]
    return isinstance(parent, ast.If) and start_of(parent)[1] == start_of(node)[1]
