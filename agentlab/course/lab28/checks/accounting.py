"""The checks of the three exercises that count what a cache saves and spoils."""

import math
from numbers import Integral
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.course.lab28.checks.planted import PlantedEmbedder

replay = Exercise("replay", off_limits=("agentlab.memory.cache",))
INTENTS = ["bikes", "pets", "wifi", "parking", "refunds"]


def expect_counts(
    answer: Any,
    case: Case,
    plan: list[tuple[float, int]],
    counts: tuple[int, int],
    message: str,
    threshold: float | None = None,
) -> None:
    """`plan` gives each question a place and an intent. Places under 1 apart make a hit."""
    threshold = threshold or case.rng.choice([0.8, 0.85, 0.9, 0.95])
    embedder = PlantedEmbedder(case)
    reach, intents = math.acos(threshold), case.rng.sample(INTENTS, 3)
    questions = [(embedder.plant(place * reach), intents[intent]) for place, intent in plan]
    lines = [f"threshold={threshold}, and {len(plan)} questions"]
    for number, (place, _) in enumerate(plan):
        earlier = [f"{math.cos((place - other) * reach):.2f}" for other, _ in plan[:number]]
        note = f"  # similarity to those above: {', '.join(earlier)}" if earlier else ""
        lines.append(f"{questions[number]}{note}")
    case.given("\n".join(lines))
    result = case.call(answer, questions, embedder, threshold)
    if isinstance(result, tuple | list):  # NumPy's integers are as good as Python's
        result = tuple(int(n) if isinstance(n, Integral) else n for n in result)
    case.expect(result, counts, f"(hits, wrong) is off. {message}")


@replay.criterion
def counts_hits(answer: Any, case: Case) -> None:
    """Counts a hit for each question that is close to an earlier one."""
    apart, close = [(0.0, 0), (1.5, 0), (3.0, 1)], [(0.5, 0), (3.4, 1)]
    plan, hits = [(apart + close, 2), (apart, 0), ([], 0)][case.number]
    expect_counts(answer, case, plan, (hits, 0), "A question cannot match itself or a later one.")
    at_threshold = "A similarity that equals the threshold is a hit."
    expect_counts(answer, case, [(0.0, 0), (0.0, 0)], (1, 0), at_threshold, threshold=1.0)


@replay.criterion
def counts_wrong_hits(answer: Any, case: Case) -> None:
    """Counts a hit on another intent as a hit, and as a wrong one."""
    wrong = case.number + 1
    # Placed so that storing hits gives the same counts: that mistake has its own criterion.
    plan = [(0.0, 0), (0.3, 0), *[(-0.4, 1), (0.7, 1), (-0.9, 2)][:wrong]]
    expect_counts(answer, case, plan, (wrong + 1, wrong), "`hits` includes the wrong hits.")


@replay.criterion
def judges_best_match(answer: Any, case: Case) -> None:
    """Judges a hit by the most similar stored question."""
    nearest = case.number % 2
    plan = [(0.0, 0), (1.3, 1), (0.9 if nearest else 0.4, nearest)]
    expect_counts(answer, case, plan, (1, 0), "The last one reaches both. The closer one answers.")


@replay.criterion
def stores_only_misses(answer: Any, case: Case) -> None:
    """Stores a miss, and never a hit."""
    plan = [(0.0, 0), (0.8, 0), (1.6, 0)]
    expect_counts(answer, case, plan, (1, 0), "Question 2 was a hit, so it was never stored.")


cost_per_request = Exercise("cost_per_request")


def expect_cost(
    answer: Any, case: Case, hits: int, routed: int, lookup: float, message: str
) -> None:
    """Price a hundred requests one by one: `hits` of them hit, and `routed` in ten misses."""
    large, small = case.rng.randint(15, 40) / 1000, case.rng.randint(2, 9) / 1000
    to_small = (100 - hits) * routed // 10
    bill = [0.0] * hits + [small] * to_small + [large] * (100 - hits - to_small)
    values = hits / 100, routed / 10, large, small, lookup
    case.given("hit_rate={}, small_share={}, large={}, small={}, lookup={}".format(*values))
    case.expect(case.call(answer, *values), round(sum(bill) / 100 + lookup, 12), message)


@cost_per_request.criterion
def prices_hits(answer: Any, case: Case) -> None:
    """Charges no model for a hit."""
    hits = [0, 10 * case.rng.randint(1, 4), 100][case.number]
    expect_cost(answer, case, hits, 0, 0.0, "Only the misses reach a model, here the large one.")


@cost_per_request.criterion
def routes_the_misses(answer: Any, case: Case) -> None:
    """Applies the small model's share to the misses alone."""
    hits, routed = 30 * case.number, case.rng.choice([2, 3, 4, 8])
    expect_cost(answer, case, hits, routed, 0.0, "`small_share` is a share of the misses.")


@cost_per_request.criterion
def prices_lookups(answer: Any, case: Case) -> None:
    """Charges every request for its lookup."""
    lookup = case.rng.randint(1, 9) / 10_000
    expect_cost(answer, case, 50 * case.number, 4, lookup, "Hits and misses both pay for a lookup.")


best_threshold = Exercise("best_threshold")


def expect_choice(answer: Any, case: Case, gains: list[int], best: int | None, why: str) -> None:
    """Make counts that have these gains, in units of `saving`, from the top threshold down."""
    saving, ratio = case.rng.choice([0.25, 0.5, 2.0]), case.rng.randint(5, 9)
    thresholds = sorted(
        (t / 100 for t in case.rng.sample(range(50, 100), len(gains))), reverse=True
    )
    counts = [(4 * n * ratio + gain, 4 * n) for n, gain in enumerate(gains, 1)]
    results = dict(case.rng.sample(list(zip(thresholds, counts, strict=True)), len(gains)))
    if case.number < 2:
        results = dict(sorted(results.items(), reverse=bool(case.number)))
    case.given(f"results={show(results)}, saving={saving}, harm={saving * ratio}")
    chosen = case.call(answer, results, saving, saving * ratio)
    case.expect(chosen, None if best is None else thresholds[best], why)


@best_threshold.criterion
def takes_largest_gain(answer: Any, case: Case) -> None:
    """Picks the threshold with the largest gain, in whatever order they come."""
    gains = [[2, 9, 4, -3], [5, 1, 8, 2], [7, 3, -2, 6]][case.number]
    why = "Another threshold gains more. Every hit saves, even a wrong one."
    expect_choice(answer, case, gains, gains.index(max(gains)), why)


@best_threshold.criterion
def breaks_ties_upwards(answer: Any, case: Case) -> None:
    """Of thresholds that gain the same, picks the highest."""
    expect_choice(answer, case, [1, 6, 3, 6], 1, "Two thresholds tie. Take the higher.")


@best_threshold.criterion
def can_refuse(answer: Any, case: Case) -> None:
    """Returns `None` if no threshold gains anything, and only then."""
    gains = [[-1, -4, -9], [-2, 0, -5], []][case.number]
    expect_choice(answer, case, gains, None, "No gain is above zero, so no cache is best.")
    expect_choice(answer, case, [-2, 1, -5], 1, "One threshold gains a little.")
