"""The `lab` object, outside a kernel and inside one."""

import json
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from agentlab.core import AgentlabError
from agentlab.course import catalog
from agentlab.session import Session
from agentlab.session.progress import MARKER, Progress
from agentlab.session.workspace import course_files, fill
from tests.labs.lab00.answers import appends, on_a_copy


@pytest.fixture
def lab(tmp_path, monkeypatch):
    (tmp_path / MARKER).mkdir()
    monkeypatch.chdir(tmp_path)
    return Session(catalog.get_lab("00"))


def test_hints_come_one_at_a_time_and_end_at_the_solution(lab, capsys):
    shown = []
    for _ in range(4):
        lab.hint("take_turn")
        shown.append(capsys.readouterr().out)
    assert [text.count("Hint ") for text in shown] == [1, 2, 3, 3]
    assert ["lab.solution" in text for text in shown] == [False, False, True, True]


def test_hints_and_solutions_go_by_a_class_name_as_by_its_id(lab, tmp_path, capsys):
    lab = Session(catalog.get_lab("04"))
    lab.hint("checklist_item")
    lab.hint("ChecklistItem")
    assert "Hint 2" in capsys.readouterr().out
    lab.solution("ChecklistItem")
    (entry,) = Progress(tmp_path).entries()
    assert (entry.exercise_id, entry.assisted) == ("checklist_item", True)


@pytest.mark.parametrize("looks_first", [True, False])
def test_only_a_solution_seen_before_passing_is_assisted(lab, tmp_path, capsys, looks_first):
    steps = [lambda: lab.solution("take_turn"), lambda: lab.check("take_turn", on_a_copy)]
    for step in steps if looks_first else reversed(steps):
        step()
    assert "def take_turn" in capsys.readouterr().out
    (entry,) = Progress(tmp_path).entries()
    assert (entry.passed, entry.assisted) == (True, looks_first)


def test_a_demo_waits_for_its_check(lab, capsys):
    lab.check("take_turn", appends)
    lab.demo("take_turn", lambda: "it ran")
    assert "it ran" not in capsys.readouterr().out
    lab.check("take_turn", on_a_copy)
    lab.demo("take_turn", lambda: "it ran")
    assert "it ran" in capsys.readouterr().out


def test_a_demo_that_raises_or_loops_is_reported_without_a_traceback(lab, capsys):
    def endless():
        while True:
            pass

    lab.demo([], lambda: 1 / 0)
    lab.demo([], endless, seconds=0.2)
    shown = capsys.readouterr().out
    assert "ZeroDivisionError" in shown
    assert "stopped after 0.2 s" in shown


def test_an_unknown_exercise_lists_the_known_ones(lab):
    with pytest.raises(AgentlabError, match="'summarise', 'take_turn'"):
        lab.check("summarize", print)


def test_checks_use_the_mock_even_when_a_real_model_is_set(lab, monkeypatch, capsys):
    monkeypatch.setenv("AGENTLAB_MODEL", "some-model")
    monkeypatch.setenv("AGENTLAB_BASE_URL", "http://127.0.0.1:9/v1")
    assert not lab.model().simulated
    lab.check("take_turn", on_a_copy)
    assert capsys.readouterr().out.startswith("✓ Passed")


def test_opening_a_plain_lab_imports_no_framework():
    plain = [lab.id for lab in catalog.all_labs() if not lab.imports]
    code = f"import agentlab, sys; [*map(agentlab.open_lab, {plain})]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    frameworks = {"crewai", "autogen_core", "autogen_agentchat", "langgraph", "openai"}
    assert frameworks.isdisjoint(loaded)


def test_slips_of_cell_order_are_explained_in_a_real_kernel(tmp_path):
    sources = [
        "from agentlab import open_lab\nlab = open_lab('00')",
        "lab.check('summarise', summarise)",
        "get_ipython().run_cell('def summarise(*args): return 1', cell_id='a');",
        "get_ipython().run_cell('def summarise(*args): return 2', cell_id='b');",
        "lab.check('summarise', summarise)",
        "some_other_name",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True).execute(cwd=tmp_path)
    _, early, _, _, twice, unrelated = (cell.outputs for cell in notebook.cells)
    assert "`summarise` is not defined yet" in early[0].data["text/plain"]
    assert "defined in 2 places" in twice[0].data["text/plain"]
    assert unrelated[0].ename == "NameError"


@pytest.mark.parametrize("lab", catalog.all_labs(), ids=lambda lab: lab.id)
def test_every_lab_has_the_general_model(lab):
    assert "Ada" in Session(lab).model().ask("I'm Ada. What is my name?")


def test_check_and_hint_take_an_id_a_name_or_the_answer(lab, capsys):
    lab = Session(catalog.get_lab("04"))
    notebook = {"lab": lab}
    exec("class ChecklistItem:\n    area: str", notebook)
    for which in ('"checklist_item"', '"ChecklistItem"', "ChecklistItem"):
        exec(f"lab.check({which}); lab.check({which}, ChecklistItem); lab.hint({which})", notebook)
    shown = capsys.readouterr().out
    assert shown.count("is not a dataclass") == 6 and "Hint 3" in shown


def test_the_checklist_of_a_new_kernel_knows_what_was_passed(lab, capsys):
    lab.check("take_turn", on_a_copy)
    lab.check("summarise", lambda *_: "")
    capsys.readouterr()
    later = Session(catalog.get_lab("00"))
    later.checklist()
    shown = capsys.readouterr().out
    assert "1 of 2 exercises passed" in shown and "(not yet)" in shown
    assert shown.count("✓") == len(catalog.get_lab("00").exercise("take_turn").criteria)
    later.check("take_turn", appends)
    later.checklist()
    assert "(passed earlier; the latest check says: not yet)" in capsys.readouterr().out


def test_a_check_updates_the_contents_page_unless_the_learner_edited_it(lab, tmp_path):
    fill(tmp_path, course_files())
    page = tmp_path / "Contents.md"
    assert "[Start with lab 00" in page.read_text("utf-8")
    lab.check("take_turn", on_a_copy)
    for words in ("[Continue with lab 00", "1 of 2 passed", "Still to do: `summarise`."):
        assert words in page.read_text("utf-8")
    Session(catalog.get_lab("09")).check(catalog.get_lab("09").exercises[0].id, print)
    assert "[Continue with lab 09" in page.read_text("utf-8")
    page.write_bytes(b"My notes")
    lab.check("summarise", print)
    assert page.read_bytes() == b"My notes"


def test_a_name_error_says_which_cell_above_to_run(tmp_path, monkeypatch):
    sources = {
        "opening": "from agentlab import open_lab\nlab = open_lab('00')",
        "heading": "## The limit",
        "limit": "%pwd\nLIMIT = await some_call()",
        "here": "",
        "below": "later = 1",
    }
    cells = [
        {"id": id_, "cell_type": "markdown" if id_ == "heading" else "code", "source": source}
        for id_, source in sources.items()
    ]
    (tmp_path / "lab.ipynb").write_text(json.dumps({"cells": cells}))
    script = """
import sys, IPython
shell = IPython.InteractiveShell.instance(colors="nocolor")
shell.extension_manager.load_extension("agentlab.session.cells")
for id_, code in zip(sys.argv[1::2], sys.argv[2::2]):
    shell.run_cell(code, cell_id=id_)
    print("=====")
"""
    steps = [
        *("here", "lab.quiz()", "opening", sources["opening"], "here", "LIMIT", "here", "later"),
        *(
            "here",
            "lab.check('summarise', lambda *_: LIMIT)",
            "here",
            "lab.demo([], lambda: LIMIT)",
        ),
    ]
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "lab.ipynb"))
    monkeypatch.setenv("PYTHONUTF8", "1")
    shown = subprocess.check_output([sys.executable, "-c", script, *steps], encoding="utf-8")
    first, _, limit, later, in_check, in_demo, _ = shown.split("=====")
    assert "Run the first code cell, which begins with `from agentlab import open_lab`" in first
    for text in (limit, in_check, in_demo):
        assert 'Run the code cell under "The limit", which begins with `%pwd`' in text
    assert "Traceback" in later and "Traceback" not in first + limit
