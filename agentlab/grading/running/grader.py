"""The engine that `check` and `grade` share."""

import errno
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.running.companions import beside, usable
from agentlab.grading.running.environment import NoRoom, require_room
from agentlab.grading.running.limits import Limits
from agentlab.grading.running.notebook import Notebook, read_notebook
from agentlab.grading.running.notebook_run import NotebookRun
from agentlab.grading.running.pool import Pool
from agentlab.grading.running.recognise import recognise
from agentlab.grading.running.result import Result
from agentlab.grading.running.sandbox import NoSandbox, Sandbox
from agentlab.grading.running.scoresheet import Scoresheet

DISK_FULL = os.strerror(errno.ENOSPC)
SANDBOXED = (
    "Each notebook runs with resource limits in a bubblewrap sandbox. It cannot reach the "
    "network, your home folder, other submissions or the results."
)
NOT_SANDBOXED = (
    "Each notebook runs with resource limits in its own folder, without your environment "
    "variables, but it can reach your files and the network, because {}."
)


class Grader:
    """Use it in a `with` block, which ends every process that it started.

    `demonstrations` gives a lab's own cells other than answers and checks, which it may skip.
    """

    def __init__(
        self,
        labs: Sequence[Lab],
        *,
        seed: int = 0,
        sandbox: Literal["auto", "off"] = "auto",
        limits: Limits | None = None,
        demonstrations: Callable[[Lab], Collection[str]] = lambda lab: (),
    ) -> None:
        self._demonstrations = demonstrations
        self._labs, self._seed, self._limits = labs, seed, limits or Limits()
        require_room()
        try:
            if sandbox == "off":
                raise NoSandbox("the sandbox is turned off")
            self._pool, self.containment = Pool(labs, Sandbox.find(labs)), SANDBOXED
        except NoSandbox as reason:
            self._pool, self.containment = Pool(labs, None), NOT_SANDBOXED.format(reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def grade(
        self, data: bytes, name: str, companions: Mapping[str, bytes] | Path | None = None
    ) -> Result:
        """Grade a notebook's bytes, or a script's if `name` ends in .py.

        `companions` are the files beside it, by their paths from its folder, such as "tools/a.py".
        Give the notebook's own path instead to take the files that its code names from there.
        Several threads may call this at once.
        """
        lab_id = None
        try:
            notebook = read_notebook(data, name)
            lab, notes = recognise(notebook, self._labs, name)
            lab_id = lab.id
            if isinstance(companions, Path):
                companions = beside(companions, "\n".join(notebook.cells))
            files, left_out = usable(companions or {})
            sheet = self._run(lab, notebook, files)
            return Result(
                lab.id,
                verdicts=sheet.verdicts(),
                answers={key: code for key, code in sheet.answers.items() if code},
                notes=(*notes, *left_out, *sheet.notes()),
            )
        except AgentlabError as error:
            return Result.not_graded(str(error), lab_id)
        except Exception as error:
            return Result.not_graded(
                f"The grader failed ({type(error).__name__}: {error}). {name} did not cause the "
                "failure. Run `agentlab doctor`, then grade it again.",
                lab_id,
            )

    def _run(self, lab: Lab, notebook: Notebook, companions: Mapping[str, bytes]) -> Scoresheet:
        run = NotebookRun(lab, notebook, companions, self._seed, self._limits)
        sheet = run.sheet
        try:
            run.execute(self._pool, self._demonstrations(lab))
        finally:
            if not sheet.is_perfect():
                require_room()
        if not sheet.is_perfect() and sheet.mentions(DISK_FULL):
            raise NoRoom(DISK_FULL)
        return sheet
