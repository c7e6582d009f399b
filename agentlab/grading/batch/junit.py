"""Results as JUnit XML, which CI services show as a list of tests."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from agentlab.grading.batch.wording import STATUS_WORDS, explain

if TYPE_CHECKING:
    from agentlab.grading.running import Result

# XML 1.0 cannot hold these even as escapes, and a learner's colour codes include the first kind.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
ELEMENTS = {"failed": "failure", "not_attempted": "failure", "error": "error", "timeout": "error"}


def junit_xml(results: Iterable["Result"]) -> str:
    """One suite for each result and one test for each exercise."""
    return "".join(junit_parts(("", result) for result in results))


def junit_parts(named_results: Iterable[tuple[str, "Result"]]) -> Iterator[str]:
    """The same document a suite at a time, so that a class is never in memory at once."""
    yield '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="agentlab">\n'
    for name, result in named_results:
        suite = _suite(name or (f"lab {result.lab}" if result.lab else "notebook"), result)
        ElementTree.indent(suite)
        yield NOT_XML.sub("\ufffd", ElementTree.tostring(suite, encoding="unicode")) + "\n"
    yield "</testsuites>\n"


def _suite(name: str, result: "Result") -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=name)
    if result.status != "graded":
        # One error and no exercises: a build must not pass, and no exercise has failed.
        case = ElementTree.SubElement(suite, "testcase", classname=name, name="not graded")
        ElementTree.SubElement(case, "error", type="not_graded", message=result.reason or "")
    else:
        for verdict in result.verdicts:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=verdict.id)
            if not verdict.passed:
                tag, message = ELEMENTS[verdict.status], STATUS_WORDS[verdict.status]
                problem = ElementTree.SubElement(case, tag, type=verdict.status, message=message)
                problem.text = explain(verdict)
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(suite.findall("*/error"))))
    suite.set("skipped", "0")
    return suite
