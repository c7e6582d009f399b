"""A course: its assignments, and what each exercise and question in them is worth."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from agentlab.checking import Lab
from agentlab.core import AgentlabError
from agentlab.course import catalog, own
from agentlab.grading.batch.naming import spelling
from agentlab.grading.term.questions import WrittenQuestion, questions_of
from agentlab.grading.term.settings import AssignmentSettings, CourseFile, suggest

USUAL_SHEET = "hand-marks.csv"


@dataclass(eq=False)
class Item:
    """An exercise, or a question that is marked by hand."""

    lab: Lab
    id: str
    question: WrittenQuestion | None = None
    name: str = ""  # its id, or LAB/ID if another item of the assignment has that id too
    points: float = 0


class Assignment:
    def __init__(self, settings: AssignmentSettings, number: int, course: "Course") -> None:
        self.settings, self.name, self.points = settings, settings.name, settings.points
        self._file, self._keys = course.file, ("assignment", number)
        self.worth = self.points if settings.weight is None else settings.weight  # in the total
        self.labs = self._find_labs()
        self.items = self._list_items()
        self._share_points()
        self.submissions = course.paths(settings.submissions, *self._keys, "submissions")
        self.resits = course.paths(settings.resits, *self._keys, "resits")
        self.moodle = course.path(settings.moodle, *self._keys, "moodle")
        self.zone = course.zone or (settings.due.tzinfo if settings.due else None)
        if settings.due and not self.zone:
            raise self.mistake(
                ["due"], 'It needs a time zone. At the top, add timezone = "Europe/Paris" or yours.'
            )
        for name, moment in settings.extensions.items():
            if not settings.due:
                raise self.mistake(["extensions"], "An extension needs `due` in its assignment.")
            if self.local(moment) < self.local(settings.due):
                problem = f'The extension for "{name}" ends before `due`. Correct it or remove it.'
                raise self.mistake(["extensions", name], problem)

    def local(self, moment: datetime) -> datetime:
        """As the course's clocks show it, which is how platforms write their times."""
        return moment.astimezone(self.zone).replace(tzinfo=None) if moment.tzinfo else moment

    def place(self, *keys: str) -> str:
        return self._file.place([*self._keys, *keys])

    def mistake(self, keys: Sequence[str], problem: str) -> AgentlabError:
        return self._file.mistake([*self._keys, *keys], problem)

    def item(self, text: str) -> Item:
        """Raise LookupError, with advice, unless the text names one item."""
        for item in self.items:
            if text.casefold() in (item.name.casefold(), f"{item.lab.id}/{item.id}".casefold()):
                return item
        advice = suggest(text, [item.name for item in self.items])
        raise LookupError(f'{self.name} has no exercise or question "{text[:80]}". {advice}')

    def _find_labs(self) -> list[Lab]:
        try:
            labs = [catalog.named(text) for text in self.settings.labs]
        except AgentlabError as error:
            raise self.mistake(["labs"], str(error)) from None
        if len({lab.id for lab in labs}) < len(labs):
            raise self.mistake(["labs"], "A lab is listed twice. List each once.")
        return labs

    def _list_items(self) -> list[Item]:
        items = []
        for lab in self.labs:
            items += [Item(lab, exercise.id) for exercise in lab.exercises]
            items += [Item(lab, question.id, question) for question in questions_of(lab)]
        ids = [item.id for item in items]
        for item in items:
            item.name = item.id if ids.count(item.id) == 1 else f"{item.lab.id}/{item.id}"
        return items

    def _share_points(self) -> None:
        """Questions take their points first. The exercises share the rest by weight."""
        for item, points in self._by_item("questions", self.settings.questions).items():
            item.points = points
        weights = {item: 1.0 for item in self.items if not item.question}
        weights |= self._by_item("weights", self.settings.weights)
        rest, total = self.points - sum(item.points for item in self.items), sum(weights.values())
        if rest < -1e-9:
            raise self.mistake(["questions"], "The questions have more points than the assignment.")
        if rest > 1e-9 and weights and not total:
            raise self.mistake(["weights"], "Give at least one exercise a weight above 0.")
        for item, weight in weights.items():
            item.points = rest * weight / (total or 1)

    def _by_item(self, key: str, amounts: Mapping[str, float]) -> dict[Item, float]:
        found = {}
        for text, amount in amounts.items():
            try:
                item = self.item(text)
            except LookupError as error:
                raise self.mistake([key, text], str(error)) from None
            if key != (right := "questions" if item.question else "weights"):
                raise self.mistake([key, text], f'"{text}" belongs under `{right}`.')
            found[item] = amount
        return found


class Course:
    """`given` holds files named on the command line, which take the place of the course file's."""

    def __init__(self, path: Path, given: Mapping[str, Path]) -> None:
        self.file = CourseFile(path)
        settings = self.file.settings()
        self.seed, self.zone = settings.seed, self._zone(settings.timezone)
        if folder := self.path(settings.own_labs, "own_labs"):
            own.use(folder)
        self.files = {
            key: found
            for key in ("roster", "canvas", "blackboard", "brightspace")
            if (found := given.get(key) or self.path(getattr(settings, key), key))
        }
        usual = [USUAL_SHEET] if (path.parent / USUAL_SHEET).exists() else []
        self.sheets = self.paths(settings.hand_marks or usual, "hand_marks")
        self.assignments = [Assignment(one, n, self) for n, one in enumerate(settings.assignment)]
        self._check_together()

    @property
    def own_files(self) -> list[Path]:
        worksheets = [one.moodle for one in self.assignments if one.moodle]
        return [self.file.path, *self.files.values(), *self.sheets, *worksheets]

    def assignment(self, text: str) -> Assignment:
        """Raise LookupError, with advice, unless the text names one."""
        for assignment in self.assignments:
            if spelling(assignment.name) == spelling(text):
                return assignment
        advice = suggest(text, [one.name for one in self.assignments])
        raise LookupError(f'{self.file.path} has no assignment "{text[:80]}". {advice}')

    def path(self, text: str | None, *keys: str | int) -> Path | None:
        return self.paths([text], *keys)[0] if text else None

    def paths(self, texts: Sequence[str], *keys: str | int) -> list[Path]:
        # pathlib's expanduser raises for a name such as "~week2.zip".
        paths = [self.file.path.parent / os.path.expanduser(text) for text in texts]  # noqa: PTH111
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises for a long name)
                problem = f"{path} does not exist. Paths are relative to the course file's folder."
                raise self.file.mistake(list(keys), f"{problem} Leave it out until you have it.")
        return list({path.resolve(): path for path in paths}.values())

    def _zone(self, name: str | None) -> tzinfo | None:
        try:
            return ZoneInfo(name) if name else None
        except (LookupError, ValueError, OSError):
            problem = f'There is no time zone "{name}". Use a name such as "America/New_York".'
            raise self.file.mistake(["timezone"], problem) from None

    def _check_together(self) -> None:
        taken = {"learner", "total"}
        has_weights = any(one.settings.weight is not None for one in self.assignments)
        for one in self.assignments:
            if spelling(one.name) in taken:
                raise one.mistake(["name"], f'term.csv has a column "{one.name}" already.')
            taken.add(spelling(one.name))
            if has_weights and one.settings.weight is None:
                raise one.mistake([], "Give every assignment a `weight`, or none of them.")
