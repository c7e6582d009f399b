"""Blackboard's and Brightspace's downloads, and the files that go back to them."""

from datetime import datetime
from pathlib import Path

import pytest

from agentlab.grading.batch.collect import Found
from agentlab.grading.batch.platforms import PlatformNames
from tests.grading.batch.handins import THREE, TWO, ZERO, marks, results, table, write

BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t\
"Total [Total Pts: up to 40 Score] |70"\t"Lab 4 [Total Pts: 30 Score] |71"
Byron\tAda\tada_b\t101\t\t\tNeeds Grading
Díaz\tBo\tbo_b\t102\t\t\t25.00
Wu\tCy\tcy_w\t103\t\t\t
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,\
Lab 4 Points Grade <Numeric MaxPoints:30 Weight:10>,End-of-Line Indicator
#101,#abyron,Byron,Ada,,#
#102,#bdiaz,Díaz-Ruiz,Bo,25,#
#103,#cwu,Wu,Cy,,#
"""


def attempt(username, rest, day=5):
    return f"Lab_4 notebook_{username}_attempt_2026-10-{day:02}-14-02-11{rest}"


@pytest.mark.parametrize("has_receipts", [True, False])
def test_blackboard(has_receipts, grade, out, tmp_path):
    write(tmp_path, {"gc.xls": BLACKBOARD.encode("utf-16")})
    files = {attempt("ada_b", "_x.ipynb", 4): ZERO, attempt("ada_b", "_x.ipynb"): THREE}
    files[attempt("bo_b", "_my_lab.ipynb")] = TWO
    if has_receipts:
        files[attempt("ada_b", ".txt")] = b"Name: Ada Byron (ada_b)\r\nAssignment: Lab_4"
        files[attempt("bo_b", ".txt")] = "Name: Bo Díaz (bo_b)\n".encode()
    printed = grade(files, "--blackboard", "gc.xls")
    assert table(out / "blackboard-upload.csv") == [
        ["Last Name", "First Name", "Username", "Lab 4 [Total Pts: 30 Score] |71"],
        ["Byron", "Ada", "ada_b", "30"],
        ["Díaz", "Bo", "bo_b", "20"],
        ["Wu", "Cy", "cy_w", ""],
    ]
    assert printed.count(" in Blackboard: ") == 1 and "was 25.00, now 20" in printed
    assert marks(out) == [("Ada Byron", 0), ("Ada Byron", 3), ("Bo Díaz", 2)]
    assert results(out)["missing"] == ["Cy Wu"]


def test_a_blackboard_receipt_matches_a_roster_of_names(grade, out, tmp_path):
    write(tmp_path, {"class.csv": "Name\nAda Byron\n"})
    files = {attempt("s1", "_x.ipynb"): THREE, attempt("s1", ".txt"): b"Name: Ada Byron (s1)"}
    assert "Not on the roster" not in grade(files, "--roster", "class.csv")
    assert marks(out) == [("Ada Byron", 3)]


@pytest.mark.parametrize(
    "bo",
    [
        "7702-55 - Bo Díaz-Ruiz - Oct 5, 2026 1102 AM/x.ipynb",
        "7702-55 - bdiaz Bo Díaz-Ruiz - Oct 5, 2026 1102 AM/x.ipynb",
        "7702-55 - Díaz-Ruiz, Bo- Oct 5, 2026 1102 AM - my - lab.ipynb",
    ],
)
def test_brightspace(bo, grade, out, tmp_path):
    write(tmp_path, {"grades.csv": BRIGHTSPACE})
    files = {"7701-55 - Ada Byron - Oct 5, 2026 202 PM/x.ipynb": THREE, bo: TWO}
    printed = grade({**files, "index.html": b"<html>"}, "--brightspace", "grades.csv")
    header, *rows = table(out / "brightspace-upload.csv")
    assert header[:2] == ["OrgDefinedId", "Username"] and header[3] == "End-of-Line Indicator"
    assert rows == [
        ["#101", "#abyron", "30", "#"],
        ["#102", "#bdiaz", "20", "#"],
        ["#103", "#cwu", "", "#"],
    ]
    assert marks(out) == [("Ada Byron", 3), ("Bo Díaz-Ruiz", 2)] and "was 25, now 20" in printed


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Oct 5, 2026 202 PM", datetime(2026, 10, 5, 14, 2)),
        ("Oct 5, 2026 112 AM", datetime(2026, 10, 5, 1, 12)),
        ("Oct 5, 2026 1205 AM", datetime(2026, 10, 5, 0, 5)),
        ("5 October, 2026 1402", datetime(2026, 10, 5, 14, 2)),
        ("5 okt 2026 1402", None),
    ],
)
def test_brightspaces_times(text, time):
    found = Found(Path("in.zip"), f"1-2 - Ada Byron - {text}/x.ipynb")
    identity = PlatformNames([found], bytes, str).identity(found)
    assert (identity.name, identity.submitted) == ("Ada Byron", time)
