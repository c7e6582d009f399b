"""Labs saved as scripts, and modules handed in beside a notebook."""

import pytest

from agentlab.grading.batch.collect import Spool, collect, scratch_file
from agentlab.grading.batch.companions import Companions
from agentlab.grading.batch.naming import identify
from tests.grading.batch.handins import OTHER_LAB, marks, moodle, notebook_of, write, zipped

SUCCESSOR = "def successor(n): return n + 1"
IMPORTS = notebook_of("from sums import triple", SUCCESSOR, "lab.check('triple', triple)")
RIGHT, WRONG = b"def triple(n): return 3 * n", b"def triple(n): return n"
BLACKBOARD = "HW_{}_attempt_2026-10-0{}-14-02-11_"
LAYOUTS = {
    "folders": ("ada/x.ipynb", "ada/sums.py", "bo/sums.py"),
    "canvas": ("ada_1_11_x.ipynb", "ada_1_12_sums.py", "bo_2_13_sums.py"),
    "canvas, handed in twice": ("ada_1_11_x-1.ipynb", "ada_1_12_sums-1.py", "bo_2_13_sums.py"),
    "moodle": (moodle("Ada", 7), moodle("Ada", 7, "sums.py"), moodle("Bo", 8, "sums.py")),
    "moodle, flat": tuple(
        f"{name}_assignsubmission_file_{file}"
        for name, file in [("Ada_7", "x.ipynb"), ("Ada_7", "sums.py"), ("Bo_8", "sums.py")]
    ),
    "blackboard, with a later attempt": (
        BLACKBOARD.format("ada", 5) + "x.ipynb",
        BLACKBOARD.format("ada", 5) + "sums.py",
        BLACKBOARD.format("ada", 6) + "sums.py",
    ),
    "brightspace, with an earlier attempt": (
        "1-5 - Ada - Oct 5, 2026 202 PM/x.ipynb",
        "1-5 - Ada - Oct 5, 2026 202 PM/sums.py",
        "1-5 - Ada - Oct 4, 2026 202 PM/sums.py",
    ),
    "one folder for all": ("ada.ipynb", "sums.py", "elsewhere/sums.py"),
}


def companions_in(path):
    with scratch_file() as scratch:
        spool = Spool(scratch)
        files = collect([path], spool)
        companions = Companions(identify(files, [], lambda name: False, spool), spool.read)
        (notebook,) = (found for found in files if not found.is_other)
        return {name: spool.read(found.digest) for name, found in companions.of(notebook).items()}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_notebook_gets_its_own_module_under_its_own_name(layout, is_zipped, tmp_path):
    files = dict(zip(LAYOUTS[layout], (IMPORTS, RIGHT, WRONG), strict=True))
    write(tmp_path / "in", files)
    write(tmp_path, {"in.zip": zipped(files)})
    assert companions_in(tmp_path / ("in.zip" if is_zipped else "in")) == {"sums.py": RIGHT}


def test_a_package_in_a_zip_brings_what_it_names_and_no_more(tmp_path):
    used = {"sums/__init__.py": b"import more", "more.py": b"open('a b.txt')", "a b.txt": b"1"}
    inner = zipped({**used, "unused.py": b""})
    files = {"ada_1_11_x.ipynb": IMPORTS, "ada_1_12_code.zip": inner}
    assert companions_in(write(tmp_path, files)) == used


def test_a_changed_module_is_graded_again(grade, out):
    for module, score in [(WRONG, 1), (RIGHT, 2)]:
        grade({"ada_1_11_x.ipynb": IMPORTS, "ada_1_12_sums.py": module})
        assert marks(out) == [("ada", score)]


def test_a_lab_saved_as_a_script_is_graded(grade, out):
    grade({"ada.py": RIGHT + b"\ndef successor(n): return n + 1", "bo.ipynb": OTHER_LAB})
    assert marks(out) == [("ada", 2), ("bo", 1)]
