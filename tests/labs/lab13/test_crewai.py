"""A crew that runs away is stopped by lab 13's checks, which name the cause and tidy up."""

import time
from dataclasses import replace

import nbformat
import pytest
from nbclient import NotebookClient

from agentlab.apps.clients import crewai_llm
from agentlab.checking import judge
from agentlab.course import catalog
from agentlab.course.lab13.roles import HOST, ROLES
from agentlab.mock import Mock

pytestmark = pytest.mark.xdist_group("lab13")
LAB = catalog.get_lab("13")
RUNAWAYS = [
    ("reserve", "lets_an_outage_out", "retries_for_ever", "Retry storm"),
    ("reserve", "books_a_table", "asks_a_person", "human_input=True"),
    ("reserve", "books_a_table", "sleeps_a_minute", "max_rpm"),
    ("write_card", "ends_without_notes", "delegates_in_a_circle", "Circular delegation"),
    ("manage_card", "bounds_the_rewrites", "keeps_the_stock_manager", "Its `max_iter`"),
]


@pytest.fixture
def answers():
    LAB.load_frameworks()
    from tests.labs.lab13 import answers as lab13

    return lab13


def complaint(exercise_id, criterion_id, answer):
    exercise = LAB.exercise(exercise_id)
    alone = replace(exercise, criteria=[c for c in exercise.criteria if c.id == criterion_id])
    verdict = judge(alone, answer)
    assert (verdict.status, verdict.notes) == ("failed", ())
    return verdict.criteria[0].message


@pytest.mark.parametrize(("exercise_id", "criterion_id", "name", "cause"), RUNAWAYS)
def test_a_runaway_is_named(answers, exercise_id, criterion_id, name, cause):
    from crewai.hooks import get_before_llm_call_hooks
    from crewai.utilities import rpm_controller

    assert cause in complaint(exercise_id, criterion_id, getattr(answers, name))
    assert get_before_llm_call_hooks() == []
    assert rpm_controller.time is time


@pytest.mark.parametrize(
    ("criterion_id", "options", "cause"),
    [
        ("books_a_table", {"human_input": True}, "human_input=True"),
        ("books_a_table", {"max_rpm": 1}, "max_rpm"),
        ("lets_an_outage_out", {"max_retry_limit": 1000}, "Retry storm"),
    ],
)
def test_a_natively_async_crew_is_stopped_too(answers, criterion_id, options, cause):
    async def answer(*arguments):
        return (await answers.front_desk(*arguments, **options).akickoff()).raw

    assert cause in complaint("reserve", criterion_id, answer)


def test_a_check_sends_nothing_to_another_model(answers):
    other = Mock(ROLES)

    def answer(llm, functions, wish):
        return answers.front_desk(crewai_llm(other.endpoint(HOST)), functions, wish).kickoff().raw

    assert "`llm=`" in complaint("reserve", "books_a_table", answer)
    assert other.calls == []


@pytest.mark.on_demand
def test_a_kernel_outlives_every_runaway(tmp_path):
    root = catalog.lab_source(LAB).parents[1]
    cells = [
        f"import sys, agentlab\nsys.path.insert(0, {str(root)!r})\nlab = agentlab.open_lab('13')\n"
        "from tests.labs.lab13 import answers as lab13",
        *(f"lab.check({exercise!r}, lab13.{name})" for exercise, _, name, _ in RUNAWAYS),
        "lab.check('manage_card', lab13.as_a_lead_who_may_delegate)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)
    shown = [[output.data["text/plain"] for output in c.outputs] for c in notebook.cells[1:]]
    for (text,), (*_, cause) in zip(shown, RUNAWAYS, strict=False):
        assert cause in text
    assert shown[-1][0].startswith("✓")
