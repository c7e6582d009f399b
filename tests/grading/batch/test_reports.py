"""grades.csv, results.json, JUnit and the pages."""

import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.grading.batch.tables import csv_lines, number
from tests.grading.batch.handins import (
    CUT_OFF,
    LAB,
    MARKUP,
    THREE,
    TWO,
    ZERO,
    lab04,
    marks,
    results,
    table,
    text_of,
    write,
    zipped,
)

CLASS = {"ada.ipynb": THREE, "bo.ipynb": TWO, "cy.ipynb": ZERO, "dee.ipynb": CUT_OFF}


def tags_of(page):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page.read_text("utf-8"))
    return tags


def test_the_real_command_keeps_the_contract(agentlab, out, tmp_path):
    write(tmp_path, {"class.zip": zipped(CLASS)})
    done = agentlab("grade", "class.zip", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "Each notebook runs with resource limits" in done.stderr
    assert re.search(r"Grading .* 4/4", done.stderr)
    assert "Graded 3 of 4 files from 4 learners, with seed 0." in done.stdout
    assert (out / "grades.csv").read_bytes().splitlines() == [
        b"learner,lab,file,status,score,max_score",
        b"ada,04,ada.ipynb,graded,3,3",
        b"bo,04,bo.ipynb,graded,2,3",
        b"cy,04,cy.ipynb,graded,0,3",
        b"dee,,dee.ipynb,not_graded,,",
    ]
    assert results(out)["format"] == 1
    _, bo, cy, dee = results(out)["submissions"]
    expected = {"format": 1, "learner": "bo", "file": "bo.ipynb", "lab": "04", "reason": None}
    assert bo.items() >= {**expected, "status": "graded", "score": 2, "max_score": 3}.items()
    assert [one["id"] for one in bo["exercises"]] == [one.id for one in LAB.exercises]
    assert [one["status"] for one in bo["exercises"]] == ["passed", "error", "passed"]
    assert all(one["criteria"] for one in bo["exercises"])
    assert {one["status"] for one in cy["exercises"]} == {"not_attempted"}
    assert (dee["status"], dee["score"], dee["exercises"]) == ("not_graded", None, [])


def test_names_survive_a_locale_without_their_letters(agentlab, out, tmp_path):
    write(tmp_path, {"class.zip": zipped({"Zoë.ipynb": b"", "李.ipynb": b"", "明.ipynb": b""})})
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = agentlab("grade", "class.zip", "--out", out, "--sandbox", "off", env=env)
    assert done.returncode == 0, done.stderr
    assert [name for name, _ in marks(out)] == ["Zoë", "明", "李"]
    assert len(list((out / "feedback").iterdir())) == 3


def test_junit_has_a_test_for_each_exercise(grade, out):
    grade(CLASS)
    suites = ElementTree.parse(out / "junit.xml").getroot()
    counts = [tuple(int(s.get(key)) for key in ("tests", "failures", "errors")) for s in suites]
    assert counts == [(3, 0, 0), (3, 0, 1), (3, 3, 0), (1, 0, 1)]
    assert MARKUP in suites[1].find("testcase[@name='parse_review']/error").text


def test_a_feedback_page_explains_and_names_nobody_else(grade, out):
    grade(CLASS)
    text = text_of(out / "feedback" / "bo.html")
    assert "2 of 3" in text and "seed" not in text.lower()
    assert text.count("Your code raised RuntimeError") == 1 and "same cause as above" in text
    assert "explained above" not in text
    assert all(criterion.label in text for criterion in LAB.exercise("parse_review").criteria)
    assert "`" not in text and text.count("Hint:") == 1
    assert not re.search(r"\b(ada|cy|dee)\b", text)


def test_the_class_page_shows_where_the_class_is_stuck(grade, out):
    grade({**CLASS, "eve.ipynb": TWO, "eve (1).ipynb": ZERO})
    text, tags = text_of(out / "class.html"), tags_of(out / "class.html")
    assert [attributes["aria-label"] for tag, attributes in tags if "aria-label" in attributes] == [
        "1 learner scored 0",
        "0 learners scored 1",
        "2 learners scored 2",
        "1 learner scored 3",
    ]
    assert "checklist_item 75%" in text and "parse_review 25%" in text
    assert "bo 2 of 3 ✓ ✗ ✓ cy 0 of 3 – – – dee no mark" in text
    label = LAB.exercise("parse_review").criteria[0].label
    assert f"{label} parse_review 2" in text
    assert re.search(r"Needs attention .* dee.ipynb is cut off", text)
    links = {attributes["href"] for _, attributes in tags if "href" in attributes}
    assert len(links) == 5 and all((out / link).is_file() for link in links)
    assert not [tag for tag, attributes in tags if tag in ("script", "link") or "src" in attributes]
    assert not re.search(r"url\(|@import", (out / "class.html").read_text("utf-8"))


def test_the_published_solution_is_noted_and_not_penalised(grade, out):
    recommented = THREE.replace(b"no break: every attempt was rejected", b"my own comment")
    assert recommented != THREE
    printed = grade({"ada.ipynb": recommented, "bo.ipynb": TWO, "cy.ipynb": ZERO})
    assert marks(out) == [("ada", 3), ("bo", 2), ("cy", 0)]
    assert [one["same_as_solution"] for one in results(out)["submissions"]] == [
        [one.id for one in LAB.exercises],
        ["review_contract"],
        [],
    ]
    flag = "The published solution, apart from names and layout"
    note = text_of(out / "class.html").partition("Flags")[2]
    assert f"parse_review {flag} 1 ada" in note and f"review_contract {flag} 2 ada · bo" in note
    assert f"Lab 04, review_contract. {flag}: ada, bo" in printed
    assert ["bo", "04", "review_contract", "published", "", flag] in table(out / "flags.csv")
    assert "published" not in text_of(out / "feedback" / "ada.html")


def test_a_name_or_message_never_becomes_markup_or_a_formula(grade, out, tmp_path):
    names = ["=1+1", "+SUM(A1)", "@SUM(A2)", "a;=2+2", "<img src=x onerror=f()>", "{{7*7}}", "CON"]
    write(tmp_path, {"class.csv": f"Name,ID\n-3+3,=4+4\n{MARKUP},2\n"})
    files = {f"{name}/{name}.ipynb": TWO for name in names} | {
        "\x1b[2J/=x<b onclick=f()>.ipynb": b""
    }
    printed = grade(files, "--roster", "class.csv")
    assert "\x1b" not in printed
    for sheet in out.glob("*.csv"):
        for separator in ",;":
            rows = csv.reader(sheet.read_text("utf-8-sig").splitlines(), delimiter=separator)
            assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    assert ("'=1+1", 2) in marks(out)
    assert {one["learner"] for one in results(out)["submissions"]} >= set(names)
    pages = list(out.rglob("*.html"))
    assert len(pages) == len(files) + 1 and "con.html" not in [page.name for page in pages]
    for page in pages:
        assert not [t for t, found in tags_of(page) if t in ("script", "img") or "onclick" in found]
    assert MARKUP in text_of(out / "class.html") and "{{7*7}}" in text_of(out / "class.html")
    assert MARKUP in text_of(out / "feedback" / "1-1.html")
    assert len(ElementTree.parse(out / "junit.xml").getroot()) == len(files)


@given(st.text('=+-@ \t\r\n",;1a'))
def test_no_text_is_written_as_a_formula(text):
    ((cell, _),) = csv.reader(csv_lines([[text, ""]]))
    assert cell.replace("'", "") == text
    assert not cell.lstrip().startswith(tuple("=+-@")) or cell == "-" or number(cell) is not None


def test_the_seed_is_recorded_and_decides_the_cases(grade, out):
    def run(seed):
        (out / ".agentlab-grading.db").unlink(missing_ok=True)
        wrong = "def parse_review(text, comparison):\n    return text"
        grade({"ada.ipynb": lab04(parse_review=wrong)}, "--seed", seed)
        assert results(out)["seed"] == seed and f"Seed {seed} " in text_of(out / "class.html")
        return results(out)["submissions"]

    assert run(7) == run(7) != run(8)


def test_an_edited_report_is_kept(grade, out):
    grade(CLASS)
    write(out, {"marks.csv": "my own marks", "notes.txt": "mine"})
    printed = grade({"ada.ipynb": THREE})
    assert (out / "marks.kept-1.csv").read_text() == "my own marks" and "marks.kept-1" in printed
    assert len(table(out / "marks.csv")) == 2 and (out / "notes.txt").exists()


def test_reports_among_the_submissions_are_not_graded(grade, out, tmp_path):
    write(tmp_path, {"ada.ipynb": THREE, "bo.ipynb": TWO, "class.csv": "Name\nada\nbo"})
    for _ in range(2):
        grade(".", "--roster", "class.csv")
        assert marks(out) == [("ada", 3), ("bo", 2)]


def test_an_output_folder_that_cannot_be_made_is_refused_at_once(grade, engine, out):
    out.write_text("a file")
    with pytest.raises(AgentlabError, match="Cannot open"):
        grade(CLASS)
    assert engine.seen == [] and out.read_text() == "a file"
