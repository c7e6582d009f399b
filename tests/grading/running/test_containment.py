"""What a notebook can reach. Every target is a file, server or process that the test made."""

import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from agentlab.course import catalog
from agentlab.grading.running import Grader, sandbox
from tests.grading.running import lab04, toy
from tests.grading.running.toy import ALL_PASSED, WAYS, cells, holds, statuses

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where graders opened in the test keep their folders."""
    folder = tmp_path / "scratch é"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def mark():
    """A word to put on a command line, to find that process by."""
    word = uuid.uuid4().hex
    yield word
    for process in marked(word):
        with suppress(psutil.Error):
            process.kill()


def marked(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


def start_orphan(word):
    """A cell that leaves a process with no parent, in a session of its own."""
    sleeper = ["-S", "-c", "import time; time.sleep(900)", word]
    start = f"import subprocess as s, sys; s.Popen([sys.executable, *{sleeper}], "
    start += "start_new_session=True)"
    return f"import subprocess, sys\nsubprocess.run([sys.executable, '-S', '-c', {start!r}])"


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.parametrize("way", WAYS)
def test_none_of_the_instructors_variables_or_folders(
    open_grader, way, scratch, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "hush")
    monkeypatch.setenv("AGENTLAB_MODEL", "hush")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("OTHER_KEY=hush")
    (tmp_path / "random.py").write_text("raise SystemExit")
    condition = "'hush' not in os.environ.values() and not os.listdir()"
    condition += f" and str(pathlib.Path.home()) != {str(Path.home())!r}"
    with open_grader(way) as grader:
        assert statuses(grader.grade(toy.notebook(holds(condition)), "a")) == ALL_PASSED
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("way", WAYS)
def test_nothing_passes_from_one_notebook_to_the_next(grade, way):
    places = (
        "import builtins, tempfile\n"
        "folders = ('.', tempfile.gettempdir(), pathlib.Path.home())\n"
        "places = [pathlib.Path(folder, 'left') for folder in folders]"
    )
    leave = f"{places}\nbuiltins.left = os.environ['LEFT'] = '1'\nfor p in places: p.mkdir(0o500)"
    assert statuses(grade(holds("all(p.exists() for p in places)", leave), way)) == ALL_PASSED
    found = "any(p.exists() for p in places) or hasattr(builtins, 'left') or 'LEFT' in os.environ"
    assert statuses(grade(holds(f"not ({found})", places), way)) == ALL_PASSED


@linux_only
@pytest.mark.parametrize("way", WAYS)
def test_clearing_up_follows_no_link(grade, way, tmp_path):
    (tmp_path / "marks.csv").write_text("kept")
    notebook = holds("os.path.islink('link')", f"os.symlink({str(tmp_path)!r}, 'link')")
    assert statuses(grade(notebook, way)) == ALL_PASSED
    assert (tmp_path / "marks.csv").read_text() == "kept"


@pytest.mark.parametrize("way", WAYS)
def test_no_process_outlives_its_notebook(grade, way, mark):
    alive = f"any({mark!r} in (p.info['cmdline'] or ()) for p in psutil.process_iter(['cmdline']))"
    notebook = holds(alive, f"import psutil\n{start_orphan(mark)}")
    assert statuses(grade(notebook, way)) == ALL_PASSED
    assert marked(mark) == []


@linux_only
@pytest.mark.parametrize("way", WAYS)
def test_a_notebook_that_kills_its_parent_stops_nothing(grade, way, mark):
    extra = [start_orphan(mark), "import os, time\nos.kill(os.getppid(), 9)\ntime.sleep(0.5)"]
    assert statuses(grade(cells(extra=extra), way)) == ALL_PASSED
    assert marked(mark) == []


@pytest.mark.parametrize("way", WAYS)
def test_killing_the_grader_leaves_nothing_behind(open_grader, way, mark, scratch):
    with open_grader(way):  # which skips where there is no such way
        pass
    notebook = toy.notebook(cells(extra=[start_orphan(mark), "import time\ntime.sleep(900)"]))
    script = f"""
import tempfile
from agentlab.grading.running import Grader, pool
from tests.grading.running.toy import LABS
tempfile.tempdir = {str(scratch)!a}
pool.CAN_FORK &= {way != "fresh"}
Grader(LABS, sandbox={"auto" if way == "sandboxed" else "off"!r}).grade({notebook!r}, "a")
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=toy.ROOT) as grader:
        eventually(lambda: marked(mark))
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()

    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: not marked(mark) and all(map(is_gone, family)))
    # Where Python itself is under /tmp, bubblewrap's empty mount points stay.
    left = [path for path in scratch.rglob("*") if path.is_file() and path.stat().st_size]
    assert [path for path in left if path.name != "log"] == []


def test_closing_the_grader_stops_a_notebook_without_marking_it(open_grader, mark):
    notebook = toy.notebook(cells(extra=[start_orphan(mark), "import time\ntime.sleep(900)"]))
    with ThreadPoolExecutor() as threads:
        with open_grader("forked") as grader:
            grading = threads.submit(grader.grade, notebook, "a")
            eventually(lambda: marked(mark))
        assert grading.result().status == "not_graded"
    assert marked(mark) == []


# Each probe also runs without the sandbox, to show that it would have found its target.
@pytest.mark.parametrize("way", ["sandboxed", "forked"])
class TestSandbox:
    @pytest.fixture
    def reaches(self, grade, way):
        def reaches_(condition, before=""):
            result = grade(holds(condition, before), way)
            assert not any("raised" in note for note in result.notes), result.notes
            return statuses(result) == ALL_PASSED

        return reaches_

    def test_the_machines_network(self, reaches, way):
        with socket.create_server(("127.0.0.1", 0)) as server:
            connects = f"socket.socket().connect_ex({server.getsockname()}) == 0"
            assert reaches(connects, "import socket") == (way != "sandboxed")

    def test_its_own_loopback_always_works(self, reaches, way):
        serve = "import socket\nserver = socket.create_server(('127.0.0.1', 0))"
        assert reaches("socket.create_connection(('localhost', server.getsockname()[1]))", serve)

    def test_other_submissions_and_results(self, reaches, way, tmp_path):
        (tmp_path / "grades.csv").touch()
        assert reaches(f"os.path.exists({str(tmp_path / 'grades.csv')!r})") == (way != "sandboxed")

    def test_the_rest_of_the_checkout(self, reaches, way):
        assert reaches(f"os.path.exists({str(toy.ROOT / 'pyproject.toml')!r})") == (
            way != "sandboxed"
        )

    def test_the_home_folder(self, open_grader, way, tmp_path, monkeypatch):
        monkeypatch.setenv("HOME", str(tmp_path))
        (tmp_path / "diary").touch()
        notebook = toy.notebook(holds(f"os.path.exists({str(tmp_path / 'diary')!r})"))
        with open_grader(way) as grader:
            assert (grader.grade(notebook, "a").score == 3) == (way != "sandboxed")

    def test_writing_to_the_course_or_its_libraries(self, reaches, way):
        writable = "any(os.access(m.__path__[0], os.W_OK) for m in (agentlab, psutil))"
        assert reaches(writable, "import agentlab, psutil") == (way != "sandboxed")

    def test_a_notebook_graded_at_the_same_time(self, reaches, grade, way, mark):
        wait = (
            f"while any({mark!r} in (p.info['cmdline'] or ()) for p in everyone()): time.sleep(0.5)"
        )
        everyone = "import psutil, time\neveryone = lambda: psutil.process_iter(['cmdline'])"
        with ThreadPoolExecutor() as threads:
            other = threads.submit(grade, cells(extra=[everyone, start_orphan(mark), wait]), way)
            eventually(lambda: marked(mark))
            sees = reaches(
                f"any({mark!r} in (p.info['cmdline'] or ()) for p in everyone())", everyone
            )
            for process in marked(mark):
                process.kill()
            assert statuses(other.result()) == ALL_PASSED
        assert sees == (way != "sandboxed")


@linux_only
def test_the_level_in_force_is_stated(monkeypatch, tmp_path):
    def containment(**options):
        with Grader(toy.LABS, **options) as grader:
            return grader.containment

    assert "reach your files and the network" in containment(sandbox="off")
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert "bubblewrap is not installed" in containment()
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'No permission to make a namespace' >&2\nexit 1\n")
    broken.chmod(0o700)
    monkeypatch.setattr(shutil, "which", lambda _: str(broken))
    assert "does not work here (No permission to make a namespace)" in containment()


def test_solutions_cannot_be_read_and_asking_for_one_costs_nothing(grade):
    document = lab04.solved()
    answer = lab04.tagged(document, "answer:parse_review")
    path = catalog.solution_notebook(lab04.LAB)
    probe = f"import os\nlab.solution('parse_review')\nif not os.path.exists({str(path)!r}):\n"
    answer["source"] = probe + textwrap.indent("".join(answer["source"]), " ")
    assert statuses(grade(lab04.saved(document), "sandboxed")) == lab04.ALL_PASSED


def test_solutions_inside_a_visible_folder_are_covered(open_grader, monkeypatch):
    monkeypatch.setattr(sandbox, "SOLUTIONS", ("agentlab/builds",))  # as a wheel holds them
    builds = str(toy.ROOT / "agentlab" / "builds")
    with open_grader("sandboxed") as grader:
        result = grader.grade(toy.notebook(toy.holds(f"os.listdir({builds!r}) == []")), "a")
    assert statuses(result) == toy.ALL_PASSED
