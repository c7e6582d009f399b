"""Exercise 1: the worker's loop, against a queue that follows a script."""

import threading
from typing import Any

from agentlab.checking import Case, Exercise

loop = Exercise(
    "work", cases=2, seconds=10, off_limits=("agentlab.course.lab31.parts.worker_program",)
)


class ScriptedQueue:
    """Gives out `jobs`, where None is an empty moment, and asks for a stop during the last."""

    def __init__(self, case: Case, jobs: list[str | None], bad: str | None = None) -> None:
        self.case, self.jobs, self.bad = case, list(jobs), bad
        self.stopping = threading.Event()
        self.log: list[str] = []
        self.loop_thread = threading.current_thread()
        trouble = f"; handle({bad!r}) raises" if bad else ""
        case.given(f"take() gives {jobs}, and `stopping` is set during the last{trouble}")

    def take(self) -> str | None:
        self.case.require(bool(self.jobs), "It went back for more work after `stopping` was set.")
        self.log.append("take")
        if len(self.jobs) == 1:
            self.stopping.set()
        return self.jobs.pop(0)

    def done(self, job: str) -> None:
        self.log.append(f"done {job}")

    def give_back(self, job: str) -> None:
        self.log.append(f"give_back {job}")

    def handle(self, job: str) -> None:
        self.log.append(f"handle {job}")
        if job is not None and job == self.bad:
            raise self.case.rng.choice([ValueError, TimeoutError])("The model call failed.")

    def beat(self) -> None:
        if threading.current_thread() is self.loop_thread:
            self.log.append("beat")

    def run(self, answer: Any) -> list[str]:
        """What happened to the jobs."""
        self.case.call(answer, self, self.handle, self.beat, self.stopping)
        self.case.require(not self.jobs, "It returned before `stopping` was set.")
        return [event for event in self.log if event not in ("beat", "take")]


def letters(case: Case, count: int) -> list[str | None]:
    return [f"letter {number}" for number in case.rng.sample(range(10, 99), count)]


def handled(jobs: list[str | None], bad: str | None = None) -> list[str]:
    endings = {job: "give_back" if job == bad else "done" for job in jobs if job}
    return [event for job, end in endings.items() for event in (f"handle {job}", f"{end} {job}")]


@loop.criterion
def does_the_jobs(answer: Any, case: Case) -> None:
    """Handles each job, and only then marks it done."""
    jobs = [*letters(case, 2 + case.number), None]
    message = "The calls to `handle` and the queue differ."
    case.expect(ScriptedQueue(case, jobs).run(answer), handled(jobs), message)


@loop.criterion
def beats_every_turn(answer: Any, case: Case) -> None:
    """Beats before every `take`, busy or idle, from the loop itself."""
    queue = ScriptedQueue(case, [*case.rng.sample([*letters(case, 2), None], 3), None])
    queue.run(answer)
    steps = [event for event in queue.log if event in ("beat", "take")]
    for number, step in enumerate(steps):
        if step == "take" and steps[number - 1 : number] != ["beat"]:
            case.fail("The loop did not beat before a `take`.", "beat, take, …", ", ".join(steps))


@loop.criterion
def survives_a_bad_job(answer: Any, case: Case) -> None:
    """Gives back a job that raises, and carries on."""
    jobs = letters(case, 3)
    found = ScriptedQueue(case, [*jobs, None], jobs[case.number]).run(answer)
    case.expect(found, handled(jobs, jobs[case.number]), "A failed job is given back, not done.")


@loop.criterion
def lets_an_exit_out(answer: Any, case: Case) -> None:
    """Lets SystemExit end the loop."""
    queue = ScriptedQueue(case, [*letters(case, 1), None])
    case.given("`handle` raises SystemExit(1)")

    def leave(job: str) -> None:
        raise SystemExit(1)

    def exits() -> bool:
        try:
            answer(queue, leave, queue.beat, queue.stopping)
        except SystemExit:
            return True
        return False

    case.require(
        case.call(exits),
        "The loop swallowed SystemExit. A bare `except:` does that: write `except Exception:`.",
    )


@loop.criterion
def finishes_then_stops(answer: Any, case: Case) -> None:
    """When asked to stop, finishes the job in hand and takes no other."""
    jobs = letters(case, 1 + case.number)
    message = "A job that has been taken must be finished."
    case.expect(ScriptedQueue(case, jobs).run(answer), handled(jobs), message)
