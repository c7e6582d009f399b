"""An instructor's own lab goes through the same commands as the course's."""

import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from agentlab.core import AgentlabError
from agentlab.workshop.authoring.scaffold import add_lab

pytestmark = pytest.mark.xdist_group("own_labs")
NAME = "50_cafe_rules"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("instructor")
    command = [sys.executable, "-m", "agentlab", "new", 'Café "rules"']
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "my-labs"


@pytest.fixture
def own(made, tmp_path):
    return shutil.copytree(made, tmp_path / "my labs", ignore=shutil.ignore_patterns("*.pyc"))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_the_example_passes_every_proof_and_the_linter(agentlab, own):
    proved = agentlab("prove", "--labs", own)
    assert (proved.returncode, proved.stdout.count("holds  ")) == (0, 13), proved.stdout
    linter = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F,B", "--no-cache"]
    assert subprocess.run([*linter, *own.glob("*/*.py")]).returncode == 0


def test_the_proofs_catch_a_weak_check_a_stale_notebook_and_a_call_to_the_network(agentlab, own):
    edit(own / "own_checks/lab50.py", "case.expect(result, None, f", "print(f")
    edit(own / f"solutions/{NAME}.py", "six words", "a few words")
    # The kernel refuses the look-up before it is made.
    lookup = "import socket, contextlib\\nwith contextlib.suppress(OSError): "
    lookup += "socket.getaddrinfo('lab.invalid', 80)\\n"
    edit(own / f"labs/{NAME}.ipynb", "lab.checklist()", lookup + "lab.checklist()")
    proved = agentlab("prove", "50", "--labs", own)
    assert (proved.returncode, proved.stdout.count("FAILS")) == (1, 3), proved.stdout
    for cause in ("misses trusts_the_model", "agentlab generate 50", "network: lab.invalid"):
        assert cause in proved.stdout


def test_a_workspace_remembers_the_folder(agentlab, own, tmp_path):
    workspace = tmp_path / "workspace"
    assert agentlab("start", workspace, "--no-launch", "--labs", own).returncode == 0
    assert agentlab("start", workspace, "--no-launch").returncode == 0
    assert f"{NAME}.ipynb" in (workspace / "Contents.md").read_text(encoding="utf-8")
    worked = nbformat.read(own / f"solutions/{NAME}.ipynb", as_version=4)
    NotebookClient(worked, timeout=300).execute(cwd=workspace)
    status = json.loads(agentlab("status", workspace, "--json").stdout)
    assert (status["labs"][-1]["id"], status["labs"][-1]["state"]) == ("50", "done")


def test_grading_takes_it_and_a_changed_check_grades_again(agentlab, own, tmp_path):
    for learner, kind in (("ada", "solutions"), ("bo", "labs")):
        (tmp_path / "class" / learner).mkdir(parents=True)
        shutil.copy(own / kind / f"{NAME}.ipynb", tmp_path / "class" / learner)

    def scores():
        graded = agentlab("grade", "class", "--out", "out", "--jobs", 1, "--labs", own)
        assert graded.returncode == 0, graded.stderr
        results = json.loads((tmp_path / "out/results.json").read_bytes())["submissions"]
        return {result["learner"]: result["score"] for result in results}

    assert scores() == {"ada": 1, "bo": 0}
    edit(own / "own_checks/lab50.py", "case.expect(result, None,", "case.expect(result, 'no',")
    assert scores() == {"ada": 0, "bo": 0}


def test_a_folder_beside_a_notebook_is_not_used_unless_it_is_named(agentlab, own):
    refused = agentlab("check", f"solutions/{NAME}.ipynb", cwd=own)
    assert refused.returncode == 2 and "--labs" in refused.stderr


def test_the_autograder_carries_the_checks_and_no_answers(agentlab, own, tmp_path):
    assert agentlab("autograder", "50", "--labs", own).returncode == 0
    names = zipfile.ZipFile(tmp_path / "autograder-50.zip").namelist()
    assert [name for name in names if name.startswith("own/")] == [
        "own/own_checks/__init__.py",
        "own/own_checks/lab50.py",
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("lab50.py", "ROLES = {", "ROLES = {{", "lab50.py did not load (SyntaxError"),
        ("lab50.py", 'name="50_', 'name="04_', 'must set LAB = Lab(name="50_'),
        ("__init__.py", "FORMAT = 1", "FORMAT = 2", "newer agentlab"),
    ],
)
def test_a_broken_folder_is_explained(agentlab, own, file, old, new, message):
    edit(own / "own_checks" / file, old, new)
    listed = agentlab("list", env={"AGENTLAB_LABS": str(own)})
    assert listed.returncode == 2 and message in listed.stderr


def test_a_second_lab_takes_the_next_id_and_overwrites_nothing(own):
    (own / "own_checks/lab50.py").unlink()
    source = (own / f"solutions/{NAME}.py").read_bytes()
    lab_id, files = add_lab(own, "../Café rules")
    assert lab_id == "51" and own / "solutions/51_cafe_rules.py" in files
    assert (own / f"solutions/{NAME}.py").read_bytes() == source
    with pytest.raises(AgentlabError, match="title"):
        add_lab(own, " ")
