import sys
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import pytest

from agentlab.course.catalog import LABS, get_lab
from agentlab.grading.for_course import demonstrations
from agentlab.grading.running import Grader, pool
from tests.grading.running import toy


@pytest.fixture(scope="session")
def open_grader():
    """Open a grader that is "sandboxed", "forked" (no sandbox) or "fresh" (as on Windows)."""

    def open_(way, labs=toy.LABS, **options):
        options["demonstrations"] = lambda lab: demonstrations(lab) if lab.id in LABS else ()
        if way != "fresh" and sys.platform != "linux":
            if way == "sandboxed":
                pytest.skip("bubblewrap runs on Linux only")
            way = "fresh"
        with patch.object(pool, "CAN_FORK", way != "fresh"):
            grader = Grader(labs, sandbox="auto" if way == "sandboxed" else "off", **options)
        if way == "sandboxed" and "in a bubblewrap sandbox" not in grader.containment:
            pytest.skip(grader.containment)
        return grader

    return open_


@pytest.fixture(scope="session")
def kept_grader(open_grader):
    """Graders that serve every test, so each also shows that the one before left no trace."""
    with ExitStack() as stack:

        @cache
        def kept(way="forked", limits=None):
            labs = [*toy.LABS, get_lab("04")]
            return stack.enter_context(open_grader(way, labs, limits=limits))

        yield kept


@pytest.fixture(scope="session")
def grade(kept_grader):
    """Grade a list of cells, or a file's bytes."""

    def grade_(content, way="forked", limits=None, name="work.ipynb", companions=None):
        data = content if isinstance(content, bytes) else toy.notebook(content)
        return kept_grader(way, limits).grade(data, name, companions)

    return grade_
