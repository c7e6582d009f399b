"""What the terminal shows when a run ends."""

from collections.abc import Iterator, Sequence

from agentlab.grading.batch.reports import Reports
from agentlab.support.words import count, printable

LINES_SHOWN = 10


def summary(report: Reports) -> Iterator[str]:
    book, overview = report.book, report.overview
    files, learners = len(book.rows), count(len(book.learners), "learner")
    graded, seed = files - len(overview.not_graded), report.batch.seed
    yield f"Graded {graded:,} of {count(files, 'file')} from {learners}, with seed {seed}."
    yield from map(printable, (*report.headlines(), *report.uploads.choices))
    yield from _section("Not graded", [f"{x.learner.name}: {x.what}" for x in overview.not_graded])
    concerns = [f"{one.name}: {why}" for one in report.everyone() for why in one.concerns]
    yield from _section("Worth checking", concerns)
    yield from _section("Handed in nothing", [person.name for person in book.missing])
    yield from _section("Flags, which change no mark", report.flags)
    # These are never cut short: no change may go unannounced.
    yield from _section("Notes", report.notices, None)
    yield from _section("Marks that changed since the last run", report.changes, None)
    yield from _section("Grades that the upload would change", report.uploads.changes, None)
    yield f"Open {report.output.folder / 'class.html'}. Marks and feedback are beside it."


def _section(heading: str, lines: Sequence[object], most: int | None = LINES_SHOWN) -> list[str]:
    shown = [f"  {printable(str(line))}" for line in lines[:most]]
    if len(lines) > len(shown):
        shown.append(f"  and {len(lines) - len(shown):,} more, on the class page")
    return [f"{heading}:", *shown] if lines else []
