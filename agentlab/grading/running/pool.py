"""Hand out kernels to any number of threads, keeping the preloaded parents between notebooks."""

import importlib.util
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.running import environment
from agentlab.grading.running.kernel import Kernel
from agentlab.grading.running.launchers import Forking, Fresh, Launcher, Unforkable
from agentlab.grading.running.sandbox import Sandbox

CAN_FORK = sys.platform == "linux"  # macOS has fork, but its system libraries do not survive one
SPARE_PARENTS = 4  # idle ones kept beyond one for each thread; each may hold a whole framework

Frameworks = frozenset[str]


class Pool:
    def __init__(self, labs: Sequence[Lab], sandbox: Sandbox | None) -> None:
        self.is_closed, self._can_fork = False, CAN_FORK
        self._roots, self._sandbox = list(environment.code_folders(labs).values()), sandbox
        self._lock = threading.Lock()
        self._idle: dict[Launcher, Frameworks] = {}  # the least recently used first
        self._busy: set[Launcher] = set()
        self._most_busy = 0
        self._unforkable: set[Frameworks] = set()
        self._compiled: set[Frameworks] = set()

    @contextmanager
    def kernel(self, lab: Lab) -> Iterator[Kernel]:
        """A new kernel for the lab. When the block ends, it and all it started are gone."""
        self._compile(lab)
        with ExitStack() as stack:
            try:
                kernel = stack.enter_context(self._borrow(lab, self._sandbox))
            except Unforkable:
                self._unforkable.add(frozenset(lab.imports))
                kernel = stack.enter_context(self._borrow(lab, self._sandbox))
            yield kernel

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            launchers = [*self._busy, *self._idle]
            self._idle.clear()
        for launcher in launchers:
            launcher.close()

    @contextmanager
    def _borrow(self, lab: Lab, sandbox: Sandbox | None) -> Iterator[Kernel]:
        frameworks = frozenset(lab.imports)
        launcher = self._take(frameworks, sandbox)
        try:
            with launcher.kernel(environment.address_of(lab)) as kernel:
                yield kernel
        finally:
            launcher.is_reusable &= sandbox is self._sandbox
            self._give_back(launcher, frameworks)

    def _take(self, frameworks: Frameworks, sandbox: Sandbox | None) -> Launcher:
        with self._lock:
            if self.is_closed:
                raise AgentlabError("Grading was stopped. Run it again.")
            ready = [idle for idle, loaded in self._idle.items() if loaded == frameworks]
            if ready and sandbox is self._sandbox and ready[-1].process.poll() is None:
                launcher = ready[-1]
                del self._idle[launcher]
            elif self._can_fork:
                launcher = Forking(self._roots, sandbox, frameworks not in self._unforkable)
            else:
                launcher = Fresh(self._roots)
            self._busy.add(launcher)
            self._most_busy = max(self._most_busy, len(self._busy))
            return launcher

    def _give_back(self, launcher: Launcher, frameworks: Frameworks) -> None:
        with self._lock:
            self._busy.discard(launcher)
            if launcher.is_reusable and not self.is_closed:
                self._idle[launcher] = frameworks
                if len(self._idle) <= self._most_busy + SPARE_PARENTS:
                    return
                launcher = next(iter(self._idle))
                del self._idle[launcher]
        launcher.close()

    def _compile(self, lab: Lab) -> None:
        """Python cannot save bytecode in the sandbox, so a new install is imported once outside."""
        if self._sandbox and frozenset(lab.imports) not in self._compiled:
            self._compiled.add(frozenset(lab.imports))
            if any(map(_lacks_bytecode, ("ipykernel", *lab.imports))):
                with suppress(Unforkable), self._borrow(lab, None):
                    pass


def _lacks_bytecode(module: str) -> bool:
    spec = importlib.util.find_spec(module.partition(".")[0])
    return bool(spec and spec.cached and not Path(spec.cached).exists())
