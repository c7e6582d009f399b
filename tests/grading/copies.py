"""Answers to try the flags on: the kept right answers, and code that is disguised mechanically."""

import ast
import builtins
import random
from pathlib import Path

from agentlab.checking import Verdict
from agentlab.grading.running import Result

ANSWERS = Path(__file__).parents[1] / "labs"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def result_of(lab, answers, status="passed"):
    return Result(lab.id, verdicts=tuple(Verdict(key, status) for key in answers), answers=answers)


def right_answers(lab):
    """Each one's exercise id, name and code. It is read and not imported, so no framework loads."""
    for path in sorted(ANSWERS.glob(f"lab{lab.id}/answers*.py")):
        body = ast.parse(path.read_text(encoding="utf-8")).body
        defined = {node.name: node for node in body if hasattr(node, "decorator_list")}
        for name, node in defined.items():
            marks = [d for d in node.decorator_list if ast.unparse(d).startswith("right(")]
            for mark in marks:
                node.decorator_list.remove(mark)
                used = [node]
                for user in used:
                    names = {n.id: None for n in ast.walk(user) if isinstance(n, ast.Name)}
                    used += [defined[n] for n in names if n in defined and defined[n] not in used]
                code = "\n\n".join(map(ast.unparse, reversed(used)))
                yield ast.literal_eval(mark.args[0]), f"{path.stem}.{name}", code


def renamed(tree, rng):
    nodes = list(ast.walk(tree))
    methods = {m for n in nodes if isinstance(n, ast.ClassDef) for m in n.body}
    functions = [n for n in nodes if isinstance(n, FUNCTIONS) and n not in methods]
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    names |= {n.name for n in nodes if isinstance(n, ast.ExceptHandler) and n.name}
    names |= {n.name for n in functions if n not in tree.body}
    new = {name: f"v{rng.randrange(10**6)}" for name in sorted(names - set(dir(builtins)))}
    for node in nodes:
        field = {ast.Name: "id", ast.arg: "arg", ast.ExceptHandler: "name"}.get(type(node))
        if field := field or (node in functions and "name"):
            setattr(node, field, new.get(getattr(node, field), getattr(node, field)))
        elif isinstance(node, ast.Nonlocal):
            node.names = [new.get(name, name) for name in node.names]


def without_hints(tree, rng):
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, FUNCTIONS):
            node.returns = None
            node.body = [
                ast.Assign([line.target], line.value, lineno=0)
                if isinstance(line, ast.AnnAssign) and line.value
                else line
                for line in node.body
            ]


def redocumented(tree, rng):
    for node in ast.walk(tree):
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            node.body[: bool(ast.get_docstring(node))] = ast.parse("'My own work.'").body
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = [ast.Constant("Something is wrong.")]


def padded(tree, rng):
    for node in ast.walk(tree):
        if isinstance(node, FUNCTIONS):
            for line in ("print('here')", "unused = 0"):
                node.body.insert(rng.randint(1, len(node.body)), ast.parse(line).body[0])


def wrapped(tree, rng):
    name, tree.body[-1].name = tree.body[-1].name, "helper"
    tree.body += ast.parse(f"def {name}(*a, **k): return helper(*a, **k)").body


DISGUISES = {
    "layout and comments": (),
    "names": (renamed,),
    "type hints": (without_hints,),
    "docstrings and messages": (redocumented,),
    "prints and unused variables": (padded,),
    "all of those": (renamed, without_hints, redocumented, padded),
    "moved into a helper": (renamed, wrapped),
}


def disguised(code, how, seed=0):
    tree, rng = ast.parse(code), random.Random(seed)
    for change in DISGUISES[how]:
        change(tree, rng)
    return ast.unparse(tree)
