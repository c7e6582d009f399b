import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import ToolError
from agentlab.course.shared.calculator import calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("(1500000 - 1200000) / 1200000 * 100", "25"),
        (" 0.1 + 0.2\n", "0.3"),
        ("-2 ** 2 + 7 // 2 + 7 % 4", "2"),
        ("1_000 * 1e3", "1000000"),
        ("-0", "0"),
    ],
)
def test_arithmetic(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("9 ** 9 ** 9 ** 9", "too large"),
        ("1e308 * 10", "too large"),
        ("1e999 - 1e999", "too large"),
        ("1 << 10 ** 10", "not arithmetic"),
        ("'a' * 10 ** 10", "not arithmetic"),
        ("abs(-1)", "not arithmetic"),
        ("(1).real", "not arithmetic"),
        ("1,200,000 / 2", "without commas"),
        ("2 ^ 3", "not arithmetic"),
        ("True + 1", "not arithmetic"),
        ("", "not arithmetic"),
        ("1 % 0", "by zero"),
        ("(-8) ** 0.5", "real number"),
        ("1+" * 5000 + "1", "over 200 characters"),
        ("-" * 190 + "x", "not arithmetic"),
        ("(" + "-" * 190 + "1,)", "not arithmetic"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(expression, reason):
    with pytest.raises(ToolError, match=reason):
        calculate(expression)


def joined(parts):
    (left, a), sign, (right, b) = parts
    return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b}[sign]


sums = st.recursive(
    st.integers(-50, 50).map(lambda n: (str(n), n)),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(joined),
    max_leaves=8,
)


@given(sums)
def test_it_agrees_with_python(pair):
    expression, value = pair
    assert float(calculate(expression)) == value


@settings(max_examples=300)
@given(st.text("0129 .e+-*/%()[]j_,'x\0", max_size=20))
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_any_text_gives_a_number_or_a_tool_error(text):
    try:
        assert math.isfinite(float(calculate(text)))
    except ToolError as error:
        assert str(error).endswith(".")
