"""One exercise's answer and explanation, read from the worked notebook."""

import json

from agentlab.checking import Exercise, Lab, referee
from agentlab.core import AgentlabError
from agentlab.course import catalog


class MarkdownView(str):
    """Text that a notebook renders as Markdown."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return str(self)


class ShownAlone(AgentlabError):
    """A notebook shows its message alone, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def solution_view(lab: Lab, exercise: Exercise) -> MarkdownView:
    if not referee.current.has_audience:
        return MarkdownView("Solutions are not shown while a notebook is graded.")
    if not exercise.has_solution:
        raise ShownAlone(
            "Your instructor has not handed out the solutions to this lab. "
            f'For a hint, run lab.hint("{exercise.id}").'
        )
    cells = json.loads(catalog.solution_notebook(lab).read_text(encoding="utf-8"))["cells"]

    def tagged(kind: str) -> str:
        tag = f"{kind}:{exercise.id}"
        return "\n\n".join(
            "".join(cell["source"]) for cell in cells if tag in cell["metadata"].get("tags", ())
        )

    return MarkdownView(f"````python\n{tagged('answer')}\n````\n\n{tagged('explain')}")
