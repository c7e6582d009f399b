"""Demonstrations are skipped, but never one that a learner's code may lean on."""

import pytest

from agentlab.course import catalog
from agentlab.grading.for_course import demonstrations
from agentlab.grading.running.notebook import read_notebook
from agentlab.grading.running.shortening import shortened
from tests.grading.running import lab04
from tests.grading.running.toy import statuses
from tests.labs.material import each_lab

OPENING = 'from agentlab import open_lab\nlab = open_lab("04")'
SHOWN = "import json\n\nhost = await hire()\ndef job(): ...\nfor guest in host: print(guest)"


def run_beside(cell):
    return shortened([OPENING, SHOWN, cell], {OPENING, SHOWN})


@pytest.mark.parametrize(
    "cell",
    [
        'lab.check("plan", plan)',
        "def plan(guest):\n    host = json.loads(guest)\n    return lambda: host",
        'async def plan():\n    """Do not use `job`."""',
        "class Plan:\n    host: str\n    def job(self): ...",
        "await plan()",
        "%time plan()",
        "",
    ],
)
def test_only_imports_run_if_nothing_needs_the_rest(cell):
    assert run_beside(cell) == (OPENING, "import json", cell)


@pytest.mark.parametrize(
    "cell",
    [
        "def plan():\n    return job()",
        "def plan(host=host): ...",
        "def plan():\n    def inner(host): ...\n    return host",
        "def plan():\n    global host\n    host += 1",
        "plan = lambda: [guest for _ in ()]",
        "@job\ndef plan(): ...",
        "class Plan:\n    host = host",
        "def plan():\n    return f'{host}'",
        "def plan():\n    return globals()['host']",
        "import __main__",
        "del guest",
        "%time job()",
        "from math import *\nprint(host)",
        f"{SHOWN}\nprint(host)",
    ],
)
def test_everything_runs_if_anything_may(cell):
    assert run_beside(cell) == (OPENING, SHOWN, cell)


@each_lab
def test_a_solved_lab_needs_none_of_its_demonstrations(lab):
    cells = read_notebook(catalog.solution_notebook(lab).read_bytes(), lab.name).cells
    short = shortened(cells, demonstrations(lab))
    assert not any("lab.quiz()" in cell for cell in short)
    assert sum(cell.startswith("lab.check(") for cell in short) >= len(lab.exercises)


def test_an_answer_that_leans_on_a_demonstration_keeps_its_mark(grade):
    document = lab04.solved()
    answer = lab04.tagged(document, f"answer:{lab04.LAB.exercises[-1].id}")
    answer["source"] = ["mock.trace\n", *answer["source"]]
    assert statuses(grade(lab04.saved(document))) == lab04.ALL_PASSED
