"""What the second run allows for, in code that was written on another machine."""

import ast
import codeop
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import Any


class Portable(ast.NodeTransformer):
    def __init__(self, folder: Path) -> None:
        self._files = {p.name.casefold(): p for p in sorted(folder.rglob("*.*"), reverse=True)}

    def visit_Import(self, node: ast.Import) -> list[ast.Import]:
        """`import a, b` still gives b if a is not installed."""
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.JoinedStr:
        return node  # its pieces are not whole paths

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        """A path that leads nowhere here gives the handed-in file of that name."""
        if isinstance(text := node.value, str) and len(text) < 250 and text.isprintable():
            found = self._files.get(PureWindowsPath(text).name.casefold())
            if found and not found.as_posix().endswith(f"/{text}"):
                node.value = str(found)
        return node


def make_allowances(shell: Any, report: Callable[[BaseException, str, int], None]) -> None:
    """The learner's modules also go on after a statement that fails, as their cells do."""
    folder = Path.cwd()
    portable, run_whole = Portable(folder), SourceFileLoader.exec_module
    shell.ast_transformers.append(portable)

    def run(loader: SourceFileLoader, module: ModuleType) -> None:
        if not Path(loader.path).is_relative_to(folder):
            return run_whole(loader, module)
        compile_ = codeop.Compile()  # it remembers `from __future__` between statements
        for node in portable.visit(ast.parse(loader.get_data(loader.path), loader.path)).body:
            try:
                exec(compile_(ast.Module([node], []), loader.path, "exec"), vars(module))  # type: ignore[arg-type]
            except Exception as error:
                report(error, loader.path, node.lineno)
        return None

    SourceFileLoader.exec_module = run  # type: ignore[method-assign,assignment]
