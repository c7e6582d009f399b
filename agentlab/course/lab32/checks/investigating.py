"""Exercises 4 and 5: gather the evidence, and hold the analyst to it."""

import asyncio
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from agentlab.apps.triage.types import Alert, Citation, Diagnosis, Evidence, Feed
from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert

SLOW = 500  # seconds, far beyond any timeout

fetching = Exercise("fetch_evidence", off_limits=STEPS, changes_arguments=True)


class WatchedFeeds:
    """Three feeds that note who was asked. A feed can be made slow, broken or empty."""

    def __init__(self, case: Case) -> None:
        self.case, self.alert = case, some_alert(case, 600)
        self.names = case.rng.sample(["logs", "metrics", "history", "traces", "changes"], 3)
        self.timeout = case.rng.randint(20, 40)
        self.seconds = {name: case.rng.randint(3, 15) for name in self.names}
        self.broken = self.empty = ""
        self.asked: list[str] = []
        self.cache: dict[Hashable, Evidence] = {}
        self.feeds = [self._feed(name) for name in self.names]

    def lines(self, name: str, alert: Alert) -> Evidence:
        return {} if name == self.empty else {f"{name}:1": f"about {alert.service}"}

    def _feed(self, name: str) -> Feed:
        async def fetch(alert: Alert) -> Evidence:
            self.asked.append(name)
            self.case.fuse.count()
            await asyncio.sleep(self.seconds[name])
            if name == self.broken:
                raise [ConnectionError, RuntimeError, KeyError][self.case.number](name)
            return self.lines(name, alert)

        return Feed(name, fetch)

    def run(self, answer: Any, story: str, missing: list[str]) -> float:
        """Expect the lines of every feed but the missing. Returns the seconds taken."""
        case, began = self.case, self.case.clock.now()
        self.asked.clear()
        case.given(f"feeds that take {self.seconds} seconds, timeout={self.timeout}. {story}")

        async def call_and_linger() -> tuple[object, float]:
            found = await case.acall(answer, self.feeds, self.alert, self.cache, self.timeout)
            took = case.clock.now() - began
            await asyncio.sleep(SLOW)  # a fetch that was left running now ends
            return found, took

        found, took = case.clock.run(call_and_linger())
        answered = (self.lines(name, self.alert) for name in self.names if name not in missing)
        lines = {line_id: text for one in answered for line_id, text in one.items()}
        case.expect(found, (lines, missing), "The evidence, and the names of the missing feeds:")
        return round(took, 6)


@fetching.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Returns every feed's lines, in the time of the slowest."""
    world = WatchedFeeds(case)
    case.expect(world.run(answer, "", []), max(world.seconds.values()), "The seconds that it took:")


@fetching.criterion
def caches(answer: Any, case: Case) -> None:
    """Fetches nothing twice, not even an empty answer."""
    world = WatchedFeeds(case)
    world.empty = world.names[case.number]
    world.run(answer, f"{world.empty} has no lines.", [])
    world.run(answer, f"{world.empty} has no lines. This is the second call.", [])
    case.expect(world.asked, [], "The feeds that were asked again:")
    keys = {feed.key(world.alert) for feed in world.feeds}
    case.expect(set(world.cache), keys, "The keys of `cache`:")
    own = {feed.key(world.alert): world.lines(feed.name, world.alert) for feed in world.feeds}
    case.expect(world.cache, own, "Each entry of `cache` should hold only its own feed's lines.")


@fetching.criterion
def keeps_alerts_apart(answer: Any, case: Case) -> None:
    """Fetches afresh for another service, or a later time."""
    world = WatchedFeeds(case)
    world.run(answer, "", [])
    world.alert = some_alert(case, 600, service="printing")
    world.run(answer, "The same cache, for an alert on another service.", [])
    world.alert = replace(world.alert, starts=4200)
    world.run(answer, "The same cache, for an alert an hour later.", [])
    case.expect(sorted(world.asked), sorted(world.names), "The feeds that were asked:")


@fetching.criterion
def outlives_bad_feeds(answer: Any, case: Case) -> None:
    """Names a broken or slow feed, keeps the rest, and stops waiting at the timeout."""
    world = WatchedFeeds(case)
    slow, world.broken = world.names[case.number], world.names[case.number - 1]
    world.seconds[slow] = SLOW
    missing = [name for name in world.names if name in (slow, world.broken)]
    took = world.run(answer, f"{world.broken} raises.", missing)
    case.expect(took, world.timeout, "The seconds that it took:")
    cached = [feed.name for feed in world.feeds if feed.key(world.alert) in world.cache]
    case.require(slow not in cached, f"Cache nothing for {slow}, even later: cancel its fetch.")


@fetching.criterion
def forgets_failures(answer: Any, case: Case) -> None:
    """Asks a feed that failed again next time."""
    world = WatchedFeeds(case)
    world.broken = name = world.names[case.number]
    world.run(answer, f"{name} raises.", [name])
    world.broken = ""
    world.run(answer, f"{name} raised on the first call, and works on this second one.", [])
    case.expect(world.asked, [name], "The feeds that were asked the second time:")


checking = Exercise("check_cause", off_limits=STEPS)


def some_evidence(case: Case) -> tuple[Evidence, list[Citation]]:
    quotes = case.rng.sample(["disk full", "pool exhausted", "DNS timeout", "bad checksum"], 2)
    numbers = case.rng.sample(range(10, 99), 2)
    cited = [Citation(f"logs:{n}", quote) for n, quote in zip(numbers, quotes, strict=True)]
    return {one.id: f"mail ERROR {one.quote} again" for one in cited}, cited


def expect_checked(
    answer: Any, case: Case, evidence: Evidence, cited: list[Citation], sound: list[Citation]
) -> None:
    claim = Diagnosis(f"fault {case.rng.randint(1, 99)}", cited, ["Restart it."])
    due = Diagnosis(claim.cause if sound and sound == cited else None, list(sound), ["Restart it."])
    case.given(f"{claim}, with the evidence {evidence}")
    case.expect(case.call(answer, claim, evidence), due, "The checked diagnosis:")


@checking.criterion
def keeps_sound_cause(answer: Any, case: Case) -> None:
    """Leaves a well-cited diagnosis as it is."""
    evidence, cited = some_evidence(case)
    cited = [cited, cited[:1], cited[::-1]][case.number]
    expect_checked(answer, case, evidence, cited, cited)


@checking.criterion
def catches_unknown_line(answer: Any, case: Case) -> None:
    """Drops the cause for one citation of a line that does not exist, and keeps the sound ones."""
    evidence, sound = some_evidence(case)
    cited = list(sound)
    cited.insert(case.number, Citation("logs:404", sound[0].quote))
    expect_checked(answer, case, evidence, cited, sound)


@checking.criterion
def catches_false_quote(answer: Any, case: Case) -> None:
    """Drops the cause for a quote that is invented, altered, blank, or from another line."""
    evidence, (first, second) = some_evidence(case)
    untrue = ["deployed release 7", first.quote.swapcase(), f"{first.quote} again and again"]
    for quote in [untrue, ["", " "], [second.quote]][case.number]:
        expect_checked(answer, case, evidence, [Citation(first.id, quote), second], [second])


@checking.criterion
def needs_a_citation(answer: Any, case: Case) -> None:
    """Drops a cause that cites nothing."""
    expect_checked(answer, case, some_evidence(case)[0] if case.number else {}, [], [])
