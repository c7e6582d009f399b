"""Exercise 4: distinguish a regression from noise."""

from math import hypot
from statistics import mean, stdev
from typing import Any

from agentlab.checking import Case, Exercise

NAMES = ("refund: answer", "refund: tools", "upgrade: answer", "cancel: tools", "rebook: answer")

gate = Exercise("regressions")

Scores = list[float] | None  # None if the version lacks the name


def expect_blocked(answer: Any, case: Case, why: str, *rows: tuple[Scores, Scores, bool]) -> None:
    """A row is one name's old scores, its new scores, and whether it got worse."""
    named = dict(zip(case.rng.sample(NAMES, len(rows)), rows, strict=True))
    old = {name: list(row[0]) for name, row in named.items() if row[0] is not None}
    new = {name: list(row[1]) for name, row in reversed(named.items()) if row[1] is not None}
    lines = (f"{name!r}: old {_short(a)}; new {_short(b)}" for name, (a, b, _) in named.items())
    case.given("\n".join(lines))
    found = case.call(answer, old, new)
    case.expect_type(found, list)
    case.expect(sorted(found, key=str), sorted(name for name in named if named[name][2]), why)


def _short(scores: Scores) -> str:
    if scores is None:
        return "lacks this name"
    is_long = len(scores) > 6
    return f"[1.0] * {scores.count(1)} + [0.0] * {scores.count(0)}" if is_long else str(scores)


def passes(good: int, trials: int) -> list[float]:
    return [1.0] * good + [0.0] * (trials - good)


@gate.criterion
def blocks_a_real_drop(answer: Any, case: Case) -> None:
    """Names every score that fell, even when another rose by more."""
    fell = passes(18, 20), passes(case.rng.randint(6, 10), 20), True
    rose = passes(2, 20), passes(20, 20), False
    expect_blocked(
        answer, case, "Judge each name separately. Only a drop counts.", rose, fell, fell
    )


@gate.criterion(old_trials=[4, 2, 6], new_trials=[4, 5, 3])
def allows_noise(answer: Any, case: Case, old_trials: int, new_trials: int) -> None:
    """Allows a drop within twice the noise, and blocks one just beyond it."""
    before = [n / 100 for n in case.rng.sample(range(70, 91, 4), old_trials)]
    spread = [n / 100 for n in case.rng.sample(range(0, 31, 5), new_trials)]
    noise = hypot(stdev(before) / old_trials**0.5, stdev(spread) / new_trials**0.5)
    within, beyond = (
        [round(score - mean(spread) + mean(before) - times * noise, 4) for score in spread]
        for times in (1.99, 2.01)
    )
    why = (
        "One drop is 1.99 times the noise, and the other 2.01 times. Use `statistics.variance`, "
        "and divide each variance by the length of its own list."
    )
    expect_blocked(answer, case, why, (before, within, False), (before, beyond, True))


@gate.criterion(many=[300, 400])
def uses_the_trials(answer: Any, case: Case, many: int) -> None:
    """Blocks a small drop in many trials, and allows the same drop in a few."""
    small = passes(many * 9 // 10, many), passes(many * 8 // 10, many), True
    why = "The noise gets smaller as the number of trials grows."
    expect_blocked(answer, case, why, small, (passes(9, 10), passes(8, 10), False))


@gate.criterion(lower=[0.0, 0.5, 0.999])
def copes_with_no_noise(answer: Any, case: Case, lower: float) -> None:
    """Passes scores that never vary, unless they fell."""
    perfect = [1.0] * case.rng.randint(2, 6)
    why = "With no noise, any drop is a regression, but equal scores are not."
    fell = perfect, [lower] * len(perfect), True
    expect_blocked(answer, case, why, (perfect, perfect, False), fell)


@gate.criterion(after=[None, [], [1.0]])
def blocks_without_evidence(answer: Any, case: Case, after: Scores) -> None:
    """Names a score that the new version lacks, or has fewer than two trials of."""
    why = "A name in `old` needs two or more new scores. Ignore a name that is only in `new`."
    unmeasured, measured = (passes(8, 10), after, True), (passes(8, 10), passes(2, 2), False)
    expect_blocked(answer, case, why, unmeasured, measured, unmeasured, (None, [0.0], False))
