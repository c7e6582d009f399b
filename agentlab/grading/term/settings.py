"""The keys of a course file, and reading them so that a mistake is given its line."""

import difflib
import re
import tomllib
from datetime import MAXYEAR, MINYEAR, date, datetime, time
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from agentlab.core import AgentlabError
from agentlab.support.files import read_text
from agentlab.support.words import printable

FORMAT = 1
MAX_BYTES = 1_000_000
ASSIGNMENT_HEADER = re.compile(r"""\s*\[\[\s*["']?assignment["']?\s*\]\]""")


def _moment(value: object) -> object:
    """A day alone means its last minute."""
    try:
        if isinstance(value, str):
            value = (datetime if ":" in value else date).fromisoformat(value)
    except ValueError:
        raise ValueError("write it as 2026-10-05 or 2026-10-05T23:59:00") from None
    if isinstance(value, datetime) and value.tzinfo and value.year in (MINYEAR, MAXYEAR):
        raise ValueError("its year is out of range")  # in another zone, it may not exist
    return datetime.combine(value, time(23, 59)) if type(value) is date else value


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
LabId = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v)]
Amount = Annotated[float, Field(ge=0, le=1e6)]


class Rules(BaseModel):
    """Set for the course, and again for any assignment that differs."""

    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    partial_credit: bool = False
    late_penalty: Annotated[float, Field(ge=0, le=100)] = 0  # percent for each started day
    grace_minutes: Amount = 0
    max_days_late: Annotated[int, Field(ge=0)] | None = None
    attempt: Literal["best", "latest"] = "best"
    missing: Literal["blank", "zero"] = "blank"


class AssignmentSettings(Rules):
    name: Text
    labs: OneOrMore[LabId]
    submissions: OneOrMore[Text] = []
    resits: OneOrMore[Text] = []
    points: Annotated[float, Field(gt=0, le=1e6)]
    weights: dict[str, Amount] = {}
    questions: dict[str, Amount] = {}
    weight: Amount | None = None
    due: Moment | None = None
    extensions: dict[str, Moment] = {}
    moodle: Text | None = None


class CourseSettings(Rules):
    format: int = FORMAT
    seed: int = 0
    timezone: Text | None = None
    own_labs: Text | None = None
    roster: Text | None = None
    canvas: Text | None = None
    blackboard: Text | None = None
    brightspace: Text | None = None
    hand_marks: OneOrMore[Text] | None = None
    assignment: Annotated[list[AssignmentSettings], Field(min_length=1)]


class CourseFile:
    def __init__(self, path: Path) -> None:
        self.path, self._text = path, read_text(path, MAX_BYTES)

    def settings(self) -> CourseSettings:
        try:
            data = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise AgentlabError(
                f"{self.path} is not valid TOML: {error}. Put text in straight quotes, write "
                "paths with /, and write a time as 2026-10-05T23:59:00."
            ) from None
        if data.get("format", FORMAT) != FORMAT:
            raise self.mistake(["format"], f"This version of agentlab reads format {FORMAT}.")
        try:
            settings = CourseSettings.model_validate(data)
        except ValidationError as errors:
            # A misspelt key is also a missing one, and the first is the better message.
            first = min(errors.errors(), key=lambda one: one["type"] != "extra_forbidden")
            raise self.mistake(list(first["loc"]), _explain(first)) from None
        for assignment in settings.assignment:
            for key in Rules.model_fields.keys() - assignment.model_fields_set:
                setattr(assignment, key, getattr(settings, key))
        return settings

    def mistake(self, keys: list[str | int], problem: str) -> AgentlabError:
        return AgentlabError(printable(f"{self.place(keys)}: {problem}"))

    def place(self, keys: list[str | int]) -> str:
        """The line of a key such as ["assignment", 2, "due"], or of the nearest table above it."""
        lines, at = self._text.split("\n"), 0
        starts = [number for number, line in enumerate(lines) if ASSIGNMENT_HEADER.match(line)]
        end = len(lines)
        if keys[0] == "assignment" and keys[1:] and starts:
            at, end = [*starts, end][int(keys[1]) :][:2]
            keys = keys[2:]
        for key in keys:
            written = re.compile(rf"""(^|[{{,.\[]) *["']?{re.escape(str(key))}["']? *[=.\]]""")
            found = (n for n in range(at, end) if written.search(lines[n].strip()))
            at = next(found, at) if isinstance(key, str) else at
        return f"{self.path}, line {at + 1}"


def _explain(error: ErrorDetails) -> str:
    key = next(part for part in reversed(error["loc"]) if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        known = (AssignmentSettings if error["loc"][1:] else CourseSettings).model_fields
        if key in CourseSettings.model_fields:
            return f"Move `{key}` above the first [[assignment]]."
        if key in AssignmentSettings.model_fields:
            return f"Move `{key}` under a line that says [[assignment]]."
        return f"There is no setting `{key[:80]}`. {suggest(key.lower(), list(known))}"
    if key == "assignment":
        return "Start each assignment with a line that says [[assignment]]."
    if error["type"] == "missing":
        return f"This assignment needs `{key}`."
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"`{key}` cannot be {error['input']!r:.80}: {reason}."


def suggest(text: str, known: list[str]) -> str:
    """Advice on a name that is not among those known."""
    near = difflib.get_close_matches(text, known, n=1)
    return f'Did you mean "{near[0]}"?' if near else f"Choose from: {', '.join(known) or 'none'}."
