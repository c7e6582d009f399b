"""Exercise 4: tell a regression from noise."""

from typing import Any

from agentlab.checking import Case, Exercise

NAMES = ("refund: answer", "refund: tools", "upgrade: answer", "cancel: tools", "rebook: answer")

gate = Exercise("regressions")

Tally = tuple[int, int]  # how many trials scored 1, and how many there were


def expect_blocked(
    answer: Any, case: Case, rows: list[tuple[Tally, Tally | None, bool]], why: str
) -> None:
    old, new, blocked, shown = {}, {}, [], []
    for name, (before, after, is_worse) in zip(case.rng.sample(NAMES, 3), rows, strict=False):
        old[name] = _scores(case, *before)
        if after is not None:
            new[name] = _scores(case, *after)
        blocked += [name] * is_worse
        now = "is absent" if after is None else "in {} of {}".format(*after)
        shown.append(f"{name!r} scored 1 in {before[0]} of {before[1]} trials, and now {now}")
    case.given("; ".join(shown) + ". The other trials scored 0.")
    found = case.call(answer, old, new)
    case.expect_type(found, list)
    case.expect(sorted(found, key=str), sorted(blocked), why)


def _scores(case: Case, good: int, trials: int) -> list[float]:
    return case.rng.sample([1.0] * good + [0.0] * (trials - good), trials)


@gate.criterion
def blocks_a_real_drop(answer: Any, case: Case) -> None:
    """Names a score that fell, even when another rose by more."""
    fell = ((18, 20), (case.rng.randint(6, 10), 20), True)
    why = "Judge each name alone. Only a fall counts."
    expect_blocked(answer, case, [((2, 20), (20, 20), False), fell], why)


@gate.criterion
def allows_noise(answer: Any, case: Case) -> None:
    """Lets through a drop within twice the noise, and stops one just beyond it."""
    before, within, beyond = [
        ((16, 20), (11, 20), (9, 20)),
        ((9, 10), (6, 10), (5, 10)),
        ((36, 40), (6, 10), (5, 10)),
    ][case.number]
    why = "Compare the drop with 2 * noise. Each variance is divided by its own list's length."
    expect_blocked(answer, case, [(before, within, False), (before, beyond, True)], why)


@gate.criterion
def uses_the_trials(answer: Any, case: Case) -> None:
    """Sees a small drop in many trials that it would excuse in few."""
    many = 100 * case.rng.randint(3, 4)
    small = ((many * 9 // 10, many), (many * 8 // 10, many), True)
    why = "The noise shrinks as the trials grow."
    expect_blocked(answer, case, [small, ((9, 10), (8, 10), False)], why)


@gate.criterion
def copes_with_no_noise(answer: Any, case: Case) -> None:
    """Passes scores that never vary, unless they fell."""
    n = case.rng.randint(2, 9)
    why = "With no noise, any drop is a regression, and no drop is none."
    expect_blocked(answer, case, [((n, n), (n, n), False), ((n, n), (0, n), True)], why)


@gate.criterion
def blocks_without_evidence(answer: Any, case: Case) -> None:
    """Names a score that the new version lacks, or has fewer than two trials of."""
    after = [None, (0, 0), (1, 1)][case.number]
    why = "A score that was not measured must not pass."
    expect_blocked(answer, case, [((8, 10), after, True), ((8, 10), (2, 2), False)], why)
