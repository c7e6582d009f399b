"""Start and stop a server's processes. They outlive the command that starts them."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

from agentlab.core import AgentlabError
from agentlab.servers.probing import free_port
from agentlab.servers.recipe import Server, Service
from agentlab.servers.site import Site, last_lines
from agentlab.servers.state import Launched

START_SECONDS = 600
STOP_SECONDS = 30


def is_running(server: Server, site: Site) -> bool:
    return bool(server.services) and all(_is_up(service, site) for service in server.services)


def has_processes(site: Site) -> bool:
    return any(_process(site, name) for name in site.state.processes)


def start(server: Server, site: Site) -> None:
    """Start every service and wait until it answers. If one fails, none is left running."""
    if is_running(server, site):
        return
    stop(site)
    try:
        for service in server.services:
            _launch(service, site)
    except BaseException:
        stop(site)
        raise


@contextlib.contextmanager
def briefly(service: Service, site: Site) -> Iterator[None]:
    """Run one service for the length of an install step."""
    try:
        _launch(service, site)
        yield
    finally:
        stop(site)


def stop(site: Site) -> None:
    if not site.state.processes:
        return
    for name in reversed(site.state.processes):
        if process := _process(site, name):
            _end(process)
    site.state.processes = {}
    with contextlib.suppress(OSError):  # on a full disk: the record of a dead process is harmless
        site.save()


def _is_up(service: Service, site: Site) -> bool:
    return _process(site, service.name) is not None and service.is_ready(site)


def _launch(service: Service, site: Site) -> None:
    site.state.ports[service.name] = free_port(service.port)
    log = site.logs / f"{service.name}.log"
    options = site.options(service.settings(site), service.refuses_root)
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    with log.open("wb") as output:
        process = psutil.Popen(
            service.command(site), stdout=output, start_new_session=True, **options
        )
    site.state.processes[service.name] = Launched(pid=process.pid, born=_born(process))
    site.save()
    deadline = time.monotonic() + START_SECONDS
    while not service.is_ready(site):
        if (ended := process.poll() is not None) or time.monotonic() > deadline:
            what = "stopped while starting" if ended else f"did not answer in {START_SECONDS} s"
            printed = last_lines(log.read_text(encoding="utf-8", errors="replace"))
            raise AgentlabError(
                f"{service.name} {what}:\n{printed}\nIts log is {log}. Fix the problem that the "
                f"log describes, then run `agentlab setup {site.folder.name}` again."
            )
        time.sleep(0.2)
    service.prepare(site)


def _born(process: psutil.Process) -> float:
    # Linux reports a start time that moves whenever the clock is set; time since boot does not.
    return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def _process(site: Site, name: str) -> psutil.Process | None:
    if (launched := site.state.processes.get(name)) is None:
        return None
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(launched.pid)
        if abs(_born(process) - launched.born) < 0.05 and _is_alive(process):
            return process
    return None


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end(process: psutil.Process) -> None:
    """Ask the process to finish, then kill whatever is left of it and its children."""
    family = [process]
    with contextlib.suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
        process.terminate()
    _wait([process])
    for member in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()
    _wait(family)


def _wait(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
