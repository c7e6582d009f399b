"""Check the set-up, and say how to mend what is wrong with it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.workshop.doctor import installation, kernels, real_model, surroundings
from agentlab.workshop.doctor.finding import REINSTALL, Finding


def examine(folder: Path, port: int) -> Iterator[tuple[str, Finding]]:
    """Yield each finding as it is made, with the name of the check that made it."""
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "python": installation.python,
        "libraries": installation.libraries,
        "labs": installation.labs,
        "jupyterlab": installation.jupyterlab,
        "workspace": partial(surroundings.workspace, folder),
        "port": partial(surroundings.port, port),
        "keys": surroundings.stray_keys,
        "dotenv": partial(surroundings.dotenv, folder),
        "proxy": surroundings.proxy,
        "kernel": partial(kernels.own, folder),
        "other_kernel": kernels.registered,
        "model": real_model.abilities,
    }
    for name, check in checks.items():
        try:
            for finding in check():
                yield name, finding
        except AgentlabError as error:
            yield name, Finding("fault", str(error))
        except Exception as error:  # a broken installation is what the doctor is called for
            yield name, Finding("fault", f"{type(error).__name__}: {error}. {REINSTALL}")
