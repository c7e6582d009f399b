"""The check of the repaired cache."""

import math
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab28.checks.planted import PlantedEmbedder

answer_cache = Exercise("answer_cache", off_limits=("agentlab.memory.cache",))


class CacheDriver:
    """Fills the learner's cache and always asks it "question 1". It describes each step."""

    def __init__(self, answer: Any, case: Case, **options: float) -> None:
        self.case, self.embedder = case, PlantedEmbedder(case)
        self.question, self.stored = self.embedder.plant(0), 0
        case.clock.sleep(case.rng.randint(5_000, 9_000))
        settings = "".join(f", {name}={value}" for name, value in options.items())
        case.given(f"cache = AnswerCache(embedder, clock{settings})")
        self.cache = case.call(answer, self.embedder, case.clock, **options)
        for method in ("put", "get"):
            case.require(hasattr(self.cache, method), f"The cache has no method `{method}`.")

    def put(self, similarity: float | None = None, user: str = "Ada") -> str:
        """Store a new answer to a question this similar, or else to question 1 itself."""
        query, note = self.question, ""
        if similarity is not None:
            query = self.embedder.plant(math.acos(similarity))
            note = f"  # similarity to question 1: {similarity}"
        self.stored += 1
        reply = f"Platform {self.stored}{self.case.rng.choice('abcdef')}"
        self._describe(f"cache.put({query!r}, {reply!r}, {user!r}){note}")
        self.case.call(self.cache.put, query, reply, user)
        return reply

    def wait(self, seconds: float) -> None:
        self._describe(f"clock.sleep({seconds})")
        self.case.clock.sleep(seconds)

    def get(self, user: str = "Ada") -> Any:
        self._describe(f"cache.get({self.question!r}, {user!r})")
        return self.case.call(self.cache.get, self.question, user)

    def expect(self, reply: str | None, message: str, user: str = "Ada") -> None:
        self.case.expect(self.get(user), reply, message)

    def _describe(self, step: str) -> None:
        self.case.given(f"{self.case.description}\n{step}")


@answer_cache.criterion(options=[{}, {"threshold": 0.7}, {"threshold": 1.0}, {"threshold": 0.0}])
def obeys_threshold(answer: Any, case: Case, options: dict[str, float]) -> None:
    """Answers a question that reaches the threshold, and no other."""
    cache, threshold = CacheDriver(answer, case, **options), options.get("threshold", 0.95)
    cache.expect(None, "A new cache is empty, so this is a miss.")
    cache.put(round(threshold - 0.01, 2))
    cache.put(-0.99)
    cache.expect(None, f"Both entries are below the threshold of {threshold}.")
    reply = cache.put(min(1.0, round(threshold + 0.01, 2)))
    cache.expect(reply, "The last entry reaches the threshold.")


@answer_cache.criterion(position=[0, 1, 2])
def takes_best_match(answer: Any, case: Case, position: int) -> None:
    """Returns the best match, wherever it was stored."""
    cache, similarities = CacheDriver(answer, case), case.rng.sample([0.96, 0.97, 0.98], 2)
    similarities.insert(position, 0.99)
    replies = [cache.put(similarity) for similarity in similarities]
    cache.expect(replies[position], "Three entries reach the threshold. Take the most similar.")
    tied = cache.put(1.0), cache.put(1.0)
    case.require(cache.get() in tied, "The last two entries are the most similar. Return either.")


@answer_cache.criterion(options=[{}, {"ttl": 45}, {"ttl": 86_400}, {"ttl": 0}])
def expires(answer: Any, case: Case, options: dict[str, float]) -> None:
    """Serves an entry until it is `ttl` seconds old, however often it is used."""
    cache, ttl = CacheDriver(answer, case, **options), options.get("ttl", 3600)
    for _ in range(2):  # the second round stores a question again after it has expired
        reply = cache.put(case.pick(0.99, None))
        if ttl:
            cache.expect(reply, "The last entry has just been stored, so it has not expired.")
            cache.wait(ttl - 1)
            cache.expect(reply, "The entry has one second left.")
            cache.wait(1)
        cache.expect(None, f"By `clock.now()`, the entry is {ttl} seconds old. It has expired.")
    cache = CacheDriver(answer, case, **options)
    for similarity in (0.97, 0.98, 0.99):
        cache.put(similarity)
    cache.wait(ttl)
    cache.expect(
        None,
        "All three entries have expired. If you delete from a list while you loop over it, the "
        "loop skips some entries.",
    )


@answer_cache.criterion(one=["Ada", "Cy", "di"], other=["Bo", "Cyd", "Di"])
def keeps_users_apart(answer: Any, case: Case, one: str, other: str) -> None:
    """Gives each user their own answers, and nobody else's."""
    cache = CacheDriver(answer, case)
    first = cache.put(case.pick(1.0, None, None), one)
    cache.expect(None, f"That answer belongs to {one!r}.", other)
    second = cache.put(user=other)
    cache.expect(first, f"{one!r} should still get their own answer.", one)
    cache.expect(second, f"{other!r} should get their own answer.", other)


@answer_cache.criterion(owner=["Ada", "Bo", "Ada"], age=[3000, 1, 3000], closer=[0.99, 0.99, None])
def filters_first(answer: Any, case: Case, owner: str, age: int, closer: float | None) -> None:
    """Finds a usable entry even when an expired one, or another user's, is more similar."""
    cache = CacheDriver(answer, case)
    cache.put(closer, owner)
    cache.wait(age)
    reply = cache.put(0.97)
    cache.wait(case.rng.randint(600, 900))
    cache.expect(reply, "Exclude the unusable entries first. Then take the best of the others.")
