"""An instructor's own labs, in a folder laid out like the course.

Using a folder runs its code, so it is always named, and never found by looking around.
"""

import importlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from agentlab.checking import Lab
from agentlab.checking.blame import OWN_CHECKS
from agentlab.core import AgentlabError

VARIABLE = "AGENTLAB_LABS"
FORMAT = 1
IDS = [str(number) for number in range(50, 100)]  # lower ones are kept for the course
MEMORY = Path(".agentlab", "own-labs.txt")  # in a workspace


def use(named: Path) -> None:
    """Take own labs from this folder, here and in the programs that this one starts."""
    os.environ[VARIABLE] = str(named.expanduser().resolve())


def folder() -> Path | None:
    if named := os.environ.get(VARIABLE):
        root = Path(named).expanduser().resolve()
        if not (root / OWN_CHECKS / "__init__.py").is_file():
            raise AgentlabError(
                f"{root} is not a folder of labs: it has no {OWN_CHECKS}/__init__.py. "
                f"Give --labs, or {VARIABLE}, a folder that `agentlab new` made."
            )
        return root
    if loaded := sys.modules.get(OWN_CHECKS):  # a kernel that is being graded has no variables
        return Path(loaded.__path__[0]).parent
    return None


def ids(root: Path | None) -> list[str]:
    """The labs in `root`, each a module or a package."""
    if root is None:
        return []
    modules = {path.name.removesuffix(".py") for path in (root / OWN_CHECKS).glob("lab*")}
    return [lab_id for lab_id in IDS if f"lab{lab_id}" in modules]


def load(root: Path, lab_id: str) -> Lab:
    file = root / OWN_CHECKS / f"lab{lab_id}.py"
    if str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        written_in = getattr(importlib.import_module(OWN_CHECKS), "FORMAT", FORMAT)
        lab = importlib.import_module(f"{OWN_CHECKS}.lab{lab_id}").LAB
    except Exception as error:
        raise AgentlabError(
            f"{file} did not load ({type(error).__name__}: {error}). "
            "Mend it, or move it out of that folder."
        ) from None
    if written_in > FORMAT:
        raise AgentlabError(f"{root} was made by a newer agentlab. Upgrade this copy.")
    if not isinstance(lab, Lab) or lab.id != lab_id:
        raise AgentlabError(f'{file} must set LAB = Lab(name="{lab_id}_...", ...).')
    for exercise in lab.exercises:
        exercise.has_solution = any(root.glob(f"solutions/{lab_id}_*"))
    return lab


def remember(workspace: Path) -> None:
    if root := folder():
        with suppress(OSError):  # --labs still works
            (workspace / MEMORY).write_text(str(root), encoding="utf-8")


def recall(inside: Path) -> None:
    """Use the folder that the workspace around `inside` was started with, if it is still there."""
    workspace = next((f for f in (inside, *inside.parents) if (f / MEMORY.parent).is_dir()), None)
    if workspace and not os.environ.get(VARIABLE):
        with suppress(OSError, UnicodeError):
            root = Path((workspace / MEMORY).read_text(encoding="utf-8"))
            if (root / OWN_CHECKS).is_dir():
                use(root)
