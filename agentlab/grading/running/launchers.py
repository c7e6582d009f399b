"""Two ways to get a kernel: fork one from a parent that has done the imports, or start afresh."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError
from agentlab.grading.running import cleaning, environment
from agentlab.grading.running.kernel import Kernel
from agentlab.grading.running.sandbox import OWN_FOLDER, Sandbox

INSIDE = "agentlab.grading.running.inside"
START_SECONDS = 900  # by the wall clock, and only the course's own code runs meanwhile
STOP_SECONDS = 60


class Unforkable(Exception):
    """Importing the frameworks started a thread, which a fork would leave behind."""


class Launcher:
    """A private folder, and a process that outlives a kernel to clear up after it."""

    process: subprocess.Popen[bytes]

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="agentlab-")).resolve()
        self.own = self.root / "own"
        self.is_reusable = False
        self._closing = threading.Lock()
        environment.furnish(self.own)

    @contextmanager
    def kernel(self, address: str) -> Iterator[Kernel]:
        raise NotImplementedError

    def close(self) -> None:
        """Safe to call twice, and while another thread is using the kernel."""
        with self._closing:
            self._ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            if self.process.poll() is None:
                cleaning.kill(cleaning.descendants(self.process.pid))
                self.process.kill()
            if self.process.wait() != 0:  # it did not get to clear up
                cleaning.kill_residents(str(self.own / "home"))
            cleaning.remove(self.root)

    def _start(self, command: list[str], env: dict[str, str], **pipes: Any) -> None:
        try:
            with (self.root / "log").open("wb") as log:
                # In a session of its own, Ctrl-C cannot stop it from clearing up.
                self.process = subprocess.Popen(
                    command,
                    env=env,
                    cwd=self.own / "work",
                    stderr=log,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                    **pipes,
                )
        except BaseException:
            cleaning.remove(self.root)
            raise

    def _ask_to_stop(self) -> None:
        raise NotImplementedError


class Forking(Launcher):
    """Serves one kernel at a time, so a sandbox never holds two notebooks."""

    def __init__(self, roots: Iterable[Path], sandbox: Sandbox | None, preload: bool) -> None:
        super().__init__()
        self._preload, self._depth = preload, 1 if sandbox else 0
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = [sys.executable, "-P", "-m", f"{INSIDE}.parent"]
        if sandbox:
            command = [*sandbox.command(self.root), *command, *map(str, sandbox.visible)]
        with theirs:
            env = environment.variables(OWN_FOLDER if sandbox else self.own, roots)
            self._start(command, env, stdin=theirs, stdout=subprocess.DEVNULL)

    @contextmanager
    def kernel(self, address: str) -> Iterator[Kernel]:
        self.is_reusable = False
        (their_orders, orders), (events, their_events) = os.pipe(), os.pipe()
        kernel = Kernel(os.fdopen(orders, "wb"), os.fdopen(events, "rb"), self._family, self.root)
        try:
            try:
                request = {"lab": address, "preload": self._preload}
                reply = self._ask(request, START_SECONDS, their_orders, their_events)
            finally:
                os.close(their_orders)
                os.close(their_events)
            if reply != {"forked": True}:
                self._explain(reply)
            yield kernel
            self.is_reusable = self._ask({"stop": True}, STOP_SECONDS) == {"clean": True}
        finally:
            kernel.hang_up()

    def _family(self) -> list[Any]:
        return cleaning.descendants(self.process.pid)[self._depth :]

    def _ask(self, request: dict[str, Any], seconds: float, *pipes: int) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            self._control.settimeout(seconds)
            socket.send_fds(self._control, [json.dumps(request).encode()], pipes)
            return dict(json.loads(self._control.recv(65_536)))
        return {}

    def _explain(self, reply: dict[str, Any]) -> None:
        if "threads" in reply:
            raise Unforkable
        if "refused" in reply:
            raise AgentlabError(reply["refused"])
        log = (self.root / "log").read_text(encoding="utf-8", errors="replace")
        raise ChildProcessError(log.strip().rpartition("\n")[2] or "the kernel did not start")

    def _ask_to_stop(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)  # wakes a thread that is waiting on it
        self._control.close()


class Fresh(Launcher):
    """Serves a single kernel, with nothing that only some systems have."""

    def __init__(self, roots: Iterable[Path]) -> None:
        super().__init__()
        command = [sys.executable, "-P", "-m", f"{INSIDE}.supervisor", str(os.getpid())]
        env = environment.variables(self.own, roots)
        self._start(command, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @contextmanager
    def kernel(self, address: str) -> Iterator[Kernel]:
        orders, events, pid = self.process.stdin, self.process.stdout, self.process.pid
        assert orders and events
        kernel = Kernel(orders, events, lambda: cleaning.descendants(pid), self.root)
        try:
            yield kernel
        finally:
            kernel.hang_up()

    def _ask_to_stop(self) -> None:
        with suppress(OSError):
            (self.root / "stop").touch()
