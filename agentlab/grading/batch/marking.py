"""From paths to graded entries: collect, name, and grade what is not graded yet."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from agentlab.checking.exercise import Lab
from agentlab.core import AgentlabError
from agentlab.grading.batch.collect import Found, Spool, collect
from agentlab.grading.batch.companions import Companions
from agentlab.grading.batch.directory import Directory
from agentlab.grading.batch.gradebook import Entry, Gradebook, count_the_best, make_gradebook
from agentlab.grading.batch.naming import identify, identity_key
from agentlab.grading.batch.platforms import Identity
from agentlab.grading.batch.roster import Roster
from agentlab.grading.batch.space import require_room
from agentlab.grading.batch.store import Store, checks_version
from agentlab.grading.batch.workers import Task, Workers, grade_all
from agentlab.grading.running import Result
from agentlab.support.words import count

# What people hand in by mistake for a notebook.
STAND_INS = {".pdf", ".py", ".html", ".htm", ".doc", ".docx", ".rar", ".7z", ".tar", ".gz", ".tgz"}


@dataclass
class Batch:
    """What stays the same for every file of a run."""

    labs: Sequence[Lab]
    start_workers: Callable[[], AbstractContextManager[Workers]]
    store: Store
    spool: Spool
    seed: int
    solutions: Callable[[Lab], Mapping[str, str]]  # a lab's worked answers, by exercise
    given: Callable[[Lab], Collection[str]]  # the code that every learner was given
    leave_out: Sequence[Path]  # the instructor's own files, should they be among the paths

    @property
    def about(self) -> dict[str, object]:
        return {"seed": self.seed, "checks": checks_version()}

    def mark(self, paths: Sequence[Path], roster: Roster, regrade: Sequence[str] = ()) -> Gradebook:
        entries, ignored = self.list_entries(paths, roster)
        if not entries:
            where = ", ".join(map(str, paths))
            raise AgentlabError(f"Found no notebook in {where}. Name the download or its folder.")
        learners = make_gradebook(entries, roster, ignored).learners if regrade else []
        self.grade(entries, entries_to_regrade(regrade, Directory(learners)))
        book = make_gradebook(entries, roster, ignored)
        for learner in book.learners:
            count_the_best(learner)
        return book

    def list_entries(
        self, paths: Sequence[Path], roster: Roster
    ) -> tuple[list[Entry], list[Found]]:
        """The files to grade, and those that play no part.

        Any other file gets a row only where it stands in for a learner's notebook.
        """
        files = collect(paths, self.spool, self.leave_out)
        identities = identify(files, self.labs, lambda name: bool(roster.named(name)), self.spool)
        companions = Companions(identities, self.spool.read)
        beside = {f: companions.of(f) for f in files if f.digest and not f.is_other}
        used = {found for own in beside.values() for found in own.values() if found.is_other}
        with_notebook = {identity_key(identities[found]) for found in files if not found.is_other}
        with_file = {identity_key(who) for who in identities.values() if who.own_path}
        has_index = any(who.origin == "brightspace" for who in identities.values())
        entries, ignored = [], []
        for found, who in identities.items():
            if found in used:
                continue
            if found.is_other:
                is_receipt = who.origin == "blackboard" and not who.own_path
                if (
                    identity_key(who) in (with_file if is_receipt else with_notebook)
                    or (has_index and found.name == "index.html" and not who.is_from_platform)
                    or not _stands_in(found, who, roster)
                ):
                    ignored.append(found)
                    continue
                if found.is_script and found.digest:  # it may hold a lab's answers
                    beside[found] = companions.of(found)
                else:
                    problem = f"{found.name} is not a notebook. Hand in the lab's .ipynb file."
                    found = replace(found, digest="", problem=problem)
            digests = {name: one.digest for name, one in sorted(beside.get(found, {}).items())}
            entries.append(Entry(found, who, self._key(found, digests), digests))
        return entries, ignored

    def _key(self, found: Found, companions: Mapping[str, str]) -> str:
        # The path is in the key because a result may quote it, and it may name the lab.
        key = (found.digest, found.problem, found.file, companions, self.seed, checks_version())
        return hashlib.sha256(repr(key).encode()).hexdigest()

    def grade(self, entries: Sequence[Entry], again: Collection[Entry] = ()) -> None:
        """Give each entry its score. Those in `again` are run even if they have a result."""
        tasks = {}
        for entry in entries:
            if entry.found.problem:
                self.store.save(entry.key, Result.not_graded(entry.found.problem))
            elif entry in again or not self.store.is_graded(entry.key):
                read = partial(self.spool.read, entry.found.digest)
                beside = partial(self.spool.read_all, entry.companions)
                tasks[entry.key] = Task(entry.key, entry.found.name, read, beside)
        notebooks = {entry.key for entry in entries if entry.found.digest}
        self._run(list(tasks.values()), len(notebooks) - len(tasks))
        for entry in entries:
            result = self.store.load(entry.key)
            entry.lab, entry.score, entry.max_score = result.lab, result.score, result.max_score
            entry.statuses = tuple(verdict.status for verdict in result.verdicts)

    def _run(self, tasks: Sequence[Task], done: int) -> None:
        console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        if done:
            console.print(f"Resuming: {count(done, 'file')} graded already.")
        if not tasks:
            return
        require_room()
        columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with self.start_workers() as workers:
            console.print(workers.containment)
            with Progress(*columns, console=console, refresh_per_second=4) as progress:
                bar = progress.add_task("", total=done + len(tasks), completed=done)
                for key, result in grade_all(workers, tasks):
                    require_room()  # a result from a full disk must not be kept
                    self.store.save(key, result)
                    progress.advance(bar)


def entries_to_regrade(names: Sequence[str], directory: Directory) -> set[Entry]:
    try:
        return {entry for name in names for entry in directory.find(name).entries}
    except LookupError as error:
        raise AgentlabError(f"Cannot regrade: {error}") from None


def _stands_in(found: Found, identity: Identity, roster: Roster) -> bool:
    return (
        identity.origin != "file"
        or PurePosixPath(found.file).suffix.lower() in STAND_INS
        or found.file == found.source.name
        or bool(roster.named(PurePosixPath(found.file).stem))
    )
