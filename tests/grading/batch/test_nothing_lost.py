"""No grade, mark or report is changed or removed without a word."""

import errno
import shutil
import sqlite3
from types import SimpleNamespace

import pytest
from filelock import FileLock

from agentlab.checking import Outcome, Verdict
from agentlab.core import AgentlabError
from agentlab.grading.batch import collect, store
from agentlab.grading.batch.exports import amount
from agentlab.grading.running import Result
from tests.grading.batch.handins import (
    CUT_OFF,
    OTHER_LAB,
    THREE,
    TWO,
    ZERO,
    marks,
    moodle,
    table,
    text_of,
    write,
    zipped,
)

PAIR = {"ada_1_11_x.ipynb": THREE, "bo_2_12_x.ipynb": TWO}


@pytest.fixture
def canvas(tmp_path):
    """Write a gradebook for Ada and Bo. Each column is its points, then their two grades."""

    def export(columns):
        starts = ["Student,ID,Section", "Points Possible,,", "Ada,1,A", "Bo,2,A"]
        cells = [[f"{name} ({n})", *rest] for n, (name, rest) in enumerate(columns.items(), 50)]
        lines = [
            start + "".join(f',"{column[row]}"' for column in cells)
            for row, start in enumerate(starts)
        ]
        write(tmp_path, {"book.csv": "\n".join(lines)})
        return "--canvas", "book.csv"

    return export


def uploaded(out):
    return [row[5:] for row in table(out / "canvas-upload.csv")]


@pytest.mark.parametrize("strays", [["ada_1_13"], ["ada_1_13", "bo_2_14"]], ids=["one", "all"])
def test_an_untouched_lab_that_came_along_is_not_uploaded(strays, grade, canvas, out):
    files = {"ada_1_11_x.ipynb": OTHER_LAB, "bo_2_12_x.ipynb": OTHER_LAB}
    files |= {f"{name}_old.ipynb": ZERO for name in strays}
    words = canvas({"Lab 4": [10, 10, 9], "Lab 98": [4, "", ""]})
    printed = grade(files, *words)
    assert uploaded(out) == [["Lab 98 (51)"], ["4"], ["2"], ["2"]]
    for text in (printed, text_of(out / "class.html")):
        assert "Lab 04 is left out of the upload" in text
    assert "Ada, Lab 4 in Canvas: was 10, now 0" in grade(files, *words, "--lab", "4")


def test_a_lab_that_one_learner_worked_on_is_not_uploaded(grade, out):
    grade({**PAIR, "ada_1_13_y.ipynb": OTHER_LAB})
    assert [len(row) for row in uploaded(out)] == [1] * 4


def test_every_grade_that_would_change_is_listed(grade, out, tmp_path):
    earlier = [*range(1, 13), "20.00", ""]
    rows = "".join(f"Participant {n},P{n},Submitted,{x},30.00\n" for n, x in enumerate(earlier, 1))
    write(tmp_path, {"sheet.csv": f"Identifier,Full name,Status,Grade,Maximum Grade\n{rows}"})
    printed = grade({moodle(f"P{n}", n): TWO for n in range(1, 15)}, "--moodle", "sheet.csv")
    assert [line.strip() for line in printed.splitlines() if " in Moodle: " in line] == [
        f"P{n}, Grade in Moodle: was {n}, now 20" for n in range(1, 13)
    ]
    assert "P12 Grade in Moodle 12 20" in text_of(out / "class.html")


@pytest.mark.parametrize(
    "names",
    [["Lab 4 reflective essay", "Homework 2"], ["Lab 4", "Lab 04 notebook", "Homework 2"]],
    ids=["another kind of work", "two that fit"],
)
def test_a_column_in_doubt_is_refused_until_it_is_named(names, grade, canvas, engine, out):
    words = canvas({name: [30, "", ""] for name in names})
    with pytest.raises(AgentlabError, match=f"not clear .*{names[0]}.*--assignment"):
        grade(PAIR, *words)
    assert not (out / "canvas-upload.csv").exists()
    engine.seen = []
    printed = grade(PAIR, *words, "--assignment", "homework 2")
    assert 'lab 04 went into the column "Homework 2", out of 30' in printed
    assert uploaded(out)[2:] == [["30"], ["20"]] and engine.seen == []


def test_the_labs_own_column_is_chosen_beside_an_essay(grade, canvas, out):
    grade(PAIR, *canvas({"Lab 4 reflective essay": [5, 4, 4], "Lab 4: Dataclasses": [3, "", ""]}))
    assert uploaded(out) == [["Lab 4: Dataclasses (51)"], ["3"], ["3"], ["2"]]


def test_a_wrong_assignment_is_refused_before_any_grading(grade, canvas, engine):
    with pytest.raises(AgentlabError, match=r"no assignment called 'Lab 5'\. It has \"Lab 4\""):
        grade(PAIR, *canvas({"Lab 4": [3, "", ""]}), "--assignment", "Lab 5")
    assert engine.seen == []


def test_one_assignment_adds_its_labs_and_waits_for_an_unreadable_file(grade, canvas, out):
    files = {**PAIR, "ada_1_13_y.ipynb": OTHER_LAB, "bo_2_14_y.ipynb": CUT_OFF}
    words = ("--assignment", "Homework", "--lab", "04", "--lab", "98")
    grade(files, *canvas({"Homework": [10, "", 7]}), *words)
    assert uploaded(out)[2:] == [["8"], ["7"]]


@pytest.mark.parametrize("points", ["", "0.00", "1,000", "(read only)"])
def test_points_that_cannot_be_read_are_refused(points, grade, canvas, out):
    with pytest.raises(AgentlabError, match='how many points "Lab 4" is out of'):
        grade(PAIR, *canvas({"Lab 4": [points, "", ""]}))
    assert not (out / "canvas-upload.csv").exists()


@pytest.mark.parametrize("points", ["1,000.00", "1.000,00", "1 000,00", "1'000.00", "1000"])
def test_points_may_have_a_thousands_separator(points, grade, canvas, out):
    printed = grade(PAIR, *canvas({"Lab 4": [points, points, ""]}))
    assert uploaded(out)[1:] == [["1000"], ["1000"], ["666.67"]]
    assert amount(points) == 1000 and "would change" not in printed


def test_a_resit_deletes_nothing(grade, out):
    grade({"ada.ipynb": THREE, "bo.ipynb": ZERO})
    before = {name: (out / name).read_bytes() for name in ("marks.csv", "feedback/bo.html")}
    printed = grade({"bo.ipynb": TWO})
    assert "3 of 3" in text_of(out / "feedback" / "ada.html")
    assert {name: (out / "earlier" / "1" / name).read_bytes() for name in before} == before
    assert "bo, lab 04: was 0, now 2" in printed and "ada's lab 04" in printed
    assert "not updated: 1 feedback page" in printed
    assert "changed" not in grade({"bo.ipynb": TWO}) and not (out / "earlier" / "2").exists()


def test_a_change_of_seed_is_announced(grade, out):
    grade({"ada.ipynb": THREE})
    assert "The seed changed from 0 to 5" in grade({"ada.ipynb": THREE}, "--seed", 5)
    assert "The seed changed from 0 to 5" in text_of(out / "class.html")


def test_one_learner_is_run_again_and_may_go_down(grade, engine, known_results, monkeypatch, out):
    grade(PAIR)
    engine.seen = []
    monkeypatch.setitem(known_results, THREE, known_results[ZERO])
    assert "ada, lab 04: was 3, now 0" in grade(PAIR, "--regrade", "Ada")
    assert engine.seen == ["ada_1_11_x.ipynb"] and marks(out) == [("ada", 0), ("bo", 2)]
    with pytest.raises(AgentlabError, match=r'"adda" is not in this class.*"ada"'):
        grade(PAIR, "--regrade", "adda")


def test_feedback_keeps_a_hidden_criterions_case(grade, known_results, monkeypatch, out):
    hidden = Outcome("h", "Handles more", "failed", "SECRET", "SECRET", "SECRET", hidden=True)
    result = Result("04", verdicts=(Verdict("parse_review", "failed", (hidden,)),))
    monkeypatch.setitem(known_results, b"hidden", result)
    grade({"ada.ipynb": b"hidden"})
    text = text_of(out / "feedback" / "ada.html")
    assert "Handles more" in text and "SECRET" not in text


def test_a_temporary_folder_that_fills_up_blames_nobody(grade, engine, monkeypatch, out):
    def fill(name):
        if name.startswith("bo"):
            monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))

    engine.before = fill
    with pytest.raises(AgentlabError, match=r"temporary folder .* full.* did not cause this"):
        grade(PAIR, "--jobs", 1)
    assert not (out / "grades.csv").exists()


@pytest.mark.parametrize("data", [THREE, zipped({"x.ipynb": THREE})], ids=["notebook", "zip"])
def test_a_failed_copy_to_the_temporary_folder_is_not_a_damaged_file(data, grade, monkeypatch):
    class Full(collect.tempfile.SpooledTemporaryFile):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(collect.tempfile, "TemporaryFile", Full)
    with pytest.raises(AgentlabError, match=r"temporary folder .*No space left"):
        grade({"ada.ipynb": data})


def test_a_full_results_database_says_so(grade, monkeypatch):
    def tiny(path, schema):
        database = sqlite3.connect(path, isolation_level=None)
        database.executescript(f"{schema} PRAGMA max_page_count = 1;")
        return database

    monkeypatch.setattr(store, "open_database", tiny)
    with pytest.raises(AgentlabError, match=r"Cannot save results .* full"):
        grade(PAIR)


def test_two_runs_do_not_share_a_folder(grade, out):
    with FileLock(out / ".agentlab-grading.lock"), pytest.raises(AgentlabError, match="Another"):
        grade(PAIR)
