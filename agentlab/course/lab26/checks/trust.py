"""The checks of the two rules that say when a person is needed."""

import json
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.checking.case import show
from agentlab.graph import Pause

escalation = Exercise("shelve_or_ask", cases=4)
SHELVES = ("tools", "toys", "music", "sport")


def _decide(answer: Any, case: Case, reply: str, threshold: float) -> tuple[str, Any]:
    item = f"{case.rng.choice(['oboe', 'kite', 'hammer', 'oar'])} {case.rng.randint(10, 99)}"
    case.given(f"shelve_or_ask({item!r}, {reply!r}, {SHELVES}, {threshold})")
    return item, case.call(answer, item, reply, SHELVES, threshold)


def _expect_pause(answer: Any, case: Case, reply: str, threshold: float = 0.6) -> None:
    item, result = _decide(answer, case, reply, threshold)
    if not isinstance(result, Pause):
        case.fail("It should ask a person about this reply.", "a Pause", show(result))
    if item not in str(result.question):
        case.fail("The question must name the item.", f"has {item!r}", show(result.question))


def _reply(shelf: object, confidence: object, **more: str) -> str:
    return json.dumps({"shelf": shelf, "confidence": confidence, **more})


@escalation.criterion
def acts_when_sure(answer: Any, case: Case) -> None:
    """Shelves the item when the confidence is at the threshold or above it."""
    shelf, threshold = case.rng.choice(SHELVES), case.rng.randint(30, 70) / 100
    confidence = case.pick(0.97, threshold, 1, round(threshold + 0.01, 2))
    for reply, least in [
        (_reply(shelf, confidence), threshold),
        (_reply(shelf, 0, note="A guess."), 0.0),
    ]:
        _, result = _decide(answer, case, reply, least)
        case.expect(result, {"shelf": shelf, "by": "model"}, "The model may act here.")


@escalation.criterion(threshold=[0.99, 0.9, 0.5, 0.2], confidence=[0.97, 0.8999, 0.49, 0])
def asks_when_unsure(answer: Any, case: Case, threshold: float, confidence: float) -> None:
    """Pauses below the threshold, with a question that names the item."""
    _expect_pause(answer, case, _reply(case.rng.choice(SHELVES), confidence), threshold)


@escalation.criterion(shelf=["bags", "", None, ["toys"], "Toys", "toy", "toys or music"])
def asks_about_unknown_shelves(answer: Any, case: Case, shelf: object) -> None:
    """Pauses when the shelf does not exist, however sure the model is."""
    _expect_pause(answer, case, _reply(shelf, 0.99))


@escalation.criterion(
    confidence=[30, 95, 1.01, -0.9, "high", "0.95", True, False, None, [0.9], float("nan")]
)
def asks_about_odd_confidence(answer: Any, case: Case, confidence: object) -> None:
    """Pauses when the confidence is not a number from 0 to 1."""
    for threshold in (0.6, 0.0):
        _expect_pause(answer, case, _reply(case.rng.choice(SHELVES), confidence), threshold)


@escalation.criterion(
    reply=[
        "It looks like a toy to me.",
        '{"shelf": "toys"}',
        '{"confidence": 0.9}',
        '["toys", 0.9]',
        '{"shelf": "toys", "confidence": 0.9',
        "{'shelf': 'toys', 'confidence': 0.9}",
        '"shelf and confidence"',
        "0.9",
        "null",
        "",
    ]
)
def asks_about_unreadable_replies(answer: Any, case: Case, reply: str) -> None:
    """Pauses, and does not raise, when the reply is not the JSON that was asked for."""
    _expect_pause(answer, case, reply, threshold=0.0)


oversight = Exercise("oversight")
MARKS = {"+": True, "x": False, ".": None}


def _settings(case: Case) -> tuple[int, dict[str, int]]:
    window = case.rng.randint(6, 9)
    gap = case.pick(2, 3, 4)
    return window, {"window": window, "earn": window - 1, "keep": window - 3, "gap": gap}


def _expect_level(
    answer: Any, case: Case, marks: str, settings: dict[str, int], level: str, why: str
) -> None:
    record = [MARKS[mark] for mark in marks]
    case.given(f"{settings}, record={record}")
    actual = case.call(answer, record, **settings)
    if level == "alone" and actual == "spot check":  # the trust is right, and the gap is not
        why = "A spot check needs the last `gap` entries to be None. False is a checked result."
    case.expect(actual, level, why)


@oversight.criterion
def earns_trust(answer: Any, case: Case) -> None:
    """Is supervised until a full window holds enough right answers."""
    window, settings = _settings(case)
    for marks, level, why in [
        ("", "supervised", "There is no record yet."),
        ("+" * (window - 1), "supervised", "The window is not full."),
        ("xx" + "+" * (window - 2), "supervised", "That is one fewer than `earn`."),
        ("x" + "+" * (window - 1), "alone", "That is exactly `earn` right."),
        ("x" * 9 + "+" * window, "alone", "Only the last `window` results count."),
        ("xx" + "+" * (window - 1), "alone", "Test the window after every checked result."),
        ("+" * (window - 1) + ".", "supervised", "Unchecked items do not fill the window."),
        ("+." * window + "+", "alone", "Skip the unchecked items when you fill the window."),
    ]:
        _expect_level(answer, case, marks, settings, level, why)
    settings |= {"earn": window - 2}
    _expect_level(answer, case, "xx" + "+" * (window - 2), settings, "alone", "`earn` are right.")


@oversight.criterion
def keeps_trust(answer: Any, case: Case) -> None:
    """Stays trusted after mistakes, as long as `keep` results in the window are right."""
    window, settings = _settings(case)
    marks = "+" * window + case.pick("xx", "xxx", "x.x.x")
    why = "Once it is trusted, it needs only `keep` right results, and not `earn`."
    _expect_level(answer, case, marks, settings, "alone", why)
    marks = "+" * window + ("xx" + "+" * (window - 2)) * 5
    _expect_level(answer, case, marks, settings, "alone", f"{why} It was trusted long ago.")


@oversight.criterion
def loses_trust(answer: Any, case: Case) -> None:
    """Is supervised again below `keep`, and unchecked items do not count in its favour."""
    window, settings = _settings(case)
    mistake = case.pick("x", "." * settings["gap"] + "x", "x")
    marks = "+" * case.pick(window, window, 40) + mistake * 4
    why = "Of the last `window` checked results, fewer than `keep` are right."
    _expect_level(answer, case, marks, settings, "supervised", why)
    strict = {"window": 2, "earn": 2, "keep": 2, "gap": 1}
    _expect_level(answer, case, "+++x", strict, "supervised", why)


@oversight.criterion
def earns_it_back(answer: Any, case: Case) -> None:
    """After losing trust, needs a whole new window to earn it back."""
    window, settings = _settings(case)
    lost = "+" * window + "x" * 4
    why = "Results from before trust was lost are forgotten, so count from there."
    _expect_level(answer, case, lost + "+" * (window - 1), settings, "supervised", why)
    _expect_level(answer, case, lost + "+" * window, settings, "alone", why)
    why = "To be trusted again it needs `earn` right results, and not only `keep`."
    _expect_level(answer, case, lost + "xx" + "+" * (window - 2), settings, "supervised", why)
    why = "Trust that was earned back can be lost again."
    _expect_level(answer, case, lost * 2, settings, "supervised", why)


@oversight.criterion
def spot_checks(answer: Any, case: Case) -> None:
    """Calls for a spot check after `gap` unchecked items in a row, and no sooner."""
    window, settings = _settings(case)
    unchecked, trusted = "." * settings["gap"], "+" * window
    for marks, level, why in [
        (trusted + unchecked[1:], "alone", "Fewer than `gap` items have gone unchecked."),
        (trusted + unchecked, "spot check", "The last `gap` items went unchecked."),
        (trusted + unchecked + "+.", "alone", "A check starts the count again."),
        (trusted + unchecked + "+" + unchecked * 2, "spot check", "A spot check is overdue."),
        (trusted + "x" + unchecked[1:], "alone", "False is a checked result. Test `is None`."),
        ("+" + unchecked, "supervised", "Only a trusted model gets spot checks."),
    ]:
        _expect_level(answer, case, marks, settings, level, why)
    why = "The last item went unchecked, and `gap` is 1."
    _expect_level(answer, case, trusted + ".", settings | {"gap": 1}, "spot check", why)
