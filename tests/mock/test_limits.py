"""What a role did not understand, and how it says so."""

import re

import pytest

from agentlab.mock.limits import is_refusal, refusal, unfollowed

YEAR = re.compile(r"\b20\d\d\b")


@pytest.mark.parametrize(
    ("question", "left"),
    [
        ("Please, what were our Revenues in 2024?", []),
        ("What was revenue in 2024 excluding the South?", ["excluding", "South"]),
        ("Why wasn't revenue > 1,000.5 in 2024?", ["Why", "not", ">", "1,000.5"]),
        ("What was revenue in Q3 2024, in €?", ["Q3", "€"]),
        ("2024年の revenue", ["2024年の"]),
    ],
)
def test_what_is_left_over_is_named_in_order(question, left):
    assert unfollowed(question, YEAR, "revenue") == left


def test_a_refusal_says_what_was_not_followed_and_how_to_get_a_real_model():
    text = refusal(["excluding", "x" * 999, *"abcdef"], can="add up revenue")
    assert text.startswith('I could not follow "excluding", ') and len(text) < 300
    assert "I can only add up revenue." in text
    assert "AGENTLAB_MODEL" in text and "agentlab setup local-model" in text
    assert is_refusal(text) and is_refusal(refusal("No tool fits")) and not is_refusal("No.")
