"""Add a working example lab to an instructor's folder."""

import re
import unicodedata
from pathlib import Path

import jinja2

from agentlab.checking.blame import OWN_CHECKS
from agentlab.core import AgentlabError
from agentlab.course import own
from agentlab.support.writing import write_whole
from agentlab.workshop.authoring.samples import OWN_ANSWERS

TEMPLATES = Path(__file__).with_name("templates")
LONGEST_TITLE = 80
PACKAGE = f'"""The checks of your own labs."""\n\nFORMAT = {own.FORMAT}  # of this folder\n'


def add_lab(root: Path, title: str) -> tuple[str, dict[Path, str]]:
    """Return the new lab's id, and its files with what each holds. No file is overwritten."""
    title = " ".join(title.split())
    if not 0 < len(title) <= LONGEST_TITLE:
        raise AgentlabError(f"Give the lab a title of 1 to {LONGEST_TITLE} characters.")
    lab_id = _free_id(root)
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    name = f"{lab_id}_{'_'.join(re.findall('[a-z0-9]+', letters)) or 'lab'}"
    files = {
        "source": (root / "solutions" / f"{name}.py", "the prose, demonstrations and answers"),
        "checks": (root / OWN_CHECKS / f"lab{lab_id}.py", "the checks, hints and quiz"),
        "answers": (root / OWN_ANSWERS / f"lab{lab_id}.py", "right and wrong answers"),
    }
    for template, (path, _) in files.items():
        text = (TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")
        filled = jinja2.Template(text, keep_trailing_newline=True)
        write_whole(path, filled.render(id=lab_id, name=name, title=repr(title)))
    if not (root / OWN_CHECKS / "__init__.py").exists():
        write_whole(root / OWN_CHECKS / "__init__.py", PACKAGE)
    return lab_id, dict(files.values())


def _free_id(root: Path) -> str:
    """One that no file uses, so that the remains of a half-removed lab are safe too."""
    for lab_id in own.IDS:
        patterns = (f"solutions/{lab_id}_*", f"labs/{lab_id}_*", f"own_*/lab{lab_id}*")
        if not any(any(root.glob(pattern)) for pattern in patterns):
            return lab_id
    raise AgentlabError(f"{root} has its {len(own.IDS)} labs. Name another folder with --labs.")
