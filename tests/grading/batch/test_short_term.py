"""A new instructor follows docs/term.md, with its own examples and the real command."""

import json
import re
import shlex
from pathlib import Path

import pytest

from agentlab.course import catalog
from agentlab.grading.running.notebook import read_notebook
from agentlab.grading.term.questions import WrittenQuestion
from tests.grading.batch.handins import THREE, TWO, table, text_of, write, zipped

PAGE = (Path(__file__).parents[3] / "docs" / "term.md").read_text("utf-8")
GRADEBOOK = """\
Last Name,First Name,Username,\
Homework 1 [Total Pts: 20 Score] |1,Homework 2 [Total Pts: 10 Score] |2
Byron,Ada,ab,,
Díaz,Bo,bd,,
Wu,Cy,cw,,
"""


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def handed_in(username, day, file):
    return f"Homework_{username}_attempt_2026-10-{day:02}-10-00-00_{file}.ipynb"


def test_a_short_term(agentlab, tmp_path):
    def run(line):
        done = agentlab(*shlex.split(line)[1:])
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def standings():
        return table(marks / "term.csv")[1:]

    marks, (first_week, second_week) = tmp_path / "marks", examples("toml")
    grade, grade_second_week = examples("sh")
    lab00 = catalog.solution_notebook(catalog.get_lab("00")).read_bytes()
    week1 = {handed_in("ab", 5, "a"): THREE, handed_in("ab", 5, "b"): lab00}
    week1 |= {handed_in("bd", 6, "a"): TWO, handed_in("cw", 8, "a"): THREE}
    write(tmp_path, {"course.toml": first_week, "gradebook.csv": GRADEBOOK})
    write(tmp_path, {"week1.zip": zipped(week1)})
    run(grade)
    assert standings() == [
        ["Ada Byron", "20", "20"],
        ["Bo Díaz", "7.2", "7.2"],
        ["Cy Wu", "12", "12"],
    ]

    write(tmp_path, {"hand-marks.csv": examples("csv")[0]})
    printed = run(grade)
    assert "Each notebook runs" not in printed and "was 7.2, now 9" in printed
    assert [row[3] for row in table(marks / "blackboard-upload.csv")[1:]] == ["19", "9", "12"]

    run("agentlab new Headlines")
    (source,) = (tmp_path / "my-labs" / "solutions").glob("*.py")
    checklist = "# %% [markdown]\n# ## Success checklist"
    text = source.read_text("utf-8").replace(checklist, f"{examples('python')[0]}\n{checklist}")
    source.write_text(text, "utf-8")
    run("agentlab generate 50 --labs my-labs")
    (blank,) = (path.read_bytes() for path in (tmp_path / "my-labs" / "labs").glob("*.ipynb"))
    assert "question:why_count" in json.dumps([c["metadata"] for c in json.loads(blank)["cells"]])
    worked = source.with_suffix(".ipynb").read_bytes()
    answered = worked.replace(b"*Write your answer here.*", b"A prompt is <only> a request.")
    week2 = {handed_in("ab", 12, "a"): answered, handed_in("bd", 12, "a"): blank}
    write(tmp_path, {"course.toml": first_week + second_week, "week2.zip": zipped(week2)})
    assert "2 written answers to mark" in run(grade_second_week)
    answers = text_of(marks / "questions.html")
    assert "Ada Byron To mark A prompt is <only> a request. Bo Díaz To mark No answer" in answers
    assert [row[2] for row in standings()] == ["", "", ""]

    ada, _ = (marks / "to-mark.csv").read_text("utf-8").splitlines()[1:]
    write(tmp_path, {"hand-marks.csv": examples("csv")[0] + ada.replace(",,,,,", ",3,,,Good.,Lou")})
    run(grade_second_week)
    assert standings()[:2] == [["Ada Byron", "19", "9", "28"], ["Bo Díaz", "9", "", "9"]]
    assert [row[3:] for row in table(marks / "blackboard-upload.csv")[1:]] == [["9"], [""], [""]]
    assert "Lou set why_count to 3. Good." in text_of(marks / "feedback" / "ada-byron.html")


LAB_CELLS = [
    "Some text before the question.",
    "Why is that so?\n\n*Answer here.*",
    "## Quiz\nGo on.",
]
ANSWER = "Because.\n\n```\ncode\n```"


def markdown(*texts):
    cells = [{"cell_type": "markdown", "source": text} for text in texts]
    return json.dumps({"cells": [*cells, {"cell_type": "code", "source": "x = 1"}]})


def script(*texts):
    cells = ("# %% [markdown]\n" + re.sub("(?m)^", "# ", text) for text in texts)
    return "\n\n".join([*cells, "# %%\nx = 1"])


@pytest.mark.parametrize(("name", "save"), [("x.ipynb", markdown), ("x.py", script)])
@pytest.mark.parametrize(
    "cells",
    [[f"Why is that so?\n\n{ANSWER}"], [LAB_CELLS[1], ANSWER], [ANSWER]],
    ids=["in the cell", "in a new cell", "over the question"],
)
def test_an_answer_is_found_without_its_tag(cells, name, save):
    question = WrittenQuestion("why", LAB_CELLS[1], 1, [text.split("\n") for text in LAB_CELLS])
    notebook = read_notebook(save(LAB_CELLS[0], *cells, LAB_CELLS[2]).encode(), name)
    assert question.answer_in(notebook) == ANSWER
