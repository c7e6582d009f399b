"""Exercise 2: judge a run by its spans."""

import json
from typing import Any

from agentlab.apps.observing import SpanRecord
from agentlab.checking import Case, Exercise

ROUTES = (
    ("find_order", "check_stock", "ship_order"),
    ("read_meter", "price_usage", "send_bill"),
    ("find_patient", "list_slots", "book_slot"),
)
OPERATION = "gen_ai.operation.name"
ERRORS = {"!": "TimeoutError", "?": ""}  # a failed span's description may be empty
RULES = {
    "unexpected": "A tool is unexpected if it was called and is not in `route`, even if it failed.",
    "early": "A call is early if any tool before it in `route` had not yet succeeded.",
    "repeated": (
        "A call is repeated if any earlier call with the same tool and arguments succeeded. This "
        "also applies to a call that breaks another rule."
    ),
    "missing": "A tool in `route` is missing if no call to it succeeded.",
}

route = Exercise("route_problems")


def expect_problems(answer: Any, case: Case, run: str, *, shuffled: bool = False) -> None:
    """`run` is "calls: problems". The route's tools are a, b and c, and x is another tool.

    After a call, `!` or `?` means that it fails, `2` that it has other arguments, and `~` that it
    ends after the later calls.
    """
    calls, _, problems = run.partition(":")
    tools = case.rng.choice(ROUTES)
    names = dict(zip("abc", tools, strict=True)) | {"x": "delete_account"}
    spans, shown = list[SpanRecord](), []

    def add(name: str, facts: dict[str, str], error: str | None = None, lasts: int = 1) -> None:
        start, span_id = 2 * len(spans), f"{case.rng.getrandbits(64):016x}"
        parent = spans[0].span_id if spans else None
        spans.append(SpanRecord(name, "t", span_id, parent, "", start, start + lasts, facts, error))

    add("invoke_agent desk", {OPERATION: "invoke_agent"}, lasts=99)
    for call in calls.split():
        name, arguments = names[call[0]], json.dumps({"id": 2 if "2" in call else 1})
        facts, error = {"gen_ai.tool.name": name}, ERRORS.get(call[-1])
        add("chat mock", {OPERATION: "chat"})
        add("load settings", facts)
        facts = facts | {OPERATION: "execute_tool", "gen_ai.tool.call.arguments": arguments}
        add(f"execute_tool {name}", facts, error, 30 if "~" in call else 1)
        failure = "" if error is None else f", error={error!r}"
        shown.append(
            f"{name}({arguments})  # start={spans[-1].start}, end={spans[-1].end}{failure}"
        )
    spans = case.rng.sample(spans, len(spans)) if shuffled else spans[1:] + spans[:1]
    among = "shuffled, among spans" if shuffled else "among spans"
    heading = f"route={list(tools)}, and {len(shown)} tool calls, {among} that are not tool calls"
    case.given("\n".join([heading, *shown]))
    found = case.call(answer, spans, list(tools))
    case.expect_type(found, set)
    expected = [f"{one[1:-1]}{names[one[-1]]}" for one in problems.split(",") if one]
    differences = str(found.symmetric_difference(expected))
    rule = next((text for word, text in RULES.items() if word in differences), "Apply each rule.")
    why = f"{rule} Take the calls in order of `start`. Success means `span.error is None`."
    case.expect(sorted(found, key=str), sorted(expected), why)


@route.criterion(
    run=[
        "a b c",
        "a b: missing c",
        "a b c!: missing c",
        "a b c?: missing c",
        "a a2! b c c2!",
        ": missing a, missing b, missing c",
    ]
)
def finds_missing(answer: Any, case: Case, run: str) -> None:
    """Passes a good route, and names each tool that never succeeded."""
    expect_problems(answer, case, run)


@route.criterion(
    run=[
        "a c b: early c",
        "a c: early c, missing b",
        "a b! c b: early c",
        "b c a: early b, early c",
        "b a c: early b",
        "c! a b c: early c",
        "a b c a2 c2",
    ]
)
def finds_early(answer: Any, case: Case, run: str) -> None:
    """Names a tool that was called before the earlier ones had succeeded."""
    expect_problems(answer, case, run)


@route.criterion(
    run=[
        "a a b c: repeated a",
        "a b! b! b c",
        "a b b2 c",
        "a b c a2 a: repeated a",
        "a a! b c: repeated a",
        "a c c b: early c, repeated c",
    ]
)
def finds_repeats(answer: Any, case: Case, run: str) -> None:
    """Names a repeated call, but allows a retry and a call with other arguments."""
    expect_problems(answer, case, run)


@route.criterion(
    run=[
        "x a b c: unexpected x",
        "a b c x: unexpected x",
        "a x! b c: unexpected x",
        "a x b x c: unexpected x, repeated x",
    ]
)
def finds_unexpected(answer: Any, case: Case, run: str) -> None:
    """Names a tool that is not on the route, even if its call failed."""
    expect_problems(answer, case, run)


@route.criterion(run=["a b c", "a c b: early c", "a c~ b: early c", "a b! b c"] * 2)
def goes_by_start(answer: Any, case: Case, run: str) -> None:
    """Orders the calls by when they started, whatever order the spans arrived in."""
    expect_problems(answer, case, run, shuffled=True)
