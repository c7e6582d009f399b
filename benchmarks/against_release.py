"""Everyday commands in this checkout, beside the same commands in another one.

    git worktree add ../release 0bc6b55 && (cd ../release && python -m uv sync)
    python -m benchmarks.against_release ../release [--tests]

The two take turns, and the median counts. `--tests` also runs each one's test suite once.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parents[1]
FILES = 20


def seconds(checkout, words):
    started = time.perf_counter()
    command = [checkout / ".venv/bin/python", "-m", *words]
    subprocess.run(command, cwd=checkout, check=True, capture_output=True)
    return time.perf_counter() - started


def compare(name, other, words, rounds, target):
    """`words` gives a checkout's command, for one round."""
    times = [[seconds(c, words(c)) for c in (other, HERE)] for _ in range(rounds)]
    before, after = map(statistics.median, zip(*times, strict=True))
    print(f"{name}: {before:.2f} s, then {after:.2f} s, or {after / before:.2f}× ({target})")


def grading(checkout, scratch):
    """Each checkout grades its own lab 04, into a new folder so that no result is reused."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "in").mkdir()
    (worked,) = checkout.glob("solutions/04_*.ipynb")
    for number in range(FILES):
        notebook = json.loads(worked.read_bytes())
        notebook["cells"].append({"cell_type": "code", "source": f"x = {number}"})
        (folder / "in" / f"learner{number}.ipynb").write_text(json.dumps(notebook))
    return ["agentlab", "grade", folder / "in", "--out", folder / "out"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--tests", action="store_true")
    args = parser.parse_args()
    other = args.other.resolve()
    compare("--help", other, lambda _: ["agentlab", "--help"], 11, "no target")
    compare("list", other, lambda _: ["agentlab", "list"], 11, "target: 0.5×")
    with tempfile.TemporaryDirectory() as scratch:
        compare(f"grade, {FILES} files", other, lambda c: grading(c, scratch), 7, "target: 1×")
    if args.tests:
        compare("tests", other, lambda _: ["pytest", "-n", "auto"], 1, "target: 0.6×")


if __name__ == "__main__":
    main()
