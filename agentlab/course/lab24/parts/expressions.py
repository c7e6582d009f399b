"""The few n8n expressions and conditions that lab 24's dry run can evaluate."""

import ast
import json
import operator
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from agentlab.course.lab24.parts.workflows import Json

BRACES = re.compile(r"\{\{(.*?)\}\}", re.S)
FIELD = re.compile(
    r"""(?:\$json|\$\(['"](?P<node>.+)['"]\)\.(?:item|first\(\))\.json)"""
    r"""(?:\.(?P<dotted>\w+)|\[['"](?P<quoted>[^'"]+)['"]\])"""
)
FROM_AI = re.compile(r"\$from(?:AI|Ai|ai)\((.*)\)", re.S)
ENCODED = re.compile(r"encodeURIComponent\((.*)\)", re.S)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
TESTS: dict[tuple[str, str], Any] = {
    ("number", "gt"): operator.gt,
    ("number", "gte"): operator.ge,
    ("number", "lt"): operator.lt,
    ("number", "lte"): operator.le,
    ("number", "equals"): operator.eq,
    ("number", "notEquals"): operator.ne,
    ("string", "equals"): operator.eq,
    ("string", "notEquals"): operator.ne,
    ("string", "contains"): operator.contains,
    ("string", "notContains"): lambda text, part: part not in text,
}


class Failed(Exception):
    """The run stops here."""


def unsupported(what: str) -> Failed:
    return Failed(f"The dry run does not support {what}. Use only what the lab shows.")


@dataclass
class Scope:
    """What an expression can read. In a tool, `arguments` holds what the model sent."""

    item: Json
    earlier: dict[str, list[Json]]
    arguments: Json | None = None
    asked: Json = field(default_factory=dict)  # a JSON Schema for each $fromAI that was met

    def value(self, parameter: Any) -> Any:
        """Only text that starts with `=` is an expression. None stands for undefined."""
        if not (isinstance(parameter, str) and parameter.startswith("=")):
            return parameter
        parts = BRACES.split(parameter[1:])
        if len(parts) == 3 and not parts[0] and not parts[2]:
            return self._evaluate(parts[1])
        return "".join(as_text(self._evaluate(p)) if n % 2 else p for n, p in enumerate(parts))

    def holds(self, conditions: Json, loose: bool) -> bool:
        combine = {"and": all, "or": any}[conditions.get("combinator", "and")]
        options = conditions.get("options", {})
        loose = loose or options.get("typeValidation") == "loose"
        exact = options.get("caseSensitive", True)
        return bool(combine(self._test(one, loose, exact) for one in conditions["conditions"]))

    def _test(self, condition: Json, loose: bool, exact: bool) -> bool:
        kind, operation = condition["operator"]["type"], condition["operator"]["operation"]
        left = _typed(self.value(condition["leftValue"]), kind, loose)
        if operation in ("exists", "notExists"):
            return left is not None if operation == "exists" else left is None
        if (kind, operation) not in TESTS:
            raise unsupported(f"the {kind} operation {operation!r}")
        right = _typed(self.value(condition["rightValue"]), kind, loose)
        if kind == "string":
            left, right = (
                (text or "") if exact else (text or "").lower() for text in (left, right)
            )
        elif left is None or right is None:
            return bool(operation == "notEquals")
        return bool(TESTS[kind, operation](left, right))

    def _evaluate(self, code: str) -> Any:
        code = code.strip()
        if NUMBER.fullmatch(code):
            return json.loads(code)
        if found := ENCODED.fullmatch(code):
            return quote(as_text(self._evaluate(found[1])), safe="")
        if found := FROM_AI.fullmatch(code):
            return self._from_model(found[1])
        if not (found := FIELD.fullmatch(code)):
            raise unsupported(f"the expression {{{{ {code} }}}}")
        if found["node"] and found["node"] not in self.earlier:
            raise Failed(f"{code} names a node that has not run.")
        item = self.earlier[found["node"]][-1] if found["node"] else self.item
        key = found["dotted"] or found["quoted"]
        if key in item and item[key] is None:
            raise unsupported("a field that is null")
        return item.get(key)

    def _from_model(self, written: str) -> Any:
        if self.arguments is None:
            raise Failed("$fromAI works only in a tool.")
        try:
            given = ast.literal_eval(f"[{written}]")
        except (ValueError, SyntaxError):
            raise unsupported(f"$fromAI({written}), unless its arguments are quoted text") from None
        name, description, kind = [*given, *["", "", "string"][len(given) :]][:3]
        if not re.fullmatch(r"[\w-]{1,64}", name, re.A):
            raise Failed(f"$fromAI's name {name!r} may hold only letters, digits, _ and -.")
        if kind not in ("string", "number"):
            raise Failed(f"$fromAI's type should be 'string' or 'number' here, not {kind!r}.")
        self.asked[name] = {"type": kind, "description": description}
        return self.arguments.get(name)


def as_text(value: object) -> str:
    return "" if value is None else str(value)


def _typed(value: Any, kind: str, loose: bool) -> Any:
    if value is None or isinstance(value, str) == (kind == "string"):
        return value
    if loose and (kind == "string" or NUMBER.fullmatch(str(value))):
        return str(value) if kind == "string" else float(value)
    advice = " An expression starts with `=`." if "{{" in str(value) else ""
    raise Failed(f"Wrong type: {value!r} is not a {kind}.{advice}")
