"""What the mock's experts know about Python. They parse the code, and never run it."""

from agentlab.course.lab14.roles.analysis import performance, security, style
from agentlab.course.lab14.roles.analysis.code import Code, Flaw

__all__ = ["Code", "Flaw", "analyse"]

RULES = {"security": security.flaws, "performance": performance.flaws, "style": style.flaws}
WORST_FIRST = ("high", "medium", "low")


def analyse(code: Code, area: str) -> list[Flaw]:
    """The flaws of one area, worst first. A line is not cited twice for the same reason."""
    found: dict[tuple[int, str], Flaw] = {}
    for node in code.nodes:
        for flaw in RULES[area](code, node):
            found.setdefault((flaw.line, flaw.message), flaw)
    return sorted(found.values(), key=lambda flaw: (WORST_FIRST.index(flaw.severity), flaw.line))
