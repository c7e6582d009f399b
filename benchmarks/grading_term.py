"""A term's first run, beside a rerun after one hand mark.

Each assignment is a Blackboard download of one lab, and no two files are alike. The default of
120 learners and 12 assignments takes several minutes; `--learners 10` is a quick check. Linux or
macOS.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from agentlab.course import catalog

LABS = ("00", "04")  # quick to grade, which makes the ratio harder to reach
LEAST_TIMES_AS_FAST = 20


def write_term(folder, learners, assignments):
    """Every fourth learner hands in the untouched lab, and every tenth is a day late."""
    course = ['timezone = "UTC"', 'blackboard = "gradebook.csv"', "late_penalty = 10"]
    header = ["Last Name", "First Name", "Username"]
    for week in range(1, assignments + 1):
        lab = catalog.get_lab(LABS[week % len(LABS)])
        course += ["[[assignment]]", f'name = "Week {week}"', f'labs = ["{lab.id}"]']
        course += [f'submissions = ["{week}.zip"]', "points = 10", "due = 2026-10-05"]
        header.append(f"Week {week} [Total Pts: 10 Score] |{week}")
        with zipfile.ZipFile(folder / f"{week}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(1, learners + 1):
                source = catalog.solution_notebook if number % 4 else catalog.learner_notebook
                notebook = json.loads(source(lab).read_bytes())
                notebook["cells"].append({"cell_type": "code", "source": f"x = {week}, {number}"})
                attempt = f"attempt_2026-10-0{5 if number % 10 else 6}-12-00-00"
                archive.writestr(f"Week {week}_u{number}_{attempt}_x.ipynb", json.dumps(notebook))
    rows = [",".join(header), *(f"{n},Learner,u{n}" for n in range(1, learners + 1))]
    (folder / "gradebook.csv").write_text("\n".join(rows))
    (folder / "course.toml").write_text("\n".join(course))


def run(folder, label, options):
    """Return the CPU and wall seconds, whether any notebook ran, and each learner's total."""
    command = [sys.executable, "-m", "agentlab", "grade", "--course", "course.toml", "--out", "out"]
    cpu, wall = sum(os.times()[2:4]), time.perf_counter()
    done = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
    cpu, wall = sum(os.times()[2:4]) - cpu, time.perf_counter() - wall
    assert done.returncode == 0, done.stderr
    print(f"{label:24}{cpu:8.1f} s CPU{wall:8.1f} s wall", flush=True)
    with (folder / "out" / "term.csv").open(encoding="utf-8", newline="") as file:
        totals = {row["learner"]: float(row["total"]) for row in csv.DictReader(file)}
    return cpu, wall, "Each notebook runs" in done.stderr, totals


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to grade.")
    parser.add_argument("--learners", type=int, default=120)
    parser.add_argument("--assignments", type=int, default=12)
    arguments, options = parser.parse_known_args()
    due = {
        f"Learner {n}": arguments.assignments * (0 if n % 4 == 0 else 10 if n % 10 else 9)
        for n in range(1, arguments.learners + 1)
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_term(folder, arguments.learners, arguments.assignments)
        *first, has_run, totals = run(folder, "The first run", options)
        assert has_run and totals == due
        (folder / "hand-marks.csv").write_text("learner,assignment,points,by\nu1,Week 1,7,Kim\n")
        *second, has_run, totals = run(folder, "After one hand mark", options)
        assert not has_run and totals == due | {"Learner 1": due["Learner 1"] - 3}
    cpu, wall = (one / other for one, other in zip(first, second, strict=True))
    is_missed = min(cpu, wall) < LEAST_TIMES_AS_FAST
    print(
        f"The rerun ran no notebook, and took 1/{cpu:.0f} of the CPU time and 1/{wall:.0f} of the "
        f"wall time (at most 1/{LEAST_TIMES_AS_FAST}){': MISSED' if is_missed else ''}"
    )
    return is_missed


if __name__ == "__main__":
    sys.exit(main())
