"""Both notebooks of a lab run in a real kernel, with the network shut off."""

import copy
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nbformat import NotebookNode

from agentlab.checking import Lab
from agentlab.course import catalog
from agentlab.support.quiet import SETTINGS
from agentlab.workshop.authoring import notebooks
from agentlab.workshop.authoring.proofs.claim import require
from agentlab.workshop.authoring.reading import read


@contextmanager
def offline() -> Iterator[dict[str, str]]:
    """A learner's environment, with a stray key and proxy. Reaching for the network fails it."""
    with tempfile.TemporaryDirectory() as folder:
        startup, log = Path(folder, "profile_default", "startup"), Path(folder, "offline.log")
        startup.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("offline_kernel.py"), startup)
        dropped = {*SETTINGS, "NO_PROXY"}
        kept = notebooks.on_the_mock(os.environ)
        yield {name: value for name, value in kept.items() if name.upper() not in dropped} | {
            "AGENTLAB_SERVERS": str(Path(folder, "no-servers")),
            "IPYTHONDIR": folder,
            "OFFLINE_LOG": str(log),
            "OPENAI_API_KEY": "sk-stray",
            "HTTP_PROXY": "http://proxy.invalid:3128",
        }
        hosts = log.read_text(encoding="utf-8").split()
        require(not hosts, f"It reached for the network: {', '.join(sorted(set(hosts)))}.")


def untouched_lab_runs(lab: Lab) -> None:
    """The untouched lab runs offline, with no traceback and no warning."""
    notebook = copy.deepcopy(read(catalog.learner_notebook(lab)))
    with offline() as env:
        notebooks.execute(notebook, env)
    require_untouched_outputs(lab, notebook.cells)


def require_untouched_outputs(lab: Lab, cells: Sequence[NotebookNode]) -> None:
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    warnings = [output.text for output in outputs if output.get("name") == "stderr"]
    require(not warnings, f"It writes to standard error:\n{''.join(warnings)}")
    shown = [output.data["text/plain"] for output in outputs if "data" in output]
    untried = sum(text.startswith("○ Not attempted") for text in shown)
    require(untried == len(lab.exercises), f"{untried} checks say that they are not attempted.")


def solution_runs(lab: Lab) -> None:
    """The solution passes every check offline."""
    with offline() as env:
        worked = copy.deepcopy(read(catalog.solution_notebook(lab)))
        notebooks.execute(worked, env | {"AGENTLAB_STRICT": "1"})
