"""Lab 20's checks."""

import re
from collections.abc import Sequence
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import Request
from agentlab.course.lab20.parts.playbook import (
    BOUNDARY,
    HANG_UP,
    MATCHING,
    PAUSE,
    PLAYBOOK,
    REDIRECT,
    Exchange,
    Guideline,
    Reading,
)
from agentlab.course.lab20.roles.sales import matcher
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Role

SUBJECTS = re.findall(
    r"\w+",
    """steam racks timers doors gas noise cleaning insurance deposits refunds colours height
    weight wiring chimneys stones fans lamps wheels manuals""",
)
NUMBERED = re.compile(r"\s*\d+[.):]")

matching = Exercise("match_guidelines")


class MatcherRun:
    """One run of the answer, on a line that meets the guidelines at the places in `hits`."""

    def __init__(
        self, answer: Any, case: Case, size: int, hits: dict[int, int], role: Role = matcher
    ) -> None:
        subjects = case.rng.sample(SUBJECTS, size)
        self.guidelines = [
            Guideline(f"The seller mentions {subject}", f"Ask about form {n}B.", hits.get(n, 1))
            for n, subject in enumerate(subjects)
        ]
        self.line = f"Now for {' and '.join(subjects[n] for n in hits) or 'something else'}."
        self.case = case
        self.mock = mock_in(case, {"mock-guideline-matcher": role})
        met = ", ".join(f"guidelines[{n}] (priority {hits[n]})" for n in sorted(hits)) or "none"
        case.given(f"{size} guidelines and the line {self.line!r}, which meets {met}")
        model = self.mock.model("mock-guideline-matcher")
        self.result = case.call(answer, model, list(self.guidelines), self.line)
        case.expect_unchanged()
        for call in self.mock.calls:
            for text in call.request.text.splitlines():
                case.require(
                    "The seller mentions" not in text or bool(NUMBERED.match(text)),
                    f"Each condition needs a numbered line of its own. This was sent: {text!r}",
                )

    def expect(self, places: list[int], message: str) -> None:
        self.case.expect_type(self.result, list)
        for item in self.result:
            self.case.expect_type(item, Guideline, "An item of the result")
        expected = [self.guidelines[n].condition for n in places]
        actual = [g.condition for g in self.result]
        if sorted(actual) == sorted(expected):
            message = "The order is wrong. Sort by priority, and keep ties in their given order."
        self.case.expect(actual, expected, message)
        self.case.expect(self.result, [self.guidelines[n] for n in places], message)


@matching.criterion(size=[5, 14, 20])
def finds_matches(answer: Any, case: Case, size: int) -> None:
    """Returns the guidelines that apply, from any batch, and no others."""
    places = case.pick([], [case.rng.randint(6, 9), 13], [0, case.rng.randint(6, 11), 17])
    run = MatcherRun(answer, case, size, dict.fromkeys(places, 1))
    run.expect(places, "Other guidelines apply. A number counts from 1, within its own batch.")


@matching.criterion(size=[13, 12, 0], batches=[[6, 6, 1], [6, 6], []])
def asks_in_batches(answer: Any, case: Case, size: int, batches: list[int]) -> None:
    """Makes one call for each batch of six conditions, and sends no action."""
    run = MatcherRun(answer, case, size, {})
    sent = [call.request.text for call in run.mock.calls]
    counts = [sum(g.condition in text for g in run.guidelines) for text in sent]
    case.expect(counts, batches, "The number of conditions in each call is wrong.")
    case.require(all(MATCHING in text for text in sent), "A call lacks the text of MATCHING.")
    for text, count in zip(sent, counts, strict=True):
        lines = [line for line in text.splitlines() if "The seller mentions" in line]
        numbers = [int(re.findall(r"\d+", line)[0]) for line in lines]
        case.expect(numbers, list(range(1, count + 1)), "Number each batch's conditions from 1.")
    case.require(
        not any(g.action in text for g in run.guidelines for text in sent),
        "An action was sent. The matcher needs only the conditions.",
    )
    run.expect([], "Nothing applies.")


@matching.criterion(priorities=[[1, 2, 3, 4, 5], [2, 1, 2, 2, 3], [1] * 5, [1, 2, 1, 3, 4]])
def ranks_and_limits(answer: Any, case: Case, priorities: list[int]) -> None:
    """Keeps the three of highest priority, with ties in their given order."""
    apart = [case.rng.choice(pair) for pair in [(0, 1), (3, 4), (6, 7), (9, 10), (12, 13)]]
    hits = dict(zip(case.pick(apart, apart, apart, [6, 7, 8, 9, 11]), priorities, strict=True))
    best = sorted(hits, key=lambda place: -hits[place])[:3]
    MatcherRun(answer, case, 14, hits).expect(best, "Sort all the matches, and then take three.")


@matching.criterion(
    found=[
        "Conditions {1} and {0} hold.",
        "{0}, {0}, {1}",
        "0, {0}, {1}, 9, 15",
        "{0},{1}. None else.",
    ],
    not_found=["None.", "none", "5", "None of them."],
)
def survives_untidy_replies(answer: Any, case: Case, found: str, not_found: str) -> None:
    """Accepts extra words, and numbers that are repeated, out of order or not in the batch."""

    def untidy(request: Request) -> str:
        numbers = matcher(request).split(", ")
        return found.format(*numbers) if len(numbers) == 2 else not_found

    places = sorted(case.rng.sample([1, 2, 3], 2))
    run = MatcherRun(answer, case, 9, dict.fromkeys(places, 1), untidy)
    replies = [call.reply.text for call in run.mock.calls if call.reply]
    run.expect(places, f"The matcher replied {replies}. Each number in the batch counts once.")


steering = Exercise("steer")
NAMES = {PAUSE: "PAUSE", BOUNDARY: "BOUNDARY", REDIRECT: "REDIRECT", HANG_UP: "HANG_UP"}


def turns(case: Case, feeling: str) -> list[tuple[Reading, list[Guideline]]]:
    """On and off topic, with and without a match. The last is off topic with no match."""
    matches: list[list[Guideline]] = [case.rng.sample(PLAYBOOK, case.pick(3, 1, 2)), []]
    return [(Reading(feeling, on), matched) for matched in matches for on in (True, False)]


def expect_steered(
    answer: Any,
    case: Case,
    turn: tuple[Reading, list[Guideline]],
    strikes: int,
    expected: tuple[list[Guideline], int],
) -> None:
    reading, matched = turn
    case.given(f"{reading}, {len(matched)} matched, strikes={strikes}")
    result = case.call(answer, reading, list(matched), strikes)
    case.expect_type(result, tuple)
    case.require(len(result) == 2, "Return a pair: (guidelines, strikes).")
    case.expect_type(result[0], list, "The first item of the pair")
    for item in result[0]:
        case.expect_type(item, Guideline, "An item of the list")
    actual, wanted = ([NAMES.get(g, g.condition) for g in gs] for gs in (result[0], expected[0]))
    case.expect(actual, wanted, "It returned the wrong guidelines.")
    case.expect(result[1], expected[1], "The new number of strikes is wrong.")


@steering.criterion(strikes=[1, 2, 0])
def lets_work_through(answer: Any, case: Case, strikes: int) -> None:
    """Follows the matches of a calm turn that is on topic or matched, and resets the strikes."""
    for reading, matched in turns(case, "calm")[:-1]:
        expect_steered(answer, case, (reading, matched), strikes, (matched, 0))


@steering.criterion(strikes=[1, 2, 0])
def pauses_for_distress(answer: Any, case: Case, strikes: int) -> None:
    """Always pauses for a distressed trainee, and does not change the strikes."""
    for turn in turns(case, "distressed"):
        expect_steered(answer, case, turn, strikes, ([PAUSE], strikes))


@steering.criterion(strikes=[0, 1])
def sets_a_boundary(answer: Any, case: Case, strikes: int) -> None:
    """Answers a hostile turn with BOUNDARY only, and adds one strike."""
    for turn in turns(case, "hostile"):
        expect_steered(answer, case, turn, strikes, ([BOUNDARY], strikes + 1))


@steering.criterion(strikes=[0, 1])
def redirects(answer: Any, case: Case, strikes: int) -> None:
    """Redirects a turn that is off topic and matched nothing, and adds one strike."""
    expect_steered(answer, case, (Reading("calm", False), []), strikes, ([REDIRECT], strikes + 1))


@steering.criterion
def hangs_up(answer: Any, case: Case) -> None:
    """Hangs up at the third strike, whether the turn is hostile or off topic."""
    for turn in *turns(case, "hostile"), turns(case, "calm")[-1]:
        expect_steered(answer, case, turn, 2, ([HANG_UP], 3))


fitting = Exercise("fit_history")


def some_history(case: Case, size: int, pinned: tuple[int, ...] = ()) -> list[Exchange]:
    return [
        Exchange(f"Point {n}." + " And more." * case.rng.randint(1, 5), "Go on.", n in pinned)
        for n in range(size)
    ]


def expect_kept(
    answer: Any, case: Case, history: list[Exchange], places: list[int], spare: int = 0
) -> None:
    """The room is what the exchanges at `places` need, and `spare` more."""
    room = sum(history[n].tokens for n in places) + spare
    pinned = [n for n, exchange in enumerate(history) if exchange.pinned]
    sizes = [exchange.tokens for exchange in history]
    equal = [n for n, exchange in enumerate(history) if history.count(exchange) > 1]
    repeats = f"; equal exchanges at positions {equal}" if equal else ""
    case.given(f"room={room}; exchanges of {sizes} tokens; pinned positions: {pinned}{repeats}")
    kept = case.call(answer, history, room)
    case.expect_unchanged()
    case.expect_type(kept, list)
    for item in kept:
        case.expect_type(item, Exchange, "An item of the result")
    if kept != [history[n] for n in places]:
        at = {id(exchange): n for n, exchange in enumerate(history)}
        actual = [at.get(id(exchange), "?") for exchange in kept]
        case.fail(
            "The kept positions of `history`, or their order, are wrong.", str(places), str(actual)
        )


@fitting.criterion(size=[5, 3, 0, 1, 25], spare=[0, 50, 100, 0, 0])
def keeps_what_fits(answer: Any, case: Case, size: int, spare: int) -> None:
    """Keeps the whole history in its order if it fits, even if it fills the room exactly."""
    expect_kept(answer, case, some_history(case, size, (1,)), list(range(size)), spare)


@fitting.criterion(spare=[0, 1, 2, 0], repeats=[(), (), range(-8, 0), (0, -3, -1)])
def drops_the_oldest(answer: Any, case: Case, spare: int, repeats: Sequence[int]) -> None:
    """Stays within the room by dropping the oldest exchanges, even if some are equal."""
    size, count = case.rng.randint(8, 12), case.rng.randint(3, 5)
    history = some_history(case, size)
    for place in repeats:
        history[place] = Exchange("Are you there?", "Go on.")
    expect_kept(answer, case, history, list(range(size - count, size)), spare)


@fitting.criterion(last_pin=[(), (), (9,)])
def keeps_pins(answer: Any, case: Case, last_pin: tuple[int, ...]) -> None:
    """Prefers pinned exchanges to recent ones, and counts each exchange once."""
    pins = (case.rng.randint(0, 1), case.rng.randint(3, 5))
    expect_kept(answer, case, some_history(case, 10, pins + last_pin), [*pins, 8, 9])


@fitting.criterion(kept=[[4, 6, 8], [8], [], []], spare=[2, 2, 2, 0])
def cap_beats_pins(answer: Any, case: Case, kept: list[int], spare: int) -> None:
    """If not all pinned exchanges fit, keeps the last exchange and the newest pinned ones."""
    expect_kept(answer, case, some_history(case, 9, (0, 2, 4, 6)), kept, spare)


@fitting.criterion(
    long=[4, 5, 6, 3, 7],
    pins=[(), (), (), (1, 3, 5), (2,)],
    kept=[[5, 6, 7], [6, 7], [7], [5, 7], []],
)
def stops_at_a_misfit(
    answer: Any, case: Case, long: int, pins: tuple[int, ...], kept: list[int]
) -> None:
    """Stops at the first exchange that does not fit."""
    history = some_history(case, 8, pins)
    history[long] = Exchange("A long speech. " * 30, "Go on.", long in pins)
    expect_kept(answer, case, history, kept, spare=40)


LAB = build_lab(__name__, [matching, steering, fitting])
