"""The flags of `agentlab grade`: how they scale, how often they are false, and what they catch.

Run it from the top of a checkout, since it reads the right answers kept in tests/labs.
"""

import ast
import random
import sys
import time
from collections import Counter
from pathlib import Path

from agentlab.course import catalog
from agentlab.grading.audit import find_flags
from agentlab.grading.for_course import demonstrations, solutions

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.grading.copies import DISGUISES, disguised, result_of, right_answers

LABS = catalog.all_labs()
TARGET = 12


def flags_of(results):
    return find_flags(results, LABS, solutions, demonstrations)


def a_class(size):
    """Lab 04: a tenth copy the solution, a tenth copy each other, and the rest all differ."""
    lab, rng = catalog.get_lab("04"), random.Random(0)
    kept = list(right_answers(lab))
    for learner in range(size):
        answers = {}
        for key, solution in solutions(lab).items():
            tree = ast.parse(rng.choice([code for id_, _, code in kept if id_ == key]))
            if learner % 10 > 1:
                tree.body[-1].body.insert(0, ast.parse(f"assert {learner}").body[0])
            code = ast.unparse(tree) if learner % 10 else solution
            answers[key] = disguised(code, "names", seed=learner)
        yield learner, result_of(lab, answers)


def speed():
    classes, seconds = {size: list(a_class(size)) for size in (100, 1_000)}, {}
    for size, results in 5 * list(classes.items()):
        began = time.process_time()
        flags_of(results)
        seconds[size] = min(seconds.get(size, 1e9), time.process_time() - began)
    for size, taken in seconds.items():
        print(f"{size:5,} files of lab 04: {taken:.2f} CPU seconds, the best of five")
    print(f"Ratio: {seconds[1_000] / seconds[100]:.1f} (target: at most {TARGET})\n")


def false_flags():
    results = [
        (name, result_of(lab, {key: code}))
        for lab in LABS
        for key, name, code in right_answers(lab)
    ]
    flags = flags_of(results)
    print(
        f"{len(results)} right answers, each as a learner: {dict(Counter(f.kind for f in flags))}"
    )
    for flag in flags:
        print(f"  {flag.kind:10} {flag.learner}")


def detection():
    published = [(lab, key, code) for lab in LABS for key, code in solutions(lab).items()]
    kept = [(lab, key, code) for lab in LABS for key, _, code in right_answers(lab)]
    print(f"\n{'Changed':30}Of {len(published)} solutions   Of {len(kept)} shared answers")
    for how in DISGUISES:
        copied = flags_of((0, result_of(lab, {k: disguised(c, how)})) for lab, k, c in published)
        pairs = [
            ((number, side), result_of(lab, {key: text}))
            for number, (lab, key, code) in enumerate(kept)
            for side, text in enumerate((code, disguised(code, how)))
        ]
        sides = Counter(flag.learner[0] for flag in flags_of(pairs))
        print(f"{how:30}{len(copied):16}{list(sides.values()).count(2):24}")


if __name__ == "__main__":
    speed()
    false_flags()
    detection()
