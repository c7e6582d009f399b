"""Tell from a file's path whose it is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from agentlab.checking.exercise import Lab
from agentlab.grading.batch.collect import Found, Spool
from agentlab.grading.batch.platforms import Identity, PlatformNames

SECTION = re.compile(r"(section|class|cohort|tutorial)[ _-]?(\d+|[a-z]\d*)", re.IGNORECASE)
# Words that say what a file is, not whose.
COMMON = re.compile(
    r"((agentlab|answers?|assignment|attempt|draft|exercises?|final|homework|hw|labs?|notebooks?"
    r"|solutions?|untitled|v|week|work|workspace)\d{0,2}"
    r"|archive|class|downloads?|files|late|my|new|old|submissions?)*"
)
COPY_MARKS = re.compile(r"^copy of |\s*\(\d+\)$|[ _-]+copy ?\d*$", re.IGNORECASE)
ENDINGS = re.compile(r"(\.(ipynb|zip|json|txt|pdf|py|html?|docx?|rar|7z|tar|gz|tgz))+$", re.I)


def identity_key(identity: Identity) -> tuple[str, str]:
    return spelling(identity.name), identity.id


def spelling(name: str) -> str:
    """Equal for "Ann Lee" and "ann_lee", but not for "Li An" and "Lian", who may be two people."""
    letters = unicodedata.normalize("NFC", name.casefold())
    return re.sub(r"[\s_.-]+", " ", letters).strip() or name


def squash(text: str) -> str:
    """Text without its case, accents, spaces and punctuation, for comparing names."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if c.isalnum() or _is_vowel_sign(c))


def _is_vowel_sign(character: str) -> bool:
    return character > "\u036f" and unicodedata.category(character).startswith("M")


def identify(
    files: Sequence[Found], labs: Sequence[Lab], is_on_roster: Callable[[str], bool], spool: Spool
) -> dict[Found, Identity]:
    """One identity for each file: from the platform, the roster, a folder or the file's name."""
    reader = _PathReader(labs)
    platforms = PlatformNames(files, spool.read, reader.name_in)
    named: dict[Found, Identity] = {}
    by_source: dict[Path, list[Found]] = defaultdict(list)
    for found in files:
        if identity := platforms.identity(found):
            named[found] = identity
        else:
            by_source[found.source].append(found)
    from_paths: dict[Found, Identity] = {}
    for group in by_source.values():
        skip = reader.wrappers([found for found in group if not found.is_other] or group)
        from_paths |= {found: reader.identity(found, skip, is_on_roster) for found in group}
    if len(by_source) > 1 or reader.are_different_labs(list(from_paths)):
        # In `alice.zip bob.zip`, the names inside may tell nobody apart.
        notebooks = [found for found in from_paths if not found.is_other] or from_paths
        alike = len({from_paths[found].name for found in notebooks}) == 1
        for found, identity in from_paths.items():
            outer = reader.name_in(_outer_name(found))
            is_vague = alike and not is_on_roster(identity.name)
            if outer and (is_vague or not reader.name_in(identity.name)):
                from_paths[found] = Identity(outer, "folder")
    return {found: named.get(found) or from_paths[found] for found in files}


def _outer_name(found: Found) -> str:
    source = found.source.resolve()
    return source.parent.name if found.file == found.source.name else source.name


class _PathReader:
    def __init__(self, labs: Sequence[Lab]) -> None:
        self.lab_ids = {lab.id for lab in labs}
        names = [re.escape(lab.name).replace("_", "[ _-]") for lab in labs]
        either = "|".join([*(f"(lab[ _-]?)?{name}" for name in names), r"lab[ _-]?\d\d?"])
        self.lab_names = re.compile(rf"(?<![^\W_])({either})(?![^\W_])", re.IGNORECASE)

    def name_in(self, part: str) -> str:
        """What is left of a folder's or file's name that could be a learner's, or nothing."""
        name = self.lab_names.sub("", COPY_MARKS.sub("", ENDINGS.sub("", part))).strip(" _-.")
        is_common = squash(name) and COMMON.fullmatch(squash(name))
        return "" if is_common or name in self.lab_ids or SECTION.fullmatch(name) else name

    def are_different_labs(self, files: Sequence[Found]) -> bool:
        """Whether these look like one learner's own folder: several labs, each once, no names."""
        paths = [found.file.split("/") for found in files if not found.is_other]
        labs = {re.sub(r"\D", "", lab[0]) for p in paths if (lab := self.lab_names.search(p[-1]))}
        is_nameless = not any(self.name_in(part) for path in paths for part in path)
        return is_nameless and len(labs) == len(paths) > 1

    def wrappers(self, files: Sequence[Found]) -> list[str]:
        """The outer folders that hold the whole class, and so name no learner."""
        paths = [found.file.split("/") for found in files]
        shared: list[str] = []
        while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
            folder, paths = paths[0][0], [path[1:] for path in paths]
            inner = {next(filter(None, map(self.name_in, path)), "") for path in paths}
            in_folders = all(any(map(self.name_in, path[:-1])) for path in paths)
            if self.name_in(folder) and len(inner - {""}) < 2 and not in_folders:
                break
            shared.append(folder)
        return shared

    def identity(
        self, found: Found, wrappers: list[str], is_on_roster: Callable[[str], bool]
    ) -> Identity:
        parts = found.file.split("/")
        start = len(wrappers) if parts[: len(wrappers)] == wrappers else 0
        names = [(depth, name) for depth, part in enumerate(parts) if (name := self.name_in(part))]
        choices = [
            *(choice for choice in names if is_on_roster(choice[1])),
            *(choice for choice in names if choice[0] >= start),
        ]
        start = min(start, len(parts) - 1)
        depth, name = choices[0] if choices else (start, ENDINGS.sub("", parts[start]))
        section = next((part for part in parts[:depth] if SECTION.fullmatch(part)), "")
        return Identity(name or parts[depth], "folder" if parts[depth + 1 :] else "file", section)
