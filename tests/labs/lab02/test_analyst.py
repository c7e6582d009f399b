"""Lab 02's database and roles, driven by the lab's own worked loops."""

from dataclasses import replace
from functools import cache

import pytest

from agentlab.checking import judge
from agentlab.core import ToolError, tool
from agentlab.course import catalog
from agentlab.course.lab02 import checks as lab02
from agentlab.course.lab02.parts.parsing import parse_step
from agentlab.course.lab02.parts.revenue import analyst_tools, open_database
from agentlab.mock import Mock
from tests.labs.lab02 import answers
from tests.labs.material import answer_in

QUESTION = "How much did revenue grow from 2023 to 2024?"


@cache
def worked(name):
    return answer_in(catalog.solution_notebook(lab02.LAB), lab02.LAB, lab02.LAB.exercise(name))


@pytest.fixture(params=["react", "tool_loop"])
def ask(request):
    extra = [parse_step] if request.param == "react" else []
    model = Mock(catalog.get_lab("02").roles).model("mock-revenue-analyst")
    return lambda tools, question=QUESTION: worked(request.param)(model, tools, question, *extra)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (QUESTION, "grew 25%"),
        ("By what percentage did sales in the North change between 2023 and 2024?", "grew 20%"),
        ("What was the revenue of the south region in 2024?", "was 660,000"),
        ("What was revenue in 1999?", "no figure for 1999"),
        ("Who won the cup in 2023?", "I am a mock"),
    ],
)
def test_the_answer_follows_the_question(ask, question, expected):
    assert expected in ask(analyst_tools(open_database()), question)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("UPDATE revenue SET amount = 300000 WHERE year = 2024", "fell 50%"),
        ("UPDATE revenue SET amount = 0 WHERE year = 2023", "divides by zero"),
        ("ALTER TABLE revenue RENAME COLUMN amount TO total", "grew 25%"),
        ("DROP TABLE revenue", "no table"),
    ],
)
def test_the_answer_follows_the_data(ask, change, expected):
    database = open_database()
    database.execute(change)
    assert expected in ask(analyst_tools(database))


def test_tools_are_chosen_by_their_descriptions(ask):
    query, calculate = analyst_tools(open_database())
    assert "grew 25%" in ask([replace(calculate, name="b"), replace(query, name="a")])
    assert "grew 25%" in ask([replace(query, description="Run SQL."), calculate])
    assert "reads a database" in ask([replace(query, description="Does things."), calculate])
    assert "no tool does arithmetic" in ask([query])


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM revenue",
        "SELECT 1; DROP TABLE revenue",
        "ATTACH ':memory:' AS other",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
        "SELECT count(*) FROM " + ", ".join(["revenue"] * 20),
        "SELECT zeroblob(1000000000)",
        "SELEKT",
    ],
    ids=lambda sql: sql[:20],
)
def test_the_database_tool_only_reads_and_only_briefly(sql):
    query, _ = analyst_tools(open_database())
    with pytest.raises(ToolError):
        query.run({"sql": sql})
    assert query.run({"sql": "SELECT count(*) FROM revenue"}) == "4"


def test_a_long_result_says_that_it_was_cut():
    query, _ = analyst_tools(open_database([(2020, "East", n) for n in range(99)]))
    *rows, last = query.run({"sql": "SELECT * FROM revenue"}).splitlines()
    assert (len(rows), last) == (50, "(Only the first 50 rows are shown.)")


@pytest.mark.parametrize(("said", "score", "turns"), [("Tests, logs.", 2, 1), ("Logs.", 1, 2)])
def test_the_interviewer_listens(said, score, turns):
    asked = []

    def candidate(question: str) -> str:
        """Ask the candidate."""
        asked.append(question)
        return said

    model, rubric = (
        Mock(catalog.get_lab("02").roles).model("mock-interviewer"),
        "How do you debug? Listen for: log, test",
    )
    assert worked("tool_loop")(model, [tool(candidate)], rubric).startswith(f"{score}/2")
    assert len(asked) == turns


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [(lab02.text_loop, answers.reacts_for_ever), (lab02.native_loop, answers.calls_for_ever)],
)
def test_an_endless_loop_is_named_as_a_runaway(exercise, answer):
    verdict = judge(exercise, answer)
    assert verdict.status == "failed"
    assert verdict.criteria[-1].message.startswith("Runaway")
