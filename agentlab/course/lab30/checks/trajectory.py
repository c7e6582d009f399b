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

route = Exercise("route_problems", cases=4)


def expect_problems(
    answer: Any, case: Case, calls: str, problems: list[str], *, shuffled: bool = False
) -> None:
    """In `calls`, a to c are the route's tools and x is not. `!` fails; `2` has other arguments."""
    tools = case.rng.choice(ROUTES)
    names = dict(zip("abc", tools, strict=True)) | {"x": "delete_account"}
    spans, shown = [], []
    for moment, call in enumerate(calls.split()):
        name, arguments = names[call[0]], json.dumps({"id": 2 if "2" in call else 1})
        error = "TimeoutError" if "!" in call else None
        facts = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.arguments": arguments,
        }
        spans.append(_span("chat mock", 2 * moment + 1, {"gen_ai.operation.name": "chat"}))
        spans.append(_span(f"execute_tool {name}", 2 * moment + 2, facts, error))
        shown.append(f"{name}({arguments})" + (" which failed" if error else ""))
    spans.append(_span("invoke_agent desk", 0, {"gen_ai.operation.name": "invoke_agent"}))
    order = ", listed newest first" if shuffled else ""
    case.given(f"route={list(tools)}; calls by start{order}: {', '.join(shown) or 'none'}")
    found = case.call(answer, spans[::-1] if shuffled else spans, list(tools))
    case.expect_type(found, set)
    expected = [f"{problem[:-1]}{names[problem[-1]]}" for problem in problems]
    case.expect(sorted(found, key=str), sorted(expected), "The problems differ.")


def _span(name: str, start: int, facts: dict[str, str], error: str | None = None) -> SpanRecord:
    ids = ("t", str(start), "0" if start else None)
    return SpanRecord(name, *ids, "desk", start, start + 1 if start else 99, facts, error)


@route.criterion
def finds_missing(answer: Any, case: Case) -> None:
    """Passes a good route, and names each tool that never succeeded."""
    calls, problems = [
        ("a b c", []),
        ("a b", ["missing c"]),
        ("a b c!", ["missing c"]),
        ("", ["missing a", "missing b", "missing c"]),
    ][case.number]
    expect_problems(answer, case, calls, problems)


@route.criterion
def finds_early(answer: Any, case: Case) -> None:
    """Names a tool that was called before the earlier ones had succeeded."""
    calls, problems = [
        ("a c b", ["early c"]),
        ("a c", ["early c", "missing b"]),
        ("a b! c b", ["early c"]),
        ("b c a", ["early b", "early c"]),
    ][case.number]
    expect_problems(answer, case, calls, problems)


@route.criterion
def finds_repeats(answer: Any, case: Case) -> None:
    """Names a repeated call, but allows a retry and a call with other arguments."""
    calls, problems = [
        ("a a b c", ["repeated a"]),
        ("a b! b c", []),
        ("a b b2 c", []),
        ("a b c a", ["repeated a"]),
    ][case.number]
    expect_problems(answer, case, calls, problems)


@route.criterion
def finds_unexpected(answer: Any, case: Case) -> None:
    """Names a tool that is not on the route, even if its call failed."""
    calls = ["x a b c", "a b c x", "a x! b c", "a b x c"][case.number]
    expect_problems(answer, case, calls, ["unexpected x"])


@route.criterion
def goes_by_start(answer: Any, case: Case) -> None:
    """Goes by when the calls started, whatever order the spans arrived in."""
    calls, problems = [("a b c", []), ("a c b", ["early c"])][case.number % 2]
    expect_problems(answer, case, calls, problems, shuffled=True)
