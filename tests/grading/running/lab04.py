"""Lab 04's real notebooks, to be edited as a learner would."""

import json

from agentlab.course import catalog

LAB = catalog.get_lab("04")
ALL_PASSED = ["passed"] * len(LAB.exercises)


def untouched():
    return json.loads(catalog.learner_notebook(LAB).read_bytes())


def solved():
    """The learner's notebook with right answers typed in."""
    document, worked = untouched(), json.loads(catalog.solution_notebook(LAB).read_bytes())
    for exercise in LAB.exercises:
        tag = f"answer:{exercise.id}"
        tagged(document, tag)["source"] = tagged(worked, tag)["source"]
    return document


def tagged(document, tag):
    return next(cell for cell in document["cells"] if tag in cell["metadata"].get("tags", ()))


def code(document):
    return ["".join(cell["source"]) for cell in document["cells"] if cell["cell_type"] == "code"]


def saved(document, encoding="utf-8"):
    return json.dumps(document, ensure_ascii=False, indent=1).encode(encoding, "replace")
