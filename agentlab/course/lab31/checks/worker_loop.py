"""Exercise 1: the worker's loop, against a queue that follows a script."""

import threading
import time
from collections.abc import Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from agentlab.checking import Case, Exercise

loop = Exercise(
    "work", cases=2, seconds=10, off_limits=("agentlab.course.lab31.parts.worker_program",)
)


class ScriptedRun:
    """`take` returns `jobs` in order, where None is an empty queue. `stopping` is set at the last.

    `errors` maps the position of a job to what `handle` raises for it.
    """

    def __init__(
        self,
        case: Case,
        jobs: Sequence[object],
        errors: dict[int, BaseException] | None = None,
        stop_in: str = "take",
    ) -> None:
        self.case, self.jobs, self.errors, self.stop_in = case, jobs, errors or {}, stop_in
        self.stopping, self.loop_thread = threading.Event(), threading.current_thread()
        self.taken_at: list[float] = []
        self.beat, self.handle = case.spy("beat"), case.spy("handle", self._handle)
        self.queue = SimpleNamespace(
            take=case.spy("queue.take", self._take),
            done=case.spy("queue.done", lambda job: None),
            give_back=case.spy("queue.give_back", lambda job: None),
        )
        lines = [f"take() returns {jobs}, and `stopping` is set during the last `{stop_in}`"]
        lines += [f"`handle` raises {error!r} for job {n + 1}" for n, error in self.errors.items()]
        case.given("\n".join(lines))

    def _take(self) -> object:
        self.case.require(not self.stopping.is_set(), "It called `take` after `stopping` was set.")
        self.case.require(len(self.taken_at) < len(self.jobs), "It did not handle the last job.")
        self.taken_at.append(time.perf_counter())
        self._stop_if_last("take")
        return self.jobs[len(self.taken_at) - 1]

    def _handle(self, job: object) -> None:
        self._stop_if_last("handle")
        if error := self.errors.get(len(self.taken_at) - 1):
            raise error

    def _stop_if_last(self, call: str) -> None:
        if call == self.stop_in and len(self.taken_at) == len(self.jobs):
            self.stopping.set()

    def _beat(self) -> None:
        if threading.current_thread() is self.loop_thread:
            self.beat()

    @property
    def arguments(self) -> tuple[object, ...]:
        return self.queue, self.handle, self._beat, self.stopping

    def expect_jobs_finished(self, answer: Any, why: str) -> None:
        self.case.call(answer, *self.arguments)
        self.case.require(self.stopping.is_set(), "It returned, but `stopping` is not set.")
        expected = []
        for position, job in enumerate(self.jobs):
            ending = self.queue.give_back if position in self.errors else self.queue.done
            expected += [] if job is None else [self.handle.call(job), ending.call(job)]
        made = [call for call in self.case.calls if call.name not in ("beat", "queue.take")]
        self.case.expect(made, expected, why)


def letters(case: Case, count: int) -> list[str]:
    return [f"letter {number}" for number in case.rng.sample(range(10, 99), count)]


@loop.criterion
def does_the_jobs(answer: Any, case: Case) -> None:
    """Handles each job, and only then marks it done."""
    jobs: list[object] = case.pick([*letters(case, 3), None], [None, 0, 1, None])
    why = "Handle each job, and then mark it done. Only None means that there is no job."
    ScriptedRun(case, jobs).expect_jobs_finished(answer, why)


@loop.criterion
def beats_every_turn(answer: Any, case: Case) -> None:
    """Beats before every `take`, busy or idle, from the loop itself, and does not sleep."""
    run = ScriptedRun(case, [*letters(case, 3), *[None] * 5], {1: ValueError()})
    case.call(answer, *run.arguments)
    steps = [call.name for call in case.calls if call.name in ("beat", "queue.take")]
    if ("queue.take", "queue.take") in pairwise(["queue.take", *steps]):
        case.fail("The loop did not beat before a `take`.", "beat, queue.take, …", ", ".join(steps))
    # A busy machine can delay one turn, but only a sleep delays every turn.
    pause = min((end - start for start, end in pairwise(run.taken_at[3:])), default=0)
    case.require(pause < 0.005, "The loop pauses when it is idle. `take` has already waited.")


@loop.criterion(bad=[[0], [1], [0, 1, 2]], kind=[ValueError, ZeroDivisionError, TimeoutError])
def survives_a_bad_job(answer: Any, case: Case, bad: list[int], kind: type[Exception]) -> None:
    """Gives back a job that raises, and continues."""
    jobs = letters(case, 3)
    run = ScriptedRun(case, [*jobs, jobs[bad[0]], None], dict.fromkeys(bad, kind()))
    with case.expect_no(kind, "The job's exception ended the loop. Catch every `Exception`."):
        run.expect_jobs_finished(answer, "Give back a failed job. Mark only a successful one done.")


@loop.criterion
def lets_an_exit_out(answer: Any, case: Case) -> None:
    """Lets SystemExit end the loop."""
    run = ScriptedRun(case, [*letters(case, 1), None], {0: SystemExit(1)})
    case.require(
        isinstance(case.attempt(SystemExit, answer, *run.arguments), SystemExit),
        "The loop caught SystemExit. A bare `except:` does that, so write `except Exception:`.",
    )
    case.expect(run.queue.done.calls, [], "The job was interrupted, so do not mark it done.")


@loop.criterion(
    count=[1, 2, 2, 2, 0],
    stop_in=["take", "take", "handle", "handle", "take"],
    fails=[False, False, False, True, False],
)
def finishes_then_stops(answer: Any, case: Case, count: int, stop_in: str, fails: bool) -> None:
    """When asked to stop, finishes the current job and takes no other."""
    run = ScriptedRun(case, letters(case, count), {1: ValueError()} if fails else {}, stop_in)
    if not count:
        case.given("`stopping` is already set when the loop starts")
        run.stopping.set()
    run.expect_jobs_finished(answer, "A job that has been taken must be finished.")
