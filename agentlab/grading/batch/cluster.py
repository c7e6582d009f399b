"""Spread a batch over a Dask cluster. Dask gives a lost worker's files to another."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from agentlab.core import AgentlabError
from agentlab.grading.batch.store import checks_version
from agentlab.grading.batch.workers import Grades, OpenGrader, Task, Workers
from agentlab.grading.running import Result

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60
RESUME = "then run the same command again: finished files are saved."


@contextmanager
def cluster_workers(open_grader: OpenGrader, address: str) -> Iterator[Workers]:
    """`open_grader` is pickled, and called once on each worker."""
    client = _connect(address)
    batch = (uuid.uuid4().hex, open_grader, checks_version())
    try:
        capacity = _Capacity(client, address)
        while not capacity.threads():
            time.sleep(0.2)
        try:
            levels = set(client.run(_containment, *batch).values())
        except (ImportError, OSError) as error:
            raise AgentlabError(
                f"A worker could not start grading ({error}). "
                "Install this same copy of the course on every worker."
            ) from None
        executor = client.get_executor(pure=False)

        def submit(task: Task) -> Future[Result]:
            files = (task.read(), task.name, task.read_companions())
            future: Future[Result] = executor.submit(_grade, *batch, *files)
            return future

        # Twice the threads, so that no worker waits for the network.
        yield Workers(" ".join(sorted(levels)), submit, lambda: max(1, 2 * capacity.threads()))
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.run(_close, batch[0], on_error="ignore")
        client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise AgentlabError(
            "--scheduler needs Dask. In your copy of the course, run: "
            "python -m uv sync --extra cluster"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AgentlabError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Give the address that `dask scheduler` printed."
        ) from None


class _Capacity:
    """Counts the cluster's threads, and gives up on one that is gone rather than wait for ever."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address, self.last_seen = client, address, time.monotonic()

    def threads(self) -> int:
        try:
            if self.client.status != "running":
                raise ConnectionError
            threads = sum(self.client.nthreads().values())
        except OSError:
            raise AgentlabError(f"Lost the scheduler {self.address}. Start it, {RESUME}") from None
        if threads:
            self.last_seen = time.monotonic()
        elif time.monotonic() - self.last_seen > WORKERLESS_SECONDS:
            raise AgentlabError(f"{self.address} has no workers. Start one, {RESUME}")
        return int(threads)


# The rest runs on the workers, which keep one grader for each batch.
_graders: dict[str, tuple[Grades, ExitStack]] = {}
_lock = threading.Lock()


def _grader(batch: str, open_grader: OpenGrader, version: str) -> Grades:
    with _lock:
        if batch not in _graders:
            stack = ExitStack()
            _graders[batch] = (stack.enter_context(open_grader()), stack)
        grader = _graders[batch][0]
    if checks_version() != version:  # opening the grader has loaded any labs of one's own
        raise AgentlabError(
            "A worker has another version of the course or of Python, so its marks could differ. "
            "Install the same on every worker, with the same AGENTLAB_LABS, and restart them."
        )
    return grader


def _containment(batch: str, open_grader: OpenGrader, version: str) -> str:
    return _grader(batch, open_grader, version).containment


def _grade(
    batch: str,
    open_grader: OpenGrader,
    version: str,
    data: bytes,
    name: str,
    companions: Mapping[str, bytes],
) -> Result:
    return _grader(batch, open_grader, version).grade(data, name, companions)


def _close(batch: str) -> None:
    with _lock:
        if batch in _graders:
            _graders.pop(batch)[1].close()
