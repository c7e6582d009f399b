"""An old name gives what the new one gives, and nothing is loaded twice."""

import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import agentlab
from agentlab import _moved
from agentlab.checking import Exercise, judge
from agentlab.course import catalog


@pytest.mark.xdist_group("released")  # one worker pays for importing the frameworks
def test_every_line_of_the_table_leads_somewhere():
    for old, new in _moved.MODULES.items():
        if not new.endswith("parlant_program"):  # it runs in Parlant's own environment
            assert importlib.import_module(old).__name__ in (old, new)
    for old, new in _moved.NAMES.items():
        module, _, name = old.rpartition(".")
        assert getattr(importlib.import_module(module), name) is pkgutil.resolve_name(new)


def test_a_moved_module_is_the_same_module():
    moved = importlib.import_module("agentlab.core.quiet")
    assert moved is importlib.import_module("agentlab.support.quiet")
    assert moved.__spec__.name == "agentlab.support.quiet"


@pytest.mark.parametrize("order", [1, -1])
def test_a_moved_package_and_its_child_load_once_whichever_name_comes_first(order):
    imports = [
        "from agentlab.checking.running.limits import Limits as old",
        "from agentlab.grading.running import Limits as new",
    ]
    code = "; ".join([*imports[::order], "assert old is new"])
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_package_that_is_gone_still_leads_to_its_modules():
    names = {}
    exec("import agentlab.course.contracts.lab04; from agentlab.course.memory import roles", names)
    assert names["agentlab"].course.contracts.lab04.LAB is catalog.get_lab("04")
    assert "mock-paging-agent" in names["roles"].ROLES


def test_a_star_import_of_a_split_module_has_the_names_that_left_it():
    names = {}
    exec("from agentlab.course.many_agents.lab13_roles import *", names)
    assert {"fails_after_booking", "never_satisfied"} <= set(names)


@pytest.mark.parametrize(
    "code",
    [
        "import agentlab.course.contracts.nothing",
        "import agentlab.checking.running.nothing",
        "from agentlab.course.many_agents.lab13_roles import nothing",
    ],
)
def test_a_name_that_never_was_is_an_import_error(code):
    with pytest.raises(ImportError, match="nothing"):
        exec(code, {})


@pytest.mark.parametrize(
    "off_limits",
    [
        "agentlab.course.shared.contracts.small_runtime.merge",
        "agentlab.course.contracts.small_runtime.merge",
        "agentlab.course.contracts.small_runtime",
        "agentlab.course.contracts",
    ],
)
@pytest.mark.parametrize(
    "package", ["agentlab.course.contracts", "agentlab.course.shared.contracts"]
)
def test_off_limits_holds_under_either_name(off_limits, package):
    exercise = Exercise("merge", "Merge", ("a", "b", "c"), off_limits=(off_limits,))

    @exercise.criterion
    def merges(answer, case):
        """Merges."""
        case.expect(case.call(answer, {"n": 1}, {"n": 2}), {"n": 2}, "It did not merge.")

    names = {"__name__": "learner"}
    exec(f"from {package}.small_runtime import merge", names)
    exec(compile("def borrows(a, b): return merge(a, b, {})", "cell", "exec"), names)
    assert "hands the work" in judge(exercise, names["borrows"]).criteria[0].message
    assert judge(exercise, lambda a, b: a | b).passed


def test_the_project_itself_uses_no_old_name():
    root, used = Path(agentlab.__file__).parents[1], set()
    for pattern in ("agentlab/**/*.py", "agentlab/**/lab.toml", "solutions/*.py", "docs/*.md"):
        for file in root.glob(pattern):
            used.update(re.findall(r"\bagentlab(?:\.\w+)+", file.read_text(encoding="utf-8")))
    assert {name for name in used if _moved.new_name(name) != name or name in _moved.GONE} == set()
