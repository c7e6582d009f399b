import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.apps.review.sections import split_sections
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.search import find_clause
from benchmarks import cuad

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
SENTENCES = [text for kinds in WORDINGS.values() for texts in kinds.values() for text in texts]


@pytest.mark.parametrize("area", POLICY)
def test_each_wording_of_a_clause_is_found(area):
    assert [text for text in WORDINGS[area]["clauses"] if not find_clause(area, {"1": text})] == []


@pytest.mark.parametrize("area", POLICY)
def test_a_near_miss_is_not_taken_for_the_clause(area):
    assert [text for text in WORDINGS[area]["near_misses"] if find_clause(area, {"1": text})] == []


def test_a_table_of_contents_and_a_definition_are_passed_over():
    contract = split_sections(
        "CONTENTS\n1. Definitions ..... 1\n2. Insurance Requirements ..... 2\n"
        "3. Audit of Books and Records ..... 3\n\n"
        '1. Definitions. "Cover" means the insurance that Vendor shall maintain.\n'
        "2. Insurance Requirements. Vendor shall maintain liability insurance.\n"
    )
    assert find_clause("Insurance", contract).quote == "Vendor shall maintain liability insurance."
    assert find_clause("Audit Rights", contract) is None


def test_a_new_area_is_searched_for_by_its_name():
    contract = {"1": "Fees are fixed.", "2": "2. Force Majeure. No party answers for a flood."}
    assert find_clause("Force Majeure", contract).quote == "No party answers for a flood."
    assert find_clause("Data Protection", contract) is None


@given(st.lists(st.sampled_from([*SENTENCES, "and so on, " * 200]), max_size=8), st.text())
def test_a_quote_is_short_and_word_for_word(sentences, new_area):
    text = " ".join(sentences)
    for area in [*POLICY, new_area]:
        if clause := find_clause(area, {"1": text}):
            assert clause.quote in text and 0 < len(clause.quote) < 1_500


def test_real_contracts(shared_data):
    score = cuad.measure(cuad.mock_review, shared_data / "cuad")
    assert score.found >= 0.9 * score.labelled > 0, score.mistakes
    assert score.reported_missing >= 0.7 * score.absent > 0, score.mistakes
    assert score.misquoted == 0
