"""`agentlab setup`: install, start, report on, stop and remove the servers that labs use."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.core import AgentlabError

if TYPE_CHECKING:
    from agentlab.servers.recipe import Server
    from agentlab.servers.site import Site

EXIT_INTERRUPTED = 130


class Action(StrEnum):
    INSTALL = "install"
    START = "start"
    STATUS = "status"
    RESTART = "restart"
    STOP = "stop"
    REMOVE = "remove"


def command(
    name: Annotated[str | None, typer.Argument(help="A server. Leave it out to list them.")] = None,
    action: Annotated[
        Action,
        typer.Argument(case_sensitive=False, help="start also installs the server, if needed."),
    ] = Action.START,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Install or remove without asking.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            help="For local-model: a GGUF file of your own, or OWNER/REPO or OWNER/REPO/FILE.gguf "
            "on the Hugging Face hub."
        ),
    ] = None,
) -> None:
    """Install and run a real server that a lab uses, in a folder of its own."""
    from agentlab import servers
    from agentlab.servers import catalog, running
    from agentlab.servers.site import Site

    if model is not None and (not name or action in (Action.STATUS, Action.STOP, Action.REMOVE)):
        raise AgentlabError("--model is used like this: agentlab setup local-model --model FILE")
    if name is None:
        for server in (catalog.named(listed.name) for listed in catalog.SERVERS):
            print(f"{server.name}: {server.summary}\n  {_status(server, Site(server.name))}")
        return
    server = catalog.named(name, model)
    try:
        _act(server, action, yes)
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to continue from here.", file=sys.stderr)
        raise typer.Exit(EXIT_INTERRUPTED) from None
    site = Site(server.name)
    print(_status(server, site))
    if server.usage and running.is_running(server, site) and servers.installed(server.name):
        print(f"{server.summary}.\n{server.usage}")
    if action is Action.STATUS and site.state_file.exists():
        print(f"Its programs, data and logs are in {site.folder}.")


def _act(server: Server, action: Action, yes: bool) -> None:
    from agentlab.servers import installing, running
    from agentlab.servers.site import Site

    is_absent = not Site(server.name).state_file.exists()
    if action is Action.STATUS or (is_absent and action in (Action.STOP, Action.REMOVE)):
        return
    with installing.claimed(server) as site:
        if action is Action.REMOVE:
            print(f"This deletes {site.folder}, with everything that {server.name} has stored.")
            _confirm("Remove it?", yes)
            installing.remove(site)
            return
        if action is not Action.STOP and installing.remaining(server, site):
            installing.check(server, site)
            if server.upgrade and installing.is_outdated(server, site):
                print(server.upgrade)
            print(
                f"{server.summary}\n"
                f"  Fetches  about {server.download_mb:,} MB\n"
                f"  Needs    {server.disk_mb:,} MB in {site.folder}\n"
                f"  Licence  {server.licence}"
            )
            _confirm("Install it?", yes)
            installing.install(server, site, _progress)
        if action in (Action.STOP, Action.RESTART):
            running.stop(site)
        wanted = action in (Action.START, Action.RESTART) and server.services
        if wanted and not running.is_running(server, site):
            with _progress(f"Start {server.name}"):
                running.start(server, site)


def _status(server: Server, site: Site) -> str:
    from agentlab.servers import find, installing, running

    name, setup = server.name, f"agentlab setup {server.name}"
    address = find(name)
    if address and address.pid is None:
        return f"Labs use the {name} server that your settings name, at {address.url}."
    if installing.is_outdated(server, site):
        running_at = f", and is running at {address.url}" if address else ""
        return f"{name} was installed by an earlier agentlab{running_at}. `{setup}` upgrades it."
    if address:
        return f"{name} is running at {address.url}. `{setup} stop` stops it."
    if not site.state_file.exists():
        return f"{name} is not installed. `{setup}` installs it."
    if installing.remaining(server, site):
        return f"{name} is partly installed. `{setup}` finishes the install."
    if not server.services:
        return f"{name} is installed. Labs run it when they need it."
    if running.has_processes(site):
        return f"{name} is not answering. If it is not just starting, run `{setup} restart`."
    return f"{name} is installed and stopped. `{setup} start` starts it."


def _confirm(question: str, yes: bool) -> None:
    try:
        agreed = yes or input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        agreed = False
    if not agreed:
        raise AgentlabError("Nothing was changed. To continue, answer y or add --yes.")


@contextlib.contextmanager
def _progress(title: str) -> Iterator[None]:
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    print(title, flush=True)
    began = time.monotonic()
    hidden = not sys.stdout.isatty()
    with Progress(SpinnerColumn(), TimeElapsedColumn(), transient=True, disable=hidden) as spinner:
        spinner.add_task(title)
        yield
    print(f"  done in {time.monotonic() - began:.0f} s", flush=True)
