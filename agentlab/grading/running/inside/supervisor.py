"""Starts one fresh kernel, and clears up when the grader says so or is gone."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from agentlab.grading.running import cleaning


def main() -> None:
    root = Path.cwd().parents[1]
    family: set[psutil.Process] = set()  # remembered, since an orphan is no longer a descendant
    command = [sys.executable, "-P", "-m", "agentlab.grading.running.inside.kernel"]
    kernel = subprocess.Popen(command, stdin=0, stdout=1)
    os.chdir(root.parent)  # Windows cannot delete a folder that a process is in
    with Path(os.devnull).open("wb") as nothing:
        os.dup2(nothing.fileno(), 1)  # the grader sees the kernel die when its pipe closes
    with suppress(psutil.Error):
        grader = psutil.Process(int(sys.argv[1]))
        while kernel.poll() is None and not (root / "stop").exists() and _is_alive(grader):
            family.update(cleaning.descendants(os.getpid()))
            time.sleep(0.1)
    cleaning.kill([*cleaning.descendants(os.getpid()), *family])
    kernel.wait()
    cleaning.kill_residents(os.environ["HOME"])
    cleaning.remove(root)


def _is_alive(process: psutil.Process) -> bool:
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


if __name__ == "__main__":
    main()
