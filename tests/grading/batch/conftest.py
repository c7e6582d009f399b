from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from agentlab.cli import build_app
from agentlab.cli import grade as grade_command
from agentlab.course import catalog
from agentlab.course.catalog import get_lab
from agentlab.grading.running import Grader
from tests.grading.batch import handins, second_lab

LABS = [handins.LAB, second_lab.LAB]


@pytest.fixture(scope="session")
def known_results():
    """The usual notebooks are really graded, but only once for all the tests."""
    notebooks = (handins.THREE, handins.TWO, handins.ZERO, handins.OTHER_LAB)
    with Grader(LABS, sandbox="off") as grader:
        return {data: grader.grade(data, "known.ipynb") for data in notebooks}


@pytest.fixture
def engine(known_results, monkeypatch):
    """The engine that `grade` gets. It lists what it is given, and calls `before` on each."""
    engine = SimpleNamespace(containment="Contained.", seen=[], before=lambda name: None)

    @contextmanager
    def open_grader(seed, sandbox):
        with Grader(LABS, seed=seed, sandbox="off") as real:

            def grade(data, name, companions):
                engine.seen.append(name)
                engine.before(name)
                return (seed == 0 and known_results.get(data)) or real.grade(data, name, companions)

            engine.grade = grade
            yield engine

    monkeypatch.setattr(grade_command, "_open_grader", open_grader)
    monkeypatch.setattr(catalog, "all_labs", lambda: LABS)
    monkeypatch.setattr(
        catalog, "get_lab", lambda id: second_lab.LAB if id == "98" else get_lab(id)
    )
    return engine


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def grade(engine, out, tmp_path, monkeypatch):
    """Run the command in this process and return what it printed. A dict of files is zipped."""
    monkeypatch.chdir(tmp_path)
    app = build_app()

    def run(first, *rest):
        if isinstance(first, dict):
            first = (
                handins.write(tmp_path, {"download.zip": handins.zipped(first)}) / "download.zip"
            )
        words = ["grade", *map(str, (first, *rest)), "--out", str(out)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run
