"""Exercises 4 and 5: gather the evidence, and check the analyst's citations against it."""

import asyncio
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from agentlab.apps.triage.types import Alert, Citation, Diagnosis, Evidence, Feed
from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert

SLOW = 500  # seconds, far beyond any timeout

fetching = Exercise("fetch_evidence", off_limits=STEPS, changes_arguments=True)


class WatchedFeeds:
    """Three feeds whose fetches are spies. A feed can be made slow, broken or empty."""

    def __init__(self, case: Case) -> None:
        self.case, self.alert = case, some_alert(case, 600)
        self.names = ["metrics", "traces", "history"]  # not in alphabetical order
        self.timeout = case.rng.randint(20, 40)
        self.seconds = {name: case.rng.randint(3, 15) for name in self.names}
        self.broken = self.empty = ""
        self.cache: dict[Hashable, Evidence] = {}
        self.cached_on_return: set[Hashable] = set()
        self.feeds = [Feed(name, case.spy(name, partial(self._fetch, name))) for name in self.names]

    def lines(self, name: str, alert: Alert) -> Evidence:
        numbers = [] if name == self.empty else [int(alert.starts or 0) + n for n in (1, 2)]
        return {f"{name}:{number}": f"about {alert.service}" for number in numbers}

    async def _fetch(self, name: str, alert: Alert) -> Evidence:
        await asyncio.sleep(self.seconds[name])
        if name == self.broken:
            raise self.case.pick(ConnectionError, RuntimeError, KeyError)(name)
        return self.lines(name, alert)

    def run(self, answer: Any, story: str, missing: list[str]) -> float:
        """Expect the lines of every feed that is not missing. Return the seconds taken."""
        case, began = self.case, self.case.clock.now()
        case.calls.clear()
        case.given(f"feeds that take {self.seconds} seconds, timeout={self.timeout}. {story}")

        async def call_and_wait() -> tuple[object, float]:
            found = await case.acall(answer, list(self.feeds), self.alert, self.cache, self.timeout)
            took, self.cached_on_return = case.clock.now() - began, set(self.cache)
            await asyncio.sleep(SLOW)  # a fetch that was left running now ends
            return found, took

        found, took = case.clock.run(call_and_wait())
        answered = (self.lines(name, self.alert) for name in self.names if name not in missing)
        lines = {line_id: text for one in answered for line_id, text in one.items()}
        why = "Return the lines for this alert, and the names of the missing feeds in order."
        case.expect(found, (lines, missing), why)
        return round(took, 6)

    def expect_fetched(self, names: list[str], why: str) -> None:
        fetched = sorted(call.name for call in self.case.calls)
        self.case.expect(fetched, sorted(names), f"{why} These feeds were fetched in this call.")


@fetching.criterion
def overlaps(answer: Any, case: Case) -> None:
    """Returns every feed's lines, and takes only as long as the slowest feed."""
    feeds = WatchedFeeds(case)
    why = "Fetch from all the feeds concurrently. These are the seconds that it took."
    case.expect(feeds.run(answer, "", []), max(feeds.seconds.values()), why)


@fetching.criterion
def caches(answer: Any, case: Case) -> None:
    """Fetches nothing twice, not even an empty answer."""
    feeds = WatchedFeeds(case)
    feeds.empty = case.pick(*feeds.names)
    feeds.run(answer, f"{feeds.empty} has no lines.", [])
    feeds.run(answer, f"{feeds.empty} has no lines. This is the second call.", [])
    feeds.expect_fetched([], "Every answer is already in the cache.")
    own = {feed.key(feeds.alert): feeds.lines(feed.name, feeds.alert) for feed in feeds.feeds}
    case.expect(feeds.cache, own, "`cache` should hold each feed's own lines under its `key`.")


@fetching.criterion
def keeps_alerts_apart(answer: Any, case: Case) -> None:
    """Fetches again for another service or a later time, and keeps the earlier answers."""
    feeds = WatchedFeeds(case)
    first, other = feeds.alert, some_alert(case, 600, service="printing")
    for alert, story in [
        (first, "The cache is empty."),
        (other, "The same cache, for an alert on another service."),
        (replace(other, starts=4200), "The same cache, for an alert an hour later."),
    ]:
        feeds.alert = alert
        feeds.run(answer, story, [])
        feeds.expect_fetched(feeds.names, "Fetch each feed once, since no answer is cached yet.")
    feeds.alert = first
    feeds.run(answer, "The first alert again, after two others.", [])
    feeds.expect_fetched([], "Its answers should still be in the cache.")


@fetching.criterion(slow=["metrics", "traces", "history"], broken=["history", "metrics", "traces"])
def outlives_bad_feeds(answer: Any, case: Case, slow: str, broken: str) -> None:
    """Names a broken or slow feed, keeps the rest, and stops waiting at the timeout."""
    feeds = WatchedFeeds(case)
    feeds.seconds[slow], feeds.broken = SLOW, broken
    took = feeds.run(answer, f"{broken} raises.", [n for n in feeds.names if n in (slow, broken)])
    case.expect(took, feeds.timeout, "Stop at the timeout. These are the seconds that it took.")
    key = feeds.feeds[feeds.names.index(slow)].key(feeds.alert)
    case.require(key not in feeds.cached_on_return, f"{slow} timed out, so cache nothing for it.")
    why = f"The fetch of {slow} kept running after the timeout, and filled the cache. Cancel it."
    case.require(key not in feeds.cache, why)


@fetching.criterion
def forgets_failures(answer: Any, case: Case) -> None:
    """Fetches a feed again if it failed last time."""
    feeds = WatchedFeeds(case)
    feeds.broken = name = case.pick(*feeds.names)
    feeds.run(answer, f"{name} raises.", [name])
    feeds.broken = ""
    feeds.run(answer, f"{name} raised on the first call, and works on this second one.", [])
    feeds.expect_fetched([name], "Fetch only the feed that failed.")


checking = Exercise("check_cause", off_limits=STEPS)


def some_evidence(case: Case) -> tuple[Evidence, list[Citation]]:
    quotes = case.rng.sample(["disk full", "pool exhausted", "DNS timeout", "bad checksum"], 2)
    numbers = case.rng.sample(range(10, 99), 2)
    cited = [Citation(f"logs:{n}", quote) for n, quote in zip(numbers, quotes, strict=True)]
    return {one.id: f"mail\tERROR {one.quote} again (code 5)" for one in cited}, cited


def expect_checked(
    answer: Any,
    case: Case,
    evidence: Evidence,
    cited: list[Citation],
    valid: list[Citation],
    cause: str | None = "a bad release",
) -> None:
    claim = Diagnosis(cause, list(cited), ["Restart it."])
    expected = Diagnosis(cause if valid and valid == cited else None, valid, ["Restart it."])
    case.given(f"{claim}, with the evidence {evidence}")
    why = "Keep each valid citation. Keep the cause only if there are some, and all are valid."
    case.expect(case.call(answer, claim, evidence), expected, why)


@checking.criterion
def keeps_sound_cause(answer: Any, case: Case) -> None:
    """Leaves a diagnosis unchanged if all its citations are valid."""
    evidence, (first, second) = some_evidence(case)
    cause, whole_line = f"fault {case.rng.randint(1, 99)}", Citation(first.id, evidence[first.id])
    for cited in ([first], [first, second], [second, first, whole_line], [first, first]):
        expect_checked(answer, case, evidence, cited, cited, cause)


@checking.criterion(position=[0, 1, 2], unknown=[1, 2, 1], cause=["a leak", "a leak", None])
def catches_unknown_line(
    answer: Any, case: Case, position: int, unknown: int, cause: str | None
) -> None:
    """Drops the cause if a cited line does not exist, and keeps the valid citations."""
    evidence, valid = some_evidence(case)
    invented = [Citation(f"logs:{404 + n}", valid[0].quote) for n in range(unknown)]
    cited = [*valid[:position], *invented, *valid[position:]]
    expect_checked(answer, case, evidence, cited, valid, cause)


@checking.criterion
def catches_false_quote(answer: Any, case: Case) -> None:
    """Drops the cause for a quote that is invented, altered, blank, or from another line."""
    evidence, (first, second) = some_evidence(case)
    true = first.quote
    altered = [true.swapcase(), f"{evidence[first.id]} twice", f"again {true}", f"{true}  "]
    for quote in case.pick(["deployed release 7", *altered], ["", " ", "\t"], [second.quote]):
        false = Citation(first.id, quote)
        expect_checked(answer, case, evidence, [false, second], [second])
        expect_checked(answer, case, evidence, [first, false], [first])


@checking.criterion
def needs_a_citation(answer: Any, case: Case) -> None:
    """Drops a cause that cites nothing."""
    expect_checked(answer, case, case.pick({}, some_evidence(case)[0]), [], [])
