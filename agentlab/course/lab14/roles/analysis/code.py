"""Parsed source, and the questions that rules ask of it: what is this name, and where am I?"""

import ast
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from agentlab.apps.code_review.sources import parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (ast.Module, ast.ClassDef, *FUNCTIONS, *COMPREHENSIONS)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
DEEPEST = 25  # assignments to one name that are considered, which bounds the work
QUOTABLE = re.compile(r"[^`\s]{1,60}(?:[ \t]+[^`\s]{1,30}){0,3}")


@dataclass(frozen=True)
class Flaw:
    severity: str
    line: int
    quote: str
    message: str


@dataclass(frozen=True)
class Binding:
    """One place that gives a name a meaning: an import, a known value, or neither."""

    node: ast.AST
    imported: str = ""
    value: ast.expr | None = None


class Code:
    def __init__(self, text: str, is_excerpt: bool = False) -> None:
        self.tree = parse(text)
        self.lines, self.is_excerpt = text.split("\n"), is_excerpt
        self.nodes = list(ast.walk(self.tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._starred: list[str] = []
        self._bindings: dict[tuple[ast.AST, str], list[Binding]] = defaultdict(list)
        self._shared = {n for g in self.nodes if isinstance(g, ast.Global) for n in g.names}
        self.uses: dict[str, list[ast.Name]] = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.Name):
                self.uses[node.id].append(node)
            for name, binding in self._bound_by(node):
                scope = self.scope(node)
                self._bindings[scope, name].append(binding)
                if name in self._shared and scope is not self.tree:
                    self._bindings[self.tree, name].append(binding)
        for bindings in self._bindings.values():
            bindings.sort(key=lambda binding: start_of(binding.node))
        self._blocks = {  # the body, or the `else`, that each statement is in
            statement: (node, field)
            for node in self.nodes
            for field in ("body", "orelse", "finalbody")
            if isinstance(block := getattr(node, field, None), list)
            for statement in block
        }
        self._names: dict[ast.expr | None, set[str]] = {}

    def flaw(self, severity: str, node: ast.AST, message: str) -> Flaw:
        """Cite the line where `node` shows, quoting its first few words."""
        (line, start), (last, end) = start_of(node), end_of(node)
        if isinstance(node, ast.Call) and end_of(node.func)[0] > line:
            line, start = end_of(node.func)[0], 0  # a chain of calls, one to a line
        shown = self.lines[line - 1].encode()[start : end if last == line else None]
        quote = QUOTABLE.search(shown.decode(errors="ignore"))
        return Flaw(severity, line, quote[0] if quote else "", message)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope(self, node: ast.AST) -> ast.AST:
        return next((a for a in self.ancestors(node) if isinstance(a, SCOPES)), self.tree)

    def loops(self, node: ast.AST) -> list[ast.AST]:
        """The loops that repeat `node`, innermost first."""
        found: list[ast.AST] = []
        path = [node]
        for parent in self.ancestors(node):
            if isinstance(parent, FUNCTIONS):
                break
            if isinstance(parent, LOOPS):
                if path[-1] in parent.body or path[-1] is getattr(parent, "test", None):
                    found.append(parent)
            elif isinstance(parent, COMPREHENSIONS) and parent.generators[0].iter not in path:
                found.append(parent)
            path.append(parent)
        return found

    def bindings(self, use: ast.Name) -> list[Binding]:
        """The bindings that may be in force where a name is used."""
        here = self.scope(use)
        for scope in self.ancestors(use):
            found = self._bindings.get((scope, use.id))
            if found and scope is here and use.id not in self._shared:
                return self._reaching(use, found)
            if found and not isinstance(scope, ast.ClassDef):
                return found[-DEEPEST:]
        return []

    def values(self, node: ast.expr | None) -> list[ast.expr]:
        """What an expression may stand for: itself, or what was assigned to the name."""
        if not isinstance(node, ast.Name):
            return [node] if node else []
        return [binding.value or node for binding in self.bindings(node)] or [node]

    def names(self, node: ast.expr | None, depth: int = 4) -> set[str]:
        """The dotted names that an expression may mean, through imports and aliases."""
        if node not in self._names:
            self._names[node] = set(sorted(self._resolve(node, depth))[:DEEPEST])
        return self._names[node]

    def _resolve(self, node: ast.expr | None, depth: int) -> set[str]:
        match node:
            case ast.Name(name):
                bindings = self.bindings(node)
                if not bindings:
                    return {name, *(f"{module}.{name}" for module in self._starred)}
                aliases = (self.names(b.value, depth - 1) for b in bindings if depth)
                return {b.imported for b in bindings if b.imported}.union(*aliases)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name))]
            ):
                return {
                    name if parent in ("builtins", "__builtins__") else f"{parent}.{name}"
                    for parent in self.names(owner, depth)
                }
            case ast.Call(
                ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(module))],
            ):
                return {module}
        return set()

    def _reaching(self, use: ast.Name, bindings: list[Binding]) -> list[Binding]:
        """Look back from a use as far as a statement that is sure to have run before it."""
        around, reaching = set(self.ancestors(use)), []
        blocks = {self._blocks.get(node) for node in around}
        loop_ends = max(map(end_of, self.loops(use)), default=(0, 0))
        position = bisect(bindings, max(start_of(use), loop_ends), key=lambda b: start_of(b.node))
        for binding in reversed(bindings[max(0, position - DEEPEST) : position]):
            is_statement = isinstance(binding.node, ast.stmt)
            statement = binding.node if is_statement else self.parents[binding.node]
            is_simple = isinstance(statement, ast.Assign | ast.AnnAssign) or is_statement
            is_later = start_of(binding.node) > start_of(use) or (is_simple and statement in around)
            if not is_later or loop_ends > (0, 0):  # a loop brings later ones round again
                reaching.append(binding)
            if not is_later and is_simple and self._blocks[statement] in blocks:
                break
        return reaching or bindings[:DEEPEST]

    def _bound_by(self, node: ast.AST) -> Iterator[tuple[str, Binding]]:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    yield alias.asname or top, Binding(node, alias.name if alias.asname else top)
            case ast.ImportFrom(module, aliases, level):
                source = "." * level + (module or "")
                for alias in aliases:
                    if alias.name == "*":
                        self._starred.append(source)
                    full = f"{source}.{alias.name}".removeprefix("builtins.")
                    yield alias.asname or alias.name, Binding(node, full)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, Binding(node)
            case ast.arg(name) | ast.MatchAs(name=str(name)) | ast.ExceptHandler(name=str(name)):
                yield name, Binding(node)
            case ast.Name(name, ast.Store()):
                yield name, Binding(node, value=_value_given(self.parents[node]))


def _value_given(assignment: ast.AST) -> ast.expr | None:
    match assignment:
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr():
            return assignment.value
        case ast.withitem(value):
            return value
        case ast.For(iter=items) | ast.comprehension(iter=items):
            return ast.Starred(items)  # stands for "one of these"
    return None


def argument(call: ast.Call, position: int | None, *keywords: str) -> ast.expr | None:
    """An argument of a call, whether it is passed by position or by keyword."""
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


def last_name(node: ast.AST | None) -> str:
    """`execute` for `db.cursor().execute`, and `eval` for `eval`."""
    return str(getattr(node, "attr", "") or getattr(node, "id", ""))


def start_of(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end_of(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
