"""Several files at once, interruptions, and a cluster that loses a worker."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from agentlab.cli import grade as grade_command
from agentlab.core import AgentlabError
from agentlab.grading.batch import cluster, marking
from tests.grading.batch.handins import SHOUTS, THREE, TWO, lab04, marks, write

EXPECTED = [("a", 3), ("b", 2), ("c", 3), ("d", 2), ("e", 3)]
PATIENCE = 240


def write_class(folder):
    """Each notebook logs that it ran. The third then waits until the file `go` exists."""
    for name, score in EXPECTED:
        first_cell = f"""
import os, pathlib, time
folder = pathlib.Path({str(folder)!r})
with open(folder / "ran", "a") as log:
    log.write({name!r})
if {name!r} == "c" and not (folder / "go").exists():
    (folder / "pid").write_text(str(os.getpid()))
    (folder / "pid").rename(folder / "waiting")
    while not (folder / "go").exists():
        time.sleep(0.05)
"""
        answers = {} if score == 3 else {"parse_review": SHOUTS}
        write(folder / "in", {f"{name}.ipynb": lab04(first_cell, **answers)})


@contextmanager
def started(folder, module, *words, **options):
    command = [sys.executable, "-m", module, *map(str, words)]
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("words", [("--jobs", 1), ("--jobs", 3), ()])
def test_jobs_files_are_under_way_at_once(words, grade, engine, out):
    jobs = words[1] if words else grade_command._cores()
    together, threads = threading.Barrier(jobs, timeout=PATIENCE), set()
    engine.before = lambda name: (threads.add(threading.get_ident()), together.wait())
    grade({f"{number}.ipynb": THREE for number in range(2 * jobs)}, *words)
    assert [score for _, score in marks(out)] == [3] * 2 * jobs
    assert len(threads) == jobs


def test_only_what_changed_is_graded_again(grade, engine, out, monkeypatch):
    def graded(files, *words):
        engine.seen = []
        grade(files, *words)
        return sorted(engine.seen)

    grade({"ada.ipynb": THREE, "bo.ipynb": TWO})
    later = {"ada.ipynb": THREE, "bo.ipynb": THREE, "cy.ipynb": TWO}
    assert graded(later) == ["bo.ipynb", "cy.ipynb"]
    assert graded(later) == []
    assert marks(out) == [("ada", 3), ("bo", 3), ("cy", 2)]
    assert graded({"ada.ipynb": THREE}, "--seed", 1) == ["ada.ipynb"]
    monkeypatch.setattr(marking, "checks_version", lambda: "a newer course")
    assert graded(later) == sorted(later)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_batch_resumes(name, agentlab, out, tmp_path):
    write_class(tmp_path)
    words = ("grade", "in", "--out", out, "--sandbox", "off")
    with started(
        tmp_path,
        *("agentlab", *words, "--jobs", 1),
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((tmp_path / "waiting").exists, process)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, name))
        printed = process.communicate(timeout=PATIENCE)[1].decode()
    if name == "SIGINT":
        assert process.returncode == 130
        assert "Run the same command again" in printed and "Traceback" not in printed
    wait_until(lambda: all(map(is_gone, family)))
    assert not (out / "grades.csv").exists()

    (tmp_path / "go").touch()
    (tmp_path / "ran").unlink()
    done = agentlab(*words, "--jobs", 2)
    assert "Resuming: 2 files graded already." in done.stderr
    assert marks(out) == EXPECTED
    assert set((tmp_path / "ran").read_text()) == set("cde")


@contextmanager
def dask_cluster(folder, workers):
    """A scheduler and its workers, each a process of its own, on loopback alone."""
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", "scheduler.json"]
    file = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *words):
            return stack.enter_context(started(folder, "dask", role, *options, *words))

        scheduler = start("scheduler", "--port", 0)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), scheduler)
        words = ("--no-nanny", "--nthreads", 1, "--local-directory", folder)
        processes = [start("worker", *words) for _ in range(workers)]
        yield json.loads(file.read_text())["address"], scheduler, processes


def test_a_cluster_that_loses_a_worker_gives_the_same_marks(out, tmp_path):
    distributed = pytest.importorskip("distributed")
    write_class(tmp_path)
    with dask_cluster(tmp_path, workers=2) as (address, _, workers):
        with distributed.Client(address, timeout=PATIENCE) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        words = ("grade", "in", "--out", out, "--sandbox", "off", "--scheduler", address)
        with started(tmp_path, "agentlab", *words) as process:
            wait_until((tmp_path / "waiting").exists, process)
            kernel = psutil.Process(int((tmp_path / "waiting").read_text()))
            (busy,) = (one for one in workers if one.pid in [p.pid for p in kernel.parents()])
            busy.kill()
            wait_until(lambda: is_gone(kernel))
            (tmp_path / "go").touch()
            assert process.wait(PATIENCE) == 0
        (survivor,) = (one for one in workers if one is not busy)
        assert psutil.Process(survivor.pid).children() == []
    assert marks(out) == EXPECTED
    assert (tmp_path / "ran").read_text().count("c") == 2


def test_a_lost_scheduler_stops_the_batch_and_loses_no_mark(agentlab, out, tmp_path):
    pytest.importorskip("distributed")
    write_class(tmp_path)
    words = ("grade", "in", "--out", out, "--sandbox", "off")
    with (
        dask_cluster(tmp_path, workers=1) as (address, scheduler, _),
        started(
            tmp_path, "agentlab", *words, "--scheduler", address, stderr=subprocess.PIPE
        ) as process,
    ):
        wait_until((tmp_path / "waiting").exists, process)
        scheduler.kill()
        printed = process.communicate(timeout=PATIENCE)[1].decode()
    assert process.returncode == 2 and "Lost the scheduler" in printed
    (tmp_path / "go").touch()
    assert "Resuming" in agentlab(*words).stderr
    assert marks(out) == EXPECTED


def test_a_scheduler_that_is_not_there_is_a_clear_error(grade, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(AgentlabError, match="Cannot reach a Dask scheduler"):
            grade({"ada.ipynb": THREE}, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}")


def test_without_dask_the_error_names_the_extra(grade, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(AgentlabError, match="--extra cluster"):
        grade({"ada.ipynb": THREE}, "--scheduler", "unused")
