"""Run one notebook to its end, replaying it past whatever kills its kernel."""

import re
import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from agentlab.checking.exercise import Exercise, Lab
from agentlab.checking.verdict import Status, Verdict
from agentlab.core import AgentlabError
from agentlab.grading.running.companions import place
from agentlab.grading.running.environment import address_of
from agentlab.grading.running.kernel import Event, Kernel
from agentlab.grading.running.limits import Limits
from agentlab.grading.running.notebook import Notebook
from agentlab.grading.running.pool import Pool
from agentlab.grading.running.scoresheet import Scoresheet
from agentlab.grading.running.shortening import could_matter_unseen, shortened
from agentlab.grading.running.source import cut_down
from agentlab.grading.running.undefined import DEFINITION, Raised, explain_undefined
from agentlab.grading.running.usage import FairClock, excess

TICK_SECONDS = 0.2


class Replay(Exception):
    """This kernel is of no more use. The plan has been changed so that the next gets further."""


class GaveUp(AgentlabError):
    """The notebook passed a limit before every answer had been judged."""


@dataclass
class Check:
    """A check under way. Its key names it across replays."""

    key: str
    exercise: Exercise
    began: float


class NotebookRun:
    def __init__(
        self,
        lab: Lab,
        notebook: Notebook,
        companions: Mapping[str, bytes],
        seed: int,
        limits: Limits,
    ) -> None:
        self.lab, self.seed, self.limits = lab, seed, limits
        self.notebook, self.companions = notebook, companions
        self.sheet = Scoresheet(lab)
        self.clock = FairClock()
        # The plan, which each mishap changes.
        self.cells = list(notebook.cells)
        self.spoilt: set[int] = set()  # cells that were cut down
        self.settled: dict[str, Verdict] = {}  # checks that are not run again
        self.patient: set[str] = set()  # checks that only the fair clock may time
        self.passed: dict[str, Verdict] = {}  # exercises that the thorough run does not judge
        self.is_thorough = False
        self._begin()

    def execute(self, pool: Pool, demonstrations: Collection[str]) -> None:
        """Fill in the scoresheet, or raise AgentlabError if some verdict cannot be known."""
        self.cells = list(shortened(self.notebook.cells, demonstrations))
        self._run(pool)
        if self._may_be_unfair(demonstrations):
            self._run_thoroughly(pool)
        self._explain_missing_answers(demonstrations)

    def _explain_missing_answers(self, demonstrations: Collection[str]) -> None:
        taken = set(DEFINITION.findall("\n".join(demonstrations)))
        taken |= {exercise.name for exercise in self.lab.exercises}
        evidence = self.sheet.errors, self.notebook, self.companions, taken
        for exercise, verdict in zip(self.lab.exercises, self.sheet.verdicts(), strict=True):
            if verdict.status == "not_attempted" and (
                found := explain_undefined(exercise, *evidence)
            ):
                error, self.sheet.being_judged[exercise.id] = found
                self.sheet.record(error)

    def _may_be_unfair(self, demonstrations: Collection[str]) -> bool:
        """Whether a mark may have been lost to this machine, or to a skipped demonstration."""
        if self.sheet.is_perfect():
            return False
        if self.sheet.errors or self.sheet.mentions("FileNotFoundError"):
            return True
        cells, statuses = self.notebook.cells, {v.status for v in self.sheet.verdicts()}
        return shortened(cells, demonstrations) != cells and (
            not statuses.isdisjoint(("error", "timeout"))
            or ("failed" in statuses and could_matter_unseen(cells, demonstrations))
        )

    def _run_thoroughly(self, pool: Pool) -> None:
        """Run every demonstration, and the statements after one that fails."""
        self.is_thorough = True
        self.passed = {verdict.id: verdict for verdict in self.sheet.verdicts() if verdict.passed}
        for number, cell in enumerate(self.notebook.cells):
            if number not in self.spoilt:
                self.cells[number] = re.sub(
                    r"\A%%time\b(?=\s)", "#", cell
                )  # it runs as one statement
        self.settled.clear()
        self.sheet.start_again()
        with suppress(GaveUp):  # the first run's verdicts stand
            self._run(pool)

    def _run(self, pool: Pool) -> None:
        replays = 0
        while replays - len(self.patient) <= self.limits.replays:  # a busy machine's are free
            with pool.kernel(self.lab) as kernel, suppress(Replay):
                self._watch(kernel)
                return
            replays += 1
        self._give_up(f"It stopped its kernel more than {self.limits.replays} times")

    def _begin(self) -> None:
        self.cell: int | None = None  # None until the first; len(cells) for the closing checks
        self.check: Check | None = None
        self.checks_in_cell: Counter[str] = Counter()
        self.deadline = self.clock.now + self.limits.start_seconds
        self.was_interrupted = False

    def _watch(self, kernel: Kernel) -> None:
        self._begin()
        place(self.companions, kernel.folder / "own" / "work")
        kernel.send(self._plan())
        next_tick = time.monotonic() + TICK_SECONDS
        while True:
            if event := kernel.receive(max(0, next_tick - time.monotonic())):
                if event["event"] == "done":
                    return None
                try:
                    self._hear(event, kernel)
                except (LookupError, TypeError, ValueError):
                    self._blame("error", "corrupted the kernel's messages")
            if time.monotonic() >= next_tick:
                self._enforce_limits(kernel)
                if self.clock.now > self.limits.notebook_seconds:
                    return self._give_up(f"It ran for over {self.limits.notebook_seconds:g} s")
                next_tick = time.monotonic() + TICK_SECONDS

    def _plan(self) -> dict[str, Any]:
        return {
            "lab": address_of(self.lab),
            "seed": self.seed,
            "limits": asdict(self.limits),
            "cells": self.cells,
            "is_script": bool(self.notebook.starts),
            "settled": {key: verdict.to_json() for key, verdict in self.settled.items()},
            "patient": sorted(self.patient),
            "passed": {key: verdict.to_json() for key, verdict in self.passed.items()},
            "is_thorough": self.is_thorough,
        }

    def _hear(self, event: Event, kernel: Kernel) -> None:
        match event["event"]:
            case "cell":
                self.cell = range(len(self.cells) + 1)[event["number"]]
                self.deadline = self.clock.now + self.limits.cell_seconds
                self.was_interrupted = False
                self.checks_in_cell.clear()
            case "raised" if not self.was_interrupted:
                line, text = int(event["number"]), str(event["text"])
                where = self.notebook.where(self.cell or 0, line, text) if line else ""
                raised = Raised(self._place(), str(event["error"]), where, str(event["code"]))
                self.sheet.note_error(raised)
            case "answer" if event["exercise"] in {e.id for e in self.lab.exercises}:
                self.sheet.being_judged[event["exercise"]] = str(event["code"])
            case "check":
                exercise = {e.id: e for e in self.lab.exercises}[event["exercise"]]
                self.check = Check(str(event["key"]), exercise, self.clock.at_most())
            case "verdict":
                verdict = replace(Verdict.from_json(event["verdict"]), still_running=event["stuck"])
                self.sheet.record(verdict, at_the_end=self.cell == len(self.cells))
                if self.check and self.check.key == event["key"]:
                    if verdict.status == "timeout":
                        self.clock.tick(kernel.processes())
                    self._end_check(self.check, verdict)
            case "abandoned":
                self.check = None
            case "refused" if self.cell is None:
                raise AgentlabError(event["reason"])
            case "excess":
                self._blame("error", str(event["what"])[:200])
            case "died":
                self._blame("error", "ended the Python process")

    def _end_check(self, check: Check, verdict: Verdict) -> None:
        self.check, taken = None, max(0, self.clock.now - check.began)
        self.checks_in_cell[verdict.id] += 1
        if self.checks_in_cell[verdict.id] <= 3:  # beyond that, the cell is checking in a loop
            self.deadline += taken
        ran_out = verdict.status == "timeout"
        if ran_out and taken < 0.95 * check.exercise.seconds and check.key not in self.patient:
            self.patient.add(check.key)  # the kernel's own limit went by the wall clock
            raise Replay
        if ran_out or verdict.still_running:
            self.settled[check.key] = verdict
        if verdict.still_running:
            raise Replay

    def _enforce_limits(self, kernel: Kernel) -> None:
        processes = kernel.processes()
        self.clock.tick(processes)
        if what := excess(processes, kernel.folder, self.limits):
            self._blame("error", what)
        if self.check:
            seconds = self.check.exercise.seconds
            grace = 0 if self.check.key in self.patient else self.limits.grace_seconds
            if self.clock.now - self.check.began > seconds + grace:
                self._blame("timeout", f"was still running after {seconds:g} s")
        elif self.clock.now > self.deadline:
            what = f"was still running after {self.limits.cell_seconds:g} s"
            if self.was_interrupted or self.cell is None:
                self._blame("timeout", what)
            self.sheet.note(f"{self._place()} {what}, and was interrupted.")
            kernel.send({"interrupt": self.cell})
            self.was_interrupted = True
            self.deadline = self.clock.now + self.limits.grace_seconds

    def _blame(self, status: Status, what: str) -> None:
        """Take whatever was running out of the plan."""
        if self.cell is None:
            raise ChildProcessError(f"before any cell ran, the kernel {what}")
        if self.check:
            self.settled[self.check.key] = self.sheet.record_mishap(
                self.check.exercise, status, what
            )
        elif self.cell < len(self.cells):
            self.sheet.note(
                f"{self._place()} {what}, so the notebook was run again without that code."
            )
            self.spoilt.add(self.cell)
            self.cells[self.cell] = cut_down(self.cells[self.cell])
        raise Replay

    def _place(self) -> str:
        return self.notebook.place(self.cell or 0)

    def _give_up(self, cause: str) -> None:
        if not self.sheet.is_perfect():
            raise GaveUp(
                f"{cause}, so some answers were never judged. "
                "Remove the cells that crash or never end, and try again."
            )
        self.sheet.note(f"{cause}, after every exercise had passed.")
