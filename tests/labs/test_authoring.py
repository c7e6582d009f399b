"""The generator's own rules."""

import re
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from agentlab.checking import Exercise, judge
from agentlab.core import AgentlabError
from agentlab.course import catalog
from agentlab.workshop.authoring import notebooks
from agentlab.workshop.authoring.answers import solution_of, stub_of
from agentlab.workshop.authoring.proofs import checks

CLASS = '''\
import math


class Circle:
    """A circle."""

    def area(self):
        """Its area."""
        return self._square() * math.pi

    def _square(self):
        return 4
'''


def test_a_class_stub_keeps_imports_and_documented_methods_but_no_answer():
    stub = stub_of(CLASS, "Circle")
    assert "import math" in stub and "Its area." in stub
    assert "math.pi" not in stub and "_square" not in stub
    names = {}
    exec(stub, names)
    with pytest.raises(NotImplementedError):
        names["Circle"]().area()


def test_an_answer_from_the_package_is_pasted():
    pasted = solution_of("from agentlab.core.usage import count_tokens", "count_tokens")
    assert pasted.startswith("def count_tokens(")


def test_an_answer_without_a_brief_is_refused():
    with pytest.raises(AgentlabError, match="with a docstring"):
        stub_of("def f():\n    return 1", "f")


def test_a_kept_answer_for_an_unknown_exercise_is_refused():
    lab = catalog.get_lab("00")
    with pytest.raises(AgentlabError, match="has no exercise 'take_turn'"):
        checks.answers_are_for_its_exercises(replace(lab, exercises=lab.exercises[:1]))


def test_the_guides_example_of_a_spy_and_a_script_works():
    guide = (Path(__file__).parents[2] / "docs/authoring.md").read_text("utf-8")
    names = {"Exercise": Exercise}
    exec(re.findall(r"```python\n(.*?)```", guide, re.S)[2], names)
    assert judge(names["lookup"], lambda model, search: search(model.ask("Query?"))).passed
    assert not judge(names["lookup"], lambda model, search: search("ferry")).passed


def test_a_missing_tag_is_named(tmp_path):
    lab, source = catalog.get_lab("00"), tmp_path / "lab.py"
    text = catalog.lab_source(lab).read_text(encoding="utf-8")
    source.write_text(text.replace("check:take_turn", "other"), encoding="utf-8")
    with pytest.raises(AgentlabError, match="0 cells tagged 'check:take_turn'"):
        notebooks.build(lab, source, worked=False)


def test_a_solution_that_fails_its_check_is_refused_with_the_verdict():
    code = "import agentlab\nagentlab.open_lab('00').check('summarise', lambda *args: '')"
    with pytest.raises(AgentlabError, match="exactly once"):
        notebooks.run(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))


def test_a_helper_above_an_import_stays_out_of_the_stub():
    stub = stub_of('def secret():\n    return 42\nimport re\ndef f():\n    """Brief."""', "f")
    assert stub.startswith("import re") and "42" not in stub
