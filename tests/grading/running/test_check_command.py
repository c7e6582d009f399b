import json
from xml.etree import ElementTree

import pytest

from tests.grading.running import lab04

TOTAL = len(lab04.LAB.exercises)


def write(path, document):
    path.write_bytes(lab04.saved(document))
    return path


def test_all_passed_exits_0_with_json_alone(agentlab, tmp_path):
    document = lab04.solved()
    lab04.tagged(document, "check:parse_review")["source"] += ["\nimport os; os.system('echo hi')"]
    path = write(tmp_path / "my lab é (1).ipynb", document)
    before = path.read_bytes()
    done = agentlab("check", path, "--json", env={"AGENTLAB_STRICT": "1"})
    result = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    expected = {"format": 1, "lab": "04", "status": "graded", "score": TOTAL, "max_score": TOTAL}
    assert result.items() >= expected.items() and result["reason"] is None
    assert [(e["id"], e["status"], len(e["criteria"])) for e in result["exercises"]] == [
        (exercise.id, "passed", len(exercise.criteria)) for exercise in lab04.LAB.exercises
    ]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_wrong_answer_exits_1_and_is_explained(agentlab, tmp_path):
    document = lab04.solved()
    lab04.tagged(document, "answer:parse_review")["source"] = (
        "import os\ndef parse_review(*_):\n"
        "    raise OSError('\\x1b[2J seed ' + os.environ['AGENTLAB_SEED'])"
    )
    path = write(tmp_path / "a.ipynb", document)
    done = agentlab("check", path, "--seed", "41", "--junit", "out/junit.xml")
    assert done.returncode == 1
    assert f"{TOTAL - 1} of {TOTAL} exercises passed" in done.stdout
    assert "seed 41" in done.stdout and "\x1b" not in done.stdout
    suite = ElementTree.parse(tmp_path / "out" / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("errors")) == (str(TOTAL), "1")


@pytest.mark.parametrize(
    ("name", "cause"), [("a", "is empty"), ("b", "Cannot read"), (".", "folder")]
)
def test_what_cannot_be_graded_exits_2(agentlab, tmp_path, name, cause):
    (tmp_path / "a").touch()
    done = agentlab("check", name, "--json", "--junit", "junit.xml")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["score"]) == (2, "not_graded", None)
    assert cause in result["reason"] and cause in (tmp_path / "junit.xml").read_text()


def test_without_json_the_reason_goes_to_standard_error(agentlab):
    done = agentlab("check", "missing.ipynb")
    assert (done.returncode, done.stdout) == (2, "")
    assert "missing.ipynb" in done.stderr and "Traceback" not in done.stderr


def test_junit_never_replaces_a_notebook(agentlab, tmp_path):
    path = write(tmp_path / "a.ipynb", lab04.untouched())
    done = agentlab("check", "--junit", path, path)
    assert done.returncode == 2 and "overwrite" in done.stderr
    assert json.loads(path.read_bytes()) == lab04.untouched()


def test_a_module_beside_the_notebook_is_used(agentlab, tmp_path):
    document = lab04.solved()
    answer = lab04.tagged(document, "answer:parse_review")
    module = "from agentlab.builds.types import *\n" + "".join(answer["source"])
    (tmp_path / "mine.py").write_text(module, encoding="utf-8")
    answer["source"] = "from mine import parse_review"
    done = agentlab("check", write(tmp_path / "a.ipynb", document))
    assert done.returncode == 0, done.stdout


def test_passes_and_failures_differ_in_a_windows_pipe(agentlab, tmp_path):
    document = lab04.solved()
    lab04.tagged(document, "answer:parse_review")["source"] = "def parse_review(*_): return 1"
    done = agentlab(
        "check", write(tmp_path / "a.ipynb", document), env={"PYTHONIOENCODING": "cp1252"}
    )
    assert "  + Cannot be changed" in done.stdout and "\n  x " in done.stdout
