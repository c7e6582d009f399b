"""Find the labs. Each folder here that has a lab.toml is one."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab.checking import Lab
from agentlab.core import AgentlabError
from agentlab.course import lab_folder, own

if TYPE_CHECKING:
    from agentlab.mock import Role

LABS = sorted(path.parent.name[3:] for path in lab_folder.COURSE.glob("lab[0-9][0-9]/lab.toml"))


def lab_ids() -> list[str]:
    """The course's labs, and then an instructor's own."""
    return [*LABS, *own.ids(own.folder())]


def get_lab(lab_id: str) -> Lab:
    lab_id = str(lab_id).zfill(2)
    if lab_id in LABS:
        lab: Lab = importlib.import_module(f"agentlab.course.lab{lab_id}.checks").LAB
        return lab
    if (root := own.folder()) and lab_id in own.ids(root):
        return own.load(root, lab_id)
    advice = f"The labs are {', '.join(lab_ids())}."
    if lab_id in own.IDS:
        advice = f"If it is your instructor's own, name its folder with --labs or {own.VARIABLE}."
    raise AgentlabError(f"There is no lab {lab_id!r}. {advice}")


def named(text: str) -> Lab:
    """The lab that a user means by 4, 04, lab04 or its notebook's name."""
    return get_lab(Path(text).name.lower().removeprefix("lab").strip(" _-").partition("_")[0])


def all_labs() -> list[Lab]:
    return [get_lab(lab_id) for lab_id in lab_ids()]


def outlines() -> list[Lab]:
    """`all_labs` for a listing. It is quick, since the course's have no criteria and no roles."""
    return [lab_folder.outline(id_) if id_ in LABS else get_lab(id_) for id_ in lab_ids()]


def being_written(chosen: Sequence[str] | None) -> list[Lab]:
    """The labs that an author's command is for: those chosen, else their own, else all."""
    return [named(text) for text in chosen or own.ids(own.folder()) or LABS]


def part_of(lab: Lab) -> str:
    return lab.part


def all_roles() -> dict[str, "Role"]:
    """Every mock model that any lab uses, by name."""
    return {name: role for lab in all_labs() for name, role in lab.roles.items()}


def learner_notebook(lab: Lab) -> Path:
    return home_of(lab.id) / "labs" / f"{lab.name}.ipynb"


def solution_notebook(lab: Lab) -> Path:
    return home_of(lab.id) / "solutions" / f"{lab.name}.ipynb"


def lab_source(lab: Lab) -> Path:
    return solution_notebook(lab).with_suffix(".py")


def home_of(lab_id: str) -> Path:
    """The notebooks are inside an installed wheel, and beside the package in a checkout."""
    if lab_id not in LABS and (root := own.folder()):
        return root
    package = Path(__file__).parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parent
