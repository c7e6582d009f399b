"""Run a learner's code so that the notebook always gets control back.

The code runs in a thread of its own, which also gives it a place with no running event loop.
Stopping a thread is best effort; only a watcher outside the process can promise it.
"""

import asyncio
import contextvars
import ctypes
import inspect
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
GLANCE = 0.5  # seconds between looks at work that is past its time
LONGEST_WAIT = 10  # times the limit, however busy the machine


class TimeIsUp(Exception):
    def __init__(self, stack: list[tuple[Any, int]], still_running: bool) -> None:
        super().__init__("time is up")
        self.stack, self.still_running = stack, still_running


class Interrupted(KeyboardInterrupt):
    def __init__(self, stack: list[tuple[Any, int]]) -> None:
        self.stack = stack


class Stop(BaseException):
    """Raised inside a thread that has run out of time."""


def run_within(seconds: float, work: Callable[[], T]) -> T:
    """Return `work()` or raise what it raised. Raise TimeIsUp if it takes too long."""
    results: list[T] = []
    errors: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finished.set()

    # The context tells the kernel which cell the thread's output belongs to.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    thread.start()
    try:
        in_time = _wait_fairly(finished, seconds)
    except KeyboardInterrupt:
        stack = _stack_of(thread)
        _stop(thread)
        raise Interrupted(stack) from None
    if not in_time:
        stack = _stack_of(thread)
        raise TimeIsUp(stack, still_running=not _stop(thread))
    if errors:
        raise errors[0]
    return results[0]


def to_completion(result: Any) -> Any:
    """Run a coroutine on a loop of its own. Anything else is already complete."""
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def _wait_fairly(finished: threading.Event, seconds: float) -> bool:
    """On a busy machine, wait on while the work is computing and has not had its `seconds`."""
    started = time.process_time()
    if finished.wait(seconds):
        return True
    for _ in range(math.ceil(LONGEST_WAIT * seconds / GLANCE)):
        used = time.process_time() - started
        if used >= 0.8 * seconds:
            return False
        if finished.wait(GLANCE):
            return True
        if time.process_time() - started - used < GLANCE / 100:
            return False  # it is asleep or stuck, not starved
    return False


def _stack_of(thread: threading.Thread) -> list[tuple[Any, int]]:
    frame = sys._current_frames().get(thread.ident or 0)
    return list(traceback.walk_stack(frame))[::-1] if frame else []


def _stop(thread: threading.Thread) -> bool:
    """Keep raising Stop in the thread, since a bare `except` may swallow the first few."""
    for _ in range(50):
        if not thread.is_alive():
            return True
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stop)
        )
        thread.join(0.01)
    return not thread.is_alive()
