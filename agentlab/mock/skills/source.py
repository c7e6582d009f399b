"""Find the values of a schema's fields in one text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from agentlab.mock.skills.fields import Field
from agentlab.mock.skills.mentions import (
    NUMBER,
    Mention,
    arithmetic_in,
    clock_time,
    iso_date,
    mentions_in,
    number_of,
)
from agentlab.mock.text import COMMON, json_in, keywords, stem, words

LONGEST = 20_000  # characters that are read
SURE = 1.0  # the score from which a mention is taken for a field that could do without
TAKES = {"name": ("proper", "quoted", "code", "file"), "code": ("code", "quoted", "number")}
TAKES |= {"file": ("file", "quoted"), "prose": ("quoted",)}
# The small words that lead up to a value, and the fields that they point to.
LEADS = {
    lead: {stem(name) for name in names.split()}
    for leads, names in {
        "from": "from origin source start departure base",
        "to into": "to destination target end arrival recipient",
        "in at near": "city location place country region restaurant venue address area state",
        "for": "party people guest seat size cover name customer",
        "under call nam am m": "name customer guest person user age",
        "by": "author artist",
        "is aged": "age",
    }.items()
    for lead in leads.split()
}
PEOPLE = keywords("people person guest party seat diner")
NO = r"\b(?:no|not|without|never|don't|exclude|excluding)\b(?: \w+){0,3} $"


class Source:
    """A text that hands out each value once. `is_task` lets fields take what is left, in order."""

    def __init__(self, text: str, is_task: bool) -> None:
        self.text, self.is_task = text[:LONGEST], is_task
        self._taken: set[str] = set()

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(self.text)

    @cached_property
    def data(self) -> dict[str, Any]:
        """The keys of any JSON in the text, the outermost winning."""
        start, end = self.text.find("{"), self.text.rfind("}")
        found: dict[str, Any] = {}
        levels = [json_in(self.text[start : end + 1])]
        for level in levels:
            if isinstance(level, dict):
                found = {"".join(words(key)): value for key, value in level.items()} | found
                levels.extend(level.values())
        return found

    def stated(self, field: Field) -> Any:
        """What the text gives under the field's own name, as JSON or as `name: value`."""
        if (value := self.data.get("".join(words(field.name)))) is not None:
            return value
        rest = r"[^\n]+" if field.holds == "prose" or field.type == "array" else r"[^\n,;]+"
        found = re.search(rf"(?i)(?<!\w){_label(field)}[ \t]*[:=][ \t]*({rest})", self.text)
        if not found:
            return None
        if field.holds == "prose":
            return found[1].strip()
        return re.split(r"(?<!\b[A-Z])\.\s|\s(?:and )?\w+ ?[:=]\s?\D", found[1])[0].strip(" .?\"'")

    def scalars(self, fields: Sequence[Field]) -> dict[tuple[str, ...], Any]:
        """Values for as many of the fields as the text has one for, the surest pairs first."""
        found = {f.path: value for f in fields if (value := self._direct(f)) is not None}
        self._taken |= {str(value).lower() for value in found.values()}
        open_fields = [f for f in fields if f.path not in found and _takes_mentions(f)]
        pairs = [
            (score, field, mention)
            for field in open_fields
            for score, mention in self._candidates(field)
            if mention.text.lower() not in self._taken
        ]
        used: set[Mention] = set()
        # What is not sure keeps the order of the schema and of the text.
        for score, field, mention in sorted(pairs, key=lambda p: 0 if 0 <= p[0] < SURE else -p[0]):
            is_needed = field.required and not field.nullable and field.holds != "prose"
            is_wanted = score >= SURE or (self.is_task and is_needed)
            if is_wanted and field.path not in found and mention not in used:
                found[field.path] = _value(field, mention)
                used.add(mention)
        self._taken |= {mention.text.lower() for mention in used}
        for field in open_fields:
            if field.path not in found and (phrase := self._phrase(field)):
                found[field.path] = phrase
                self._taken.add(phrase.lower())
        return found

    def items(self, field: Field, item: Field) -> list[Any]:
        """The scalars of a list: `tags: a, b`, `[1, 2]`, or "Oslo, Rome and Lima"."""
        if options := item.schema.get("enum"):
            return [option for option in options if self._says(option)]
        listed = self.stated(field)
        if not isinstance(listed, str):
            listed = self._series(field, item)
            self._taken.add(listed)
        parts = [p.strip(" '\"[].") for p in re.split(r",? and |[,;]", listed)]
        self._taken |= {part.lower() for part in parts}
        return [value for part in parts if (value := convert(item, part)) is not None]

    def _series(self, field: Field, item: Field) -> str:
        """The list after the field's name. In the task, any list of numbers or names will do."""

        def series(one: str) -> str:
            return rf"(?<![\w.])({one}(?:, ?{one}){{0,200}}(?:,? and |, ?){one})"

        is_numbers = item.holds == "number"
        anything = NUMBER if is_numbers else r"'?[\w-]{1,40}(?: [A-Z]\w+){0,4}'?"
        patterns = [rf"(?i:\b{_label(field)}) (?:(?:are|of|include) )?{series(anything)}"]
        if self.is_task and field.required:
            names = r"[A-Z][\w-]{0,40}(?: [A-Z]\w+){0,4}"
            patterns += [r"\[([^\[\]]+)\]", series(NUMBER if is_numbers else names)]
        lists = (found for pattern in patterns for found in re.findall(pattern, self.text))
        return next((found for found in lists if found not in self._taken), "")

    @cached_property
    def _words(self) -> set[str]:
        return keywords(self.text)

    def _direct(self, field: Field) -> Any:
        if (value := convert(field, self.stated(field))) is not None:
            return value
        if options := field.schema.get("enum"):
            said = [option for option in options if self._says(option)]
            fresh = [option for option in said if str(option).lower() not in self._taken] or said
            return max(fresh, key=lambda option: self._led_to(field, option), default=None)
        if field.type == "boolean":
            return self._yes_or_no(field)
        return arithmetic_in(self.text) if field.holds == "arithmetic" else None

    def _says(self, option: Any) -> bool:
        wanted = keywords(str(option))
        return bool(wanted) and wanted <= self._words and not self._denies(min(wanted))

    def _denies(self, word: str) -> bool:
        start = max(0, self.text.lower().find(word))
        return bool(re.search(NO, self.text[max(0, start - 60) : start].lower()))

    def _led_to(self, field: Field, option: Any) -> tuple[bool, int]:
        """Of two options that are both said, "to celsius" is the one for `to_unit`."""
        lead = re.search(rf"(?i)(\w+) {re.escape(str(option))}", self.text)
        points_to = LEADS.get(lead[1].lower(), set()) if lead else set()
        names = {stem(word) for word in words(field.name)}
        is_led = bool(points_to & names)
        return is_led, len(str(option)) if is_led or not lead else -lead.start()

    def _yes_or_no(self, field: Field) -> bool | None:
        wanted = keywords(field.name) - {"includ", "with"}
        if not wanted or not wanted <= self._words:
            return None
        return not self._denies(min(wanted))

    def _candidates(self, field: Field) -> Iterator[tuple[float, Mention]]:
        names = {stem(word) for word in words(field.name)}
        own = names - COMMON or names
        own |= PEOPLE if own & PEOPLE else set()
        described = keywords(field.description)
        for mention in self.mentions:
            is_address = mention.kind == "email" and field.name in ("to", "recipient")
            if mention.kind not in TAKES.get(field.holds, (field.holds,)) and not is_address:
                continue
            is_number = mention.kind == "number"
            if is_number and field.holds == "code" and not own & set(mention.before[:1]):
                continue  # "order 991" is an id, and "a table for 3" is not
            score = SURE * (mention.kind == field.holds != "number")
            score += 3 * (field.required and not is_number and mention.text in field.description)
            for side in (mention.before, mention.after):
                telling = [word for word in side if word not in COMMON or word in own]
                for distance, word in enumerate(telling, 1):
                    score += (3 if word in own else word in described) / distance
            lead = next((word for word in mention.before if word != "the"), "")
            score += 1.5 * bool(LEADS.get(lead, set()) & names)
            if is_number and mention.text[0].isalpha():
                score = score if score > SURE else -1  # "the two sides" is seldom a value
            if field.holds != "number" or _value(field, mention) is not None:
                yield score, mention

    def _phrase(self, field: Field) -> str | None:
        """A name in lower case: "the colour is red", "weather in oslo"."""
        if field.holds != "name" or not (field.required and self.is_task):
            return None
        names = {stem(word) for word in words(field.name)}
        leads = [lead for lead in ("in", "from", "to") if LEADS[lead] & names]
        lead = "|".join([f"{_label(field)} (?:is|of|to)", *leads])
        for said in re.findall(rf"(?i)\b(?:{lead}) (?:the |an? )?([a-z][\w-]*)", self.text):
            if said.lower() not in COMMON and not any(
                said.lower() in taken for taken in self._taken
            ):
                return str(said)
        return None


def convert(field: Field, value: Any) -> Any:
    """`value` as the scalar that the field takes, or None if it is no such thing."""
    if value is None or value == "" or isinstance(value, dict | list):
        return None
    text = str(value)
    if "const" in field.schema:
        return field.schema["const"] if text == str(field.schema["const"]) else None
    if options := field.schema.get("enum"):
        return next((option for option in options if str(option).lower() == text.lower()), None)
    if field.type == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower())
    if field.holds == "number":
        found = re.match(rf"[$€£]?({NUMBER}(?: (?:thousand|million|billion)\b)?)", text)
        return _as_number(field, found[1]) if found else None
    return text if field.type == "string" else None


def _label(field: Field) -> str:
    """A pattern for the field's name, as code or as words."""
    return "[ _-]?".join(map(re.escape, words(field.name))) or "(?!)"


def _takes_mentions(field: Field) -> bool:
    return field.type in ("string", "integer", "number") and "enum" not in field.schema


def _value(field: Field, mention: Mention) -> Any:
    if field.holds == "number":
        return _as_number(field, mention.text)
    if mention.kind == "time":
        return clock_time(mention.text)
    if mention.kind == "proper" and mention.after and mention.after[0] not in COMMON:
        return re.sub("['’]s$", "", mention.text)  # "Ada's order", but "a table at Luigi's"
    return iso_date(mention.text) if mention.kind == "date" else mention.text


def _as_number(field: Field, text: str) -> int | float | str | None:
    number = number_of(text)
    if field.type != "integer":
        return str(number) if field.type == "string" else number
    return int(number) if number == int(number) else None
