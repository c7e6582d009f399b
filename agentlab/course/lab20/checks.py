"""Lab 20's checks."""

import re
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


class Matching:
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
        self.result = case.call(answer, model, self.guidelines, self.line)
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
            message = "Those are the right ones, out of order. Priority first; ties stay as given."
        self.case.expect(actual, expected, message)
        self.case.expect(self.result, [self.guidelines[n] for n in places], message)


@matching.criterion
def finds_matches(answer: Any, case: Case) -> None:
    """Returns the guidelines that apply, wherever they stand, and no others."""
    size = [5, 14, 20][case.number]
    places = [[], [case.rng.randint(6, 9), 13], [0, case.rng.randint(6, 11), 17]][case.number]
    run = Matching(answer, case, size, dict.fromkeys(places, 1))
    run.expect(places, "Other guidelines apply. A number counts from 1, within its own batch.")


@matching.criterion
def asks_in_batches(answer: Any, case: Case) -> None:
    """Asks once for each six conditions, and sends no action."""
    size, batches = [(13, [6, 6, 1]), (12, [6, 6]), (0, [])][case.number]
    run = Matching(answer, case, size, {})
    sent = [call.request.text for call in run.mock.calls]
    counts = [sum(g.condition in text for g in run.guidelines) for text in sent]
    case.expect(counts, batches, "The number of conditions in each call is off.")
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


@matching.criterion
def ranks_and_limits(answer: Any, case: Case) -> None:
    """Keeps the three of highest priority, with ties in their given order."""
    places = [case.rng.choice(pair) for pair in [(0, 1), (3, 4), (6, 7), (9, 10), (12, 13)]]
    priorities, best = [
        ([1, 2, 3, 4, 5], [4, 3, 2]),
        ([2, 1, 2, 2, 3], [4, 0, 2]),
        ([1, 1, 1, 1, 1], [0, 1, 2]),
    ][case.number]
    run = Matching(answer, case, 14, dict(zip(places, priorities, strict=True)))
    run.expect([places[n] for n in best], "Sort all the matches first, and then take three.")


@matching.criterion
def survives_untidy_replies(answer: Any, case: Case) -> None:
    """Copes with chatter, and with numbers that are repeated, out of order or invented."""
    form = ["Conditions {1} and {0} hold.", "{0}, {0}, {1}", "0, {0}, {1}, 9, 15"][case.number]

    def untidy(request: Request) -> str:
        numbers = matcher(request).split(", ")
        return form.format(*numbers) if len(numbers) == 2 else "none"

    places = sorted(case.rng.sample([1, 2, 3], 2))
    run = Matching(answer, case, 6, dict.fromkeys(places, 1), untidy)
    replies = [call.reply.text for call in run.mock.calls if call.reply]
    run.expect(places, f"The matcher replied {replies}. Each real number counts once.")


steering = Exercise("steer", cases=4)
NAMES = {PAUSE: "PAUSE", BOUNDARY: "BOUNDARY", REDIRECT: "REDIRECT", HANG_UP: "HANG_UP"}


def some_matches(case: Case) -> list[Guideline]:
    return case.rng.sample(PLAYBOOK, case.rng.randint(1, 3))


def any_turn(case: Case, feeling: str) -> tuple[Reading, list[Guideline]]:
    """The four cases are on and off topic, with and without a match."""
    return Reading(feeling, case.number % 2 == 0), some_matches(case) if case.number < 2 else []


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
    case.expect_type(result[0], list, "The first of the pair")
    for item in result[0]:
        case.expect_type(item, Guideline, "An item of the list")
    actual, wanted = ([NAMES.get(g, g.condition) for g in gs] for gs in (result[0], expected[0]))
    case.expect(actual, wanted, "The customer should follow other guidelines.")
    case.expect(result[1], expected[1], "The number of strikes is off.")


@steering.criterion
def lets_work_through(answer: Any, case: Case) -> None:
    """Passes a calm turn that is on topic or matched, and clears the strikes."""
    matched = [] if case.number == 2 else some_matches(case)
    turn = Reading("calm", case.number % 2 == 0), matched
    expect_steered(answer, case, turn, case.rng.randint(1, 2), (matched, 0))


@steering.criterion
def pauses_for_distress(answer: Any, case: Case) -> None:
    """Pauses for distress, whatever else is true, and leaves the strikes alone."""
    strikes = [1, 2, 0, 2][case.number]
    expect_steered(answer, case, any_turn(case, "distressed"), strikes, ([PAUSE], strikes))


@steering.criterion
def sets_a_boundary(answer: Any, case: Case) -> None:
    """Meets hostility with the boundary alone, and one strike."""
    strikes = case.rng.randint(0, 1)
    expect_steered(answer, case, any_turn(case, "hostile"), strikes, ([BOUNDARY], strikes + 1))


@steering.criterion
def redirects(answer: Any, case: Case) -> None:
    """Redirects a turn that is off topic and unmatched, with one strike."""
    strikes = case.number % 2
    expect_steered(answer, case, (Reading("calm", False), []), strikes, ([REDIRECT], strikes + 1))


@steering.criterion
def hangs_up(answer: Any, case: Case) -> None:
    """Hangs up at the third strike, of either kind."""
    turn = any_turn(case, "calm" if case.number == 3 else "hostile")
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
    case.given(f"room={room}; exchanges of {sizes} tokens; pinned positions: {pinned}")
    kept = case.call(answer, history, room)
    case.expect_type(kept, list)
    for item in kept:
        case.expect_type(item, Exchange, "An item of the result")
    if kept != [history[n] for n in places]:
        at = {id(exchange): n for n, exchange in enumerate(history)}
        actual = [at.get(id(exchange), "?") for exchange in kept]
        case.fail("It should keep other positions, or in another order.", str(places), str(actual))
    case.expect_unchanged()


@fitting.criterion
def keeps_what_fits(answer: Any, case: Case) -> None:
    """Keeps a whole call that fits, in its order, even with no token to spare."""
    size = [case.rng.randint(4, 7), 3, 0][case.number]
    history = some_history(case, size, (1,))
    expect_kept(answer, case, history, list(range(size)), spare=50 * case.number)


@fitting.criterion
def drops_the_oldest(answer: Any, case: Case) -> None:
    """Stays within the room by dropping the oldest, even where exchanges repeat."""
    size, count = case.rng.randint(8, 12), case.rng.randint(2, 4)
    history = some_history(case, size)
    if case.number == 2:
        history = [Exchange("Are you there?", "Go on.") for _ in history]
    expect_kept(answer, case, history, list(range(size - count, size)), spare=case.number)


@fitting.criterion
def keeps_pins(answer: Any, case: Case) -> None:
    """Keeps pinned exchanges ahead of recent ones, and counts each once."""
    pins = (case.rng.randint(0, 1), case.rng.randint(3, 5))
    history = some_history(case, 10, (*pins, 9) if case.number == 2 else pins)
    expect_kept(answer, case, history, [*pins, 8, 9])


@fitting.criterion
def cap_beats_pins(answer: Any, case: Case) -> None:
    """When pins do not all fit, keeps the last exchange and the newest pins."""
    history = some_history(case, 9, (0, 2, 4, 6))
    expect_kept(answer, case, history, [[4, 6, 8], [8], []][case.number], spare=2)


@fitting.criterion
def stops_at_a_misfit(answer: Any, case: Case) -> None:
    """Stops at the first exchange that does not fit."""
    history, long = some_history(case, 8), 4 + case.number
    history[long] = Exchange("A long speech. " * 30, "Go on.")
    expect_kept(answer, case, history, list(range(long + 1, 8)), spare=40)


LAB = build_lab(__name__, [matching, steering, fitting])
