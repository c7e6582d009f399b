"""Lab 18's solution reads a letter correctly or marks a gap, however the letter was written."""

import asyncio
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.course import catalog
from agentlab.course.lab18.parts.office import Claim, letter, read_amount
from agentlab.course.lab18.roles import fills_gaps
from agentlab.course.shared.clients import llamaindex_llm
from agentlab.mock import Mock
from tests.labs.material import answer_in

pytest.importorskip("llama_index.llms.openai_like")

LAB = catalog.get_lab("18")
FIELDS = {"Name": "Zoë Brandt", "Policy": "HP-20417", "Loss_date": "2031-03-14", "Total": "£1,250"}
CLAIM = Claim("Zoë Brandt", "HP-20417", date(2031, 3, 14), Decimal(1250))
read_date, extract_claim = (
    answer_in(catalog.solution_notebook(LAB), LAB, LAB.exercise(name))
    for name in ("read_date", "extract_claim")
)


def extract(data, *faults):
    llm = llamaindex_llm(Mock(LAB.roles).endpoint("mock-claims-reader", *faults))
    return asyncio.run(extract_claim(data, llm, read_date))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32"])
def test_encodings_and_line_endings_change_nothing(encoding):
    assert extract(letter(**FIELDS).replace("\n", "\r\n").encode(encoding)) == CLAIM


@pytest.mark.parametrize(("label", "field"), list(zip(FIELDS, vars(CLAIM), strict=True)))
def test_a_missing_field_stays_missing_though_the_model_fills_it(label, field):
    data = letter(**FIELDS | {label: None}).encode()
    assert extract(data, fills_gaps) == replace(CLAIM, **{field: None})


def test_a_field_that_the_letter_gives_two_ways_is_missing():
    data = letter(**FIELDS, Incident_date="2031-03-20").encode()
    assert extract(data) == replace(CLAIM, loss_date=None)


def test_a_postscript_changes_nothing():
    assert extract(f"{letter(**FIELDS)}\nPS Dear me, what a {{week}}.".encode()) == CLAIM


def test_a_pdf_is_refused_with_the_fix():
    with pytest.raises(AgentlabError, match="Save it as plain text"):
        extract(b"%PDF-1.7")


@given(
    st.dates(date(1970, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%Y/%m/%d", "%b %d %Y"]),
)
def test_a_date_is_right_or_missing(day, spelling):
    assert read_date(day.strftime(spelling)) in (day, None)


@pytest.mark.parametrize("text", ["1.250,00", "1.250", "12,50", "$1,250", "about £900", ""])
def test_an_unclear_amount_is_missing(text):
    assert read_amount(text) is None
