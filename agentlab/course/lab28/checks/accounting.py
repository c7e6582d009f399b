"""The checks of the three exercises that count a cache's savings and its mistakes."""

import math
from numbers import Integral
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab28.checks.planted import PlantedEmbedder

replay = Exercise("replay", off_limits=("agentlab.memory.cache",))
INTENTS = ["bikes", "pets", "wifi", "parking", "refunds"]
Plan = list[tuple[float, int]]  # each question's position and intent; under 1 apart is a hit
Counts = tuple[int, int]


def expect_counts(
    answer: Any, case: Case, plan: Plan, counts: Counts, why: str, threshold: float | None = None
) -> None:
    if threshold is None:
        threshold = case.rng.choice([0.8, 0.85, 0.9, 0.95])
    embedder = PlantedEmbedder(case)
    reach, intents = math.acos(threshold), case.rng.sample(INTENTS, 3)
    texts = {place: embedder.plant(place * reach) for place in dict(plan)}
    questions = [(texts[place], intents[intent]) for place, intent in plan]
    lines = [f"threshold={threshold}, and {len(plan)} questions"]
    for number, (place, _) in enumerate(plan):
        earlier = [f"{math.cos((place - other) * reach):.2f}" for other, _ in plan[:number]]
        note = f"  # similarity to those above: {', '.join(earlier)}" if earlier else ""
        lines.append(f"{questions[number]}{note}")
    case.given("\n".join(lines))
    result = case.call(answer, questions, embedder, threshold)
    if isinstance(result, tuple | list):  # NumPy's integers are as good as Python's
        result = tuple(int(n) if isinstance(n, Integral) else n for n in result)
    case.expect(result, counts, f"(hits, wrong) is not correct. {why}")


@replay.criterion
def counts_hits(answer: Any, case: Case) -> None:
    """Counts a hit for each question that is similar enough to a stored one."""
    apart: Plan = [(0, 0), (1.5, 0), (3, 1)]
    why = "Compare a question with every stored one, but not with itself or a later one."
    expect_counts(answer, case, [], (0, 0), "There are no questions.")
    expect_counts(answer, case, apart, (0, 0), why)
    expect_counts(answer, case, [*apart, (0.3, 0), (3.4, 1), (1.7, 0)], (3, 0), why)
    expect_counts(answer, case, [(0, 0)] * 3, (2, 0), "Each exact repeat is a hit too.")
    why = "A similarity that equals the threshold is a hit."
    expect_counts(answer, case, [(0, 0), (0.5, 0)], (1, 0), why, threshold=1.0)
    why = "The first question is always a miss. The second reaches this threshold."
    expect_counts(answer, case, [(0, 0), (0.5, 0)], (1, 0), why, threshold=0.0)


@replay.criterion(wrong=[1, 2, 3])
def counts_wrong_hits(answer: Any, case: Case, wrong: int) -> None:
    """Counts a hit on another intent as a hit, and as a wrong one."""
    # Placed so that storing hits gives the same counts: that mistake has its own criterion.
    plan = [(0.0, 0), (0.3, 0), *[(-0.4, 1), (0.7, 1), (-0.9, 2)][:wrong]]
    expect_counts(answer, case, plan, (wrong + 1, wrong), "`hits` includes the wrong hits.")


@replay.criterion(
    plan=[
        [(0, 0), (1.3, 1), (0.4, 0)],
        [(0, 0), (1.3, 1), (0.9, 1)],
        [(0, 0), (1.3, 1), (0.9, 0)],
        [(0, 0), (0.3, 0), (2, 1), (2.3, 1)],
    ],
    counts=[(1, 0), (1, 0), (1, 1), (2, 0)],
)
def judges_best_match(answer: Any, case: Case, plan: Plan, counts: Counts) -> None:
    """Judges a hit by the most similar stored question."""
    why = "Compare the last question's intent with that of the most similar stored question."
    expect_counts(answer, case, plan, counts, why)


@replay.criterion(intent=[0, 1], counts=[(1, 0), (1, 1)])
def stores_only_misses(answer: Any, case: Case, intent: int, counts: Counts) -> None:
    """Stores a miss, and never a hit."""
    plan = [(0, 0), (0.8, intent), (1.6, intent)]
    expect_counts(answer, case, plan, counts, "Question 2 was a hit, so it must not be stored.")


cost_per_request = Exercise("cost_per_request")


def expect_cost(answer: Any, case: Case, hits: int, routed: int, why: str, **lookup: float) -> None:
    """Price a hundred requests one by one: `hits` of them hit, and `routed` in ten misses."""
    scale = case.pick(1e3, 1e3, 1e8)  # very low prices show any rounding
    large, small = case.rng.randint(15, 40) / scale, case.rng.randint(2, 9) / scale
    to_small = (100 - hits) * routed // 10
    bill = [0.0] * hits + [small] * to_small + [large] * (100 - hits - to_small)
    values = hits / 100, routed / 10, large, small
    text = "hit_rate={}, small_share={}, large={}, small={}".format(*values)
    case.given(text + "".join(f", lookup={fee}" for fee in lookup.values()))
    expected = round(sum(bill) / 100 + sum(lookup.values()), 12)
    cost = case.call(answer, *values, *lookup.values())
    case.expect(cost, expected, f"{why} Do not round the result.")


@cost_per_request.criterion(hits=[0, 100, 30])
def prices_hits(answer: Any, case: Case, hits: int) -> None:
    """Adds no model cost for a hit."""
    expect_cost(answer, case, hits, 0, "Only the misses reach a model, here the large one.")


@cost_per_request.criterion(hits=[0, 60, 30, 20], routed=[3, 8, 7, 10])
def routes_the_misses(answer: Any, case: Case, hits: int, routed: int) -> None:
    """Applies the small model's share to the misses only."""
    expect_cost(answer, case, hits, routed, "`small_share` is a share of the misses.")


@cost_per_request.criterion(hits=[0, 50, 100])
def prices_lookups(answer: Any, case: Case, hits: int) -> None:
    """Charges every request for its lookup."""
    fee = case.rng.randint(1, 9) / 10_000
    expect_cost(answer, case, hits, 4, "Hits and misses both pay for a lookup.", lookup=fee)


best_threshold = Exercise("best_threshold")


def expect_choice(answer: Any, case: Case, gains: list[int], best: int | None, why: str) -> None:
    """Make counts that have these gains, in units of `saving`, from the top threshold down to 0."""
    saving, ratio = case.pick(0.25, 2.0, 1 / 1024), case.rng.randint(5, 9)
    drawn = sorted(case.rng.sample(range(50, 100), len(gains)), reverse=True)
    thresholds = [t / 100 for t in drawn[:-1]] + [0.0]
    counts = [(4 * n * ratio + gain, 4 * n) for n, gain in enumerate(gains, 1)]
    rows = [(1.0, (0, 0))] * (best is not None) + list(zip(thresholds, counts, strict=False))
    results = dict(case.pick(rows[::-1], rows, case.rng.sample(rows, len(rows))))
    case.given(f"results={results}, saving={saving}, harm={saving * ratio}")
    chosen = case.call(answer, results, saving, saving * ratio)
    case.expect(chosen, None if best is None else thresholds[best], why)


@best_threshold.criterion(gains=[[2, 9, 4, -3], [5, 1, 8, 2], [6, 3, -2, 7], [7, 3, -2, 6]])
def takes_largest_gain(answer: Any, case: Case, gains: list[int]) -> None:
    """Picks the threshold with the largest gain, in whatever order they come."""
    why = "This is not the threshold with the largest gain. Every hit saves, even a wrong one."
    expect_choice(answer, case, gains, gains.index(max(gains)), why)


@best_threshold.criterion
def breaks_ties_upwards(answer: Any, case: Case) -> None:
    """Picks the highest threshold if several have the same gain."""
    expect_choice(answer, case, [1, 6, 3, 6], 1, "Two thresholds tie. Take the higher one.")


@best_threshold.criterion(gains=[[-1, -4, -9], [-2, 0, -5], []])
def can_refuse(answer: Any, case: Case, gains: list[int]) -> None:
    """Returns `None` if no threshold gains anything, and only then."""
    expect_choice(answer, case, gains, None, "No gain is above zero, so return None.")
    expect_choice(answer, case, [-2, 1, -5], 1, "One threshold has a small gain.")
