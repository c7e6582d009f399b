"""Small labs with short time limits, and notebooks for them."""

import json
from dataclasses import replace
from pathlib import Path

from agentlab.checking import Exercise, Lab


def exercise(name, rule):
    made = Exercise(name, name.title(), ("a", "b", "c"), seconds=0.6)

    @made.criterion
    def right_value(answer, case):
        """Returns the right value."""
        number = case.rng.randrange(3, 10_000)
        case.given(f"the number {number}")
        case.expect(case.call(answer, number), rule(number), "The value is wrong.")

    return made


ROOT = Path(__file__).parents[3]
EXERCISES = [
    exercise("double", lambda n: 2 * n),
    exercise("square", lambda n: n * n),
    exercise("negate", lambda n: -n),
]
LAB = Lab("90_sums", "Simple sums", "", 1, EXERCISES, [])
COUSIN = Lab("91_more", "More sums", "", 1, [EXERCISES[0], exercise("halve", lambda n: n / 2)], [])
MISSING = replace(COUSIN, name="92_missing", imports=("no_such_framework",), extra="rare")
THREADED = replace(LAB, name="93_threaded", imports=("tests.grading.running.threaded_framework",))
LABS = [LAB, COUSIN]

RIGHT = {
    "double": "def double(n):\n    return n + n",
    "square": "def square(n):\n    return n * n",
    "negate": "def negate(n):\n    return -n",
}


def open_lab(lab_id):
    from agentlab.session import Session

    return Session(next(lab for lab in (*LABS, MISSING, THREADED) if lab.id == lab_id))


def opening(lab_id="90"):
    return f'from tests.grading.running.toy import open_lab\nlab = open_lab("{lab_id}")'


def check(name):
    return f'lab.check("{name}", {name})'


def cells(lab_id="90", extra=(), **bodies):
    """A right notebook, with other bodies for some answers and extra cells after the first."""
    made = [opening(lab_id)]
    for name, source in RIGHT.items():
        if name in bodies:
            source = f"def {name}(n):\n" + "\n".join(f"    {x}" for x in bodies[name].split("\n"))
        made += [source, check(name)]
    return [*made[:3], *extra, *made[3:]]


def document(sources, **metadata):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    made = [{**blank, "source": source} for source in sources]
    return {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}


def notebook(sources, **metadata):
    return json.dumps(document(sources, **metadata)).encode()


def statuses(result):
    assert result.status == "graded", result.reason
    return [verdict.status for verdict in result.verdicts]


ALL_PASSED = ["passed"] * 3
WAYS = ["sandboxed", "forked", "fresh"]


def holds(condition, before=""):
    """Cells that get full marks only if the condition is true in their kernel."""
    probe = f"import os, sys, pathlib, subprocess\n{before}\nis_so = bool({condition})"
    return cells(extra=[probe], negate="return -n if is_so else 0")
