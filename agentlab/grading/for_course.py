"""The grader, set up for the course's labs."""

import json
from pathlib import Path
from typing import Literal

from agentlab.checking import Lab
from agentlab.course import catalog
from agentlab.grading.running import Grader

EXERCISE_TAGS = ("answer:", "check:")


def open_grader(seed: int, sandbox: Literal["auto", "off"] = "auto") -> Grader:
    return Grader(catalog.all_labs(), seed=seed, sandbox=sandbox, demonstrations=demonstrations)


def demonstrations(lab: Lab) -> set[str]:
    """The code cells that a learner is given, other than answers and checks."""
    cells = _code_cells(catalog.learner_notebook(lab))
    return {code for code, tags in cells if not any(t.startswith(EXERCISE_TAGS) for t in tags)}


def solutions(lab: Lab) -> dict[str, str]:
    """The worked notebook's answer cells, by exercise id. A copy for learners has none."""
    return {
        tag.removeprefix("answer:"): code
        for code, tags in _code_cells(catalog.solution_notebook(lab))
        for tag in tags
        if tag.startswith("answer:")
    }


def _code_cells(path: Path) -> list[tuple[str, list[str]]]:
    cells = json.loads(path.read_bytes())["cells"] if path.exists() else []
    return [
        ("".join(cell["source"]), cell["metadata"].get("tags", []))
        for cell in cells
        if cell["cell_type"] == "code"
    ]
