"""An endless loop, a crash or a hog costs its own exercise alone, and a busy machine nothing."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from agentlab.grading.running import Limits
from agentlab.grading.running.limits import MB
from agentlab.grading.running.usage import FairClock
from tests.grading.running.toy import ALL_PASSED, WAYS, cells, check, statuses

BRIEF = Limits(cell_seconds=1, grace_seconds=0.6)
SMALL = Limits(memory_bytes=400 * MB, file_bytes=2 * MB, folder_bytes=8 * MB, processes=6)
STUBBORN = """\
import time
while True:
    try:
        while True:
            time.sleep(0.01)
    except:
        pass"""
ENDLESS = {
    "loop": "while True:\n    pass",
    "bare except": STUBBORN,
    "wait": "import threading\nthreading.Event().wait()",
    "inside C": "import itertools\nsum(itertools.repeat(0))",
}
FATAL = {
    "os._exit": "import os\nos._exit(0)",
    "segmentation fault": "import ctypes\nctypes.string_at(0)",
    "growing memory": "kept = []\nwhile True:\n    kept.append(b'x' * 2**26)",
    "kept memory": "globals().setdefault('kept', []).append(b'x' * 300 * 2**20)\n1 / 0",
    "a terabyte": "bytearray(2**40)",
}


@pytest.mark.parametrize(
    ("kind", "way"),
    [*((kind, "forked") for kind in ENDLESS), ("bare except", "sandboxed"), ("wait", "fresh")],
)
def test_an_endless_answer(grade, kind, way):
    result = grade(cells(square=ENDLESS[kind]), way, BRIEF)
    assert statuses(result) == ["passed", "timeout", "passed"]
    assert "0.6 s" in result.verdicts[1].criteria[0].message


def test_a_time_out_points_at_the_line(grade):
    result = grade(cells(square="while True: pass"))
    assert "while True: pass" in result.verdicts[1].criteria[0].where


@pytest.mark.parametrize(
    ("kind", "way"),
    [
        *((kind, "forked") for kind in FATAL),
        *((kind, way) for kind in ("os._exit", "kept memory") for way in ("sandboxed", "fresh")),
    ],
)
def test_an_answer_that_crashes_or_hogs(grade, kind, way):
    first, own, last = statuses(grade(cells(square=FATAL[kind]), way, SMALL))
    assert (first, last) == ("passed", "passed")
    assert own in ({"error", "timeout"} if "memory" in kind else {"error"})  # whichever is first


def test_an_answer_mended_further_down_passes(grade):
    notebook = [*cells(square=STUBBORN), "def square(n):\n    return n * n"]
    result = grade(notebook, limits=BRIEF)
    assert statuses(result) == ALL_PASSED
    assert "square did not pass at its check, but did after the last cell." in result.notes


@pytest.mark.parametrize(
    ("cell", "way"),
    [
        *((ENDLESS["wait"], way) for way in WAYS),
        ("import asyncio\nawait asyncio.Event().wait()", "forked"),
        (f"while True: {check('double')}", "forked"),
    ],
)
def test_an_endless_cell_is_interrupted_and_keeps_what_it_did(grade, cell, way):
    notebook = cells(extra=[f"for sign in [-1]: pass\n{cell}"], negate="return sign * n")
    result = grade(notebook, way, replace(BRIEF, grace_seconds=10))
    assert statuses(result) == ALL_PASSED
    assert result.notes == ("Code cell 4 was still running after 1 s, and was interrupted.",)


@pytest.mark.parametrize("kind", ["bare except", "inside C"])
def test_a_cell_that_will_not_stop_is_left_out(grade, kind):
    result = grade(cells(extra=[ENDLESS[kind]]), limits=BRIEF)
    assert statuses(result) == ALL_PASSED
    assert any(note.startswith("Code cell 4") and "run again" in note for note in result.notes)


HOGS = {
    "too much memory": "kept = b'x' * 500 * 2**20",
    "more than 8 MB of files": "for n in range(20): open(f'{n}', 'wb').write(b'x' * 2**20)",
    "more than 6 processes": "for _ in range(10): subprocess.Popen(['sleep', '600'])",
}


@pytest.mark.skipif(sys.platform == "win32", reason="uses sleep")
@pytest.mark.parametrize("way", WAYS)
def test_a_cell_past_a_limit_is_left_out(grade, way):
    extra = [f"import subprocess, time\n{hog}\ntime.sleep(0.1)" for hog in HOGS.values()]
    result = grade(cells(extra=extra), way, SMALL)
    assert statuses(result) == ALL_PASSED
    for number, what in enumerate(HOGS, 4):
        assert any(note.startswith(f"Code cell {number}") and what in note for note in result.notes)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has only the limit on the folder")
@pytest.mark.parametrize("way", WAYS)
def test_a_file_cannot_pass_its_limit(grade, way):
    extra = ["import os\nopen('big', 'wb').write(b'x' * 3 * 2**20)"]
    notebook = cells(extra=extra, negate="return -n if os.path.getsize('big') == 2 * 2**20 else 0")
    assert statuses(grade(notebook, way, SMALL)) == ALL_PASSED


def test_too_many_crashes_are_not_a_zero(grade):
    limits, crashes = Limits(replays=2), ["import os", *["os._exit(0)"] * 3]
    assert statuses(grade(cells(extra=crashes[:-1]), limits=limits)) == ALL_PASSED
    assert statuses(grade([*cells(), *crashes], limits=limits)) == ALL_PASSED
    result = grade(cells(extra=crashes), limits=limits)
    assert (result.lab, result.score) == ("90", None)
    assert "more than 2 times" in result.reason


def test_a_notebook_that_runs_too_long_is_not_a_zero(grade):
    result = grade(cells(extra=[ENDLESS["wait"]]), limits=Limits(notebook_seconds=1))
    assert result.score is None and "over 1 s" in result.reason


@pytest.fixture
def crowded_core():
    """One core, with five other processes that want all of it."""
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("needs Linux's count of time spent waiting for a processor")
    core = min(os.sched_getaffinity(0))
    spin = f"import os\nos.sched_setaffinity(0, [{core}])\nprint(flush=True)\n"
    spin += f"while os.getppid() == {os.getpid()}: pass"
    command = [sys.executable, "-c", spin]
    crowd = [
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) for _ in range(5)
    ]
    for process in crowd:
        process.stdout.readline()
    yield core
    for process in crowd:
        process.kill()
        process.communicate()


def test_a_busy_machine_costs_a_right_answer_nothing(grade, crowded_core):
    work = f"""\
import os, time
def work(seconds):
    os.sched_setaffinity(0, [{crowded_core}])
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass"""
    # Each needs half of its limit on a core of its own, and three times its limit on this one.
    extra = [work, "work(0.5)\nsign = -1"]
    notebook = cells(extra=extra, square="work(0.1)\nreturn n * n", negate="return sign * n")
    assert statuses(grade(notebook, "forked", BRIEF)) == ALL_PASSED


@pytest.mark.parametrize(("share", "status"), [(0, "timeout"), (0.9, "passed")])
def test_a_time_out_stands_only_if_the_time_was_not_spent_queuing(
    grade, monkeypatch, share, status
):
    monkeypatch.setattr(FairClock, "_waited", lambda _, __, passed, ___: share * passed)
    notebook = cells(square="import time\ntime.sleep(0.8)\nreturn n * n")
    assert statuses(grade(notebook, limits=Limits(replays=0 if share else 5)))[1] == status
