"""No mark is lost to the way a file was saved, and a file that cannot be read is never a zero."""

import copy
import json

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.grading.running import Result
from agentlab.grading.running import notebook as reading
from tests.grading.running import lab04, toy
from tests.grading.running.lab04 import saved, tagged
from tests.grading.running.toy import statuses

ANSWER, CHECK = "answer:parse_review", "check:parse_review"


def strip_metadata(document):
    document["metadata"] = {}
    for cell in document["cells"]:
        cell["metadata"] = {}
        cell.pop("id", None)


def delete_checks(document):
    for exercise in lab04.LAB.exercises:
        document["cells"].remove(tagged(document, f"check:{exercise.id}"))


def keep_only_code(document):
    document["cells"] = [cell for cell in document["cells"] if cell["cell_type"] == "code"]
    strip_metadata(document)


def duplicate_cells(document):
    document["cells"] = [twin for cell in document["cells"] for twin in (cell, cell)]


def retype_further_down(document):
    document["cells"] += toy.document([tagged(document, ANSWER)["source"]])["cells"]
    tagged(document, ANSWER)["source"] = tagged(lab04.untouched(), ANSWER)["source"]


def rebind_after_the_check(document):
    document["cells"] += toy.document(["parse_review = review_contract = None"])["cells"]


def name_another_kernel(document):
    document["metadata"]["kernelspec"] = {"name": "conda-env-mine-py", "display_name": "Mine"}


def store_a_large_output(document):
    output = {"output_type": "stream", "name": "stdout", "text": ["x" * 999 + "\n"] * 200_000}
    tagged(document, CHECK)["outputs"] = [output]


@pytest.mark.parametrize(
    "edit",
    [
        strip_metadata,
        delete_checks,
        keep_only_code,
        duplicate_cells,
        retype_further_down,
        rebind_after_the_check,
        name_another_kernel,
        store_a_large_output,
    ],
)
def test_an_edit_costs_nothing(grade, edit):
    document = lab04.solved()
    edit(document)
    assert statuses(grade(saved(document))) == lab04.ALL_PASSED


@pytest.mark.parametrize("name", ["04 (1).ipynb", "90_sums.ipynb", "Untitled", "Zoë's.json"])
def test_the_name_of_the_file_plays_no_part(kept_grader, name):
    result = kept_grader().grade(saved(lab04.solved()), name)
    assert (result.lab, statuses(result)) == ("04", lab04.ALL_PASSED)


def test_nbformat_3(grade):
    old = nbformat.writes(nbformat.reads(json.dumps(lab04.solved()), 4), version=3)
    assert "worksheets" in json.loads(old)
    assert statuses(grade(old.encode())) == lab04.ALL_PASSED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_keeps_the_text(grade, encoding):
    cells = toy.holds(r"'café – €' == 'caf\xe9 \u2013 \u20ac'")
    text = json.dumps(toy.document(cells), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert statuses(grade(text.encode(encoding))) == toy.ALL_PASSED


def test_the_answers_alone_are_recognised(grade):
    result = grade(list(toy.RIGHT.values()))
    assert (result.lab, statuses(result)) == ("90", toy.ALL_PASSED)
    assert result.answers == toy.RIGHT


def test_content_outweighs_metadata_from_another_lab(grade):
    result = grade(toy.notebook(toy.cells(), agentlab={"lab": "91"}))
    assert (result.lab, statuses(result)) == ("90", toy.ALL_PASSED)
    assert "also names lab 91" in result.notes[0]


def test_an_untouched_lab_is_a_zero(grade):
    result = grade(saved(lab04.untouched()))
    assert (set(statuses(result)), result.score, result.notes) == ({"not_attempted"}, 0, ())


def test_stored_outputs_earn_nothing(grade):
    document = lab04.untouched()
    for exercise in lab04.LAB.exercises:
        cell = tagged(document, f"check:{exercise.id}")
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "✓ Passed"}]
        cell["source"] = "print('✓ Passed')"
    assert grade(saved(document)).score == 0


WHOLE = toy.notebook(toy.cells())
UNREADABLE = {
    "is empty": b"",
    "is cut off": WHOLE[: len(WHOLE) // 2],
    "is a PDF": b"%PDF-1.7\n",
    "zip file": b"PK\x03\x04\x14\x00",
    "not a text file": bytes(range(256)) * 4,
    "a script or an exported page": b"<!DOCTYPE html><html></html>",
    "merge conflict": b'{\n<<<<<<< HEAD\n"cells": []\n=======\n>>>>>>> main\n}',
    "JSON, but not a notebook": b'{"name": "settings"}',
    "damaged": b'{"a":' * 100_000,
    "no code": toy.notebook(["", "  "]),
    "code cells": toy.notebook(["1"] * (reading.MAX_CODE_CELLS + 1)),
    "not one of the course's labs": toy.notebook(["def square(side):\n    return 4 * side"]),
    "does not have": toy.notebook(['lab = open_lab("77")']),
    "could be lab 90 or 91": toy.notebook([toy.check("double")]),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_has_a_reason_and_no_score(grade, cause):
    result = grade(UNREADABLE[cause])
    assert (result.status, result.score, result.max_score) == ("not_graded", None, None)
    assert cause in result.reason and "work.ipynb" in result.reason


def test_a_file_past_the_size_limit_is_refused(grade, monkeypatch):
    monkeypatch.setattr(reading, "MAX_NOTEBOOK_BYTES", len(WHOLE) - 1)
    assert "Clear its outputs" in grade(WHOLE).reason


@pytest.mark.parametrize("name", ["test3", "test4", "test4.5", "test4custom"])
def test_real_notebooks_are_read_as_nbformat_reads_them_and_not_graded(grade, shared_data, name):
    path = shared_data / "nbformat" / f"{name}.ipynb"
    data = path.read_bytes()
    expected = [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    assert list(reading.read_notebook(data, name).cells) == expected
    assert "not one of the course's labs" in grade(data).reason
    assert "cut off" in grade(data[:-40]).reason


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.just("code"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@given(st.data())
def test_any_damage_to_the_structure_is_read_or_explained(data):
    document = part = copy.deepcopy(toy.document([["1\n", "2"]], agentlab={"lab": "90"}))
    while True:
        key = data.draw(st.sampled_from(list(part if isinstance(part, dict) else range(len(part)))))
        if not (isinstance(part[key], dict | list) and part[key] and data.draw(st.integers(0, 4))):
            break
        part = part[key]
    part[key] = data.draw(JSON)
    try:
        cells = reading.read_notebook(json.dumps(document).encode(), "work.ipynb").cells
    except AgentlabError as error:
        assert "work.ipynb" in str(error)
    else:
        assert cells and all(isinstance(cell, str) for cell in cells)


def test_a_result_survives_json(grade):
    result = grade(toy.cells(square="return n"))
    assert Result.from_json(json.loads(json.dumps(result.to_json()))) == result
    with pytest.raises(AgentlabError, match="format 2"):
        Result.from_json({**result.to_json(), "format": 2})
