"""What passes on a learner's machine passes here, and a slip is reported where it is."""

import json
from unittest.mock import patch

import pytest

from agentlab.core import AgentlabError
from agentlab.grading.running import Grader, environment
from agentlab.grading.running import notebook_run as run
from tests.grading.running import lab04, toy
from tests.grading.running.toy import ALL_PASSED, cells, statuses

SQUARE = toy.RIGHT["square"]
ELSEWHERE = [
    "from google.colab import userdata\nkey = userdata.get('KEY')",
    "%matplotlib widget",
    "%load_ext nothing_of_the_kind",
    "import os; os.chdir('/content/drive/MyDrive')",
    "import os, sys\nif 'KEY' not in os.environ:\n    sys.exit('Set KEY.')",
    "name = input()",
    "%%time\nimport absent",
]


def with_square(*lines, check=True):
    notebook = cells()
    notebook[3 : 4 if check else 5] = lines
    return notebook


@pytest.mark.parametrize("line", ELSEWHERE)
def test_a_line_that_works_only_elsewhere_costs_nothing(grade, line):
    notebook = with_square(f"{line}\n{SQUARE}")
    notebook[0] = f"{line}\n{notebook[0]}"
    assert statuses(grade(notebook)) == ALL_PASSED


def test_a_wrong_answer_under_such_a_line_gets_its_own_explanation(grade):
    notebook = cells(square="return n // math.floor(0)")
    notebook[0] += "\nimport google.colab\nimport math"
    result = grade(notebook)
    assert "ZeroDivisionError" in result.verdicts[1].criteria[0].message
    assert "ModuleNotFoundError" in result.notes[0] and "import google.colab" in result.notes[0]


SLIPS = {
    "def square(n):\n    return n *": ("SyntaxError", "line 2: return n *"),
    "\ndef square(n)\n    return n * n": ("SyntaxError", "line 1: def square(n)"),
    "def square(n):\nreturn n * n": ("IndentationError", "line 2: return n * n"),
    "deff square(n):\n    return n * n": ("SyntaxError", "line 1: deff square(n):"),
    "def square(n):\n    break": ("SyntaxError", "line 2: break"),
    "x = 1\n@cahce\ndef square(n): return n * n": ("NameError", "line 2: @cahce"),
    "def square(n: itn):\n    return n * n": ("NameError", "line 1: def square(n: itn):"),
    "from absent import square": ("ModuleNotFoundError", "line 1: from absent import square"),
    "x = 1\ndef sqaure(n):\n    return n * n": ("defines `sqaure`", "line 2: def sqaure(n):"),
}


@pytest.mark.parametrize("cell", SLIPS)
def test_a_slip_is_an_error_of_its_exercise_with_its_line(grade, cell):
    result = grade(with_square(cell))
    (outcome,), (cause, line) = result.verdicts[1].criteria, SLIPS[cell]
    assert statuses(result) == ["passed", "error", "passed"]
    assert cause in outcome.message and outcome.where == f"Code cell 4, {line}"
    assert result.notes == () and result.answers["square"] in cell


def test_a_missing_answer_is_still_not_attempted(grade):
    result = grade(with_square("def other(:", "print(square(2))"))
    assert statuses(result) == ["passed", "not_attempted", "passed"]


def test_a_misspelt_name_is_reported_once(grade):
    document = lab04.solved()
    answer = lab04.tagged(document, "answer:parse_review")
    answer["source"] = "".join(answer["source"]).replace("text.splitlines", "txet.splitlines")
    result = grade(lab04.saved(document))
    assert statuses(result) == ["passed", "error", "passed"]
    assert json.dumps(result.to_json()).count("NameError") == 1
    assert [outcome.status for outcome in result.verdicts[1].criteria].count("error") == 1


SHOWN = "class Power:\n    n = 2"
QUOTED = "import typing\ndef hinted(p: 'Power'): ...\n"
POWER = "typing.get_type_hints(hinted)['p'].n"
LEANING = {
    "a quoted annotation": (SHOWN, f"{QUOTED}def square(n): return n ** {POWER}"),
    "the same, caught": (
        SHOWN,
        f"{QUOTED}def square(n):\n try: return n ** {POWER}\n except NameError: return 0",
    ),
    "a file": (
        "import os\nopen('two', 'w').close()",
        "def square(n): return n ** (1 + os.path.exists('two'))",
    ),
    "a setting": (
        "import os\nos.environ['POWER'] = '2'",
        "def square(n): return n ** int(os.getenv('POWER', 1))",
    ),
    "a call that registers": (
        "import sys\nfrom mimetypes import add_type\nadd_type('2', '.power')",
        "import mimetypes\ndef square(n): return n ** int(mimetypes.types_map.get('.power', 1))",
    ),
}


@pytest.fixture(scope="module")
def skipping():
    shown = {demonstration for demonstration, _ in LEANING.values()}
    with Grader(toy.LABS, sandbox="off", demonstrations=lambda _: shown) as grader:
        yield lambda notebook: grader.grade(toy.notebook(notebook), "work.ipynb")


@pytest.mark.parametrize("kind", LEANING)
def test_demonstrations_run_if_skipping_them_could_cost_a_mark(skipping, kind):
    assert statuses(skipping(with_square(*LEANING[kind]))) == ALL_PASSED


@pytest.mark.parametrize("answer", ["right", "wrong", "untouched"])
def test_an_ordinary_notebook_runs_once(grade, answer):
    document = lab04.untouched() if answer == "untouched" else lab04.solved()
    if answer == "wrong":
        lab04.tagged(document, "answer:parse_review")["source"] = "def parse_review(a, b): return 1"
    with patch.object(run.NotebookRun, "_run_thoroughly") as again:
        assert grade(lab04.saved(document)).status == "graded"
    again.assert_not_called()


WRONG = "def square(n):\n    return n"
CLASS = "class square(int):\n    def __new__(cls, n):\n        return n * n"
TIMES = "def times(a, b):\n    return a * b"
RECORDED = {
    "redefined after its check": ([SQUARE, toy.check("square"), WRONG], SQUARE),
    "a class, in one cell": ([f"{CLASS}\n{toy.check('square')}\n{WRONG}"], CLASS),
    "mended after its check": ([WRONG, toy.check("square"), SQUARE], SQUARE),
    "redefined in a branch not taken": ([SQUARE, "if 0:\n    def square(n): ..."], SQUARE),
    "under another name": ([SQUARE, f"mine = square\n{WRONG}\nlab.check('square', mine)"], SQUARE),
    "a lambda": (["square = lambda n: n * n"], "square = lambda n: n * n"),
    "in a timed cell": ([f"%%time\n{SQUARE}"], SQUARE),
    "in a module": ([f"%%writefile mine.py\n{SQUARE}", "from mine import square"], SQUARE),
    "with a helper": (
        [TIMES, "n = 3", "def square(n): return times(n, n)"],
        f"{TIMES}\n\n\ndef square(n): return times(n, n)",
    ),
    "with a helper in a module": (
        [f"%%writefile mine.py\n{TIMES}", "import mine\ndef square(n): return mine.times(n, n)"],
        f"{TIMES}\n\n\ndef square(n): return mine.times(n, n)",
    ),
    "with no source": ([WRONG, f"exec({SQUARE!r})"], None),
}


@pytest.mark.parametrize("kind", RECORDED)
def test_the_recorded_answer_is_the_code_that_passed(grade, kind):
    lines, expected = RECORDED[kind]
    result = grade(with_square(*lines, check=False))
    assert statuses(result) == ALL_PASSED
    assert result.answers.get("square") == expected


def test_a_full_temporary_folder_is_never_the_notebooks_fault(grade, monkeypatch):
    result = grade(cells(square="import os\nraise OSError(28, os.strerror(28))"))
    assert result.score is None and "The notebook did not cause this" in result.reason

    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(environment.tempfile, "TemporaryFile", full)
    assert "The notebook did not cause this" in grade(cells(square="return 0")).reason
    with pytest.raises(AgentlabError, match="TMPDIR"):
        Grader(toy.LABS)
