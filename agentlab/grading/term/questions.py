"""Free-text questions: a Markdown cell tagged `question:ID`, and what a learner wrote under it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentlab.checking import Lab
from agentlab.course import catalog
from agentlab.grading.running.notebook import Notebook

TAG = "question:"
LONGEST_ANSWER = 20_000
SHORTEST_LANDMARK = 12  # a shorter line, such as a code fence, may be the learner's own


@dataclass(frozen=True)
class WrittenQuestion:
    id: str
    text: str
    cell: int  # its place among the lab's Markdown cells
    cells: Sequence[Sequence[str]]  # the lines of all those cells

    def answer_in(self, notebook: Notebook) -> str:
        """The text that the learner added between the question and the lab's next Markdown cell.

        It is found by the lab's own text, since tags and cell boundaries do not always survive.
        """
        added = self._added(_prose(notebook))
        # A learner may have typed over the question.
        lines = added.get(self.cell, added.get(self.cell - 1, []))
        answer = "\n".join(line for line in lines if line.strip() not in self._own_lines)
        answer = re.sub(r"\n{3,}", "\n\n", answer).strip()
        cut = "\n[Cut short. The rest is in the notebook.]" if answer[LONGEST_ANSWER:] else ""
        return answer[:LONGEST_ANSWER] + cut

    @property
    def _own_lines(self) -> set[str]:
        return set(self.cells[self.cell]) - {""}

    def _added(self, lines: Sequence[str]) -> dict[int, list[str]]:
        """The lines under each of the lab's cells that are not the lab's."""
        homes: dict[str, list[int]] = {}
        for number, cell in enumerate(self.cells):
            for line in cell:
                if len(line) >= SHORTEST_LANDMARK or line.startswith("#"):
                    homes.setdefault(line, []).append(number)
        added: dict[int, list[str]] = {}
        current = -1
        for line in lines:
            if home := homes.get(line.strip()):
                current = home[0] if len(home) == 1 else min(home, key=lambda n: (n < current, n))
                added.setdefault(current, [])
            else:
                added.setdefault(current, []).append(line.rstrip())
        return added


def questions_of(lab: Lab) -> list[WrittenQuestion]:
    path = catalog.learner_notebook(lab)
    cells = json.loads(path.read_bytes())["cells"] if path.exists() else []
    prose = [cell for cell in cells if cell["cell_type"] == "markdown"]
    texts = ["".join(cell["source"]) for cell in prose]
    lines = [[line.strip() for line in text.splitlines()] for text in texts]
    return [
        WrittenQuestion(tag.removeprefix(TAG), texts[number], number, lines)
        for number, cell in enumerate(prose)
        for tag in cell["metadata"].get("tags", ())
        if tag.startswith(TAG)
    ]


def _prose(notebook: Notebook) -> list[str]:
    lines = notebook.prose.splitlines()
    if not notebook.is_script:
        return lines
    # A script holds Markdown as comments, between cell markers such as "# %%" or "# In[3]:".
    return [line[2:] for line in lines if re.match(r"#($| (?!%%|In\[))", line)]
