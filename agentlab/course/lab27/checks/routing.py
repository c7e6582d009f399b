"""The checks of the router, and of the function that measures it."""

from collections.abc import Callable
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Meter, ModelError, Usage

NO_TOTAL = "Sorry, I cannot give a TOTAL for that."

route = Exercise("route")


def some_quote(case: Case) -> str:
    return f"Some working\nTOTAL: ${case.rng.randint(100, 99_999) / 100:.2f}"


def expect_route(
    answer: Any, case: Case, score: float, models: list[str], cutoff: float = 0.3, **says: str
) -> None:
    order, called = f"{case.rng.randint(2, 900)} flyers", []
    says = {"small": some_quote(case), "large": some_quote(case)} | says

    def model(name: str) -> Callable[[str], str]:
        def quote(text: str) -> str:
            case.fuse.count()
            case.expect(text, order, f"Give `{name}` the order as it is.")
            called.append(name)
            return says[name]

        return quote

    replies = "".join(f"\n{name} would say {reply!r}" for name, reply in says.items())
    case.given(f"complexity({order!r}) is {score}, cutoff={cutoff}{replies}")
    options = {} if cutoff == 0.3 else {"cutoff": cutoff}
    reply = case.call(answer, order, model("small"), model("large"), lambda _: score, **options)
    case.expect(called, models, "The models that were called, in order:")
    case.expect(reply, says[models[-1]], f"Return the {models[-1]} model's reply, as it is.")


@route.criterion
def sends_easy_to_small(answer: Any, case: Case) -> None:
    """Sends an order under the cut-off to the small model alone."""
    free = {"small": "TOTAL: $0.00"} if case.number == 2 else {}
    expect_route(answer, case, [0.29, 0.0, 0.1][case.number], ["small"], 0.3, **free)


@route.criterion
def sends_hard_to_large(answer: Any, case: Case) -> None:
    """Sends any other order straight to the large model."""
    expect_route(answer, case, [0.9, 0.3, 0.31][case.number], ["large"])


@route.criterion
def obeys_cutoff(answer: Any, case: Case) -> None:
    """Uses the cut-off that it is given."""
    expect_route(answer, case, 0.5, ["small"], case.rng.randint(6, 9) / 10)
    expect_route(answer, case, 0.2, ["large"], case.number / 10)


@route.criterion
def escalates_once(answer: Any, case: Case) -> None:
    """Asks the large model, once, when the small one gives no total."""
    stumped = {"large": "I cannot tell either."} if case.number == 2 else {}
    expect_route(answer, case, 0.1, ["small", "large"], 0.3, small=NO_TOTAL, **stumped)


measure = Exercise("measure")


def expect_measured(answer: Any, case: Case, kinds: list[str], earlier: float = 0.0) -> None:
    case.rng.shuffle(kinds)
    meter, lines = Meter(), [f"The meter starts at {earlier}."]
    meter.add(Usage(dollars=earlier))
    orders, script = [], {}
    for number, kind in enumerate(kinds, 2):
        text, cents, cost = (
            f"{number} menus",
            case.rng.randint(100, 9999),
            case.rng.randint(1, 9) / 4,
        )
        quoted = f"TOTAL: ${(cents + {'high': 1, 'low': -1}.get(kind, 0)) / 100:.2f}"
        reply = {"no total": NO_TOTAL, "error": None}.get(kind, quoted)
        truth = round((cents + {"near": 0.4, "far": 0.6}.get(kind, 0)) / 100, 3)
        orders.append((text, truth))
        script[text] = reply, cost
        does = "raises ModelError" if reply is None else f"says {reply!r}"
        lines.append(f"{orders[-1]}: `quote` spends {cost} and {does}")
    asked = []

    def quote(text: str) -> str:
        case.fuse.count()
        case.require(
            isinstance(text, str) and text in script, "Give `quote` an order's text alone."
        )
        asked.append(text)
        reply, cost = script[text]
        meter.add(Usage(1, dollars=cost))
        if reply is None:
            raise ModelError("The large model is down.", status=500)
        return reply

    case.given("\n".join(lines))
    result = case.call(answer, quote, orders, meter)
    case.expect(sorted(asked), sorted(script), "`quote` should be given each order once.")
    expected = sum(cost for _, cost in script.values()), kinds.count("right") + kinds.count("near")
    message = "(dollars an order, share right) is off. Both are divided by all the orders."
    if "near" in kinds:
        message = "The share right is off. Right means less than 0.005 from the true total."
    case.expect(result, tuple(value / len(kinds) for value in expected), message)


@measure.criterion
def finds_cost_and_quality(answer: Any, case: Case) -> None:
    """Returns the mean cost, and the share of totals that are right to the cent."""
    expect_measured(answer, case, ["right"] * (case.number + 1) + ["high", "low"])
    expect_measured(answer, case, ["near", "near", "far"])


@measure.criterion
def counts_only_its_own(answer: Any, case: Case) -> None:
    """Leaves out what the meter had counted before."""
    expect_measured(answer, case, ["right", "right"], earlier=case.rng.randint(5, 50))


@measure.criterion
def counts_failures(answer: Any, case: Case) -> None:
    """Counts an error or a missing total as wrong, counts its cost, and carries on."""
    failures = [["no total"], ["error"], ["error", "error", "no total"]][case.number]
    expect_measured(answer, case, ["right", "right", *failures])
