"""The program that `WorkerProcess` runs. It imports only the standard library, to start quickly.

It reports each event as a line, and waits in the middle of each job until it is told to go on.
So a signal lands at the same point on a fast machine and a slow one.
"""

import importlib
import marshal
import os
import pickle
import signal
import sys
import threading
import time
import types
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

GO, REPORT = b"g", b"?"  # any other byte is the number of a signal to raise
STILL_HERE, IDLE, DEADLOCKED, CRASHED = "still here", "idle", "deadlocked", "crashed: "
DEADLOCKS, RAISES = "cursed letter", "torn letter"  # the two jobs that go wrong


def say(event: str) -> None:
    os.write(1, f"{' '.join(event.split())}\n".encode(errors="replace"))


def obey() -> None:
    """Follow orders until one says go."""
    while (order := os.read(0, 1)) != GO:
        if not order:
            os._exit(1)  # the notebook has ended
        if order != REPORT:
            signal.raise_signal(order[0])
        say(STILL_HERE)


@cache
def settle(state: str) -> None:
    """Enter a state that lasts, and take orders in the background from now on."""
    threading.Thread(target=obey, daemon=True).start()
    say(state)


class LetterQueue:
    def __init__(self, jobs: list[str]) -> None:
        self.jobs = jobs

    def take(self) -> str | None:
        if self.jobs:
            return self.jobs.pop(0)
        settle(IDLE)
        time.sleep(0.05)
        return None

    def done(self, job: str) -> None:
        say(f"done {job}")

    def give_back(self, job: str) -> None:
        say(f"gave back {job}")


def handle(job: str) -> None:
    try:
        say(f"started {job}")
        obey()
    except SystemExit:
        say(f"abandoned {job}")
        raise
    if job == RAISES:
        raise ValueError("unreadable")
    if job == DEADLOCKS:
        with (lock := threading.Lock()):
            settle(DEADLOCKED)
            lock.acquire()


def plain_work(
    queue: Any, handle: Callable[[str], None], beat: Callable[[], None], stopping: threading.Event
) -> None:
    while not stopping.is_set():
        beat()
        if job := queue.take():
            handle(job)
            queue.done(job)


def unpack(name: str, parts: dict[str, tuple[str, Any]]) -> Any:
    """Rebuild what `shipping.pack` took apart."""
    names: dict[str, Any] = {"__name__": "__main__", "__builtins__": __builtins__}
    for key, (kind, part) in parts.items():
        if kind == "function":
            code, defaults, keyword_defaults = part
            names[key] = types.FunctionType(marshal.loads(code), names, argdefs=defaults)
            names[key].__kwdefaults__ = keyword_defaults
        elif kind == "type":
            names[key] = getattr(types, part)
        else:
            names[key] = importlib.import_module(part) if kind == "module" else pickle.loads(part)
    return names[name]


def main(folder: Path) -> None:
    sys.stdout = sys.stderr  # what an answer prints is not an event
    jobs, packed = pickle.loads((folder / "orders").read_bytes())
    given = {role: unpack(*parcel) for role, parcel in packed.items()}
    stopping = given.get("stop_signal", threading.Event)()
    if not isinstance(stopping, threading.Event):
        raise TypeError(f"stop_signal returned {stopping!r}, not a threading.Event")
    given.get("work", plain_work)(LetterQueue(jobs), handle, (folder / "heartbeat").touch, stopping)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except Exception as error:
        say(f"{CRASHED}{type(error).__name__}: {error}")
        sys.exit(1)
