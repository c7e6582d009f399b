"""A lab of two exercises, so that a download can mix labs whatever the course holds."""

from agentlab.checking import Exercise, Lab


def exercise(name, rule):
    made = Exercise(name, name.title(), ("a", "b", "c"))

    @made.criterion
    def right_value(answer, case):
        """Returns the right value."""
        number = case.rng.randrange(3, 10**9)
        case.given(f"the number {number}")
        case.expect(case.call(answer, number), rule(number), "The value is wrong.")

    return made


EXERCISES = [exercise("triple", lambda n: 3 * n), exercise("successor", lambda n: n + 1)]
LAB = Lab("98_arithmetic", "Arithmetic", "", 1, EXERCISES, [])
