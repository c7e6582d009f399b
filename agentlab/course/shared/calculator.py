"""Arithmetic on text that a model wrote. The text is parsed, and never run as code."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from agentlab.core import ToolError

LONGEST_EXPRESSION = 200
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
ALLOWED = "Use only numbers without commas, brackets and + - * / // % **."


def calculate(expression: str) -> str:
    """Work out an arithmetic expression, such as (7 - 4) / 4 * 100."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolError(f"The expression is over {LONGEST_EXPRESSION} characters. Split it up.")
    try:
        value = _value(ast.parse(expression.strip(), mode="eval").body)
    except SyntaxError:
        raise ToolError(f"{expression!r} is not arithmetic. {ALLOWED}") from None
    except ZeroDivisionError:
        raise ToolError(f"{expression!r} divides by zero.") from None
    except OverflowError:
        raise ToolError(f"{expression!r} is too large to calculate.") from None
    except ValueError:
        raise ToolError(f"{expression!r} has no value as a real number.") from None
    return f"{value + 0.0:.15g}"  # adding zero turns -0 into 0


def _value(node: ast.expr) -> float:
    """Floats keep every step quick: 9**9**9 overflows at once, where an int would fill memory."""
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            value = float(number)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            value = OPERATORS[type(sign)](_value(operand))
        case _:
            raise ToolError(f"{ast.unparse(node)!r} is not arithmetic. {ALLOWED}")
    if not math.isfinite(value):
        raise OverflowError
    return value
