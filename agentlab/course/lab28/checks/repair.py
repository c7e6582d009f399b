"""The check of the repaired cache."""

import math
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab28.checks.planted import PlantedEmbedder

answer_cache = Exercise("answer_cache", off_limits=("agentlab.memory.cache",))


class CacheOnTrial:
    """Drives the learner's cache towards one question, and tells the story if it goes wrong."""

    def __init__(self, answer: Any, case: Case, **options: float) -> None:
        self.case, self.embedder = case, PlantedEmbedder(case)
        self.question = self.embedder.plant(0)
        case.clock.sleep(case.rng.randint(5_000, 9_000))
        settings = "".join(f", {name}={value}" for name, value in options.items())
        self.story = [f"cache = AnswerCache(embedder, clock{settings})"]
        case.given(self.story[0])
        self.cache = case.call(answer, self.embedder, case.clock, **options)
        for method in ("put", "get"):
            case.require(hasattr(self.cache, method), f"The cache has no method `{method}`.")

    def put(self, similarity: float, user: str = "Ada") -> str:
        query = self.embedder.plant(math.acos(similarity))
        reply = f"Platform {len(self.story)}{self.case.rng.choice('abcdef')}"
        self._tell(
            f"cache.put({query!r}, {reply!r}, {user!r})  # similarity to question 1: {similarity}"
        )
        self.case.call(self.cache.put, query, reply, user)
        return reply

    def wait(self, seconds: float) -> None:
        self._tell(f"clock.sleep({seconds})")
        self.case.clock.sleep(seconds)

    def expect(self, reply: str | None, message: str, user: str = "Ada") -> None:
        self._tell(f"cache.get({self.question!r}, {user!r})")
        self.case.expect(self.case.call(self.cache.get, self.question, user), reply, message)

    def _tell(self, line: str) -> None:
        self.story.append(line)
        self.case.given("\n".join(self.story))


@answer_cache.criterion
def obeys_threshold(answer: Any, case: Case) -> None:
    """Answers a question that reaches the threshold, and no other."""
    threshold = [0.95, case.rng.choice([0.6, 0.7, 0.8]), 1.0][case.number]
    trial = CacheOnTrial(answer, case, **({"threshold": threshold} if case.number else {}))
    trial.expect(None, "A new cache is empty, so this is a miss.")
    trial.put(round(threshold - 0.01, 2))
    trial.expect(None, f"The only entry is below the threshold of {threshold}.")
    trial.expect(
        trial.put(min(1.0, round(threshold + 0.01, 2))), "This entry reaches the threshold."
    )


@answer_cache.criterion
def takes_best_match(answer: Any, case: Case) -> None:
    """Returns the best match, wherever it was stored."""
    trial, similarities = CacheOnTrial(answer, case), case.rng.sample([0.96, 0.97, 0.98], 2)
    similarities.insert(case.number, 0.99)
    replies = [trial.put(similarity) for similarity in similarities]
    trial.expect(replies[case.number], "Three entries reach the threshold. Take the most similar.")


@answer_cache.criterion
def expires(answer: Any, case: Case) -> None:
    """Serves an entry until it is `ttl` seconds old, however often it is used."""
    ttl = case.rng.randint(20, 900) if case.number else 3600
    trial = CacheOnTrial(answer, case, **({"ttl": ttl} if case.number else {}))
    reply = trial.put(0.99)
    trial.wait(ttl - 1)
    trial.expect(reply, "The entry has one second left.")
    trial.wait(1)
    trial.expect(None, f"The entry was stored {ttl} seconds ago by `clock.now()`. It has expired.")


@answer_cache.criterion
def keeps_users_apart(answer: Any, case: Case) -> None:
    """Gives each user their own answers, and nobody else's."""
    trial, (one, other) = CacheOnTrial(answer, case), case.rng.sample(["Ada", "Bo", "Cy", "Di"], 2)
    reply = trial.put(1.0, one)
    trial.expect(None, f"That answer belongs to {one}.", other)
    trial.expect(reply, f"{one} should still get it.", one)


@answer_cache.criterion
def filters_first(answer: Any, case: Case) -> None:
    """Finds a usable entry even when an expired or foreign one is closer."""
    trial = CacheOnTrial(answer, case)
    trial.put(0.99, "Bo" if case.number == 1 else "Ada")
    trial.wait(1 if case.number == 1 else 3000)
    reply = trial.put(0.97)
    trial.wait(case.rng.randint(600, 900))
    trial.expect(reply, "Rule entries out first. Then take the best of those that are left.")
