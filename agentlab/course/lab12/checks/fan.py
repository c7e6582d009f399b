"""Lab 12's exercises on a pull request: fan-out to five workers, and fan-in."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab12.checks.running import FUSE, SECONDS, Bus
from agentlab.course.lab12.parts.project_events import Checked, Pushed, Reported, TimedOut

NAMES = ("lint", "types", "tests", "docs", "licences", "secrets", "spelling", "build")
PATIENCE = 300  # turns of the event loop, so that a slow machine gets as many as a quick one

workers = Exercise("add_workers", cases=1, max_calls=FUSE, seconds=SECONDS)


class Push:
    """Five checks on one patch. `during(name)` is what each does before it gives its result."""

    def __init__(self, case: Case) -> None:
        self.case, self.bus = case, Bus(case, "pull")
        self.names = case.rng.sample(NAMES, 5)
        self.results = {name: name != self.names[1] for name in self.names}
        self.started: list[tuple[str, str]] = []

    async def run(
        self, answer: Any, during: Callable[[str], Awaitable[None]], remark: str = ""
    ) -> None:
        def check(name: str) -> Callable[[str], Awaitable[bool]]:
            async def run_check(patch: str) -> bool:
                self.started.append((name, patch))
                await during(name)
                return self.results[name]

            return run_check

        source, patch = str(self.case.rng.randint(100, 999)), f"+ x = {self.case.rng.random():.2f}"
        self.case.given(f"Pushed on pull/{source}, with the checks {self.names}. {remark}")
        await self.case.acall(answer, self.bus.runtime, {name: check(name) for name in self.names})
        await self.bus.deliver((source, Pushed(patch)))
        due = sorted((name, patch) for name in self.names)
        self.case.expect(sorted(self.started), due, "Each check must run once, on the patch.")
        self.published = sorted(self.bus.published(source, Checked), key=repr)

    def expect_results(self, results: dict[str, bool]) -> None:
        due = sorted((Checked(*result) for result in results.items()), key=repr)
        self.case.expect(self.published, due, "These were published on the pull request's topic.")


async def comes_true(condition: Callable[[], bool]) -> bool:
    for _ in range(PATIENCE):
        if condition():
            return True
        await asyncio.sleep(0.001)
    return False


@workers.criterion
async def runs_each(answer: Any, case: Case) -> None:
    """Runs every check once, and publishes its result under its name."""
    push = Push(case)
    await push.run(answer, lambda name: asyncio.sleep(0))
    push.expect_results(push.results)


@workers.criterion
async def slow_delays_nobody(answer: Any, case: Case) -> None:
    """Four results are published while a slow check is still running."""
    push, meanwhile = Push(case), list[Checked]()

    async def wait_if_first(name: str) -> None:
        if name == push.names[0]:
            await comes_true(lambda: len(push.bus.tap.events(Checked)) >= 4)
            meanwhile.extend(push.bus.tap.events(Checked))

    await push.run(answer, wait_if_first, f"{push.names[0]} is slow.")
    case.expect(len(meanwhile), 4, "Count the results published before the slow check ended.")


@workers.criterion
async def a_crash_fails(answer: Any, case: Case) -> None:
    """A check that raises is published as not passed."""
    push = Push(case)

    async def crash_if_third(name: str) -> None:
        if name == push.names[2]:
            raise OSError("no space left on the disk")

    await push.run(answer, crash_if_third, f"{push.names[2]} raises OSError.")
    push.expect_results(push.results | {push.names[2]: False})


collector = Exercise("collector", cases=2, max_calls=FUSE, seconds=SECONDS)


class Collecting:
    """A collector that expects five results, of which the second is a failure."""

    def __init__(self, answer: Any, case: Case) -> None:
        self.answer, self.case, self.bus = answer, case, Bus(case, "pull")
        self.names = case.rng.sample(NAMES, 5)
        self.results = [Checked(name, name != self.names[1]) for name in self.names]
        self.failed = [self.names[1]]
        self._story: list[str] = []

    async def hears(self, *events: object, source: str = "7") -> None:
        if not self._story:
            await self._register()
        self._story.append(f"on pull/{source}: {', '.join(map(repr, events))}")
        self.case.given(f"It expects {self.names}, and hears {'; then '.join(self._story)}")
        await self.bus.deliver(*((source, event) for event in events))

    def expect(self, *reports: Reported, source: str = "7", advice: str = "") -> None:
        published = self.bus.published(source, Reported)
        tidy = [Reported(sorted(report.failed), sorted(report.missing)) for report in published]
        message = f"These are the reports so far on pull/{source}.{advice}"
        self.case.expect(tidy, list(reports), message)

    async def _register(self) -> None:
        from autogen_core import BaseAgent

        is_agent = isinstance(self.answer, type) and issubclass(self.answer, BaseAgent)
        self.case.require(is_agent, "Collector must be a subclass of RoutedAgent.")
        names = sorted(self.names)
        await self.answer.register(self.bus.runtime, "collector", lambda: self.answer(names))


@collector.criterion
async def reports_when_complete(answer: Any, case: Case) -> None:
    """Reports when the last result arrives, and not before, even if one arrives twice."""
    it = Collecting(answer, case)
    await it.hears(*it.results[:4], it.results[1])
    it.expect()
    await it.hears(it.results[4])
    it.expect(Reported(it.failed, []))


@collector.criterion
async def names_the_missing(answer: Any, case: Case) -> None:
    """On TimedOut, reports what it has and names what is missing."""
    it, arrived = Collecting(answer, case), 4 - 2 * case.number
    await it.hears(*it.results[:arrived], TimedOut())
    it.expect(Reported(it.failed, sorted(it.names[arrived:])))


@collector.criterion
async def reports_once(answer: Any, case: Case) -> None:
    """A late result, or a late TimedOut, causes no second report."""
    it = Collecting(answer, case)
    ending = [TimedOut(), it.results[4]] if case.number else [it.results[4], TimedOut()]
    await it.hears(*it.results[:4], *ending)
    it.expect(Reported(it.failed, it.names[4:] if case.number else []))


@collector.criterion
async def keeps_pulls_apart(answer: Any, case: Case) -> None:
    """One pull request's results do not count for another."""
    it = Collecting(answer, case)
    await it.hears(*it.results[:4])
    await it.hears(it.results[4], TimedOut(), source="8")
    advice = " Do the instances share something that they change, such as `expected`?"
    it.expect(Reported([], sorted(it.names[:4])), source="8", advice=advice)
    it.expect()
