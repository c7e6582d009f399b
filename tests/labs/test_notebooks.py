"""Both notebooks of every lab run in a real kernel, with the network shut off."""

import copy
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from jupyter_client import AsyncKernelManager
from nbformat.v4 import new_code_cell

from agentlab.core import AgentlabError
from agentlab.course import catalog
from agentlab.workshop.authoring import notebooks
from agentlab.workshop.authoring.proofs import running
from tests.labs.material import each_lab, read

START_AGAIN = """
import os, agentlab.session
os.environ["AGENTLAB_STRICT"] = "1"
os.mkdir("worked"), os.chdir("worked")
agentlab.session.Session._open.clear()
get_ipython().reset(new_session=False)
"""
PYTEST = """
import agentlab.support.schemas, pytest
agentlab.support.schemas.load_jsonschema()
raise SystemExit(pytest.main())
"""


@pytest.fixture
def offline():
    with running.offline() as env:
        yield env


@cache
def without_network():
    """Where bubblewrap works, the kernel and all that it starts have only loopback."""
    command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--"]
    works = shutil.which("bwrap") and not subprocess.run([*command, "true"]).returncode
    return command if works else []


def nbval(notebook, folder, env):
    shutil.copy(notebook, folder / "worked.ipynb")
    command = [sys.executable, "-c", PYTEST, "-p", "nbval.plugin", "-q", "worked.ipynb"]
    return subprocess.run(
        [*without_network(), *command, "--nbval-lax", "--nbval-current-env"],
        cwd=folder,
        env=env | {"AGENTLAB_STRICT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=900,
    )


class KernelWithoutNetwork(AsyncKernelManager):
    def __init__(self, **options):
        super().__init__(**options)
        if without_network():  # its loopback is not this process's
            self.transport, self.ip = "ipc", str(Path(tempfile.mkdtemp(), "kernel"))

    def format_kernel_cmd(self, extra_arguments=None):
        return [*without_network(), *super().format_kernel_cmd(extra_arguments)]

    def cleanup_ipc_files(self):
        if self.transport == "ipc":
            shutil.rmtree(Path(self.ip).parent, ignore_errors=True)


def run_after(untouched, worked, env):
    """One kernel runs both notebooks, so that a framework is imported once."""
    notebook = copy.deepcopy(read(untouched))
    first = list(notebook.cells)
    notebook.cells += [new_code_cell(START_AGAIN), *copy.deepcopy(read(worked).cells)]
    notebooks.execute(notebook, env, kernel_manager_class=KernelWithoutNetwork)
    return first


@each_lab
def test_the_untouched_lab_runs_and_the_solution_passes(lab, offline):
    ran = run_after(catalog.learner_notebook(lab), catalog.solution_notebook(lab), offline)
    running.require_untouched_outputs(lab, ran)


def test_a_solution_whose_checks_do_not_pass_is_caught(offline):
    untouched = catalog.learner_notebook(catalog.get_lab("00"))
    with pytest.raises(AgentlabError, match="did not pass"):
        run_after(untouched, untouched, offline)


@pytest.mark.on_demand
@each_lab
def test_the_solution_passes_nbval(lab, offline, tmp_path):
    run = nbval(catalog.solution_notebook(lab), tmp_path, offline)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.on_demand
def test_nbval_fails_a_notebook_whose_checks_do_not_pass(offline, tmp_path):
    run = nbval(catalog.learner_notebook(catalog.get_lab("00")), tmp_path, offline)
    assert run.returncode == 1
    assert "did not pass" in run.stdout
