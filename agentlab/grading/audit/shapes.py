"""What is left of code without its own names, type hints, comments, docstrings and layout."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentlab.grading.running.source import DEFINITIONS, LONGEST_ANSWER, statements_of

RUN = 8  # how many consecutive tokens make one run
NO_PART = {"annotation", "returns", "type_comment", "type_params", "ctx", "kind", "simple"}
NAMING = {"name", "arg", "names", "rest"}  # fields that hold a name of the author's choice

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Shape:
    statements: frozenset[Tokens]  # at the top level, where order is a matter of layout
    is_stub: bool

    def runs(self) -> set[Tokens]:
        return {
            tokens[start : start + RUN]
            for tokens in self.statements
            for start in range(len(tokens) - RUN + 1)
        }


def shape_of(code: str) -> Shape:
    nodes = [node for node, _ in statements_of(code[:LONGEST_ANSWER])]
    reader = _Reader(nodes)
    statements = frozenset(tuple(reader.tokens(node)) for node in nodes if reader.matters(node))
    return Shape(statements, bool(nodes) and _is_stub(nodes[-1]))


class _Reader:
    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self.own: set[str] = set()  # names that this code binds
        self.read: set[str] = set()
        self.members: set[str] = set()  # the attributes and methods of its classes
        self.selves: set[str] = set()
        self.imported: dict[str, str] = {}
        self.local: set[ast.AST] = set()  # statements inside functions
        for node in (node for statement in statements for node in ast.walk(statement)):
            self._learn(node)

    def _learn(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, ctx):
                (self.own if isinstance(ctx, ast.Store) else self.read).add(name)
            case ast.arg(name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self.own.add(name)
            case ast.alias(name, str(alias)):
                self.imported[alias] = name
            case ast.Attribute(attr=name, ctx=ast.Store()):
                self.members.add(name)
            case ast.ClassDef(name, body=body):
                self.own.add(name)
                for method in body:
                    if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef):
                        self.members.add(method.name)
                        self.selves.update(first.arg for first in method.args.args[:1])
            case ast.FunctionDef(name, body=body) | ast.AsyncFunctionDef(name, body=body):
                self.own.add(name)
                self.local.update(body)

    def matters(self, node: object) -> bool:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
                return False
            case ast.Expr(ast.Call(ast.Name("print"))):
                return False
            case ast.AnnAssign(value=None):
                return node not in self.local
            case ast.Assign([ast.Name(name)], ast.Constant()) if node in self.local:
                return name in self.read
        return True

    def tokens(self, statement: ast.stmt) -> Iterator[str]:
        """It uses no recursion, since a learner's code may be nested to any depth."""
        waiting: list[object] = [statement]
        while waiting:
            item = waiting.pop()
            if isinstance(item, ast.AST):
                waiting += reversed(self._parts(item))
            elif isinstance(item, list):
                waiting += filter(self.matters, reversed(item))
            elif item is not None:
                yield str(item)

    def _parts(self, node: ast.AST) -> Sequence[object]:
        match node:
            case ast.Name(name):
                return ["name" if name in self.own else self.imported.get(name, name)]
            case ast.Constant(value):
                return [hex(value) if isinstance(value, int) else repr(value)]
            case ast.Attribute(ast.Name(owner), name) if owner in self.selves:
                return ["member" if name in self.members else name]
            case ast.AnnAssign(target, value=ast.expr() as value):
                return ["Assign", target, value]
            case ast.Raise(ast.Call(kind)):  # the wording of a message is as free as a comment's
                return ["Raise", kind]
            case ast.Call(ast.Name(name), arguments, keywords) if name in self.own:
                return ["Call", "name", arguments, [keyword.value for keyword in keywords]]
            case ast.keyword(name, value):
                return [name, value]
        fields = [value for key, value in ast.iter_fields(node) if key not in NO_PART | NAMING]
        end = ["end"] if isinstance(node, ast.stmt) and hasattr(node, "body") else []
        return [type(node).__name__, *fields, *end]


def _is_stub(node: ast.stmt) -> bool:
    """Whether a definition does nothing. An empty class may do a lot through its bases."""
    if not isinstance(node, DEFINITIONS):
        return False
    work = [statement for statement in node.body if not _is_filler(statement)]
    if isinstance(node, ast.ClassDef):
        return all(map(_is_stub, work)) if work else not node.bases
    return not work


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Raise():
            return True
        case ast.Return(None | ast.Constant(None)):
            return True
    return False
