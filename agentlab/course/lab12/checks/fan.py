"""Lab 12's exercises on a pull request: fan-out to five workers, and fan-in."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab12.checks.running import FUSE, SECONDS, EventBus
from agentlab.course.lab12.parts.project_events import Checked, Pushed, Reported, TimedOut

NAMES = ("lint", "types", "tests", "docs", "licences", "secrets", "spelling", "build")
MOST_POLLS = 300  # turns of the event loop, so that a slow machine gets as many as a quick one

workers = Exercise("add_workers", cases=1, max_calls=FUSE, seconds=SECONDS)


class PullRequest:
    """Checks on one pull request. `during(name)` is what each does before it gives its result."""

    def __init__(self, case: Case, count: int = 5, pushes: int = 1) -> None:
        self.case, self.bus = case, EventBus(case, "pull")
        self.names, self.source = case.rng.sample(NAMES, count), str(case.rng.randint(100, 999))
        self.patches = [f"+ x = {n}" for n in case.rng.sample(range(100), pushes)]
        # A different check fails on each push, so a result that is kept from the last one is wrong.
        self.results = {
            patch: {name: name != failing for name in self.names}
            for patch, failing in zip(self.patches, self.names[1:], strict=False)
        }
        self.started: list[str] = []
        self.published: dict[str, list[Checked]] = {}

    async def run(
        self, answer: Any, during: Callable[[str], Awaitable[object]], remark: str = ""
    ) -> None:
        async def check(name: str, patch: str) -> bool:
            self.started.append(name)
            await during(name)
            return self.results.get(str(patch), {}).get(name, False)

        case = self.case
        checks = {name: case.spy(name, partial(check, name)) for name in self.names}
        case.given(
            f"{self.patches} pushed on pull/{self.source}; the checks are {self.names}. {remark}"
        )
        await case.acall(answer, self.bus.runtime, dict(checks))
        for patch in self.patches:
            before = len(self.bus.published(self.source, Checked))
            await self.bus.deliver((self.source, Pushed(patch)))
            self.published[patch] = self.bus.published(self.source, Checked)[before:]
        is_late_bound = len(self.started) > len(self.patches) and len(set(self.started)) == 1
        advice = (
            f" Every worker ran {self.started[0]}. Is this late binding?" if is_late_bound else ""
        )
        for name, spy in checks.items():
            message = f"The check {name} must run once on each patch.{advice}"
            case.expect(spy.received, self.patches, message)

    def expect_results(self) -> None:
        advice = self.bus.wrong_topic_advice()
        for patch, results in self.results.items():
            due = sorted((Checked(*result) for result in results.items()), key=repr)
            message = f"The wrong results for {patch!r} were published on pull/{self.source}."
            self.case.expect(sorted(self.published[patch], key=repr), due, message + advice)


async def comes_true(condition: Callable[[], bool]) -> bool:
    for _ in range(MOST_POLLS):
        if condition():
            return True
        await asyncio.sleep(0.001)
    return False


@workers.criterion(count=[5, 7], pushes=[1, 2])
async def runs_each(answer: Any, case: Case, count: int, pushes: int) -> None:
    """Runs every check once for each push, and publishes its result under its name."""
    pull = PullRequest(case, count, pushes)
    await pull.run(answer, lambda name: asyncio.sleep(0))
    pull.expect_results()


@workers.criterion
async def slow_delays_nobody(answer: Any, case: Case) -> None:
    """Runs the checks at the same time, and publishes four results while a slow one is running."""
    pull, running, published = PullRequest(case), list[int](), list[Checked]()

    async def wait_for_the_others(name: str) -> None:
        if not running:
            await comes_true(lambda: len(pull.started) >= 5)
            running.append(len(pull.started))
        if name == pull.names[0]:
            await comes_true(lambda: len(pull.bus.tap.events(Checked)) >= 4)
            published.extend(pull.bus.tap.events(Checked))

    await pull.run(answer, wait_for_the_others, f"{pull.names[0]} is slow.")
    case.expect(running[0], 5, "All the checks should start before any of them has ended.")
    case.expect(
        len(published), 4, "The other results should be published before the slow one ends."
    )


@workers.criterion(kind=[OSError, AssertionError, OSError], pushes=[1, 1, 2])
async def a_crash_fails(answer: Any, case: Case, kind: type[Exception], pushes: int) -> None:
    """Publishes a check that raises an exception as not passed."""
    pull = PullRequest(case, pushes=pushes)
    crashing = pull.names[3]
    pull.results[pull.patches[-1]][crashing] = False

    async def crash_on_last_push(name: str) -> None:
        if name == crashing and pull.started.count(name) == pushes:
            raise kind(f"the check {name} crashed")

    remark = f"{crashing} raises {kind.__name__} on {pull.patches[-1]!r}."
    await pull.run(answer, crash_on_last_push, remark)
    pull.expect_results()


collector = Exercise("collector", cases=2, max_calls=FUSE, seconds=SECONDS)


class CollectorRun:
    """A collector that expects `count` results. Those at the positions in `failing` fail."""

    def __init__(
        self, answer: Any, case: Case, count: int = 5, failing: tuple[int, ...] = (1,)
    ) -> None:
        self.answer, self.case, self.bus = answer, case, EventBus(case, "pull")
        self.names = case.rng.sample(NAMES, count)
        self.failed = sorted(self.names[n] for n in failing)
        self.results = [Checked(name, name not in self.failed) for name in self.names]
        self._history: list[str] = []

    async def receives(self, *events: object, source: str = "7") -> None:
        if not self._history:
            await self._register()
        self._history.append(f"on pull/{source}: {', '.join(map(repr, events))}")
        self.case.given(f"It expects {self.names}, and receives {'; then '.join(self._history)}")
        await self.bus.deliver(*((source, event) for event in events))

    def expect(self, *reports: Reported, source: str = "7", advice: str = "") -> None:
        published = self.bus.published(source, Reported)
        tidy = [Reported(sorted(report.failed), sorted(report.missing)) for report in published]
        if any(name not in self.names for report in tidy for name in report.failed):
            advice = " A report names a check that it was never sent. Is some state on the class?"
        advice = self.bus.wrong_topic_advice() or advice
        message = f"The reports so far on pull/{source} are wrong.{advice}"
        self.case.expect(tidy, list(reports), message)

    async def _register(self) -> None:
        from autogen_core import BaseAgent

        is_agent = isinstance(self.answer, type) and issubclass(self.answer, BaseAgent)
        self.case.require(is_agent, "Collector must be a subclass of RoutedAgent.")
        names = sorted(self.names)
        await self.answer.register(self.bus.runtime, "collector", lambda: self.answer(names))


@collector.criterion(count=[5, 3, 7], failing=[(1,), (), (1, 2, 6)])
async def reports_when_complete(
    answer: Any, case: Case, count: int, failing: tuple[int, ...]
) -> None:
    """Reports when the last result arrives, and not before, even if one arrives twice."""
    run = CollectorRun(answer, case, count, failing)
    await run.receives(*run.results[:-1], run.results[1])
    run.expect()
    await run.receives(run.results[-1])
    run.expect(Reported(run.failed, []))


@collector.criterion(arrived=[4, 2, 0])
async def names_the_missing(answer: Any, case: Case, arrived: int) -> None:
    """On TimedOut, reports the results so far and lists the missing checks."""
    run = CollectorRun(answer, case, failing=(1,) if arrived else ())
    await run.receives(*run.results[:arrived], TimedOut())
    run.expect(Reported(run.failed, sorted(run.names[arrived:])))


@collector.criterion(is_late=[False, True])
async def reports_once(answer: Any, case: Case, is_late: bool) -> None:
    """A late result, or a late TimedOut, causes no second report."""
    run = CollectorRun(answer, case)
    ending = [TimedOut(), run.results[4]] if is_late else [run.results[4], TimedOut()]
    await run.receives(*run.results[:4], *ending, *ending)
    run.expect(Reported(run.failed, run.names[4:] if is_late else []))


@collector.criterion
async def keeps_pulls_apart(answer: Any, case: Case) -> None:
    """One pull request's results do not count for another."""
    run = CollectorRun(answer, case)
    await run.receives(*run.results[:4])
    await run.receives(run.results[4], TimedOut(), source="8")
    advice = " Do the instances share something that they change, such as `expected`?"
    run.expect(Reported([], sorted(run.names[:4])), source="8", advice=advice)
    run.expect()
