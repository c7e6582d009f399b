"""Modules and data beside a notebook are there when it runs."""

import pytest

from agentlab.grading.running import companions
from tests.grading.running import toy
from tests.grading.running.toy import ALL_PASSED, WAYS, cells, holds, statuses

SQUARE = toy.RIGHT["square"]


def importing(*lines):
    notebook = cells()
    notebook[3:4] = lines
    return notebook


@pytest.mark.parametrize("way", WAYS)
def test_a_module_beside_the_notebook_outlives_a_crash_and_no_more(grade, way):
    notebook = importing("import os; os._exit(1)", "from mine.sums import square")
    result = grade(notebook, way, companions={"mine\\sums.py": SQUARE.encode()})
    assert statuses(result) == ALL_PASSED
    assert statuses(grade(holds("not os.listdir()"), way)) == ALL_PASSED


def test_a_module_that_the_notebook_writes(grade):
    notebook = importing("import absent", f"%%writefile mine.py\n{SQUARE}", "from mine import *")
    assert statuses(grade(notebook)) == ALL_PASSED


@pytest.mark.parametrize("path", ["data\\two.txt", "Data/TWO.txt", "C:\\Users\\me\\two.txt"])
def test_a_path_from_another_machine_finds_the_file(grade, path):
    notebook = cells(square=f"return n ** int(open({path!r}).read())")
    assert statuses(grade(notebook, companions={"data/two.txt": b"2"})) == ALL_PASSED


def test_a_module_outlives_a_line_that_works_only_elsewhere(grade):
    module = "from __future__ import annotations\nimport absent, math\n"
    module += "def square(n: absent.Number): return int(math.pow(n, 2))"
    notebook = importing("from mine import square")
    assert statuses(grade(notebook, companions={"mine.py": module.encode()})) == ALL_PASSED


@pytest.mark.parametrize("names", ["square", "*"])
def test_a_syntax_error_in_a_module_is_an_error_of_its_exercise(grade, names):
    module = {"mine.py": b"def square(n):\n    return n *"}
    result = grade(importing(f"from mine import {names}"), companions=module)
    assert "mine.py, line 2" in result.verdicts[1].criteria[0].message


def test_the_standard_library_comes_first_as_in_jupyter(grade):
    notebook = holds("hasattr(colorsys, 'rgb_to_hls')", "import colorsys")
    assert statuses(grade(notebook, companions={"colorsys.py": b""})) == ALL_PASSED


@pytest.mark.parametrize("name", ["../a", "/a", "C:/a", "", "a\0", "x" * 300, "b.py/c", "\ud83d"])
def test_a_name_that_cannot_be_used_is_noted(name):
    kept, notes = companions.usable({name: b"", "b.py": b"1"})
    assert kept == {"b.py": b"1"} and "cannot be used" in notes[0]


def test_modules_come_before_data_at_the_limit(monkeypatch):
    monkeypatch.setattr(companions, "MAX_COMPANION_BYTES", 3)
    kept, notes = companions.usable({"a.csv": b"123", "z.py": b"1"})
    assert list(kept) == ["z.py"] and "'a.csv' (the limit" in notes[0]


def test_only_what_the_code_names_is_taken_from_a_folder(tmp_path):
    files = {"mine.py": "import deeper", "deeper.py": "", "my prompts/a.txt": "", "b.json": ""}
    files |= {"labels.csv": "", "any.md": ""}
    for name, text in {**files, "taxes.pdf": "", ".env": "", "other.py": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    code = "import mine\nglob('my prompts/*'), open('b.json'), open('.env'), 'Labels.CSV', '*.md'"
    assert companions.beside(tmp_path / "a.ipynb", code).keys() == files.keys()
