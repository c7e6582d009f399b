"""`agentlab grade`: from a class's download, or a whole term's, to marks and feedback."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError

if TYPE_CHECKING:
    from agentlab.grading.batch.marking import Batch
    from agentlab.grading.batch.reports import Reports
    from agentlab.grading.running import Grader

EXIT_INTERRUPTED = 130


class Sandbox(StrEnum):
    auto = "auto"
    off = "off"


def command(
    out: Annotated[Path, typer.Option(help="The folder for the reports. Reuse it to resume.")],
    paths: Annotated[list[Path] | None, typer.Argument(help="Notebooks, folders or zips.")] = None,
    course: Annotated[
        Path | None, typer.Option(help="Grade the whole term that this course file describes.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="How many files to grade in parallel.", show_default="the cores"),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            help="Determines the test cases. The same seed gives the same marks.", show_default="0"
        ),
    ] = None,
    sandbox: Annotated[
        Sandbox, typer.Option(help="off disables bubblewrap. The resource limits still apply.")
    ] = Sandbox.auto,
    roster: Annotated[Path | None, typer.Option(help="The class list, as CSV.")] = None,
    canvas: Annotated[Path | None, typer.Option(help="A Canvas gradebook export to fill.")] = None,
    moodle: Annotated[Path | None, typer.Option(help="A Moodle grading worksheet to fill.")] = None,
    blackboard: Annotated[Path | None, typer.Option(help="A Blackboard gradebook to fill.")] = None,
    brightspace: Annotated[Path | None, typer.Option(help="A Brightspace export to fill.")] = None,
    assignment: Annotated[
        str | None, typer.Option(metavar="NAME", help="The platform's column to fill.")
    ] = None,
    lab: Annotated[
        list[str] | None, typer.Option(help="Put only this lab in the uploads. Repeatable.")
    ] = None,
    regrade: Annotated[
        list[str] | None,
        typer.Option(metavar="LEARNER", help="Run this learner's files again. Repeatable."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    own_labs: OwnLabs = None,
) -> None:
    """Grade a class's notebooks, and write marks, feedback and a class page."""
    from agentlab.grading.batch.summary import summary

    files = {"roster": roster, "canvas": canvas, "moodle": moodle}
    files |= {"blackboard": blackboard, "brightspace": brightspace}
    given = {kind: path for kind, path in files.items() if path}
    open_batch = partial(_open_batch, out, jobs or _cores(), sandbox, scheduler)
    try:
        if course and (paths or lab or seed is not None):
            raise AgentlabError(
                "With --course, the course file gives the submissions, the labs and the seed. "
                "Leave them out of the command."
            )
        if course:
            report = _grade_term(course, open_batch, given, out, assignment, regrade or [])
        elif paths:
            with open_batch(seed or 0, list(given.values())) as batch:
                report = _grade_download(
                    batch, paths, given, out, lab or [], assignment, regrade or []
                )
        else:
            raise AgentlabError("Name the notebooks, folders or zips to grade, or use --course.")
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to continue from here.", err=True)
        raise typer.Exit(EXIT_INTERRUPTED) from None
    typer.echo("\n".join(summary(report)))


def _grade_download(
    batch: "Batch",
    paths: Sequence[Path],
    files: dict[str, Path],
    out: Path,
    labs: Sequence[str],
    assignment: str | None,
    regrade: Sequence[str],
) -> "Reports":
    from agentlab.course import catalog
    from agentlab.grading.batch.reports import Reports
    from agentlab.grading.batch.roster import Roster, read_roster
    from agentlab.grading.batch.uploads import Destination, read_exports

    exports = read_exports(files)
    destination = Destination(exports, [catalog.get_lab(lab).id for lab in labs], assignment)
    destination.check()
    on_sheet = Roster(list(exports[0].rows) if exports else [])
    roster = read_roster(files["roster"]) if "roster" in files else on_sheet
    book = batch.mark(paths, roster, regrade)
    report = Reports(book, batch, destination.uploads(book, batch.labs), out)
    report.write()
    return report


def _grade_term(
    path: Path,
    open_batch: Callable[[int, Sequence[Path]], AbstractContextManager["Batch"]],
    files: dict[str, Path],
    out: Path,
    assignment: str | None,
    regrade: Sequence[str],
) -> "Reports":
    from agentlab.grading.term.course_file import Course
    from agentlab.grading.term.reports import grade_term

    course = Course(path, files)
    try:
        chosen = [course.assignment(assignment)] if assignment else course.assignments
    except LookupError as error:
        raise AgentlabError(str(error)) from None
    if "moodle" in files:
        if len(chosen) > 1:
            raise AgentlabError("A worksheet is for one assignment. Name it with --assignment.")
        chosen[0].moodle = files["moodle"]
    with open_batch(course.seed, course.own_files) as batch:
        return grade_term(course, batch, out, chosen, regrade)


@contextmanager
def _open_batch(
    out: Path, jobs: int, sandbox: Sandbox, scheduler: str | None, seed: int, own: Sequence[Path]
) -> Iterator["Batch"]:
    from agentlab.course import catalog
    from agentlab.grading.batch.cluster import cluster_workers
    from agentlab.grading.batch.collect import Spool, scratch_file
    from agentlab.grading.batch.marking import Batch
    from agentlab.grading.batch.output import refuse_to_replace
    from agentlab.grading.batch.store import Store
    from agentlab.grading.batch.workers import local_workers
    from agentlab.grading.for_course import demonstrations, solutions

    refuse_to_replace(own, out)
    open_grader = partial(_open_grader, seed, sandbox)
    workers = (
        partial(cluster_workers, open_grader, scheduler)
        if scheduler
        else partial(local_workers, open_grader, jobs)
    )
    with closing(Store(out)) as store, scratch_file() as scratch:
        labs = catalog.all_labs()
        yield Batch(labs, workers, store, Spool(scratch), seed, solutions, demonstrations, own)


def _open_grader(seed: int, sandbox: Sandbox) -> "Grader":
    """A cluster's workers call this too, so each loads the labs for itself."""
    from agentlab.grading.for_course import open_grader

    return open_grader(seed, "off" if sandbox is Sandbox.off else "auto")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # the cores that this process may use
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
