"""Getting a kernel: with and without fork, and when a lab's frameworks get in the way."""

import importlib

import pytest

from agentlab.course import catalog
from agentlab.grading.running import launchers
from tests.grading.running import lab04, toy
from tests.grading.running.toy import WAYS, statuses
from tests.labs.material import each_lab


@pytest.mark.parametrize("way", WAYS)
def test_a_real_lab(grade, way):
    assert statuses(grade(lab04.saved(lab04.solved()), way)) == lab04.ALL_PASSED


@pytest.mark.on_demand
@pytest.mark.parametrize("way", ["sandboxed", "fresh"])
@pytest.mark.parametrize("lab_id", sorted(catalog.LABS))
def test_every_lab_solved_and_untouched(open_grader, lab_id, way):
    lab = catalog.get_lab(lab_id)
    with open_grader(way, catalog.all_labs()) as grader:
        for path, status in [
            (catalog.solution_notebook(lab), "passed"),
            (catalog.learner_notebook(lab), "not_attempted"),
        ]:
            result = grader.grade(path.read_bytes(), path.name)
            assert (result.lab, set(statuses(result)), result.notes) == (lab_id, {status}, ())


@each_lab
def test_what_a_lab_preloads_exists(lab):
    lab.load_frameworks()
    for module in lab.preload:  # a grader would pass over a misspelt one, and only be slower
        importlib.import_module(module)


def test_a_fresh_kernel_needs_no_fork(grade, monkeypatch):
    monkeypatch.setattr(launchers.Forking, "__init__", None)
    is_fresh = "'agentlab.grading.running.inside.parent' not in sys.orig_argv"
    assert statuses(grade(toy.holds(is_fresh), "fresh")) == toy.ALL_PASSED


@pytest.mark.parametrize("way", WAYS)
def test_a_missing_extra_is_not_a_zero(open_grader, way):
    with open_grader(way, [toy.MISSING]) as grader:
        result = grader.grade(toy.notebook(toy.cells("92")), "a")
    assert (result.lab, result.score) == ("92", None)
    assert "no_such_framework" in result.reason and "rare" in result.reason


def test_a_framework_that_starts_a_thread_still_has_it(open_grader):
    probe = "from tests.grading.running.threaded_framework import worker"
    notebook = toy.cells("93", [probe], negate="return -n if worker.is_alive() else 0")
    with open_grader("forked", [toy.THREADED]) as grader:
        assert statuses(grader.grade(toy.notebook(notebook), "a")) == toy.ALL_PASSED


def test_a_fault_of_the_graders_own_is_not_a_zero(open_grader, monkeypatch):
    monkeypatch.setattr(launchers, "INSIDE", "nowhere")
    for way in ("forked", "fresh"):
        with open_grader(way) as grader:
            result = grader.grade(toy.notebook(toy.cells()), "a.ipynb")
        assert result.score is None and "a.ipynb did not cause" in result.reason
