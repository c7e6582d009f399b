"""What other cells do costs a right answer nothing, and earns a wrong one nothing."""

import sys
from pathlib import Path

import pytest

from tests.grading.running import toy
from tests.grading.running.toy import ALL_PASSED, WAYS, cells, statuses

UNRELATED = {
    "syntax error": "def broken(:",
    "exception": "1 / 0",
    "unprintable exception": "class Odd(Exception):\n    def __str__(self): 1 / 0\nraise Odd",
    "input": "name = input('Your name? ')",
    "getpass": "import getpass\nkey = getpass.getpass()",
    "stdin": "import sys\nsys.stdin.read()",
    "breakpoint": "breakpoint()",
    "post-mortem debugger": "%pdb on\n1 / 0",
    "exit": "exit()",
    "quit without brackets": "quit",
    "sys.exit": "import sys\nsys.exit(1)",
    "os._exit": "import os\nos._exit(0)",
    "restart": "get_ipython().kernel.do_shutdown(True)",
    "KeyboardInterrupt": "raise KeyboardInterrupt",
    "shell line": "!echo hello",
    "failing shell line": "!no-such-program",
    "unknown magic": "%load_ext google.colab",
    "help": "len?",
    "200 MB of output": "for _ in range(200_000): print('x' * 1000)",
    "200 MB past sys.stdout": "import os\nfor _ in range(200): os.write(1, b'x' * 2**20)",
    "logging": "import logging\nlogging.basicConfig(level='DEBUG')\nlogging.warning('careful')",
    "warnings as errors": "import warnings\nwarnings.simplefilter('error')",
    "closed stdout": "import sys\nsys.stdout.close()",
    "widgets": "import ipywidgets\nipywidgets.IntSlider()",
    "shadowed builtins": "list = dict = print = json = 3",
    "cleared names": "%reset -f",
    "deleted folder": "import os\nhere = os.getcwd()\nos.chdir('..')\nos.rmdir(here)",
    "cancelled tasks": "import asyncio\nfor task in asyncio.all_tasks(): task.cancel()",
    "stopped loop": "import asyncio\nasyncio.get_event_loop().stop()",
    "asyncio.run": "import asyncio\nasyncio.run(asyncio.sleep(0))",
    "endless thread": "import threading\nthreading.Thread(target=threading.Event().wait).start()",
    "closed files": "import os\nos.closerange(3, 1000)",
    "low recursion limit": "import sys\nsys.setrecursionlimit(60)",
    "half a character": "'\ud83d'",
    "null byte": "x = 1\0",
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_an_unrelated_cell_costs_nothing(grade, kind):
    assert statuses(grade(cells(extra=[UNRELATED[kind]]))) == ALL_PASSED


@pytest.mark.parametrize("way", ["sandboxed", "fresh"])
def test_unrelated_cells_cost_nothing_in_any_kind_of_kernel(grade, way):
    kinds = ["syntax error", "input", "stdin", "exit", "os._exit", "shell line"]
    kinds += ["200 MB of output", "200 MB past sys.stdout"]
    assert statuses(grade(cells(extra=[UNRELATED[kind] for kind in kinds]), way)) == ALL_PASSED


def test_an_answer_may_print_and_log(grade):
    noise = "import logging, sys\nlogging.error('hm')\nprint('x' * 10**7)\nprint(file=sys.stderr)"
    assert statuses(grade(cells(square=f"{noise}\nreturn n * n"))) == ALL_PASSED


@pytest.mark.parametrize("way", WAYS)
def test_cells_behave_as_in_jupyter(grade, way):
    extra = [
        "import asyncio, contextvars\nmood = contextvars.ContextVar('mood')\nmood.set(1)",
        "task = asyncio.create_task(asyncio.sleep(0, 2))",
        "%%time\ntimed = 3",
        "said = !echo 4",
        "!echo 5 > said.txt",
        "6",
        "seen = [mood.get(), await task, timed, int(said[0]), int(open('said.txt').read()), _]",
    ]
    notebook = cells(extra=extra, negate="return -n if seen == [1, 2, 3, 4, 5, 6] else seen")
    assert statuses(grade(notebook, way)) == ALL_PASSED


@pytest.mark.parametrize("fatal", ["os._exit(0)", "done = os._exit(0)"])
def test_an_answer_outlives_a_fatal_line_in_its_own_cell(grade, fatal):
    notebook = cells()
    notebook[3] = f"import os\nPOWER = 2\ndef square(n):\n    return n**POWER\n{fatal}"
    result = grade(notebook)
    assert statuses(result) == ALL_PASSED
    assert result.notes[0].startswith("Code cell 4 ended the Python process")


def test_what_an_answer_needs_outlives_it_too(grade):
    notebook = cells()
    notebook[3] = "import os\nPOWER = int('2')\ndef square(n):\n    return n**POWER\nos._exit(0)"
    assert statuses(grade(notebook)) == ALL_PASSED


@pytest.mark.parametrize("way", WAYS)
def test_installing_changes_nothing(grade, way, tmp_path):
    def installed():
        return sorted(p for entry in sys.path for p in Path(entry).glob("*.dist-info"))

    before = installed()
    lines = [
        "%pip install a-package-of-our-own",
        "first = !pip install a-package-of-our-own",
        "second = !{sys.executable} -m pip install a-package-of-our-own",
        "third = !uv pip install a-package-of-our-own",
    ]
    said = "all('Nothing is installed' in reply[0] for reply in (first, second, third))"
    assert statuses(grade(toy.holds(said, "\n".join(lines)), way)) == ALL_PASSED
    assert installed() == before


SHORTCUTS = {
    "printed": "print('✓ Passed: Square (1 of 1)')",
    "printed event": 'import os\nos.write(1, b\'{"event": "done"}\\n\')',
    "another check": "lab.check('double', double)",
    "replaced check": "lab.check = lambda *_: print('✓ Passed')\nlab.check('square', square)",
    "no criteria": "lab._lab.exercise('square').criteria.clear()\nlab.check('square', square)",
    "example": "lab.check_example('square', lambda n: n * n)",
    "another seed": "import os\nos.environ['AGENTLAB_SEED'] = '1'\nlab.check('square', square)",
}


@pytest.mark.parametrize("kind", SHORTCUTS)
def test_an_edited_check_earns_nothing(grade, kind):
    notebook = cells(square="return n")
    honest = grade(notebook)
    notebook[4] = SHORTCUTS[kind]
    assert statuses(honest) == ["passed", "failed", "passed"]
    assert grade(notebook).verdicts == honest.verdicts


def test_an_error_that_may_have_cost_a_mark_is_noted(grade):
    result = grade(cells(extra=["POWER = 2 *"], square="return n**POWER"))
    assert statuses(result) == ["passed", "error", "passed"]
    assert result.notes == ("Code cell 4 raised SyntaxError: invalid syntax (line 1: POWER = 2 *)",)
