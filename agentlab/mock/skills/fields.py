"""One place in a JSON Schema, and what its name and description say belongs there."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agentlab.mock.role import cannot
from agentlab.mock.text import keywords
from agentlab.support.schemas import TYPE_NAMES

Json = dict[str, Any]
# What a text field holds, by the last word of its name that tells.
HOLDS = {
    "arithmetic": keywords("expression formula calculation"),
    "email": keywords("email"),
    "url": keywords("url uri link website"),
    "date": keywords("date day when deadline"),
    "time": keywords("time"),
    "number": keywords("year"),
    "file": keywords("file path filename"),
    "code": keywords("id identifier reference sku number"),
    "prose": keywords(
        "query question text message input task prompt request content context body topic answer "
        "response reply summary reason reasoning explanation description thought result output "
        "note point finding keyword term"
    ),
}
LONGEST_BLANK = 1000


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    schema: Json  # with references followed, and one alternative chosen
    required: bool
    nullable: bool

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else "answer"

    @cached_property
    def type(self) -> str:
        implied = "object" if "properties" in self.schema or not self.path else "string"
        kind = self.schema.get("type", "array" if "items" in self.schema else implied)
        return "string" if kind == "any" else str(TYPE_NAMES.get(kind, kind))

    @cached_property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @cached_property
    def holds(self) -> str:
        """For text, a key of HOLDS, or "name" for any other short text. Otherwise, its type."""
        if self.type in ("integer", "number"):
            return "number"
        if self.type != "string":
            return self.type
        parts = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name).split("_")
        for part in (str(self.schema.get("format", "")), *reversed(parts)):
            if kind := next((k for k, names in HOLDS.items() if keywords(part) & names), None):
                return kind
            if part == "name" and "file" not in parts:
                return "name"
        return "email" if "email address" in self.description.lower() else "name"

    @property
    def is_free_text(self) -> bool:
        is_open = not {"enum", "const"} & self.schema.keys()
        return is_open and self.type == "string" and self.holds == "prose"

    def blank(self) -> Any:
        """The emptiest value that a scalar allows."""
        if self.nullable or self.type == "null":
            return None
        if self.schema.get("enum"):
            return self.schema["enum"][0]
        if self.type == "boolean":
            return False
        if self.type in ("integer", "number"):
            low, high = self.bounds
            if self.type == "integer":
                return math.ceil(low) if low > 0 else math.floor(min(0, high))
            return min(max(0, low), high)
        shortest = int(min(self.schema.get("minLength", 0), LONGEST_BLANK))
        return "unknown".ljust(shortest)[: int(self.schema.get("maxLength", LONGEST_BLANK))]

    @property
    def bounds(self) -> tuple[float, float]:
        step, limit = 1 if self.type == "integer" else 1e-9, self.schema.get
        return (
            max(limit("minimum", -math.inf), limit("exclusiveMinimum", -math.inf) + step),
            min(limit("maximum", math.inf), limit("exclusiveMaximum", math.inf) - step),
        )


def field_at(path: tuple[str, ...], schema: Any, root: Json, required: bool = True) -> Field:
    flat, nullable = _flatten(schema, root, 0)
    return Field(path, flat, required, nullable)


def _flatten(schema: Any, root: Json, depth: int) -> tuple[Json, bool]:
    if depth > 8:
        raise cannot("the schema's references are circular, or nested too deeply.")
    flat, nullable = dict(schema) if isinstance(schema, dict) else {}, False
    parts = [_follow(flat.pop("$ref"), root)] if "$ref" in flat else []
    parts += flat.pop("allOf", [])[:3]
    if options := flat.pop("anyOf", None) or flat.pop("oneOf", None):
        real = [option for option in options if option != {"type": "null"}]
        parts, nullable = parts + (real or options)[:1], len(real) < len(options)
    for part in parts:
        inner, inner_nullable = _flatten(part, root, depth + 1)
        if "properties" in inner and "properties" in flat:
            flat["properties"] = inner["properties"] | flat["properties"]
            flat["required"] = [*inner.get("required", ()), *flat.get("required", ())]
        flat, nullable = inner | flat, nullable or inner_nullable
    if isinstance(kinds := flat.get("type"), list):
        flat["type"] = next((kind for kind in kinds if kind != "null"), "null")
        nullable = nullable or "null" in kinds
    return flat, nullable


def _follow(reference: str, root: Json) -> Any:
    found: Any = {"#": root}
    for step in reference.split("/"):
        key = step.replace("~1", "/").replace("~0", "~")
        if not isinstance(found, dict) or key not in found:
            raise cannot(f"the schema refers to {reference}, which is not inside it.")
        found = found[key]
    return found
