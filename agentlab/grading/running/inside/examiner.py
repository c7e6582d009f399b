"""The referee of a kernel that is being graded."""

import threading
from collections import Counter
from dataclasses import replace
from typing import Any

from agentlab.checking.exercise import Exercise, Lab
from agentlab.checking.judge import judge
from agentlab.checking.referee import Referee
from agentlab.checking.verdict import Verdict
from agentlab.grading.running.inside.origins import Origins
from agentlab.grading.running.inside.pipes import GraderPipes
from agentlab.grading.running.inside.resource_limits import ResourceLimits

A_DAY = 86_400.0


class Examiner(Referee):
    """Tells the grader of each check as it starts, and of its verdict at once."""

    has_audience = False

    def __init__(
        self,
        lab: Lab,
        plan: dict[str, Any],
        pipes: GraderPipes,
        resource_limits: ResourceLimits,
        origins: Origins,
    ) -> None:
        self._lab_id, self._plan = lab.id, plan
        self._pipes, self._resource_limits = pipes, resource_limits
        # Copies, made before any cell runs, so that editing an exercise changes nothing.
        self._exercises = {e.id: replace(e, criteria=list(e.criteria)) for e in lab.exercises}
        self._origins = origins
        self._passed: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._timing = threading.Lock()
        self.cell = 0

    def rule(self, lab: Lab, exercise: Exercise, answer: Any) -> Verdict:
        if lab.id != self._lab_id or exercise.id not in self._exercises:
            return judge(exercise, answer, self._plan["seed"])
        return self._examine(self._exercises[exercise.id], answer)

    def examine_names(self, namespace: dict[str, Any]) -> None:
        """Give each exercise that has not passed a last chance, under its documented name."""
        for exercise in self._exercises.values():
            if exercise.id not in self._passed and exercise.name in namespace:
                self._examine(exercise, namespace[exercise.name])

    def _examine(self, exercise: Exercise, answer: Any) -> Verdict:
        if exercise.id in self._plan["passed"]:
            return Verdict.from_json(self._plan["passed"][exercise.id])
        self._pipes.send("answer", exercise=exercise.id, code=self._origins.code_of(answer))
        if not self._timing.acquire(blocking=False):  # a check inside a check, or beside one
            return self._report("", judge(exercise, answer, self._plan["seed"]))
        try:
            return self._examine_timed(exercise, answer)
        finally:
            self._timing.release()

    def _examine_timed(self, exercise: Exercise, answer: Any) -> Verdict:
        place = f"{self.cell}/{exercise.id}"
        self._counts[place] += 1
        key = f"{place}/{min(self._counts[place], 3)}"  # a loop of checks is settled in one go
        if key in self._plan["settled"]:
            return Verdict.from_json(self._plan["settled"][key])
        if key in self._plan["patient"]:
            exercise = replace(exercise, seconds=A_DAY)
        self._pipes.send("check", key=key, exercise=exercise.id)
        try:
            with self._resource_limits.watching():
                verdict = judge(exercise, answer, self._plan["seed"])
        except BaseException:
            self._pipes.send("abandoned")
            raise
        return self._report(key, verdict)

    def _report(self, key: str, verdict: Verdict) -> Verdict:
        self._pipes.send("verdict", key=key, verdict=verdict.to_json(), stuck=verdict.still_running)
        if verdict.passed:
            self._passed.add(verdict.id)
        return verdict
