"""Read a learner's name, id and time from the file names that course platforms give."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from agentlab.grading.batch.collect import Found
from agentlab.support.files import to_text

PLATFORMS = ("canvas", "moodle", "blackboard", "brightspace")
MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(_|$)")
CANVAS = re.compile(
    r"(?P<name>(?!\d)[^\sA-Z_]*)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)_"
    r"((?P<file_id>[1-9]\d*)_(?=.)|(?=(text|link)\.html$))"
)
CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_\d+_(?=.)")
BLACKBOARD = re.compile(
    r"(?P<stem>.+?)_attempt_(?P<time>\d{4}(-\d\d){5})(_|(?P<receipt>\.txt)$)", re.IGNORECASE
)
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]{0,20}\b\d{4}\b[^-]{0,20}?)( - |$)"
)
BRIGHTSPACE_TIMES = ("%b %d %Y %I:%M %p", "%d %b %Y %I:%M %p", "%b %d %Y %H:%M", "%d %b %Y %H:%M")


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    origin: str  # a platform, "folder" or "file"
    id: str = ""  # the platform's number or username for them, or their section's folder
    late: bool = False  # Canvas says this, and gives no time
    download: str = ""  # Moodle numbers its learners afresh for each assignment
    submitted: datetime | None = None  # as the platform wrote it, with no time zone
    own_path: str = ""  # the file's path before the platform renamed it

    @property
    def is_from_platform(self) -> bool:
        return self.origin in PLATFORMS


class PlatformNames:
    """`name_in` gives the part of a file's or folder's name that could be a learner's."""

    def __init__(
        self, files: Sequence[Found], read: Callable[[str], bytes], name_in: Callable[[str], str]
    ) -> None:
        self._name_in = name_in
        self._receipts: dict[str, tuple[str, str]] = {}
        stems = set()
        for found in files:
            if match := next(filter(None, map(BLACKBOARD.match, found.file.split("/"))), None):
                stems.add(match["stem"])
                if match["receipt"] and found.digest:
                    self._read_receipt(match["stem"], read(found.digest))
        # In ASSIGNMENT_USERNAME, both parts may hold underscores.
        self._assignments = {stem.rpartition("_")[0] for stem in stems}
        if len(stems) > 1:
            places = zip(*(stem.split("_") for stem in stems), strict=False)
            shared = takewhile(lambda words: len(set(words)) == 1, places)
            self._assignments.add("_".join(words[0] for words in shared))

    def _read_receipt(self, stem: str, data: bytes) -> None:
        """Its first line is such as "Name: Ada Byron (abyron)"."""
        line = to_text(data[:2000])[0].partition("\n")[0].strip()
        name, _, username = line.partition(":")[2].removesuffix(")").rpartition("(")
        if name.strip() and stem.endswith(f"_{username}"):
            self._receipts[stem] = (name.strip(), username)

    def identity(self, found: Found) -> Identity | None:
        # The outermost match wins: a learner chooses the inner names.
        parts = [found.source.name, *found.file.split("/")]
        if found.file == found.source.name:
            parts[0] = ""  # the file itself was named
        matches = (self._at(depth, parts, found) for depth in range(len(parts)))
        return next(filter(None, matches), None)

    def _at(self, depth: int, parts: list[str], found: Found) -> Identity | None:
        part = parts[depth]

        def rest(match: re.Match[str]) -> str:
            return "/".join(filter(None, [part[match.end() :], *parts[depth + 1 :]]))

        if match := MOODLE.match(part):
            download = "/".join([str(found.source), *parts[:depth]])
            name = match["name"].replace("_", " ") or match["id"]
            return Identity(name, "moodle", match["id"], download=download, own_path=rest(match))
        if match := BRIGHTSPACE.match(part):
            name, time = match["name"].strip(), _brightspace_time(match["time"])
            return Identity(name, "brightspace", match["id"], submitted=time, own_path=rest(match))
        if match := BLACKBOARD.match(part):
            name, username = self._blackboard_user(match["stem"])
            time = _time(match["time"], ["%Y-%m-%d-%H-%M-%S"])
            return Identity(name, "blackboard", username, submitted=time, own_path=rest(match))
        if match := CANVAS_ANONYMOUS.match(part):
            return Identity(match["name"], "canvas", late=bool(match["late"]), own_path=rest(match))
        is_file = depth == len(parts) - 1 or part.lower().endswith((".zip", ".ipynb"))
        match = CANVAS.match(part) if is_file and depth else None
        if not match or (match["name"] and not self._name_in(match["name"])):
            return None
        # In ada/review_2026_10_31.ipynb the numbers are a date, and the folder has the name.
        could_be_date = match["file_id"] and len(match["file_id"]) <= 2
        if could_be_date and any(map(self._name_in, parts[1:depth])):
            return None
        name, late = match["name"] or match["id"], bool(match["late"])
        return Identity(name, "canvas", match["id"], late, own_path=rest(match))

    def _blackboard_user(self, stem: str) -> tuple[str, str]:
        if stem in self._receipts:
            return self._receipts[stem]
        ends = (n for n, c in enumerate(stem) if c == "_" and stem[:n] in self._assignments)
        username = stem[next(ends, -1) + 1 :]
        return username, username


def _brightspace_time(text: str) -> datetime | None:
    """Such as "Oct 5, 2026 202 PM": a file's name cannot hold the colon."""
    text = re.sub(r"(\d{4}) (\d\d?)_?(\d\d)\b", r"\1 \2:\3", re.sub("[,.]", "", text))
    return _time(re.sub(r"([A-Za-z]{3})[a-z]+", r"\1", text).strip(), BRIGHTSPACE_TIMES)


def _time(text: str, forms: Sequence[str]) -> datetime | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
