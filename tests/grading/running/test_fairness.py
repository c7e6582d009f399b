"""Each verdict is the better of Run All's and a check of the documented name at the end.

Where a cell fails, it may be better still, since the grader runs the rest of that cell.
"""

import ast
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyter_client.manager import start_new_kernel

from agentlab.checking.verdict import BEST_FIRST
from tests.grading.running import lab04, toy
from tests.grading.running.toy import statuses

LISTEN = """
from agentlab.checking import referee
class Listener(referee.Referee):
    heard = []
    def rule(self, lab, exercise, answer):
        verdict = super().rule(lab, exercise, answer)
        self.heard.append((verdict.id, verdict.status))
        return verdict
referee.current = Listener()
get_ipython().reset()
"""
HEARD = "__import__('agentlab.checking.referee').checking.referee.current.heard"


@pytest.fixture(scope="module")
def run_all(tmp_path_factory):
    """The verdicts that an ordinary Jupyter kernel gives. None of the grader is involved."""
    manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("jupyter"))

    def run(code, **options):
        return client.execute_interactive(
            code, allow_stdin=False, stop_on_error=False, output_hook=lambda _: None, **options
        )["content"]

    def verdicts(cells, lab, opening):
        closing = [f"lab.check({exercise.id!r}, {exercise.name})" for exercise in lab.exercises]
        has_failed = "error" in [run(code)["status"] for code in (LISTEN, *cells)]
        for code in (opening, *closing):
            run(code)
        reply = run("", user_expressions={"heard": HEARD})
        heard = ast.literal_eval(reply["user_expressions"]["heard"]["data"]["text/plain"])
        return has_failed, [
            min(
                (s for id_, s in heard if id_ == e.id), key=BEST_FIRST.index, default=BEST_FIRST[-1]
            )
            for e in lab.exercises
        ]

    run(f"import sys; sys.path.append({str(toy.ROOT)!r})")
    yield verdicts
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def additions(lab):
    """Cells that people add."""
    made = ["def broken(:", "1 / 0", "%reset -f", "lab = None", "input()", "x = await nothing"]
    for exercise in lab.exercises:
        id_, name = exercise.id, exercise.name
        made += [
            f"def {name}(*args): return 0",
            f"def {name}(*args): return 1 / 0",
            f"def {name}(*args): raise NotImplementedError",
            f"{name} = 3",
            f"del {name}",
            f"mine = {name}\ndel {name}",
            f"{name} = mine",
            f"lab.check({id_!r}, mine)",
            f"for _ in range(4): lab.check({id_!r}, {name})",
            f"lab.hint({id_!r})",
        ]
    return made


@st.composite
def edited(draw, cells, lab):
    cells = list(cells)
    names = [exercise.name for exercise in lab.exercises]
    for _ in range(draw(st.integers(1, 7))):
        that_matter = [n for n, cell in enumerate(cells) if any(name in cell for name in names)]
        if not that_matter:
            break
        here, there = draw(st.sampled_from([0, *that_matter])), draw(st.integers(1, len(cells)))
        match draw(st.sampled_from(["add", "delete", "copy", "move", "merge", "split", "comment"])):
            case "add":
                cells.insert(here + 1, draw(st.sampled_from(additions(lab))))
            case "delete":
                del cells[here]
            case "copy":
                cells.insert(there, cells[here])
            case "move":
                cells.insert(there, cells.pop(here))
            case "merge":
                cells[here : here + 2] = ["\n".join(cells[here : here + 2])]
            case "split":
                cells[here : here + 1] = cells[here].rsplit("\n", 1)
            case "comment":
                cells[here] = "# " + cells[here].replace("\n", "\n# ")
    return cells


def agree(grade, run_all, cells, lab, opening):
    result = grade(toy.notebook([*cells, "pass"], agentlab={"lab": lab.id}))
    has_failed, expected = run_all(cells, lab, opening)
    for ours, theirs in zip(statuses(result), expected, strict=True):
        is_better = BEST_FIRST.index(ours) < BEST_FIRST.index(theirs)
        assert ours == theirs or (has_failed and is_better)


@settings(max_examples=60)
@given(cells=st.one_of(edited(toy.cells(), toy.LAB), edited(toy.cells(square="0"), toy.LAB)))
def test_generated_edits(grade, run_all, cells):
    agree(grade, run_all, cells, toy.LAB, toy.opening())


@pytest.mark.parametrize("examples", [6, pytest.param(80, marks=pytest.mark.on_demand)])
def test_generated_edits_of_a_real_lab(grade, run_all, examples):
    @settings(max_examples=examples)
    @given(edited(lab04.code(lab04.solved()), lab04.LAB))
    def test(cells):
        agree(grade, run_all, cells, lab04.LAB, "import agentlab\nlab = agentlab.open_lab('04')")

    test()


def test_the_same_seed_gives_the_same_result_in_any_kernel(open_grader):
    luck = "import random\nreturn [random.random(), *{'a', 'b', 'c', 'd', 'e'}]"
    notebook = toy.notebook(toy.cells(square="return n", negate=luck))

    def results(way, seed, times=1):
        with open_grader(way, seed=seed) as grader, ThreadPoolExecutor(2) as threads:
            return list(threads.map(grader.grade, [notebook] * times, "abcd"))

    first, *others = [*results("forked", 7, times=4), *results("fresh", 7)]
    assert statuses(first) == ["passed", "failed", "failed"]
    assert others == [first] * 4
    assert results("forked", 8)[0].verdicts[1] != first.verdicts[1]


@pytest.mark.parametrize("call", ["lab.check(negate)", 'lab.check("negate")'])
def test_a_check_with_one_argument_counts(grade, call):
    assert statuses(grade([*toy.cells()[:-1], call])) == toy.ALL_PASSED
