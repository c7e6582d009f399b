"""The checks of the router, and of the function that measures it."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Meter, ModelError, Usage

NO_TOTAL = "Sorry, I cannot give a TOTAL for that."

route = Exercise("route")


def expect_route(
    answer: Any, case: Case, score: float, models: list[str], cutoff: float = 0.3, **says: str
) -> None:
    """Expect calls of `models`, in order, and the reply of the last one."""
    order = f"{case.rng.randint(2, 900)} flyers"
    totals = zip(("small", "large"), case.rng.sample(range(1, 999), 2), strict=True)
    says = {name: f"Some steps\nTOTAL: ${total}.50" for name, total in totals} | says
    spies = {name: case.spy(name, returns=reply) for name, reply in says.items()}
    replies = "".join(f"\n{name} would say {reply!r}" for name, reply in says.items())
    case.given(f"complexity({order!r}) is {score}, cutoff={cutoff}{replies}")
    options = {} if cutoff == 0.3 else {"cutoff": cutoff}
    reply = case.call(answer, order, spies["small"], spies["large"], lambda _: score, **options)
    calls = [spies[name].call(order) for name in models]
    message = "It should make exactly these model calls, in this order."
    if says["small"].endswith("$0.00"):
        message += " A total of 0.0 is a total too."
    case.expect_calls(*calls, message=message)
    case.expect(reply, says[models[-1]], f"Return the {models[-1]} model's reply unchanged.")


@route.criterion(score=[0.29, 0.0, 0.1], total=["24.00", "7.50", "0.00"])
def sends_easy_to_small(answer: Any, case: Case, score: float, total: str) -> None:
    """Sends an order under the cut-off to the small model only."""
    expect_route(answer, case, score, ["small"], small=f"Some steps\nTOTAL: ${total}")


@route.criterion(score=[0.9, 0.3, 0.31], says=[{}, {}, {"large": NO_TOTAL}])
def sends_hard_to_large(answer: Any, case: Case, score: float, says: dict[str, Any]) -> None:
    """Sends any other order straight to the large model."""
    expect_route(answer, case, score, ["large"], **says)


@route.criterion(
    score=[0.5, 0.2, 0.2, 0.0],
    cutoff=[0.7, 0.1, 0.2, 0.0],
    model=["small", "large", "large", "large"],
)
def obeys_cutoff(answer: Any, case: Case, score: float, cutoff: float, model: str) -> None:
    """Uses the cut-off that it is given."""
    expect_route(answer, case, score, [model], cutoff)


@route.criterion(
    says=[
        {"small": NO_TOTAL},
        {"small": "Some steps\nTOTAL: $unknown"},
        {"small": NO_TOTAL, "large": "I cannot tell either."},
    ]
)
def escalates_once(answer: Any, case: Case, says: dict[str, Any]) -> None:
    """Asks the large model, once, when the small one gives no total."""
    expect_route(answer, case, 0.1, ["small", "large"], **says)


measure = Exercise("measure")
Order = tuple[str | None, float]  # the reply (None for a ModelError), and the true total


def quoted(total: float, error: float = 0.0) -> Order:
    return f"TOTAL: ${total:.2f}", round(total + error, 3)


def expect_measured(
    answer: Any, case: Case, right: list[Order], wrong: list[Order], why: str, earlier: float = 0.0
) -> None:
    """Mix the orders, and repeat a right one, since two customers may order the same thing."""
    rows = {f"{n} menus": row for n, row in enumerate([*right, *wrong], 2)}
    costs = {text: case.rng.randint(1, 9) / 4 for text in rows}
    texts = case.rng.sample([*rows, "2 menus"], len(rows) + 1)
    meter, lines = Meter(), [f"The meter starts at {earlier}."]
    meter.add(Usage(dollars=earlier))
    for text in texts:
        reply, truth = rows[text]
        does = "raises ModelError" if reply is None else f"says {reply!r}"
        lines.append(f"{text, truth}: `quote` spends {costs[text]} and {does}")

    def charge_and_reply(text: str) -> str:
        case.require(text in texts, "Give `quote` the text of an order, and nothing else.")
        meter.add(Usage(1, dollars=costs[text]))
        if (reply := rows[text][0]) is None:
            raise ModelError("The large model is down.", status=500)
        return reply

    case.given("\n".join(lines))
    quote = case.spy("quote", charge_and_reply)
    with case.expect_no(ModelError, "Count a ModelError as a wrong quote, and continue."):
        result = case.call(answer, quote, [(text, rows[text][1]) for text in texts], meter)
    case.expect(sorted(quote.received), sorted(texts), "Call `quote` once for each order.")
    expected = sum(map(costs.__getitem__, texts)) / len(texts), (len(right) + 1) / len(texts)
    case.expect(result, expected, f"(dollars per order, share of correct quotes) is wrong. {why}")


@measure.criterion(
    right=[[quoted(24.0)], [quoted(12.5, 0.004), quoted(96.4, -0.004)], [quoted(0.0)], [quoted(8)]],
    wrong=[
        [quoted(31.2, 0.01), quoted(75.0, -0.01), quoted(5.0, 19), quoted(60.0, -6)],
        [quoted(40.0, 0.006)],
        [],
        [quoted(0.01, -0.005)],  # for larger totals, floats cannot differ by exactly half a cent
    ],
    why=[
        "A total that is even one cent too high or too low is wrong. Do not round the two means.",
        "A correct total is less than 0.005 from the true total.",
        "A total of 0.0 can be correct too.",
        "A total that is exactly 0.005 from the true total is not correct.",
    ],
)
def finds_cost_and_quality(
    answer: Any, case: Case, right: list[Order], wrong: list[Order], why: str
) -> None:
    """Returns the mean cost, and the share of totals that are correct to the cent."""
    expect_measured(answer, case, right, wrong, why)


@measure.criterion
def counts_only_its_own(answer: Any, case: Case) -> None:
    """Leaves out what the meter had counted before."""
    why = "Count only what was spent on these orders."
    expect_measured(answer, case, [quoted(9.6)], [], why, earlier=case.rng.randint(5, 50))


@measure.criterion(
    failures=[[(NO_TOTAL, 8.0)], [(None, 8.0)], [(None, 8.0), (None, 0.0), (NO_TOTAL, 0.0)]]
)
def counts_failures(answer: Any, case: Case, failures: list[Order]) -> None:
    """Counts an error or a missing total as wrong, counts its cost, and continues."""
    why = "A failed order is a wrong quote, and it still counts in both means."
    expect_measured(answer, case, [quoted(8.0)], failures, why)
