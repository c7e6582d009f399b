"""`meets` and `deviates`, on contracts and clauses written for the purpose."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.apps.review.contract import load_contract
from agentlab.apps.review.examples import SAMPLES
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.quantities import quantities
from agentlab.course.shared.contracts.requirements import judge
from tests.review.reviewing import review

# Whatever is not listed meets the default policy.
EXPECTED = {
    "hosting.txt": {
        "deviates": {"Cap On Liability", "Renewal Term", "Indemnification"},
        "missing": {"Non-Compete", "Insurance"},
    },
    "supply.txt": {
        "deviates": {
            "Governing Law",
            "Termination For Convenience",
            "Non-Compete",
            "Audit Rights",
            "Payment Terms",
        },
        "missing": {"Confidentiality"},
        "escalated": {"Cap On Liability"},  # a sum, where the policy counts months
    },
    "letter.txt": {
        "deviates": {"Insurance", "Confidentiality"},
        "missing": {
            "Cap On Liability",
            "Non-Compete",
            "Renewal Term",
            "Audit Rights",
            "Warranty Duration",
            "Indemnification",
        },
    },
}

# An area or a requirement, a clause that meets it, and one that deviates.
PAIRS = [
    (
        "Governing Law",
        "THIS AGREEMENT IS GOVERNED BY NEW YORK LAW.",
        "Ohio law governs this Agreement, and the courts of Delaware shall hear any dispute.",
    ),
    (
        "Governing Law",
        "This Agreement is governed by the laws of the State of Delaware.",
        "This Agreement is governed by the laws of Texas and venue lies in New York.",
    ),
    (
        "Cap On Liability",
        "Liability shall not exceed the fees paid in the preceding year.",
        "Liability shall not exceed the fees paid in the eleven (11) months before the claim.",
    ),
    (
        "Termination For Convenience",
        "After 10 days, Buyer may terminate this Agreement on thirty (30) days' notice.",
        "After two years, Buyer may terminate this Agreement on 29 days' prior written notice.",
    ),
    (
        "Termination For Convenience",
        "Buyer may terminate this Agreement by giving written notice at least 60 days ahead.",
        "Either party may terminate this Agreement at any time.",
    ),
    (
        "Non-Compete",
        "Seller shall not compete with Buyer for six months.",
        "Seller shall not compete with Buyer for twenty-four months.",
    ),
    (
        "Renewal Term",
        "After its first three years, this Agreement renews for successive one-year terms.",
        "After its first year, this Agreement renews for successive terms of two (2) years.",
    ),
    (
        "Renewal Term",
        "After five years, this Agreement renews automatically from year to year.",
        "Unless a party objects within 30 days, this Agreement extends for a further five years.",
    ),
    (
        "Audit Rights",
        "Buyer may audit the records once a year on two weeks' notice.",
        "Buyer may audit the records of the last three years on 48 hours' notice.",
    ),
    (
        "Anti-Assignment",
        "Neither party may assign this Agreement without the other's consent.",
        "Vendor may assign this Agreement without consent, upon notice.",
    ),
    (
        "Anti-Assignment",
        "11. Assignment. Acme Inc. may assign this Agreement only with Buyer's consent.",
        "Vendor may assign this Agreement on notice, and no consent is needed.",
    ),
    (
        "Insurance",
        "Vendor shall carry liability insurance of $1.5 million.",
        "Vendor shall carry liability insurance of nine hundred thousand dollars.",
    ),
    (
        "Payment Terms",
        "Invoices are payable net 45.",
        "Invoices are payable within ten (10) days, and bear interest after 60 days.",
    ),
    (
        "Confidentiality",
        "Recipient shall keep the Information confidential in perpetuity.",
        "Recipient shall keep the Information confidential for 35 months.",
    ),
    (
        "Warranty Duration",
        "Seller warrants the goods against defects for three months.",
        "Seller warrants the goods against defects for 89 days.",
    ),
    (
        "Indemnification",
        "Each party shall indemnify the other.",
        "Buyer shall indemnify Seller against claims by either party's customers.",
    ),
    ('It must say "in writing" and must not say "a; b".', "Ask In Writing.", "In writing: a; b."),
    ("The law must be that of England and Wales.", "The law of England and Wales.", "Scots law."),
    ("Penalties must be at most €500.", "The penalty is EUR 500.", "The penalty is 501 euros."),
]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_sample_contracts(name):
    found = {}
    for item in review(load_contract(SAMPLES / name)):
        outcome = item.finding if item.status == "approved" else item.status
        found.setdefault(outcome, set()).add(item.policy_area)
        assert (item.quote is None) == (item.finding == "missing")
    assert found.pop("meets") and found == EXPECTED[name]


@pytest.mark.parametrize(("area", "meets", "deviates"), PAIRS)
def test_a_clause_is_judged_by_what_it_says(area, meets, deviates):
    requirement = POLICY.get(area, area)
    assert judge(requirement, meets)[0] == "meets", judge(requirement, meets)
    assert judge(requirement, deviates)[0] == "deviates", judge(requirement, deviates)


@pytest.mark.parametrize(
    "requirement",
    [
        "Cover must be fair.",
        "Cover must be at least £1,000,000.",
        "Cover must be at least $1,000,000 and come from a sound insurer.",
        "Cover must be at least $1,000,000 unless the order is small.",
    ],
)
def test_what_the_mock_cannot_judge_is_escalated(requirement):
    contract = {"1": "Vendor shall maintain liability insurance of $2,000,000."}
    [item] = review(contract, {"Insurance": requirement})
    assert item.status == "escalated" and "a person must" in item.explanation


@given(st.integers(1, 10**9))
def test_a_sum_is_read_with_or_without_commas(amount):
    assert [q.value for q in quantities(f"${amount:,} or usd {amount}.")] == [amount, amount]


@given(st.sampled_from(list(POLICY.values())) | st.text(), st.text())
def test_any_requirement_and_quote_get_a_reason(requirement, quote):
    finding, why = judge(requirement, quote)
    assert finding in ("meets", "deviates", None) and why
