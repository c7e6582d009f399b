"""The files that go back to Canvas and Moodle."""

import zipfile

import pytest

from agentlab.core import AgentlabError
from tests.grading.batch.handins import (
    CUT_OFF,
    OTHER_LAB,
    THREE,
    TWO,
    ZERO,
    moodle,
    results,
    table,
    write,
)

GRADEBOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (50),Lab 4 (51),Lab 40 (52),Current Score
,,,,,Manual Posting,,,
    Points Possible,,,,,5.00,10.00,1.00,(read only)
"Byron, Ada",101,s1,ab,A,4.00,,,80
"Lee, Sam",102,s2,sl,A,,,,
"Lee, Sam",103,s3,sl2,B,,,,
"Díaz, Bo",104,s4,bd,B,,7.50,,
"Wu, Cy",105,s5,cw,B,,EX,,
"Ott, Dee",106,s6,do,B,,,,
"Student, Test",999,,,A,,,,
"""
FROM_CANVAS = {
    "byronada_101_1_x.ipynb": TWO,
    "leesam_LATE_102_2_x.ipynb": THREE,
    "leesam_103_3_x.ipynb": ZERO,
    "dazbo_104_4_x.ipynb": CUT_OFF,
    "wucy_105_5_x.ipynb": THREE,
}
STUDENT = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]

WORKSHEET = """\
Identifier,Full name,Email,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 7,Ada Byron,ab@example.org,Submitted,,30.00,-,"Good,
on the whole"
Participant 8,Sam Lee,sl@example.org,Submitted,,30.00,-,
Participant 9,Sam Lee,sl2@example.org,Submitted,,30.00,-,
Participant 10,Bo Díaz,bd@example.org,Submitted,12.00,30.00,-,
Participant 11,Cy Wu,cw@example.org,No submission,,30.00,-,
"""
FROM_MOODLE = {
    moodle("Ada Byron", 7): TWO,
    moodle("Sam Lee", 8): THREE,
    moodle("Sam Lee", 9): ZERO,
    moodle("Bo Díaz", 10): CUT_OFF,
}


def test_canvas_import_from_the_download_alone(grade, out):
    grade(FROM_CANVAS)
    header, points, *rows = table(out / "canvas-upload.csv")
    assert header[:5] == STUDENT and header[5].startswith("Lab 04")
    assert points == ["Points Possible", "", "", "", "", "3"]
    assert {row[1]: row[5] for row in rows} == {"101": "2", "102": "3", "103": "0", "105": "3"}
    assert [row[1] for row in table(out / "marks.csv") if "Late." in row[-1]] == ["102"]


@pytest.mark.parametrize("is_european", [False, True])
def test_canvas_gradebook_is_filled_and_scaled(is_european, grade, out, tmp_path):
    resaved = GRADEBOOK.replace(",101,", ",101.0,").replace(",", ";").replace("; ", ", ")
    european = resaved.replace(".", ",").encode("cp1252")
    write(tmp_path, {"book.csv": european if is_european else GRADEBOOK})
    grade(FROM_CANVAS, "--canvas", "book.csv")
    assert table(out / "canvas-upload.csv") == [
        [*STUDENT, "Lab 4 (51)"],
        ["Points Possible", "", "", "", "", "10"],
        ["Byron, Ada", "101", "s1", "ab", "A", "6.67"],
        ["Lee, Sam", "102", "s2", "sl", "A", "10"],
        ["Lee, Sam", "103", "s3", "sl2", "B", "0"],
        ["Díaz, Bo", "104", "s4", "bd", "B", "7.50"],
        ["Wu, Cy", "105", "s5", "cw", "B", "EX"],
        ["Ott, Dee", "106", "s6", "do", "B", ""],
    ]
    assert results(out)["missing"] == ["Ott, Dee"]


def test_a_lab_with_no_canvas_assignment_gets_a_new_column(grade, out, tmp_path):
    write(tmp_path, {"book.csv": GRADEBOOK})
    printed = grade({"Ada Byron.ipynb": OTHER_LAB, "Sam Lee.ipynb": THREE}, "--canvas", "book.csv")
    header, _, ada, *sams = table(out / "canvas-upload.csv")[:5]
    assert header[5:] == ["Lab 4 (51)", "Lab 98: Arithmetic"] and ada[5:] == ["", "1"]
    assert [sam[5:] for sam in sams] == [["", ""], ["", ""]]
    assert (
        'a new column "Lab 98: Arithmetic"' in printed
        and "Sam Lee does not match exactly one row" in printed
    )


def test_moodle_worksheet_changes_in_its_grades_alone(grade, out, tmp_path):
    sheet = write(tmp_path, {"sheet.csv": WORKSHEET.encode("utf-8-sig")}) / "sheet.csv"
    grade(FROM_MOODLE, "--moodle", sheet)
    expected = table(sheet)
    for row, mark in zip(expected[1:], ["20", "30", "0", "12.00", ""], strict=True):
        row[4] = mark
    assert table(out / "moodle-upload.csv") == expected
    assert results(out)["missing"] == ["Cy Wu"]
    with zipfile.ZipFile(out / "moodle-feedback.zip") as pages:
        assert len(pages.namelist()) == 4
        assert b"0 of 3" in pages.read("Sam Lee_9_assignsubmission_file_/feedback.html")


def test_moodle_worksheet_in_another_language(grade, out, tmp_path):
    german = (
        "Labor 4\nID;Vollständiger Name;Matrikel;Status;Bewertung;Bestwertung;Zuletzt geändert\n"
        ";;Nummer;Text;Punkte;Punkte;\n"
        "Teilnehmer/in7;Ada Byron;4711;Abgegeben;;10,00;-\n"
    )
    write(tmp_path, {"sheet.csv": german.encode("cp1252")})
    grade({moodle("Ada Byron", 7): TWO}, "--moodle", "sheet.csv")
    header, ada = table(out / "moodle-upload.csv")
    assert header[4] == "Bewertung" and ada[2:6] == ["4711", "Abgegeben", "6,67", "10,00"]


def test_moodle_blind_marking(grade, out, tmp_path):
    rows = "".join(f"Participant {number},Submitted,,3.00,-\n" for number in (7, 8))
    write(tmp_path, {"sheet.csv": f"Identifier,Status,Grade,Maximum Grade,Last modified\n{rows}"})
    grade({moodle("Participant", 7): TWO, moodle("Participant", 8): THREE}, "--moodle", "sheet.csv")
    assert [row[2] for row in table(out / "moodle-upload.csv")[1:]] == ["2", "3"]


def test_a_worksheet_takes_one_lab(grade, out, tmp_path):
    write(tmp_path, {"sheet.csv": WORKSHEET})
    files = {moodle("Ada Byron", 7): TWO, moodle("Ada Byron", 7, "x.ipynb"): OTHER_LAB}
    files |= {moodle("Sam Lee", 8): OTHER_LAB}
    assert "lab 98 went into" in grade(files, "--moodle", "sheet.csv")
    assert [row[4] for row in table(out / "moodle-upload.csv")[1:3]] == ["15", "15"]
    grade(files, "--moodle", "sheet.csv", "--lab", "4")
    assert [row[4] for row in table(out / "moodle-upload.csv")[1:3]] == ["20", ""]


def test_another_assignments_worksheet_gets_no_marks(grade, out, tmp_path):
    write(tmp_path, {"sheet.csv": WORKSHEET})
    printed = grade({moodle("Ada Byron", 70): THREE}, "--moodle", "sheet.csv")
    assert "Ada Byron does not match exactly one row of the Moodle sheet" in printed
    assert table(out / "moodle-upload.csv") == table(tmp_path / "sheet.csv")


@pytest.mark.parametrize(
    ("option", "text", "fix"),
    [
        ("--canvas", WORKSHEET, "Grades > Export"),
        ("--moodle", GRADEBOOK, "Download grading worksheet"),
        ("--moodle", WORKSHEET.replace("30.00", "Pass/Fail"), "grade type to Point"),
    ],
    ids=["not Canvas's", "not Moodle's", "a scale"],
)
def test_the_wrong_sheet_is_refused_before_any_grading(option, text, fix, grade, engine, tmp_path):
    write(tmp_path, {"sheet.csv": text})
    with pytest.raises(AgentlabError, match=fix):
        grade(FROM_MOODLE, option, "sheet.csv")
    assert engine.seen == []
