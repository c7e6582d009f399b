"""Run a cell one top-level statement at a time, as IPython does, and watch each."""

import ast
import linecache
from itertools import dropwhile
from typing import Any

from agentlab.checking.running.inside.line import Line
from agentlab.checking.running.inside.origins import Origins
from agentlab.checking.running.source import LONGEST_ANSWER, text_of


class Stepper:
    """With `goes_on`, a statement that fails does not stop the rest of its cell."""

    def __init__(self, shell: Any, line: Line, origins: Origins, goes_on: bool) -> None:
        self._line, self._origins, self._goes_on = line, origins, goes_on
        self._run, shell.run_ast_nodes = shell.run_ast_nodes, self._run_each
        self._has_reported = False
        shell.events.register("post_run_cell", self._after_cell)

    async def _run_each(self, nodes: list[ast.stmt], filename: str, **options: Any) -> bool:
        lines = [line.encode(errors="replace") for line in linecache.getlines(filename)]
        result, has_failed = options["result"], False
        for node in nodes:
            shown = options if node is nodes[-1] else options | {"interactivity": "none"}
            text = text_of(node, lines)
            self._origins.expect(node, text)
            if not await self._run([node], filename, **shown):
                continue
            has_failed = self._has_reported = True
            error = result.error_before_exec or result.error_in_exec
            self._report(
                error, _line_of(error, filename) or node.lineno, lines, text, node is not nodes[-1]
            )
            if not self._goes_on or isinstance(error, KeyboardInterrupt):
                break
            result.error_before_exec = None
        return has_failed

    def _after_cell(self, result: Any) -> None:
        """A cell that does not parse has no statements to run."""
        if result and result.error_before_exec and not self._has_reported:
            error, cell = result.error_before_exec, result.info.raw_cell
            lines = [*dropwhile(_is_blank, cell.encode(errors="replace").splitlines())]
            self._report(error, getattr(error, "lineno", None) or 1, lines, cell)
        self._has_reported = False

    def _report(
        self,
        error: BaseException,
        number: int,
        lines: list[bytes],
        code: str,
        stopped: bool = False,
    ) -> None:
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
        except Exception:
            message = ""
        self._line.send(
            "raised",
            error=f"{type(error).__name__}: {message}"[:200],
            line=f"line {number}: {b''.join(lines[number - 1 : number]).decode().strip()}"[:200],
            code=code[:LONGEST_ANSWER],
            stopped=stopped,
        )


def _is_blank(line: bytes) -> bool:
    """IPython does not count such lines at the top of a cell."""
    return not line.strip()


def _line_of(error: BaseException, filename: str) -> int | None:
    number, entry = error.lineno if isinstance(error, SyntaxError) else None, error.__traceback__
    if isinstance(error, SyntaxError) and error.filename != filename:
        number = None  # it is in a module that the cell imports
    while entry:
        if entry.tb_frame.f_code.co_filename == filename:
            number = entry.tb_lineno
        entry = entry.tb_next
    return number
