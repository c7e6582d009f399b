"""The learners' copy of an instructor's labs gives away no solution and no hidden case."""

import json

import nbformat
import pytest
from nbclient import NotebookClient

from agentlab.workshop.authoring.hiding import without_hidden
from agentlab.workshop.authoring.scaffold import add_lab

CHECKS = b"""import json
from own_checks.secret import CASES
from own_checks.shared import some_text

half = Exercise("half")
LIMIT = 3

def load(): return json.loads((HERE / "odd cases.json").read_text())

# Most learners forget 4711.

@half.hidden_criterion
def odd(answer, case):
    "Odd."
    return CASES, load(), LIMIT, some_text()

@half.criterion
def even(answer, case):
    return LIMIT, some_text()
"""
LEFT = b"""from own_checks.shared import some_text

half = Exercise("half")
LIMIT = 3

@half.criterion
def even(answer, case):
    return LIMIT, some_text()
"""


def test_what_only_hidden_criteria_use_goes_with_them():
    stays = {
        "__init__.py": b"FORMAT = 1\n",
        "shared.py": b"def some_text(): ...\n",
        "a.bin": b"\r\0",
    }
    goes = {"secret.py": b"CASES = [4711]\n", "odd cases.json": b"[4711]"}
    assert without_hidden({"lab50.py": CHECKS, **stays, **goes}) == {"lab50.py": LEFT, **stays}


HIDDEN = '''def keeps_the_zebra(answer, case):
    """Copes with an unusual story."""
    case.given("a story about a quagga")
    model = Mock(ROLES).model("mock-headline-editor")
    story = "Extraordinarily uncharacteristic quagga sightings continue"
    case.expect(case.call(answer, model, story, 9), story, "It was lost.")
'''


@pytest.fixture
def own(tmp_path):
    def with_checks(added):
        add_lab(tmp_path / "mine", "News")
        with (tmp_path / "mine/own_checks/lab50.py").open("a", encoding="utf-8") as checks:
            checks.write(f"\n\n{added}")
        return tmp_path / "mine"

    return with_checks


def test_from_one_source_to_a_learners_notebook_and_back(agentlab, own, tmp_path, monkeypatch):
    mine = own(f"@headline.hidden_criterion\n{HIDDEN}")
    add_lab(mine, "Next week")
    source = mine / "solutions/50_news.py"
    question = '\n# %% [markdown] tags=["question:why"]\n# Why?\n'
    source.write_text(source.read_text(encoding="utf-8") + question, encoding="utf-8")
    done = agentlab("handout", "50", "--labs", mine, "--out", "given")
    assert done.returncode == 0, done.stderr
    given = tmp_path / "given"
    files = {p.relative_to(given).as_posix(): p for p in given.rglob("*") if p.is_file()}
    assert set(files) == {"labs/50_news.ipynb", "own_checks/__init__.py", "own_checks/lab50.py"}
    everything = "".join(path.read_text(encoding="utf-8") for path in files.values())
    for secret in ("quagga", "zebra", "reply = model.ask(f", "If late"):
        assert secret not in everything
    assert "question:why" in everything

    notebook = nbformat.read(given / "labs/50_news.ipynb", 4)
    answer = next(c for c in notebook.cells if c.metadata.get("tags") == ["answer:headline"])
    answer.source = (
        "def headline(model, story, n):\n"
        "    reply = model.ask(f'At most {n} words:\\n\\n{story}')\n"
        "    return reply if len(reply.split()) == n else None"
    )
    notebook.cells.append(nbformat.v4.new_code_cell('lab.solution("headline")'))
    monkeypatch.setenv("AGENTLAB_LABS", str(given))
    NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=tmp_path)
    assert "1 of 1 exercises passed" in str(notebook) and "Traceback" not in str(notebook)
    assert "has not handed out the solutions" in str(notebook.cells[-1].outputs)

    nbformat.write(notebook, tmp_path / "work.ipynb")
    result = json.loads(agentlab("check", "work.ipynb", "--json", "--labs", mine).stdout)
    hidden = result["exercises"][0]["criteria"][-1]
    assert (result["score"], hidden["status"], hidden["hidden"]) == (0, "failed", True)


SOLUTION = """def headline(model, story, max_words):
    reply = model.ask(f"In at most {max_words} words, give a headline:\\n\\n{story}")
    return reply if len(reply.split()) <= max_words else None
"""


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        (f"{HIDDEN}\nheadline.hidden_criterion(keeps_the_zebra)", "could not be taken out"),
        (SOLUTION, "holds the solution"),
    ],
)
def test_a_copy_that_would_give_something_away_is_not_made(agentlab, own, tmp_path, added, cause):
    done = agentlab("handout", "--labs", own(added))
    assert done.returncode == 2 and cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
