"""Run a cell one top-level statement at a time, as IPython does, and watch each."""

import ast
import linecache
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

from agentlab.grading.running.inside.allowances import make_allowances
from agentlab.grading.running.inside.origins import Origins
from agentlab.grading.running.inside.pipes import GraderPipes
from agentlab.grading.running.source import LONGEST_ANSWER, text_of


class Stepper:
    """In a thorough run, a statement that fails does not stop the rest of its cell."""

    def __init__(self, shell: Any, pipes: GraderPipes, origins: Origins, is_thorough: bool) -> None:
        self._pipes, self._origins, self._is_thorough = pipes, origins, is_thorough
        self._run, shell.run_ast_nodes = shell.run_ast_nodes, self._run_each
        self._has_reported = False
        shell.events.register("post_run_cell", self._after_cell)
        if is_thorough:
            make_allowances(shell, self._report_in_module)

    async def _run_each(self, nodes: list[ast.stmt], filename: str, **options: Any) -> bool:
        lines = [line.encode(errors="replace") for line in linecache.getlines(filename)]
        result, has_failed = options["result"], False
        for node in nodes:
            shown = options if node is nodes[-1] else options | {"interactivity": "none"}
            self._origins.expect(node, code := text_of(node, lines))
            if not await self._run([node], filename, **shown):
                continue
            has_failed = self._has_reported = True
            error = result.error_before_exec or result.error_in_exec
            number = _line_of(error, filename) or node.lineno
            self._report(_describe(error, filename), code, number, lines)
            if not self._is_thorough or isinstance(error, KeyboardInterrupt):
                break
            result.error_before_exec = None
        return has_failed

    def _after_cell(self, result: Any) -> None:
        """A cell that does not parse has no statements to run."""
        if result and result.error_before_exec and not self._has_reported:
            error, cell = result.error_before_exec, result.info.raw_cell
            # IPython does not count blank lines at the top of a cell.
            lines = dropwhile(lambda x: not x.strip(), cell.encode(errors="replace").splitlines())
            description = _describe(error, getattr(error, "filename", None))
            self._report(description, cell, getattr(error, "lineno", None) or 1, [*lines])
        self._has_reported = False

    def _report_in_module(self, error: BaseException, filename: str, number: int) -> None:
        self._report(f"{_describe(error, None)} ({Path(filename).name}, line {number})", "", 0, [])

    def _report(self, error: str, code: str, number: int, lines: list[bytes]) -> None:
        text = b"".join(lines[number - 1 : number]).decode().strip()[:200]
        self._pipes.send(
            "raised", error=error, number=number, text=text, code=code[:LONGEST_ANSWER]
        )


def _describe(error: BaseException, cell: str | None) -> str:
    with suppress(Exception):
        is_in_cell = isinstance(error, SyntaxError) and error.filename == cell
        return f"{type(error).__name__}: {error.msg if is_in_cell else error}"[:200]  # type: ignore[attr-defined]
    return type(error).__name__


def _line_of(error: BaseException, cell: str) -> int | None:
    number = error.lineno if isinstance(error, SyntaxError) and error.filename == cell else None
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == cell:
            number = entry.tb_lineno
        entry = entry.tb_next
    return number
