"""Explain a cell that was run out of order or interrupted, in place of a traceback.

`agentlab start` loads this as an IPython extension, so it works before a lab's first cell has run.
"""

import ast
import dis
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from agentlab.checking.blame import learners_line
from agentlab.checking.time_limit import Interrupted

UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
EXPLAINED = (NameError, Interrupted)
RUN_ABOVE = "To run all the cells above this one, choose Run ▸ Run All Above Selected Cell."


class CellWatcher:
    """Notices a name that is used before its cell ran, and an answer defined in two places."""

    def __init__(self, shell: Any) -> None:
        self.answer_names: set[str] = set()
        self._shell = shell
        self._notebook = Path(os.environ.get("JPY_SESSION_NAME", ""))  # set by Jupyter's server
        self._sources: dict[str, str] = {}  # cell id → what that cell held when it last ran
        self._running = ""
        if shell:
            shell.events.register("pre_run_cell", self._remember)
            shell.set_custom_exc(EXPLAINED, lambda _, *args, **kw: self._handle(*args, **kw))

    def notes_on(self, name: str, messages: str) -> tuple[str, ...]:
        """What to add to a failed check of the answer `name`, which gave these messages."""
        definition = re.compile(rf"^(?:async +def|def|class) +{name}\b", re.MULTILINE)
        count = sum(len(definition.findall(source)) for source in self._sources.values())
        twice = (
            f"Since the kernel started, {name} has been defined in {count} places. "
            "The one that ran last was checked."
        )
        return tuple(filter(None, [twice if count > 1 else "", self.advice_on(messages)]))

    def advice_on(self, error: str) -> str:
        """Which cell to run, if `error` is about a name that a cell above would have defined."""
        if not (self._shell and (undefined := UNDEFINED.search(error))):
            return ""
        name = undefined[1]
        for place, source in self._cells_not_run():
            if name in self._names_defined_in(source):
                return (
                    f"`{name}` is not defined yet, because a cell above has not run since the "
                    f"kernel started. Run {place}, which begins with "
                    f"`{source.strip().splitlines()[0]}`.\n\n{RUN_ABOVE}"
                )
        if name in self.answer_names:
            return (
                f"`{name}` is not defined yet. Run the cell that defines it, "
                "then run this one again. If you renamed it, change the name back."
            )
        return ""

    def _remember(self, cell: Any) -> None:
        self._running = cell.cell_id
        if cell.cell_id:  # without one, an edited cell could not be told from a second cell
            self._sources[cell.cell_id] = cell.raw_cell

    def _handle(self, kind: type, error: BaseException, tb: Any, tb_offset: Any = None) -> None:
        from agentlab.display.verdicts import note_view

        if isinstance(error, Interrupted):
            where = learners_line(error.stack)
            place = f" Your code was here:\n\n    {where}" if where else ""
            note_view(f"You interrupted this cell.{place}").show()
        elif advice := self.advice_on(f"NameError: {error}"):
            note_view(advice).show()
        else:
            self._shell.showtraceback((kind, error, tb), tb_offset=tb_offset)

    def _cells_not_run(self) -> Iterator[tuple[str, str]]:
        """Where each one is in the saved notebook, and its source, down to the running cell."""
        place = "the first code cell"
        with suppress(OSError, ValueError, LookupError, TypeError):
            for cell in json.loads(self._notebook.read_bytes())["cells"]:
                source = "".join(cell["source"])
                if cell["id"] == self._running:
                    return
                if cell["cell_type"] == "code":
                    if cell["id"] not in self._sources:
                        yield place, source
                    place = place.replace("the first code cell", "the code cell")
                elif headings := re.findall(r"^##+ (.*)", source, re.MULTILINE):
                    place = f'the code cell under "{headings[-1]}"'

    def _names_defined_in(self, source: str) -> set[str]:
        try:
            python = self._shell.transform_cell(source)
            code = compile(python, "<cell>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except SyntaxError:
            return set()
        stores = ("STORE_NAME", "STORE_GLOBAL")
        return {step.argval for step in dis.get_instructions(code) if step.opname in stores}


@cache
def watcher_of(shell: Any) -> CellWatcher:
    return CellWatcher(shell)


def load_ipython_extension(shell: Any) -> None:
    watcher_of(shell)
