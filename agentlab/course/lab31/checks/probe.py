"""Exercise 2: a probe, run against a healthy process and a deadlocked one."""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab31.parts.process import WorkerProcess
from agentlab.course.lab31.parts.worker_program import DEADLOCKS

liveness = Exercise("probe", cases=1, seconds=45)
STATUS = "It is an exit status: 0 means alive, and 1 means restart it."


@liveness.criterion
def passes_a_healthy_worker(answer: Any, case: Case) -> None:
    """Passes a running worker that has nothing to do."""
    case.given("a real worker process, idle and beating; max_age=300")
    with WorkerProcess([]) as worker:
        worker.run()
        case.expect(case.call(answer, worker.heartbeat, 300), 0, STATUS)


@liveness.criterion
def fails_a_deadlocked_worker(answer: Any, case: Case) -> None:
    """Fails a worker that is running but deadlocked, each time it is asked."""
    case.given("a real worker process, deadlocked for longer than max_age=0.1")
    with WorkerProcess([DEADLOCKS]) as worker:
        worker.run()
        time.sleep(0.15)  # a busy machine only makes the heartbeat older
        case.expect(case.call(answer, worker.heartbeat, 0.1), 1, STATUS)
        message = "It passed on the second try. Did the probe itself touch the file?"
        case.expect(case.call(answer, worker.heartbeat, 0.1), 1, message)


@liveness.criterion
def obeys_max_age(answer: Any, case: Case) -> None:
    """Draws the line at `max_age`."""
    with tempfile.TemporaryDirectory() as folder:
        heartbeat, age = Path(folder, "heartbeat"), case.rng.randint(400, 4000)
        for max_age, status in ((age + 100, 0), (age - 100, 1)):
            heartbeat.touch()
            os.utime(heartbeat, (time.time(), time.time() - age))
            case.given(f"a heartbeat modified {age} s ago; max_age={max_age}")
            case.expect(case.call(answer, heartbeat, max_age), status, STATUS)


@liveness.criterion
def fails_without_a_heartbeat(answer: Any, case: Case) -> None:
    """Fails, without raising, when the worker has never beaten."""
    case.given("no heartbeat file; max_age=300")
    with tempfile.TemporaryDirectory() as folder:
        case.expect(case.call(answer, Path(folder, "heartbeat"), 300), 1, STATUS)
