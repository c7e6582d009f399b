"""A server's folder, and how programs are run in it."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError
from agentlab.servers import accounts, state
from agentlab.servers.probing import LOOPBACK, answers
from agentlab.support.local_server import servers_folder
from agentlab.support.writing import write_whole

Command = Sequence[str | Path]

# A server is given these and no others, so that no key of the user's reaches it.
INHERITED = ("LANG", "LC_ALL", "TZ", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
TERMINAL_CODES = re.compile(
    r"\x1b\[[\d;?]*[A-Za-ln-z]"
)  # a progress bar moves the cursor with them


class StepFailed(AgentlabError):
    """A step of an install failed, for a reason that the user can put right."""


class ProgramFailed(StepFailed):
    """A program exited with an error. The message holds the end of what it printed."""


def last_lines(text: str, count: int = 8) -> str:
    plain = TERMINAL_CODES.sub("\n", text)
    lines = [line.strip() for line in plain.splitlines() if line.strip()]
    return "\n".join(f"    {line[:300]}" for line in lines[-count:])


class Site:
    """Where one server lives. Making one reads its state and creates nothing."""

    def __init__(self, name: str) -> None:
        self.folder = servers_folder() / name
        self.prefix = self.folder / "env"  # its programs
        self.data = self.folder / "data"  # what it stores; also its home folder
        self.logs = self.folder / "logs"
        self.downloads = self.folder / "downloads"  # kept until the install is complete
        self.state_file = self.folder / "state.json"
        self.state = state.load(self.state_file)

    @property
    def key(self) -> str:
        """A password made for this install, for servers that take one."""
        return self.state.key

    def save(self) -> None:
        state.save(self.state, self.state_file)

    def port(self, service: str) -> int:
        return self.state.ports[service]

    def url(self, service: str) -> str:
        return f"http://{LOOPBACK}:{self.port(service)}"

    def answers(self, service: str, path: str) -> bool:
        """Whether the service gives a 200 for this path."""
        return answers(self.url(service) + path, self.key)

    def program(self, name: str) -> str:
        """The path of a program in the server's own environment."""
        if found := shutil.which(name, path=self._programs()):
            return found
        raise AgentlabError(
            f"{name} is missing from {self.prefix}. Delete that folder (the server's data is not "
            f"in it) and run `agentlab setup {self.folder.name}` again."
        )

    def run(
        self,
        command: Command,
        settings: Mapping[str, str] | None = None,
        *,
        refuses_root: bool = False,
        timeout: float | None = None,
    ) -> str:
        """Run a program to its end and return what it printed, or raise ProgramFailed."""
        return self._finish(command, self.options(settings or {}, refuses_root), timeout)

    def fetch(self, command: Command, settings: Mapping[str, str] | None = None) -> str:
        """Run an installer. It keeps the user's proxies and mirrors, and caches in `downloads`."""
        environment = os.environ | {
            "PATH": self._path(),
            "CONDA_PKGS_DIRS": str(self.downloads / "conda"),
            "CONDA_REGISTER_ENVS": "false",
            "MAMBA_REGISTER_ENVS": "false",
            "UV_CACHE_DIR": str(self.downloads / "uv"),
            "npm_config_cache": str(self.downloads / "npm"),
            **(settings or {}),
        }
        return self._finish(command, self.options({}, False) | {"env": environment}, None)

    def options(self, settings: Mapping[str, str], refuses_root: bool) -> dict[str, Any]:
        """The arguments for `subprocess` that confine a program's files to this folder."""
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "PATH": self._path(),
            "HOME": str(self.data),
            "USERPROFILE": str(self.data),
            "DO_NOT_TRACK": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "PYTHON_DOTENV_DISABLED": "1",
            **settings,
        }
        return {
            "cwd": self.folder,
            "env": environment,
            "stdin": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
            **({"umask": 0o022} if accounts.is_root() else {}),
            **(accounts.unprivileged() if refuses_root else {}),
        }

    def _finish(self, command: Command, options: dict[str, Any], timeout: float | None) -> str:
        name = Path(command[0]).name
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, timeout=timeout, **options)
        except subprocess.TimeoutExpired:
            raise ProgramFailed(f"{name} did not finish in {timeout:g} seconds.") from None
        printed: str = done.stdout.decode(errors="replace")
        if done.returncode:
            log = self.logs / "failure.log"
            with contextlib.suppress(AgentlabError):  # a full disk must not hide the failure
                write_whole(log, printed)
            raise ProgramFailed(f"{name} failed:\n{last_lines(printed)}\nIts output is in {log}.")
        return printed

    def _programs(self) -> str:
        places = ("", "Scripts", "Library/bin") if sys.platform == "win32" else ("bin",)
        return os.pathsep.join(str(self.prefix / place) for place in places)

    def _path(self) -> str:
        return os.pathsep.join([self._programs(), os.environ.get("PATH", os.defpath)])
