"""Start the kernels that Jupyter would start, and open the labs in them."""

import ast
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from queue import Empty
from time import monotonic
from typing import TYPE_CHECKING, Any

from agentlab.workshop.doctor.finding import REINSTALL, Finding

if TYPE_CHECKING:
    from jupyter_client.kernelspec import KernelSpecManager

NAME = "python3"  # the kernel that the labs ask for
PATIENCE = 300  # seconds: the frameworks' first import is slow, and slower under a virus scanner

OPEN_THE_LABS = """
import ipywidgets
from agentlab.course import catalog

result = []
for lab in catalog.all_labs():
    try:
        lab.load_frameworks()
    except Exception as error:
        result.append((lab.id, bool(lab.extra), f"{error}"))
"""
FIND_THE_COURSE = "import agentlab.session, sys; result = sys.prefix"


class KernelFailed(Exception):
    """The kernel did not start, died, or raised an error."""


def own(folder: Path) -> Iterator[Finding]:
    """The kernel of `agentlab start`."""
    from agentlab.session.workspace import find_workspace
    from agentlab.workshop.kernel import OwnKernelOnly

    workspace = find_workspace(folder)
    shadows = _shadows(workspace) if workspace else ""
    try:
        failures = _run(OwnKernelOnly(), OPEN_THE_LABS, workspace)
    except KernelFailed as error:
        yield Finding("fault", f"The kernel cannot open a lab: {error}. {shadows or REINSTALL}")
        return
    for lab_id, is_optional, error_text in failures:
        message = f"Lab {lab_id} does not open. {error_text} {shadows}".rstrip()
        yield Finding("note" if is_optional else "fault", message)
    if not failures:
        yield Finding(
            "ok", "The kernel of `agentlab start` starts, and loads what every lab needs."
        )
        if shadows:
            yield Finding("note", shadows)


def registered() -> Iterator[Finding]:
    """The kernel of a plain `jupyter lab`. `agentlab start` never uses it, so it is no fault."""
    from jupyter_client.kernelspec import KernelSpecManager

    specs = KernelSpecManager()
    if (where := specs.find_kernel_specs().get(NAME)) is None:
        return
    try:
        program = specs.get_kernel_spec(NAME).argv[0]
        if _is_this_python(program):
            return
        prefix = _run(specs, FIND_THE_COURSE, None)
        if Path(prefix).resolve() == Path(sys.prefix).resolve():
            return
        state = f"runs {program}, from another environment with its own copy of the course"
    except KernelFailed as error:
        state = f"runs {program}, from another environment, and cannot open a lab ({error})"
    except Exception as error:
        state = f"cannot be read ({type(error).__name__}: {error})"
    fix = "Open the labs with `agentlab start`, which ignores it, or remove that folder."
    yield Finding("note", f"Jupyter's {NAME} kernel in {where} {state}. {fix}")


def _is_this_python(program: str) -> bool:
    # Jupyter replaces these names with its own Python. Links are not followed: every virtual
    # environment's Python is a link to the same file.
    major, minor = sys.version_info[:2]
    names = ("python", f"python{major}", f"python{major}.{minor}")
    return program in names or (shutil.which(program) or program) == sys.executable


def _shadows(workspace: Path) -> str:
    """A kernel imports from its own folder, so a file there can pass for a library."""
    from importlib.metadata import packages_distributions

    modules = [*workspace.glob("*.py"), *(path.parent for path in workspace.glob("*/__init__.py"))]
    taken = {"agentlab", *sys.stdlib_module_names, *packages_distributions()} if modules else set()
    names = ", ".join(sorted(path.name for path in modules if path.stem in taken))
    return (
        names
        and f"In the workspace, rename these files, which have the same name as a library: {names}."
    )


def _run(specs: "KernelSpecManager", code: str, folder: Path | None) -> Any:
    """Run `code` in a new kernel, and return the plain value that it names `result`."""
    from jupyter_client.manager import KernelManager

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log = Path(scratch, "log")
        manager = KernelManager(kernel_name=NAME, kernel_spec_manager=specs)
        manager.log.disabled = True  # it would print a traceback of what is reported below
        try:
            with log.open("wb") as output:
                manager.start_kernel(cwd=folder or scratch, stdout=output, stderr=output)
            reply = _execute(manager, code)
        except (OSError, RuntimeError) as error:
            last_words = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            raise KernelFailed(last_words[-1] if last_words else error) from None
        finally:
            if manager.has_kernel:
                manager.shutdown_kernel(now=True)
            manager.cleanup_resources()
    if reply["status"] != "ok":
        raise KernelFailed(f"{reply.get('ename')}: {reply.get('evalue')}")
    shown = reply["user_expressions"]["result"]["data"]["text/plain"]
    return ast.literal_eval(ast.literal_eval(shown))


def _execute(manager: Any, code: str) -> Any:
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=PATIENCE)
        sent = client.execute(code, silent=True, user_expressions={"result": "repr(result)"})
        deadline = monotonic() + PATIENCE
        while manager.is_alive():
            if monotonic() > deadline:
                raise KernelFailed(f"it gave no answer in {PATIENCE} seconds")
            try:
                reply = client.get_shell_msg(timeout=0.5)
            except Empty:
                continue
            if reply["parent_header"].get("msg_id") == sent:
                return reply["content"]
        raise KernelFailed("it crashed while it was loading the libraries")
    finally:
        client.stop_channels()
