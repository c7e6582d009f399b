"""Notice an answer that is the published solution's text. It never changes a mark."""

import ast
import warnings
from collections.abc import Callable, Mapping, Sequence

from agentlab.checking.exercise import Lab
from agentlab.grading.running import Result

LONGEST_ANSWER = 50_000
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class PublishedSolutions:
    def __init__(self, labs: Sequence[Lab], texts_of: Callable[[Lab], Mapping[str, str]]) -> None:
        self._labs, self._texts_of = {lab.id: lab for lab in labs}, texts_of
        self._code: dict[str, dict[str, str]] = {}

    def copied_in(self, result: Result) -> tuple[str, ...]:
        """The exercises whose answers differ from it in comments and layout at most."""
        if result.lab not in self._labs or not result.answers:
            return ()
        lab = self._labs[result.lab]
        if lab.id not in self._code:
            self._code[lab.id] = _code_by_exercise(lab, self._texts_of(lab))
        answers = _code_by_exercise(lab, result.answers)
        return tuple(key for key, code in answers.items() if code == self._code[lab.id].get(key))


def _code_by_exercise(lab: Lab, texts: Mapping[str, str]) -> dict[str, str]:
    codes = {one.id: _code(texts.get(one.id, ""), one.name) for one in lab.exercises}
    return {key: code for key, code in codes.items() if code}


def _code(text: str, name: str) -> str:
    """The definition of `name` without comments, docstrings or layout."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text if len(text) <= LONGEST_ANSWER else "")
        for node in ast.walk(tree):
            if isinstance(node, Definition) and ast.get_docstring(node):
                del node.body[0]
        named = [node for node in tree.body if isinstance(node, Definition) and node.name == name]
        return "".join(map(ast.dump, named[-1:] or tree.body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
