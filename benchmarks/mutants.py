"""How many small mistakes in the solutions do the checks catch?

    python -m benchmarks.mutants [LAB...] [--again]

A survivor is explained in tests/labs/labNN/survivors.toml, under its exercise's id, as one of:

    "same: ..."      no caller can tell it from the solution, so it is not counted
    "allowed: ..."   it behaves differently, in a way that the brief leaves open
    "missed: ..."    it is wrong, and the check does not see it

Verdicts are kept in .mutants/ until an answer's text changes. `--again` tries the survivors once
more, which is enough after making a check stricter. Delete the folder to try everything.
"""

import hashlib
import json
import os
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agentlab.checking import Exercise, Lab, judge
from agentlab.course import catalog
from agentlab.workshop.authoring.reading import answer_in, read, tagged
from benchmarks.mutations import mutants

LAB_TESTS = Path(__file__).parents[1] / "tests" / "labs"
KEPT = Path(__file__).parents[1] / ".mutants"
START_AGAIN = 75  # a mutant would not stop, so its process ends


def mutants_of(lab: Lab) -> Iterator[tuple[Exercise, str, str, Path]]:
    """Each mutant's exercise, name and source, and the file that keeps its verdict."""
    for exercise in lab.exercises:
        solution = tagged(read(catalog.solution_notebook(lab)), f"answer:{exercise.id}").source
        for name, source in mutants(solution).items():
            digest = hashlib.sha256(source.encode()).hexdigest()[:16]
            yield exercise, name, source, KEPT / f"{lab.id}-{exercise.id}-{digest}"


def is_caught(lab: Lab, exercise: Exercise, source: str | None) -> tuple[bool, bool]:
    """Whether seed 0, which a learner gets, refuses it; and whether it is still running."""
    try:
        answer = answer_in(catalog.solution_notebook(lab), lab, exercise, source)
    except Exception:
        return True, False
    for criterion in exercise.criteria:
        verdict = judge(replace(exercise, criteria=[criterion]), answer)
        if not verdict.passed:
            return True, verdict.still_running
    return False, False


def try_mutants(lab: Lab) -> int:
    waiting = [mutant for mutant in mutants_of(lab) if not mutant[3].exists()]
    for exercise in lab.exercises:
        own = [(source, kept) for of, _, source, kept in waiting if of is exercise]
        for source, kept in own:
            caught, is_running = is_caught(lab, exercise, source)
            kept.write_text(json.dumps(caught))
            if is_running:
                return START_AGAIN
        # If a mutant had spoilt this process, every later one would seem to be caught.
        if own and is_caught(lab, exercise, None)[0]:
            for _, kept in own:
                kept.unlink()
            print(f"Lab {lab.id}: the solution of {exercise.id} fails after its mutants.")
            return 1
    return 0


def measure(lab: Lab, again: bool) -> Counter[str]:
    files = [kept for *_, kept in mutants_of(lab)]
    for kept in files:
        if again and kept.exists() and not json.loads(kept.read_text()):
            kept.unlink()
    while not all(kept.exists() for kept in files):
        command = [sys.executable, "-m", __spec__.name, "--worker", lab.id]
        if subprocess.run(command, stderr=subprocess.DEVNULL).returncode not in (0, START_AGAIN):
            raise SystemExit(f"Lab {lab.id} could not be measured. Try: {' '.join(command)}")
    notes = LAB_TESTS / f"lab{lab.id}" / "survivors.toml"
    explained = tomllib.loads(notes.read_text(encoding="utf-8")) if notes.exists() else {}
    counts: Counter[str] = Counter()
    for exercise, name, _, kept in mutants_of(lab):
        if json.loads(kept.read_text()):
            counts["caught"] += 1
        elif why := explained.get(exercise.id, {}).pop(name, ""):
            counts[why.partition(":")[0]] += 1
        else:
            counts["unexplained"] += 1
            print(f"  survives: [{exercise.id}] {json.dumps(name, ensure_ascii=False)}")
    for exercise_id, rest in explained.items():
        for name in rest:
            print(f"  explained, but no longer survives: [{exercise_id}] {name}")
    return counts


def describe(counts: Counter[str]) -> str:
    changed = counts.total() - counts["same"]
    rest = ", ".join(f"{n} {kind}" for kind, n in sorted(counts.items()) if kind != "caught")
    return (
        f"caught {counts['caught']} of {changed} ({counts['caught'] / (changed or 1):.1%}); {rest}"
    )


def main(words: list[str]) -> None:
    if "--help" in words:
        raise SystemExit(__doc__)
    KEPT.mkdir(exist_ok=True)
    labs = catalog.being_written([word for word in words if not word.startswith("--")])
    if "--worker" in words:
        status = try_mutants(labs[0])
        sys.stdout.flush()
        os._exit(status)  # a mutant's threads may never end
    total: Counter[str] = Counter()
    for lab in labs:
        counts = measure(lab, "--again" in words)
        print(f"Lab {lab.id}: {describe(counts)}", flush=True)
        total += counts
    print(f"All: {describe(total)}")


if __name__ == "__main__":
    main(sys.argv[1:])
