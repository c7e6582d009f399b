"""A kernel that runs a notebook's cells in order and tells the grader how far it has got.

The cells go straight to ipykernel's own handler, on its own event loop, so they behave as they
do in Jupyter without a round trip of messages for each.
"""

import _thread
import asyncio
import contextvars
import importlib
import os
import pkgutil
import random
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlab.checking import referee
from agentlab.core import AgentlabError
from agentlab.grading.running.inside.app import start_app
from agentlab.grading.running.inside.examiner import Examiner
from agentlab.grading.running.inside.origins import Origins
from agentlab.grading.running.inside.pipes import GraderPipes
from agentlab.grading.running.inside.resource_limits import ResourceLimits
from agentlab.grading.running.inside.stepper import Stepper
from agentlab.grading.running.limits import Limits


class Run:
    def __init__(self, plan: dict[str, Any], pipes: GraderPipes) -> None:
        lab = pkgutil.resolve_name(plan["lab"])
        lab.load_frameworks()
        self.cells, self.pipes = plan["cells"], pipes
        self.app = start_app()
        self.resource_limits = ResourceLimits(Limits(**plan["limits"]), pipes)
        self.resource_limits.impose()
        origins = Origins(self.app.shell.user_ns)
        self.stepper = Stepper(self.app.shell, pipes, origins, plan["is_thorough"])
        referee.current = self.examiner = Examiner(lab, plan, pipes, self.resource_limits, origins)
        _allow_imports_from_the_working_folder()
        if plan["is_script"]:
            self.app.shell.user_ns["__file__"] = str(Path("lab.py").absolute())
        sys.dont_write_bytecode = True
        os.environ.update(AGENTLAB_SEED=str(plan["seed"]), PYTHONDONTWRITEBYTECODE="1")
        random.seed(plan["seed"])
        self.loop = asyncio.get_event_loop()
        self.context = contextvars.copy_context()

    def start(self) -> None:
        threading.Thread(target=self.obey, daemon=True).start()
        self.loop.call_soon(self.begin, 0)
        self.app.start()

    def obey(self) -> None:
        while order := self.pipes.receive():  # the only order after the plan is to interrupt
            if order["interrupt"] != self.examiner.cell:
                continue  # it ended just in time, and the next cell has done nothing wrong
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            self.loop.call_soon_threadsafe(lambda: None)  # a cell that awaits has left it asleep

    def begin(self, number: int) -> None:
        """Each cell is a task of its own, as in Jupyter, so cancelling tasks ends one at most."""
        self.examiner.cell = number
        self.pipes.send("cell", number=number)
        if number < len(self.cells):
            self.task = self.loop.create_task(self.run(self.cells[number]), context=self.context)
            self.task.add_done_callback(lambda _: self.begin(number + 1))
        else:
            self.context.run(self.examiner.examine_names, self.app.shell.user_ns)
            self.pipes.send("done")

    async def run(self, code: str) -> None:
        if not code.strip():
            return
        importlib.invalidate_caches()  # the last cell may have written a module a moment ago
        kernel = self.app.kernel
        kernel.set_parent([], kernel.session.msg("execute_request", {"code": code}))
        with self.resource_limits.watching(), suppress(KeyboardInterrupt):
            kernel.pre_handler_hook()
            try:
                await kernel.do_execute(code, silent=False)
            finally:
                kernel.post_handler_hook()


def _allow_imports_from_the_working_folder() -> None:
    """Jupyter puts it after the standard library, and before installed packages."""
    installed = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, 0), "")


def main() -> None:
    pipes = GraderPipes()
    try:
        run = Run(pipes.receive(), pipes)
    except AgentlabError as error:
        pipes.send("refused", reason=str(error))
    except Exception as error:
        pipes.send("excess", what=f"raised {error!r}")
    else:
        run.start()
    os._exit(0)


if __name__ == "__main__":
    main()
