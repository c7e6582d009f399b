"""`agentlab grade` beside nbclient, nbgrader and Otter, on the same copies of lab 04.

Each grader runs as a command, with one worker and its start-up counted, and must arrive at the
right marks. nbgrader and Otter are installed in a temporary environment. Linux or macOS.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import nbformat

from agentlab.course import catalog

LAB = catalog.get_lab("04")
PEERS = ("nbgrader==0.9.6", "otter-grader==7.0.0")
TARGETS = {"nbclient": 4, "nbgrader autograde": 8, "otter run": 20}
OTTER_FILES = 4  # it takes one command a file, so more files would not change its cost a file
NBCLIENT = """
import sys, nbclient, nbformat
for path in sys.argv[1:]:
    cells = nbclient.execute(nbformat.read(path, 4), allow_errors=True).cells
    checks = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade")]
    print(sum(all(o.output_type != "error" for o in cell.outputs) for cell in checks))
"""
OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = {id!r}

@test_case(points=1)
def test(env):
    env["lab"].check({id!r}, env[{name!r}])
"""


def tagged(notebook, tag):
    return next(cell for cell in notebook.cells if tag in cell.metadata.get("tags", ()))


class Bench:
    def __init__(self, folder):
        self.folder, self.peers = folder, folder / "peers" / "bin"
        self.cpu = self.wall = 0.0

    def run(self, *command):
        """Run a command, and keep its cost and that of all its processes."""
        # The peers see a failed check only if it raises.
        settings = {"AGENTLAB_STRICT": "1", "JUPYTER_DATA_DIR": str(self.folder / "jupyter")}
        if Path(command[0]).parent == self.peers:
            settings["PATH"] = os.pathsep.join([str(self.peers), *os.get_exec_path()])
        cpu, wall = sum(os.times()[2:4]), time.perf_counter()
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | settings, capture_output=True, text=True
        )
        self.cpu += sum(os.times()[2:4]) - cpu
        self.wall += time.perf_counter() - wall
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr if "--sandbox" in command else done.stdout

    def install_peers(self):
        self.run(sys.executable, "-m", "venv", "peers")
        python = self.peers / "python"
        if uv := shutil.which("uv"):
            self.run(uv, "pip", "install", "--python", python, *PEERS)
        else:
            self.run(python, "-m", "pip", "install", *PEERS)
        # Their kernels import the course from this environment.
        link = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
        (next(self.peers.parent.glob("lib/*/site-packages")) / "course.pth").write_text(link)

    def set_assignment(self):
        """Tell each peer about the exercises, and return the notebook that learners get."""
        notebook = nbformat.read(catalog.learner_notebook(LAB), 4)
        for name in ("tests", "source/lab"):
            (self.folder / name).mkdir(parents=True)
        for exercise in LAB.exercises:
            test = OTTER_TEST.format(id=exercise.id, name=exercise.name)
            (self.folder / "tests" / f"{exercise.id}.py").write_text(test)
            for kind, is_check in (("answer", False), ("check", True)):
                tagged(notebook, f"{kind}:{exercise.id}").metadata["nbgrader"] = {
                    **{"schema_version": 3, "grade_id": f"{kind}_{exercise.id}", "task": False},
                    **{"solution": not is_check, "grade": is_check, "locked": is_check},
                    **({"points": 1} if is_check else {}),
                }
        nbformat.write(notebook, self.folder / "source/lab/work.ipynb")
        self.run(self.peers / "nbgrader", "generate_assignment", "lab")
        self.run(self.peers / "otter", "generate")
        return nbformat.read(self.folder / "release/lab/work.ipynb", 4)

    def hand_in(self, notebook, count):
        """Write notebooks that all differ, every third with a wrong answer. Return their marks."""
        for name in ("submitted", "autograded"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        worked, marks = nbformat.read(catalog.solution_notebook(LAB), 4), {}
        for number in range(count):
            for exercise in LAB.exercises:
                answer = tagged(notebook, f"answer:{exercise.id}")
                answer.source = f"# {number}\n" + tagged(worked, f"answer:{exercise.id}").source
            if is_wrong := number % 3 == 2:
                answer.source = f"# {number}\ndef {exercise.name}(*args, **options): pass"
            path = self.folder / f"submitted/learner{number:04}/lab/work.ipynb"
            path.parent.mkdir(parents=True)
            nbformat.write(notebook, path)
            marks[path] = len(LAB.exercises) - is_wrong
        return marks

    def agentlab(self, sandbox):
        out = Path(tempfile.mkdtemp(dir=self.folder))
        options = ("--out", out, "--jobs", "1", "--sandbox", sandbox)
        said = self.run(sys.executable, "-m", "agentlab", "grade", "submitted", *options)
        if sandbox == "auto" and "in a bubblewrap sandbox" not in " ".join(said.split()):
            return None
        return self.column(out / "grades.csv", "file")

    def nbclient(self, paths):
        return [int(mark) for mark in self.run(sys.executable, "-c", NBCLIENT, *paths).split()]

    def nbgrader(self, paths):
        self.run(self.peers / "nbgrader", "autograde", "lab")
        cost = self.cpu, self.wall
        self.run(self.peers / "nbgrader", "export")
        self.cpu, self.wall = cost  # only grading counts
        return self.column(self.folder / "grades.csv", "student_id")

    def otter(self, paths):
        marks = []
        for path in paths[:OTTER_FILES]:
            self.run(self.peers / "otter", "run", "--autograder", "autograder.zip", path)
            tests = json.loads((self.folder / "results.json").read_text())["tests"]
            marks.append(sum(test.get("score", 0) for test in tests))
        return marks

    def column(self, path, order):
        rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
        return [float(row["score"]) for row in sorted(rows, key=lambda row: row[order])]

    def measure(self, notebook, count, without=None):
        """Each grader's CPU and wall seconds a file."""
        marks, costs = self.hand_in(notebook, count), {}
        graders = {
            "agentlab, sandbox off": lambda _: self.agentlab("off"),
            "agentlab, bubblewrap": lambda _: self.agentlab("auto"),
            **dict(zip(TARGETS, (self.nbclient, self.nbgrader, self.otter), strict=True)),
        }
        graders.pop(without, None)
        for name, grade in graders.items():
            self.cpu = self.wall = 0.0
            if (given := grade(list(marks))) is not None:
                right = list(marks.values())[: OTTER_FILES if grade == self.otter else None]
                assert given == right, f"{name} gave the marks {given}"
                costs[name] = (self.cpu / len(right), self.wall / len(right))
        return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20)
    count = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        bench.install_peers()
        notebook = bench.set_assignment()
        # Nobody is timed while compiling bytecode. Otter's was compiled by `otter generate`.
        bench.measure(notebook, 1, without="otter run")
        costs = bench.measure(notebook, count)
    print(f"Lab 04, {count} files (Otter: the first {min(count, OTTER_FILES)}), one worker.")
    print("Seconds a file, start-up included:")
    for name, (cpu, wall) in costs.items():
        print(f"  {name:24}{cpu:7.2f} CPU{wall:7.2f} wall")
    for ours in [name for name in costs if name not in TARGETS]:
        print(f"{ours}: times as fast as")
        for peer, target in TARGETS.items():
            cpu, wall = (theirs / own for theirs, own in zip(costs[peer], costs[ours], strict=True))
            print(f"  {peer:24}{cpu:7.1f} CPU{wall:7.1f} wall   (target {target})")


if __name__ == "__main__":
    main()
