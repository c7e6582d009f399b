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
STATUS = (
    "Return the integer 0 if the heartbeat is recent enough, and 1 if it is not. Its age is "
    "`time.time()` minus the file's modification time, in seconds and not rounded."
)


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


@liveness.criterion(
    age=[580, 3400, 600.5, 86_410], max_age=[600, 3600, 600, 300], status=[0, 0, 1, 1]
)
def obeys_max_age(answer: Any, case: Case, age: float, max_age: int, status: int) -> None:
    """Compares the heartbeat's age with `max_age`, and leaves the file unchanged."""
    case.given(f"a heartbeat modified {age} s ago, and read just now; max_age={max_age}")
    with tempfile.TemporaryDirectory() as folder:
        (heartbeat := Path(folder, "heartbeat")).touch()
        os.utime(heartbeat, (time.time(), time.time() - age))
        modified = heartbeat.stat().st_mtime
        case.expect(case.call(answer, heartbeat, max_age), status, STATUS)
        is_unchanged = heartbeat.exists() and heartbeat.stat().st_mtime == modified
        case.require(is_unchanged, "The probe changed or deleted the heartbeat file.")


@liveness.criterion
def fails_without_a_heartbeat(answer: Any, case: Case) -> None:
    """Fails, without raising, when there is no heartbeat file."""
    case.given("no heartbeat file; max_age=300")
    with tempfile.TemporaryDirectory() as folder:
        heartbeat = Path(folder, "heartbeat")
        case.expect(case.call(answer, heartbeat, 300), 1, "Return the integer 1 for no file.")
        case.require(not heartbeat.exists(), "The probe created the file, so it passes next time.")
