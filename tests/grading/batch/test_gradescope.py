"""The autograder zip, run as Gradescope's documentation says that it is run."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from agentlab.cli import grade as grade_command
from agentlab.grading.batch.gradescope import grade_submission
from tests.grading.batch.handins import CUT_OFF, LAB, MARKUP, OTHER_LAB, THREE, TWO, write, zipped

needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux")


@pytest.fixture
def root(agentlab, tmp_path):
    """Gradescope's /autograder, with the zip unpacked and one learner's files."""
    assert "points to 3" in agentlab("autograder", "4", "--seed", "5").stdout
    root = tmp_path / "autograder"
    with zipfile.ZipFile(tmp_path / "autograder-04.zip") as archive:
        archive.extractall(root / "source")
        for name in ("setup.sh", "run_autograder"):
            (root / "source" / name).chmod(archive.getinfo(name).external_attr >> 16)
    write(root / "submission", {"my lab (1).ipynb": TWO, "notes.txt": "hello"})
    return root


def run_script(root, name):
    env = {**os.environ, "AUTOGRADER_DIR": str(root)}
    subprocess.run([root / "source" / name], env=env, cwd=root, check=True, timeout=1200)


def assert_marked(root):
    run_script(root, "run_autograder")
    results = json.loads((root / "results" / "results.json").read_bytes())
    assert results["score"] == 2
    assert [(test["score"], test["max_score"], test["status"]) for test in results["tests"]] == [
        (1, 1, "passed"),
        (0, 1, "failed"),
        (1, 1, "passed"),
    ]
    assert MARKUP in results["tests"][1]["output"] and results["test_output_format"] == "text"
    assert results["extra_data"] == {"status": "graded", "seed": 5}


@needs_bash
def test_the_script_grades_with_the_zips_own_copy_of_the_course(root):
    # In place of setup.sh, which downloads: the zip's package, on this Python's libraries.
    venv.create(root / "venv", symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": str(root / "venv")}))
    course = root / "source" / "course"
    (libraries / "course.pth").write_text(f"{course}\n{sysconfig.get_path('purelib')}\n")
    assert_marked(root)
    project = tomllib.loads((course / "pyproject.toml").read_text())["project"]
    assert all("==" in requirement for requirement in project["dependencies"])


@needs_bash
@pytest.mark.on_demand
def test_setup_installs_all_that_the_script_needs(root):
    run_script(root, "setup.sh")
    assert_marked(root)


def test_an_existing_zip_is_not_replaced(agentlab, tmp_path):
    write(tmp_path, {"mine.zip": "mine"})
    done = agentlab("autograder", "04", "--out", "mine.zip")
    assert done.returncode == 2 and (tmp_path / "mine.zip").read_text() == "mine"


@pytest.fixture
def submit(engine, tmp_path):
    def run(files):
        with grade_command._open_grader(0, "off") as grader:
            return grade_submission(write(tmp_path, files), LAB, grader, seed=0)

    return run


def test_the_best_notebook_of_the_lab_counts(submit):
    files = {"a.ipynb": TWO, "b.zip": zipped({"x.ipynb": THREE}), "c.ipynb": OTHER_LAB}
    results = submit({**files, "d.ipynb": CUT_OFF})
    assert results["score"] == 3 and "best of your 2 notebooks" in results["output"]
    assert "d.ipynb is cut off" in results["output"]


@pytest.mark.parametrize(
    ("files", "reason"),
    [({"a.ipynb": CUT_OFF}, "cut off"), ({"a.ipynb": OTHER_LAB}, "lab 98"), ({}, LAB.name)],
    ids=["damaged", "another lab", "nothing"],
)
def test_a_submission_that_is_not_graded_is_out_of_no_points(files, reason, submit):
    results = submit(files)
    # Gradescope refuses a file that has neither a total nor a score for each test.
    assert [(test["score"], test["max_score"]) for test in results["tests"]] == [(0, 0)]
    assert "score" not in results and results["extra_data"] == {"status": "not_graded"}
    assert results["output"].startswith("Not graded") and reason in results["output"]
