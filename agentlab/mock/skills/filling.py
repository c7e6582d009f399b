"""Fill a JSON Schema with values that some texts give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentlab.mock.role import cannot
from agentlab.mock.skills.fields import Field, Json, field_at
from agentlab.mock.skills.source import Source
from agentlab.mock.text import sentences
from agentlab.support.schemas import validator_class

MOST_FIELDS, DEEPEST, MOST_ITEMS = 1000, 12, 50
SEARCH_FOR = re.compile(
    r"(?i)^(?:please )?(?:search (?:\w+ ){0,3}?for|look up) [\"']?(.+?)[\"'.]{0,2}$"
)
GIVEN_TEXT = re.compile(
    r"""(?s)(?<!\w)(?<!subject )(?:"([^"]{1,2000})"|'(\w[^']{0,2000})'(?!\w))"""
    r"|(?::|\bsaying)\s(.+)"
)


@dataclass(frozen=True)
class Filled:
    """`missing` names the required fields that no text gave. In `value` they are left blank."""

    value: Any
    missing: tuple[str, ...]


def fill(schema: Json, text: str, background: Sequence[str] = (), prose: str = "") -> Filled:
    """Take values from `text`, then from each text of `background` that names them clearly.

    A field for free text, such as `query` or `summary`, gets `prose`, or else `text` itself.
    One for a text to work on, such as `body`, gets what `text` quotes or puts after a colon.
    """
    given = GIVEN_TEXT.search(text)
    material = prose or (next(filter(None, given.groups())) if given else "")
    filler = _Filler(schema, prose or SEARCH_FOR.sub(r"\1", text.strip()), material)
    sources = [Source(text, is_task=True), *(Source(t, is_task=False) for t in background)]
    try:
        return filler.fill(filler.field((), schema), sources)
    except (TypeError, AttributeError, LookupError, ValueError, OverflowError):
        check_schema(schema)  # slow, so only when something went wrong
        raise


def check_schema(schema: Json) -> None:
    validator = validator_class()
    from jsonschema import SchemaError

    try:
        validator.check_schema(schema)
    except SchemaError as error:
        raise cannot(f"the schema is invalid at {error.json_path}: {error.message}.") from None


class _Filler:
    def __init__(self, root: Json, prose: str, material: str) -> None:
        self.root, self.prose, self.material, self.fields_seen = root, prose, material, 0

    def field(self, path: tuple[str, ...], schema: Any, required: bool = True) -> Field:
        self.fields_seen += 1
        if self.fields_seen > MOST_FIELDS or len(path) > DEEPEST:
            raise cannot("the schema is too large, or requires itself without end.")
        return field_at(path, schema, self.root, required)

    def fill(self, field: Field, sources: list[Source]) -> Filled:
        if field.type == "object":
            return self._object(field, sources)
        if field.type == "array":
            return self._array(field, sources)
        return self._scalar(field, _scalars([field], sources))

    def _object(self, parent: Field, sources: list[Source]) -> Filled:
        required = parent.schema.get("required", ())
        schemas = {name: {} for name in required} | parent.schema.get("properties", {})
        fields = [self.field((*parent.path, n), s, n in required) for n, s in schemas.items()]
        # Lists go first, or a lone number would be taken from the middle of one.
        parts = {f.name: self._array(f, sources) for f in fields if f.type == "array"}
        found = _scalars([f for f in fields if f.type not in ("object", "array")], sources)
        for field in fields:
            if field.type == "object":
                parts[field.name] = self._inner_object(field, sources)
            elif field.type != "array":
                parts[field.name] = self._scalar(field, found)
        value: Json = {}
        missing: list[str] = []
        for field in fields:
            part = parts[field.name]
            if field.required or not (part.missing or part.value in (None, [], {})):
                value[field.name] = part.value
                missing += part.missing
        return Filled(value, tuple(missing))

    def _inner_object(self, field: Field, sources: list[Source]) -> Filled:
        if "properties" not in field.schema:  # any keys will do, so only JSON can give them
            stated = (source.stated(field) for source in sources)
            if found := next((value for value in stated if isinstance(value, dict)), None):
                return Filled(found, ())
        if field.required and not field.nullable:
            return self._object(field, sources)
        if field.name not in field.path[:-1] and len(field.path) < 4:  # a schema may hold itself
            inner = self._object(field, sources)
            if inner.value and not inner.missing:
                return inner
        return Filled(None, ())

    def _array(self, field: Field, sources: list[Source]) -> Filled:
        if places := field.schema.get("prefixItems"):
            slots = [self.fill(self.field((*field.path, "item"), p), sources) for p in places]
            return Filled([s.value for s in slots], _lacks(field) * any(s.missing for s in slots))
        item = self.field((*field.path, field.name), field.schema.get("items", {}))
        values = next(filter(None, (self._items(field, item, s) for s in sources)), [])
        if not values and field.required and item.is_free_text:
            values = sentences(self.prose)
        values = values[: int(field.schema.get("maxItems", len(values)))]
        if not values and field.nullable:
            return Filled(None, ())
        short = int(min(field.schema.get("minItems", 0), MOST_ITEMS)) - len(values)
        blanks = [self.fill(item, []).value for _ in range(short if field.required else 0)]
        return Filled(values + blanks, _lacks(field) if short > 0 or not values else ())

    def _items(self, field: Field, item: Field, source: Source) -> list[Any]:
        if isinstance(stated := source.stated(field), list):
            return stated
        if item.type not in ("object", "array"):
            return source.items(field, item)
        if not source.is_task or field.name in field.path[:-1]:
            return []
        lines = sentences(source.text.replace(";", "\n"))[:MOST_ITEMS]
        rows = [self.fill(item, [Source(line, is_task=True)]) for line in lines]
        return [row.value for row in rows if row.value and not row.missing]

    def _scalar(self, field: Field, found: dict[tuple[str, ...], Any]) -> Filled:
        schema = field.schema
        if "const" in schema:
            return Filled(schema["const"], ())
        if field.path in found:
            return Filled(found[field.path], ())
        if not field.required:
            return Filled(None, ())
        if "default" in schema or len(schema.get("enum", ())) == 1:
            return Filled(schema["default"] if "default" in schema else schema["enum"][0], ())
        prose = self.material if field.name in ("text", "body", "message") else self.prose
        if field.is_free_text and prose:
            return Filled(prose[: int(schema.get("maxLength", len(prose)))], ())
        blank = field.blank()
        return Filled(blank, () if blank is None else _lacks(field))


def _scalars(fields: list[Field], sources: list[Source]) -> dict[tuple[str, ...], Any]:
    found: dict[tuple[str, ...], Any] = {}
    for source in sources:
        wanted = [f for f in fields if f.path not in found and (f.required or source.is_task)]
        found |= source.scalars(wanted)
    return found


def _lacks(field: Field) -> tuple[str, ...]:
    return (".".join(field.path) or field.name,)
