"""Notebooks that learners might hand in, and the zips and folders that they come in."""

import csv
import html
import io
import json
import re
import zipfile

from agentlab.course import catalog

LAB = catalog.get_lab("04")
NOTEBOOK = f"{LAB.name}.ipynb"
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"


def lab04(first_cell="", **answers):
    """The worked notebook, with some answer cells replaced."""
    notebook = json.loads(catalog.solution_notebook(LAB).read_bytes())
    for cell in notebook["cells"]:
        for tag in cell["metadata"].get("tags", ()):
            if tag.startswith("answer:"):
                cell["source"] = answers.get(tag.removeprefix("answer:"), cell["source"])
    notebook["cells"].insert(0, {"cell_type": "code", "metadata": {}, "source": first_cell})
    return json.dumps(notebook).encode()


def notebook_of(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()


OWN_ITEM = """\
import dataclasses

@dataclasses.dataclass(frozen=True, slots=True)
class ChecklistItem:
    policy_area: str
    contract_section_id: str | None
"""
SHOUTS = f"def parse_review(text, comparison):\n    raise RuntimeError({MARKUP!r} + chr(27))"

THREE = lab04()
TWO = lab04(checklist_item=OWN_ITEM, parse_review=SHOUTS)
ZERO = catalog.learner_notebook(LAB).read_bytes()
CUT_OFF = THREE[: len(THREE) // 2]
OTHER_LAB = notebook_of("def triple(n): return 3 * n", "def successor(n): return n")  # 1 of 2


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def moodle(name, participant, file=NOTEBOOK):
    return f"{name}_{participant}_assignsubmission_file/{file}"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def text_of(page):
    body = page.read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def marks(out):
    """Each row of grades.csv as (learner, score), with None for an empty score."""
    return [(row[0], int(row[4]) if row[4] else None) for row in table(out / "grades.csv")[1:]]


def results(out):
    return json.loads((out / "results.json").read_bytes())
