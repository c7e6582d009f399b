"""The process that kernels are forked from. Linux only.

It imports, forks, and clears up. No notebook passes through it, so none can be found in a later
kernel's memory. Its standard input is a socket to the grader: when that closes, for whatever
reason, it kills what is left and ends.
"""

import ctypes
import gc
import importlib
import json
import os
import pkgutil
import resource
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from agentlab.core import AgentlabError
from agentlab.grading.running import cleaning
from agentlab.grading.running.inside import app, kernel

SET_DEATH_SIGNAL, SET_DUMPABLE, ADOPT_ORPHANS = 1, 4, 36  # see prctl(2)
prctl = ctypes.CDLL(None).prctl


class Parent:
    def __init__(self, read_only: list[Path]) -> None:
        self.control = socket.socket(fileno=0)
        self.own, self.read_only = Path.cwd().parent, read_only
        self.is_sandboxed = os.getpid() == 1
        self.furniture: dict[Path, tuple[bytes | None, int]] = {}
        self.loaded: set[str] = set()
        self.standing = _standing()

    def serve(self) -> None:
        while True:
            message, pipes, _, _ = socket.recv_fds(self.control, 65_536, 2)
            if not message:
                return
            request = json.loads(message)
            reply = self.clear_up() if "stop" in request else self.fork(request, pipes)
            for pipe in pipes:
                os.close(pipe)
            self.control.send(json.dumps(reply).encode())

    def fork(self, request: dict[str, Any], pipes: list[int]) -> dict[str, Any]:
        if request["lab"] not in self.loaded:
            try:
                self.load(request["lab"], request["preload"])
            except AgentlabError as error:
                return {"refused": str(error)}
        if (threads := psutil.Process().num_threads()) > 1:
            return {"threads": threads}
        if os.fork() == 0:
            self.become_kernel(*pipes)
        return {"forked": True}

    def load(self, address: str, with_frameworks: bool) -> None:
        lab = pkgutil.resolve_name(address)
        if with_frameworks:
            lab.load_frameworks()
            for module in lab.preload:
                with suppress(ImportError):  # the notebook meets it again, and says so
                    importlib.import_module(module)
        app.warm_up()
        self.loaded.add(address)
        # Frameworks make folders and files when imported, and expect to find them later.
        self.furniture = {
            path: (path.read_bytes() if path.is_file() else None, path.stat().st_mode)
            for path in sorted(self.own.rglob("*"))
        }
        gc.freeze()  # or a kernel's first collection would copy every page that it shares

    def become_kernel(self, orders: int, events: int) -> NoReturn:
        try:
            os.setsid()
            prctl(SET_DUMPABLE, 1)
            prctl(SET_DEATH_SIGNAL, signal.SIGKILL)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os.dup2(orders, self.control.detach())
            os.dup2(events, 1)
            os.close(orders)
            os.close(events)
            gc.enable()
            kernel.main()
        finally:
            os._exit(1)

    def clear_up(self) -> dict[str, Any]:
        """Any failure here ends this process, and the grader starts another."""
        self.kill_all()
        self.wipe()
        for path, (content, mode) in self.furniture.items():
            if content is None:
                path.mkdir()
            else:
                path.write_bytes(content)
            path.chmod(mode)
        os.chdir(self.own / "work")
        return {"clean": _standing() == self.standing}

    def kill_all(self) -> None:
        """Orphans come to this process, so when it has no children nothing is left."""
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-1, os.WNOHANG)
                if self.is_sandboxed:
                    with suppress(ProcessLookupError):
                        os.kill(-1, signal.SIGKILL)  # all in the sandbox but process 1, at once
                else:
                    cleaning.kill(cleaning.descendants(os.getpid()))
                os.wait()
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass

    def wipe(self) -> None:
        shared = (Path("/tmp"), Path("/dev/shm")) if self.is_sandboxed else ()
        for folder in (self.own, *shared):
            cleaning.empty(folder, keep=self.read_only)


def _standing() -> object:
    """What a kernel could change about this process, and the next kernel would inherit."""
    names = [name for name in dir(resource) if name.startswith("RLIMIT_")]
    limits = [resource.getrlimit(getattr(resource, name)) for name in names]
    return limits, os.getpriority(os.PRIO_PROCESS, 0), os.sched_getaffinity(0)


def main() -> None:
    prctl(ADOPT_ORPHANS, 1)
    prctl(SET_DUMPABLE, 0)  # a kernel may not read or write this process's memory
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only signals that it handles
    gc.disable()
    parent = Parent([Path(name) for name in sys.argv[1:]])
    try:
        parent.serve()
    except Exception:
        traceback.print_exc()
    finally:
        parent.kill_all()
        with suppress(OSError, RecursionError):
            parent.wipe()
        if not parent.is_sandboxed:
            cleaning.remove(parent.own.parent)
        os._exit(0)


if __name__ == "__main__":
    main()
