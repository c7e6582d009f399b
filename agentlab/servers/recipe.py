"""How a server is described: the steps that install it, and the processes that it runs."""

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agentlab.core import AgentlabError
from agentlab.servers.site import Command, Site
from agentlab.support.writing import write_whole

CONDA_TOOLS = ("micromamba", "mamba", "conda")


@dataclass(frozen=True)
class Step:
    """One part of an install. It is run again if it was cut short, so it must bear that.

    A finished step is remembered by its title: put the version there, and a new one is installed.
    """

    title: str
    run: Callable[[Site], object]
    check: Callable[[Site], object] = lambda site: None  # raises before anything is fetched


@dataclass(frozen=True)
class Service:
    """A process that stays in the foreground and listens on 127.0.0.1 at `site.port(name)`."""

    name: str
    port: int  # preferred; a free one is taken if this is in use
    command: Callable[[Site], Command]
    is_ready: Callable[[Site], bool]
    settings: Callable[[Site], Mapping[str, str]] = lambda site: {}
    refuses_root: bool = False
    prepare: Callable[[Site], object] = lambda site: None  # runs once it answers, at every start


@dataclass(frozen=True)
class Server:
    """Services start in order and stop in reverse. The last is the one that labs talk to."""

    name: str
    summary: str
    licence: str
    download_mb: int
    disk_mb: int  # at the peak of the install
    steps: tuple[Step, ...]
    services: tuple[Service, ...] = ()  # none, for a program that labs run with `site.run`
    choice: dict[str, Any] = field(default_factory=dict)  # the user's; an install remembers it
    usage: str = ""  # shown while it runs
    upgrade: str = ""  # shown before an earlier version's programs are replaced


def conda_packages(*packages: str) -> Step:
    """Create the server's environment from conda-forge. This is a recipe's first step."""

    def create(site: Site) -> None:
        shutil.rmtree(site.prefix, ignore_errors=True)  # half an environment cannot be finished
        channel = ["--override-channels", "--channel", "conda-forge"]
        site.fetch([_conda(), "create", "--yes", "--prefix", site.prefix, *channel, *packages])

    return Step(f"Fetch {', '.join(packages)} from conda-forge", create, lambda site: _conda())


def python_packages(*packages: str, as_of: str, without: tuple[str, ...] = ()) -> Step:
    """Install packages as they stood on a date. The environment needs `python` and `uv>=0.10`."""

    def install(site: Site) -> None:
        excluded = site.downloads / "excluded.txt"
        write_whole(excluded, "\n".join(without))
        options: Command = [
            "--exclude-newer",
            as_of,
            "--excludes",
            excluded.relative_to(site.folder),
        ]
        python = site.program("python")
        site.fetch([site.program("uv"), "pip", "install", "--python", python, *options, *packages])

    return Step(f"Fetch {', '.join(packages)}", install)


def _conda() -> str:
    # Where conda is only a shell function, its set-up names the program in one of these.
    for tool in (*CONDA_TOOLS, os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")):
        if tool and (found := shutil.which(tool)):
            return found
    raise AgentlabError(
        "This needs micromamba, mamba or conda, and none is on your PATH. Install one "
        "(micromamba is a single file: https://mamba.readthedocs.io), then run this again."
    )
