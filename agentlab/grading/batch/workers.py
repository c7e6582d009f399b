"""Grade many files at once, with only a few of them in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from agentlab.core import AgentlabError
from agentlab.grading.running import Result


class Grades(Protocol):
    @property
    def containment(self) -> str: ...

    def grade(self, data: bytes, name: str, companions: Mapping[str, bytes]) -> Result: ...


OpenGrader = Callable[[], AbstractContextManager[Grades]]


class Task(NamedTuple):
    key: str
    name: str
    read: Callable[[], bytes]
    read_companions: Callable[[], Mapping[str, bytes]]


class Workers(NamedTuple):
    containment: str
    submit: Callable[[Task], Future[Result]]
    capacity: Callable[[], int]  # how many tasks to keep under way; asked about once a second


@contextmanager
def local_workers(open_grader: OpenGrader, jobs: int) -> Iterator[Workers]:
    """Threads are enough: each only waits for a kernel in another process."""
    threads = ThreadPoolExecutor(jobs)
    try:
        with open_grader() as grader:

            def grade(task: Task) -> Result:
                return grader.grade(task.read(), task.name, task.read_companions())

            yield Workers(
                grader.containment, lambda task: threads.submit(grade, task), lambda: jobs
            )
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def grade_all(workers: Workers, tasks: Iterable[Task]) -> Iterator[tuple[str, Result]]:
    """Yield each task's key and result exactly once, as it finishes."""
    waiting = iter(tasks)
    running: dict[Future[Result], Task] = {}
    while True:
        capacity = workers.capacity()
        while len(running) < capacity and (task := next(waiting, None)):
            running[workers.submit(task)] = task
        if not running:
            return
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            yield running.pop(future).key, _result_of(future)


def _result_of(future: Future[Result]) -> Result:
    try:
        return future.result()
    except AgentlabError as error:
        return Result.not_graded(str(error))
    except Exception as error:
        return Result.not_graded(
            f"The grader failed ({type(error).__name__}: {error}). This file did not cause the "
            "failure. Run the same command again."
        )
