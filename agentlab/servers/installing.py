"""Install a server step by step, so that an install that is cut short can be taken up again."""

import contextlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import filelock

from agentlab.core import AgentlabError
from agentlab.servers import accounts, running
from agentlab.servers.recipe import Server, Step
from agentlab.servers.site import Site, StepFailed

Progress = Callable[[str], AbstractContextManager[object]]

NO_SPACE = re.compile(r"no space left|not enough (free )?space|disk quota|ENOSPC", re.I)
NO_NETWORK = re.compile(
    r"resolve (host|proxy)|connect|timed out|network|dns error|download error|failed to fetch"
    r"|not loaded|offline|ENOTFOUND|EAI_AGAIN|ECONN",
    re.I,
)


@contextlib.contextmanager
def claimed(server: Server) -> Iterator[Site]:
    """The server's site, which no other command may change meanwhile."""
    site = Site(server.name)
    if not site.state_file.exists() and site.folder.is_dir():
        strangers = {path.name for path in site.folder.iterdir()} - {"state.new"}
        if strangers:
            raise AgentlabError(
                f"{site.folder} holds files that agentlab did not put there. Move it, or set "
                "AGENTLAB_SERVERS to another folder."
            )
    try:
        with _lock(site):
            yield Site(server.name)  # read again, now that nobody else is writing
    except filelock.Timeout:
        raise AgentlabError(
            f"Another `agentlab setup {server.name}` is running. Wait for it to finish."
        ) from None
    except OSError as error:
        raise AgentlabError(
            f"Cannot use {error.filename or site.folder}: {error.strerror}. Fix that, or set "
            "AGENTLAB_SERVERS to a writable folder with space, then run this again."
        ) from None


def remaining(server: Server, site: Site) -> list[Step]:
    """The first unfinished step and all after it, since each builds on those before."""
    done = site.state.steps_done if site.prefix.is_dir() else []
    for index, step in enumerate(server.steps):
        if step.title not in done:
            return list(server.steps[index:])
    return []


def is_outdated(server: Server, site: Site) -> bool:
    """Whether its programs are other ones than this version of agentlab installs."""
    return site.state.steps_done[:1] not in ([], [server.steps[0].title])


def check(server: Server, site: Site) -> None:
    """Raise if the install is bound to fail, before anything is fetched."""
    if any(service.refuses_root for service in server.services):
        accounts.check_reachable(site.folder)
    for step in remaining(server, site):
        step.check(site)
    nearest = next(path for path in (site.folder, *site.folder.parents) if path.exists())
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if free_mb < server.disk_mb and free_mb < (needed := server.disk_mb - size_mb(site)):
        raise AgentlabError(
            f"{server.name} needs {needed:,} MB in {site.folder}, and {free_mb:,} MB are free. "
            "Free some space, or set AGENTLAB_SERVERS to a folder on another disk, then run this "
            "again."
        )


def install(server: Server, site: Site, progress: Progress = contextlib.nullcontext) -> None:
    steps = remaining(server, site)
    finished = server.steps[: len(server.steps) - len(steps)]
    running.stop(site)
    site.folder.mkdir(exist_ok=True)
    site.state.choice = server.choice
    site.state.steps_done = [step.title for step in finished]
    site.save()
    for folder in (site.data, site.logs, site.downloads):
        folder.mkdir(exist_ok=True)
    site.logs.chmod(0o700)
    if accounts.is_root():
        for folder in (site.folder, site.data):
            folder.chmod(0o711)
    for number, step in enumerate(steps, len(finished) + 1):
        with progress(f"[{number}/{len(server.steps)}] {step.title}"):
            try:
                step.run(site)
            except StepFailed as failure:
                raise AgentlabError(
                    f"{failure}\n{_advice(str(failure))} Then run `agentlab setup {server.name}` "
                    "again: it continues from this step."
                ) from None
        site.state.steps_done.append(step.title)
        site.save()
    shutil.rmtree(site.downloads, ignore_errors=True)


def remove(site: Site) -> None:
    running.stop(site)
    site.state.steps_done = []
    with contextlib.suppress(OSError):  # a full disk must not prevent making room
        site.save()
    # The state goes last: it marks the folder as ours, so a removal cut short can be repeated.
    for path in site.folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
    shutil.rmtree(site.folder)


def size_mb(site: Site) -> int:
    sizes = {}
    for path in site.folder.rglob("*"):
        with contextlib.suppress(OSError):
            facts = path.lstat()
            sizes[facts.st_ino] = facts.st_size  # installers link files from their caches
    return sum(sizes.values()) // 10**6


def _lock(site: Site) -> filelock.BaseFileLock:
    for folder in reversed(site.folder.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            if accounts.is_root():
                folder.chmod(0o755)
    return filelock.FileLock(site.folder.with_name(f".{site.folder.name}.lock"), timeout=0)


def _advice(failure: str) -> str:
    if NO_SPACE.search(failure):
        return "The disk is full. Free some space."
    if NO_NETWORK.search(failure):
        return "A download seems to have failed. Check your connection and any proxy."
    return "Fix the problem that the output describes."
