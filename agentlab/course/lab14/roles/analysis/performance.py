"""The performance expert's rules: work that grows faster than its input, and blocked loops."""

import ast
import re
from collections.abc import Iterator

from agentlab.course.lab14.roles.analysis.code import Code, Flaw, last_name
from agentlab.course.lab14.roles.analysis.strings import is_fixed, wording

BLOCKING = re.compile(
    r"time\.sleep|requests\.(?:get|post|put|patch|delete)|urllib\.request\.urlopen"
    r"|subprocess\.(?:run|call|check_call|check_output)"
)
REPEATABLE = (ast.Call, ast.Compare, ast.Assign, ast.AugAssign, ast.For)
COPIES_ALL = "May copy the whole {} on every pass. Append to a list{}."


def flaws(code: Code, node: ast.AST) -> Iterator[Flaw]:
    if isinstance(node, ast.expr | ast.stmt):
        loops = code.loops(node) if isinstance(node, REPEATABLE) else []
        if found := (loops and _repeated(code, node, loops)) or _wasteful(code, node):
            yield code.flaw(found[0], node, found[1])


def _repeated(code: Code, node: ast.AST, loops: list[ast.AST]) -> tuple[str, str] | None:
    """What is cheap once, and costly inside a loop."""
    match node:
        case ast.AugAssign(ast.Name() as total, ast.Add()):
            if _starts_as(code, total, loops[0]) == "string":
                return "medium", COPIES_ALL.format("string", " and join")
        case ast.Assign([ast.Name(name)], ast.BinOp(op=ast.Add()) as value):
            start = _left_of(value)
            kind = _starts_as(code, start, loops[0]) if isinstance(start, ast.Name) else ""
            if kind and last_name(start) == name:
                return "medium", COPIES_ALL.format(kind, " and join" if kind == "string" else "")
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name() as items]):
            if _starts_as(code, items, loops[0]) == "list" and not is_fixed(code, items):
                return "medium", "Scans a list on every pass: quadratic. Use a set."
        case ast.Call(ast.Attribute(ast.Name() as items, "index" | "count")):
            is_looped = any(last_name(source) == items.id for source in _sources(loops))
            if is_looped or _starts_as(code, items, loops[0]) == "list":
                return "medium", "Scans a list on every pass: quadratic. Build a dict."
        case ast.Call(ast.Attribute(_, "pop" | "insert"), [ast.Constant(0), *_]):
            return "medium", "Shifts the whole list on every pass. Use a deque."
        case ast.Call(ast.Attribute(_, "execute"), [query, *_]) if _sources(loops):
            if wording(code, query).lstrip().lower().startswith("select"):
                return "high", "One query for each item (N+1). Fetch them together."
        case ast.Call(function, [first, *_]):
            names = code.names(function)
            if "re.compile" in names and isinstance(first, ast.Constant):
                return "medium", "Compiles the same pattern on every pass. Move it out."
            if "pandas.concat" in names:
                return "medium", "Copies the whole frame on every pass. Concatenate once."
        case ast.For(iter=items) if _is_pairwise(node, items, loops):
            return "medium", "Compares every pair to find matches: quadratic. Use a dict or set."
    return None


def _wasteful(code: Code, node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.Call(function) if any(map(BLOCKING.fullmatch, code.names(function))):
            if isinstance(code.scope(node), ast.AsyncFunctionDef):
                return "high", "Blocks the event loop and every task on it. Await instead."
        case ast.Subscript(
            ast.Call(ast.Name("sorted")),
            ast.Constant(0) | ast.UnaryOp(ast.USub(), ast.Constant(1)),
        ):
            return "medium", "Sorts everything to take one item. Use min or max."
        case ast.For(iter=ast.Call(ast.Attribute(_, "readlines"), [])):
            return "low", "Reads the whole file into memory. Loop over the file itself."
        case ast.Call(ast.Name("sum" | "any" | "all" | "min" | "max"), [ast.ListComp()]):
            return "low", "Builds a list only to consume it. Use a generator."
        case ast.BinOp(
            ast.Call(ast.Name(name), [ast.BinOp(_, ast.Sub(), ast.Constant())]),
            _,
            ast.Call(ast.Name(again), [ast.BinOp(_, ast.Sub(), ast.Constant())]),
        ) if name == again:
            owner = code.scope(node)
            if isinstance(owner, ast.FunctionDef) and owner.name == name and not _may_cache(owner):
                return "high", "Recomputes the same calls: exponential. Use functools.cache."
    return None


def _starts_as(code: Code, name: ast.Name, loop: ast.AST) -> str:
    """Say "string" or "list", if the name was made as one before the loop and lasts through it."""
    kinds = set()
    for binding in code.bindings(name):
        statement = code.parents[binding.node]
        if loop not in code.ancestors(binding.node):
            kinds.add(_kind_of(binding.value or getattr(binding.node, "annotation", None)))
        elif isinstance(statement, ast.For) or (
            isinstance(statement, ast.Assign) and last_name(_left_of(statement.value)) != name.id
        ):
            return ""  # it starts afresh on each pass
    return kinds.pop() if len(kinds) == 1 else ""


def _kind_of(value: ast.expr | None) -> str:
    match value:
        case ast.Constant(str() | bytes()) | ast.JoinedStr():
            return "string"
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "sorted")):
            return "list"
        case ast.Name("list") | ast.Subscript(ast.Name("list" | "List")):  # an annotation
            return "list"
    return ""


def _left_of(value: ast.expr) -> ast.expr | None:
    while isinstance(value, ast.BinOp):
        value = value.left
    return value


def _sources(loops: list[ast.AST]) -> list[ast.expr]:
    """What the `for` loops and comprehensions among these go over."""
    clauses = [clause for loop in loops for clause in getattr(loop, "generators", [loop])]
    return [clause.iter for clause in clauses if hasattr(clause, "iter")]


def _is_pairwise(inner: ast.For, items: ast.expr, loops: list[ast.AST]) -> bool:
    """An inner loop that only looks for what equals the outer loop's item."""
    outer = loops[0]
    if not isinstance(outer, ast.For) or not isinstance(inner.body[0], ast.If):
        return False
    mine, theirs = _names_in(inner.target), _names_in(outer.target)
    is_range = last_name(getattr(items, "func", None)) == "range"
    if isinstance(items, ast.Tuple | ast.List) or (_names_in(items) & theirs and not is_range):
        return False
    for test in ast.walk(inner.body[0].test):
        match test:
            case ast.Compare(left, [ast.Eq()], [right]):
                sides = _names_in(left), _names_in(right)
                if any(one & mine and other & theirs for one, other in (sides, sides[::-1])):
                    return not (is_range and isinstance(left, ast.Name))
    return False


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _may_cache(function: ast.FunctionDef) -> bool:
    tables = (node for node in ast.walk(function) if isinstance(node, ast.Subscript))
    return bool(function.decorator_list) or any(isinstance(t.ctx, ast.Store) for t in tables)
