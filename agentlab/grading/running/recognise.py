"""Tell which lab a notebook is from what is in it. Its file name plays no part."""

import re
from collections.abc import Sequence

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.running.notebook import Notebook, read_notebook

OPENED = re.compile(r"""^[^#\n]*?\bopen_lab\(\s*+(?:lab_id\s*=\s*)?["']?(\d+)""", re.MULTILINE)
CHECKED = re.compile(r"""\.check\(\s*["']([\w-]+)["']""")
DEFINED = re.compile(r"^(?:(?:async )?def +(\w+)|class +(\w+)|(\w+) *=)", re.MULTILINE)


def is_lab_script(data: bytes, name: str) -> bool:
    """Whether a .py file is a lab to grade, as opposed to a module that a lab imports."""
    try:
        code = "\n".join(read_notebook(data, name).cells)
    except AgentlabError:
        return False
    return bool(OPENED.search(code) or CHECKED.search(code))


def recognise(notebook: Notebook, labs: Sequence[Lab], name: str) -> tuple[Lab, list[str]]:
    """Return the lab with the most evidence, and notes on any evidence against it."""
    code = "\n".join(notebook.cells)
    opened = {number.zfill(2) for number in OPENED.findall(code)}
    claimed = opened | ({notebook.label} if notebook.label else set())
    checked = set(CHECKED.findall(code))
    defined = {"".join(groups) for groups in DEFINED.findall(code)}

    def evidence(lab: Lab) -> int:
        title = re.search(rf"^#.*{re.escape(lab.title)}", notebook.prose, re.MULTILINE)
        checks = sum(exercise.id in checked for exercise in lab.exercises)
        answers = sum(exercise.name in defined for exercise in lab.exercises)
        # One name in common may be chance, and a stranger's notebook must not score a zero.
        is_likely = checks or answers >= 2 or (answers and title)
        if lab.id not in claimed and not (is_likely and (not claimed or checks + answers > 2)):
            return 0
        marks = 3 * (lab.id in opened) + (lab.id == notebook.label) + bool(title)
        return marks + checks + answers

    scores = [evidence(lab) for lab in labs]
    best = [lab for lab, score in zip(labs, scores, strict=True) if 0 < score == max(scores)]
    if len(best) == 1:
        others = ", ".join(sorted(claimed - {best[0].id}))[:80]
        note = f"It also names lab {others}, but most of it is lab {best[0].id}."
        return best[0], [note] if others else []
    if best:
        raise AgentlabError(
            f"{name} could be lab {' or '.join(lab.id for lab in best)}. Keep one lab in a "
            f'notebook, and start it as the lab does: lab = open_lab("{best[0].id}").'
        )
    if claimed:
        raise AgentlabError(
            f"{name} is for lab {min(claimed)[:20]}, which this copy of the course does not have. "
            "Use the version of the course that it came from, or name your own labs with --labs."
        )
    raise AgentlabError(
        f"{name} is not one of the course's labs: it opens no lab and holds no lab's answers. "
        "Check that it is the right file."
    )
