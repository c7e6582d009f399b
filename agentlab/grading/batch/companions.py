"""Decide which other files each notebook runs beside, such as a module that it imports."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath

from agentlab.core import AgentlabError
from agentlab.grading.batch.collect import Found
from agentlab.grading.batch.naming import identity_key
from agentlab.grading.batch.platforms import Identity
from agentlab.grading.running.notebook import read_notebook

# Canvas renames a second helpers.py to helpers-1.py, and a browser to helpers (1).py.
RENAMED_MODULE = re.compile(r"(-\d+| ?\(\d+\))+(?=\.py$)")
NOBODY = ("", "")


class Companions:
    """A notebook gets the files beside it that its code names, and those that they name in turn.

    They are the learner's own files, or modules that belong to no learner with a notebook.
    """

    def __init__(self, identities: Mapping[Found, Identity], read: Callable[[str], bytes]) -> None:
        self._identities, self._read = identities, read
        learners = {identity_key(who) for found, who in identities.items() if not found.is_other}
        # By download, owner and folder, then by the name that code would use.
        self._beside: dict[object, dict[str, list[tuple[str, Found]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for found, who in identities.items():
            if found.digest and (found.is_other or found.is_script):
                self._add(found, identity_key(who), _own_path(found, who))
                is_shared = identity_key(who) not in learners and not who.is_from_platform
                if is_shared and found.is_script:
                    self._add(found, NOBODY, PurePosixPath(found.file))

    def _add(self, found: Found, owner: tuple[str, str], path: PurePosixPath) -> None:
        for folder in path.parents:
            name = path.relative_to(folder).as_posix()
            name = RENAMED_MODULE.sub("", name) if folder == path.parent else name
            entry = name.partition("/")[0].removesuffix(".py")
            self._beside[_download(found), owner, folder][entry].append((name, found))

    def of(self, notebook: Found) -> dict[str, Found]:
        """The notebook's companions, by their paths from its folder."""
        who, download = self._identities[notebook], _download(notebook)
        shared = self._beside.get((download, NOBODY, PurePosixPath(notebook.file).parent), {})
        own = self._beside.get((download, identity_key(who), _own_path(notebook, who).parent), {})
        waiting = {**shared, **own}
        chosen: dict[str, Found] = {}
        words = self._words_in(notebook) if waiting else set()
        while named := [entry for entry in waiting if set() < _words(entry) <= words]:
            for entry in named:
                chosen |= dict(self._nearest_last(waiting.pop(entry), notebook))
            for found in chosen.values():
                if found.is_script:
                    words |= _words(self._read(found.digest).decode(errors="replace"))
        return chosen

    def _nearest_last(
        self, files: list[tuple[str, Found]], notebook: Found
    ) -> Iterator[tuple[str, Found]]:
        """Of two files with one name, the notebook's own attempt wins, then the one before it."""
        handed_in = self._identities[notebook].submitted or datetime.max

        def nearness(pair: tuple[str, Found]) -> tuple[bool, datetime, bool]:
            who = self._identities[pair[1]]
            time = who.submitted or datetime.min
            return time <= handed_in, time, _own_path(pair[1], who).name == pair[0]

        return (pair for pair in sorted(files, key=nearness) if pair[1] != notebook)

    def _words_in(self, notebook: Found) -> set[str]:
        try:
            cells = read_notebook(self._read(notebook.digest), notebook.name).cells
        except AgentlabError:  # grading it will say why
            return set()
        return _words("\n".join(cells))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _download(found: Found) -> Path:
    return found.source.parent if found.file == found.source.name else found.source


def _own_path(found: Found, who: Identity) -> PurePosixPath:
    """Where the file would be on the learner's machine, with each zip unpacked in place."""
    *folders, name = (who.own_path or found.file).split("/")
    return PurePosixPath(*(part for part in folders if not part.lower().endswith(".zip")), name)
