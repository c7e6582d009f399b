"""The twelve-item review in a process of its own, for lab 06 to kill.

The process reports each model call as a line, then waits until the next one is asked for. So a
kill lands at the same point on a fast machine and a slow one.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from agentlab.builds.agents import hire
from agentlab.core import AgentlabError, Request
from agentlab.course.lab06.parts.sessions import Store, run_session
from agentlab.course.shared.contracts.documents import CONTRACT, POLICY
from agentlab.course.shared.contracts.roles import ROLES, material_of, requirement_in
from agentlab.course.shared.contracts.small_runtime import merge, review_flow, run
from agentlab.mock import Answer, Mock, Role, play


class ReviewProcess:
    """Use it in a `with`, and iterate for a line about each call. A store saves every step."""

    def __init__(self, store: Store | None = None, session: str = "review") -> None:
        saving = [str(store.path), session] if store else []
        self.calls = 0
        self._was_killed = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", __name__, *saving],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def __iter__(self) -> Iterator[str]:
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        for line in process.stdout:
            self.calls += 1
            yield line.strip()
            if self._was_killed:
                return
            print(file=process.stdin, flush=True)
        errors = process.stderr.read()
        if process.wait():
            raise AgentlabError(f"The review's process failed. Run agentlab doctor.\n{errors}")

    def kill(self) -> int:
        """SIGKILL, or TerminateProcess on Windows: no clean-up runs. Return the exit status."""
        self._was_killed = True
        self._process.kill()
        return self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:  # closes the pipes
            self.kill()


def _announcing(name: str) -> Role:
    def role(request: Request) -> Answer:
        answer, line = play(ROLES[f"mock-{name}"], request), name
        if name != "planner":
            area, _ = requirement_in(material_of(request))
            line += f", item {list(POLICY).index(area) + 1} of {len(POLICY)}: {area}"
        print(line, flush=True)
        if not sys.stdin.readline():
            sys.exit(1)  # the notebook has gone
        return answer

    return role


def _review(path: str = "", session: str = "") -> None:
    mock = Mock({name: _announcing(name) for name in ("planner", "executor", "critic")})
    flow, given = review_flow(*hire(POLICY, *mock.models.values())), {"contract": CONTRACT}
    if path:
        run_session(flow, given, Store(Path(path)), session)
    else:
        run(flow, given, merge)


if __name__ == "__main__":
    _review(*sys.argv[1:])
