"""Tell text that the programmer wrote out from text that outside data can change."""

import ast
from collections.abc import Iterator

from agentlab.course.lab14.roles.analysis.code import DEEPEST, Code, last_name

HOPS = 4  # from one name to the next, in search of where a text was built
MOST_PARTS = 500  # past which an expression is no longer trusted
NUMBERS = frozenset({"int", "float", "len", "bool"})
TEXT_METHODS = {"format", "join", "replace", "strip", "lower", "upper", "split", "encode"}
GROWERS = {"append", "extend", "insert", "add", "update"}


def is_fixed(code: Code, node: ast.expr | None, escapers: frozenset[str] = frozenset()) -> bool:
    """Whether `node` is made only of literals, numbers and the results of `escapers`."""
    waiting, seen = [node], set()
    while waiting:
        if (part := waiting.pop()) is None or part in seen:
            continue
        seen.add(part)
        if len(seen) > MOST_PARTS:
            return False
        if (sources := _sources(code, part, escapers | NUMBERS)) is None:
            return False
        waiting += sources
    return True


def _sources(code: Code, node: ast.expr, harmless: frozenset[str]) -> list[ast.expr] | None:
    """The expressions whose text can end up in `node`, or None if that is unknown."""
    match node:
        case ast.Constant():
            return []
        case ast.Name():
            values = code.values(node)
            return None if node in values else [*values, *_added_to(code, node)]
        case ast.BinOp(ast.Constant(str()) | ast.List() as repeated, ast.Mult()):
            return [repeated]  # "?" * count
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return [left, right]
        case ast.JoinedStr(parts) | ast.BoolOp(_, parts):
            return parts
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return parts
        case ast.Dict(keys, parts) if parts:  # an empty one is there to be filled
            return [*filter(None, keys), *parts]
        case ast.FormattedValue(part) | ast.Starred(part) | ast.Subscript(part):
            return [part]
        case ast.GeneratorExp(part) | ast.ListComp(part):
            return [part]
        case ast.Call(function) if code.names(function) & harmless:
            return []
        case ast.Call(ast.Name("str"), parts):
            return parts
        case ast.Call(ast.Name("map"), [function, _]) if code.names(function) & harmless:
            return []
        case ast.Call(ast.Attribute(table, "get"), [_, *default]):
            return [table, *default]
        case ast.Call(ast.Attribute(text, method), parts, keywords) if method in TEXT_METHODS:
            return [text, *parts, *(keyword.value for keyword in keywords)]
    return None


def _added_to(code: Code, name: ast.Name) -> Iterator[ast.expr]:
    """What is put into a list or a dict after it is made."""
    for use in code.uses[name.id]:
        holder = code.parents[use]
        match holder, code.parents.get(holder):
            case ast.Attribute(attr=method), ast.Call(args=added) if method in GROWERS:
                yield from added if _is_same_variable(code, use, name) else ()
            case ast.Subscript(ctx=ast.Store()), ast.Assign(value=value):
                yield from [value] if _is_same_variable(code, use, name) else ()


def _is_same_variable(code: Code, one: ast.Name, other: ast.Name) -> bool:
    return not set(code.bindings(one)).isdisjoint(code.bindings(other))


def is_formatting(node: ast.AST | None) -> bool:
    """Whether `node` is one of the ways to put a value into a string."""
    if isinstance(node, ast.Call):
        return last_name(node.func) in ("format", "format_map", "replace", "join")
    is_operator = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mod)
    return is_operator or isinstance(node, ast.JoinedStr)


def splices(code: Code, node: ast.expr | None, depth: int = HOPS) -> Iterator[ast.expr]:
    """The places where outside data is formatted into the text that `node` holds."""
    values = code.values(node)
    for value in values if depth == HOPS else values[:3]:  # or the search would explode
        is_appended = isinstance(code.parents.get(value), ast.AugAssign)
        if is_formatting(value) or is_appended:
            if not is_fixed(code, value):
                earlier = (
                    list(splices(code, _only_loose_name(code, value), depth - 1)) if depth else []
                )
                yield from earlier or [value]
        elif isinstance(value, ast.IfExp) and depth:
            yield from splices(code, value.body, depth - 1)
            yield from splices(code, value.orelse, depth - 1)
        elif isinstance(value, ast.Name) and value is not node and depth:
            yield from splices(code, value, depth - 1)


def _only_loose_name(code: Code, node: ast.expr) -> ast.Name | None:
    """In `query + " LIMIT 1"`, the fault lies wherever `query` was built."""
    match node:
        case ast.BinOp(ast.Name() as name, ast.Add(), rest) if is_fixed(code, rest):
            return name
    return None


def wording(code: Code, node: ast.expr, depth: int = DEEPEST) -> str:
    """The literal text of a string expression, with `{}` for each unknown part."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(wording(code, part, 0) for part in parts)
        case ast.BinOp(left, ast.Add(), right) if depth:
            return wording(code, left, depth - 1) + wording(code, right, 0)
        case ast.BinOp(text, ast.Mod()) | ast.Call(ast.Attribute(text, "format" | "replace")):
            return wording(code, text, depth - 1) if depth else "{}"
        case ast.Name() if depth and isinstance(value := code.values(node)[-1], ast.Constant):
            return wording(code, value, 0)
    return "{}"
