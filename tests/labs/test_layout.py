"""Every lab's folder has the same names in it, and its notebook imports from one of them."""

import itertools
import re
import subprocess
import sys

import pytest

from agentlab.checking import Exercise
from agentlab.core import AgentlabError
from agentlab.course import catalog, lab_folder
from tests.labs.material import each_lab, read


@each_lab
def test_the_folder_has_the_usual_names(lab):
    names = {path.stem for path in (lab_folder.COURSE / f"lab{lab.id}").glob("[a-z]*")}
    assert names - {"roles", "parts"} == {"lab", "scenario", "checks"}


@each_lab
def test_the_notebooks_import_the_course_from_their_own_scenario_alone(lab):
    for notebook in (catalog.learner_notebook(lab), catalog.solution_notebook(lab)):
        code = "\n".join(cell.source for cell in read(notebook).cells)
        modules = set(re.findall(r"(?:from|import) (agentlab\.course[\w.]*)", code))
        assert modules <= {f"agentlab.course.lab{lab.id}.scenario"}


def test_listing_the_labs_imports_none_of_them():
    code = (
        "import sys; from agentlab.course import catalog; catalog.outlines(); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert re.findall(r"agentlab\.(?:course\.lab\d|course\.shared|mock)", loaded.stdout) == []


def test_the_labs_of_a_part_follow_each_other():
    parts = [part for part, _ in itertools.groupby(lab.part for lab in catalog.outlines())]
    assert len(parts) == len(set(parts)), "Give a new lab the previous lab's part, or a new one."


def test_checks_that_do_not_match_lab_toml_are_refused():
    with pytest.raises(AgentlabError, match="same ids in the same order"):
        lab_folder.build_lab("agentlab.course.lab00.checks", [Exercise("summarise")])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("minutes =", "minuts =", "minuts"),
        ("minutes =", "minutes", "line 5"),
        ('"00_welcome"', '"01_welcome"', 'must start with "00_"'),
        ('id = "summarise"', "", "lacks the key 'id'"),
    ],
)
def test_a_mistake_in_lab_toml_is_named(old, new, cause, tmp_path, monkeypatch):
    text = (lab_folder.COURSE / "lab00" / "lab.toml").read_text(encoding="utf-8")
    (tmp_path / "lab00").mkdir()
    (tmp_path / "lab00" / "lab.toml").write_text(text.replace(old, new), encoding="utf-8")
    monkeypatch.setattr(lab_folder, "COURSE", tmp_path)
    with pytest.raises(AgentlabError, match=cause):
        lab_folder.outline("00")
