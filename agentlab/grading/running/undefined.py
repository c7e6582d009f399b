"""Explain an answer that was written but never came to exist, so it is not "not attempted"."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from agentlab.checking.exercise import Exercise
from agentlab.checking.verdict import Verdict
from agentlab.grading.running.notebook import Notebook
from agentlab.grading.running.source import LONGEST_ANSWER

DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w{1,80})\b.*", re.MULTILINE)
IMPORT_ALL = re.compile(r"from +([\w.]+) +import +\*")
ALIKE = 0.85


class Raised(NamedTuple):
    """A top-level statement that failed, or a cell that did not parse."""

    place: str
    error: str
    where: str
    code: str


def explain_undefined(
    exercise: Exercise,
    errors: Iterable[Raised],
    notebook: Notebook,
    companions: Mapping[str, bytes],
    taken: Collection[str],
) -> tuple[Verdict, str] | None:
    """The verdict and the code. `taken` holds the lab's own names, which are no misspellings."""
    name = re.escape(exercise.name)
    # The keyword may be the very thing that is misspelt, so any word will do.
    defines = re.compile(
        rf"^[ \t]*+(?:(?:\w+ +){{1,2}}{name}\b|{name} *+[=:]|{name}\(.*:$|from .*\b{name}\b)",
        re.MULTILINE,
    )
    for raised in errors:
        code = raised.code
        if found := IMPORT_ALL.match(code):
            module = companions.get(f"{found[1].replace('.', '/')}.py", b"")
            code = module[:LONGEST_ANSWER].decode(errors="replace")
        if defines.search(code):
            message = f"`{exercise.name}` could not be defined. Your code raised {raised.error}"
            return _error(exercise, message, raised.where), code
    for index, cell in enumerate(notebook.cells):
        for found in DEFINITION.finditer(cell):
            if found[1] not in taken and _are_alike(found[1], exercise.name):
                message = f"Your code defines `{found[1]}`, but the name must be `{exercise.name}`."
                number = cell.count("\n", 0, found.start()) + 1
                where = notebook.where(index, number, found[0][:200])
                return _error(exercise, message, where), cell[:LONGEST_ANSWER]
    return None


def _are_alike(one: str, other: str) -> bool:
    one, other = (name.lower().replace("_", "") for name in (one, other))
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= ALIKE


def _error(exercise: Exercise, message: str, where: str) -> Verdict:
    first = [c.outcome("error", message, where=where) for c in exercise.criteria[:1]]
    rest = [criterion.outcome("not_attempted") for criterion in exercise.criteria[1:]]
    return Verdict(exercise.id, "error", (*first, *rest))
