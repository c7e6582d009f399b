"""No file stops the batch, and no accident becomes a zero."""

import tempfile
import zipfile
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.checking import Outcome, Verdict
from agentlab.core import AgentlabError
from agentlab.grading.batch import archives, collect
from agentlab.grading.running import Result
from tests.grading.batch.handins import (
    CUT_OFF,
    THREE,
    marks,
    moodle,
    notebook_of,
    results,
    table,
    write,
    zipped,
)

MB = 2**20


def with_index_field(data, offset, value):
    """The zip with one field of every entry in its index rewritten."""
    start, *entries = data.split(b"PK\1\2")
    at = offset - 4
    return b"PK\1\2".join([start, *(e[:at] + value + e[at + len(value) :] for e in entries)])


def claiming(size, count=1):
    """A small zip whose files say that they unpack to `size`. Reading one would show the lie."""
    files = {f"{number}.ipynb": b"{}" for number in range(count)}
    return with_index_field(zipped(files), 24, size.to_bytes(4, "little"))


def nested(depth):
    return zipped({"x.zip": nested(depth - 1)} if depth > 1 else {"x.ipynb": THREE})


BAD = {
    "empty": ("x.ipynb", b"", "is empty"),
    "cut off": ("x.ipynb", CUT_OFF, "cut off"),
    "binary": ("x.ipynb", bytes(range(256)), "not a"),
    "other JSON": ("x.ipynb", b"[1]", "not a notebook"),
    "unrelated": ("x.ipynb", notebook_of("print(1)"), "not one of the course's labs"),
    "a PDF": ("x.pdf", b"%PDF-1.7", "not a notebook"),
    "a cut-off zip": ("x.zip", zipped({"x.ipynb": THREE})[:500], "damaged"),
    "an empty zip": ("x.zip", zipped({}), "holds no notebook"),
    "a zip of other things": ("x.zip", zipped({"x.md": b"1"}), "not a notebook"),
    "a script that is no lab": ("x.py", b"print(1)", "not one of the course's labs"),
    "a password": ("x.zip", with_index_field(nested(1), 8, b"\1\0"), "encrypted"),
    "a wrong checksum": ("x.zip", with_index_field(nested(1), 16, b"oops"), "damaged"),
    "bzip2": ("x.zip", zipped({"x.ipynb": THREE}, zipfile.ZIP_BZIP2), "unsupported compression"),
    "a path that points outside": (
        "x.zip",
        zipped({"../x.ipynb": THREE}),
        "path that points outside",
    ),
    "too deep": ("x.zip", nested(4), "limit of 4 nested zips"),
    "one huge file": ("x.zip", claiming(300 * MB), "over 256 MB"),
    "too big in all": ("x.zip", claiming(200 * MB, 6), "limit of 1,024 MB"),
    "too many": ("x.zip", claiming(2, 5001), "limit of 5,000 files"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_has_a_reason_and_is_a_zero_in_no_export(kind, grade, out, tmp_path):
    name, data, reason = BAD[kind]
    sheets = {
        "m.csv": "Identifier,Full name,Status,Grade,Maximum Grade\n"
        "Participant 7,Ada,Submitted,,10.00\nParticipant 8,Bo,Submitted,,10.00\n",
        "c.csv": "Student,ID,Section,Lab 4 (5)\nPoints Possible,,,10\nAda,1,A,\nBo,2,A,\n",
    }
    write(tmp_path, sheets)
    files = {moodle("Ada", 7, name): data, moodle("Bo", 8): THREE}
    printed = grade(files, "--moodle", "m.csv", "--canvas", "c.csv")

    assert marks(out) == [("Ada", None), ("Bo", 3)]
    record = results(out)["submissions"][0]
    assert (record["status"], record["score"]) == ("not_graded", None)
    assert reason in record["reason"] and record["reason"] in printed
    assert [row[2] for row in table(out / "marks.csv")[1:]] == ["", "3"]
    assert [row[3] for row in table(out / "moodle-upload.csv")[1:]] == ["", "10"]
    assert [row[5] for row in table(out / "canvas-upload.csv")[2:]] == ["", "10"]
    suite = ElementTree.parse(out / "junit.xml").find("testsuite")
    assert suite.get("failures") == "0"
    assert [error.get("type") for error in suite.iter("error")] == ["not_graded"]
    assert "This is not a zero" in (out / "feedback" / "ada.html").read_text("utf-8")
    assert "mean 3.0" in (out / "class.html").read_text("utf-8")


def test_real_unrelated_notebooks_are_not_graded(shared_data, grade, out):
    notebooks = sorted((shared_data / "nbformat").glob("*.ipynb"))
    grade(*notebooks)
    assert [score for _, score in marks(out)] == [None] * len(notebooks) != []


REFUSED = {
    "dots": (
        lambda: zipped({"a.ipynb": THREE, "a/../../b.ipynb": THREE}),
        "path that points outside",
    ),
    "backslashes": (lambda: zipped({"..\\b.ipynb": THREE}), "path that points outside"),
    "absolute": (lambda: zipped({"/b.ipynb": THREE}), "path that points outside"),
    "a drive": (lambda: zipped({"C:/b.ipynb": THREE}), "path that points outside"),
    "size": (lambda: claiming(250 * MB, 17), "limit of 4,096 MB"),
    "count": (lambda: claiming(2, 20_001), "limit of 20,000 files"),
    "not a zip": (lambda: b"<html>Please log in</html>", "not a zip"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_download_is_refused_before_anything_is_unpacked(kind, grade, tmp_path, monkeypatch):
    make, cause = REFUSED[kind]
    write(tmp_path, {"in.zip": make()})
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("unpacked a file"))
    with pytest.raises(AgentlabError, match=f"in.zip .*{cause}"):
        grade("in.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


def test_a_huge_index_is_refused_before_it_is_loaded(grade, monkeypatch):
    monkeypatch.setattr(archives, "MAX_INDEX_BYTES", 1000)
    with pytest.raises(AgentlabError, match="far too many files"):
        grade({f"__MACOSX/{number}": b"" for number in range(100)})


def test_zips_up_to_the_limit_are_opened(grade, out):
    grade({"ada.zip": nested(3), "bo.ipynb": zipped({"x.ipynb": THREE})})
    assert marks(out) == [("ada", 3), ("bo", 3)]


def test_a_wrong_path_says_so(agentlab, tmp_path):
    (tmp_path / "empty").mkdir()
    for path, cause in {"nowhere": "does not exist", "empty": "Found no notebook"}.items():
        done = agentlab("grade", path, "--out", "out")
        assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_fault_of_the_grader_costs_one_file_until_the_next_run(grade, engine, out):
    files = {"ada.ipynb": THREE, "bo.ipynb": THREE}
    engine.before = lambda name: 1 / (name != "ada.ipynb")
    assert "This file did not cause" in grade(files)
    assert marks(out) == [("ada", None), ("bo", 3)]
    engine.before, engine.seen = lambda name: None, []
    grade(files)
    assert marks(out) == [("ada", 3), ("bo", 3)]
    assert engine.seen == ["ada.ipynb"]


def test_a_garbled_verdict_does_not_stop_the_reports(grade, known_results, monkeypatch, out):
    outcome = Outcome("x", "half a character: \ud800", "unheard of", "\0")
    verdicts = (Verdict("parse_review", "failed", (outcome,)),)
    monkeypatch.setitem(known_results, b"garbled", Result("04", verdicts=verdicts))
    grade({"ada.ipynb": b"garbled", "bo.ipynb": THREE})
    assert "half a character" in (out / "class.html").read_text("utf-8")
    assert len(ElementTree.parse(out / "junit.xml").getroot()) == 2


SMALL = zipped({"é/x.ipynb": b'{"cells": []}' * 9, "y.zip": zipped({"z.ipynb": b"{}"})})


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, len(SMALL) - 1), st.integers(0, 255), max_size=6))
def test_no_damage_to_a_zip_hides_the_next_file(tmp_path, damage):
    data = bytes(damage.get(position, byte) for position, byte in enumerate(SMALL))
    folder = write(tmp_path / "in", {"ada.zip": data, "bo.ipynb": b"{}"})
    with tempfile.TemporaryFile() as file:
        spool = collect.Spool(file)
        *adas, bos = collect.collect([folder], spool)
        assert adas and spool.read(bos.digest) == b"{}"
